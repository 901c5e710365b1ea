/* The steps of a solve too large for a stage: down the lower triangle and up the upper one, a block
 * at a time. Problems that share a matrix become more columns of one right-hand side. */
#include "ops/lu/lu.h"

#include <inttypes.h>

enum { LIBRARY_COLUMNS = 32 };

struct solve {
    struct listing listing;
    gpuops_argument lu, sides, order, doubts, counters;
    int64_t row_step, column_step; /* Of the factors, once transposed. */
    int64_t sharing, pitch;
    bool by_library;
};

/* The batch's first axes, which number the matrices. Along the others, only b differs. */
static int32_t matrix_axes(const gpuops_steps *steps, const gpuops_shape *batch)
{
    int32_t axes = batch->rank;
    while (axes &&
           (batch->extents[axes - 1] == 1 || !(steps->inputs[SOLVE_LU].strides[axes - 1] ||
                                               steps->inputs[SOLVE_PIVOTS].strides[axes - 1])))
        axes--;
    return axes;
}

/* Defines the macro that gives where a matrix's part of an input is. */
static void define_offset(struct listing *listing, const char *macro, int port, int32_t axes)
{
    const gpuops_services *services = listing->node->services;
    const gpuops_shape *batch = &listing->matrices->batch;
    const char *sum = "0";
    for (int32_t axis = 0; axis < axes; axis++)
        sum = services->format(
            listing->node, "%s + (i) / %" PRId64 "%s * %" PRId64, sum,
            gpuops_extent_product(batch, axis + 1, axes),
            axis ? services->format(listing->node, " %% %" PRId64, batch->extents[axis]) : "",
            listing->steps->inputs[port].strides[axis]);
    listing->macros =
        services->format(listing->node, "%s#define %s(i) (%s)\n", listing->macros, macro, sum);
}

static gpuops_argument factor_at(const struct solve *solve, int64_t row, int64_t column)
{
    return gpuops_advance(solve->listing.node, solve->lu,
                          row * solve->row_step + column * solve->column_step);
}

static gpuops_argument sides_at(const struct solve *solve, int64_t row)
{
    return gpuops_advance(solve->listing.node, solve->sides, row * solve->pitch);
}

/* Solves the block at `first`, and takes it out of the rows that are still to come. */
static void solve_block(const struct solve *solve, int64_t first, bool downwards)
{
    const struct listing *listing = &solve->listing;
    const int64_t n = listing->matrices->rows, size = lesser(listing->block, n - first);
    const int64_t sign = downwards ? 1 : -1, start = downwards ? first : first + size - 1;
    const int64_t others = downwards ? first + size : 0;
    lu_launch_strips(
        listing, solve->pitch,
        (gpuops_launch){
            .source = "lu_diagonal.cl",
            .function = "solve_diagonal",
            GPUOPS_ARGUMENTS(factor_at(solve, start, start), gpuops_number(sign * solve->row_step),
                             gpuops_number(sign * solve->column_step), gpuops_number(size),
                             gpuops_number(downwards != listing->matrices->transposed),
                             sides_at(solve, start), gpuops_number(sign * solve->pitch),
                             gpuops_number(solve->pitch), gpuops_number(n * solve->pitch))});
    lu_subtract_product(listing, &(struct product){.a = factor_at(solve, others, first),
                                                   .b = sides_at(solve, first),
                                                   .c = sides_at(solve, others),
                                                   .a_row_step = solve->row_step,
                                                   .a_column_step = solve->column_step,
                                                   .pitch = solve->pitch,
                                                   .stride = n * solve->pitch,
                                                   .rows = downwards ? n - others : first,
                                                   .columns = solve->pitch,
                                                   .depth = size,
                                                   .by_library = solve->by_library});
}

/* At least the size of `struct room` in lu_narrow.cl. */
static int64_t narrow_bytes(const struct matrices *matrices, int64_t size)
{
    return ((2 * size + 3 * QUAD) * size + QUAD) * matrices->type->bytes;
}

/* A triangle against four columns, for which products would waste the device. */
static void solve_narrow(const struct solve *solve, bool downwards)
{
    const struct listing *listing = &solve->listing;
    const struct matrices *matrices = listing->matrices;
    const gpuops_target *target = listing->steps->target;
    const int64_t n = matrices->rows, sign = downwards ? 1 : -1, start = downwards ? 0 : n - 1;
    const int64_t size =
        narrow_bytes(matrices, 2 * WARP) <= target->max_shared_bytes ? 2 * WARP : WARP;
    const int64_t blocks = divide_up(n, size);
    const char *macros = listing->node->services->format(listing->node, "#define CHAINED %d\n",
                                                         target->groups_progress);
    for (int64_t turn = 0; turn < (target->groups_progress ? 1 : blocks); turn++)
        lu_launch(listing,
                  (gpuops_launch){
                      .source = "lu_narrow.cl",
                      .function = "solve_narrow",
                      .macros = macros,
                      .groups = listing->count * (blocks - turn),
                      .threads = (int32_t)(QUAD * size),
                      .shared_bytes = narrow_bytes(matrices, size),
                      GPUOPS_ARGUMENTS(
                          factor_at(solve, start, start), gpuops_number(sign * solve->row_step),
                          gpuops_number(sign * solve->column_step), gpuops_number(n),
                          gpuops_number(downwards != matrices->transposed), sides_at(solve, start),
                          gpuops_number(sign * QUAD), gpuops_number(turn),
                          gpuops_advance(listing->node, solve->counters,
                                         downwards * (listing->count + 1)))});
}

