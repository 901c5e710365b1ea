/* The steps of a factorisation too large for a stage. For each block of columns: factor the panel,
 * swap rows and solve for U, and subtract a product from the rest. With look-ahead, the next panel
 * is updated first and factored on an urgent queue, while the runner's queue updates the others. */
#include "ops/lu/lu.h"

enum { EXTRACT_COLUMNS = 256, PANEL_QUEUE = 1 };

struct blocks {
    struct listing listing;
    gpuops_argument work, pivots, top, moves, spill, offices;
    int64_t pitch;
    bool by_library;
    int32_t rest_updated; /* The mark after the latest update on the runner's queue. */
};

/* Deeper products are faster, and wider panels slower: most of all in OpenCL's single group. */
static int64_t usual_block(const struct matrices *matrices, const gpuops_target *target)
{
    if (target->cuda)
        return matrices->steps >= 7000 && value_words(matrices) < 4 ? 256 : 128;
    if (matrices->rows > 1024)
        return 32;
    return matrices->columns * value_words(matrices) <= 128 ? 128 : 64;
}

static void factor_panel(const struct blocks *blocks, int64_t origin)
{
    const struct listing *listing = &blocks->listing;
    const struct matrices *matrices = listing->matrices;
    const struct panel panel = lu_choose_panel(listing, matrices->rows - origin);
    const gpuops_argument rows = gpuops_number(matrices->rows),
                          pitch = gpuops_number(blocks->pitch);
    const gpuops_argument steps = gpuops_number(matrices->steps), first = gpuops_number(origin);
    const bool crowded = listing->count > listing->steps->target->multiprocessors &&
                         panel.threads <= GROUP_THREADS &&
                         panel.held * panel.width * value_words(matrices) <= 64;
    lu_launch(
        listing,
        (gpuops_launch){
            .source = "lu_panel.cl",
            .function = "factor_panel",
            .macros = panel.macros,
            .groups = listing->count * panel.groups,
            .threads = (int32_t)panel.threads,
            .resident = crowded ? (int32_t)(2 * GROUP_THREADS / panel.threads) : 1,
            .shared_bytes = panel.shared_bytes,
            .cluster_groups = panel.groups > 1 && !panel.cooperative ? (int32_t)panel.groups : 0,
            .cooperative = panel.cooperative,
            GPUOPS_ARGUMENTS(blocks->work, rows, pitch, steps, first, blocks->top, blocks->moves,
                             blocks->pivots, blocks->spill, blocks->offices)});
    listing->node->services->add_wait(listing->steps, blocks->rest_updated);
    lu_launch_strips(listing, blocks->pitch,
                     (gpuops_launch){.source = "lu_swap.cl",
                                     .function = "swap_and_solve",
                                     GPUOPS_ARGUMENTS(blocks->work, rows, pitch, steps, first,
                                                      blocks->top, blocks->moves)});
}

/* Takes the panel at `origin` out of columns `begin` to `end` of the rows below it. */
static void update(const struct blocks *blocks, int64_t origin, int64_t begin, int64_t end)
{
    const struct listing *listing = &blocks->listing;
    const int64_t pitch = blocks->pitch, below = origin + listing->block;
    const int64_t stride = listing->matrices->rows * pitch;
    lu_subtract_product(
        listing,
        &(struct product){.a = gpuops_advance(listing->node, blocks->work, below * pitch + origin),
                          .b = gpuops_advance(listing->node, blocks->work, origin * pitch + begin),
                          .c = gpuops_advance(listing->node, blocks->work, below * pitch + begin),
                          .a_stride = stride,
                          .a_row_step = pitch,
                          .a_column_step = 1,
                          .pitch = pitch,
                          .stride = stride,
                          .rows = listing->matrices->rows - below,
                          .columns = end - begin,
                          .depth = listing->block,
                          .by_library = blocks->by_library});
}

/* Goes on on `queue`, after all that the present one has been given. */
static void hand_over(const struct listing *listing, int32_t queue)
{
    const int32_t mark = listing->node->services->add_mark(listing->steps);
    listing->steps->queue = queue;
    listing->node->services->add_wait(listing->steps, mark);
}

static void factor(struct blocks *blocks)
{
    const struct listing *listing = &blocks->listing;
    const gpuops_services *services = listing->node->services;
    gpuops_steps *steps = listing->steps;
    /* Below a square of this side to update, look-ahead costs more than it hides. */
    const int64_t least_ahead = services->tuning(listing->node, "lu_ahead", 800);
    for (int64_t origin = 0; origin < listing->matrices->steps; origin += listing->block) {
        const int64_t next = origin + listing->block, rest = next + listing->block;
        const int64_t rows = listing->matrices->rows - next, columns = blocks->pitch - rest;
        const bool ahead = steps->target->cuda && rows > 0 && columns > 0 &&
                           listing->count * rows * columns >= least_ahead * least_ahead;
        if (ahead && !steps->queue)
            hand_over(listing, PANEL_QUEUE);
        factor_panel(blocks, origin);
        update(blocks, origin, next, ahead ? rest : blocks->pitch);
        blocks->rest_updated = 0;
        if (ahead) {
            hand_over(listing, 0);
            update(blocks, origin, rest, blocks->pitch);
            blocks->rest_updated = services->add_mark(steps);
            steps->queue = PANEL_QUEUE;
        }
    }
    if (steps->queue)
        hand_over(listing, 0);
}