static void solve_triangle(const struct solve *solve, bool downwards)
{
    const int64_t block = solve->listing.block,
                  blocks = divide_up(solve->listing.matrices->rows, block);
    if (solve->pitch == QUAD)
        solve_narrow(solve, downwards);
    for (int64_t i = 0; solve->pitch > QUAD && i < blocks; i++)
        solve_block(solve, (downwards ? i : blocks - 1 - i) * block, downwards);
}

static void move_sides(const struct solve *solve, gpuops_argument tensor, bool outwards)
{
    const struct listing *listing = &solve->listing;
    const struct matrices *matrices = listing->matrices;
    const int64_t count = listing->count * matrices->rows * solve->pitch;
    lu_launch(listing,
              (gpuops_launch){.source = "lu_sides.cl",
                              .function = "move_sides",
                              .groups = divide_up(count, GROUP_THREADS),
                              GPUOPS_ARGUMENTS(
                                  solve->sides, gpuops_number(count), gpuops_number(matrices->rows),
                                  gpuops_number(solve->pitch), gpuops_number(matrices->columns),
                                  gpuops_number(solve->sharing), tensor, solve->order,
                                  gpuops_number(outwards == matrices->transposed),
                                  gpuops_number(outwards), solve->doubts, solve->counters)});
}

static void judge(const struct solve *solve, gpuops_argument x)
{
    const struct listing *listing = &solve->listing;
    const struct matrices *matrices = listing->matrices;
    gpuops_steps *steps = listing->steps;
    const gpuops_operand *pivots = &steps->inputs[SOLVE_PIVOTS];
    const gpuops_argument status = listing->node->outputs[SOLVE_INFO].bound
                                       ? listing->node->services->take_scratch(steps, GPUOPS_U64, 1)
                                       : listing->node->services->take_status(steps);
    lu_launch(listing,
              (gpuops_launch){
                  .source = "lu_sides.cl",
                  .function = "judge",
                  .groups = matrices->count,
                  GPUOPS_ARGUMENTS(solve->lu, gpuops_number(solve->row_step),
                                   gpuops_number(solve->column_step), pivots->data,
                                   gpuops_number(pivots->strides[matrices->batch.rank]),
                                   steps->inputs[SOLVE_B].data, x, gpuops_number(matrices->rows),
                                   gpuops_number(matrices->columns), gpuops_number(solve->sharing),
                                   solve->doubts, steps->outputs[SOLVE_INFO].data, status)});
}

static struct solve start_solve(gpuops_node *node, gpuops_steps *steps)
{
    const gpuops_services *services = node->services;
    const struct matrices *matrices = node->state;
    const int32_t rank = matrices->batch.rank, axes = matrix_axes(steps, &matrices->batch);
    const int64_t *strides = steps->inputs[SOLVE_LU].strides + rank, n = matrices->rows;
    struct solve solve = {.lu = steps->inputs[SOLVE_LU].data,
                          .row_step = strides[matrices->transposed],
                          .column_step = strides[!matrices->transposed],
                          .sharing = gpuops_extent_product(&matrices->batch, axes, rank)};
    solve.pitch = round_up(solve.sharing * matrices->columns, QUAD);
    solve.listing = lu_start_listing(
        node, steps,
        round_up(services->tuning(node, "lu_solve_block", steps->target->cuda ? 128 : 64), WARP));
    solve.listing.count = matrices->count / solve.sharing;
    solve.listing.macros = services->format(node, "%s#define REPORTS %d\n", solve.listing.macros,
                                            !node->outputs[SOLVE_INFO].bound);
    define_offset(&solve.listing, "FACTOR_OFFSET", SOLVE_LU, axes);
    define_offset(&solve.listing, "PIVOTS_OFFSET", SOLVE_PIVOTS, axes);
    solve.sides =
        services->take_scratch(steps, matrices->dtype, solve.listing.count * n * solve.pitch);
    solve.doubts = services->take_scratch(steps, GPUOPS_I32, matrices->count);
    solve.counters = services->take_scratch(steps, GPUOPS_U32, QUAD * solve.listing.count);
    solve.by_library = steps->target->cuda && solve.listing.count == 1 &&
                       solve.pitch >= LIBRARY_COLUMNS && !matrices->conjugated &&
                       lesser(strides[0], strides[1]) == 1 && greater(strides[0], strides[1]) >= n;
    return solve;
}

gpuops_status lu_list_solve(gpuops_node *node, gpuops_steps *steps)
{
    const gpuops_services *services = node->services;
    const struct matrices *matrices = node->state;
    const gpuops_operand *pivots = &steps->inputs[SOLVE_PIVOTS];
    const int64_t n = matrices->rows;
    struct solve solve = start_solve(node, steps);
    const gpuops_argument x = node->outputs[SOLVE_X].bound
                                  ? steps->outputs[SOLVE_X].data
                                  : services->take_scratch(steps, matrices->dtype,
                                                           matrices->count * n * matrices->columns);
    solve.order = (pivots->constant ? services->take_state : services->take_scratch)(
        steps, GPUOPS_I64, solve.listing.count * n);
    steps->prepare = pivots->constant;
    lu_find_order(&solve.listing, pivots->data, 0, pivots->strides[matrices->batch.rank],
                  solve.order);
    steps->prepare = false;

    move_sides(&solve, steps->inputs[SOLVE_B].data, false);
    solve_triangle(&solve, true);
    solve_triangle(&solve, false);
    move_sides(&solve, x, true);
    judge(&solve, x);
    return GPUOPS_OK;
}