static void extract(const struct blocks *blocks, gpuops_argument order)
{
    const struct listing *listing = &blocks->listing;
    const struct matrices *matrices = listing->matrices;
    const gpuops_port *ports = listing->node->outputs;
    const gpuops_operand *outputs = listing->steps->outputs;
    const int64_t reach = greater(matrices->columns, ports[PERMUTATION].bound ? matrices->rows : 0);
    if (!(ports[PACKED].bound || ports[LOWER].bound || ports[UPPER].bound ||
          ports[MOVED_LOWER].bound || ports[PERMUTATION].bound))
        return;
    const struct macro macros[] = {{"TILE_COLUMNS", EXTRACT_COLUMNS},
                                   {"HAS_LU", ports[PACKED].bound},
                                   {"HAS_L", ports[LOWER].bound},
                                   {"HAS_U", ports[UPPER].bound},
                                   {"HAS_MOVED_L", ports[MOVED_LOWER].bound},
                                   {"HAS_P", ports[PERMUTATION].bound},
                                   {0}};
    lu_launch(listing,
              (gpuops_launch){
                  .source = "lu_extract.cl",
                  .function = "extract",
                  .macros = lu_macros(listing, macros),
                  .groups = listing->count * divide_up(matrices->rows, GROUP_THREADS / WARP) *
                            divide_up(reach, EXTRACT_COLUMNS),
                  GPUOPS_ARGUMENTS(blocks->work, gpuops_number(matrices->rows),
                                   gpuops_number(blocks->pitch), gpuops_number(matrices->columns),
                                   gpuops_number(reach), order, outputs[PACKED].data,
                                   outputs[LOWER].data, outputs[UPPER].data,
                                   outputs[MOVED_LOWER].data, outputs[PERMUTATION].data)});
}

/* An output of i64, or scratch in its place. */
static gpuops_argument indices(const struct listing *listing, int port, int64_t length)
{
    return listing->node->outputs[port].bound
               ? listing->steps->outputs[port].data
               : listing->node->services->take_scratch(listing->steps, GPUOPS_I64,
                                                       listing->count * length);
}

static void write_outputs(const struct blocks *blocks)
{
    const struct listing *listing = &blocks->listing;
    const struct matrices *matrices = listing->matrices;
    const gpuops_port *ports = listing->node->outputs;
    const gpuops_argument order = indices(listing, ORDER, matrices->rows);
    if (ports[ORDER].bound || ports[MOVED_LOWER].bound || ports[PERMUTATION].bound)
        lu_find_order(listing, blocks->pivots, matrices->steps, 1, order);
    if (ports[INFO].bound)
        lu_launch(listing,
                  (gpuops_launch){.source = "lu_survey.cl",
                                  .function = "find_info",
                                  .groups = listing->count,
                                  GPUOPS_ARGUMENTS(blocks->work, gpuops_number(matrices->rows),
                                                   gpuops_number(blocks->pitch),
                                                   gpuops_number(matrices->steps),
                                                   listing->steps->outputs[INFO].data)});
    extract(blocks, order);
}

static void take_panel_memory(struct blocks *blocks)
{
    const struct listing *listing = &blocks->listing;
    const gpuops_services *services = listing->node->services;
    const struct matrices *matrices = listing->matrices;
    const int64_t count = listing->count, block = listing->block;
    int64_t spill_bytes = 0, office_bytes = 0;
    for (int64_t origin = 0; origin < matrices->steps; origin += block) {
        const struct panel panel = lu_choose_panel(listing, matrices->rows - origin);
        spill_bytes = greater(spill_bytes, panel.spill_bytes);
        office_bytes = panel.cooperative ? OFFICE_BYTES : office_bytes;
    }
    blocks->top = services->take_scratch(listing->steps, matrices->dtype, count * block * block);
    blocks->moves = services->take_scratch(listing->steps, GPUOPS_I32, count * 2 * block);
    blocks->spill = services->take_scratch(listing->steps, GPUOPS_U8, count * spill_bytes);
    blocks->offices = services->take_state(listing->steps, GPUOPS_U8, count * office_bytes);
}

gpuops_status lu_list_blocks(gpuops_node *node, gpuops_steps *steps)
{
    const gpuops_services *services = node->services;
    const struct matrices *matrices = node->state;
    const int64_t pitch = node->inputs[0].shape.extents[matrices->batch.rank + 1];
    const int64_t wanted = services->tuning(node, "lu_block", usual_block(matrices, steps->target));
    const int64_t block = round_up(lesser(greater(wanted, 1), pitch), WARP);
    struct blocks blocks = {lu_start_listing(node, steps, block), steps->inputs[0].data,
                            .pitch = pitch};
    blocks.listing.macros = services->format(
        node, "%s#define FACTOR_OFFSET(i) 0\n#define PIVOTS_OFFSET(i) 0\n", blocks.listing.macros);
    blocks.pivots = indices(&blocks.listing, PIVOTS, matrices->steps);
    take_panel_memory(&blocks);
    blocks.by_library = steps->target->cuda && services->tuning(node, "lu_library", 1);
    factor(&blocks);
    write_outputs(&blocks);
    return GPUOPS_OK;
}
