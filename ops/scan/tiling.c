/* How the stages hold a row, what that costs, and which rows are too long for it. */
#include "ops/scan/scan.h"

#include <math.h>

enum {
    WARP_THREADS = 32,
    VECTOR_BYTES = 16,
    SECTOR_BYTES = 32,
    LINE_BYTES = 128,
    MOST_SLOTS = 40,
    MOST_THREAD_REGISTERS = 224,
    GROUP_REGISTERS = 65536,
};

static int side_bytes(const gpuops_node *node)
{
    const struct scan *scan = node->state;
    if (scan->side == SIDE_INDEX)
        return node->inputs[INPUT_SIDE].bound ? 8 : 4;
    return scan->side == SIDE_FACTOR ? scan->type->bytes : scan->side == SIDE_HEAD;
}

/* The size of scan_item.cl's item. */
static int item_bytes(const gpuops_node *node)
{
    const struct scan *scan = node->state;
    const int widest = scan->type->bytes > side_bytes(node) ? scan->type->bytes : side_bytes(node);
    const int part_bytes = widest > 4 ? widest : 4;
    return scan->side == SIDE_NONE && scan->pads_with_identity ? part_bytes : 2 * part_bytes;
}

/* The registers that a slot of the inputs takes. */
static int slot_words(const gpuops_node *node)
{
    const struct scan *scan = node->state;
    const int side = node->inputs[INPUT_SIDE].bound ? side_bytes(node) : 0;
    return (int)(divide_up(scan->type->bytes, 4) + divide_up(side, 4));
}

static bool looks_back(const struct scan *scan, const gpuops_target *target)
{
    return scan->whole_length != 0 && !scan->reduces && target->groups_progress;
}

/* The bytes that lie between an element and the next, if they are too few to fill a sector. */
static int64_t narrow_bytes(const gpuops_node *node)
{
    const struct scan *scan = node->state;
    const int64_t bytes = inner_count(&node->inputs[INPUT_X]) * scan->type->bytes;
    return bytes > scan->type->bytes && bytes < SECTOR_BYTES ? bytes : 0;
}

/* Runs of one vector go straight to memory. Where rows do not align with vectors, a lane has a
 * single run, which takes the fewest steps between lanes, and an odd one meets no bank twice. */
int64_t scan_choose_run(int bytes, int64_t length, const gpuops_stage *stage)
{
    const int64_t blocked = divide_up(length, stage->lanes);
    const int vector = bytes == 1 ? 4 : VECTOR_BYTES / bytes;
    if (stage->across)
        return blocked;
    if (length % vector == 0 && blocked >= vector)
        return vector;
    return stage->lanes == 1 ? blocked : blocked | 1;
}

/* At least what scan_core.cl uses, whatever rows the kernel gives a team. */
int64_t scan_scratch_items(const gpuops_stage *stage, int64_t rounds)
{
    const int64_t lanes = stage->lanes;
    if (lanes == 1 || (stage->target->cuda && !stage->across && lanes <= WARP_THREADS))
        return 0;
    const int64_t rakers = lanes < WARP_THREADS ? lanes : WARP_THREADS;
    if (!stage->target->cuda)
        return lanes + rounds * lanes + (rounds * lanes > rakers ? rakers : 0) + 1;
    const int64_t spans = rounds * (stage->across ? rakers : lanes / WARP_THREADS);
    return spans + spans / 2 + 1;
}

/* How many times `value` must double to reach `goal`. */
static double doublings(double value, double goal)
{
    return value < goal ? log2(goal / value) : 0;
}

static double tiling_cost(const gpuops_node *node, int64_t length, int64_t held,
                          const gpuops_stage *stage)
{
    const double lanes = stage->lanes;
    const double words = (double)(held * slot_words(node));
    const double idle = lanes * (double)held / (double)length - 1;
    /* Too little in flight for each thread, or too few threads. */
    const double cost = 1 + 0.1 * idle + 0.03 * doublings(words, 8) + 0.1 * doublings(34, words);
    const double piece_bytes = lanes * (double)narrow_bytes(node);
    if (stage->across && piece_bytes > 0)
        return cost + 0.1 * doublings(16, words) + 0.1 * doublings(piece_bytes, SECTOR_BYTES) +
               0.02 * doublings(piece_bytes, LINE_BYTES);
    /* Across, a thread loads and stores its slots one by one. */
    if (stage->across)
        return cost + (stage->ordered ? 0 : 0.035 * doublings(8, words));
    /* Of several rounds of vectors, each should fill lines. */
    const bool has_rounds = held > stage->inputs[INPUT_X].run;
    return cost + 0.01 * doublings(WARP_THREADS, lanes) +
           (has_rounds ? 0.05 * doublings(lanes * VECTOR_BYTES, LINE_BYTES) : 0) +
           (stage->ordered ? 0.05 * doublings(words, 32) : 0);
}

static bool tile_length(const gpuops_node *node, int64_t length, gpuops_stage *stage)
{
    const struct scan *scan = node->state;
    /* A few interleaved rows fill lines only if adjacent lanes hold adjacent elements. */
    const int64_t run =
        stage->across && narrow_bytes(node) ? 1 : scan_choose_run(scan->type->bytes, length, stage);
    const int64_t held = divide_up(length, stage->lanes * run) * run;
    if (held > MOST_SLOTS)
        return false;
    const int64_t rounds = scan->reduces && scan->commutes ? 1 : held / run;
    stage->source = scan->reduces ? "reduce_rows.cl" : "scan_rows.cl";
    stage->function = scan->reduces ? "reduce" : "scan";
    stage->inputs[INPUT_X].run = stage->inputs[INPUT_SIDE].run = (int32_t)run;
    if (scan->reduces)
        stage->outputs[OUTPUT_Y].every_lane = stage->outputs[OUTPUT_SIDE_TOTAL].every_lane = true;
    else
        stage->outputs[OUTPUT_Y].run = (int32_t)run;
    stage->scratch_element_bytes = item_bytes(node);
    stage->scratch_bytes = scan_scratch_items(stage, rounds) * item_bytes(node);
    stage->ordered = looks_back(scan, stage->target);
    stage->registers =
        (int32_t)(held * slot_words(node) + 8 +
                  (rounds + (stage->ordered ? 6 : 2)) * divide_up(item_bytes(node), 4));
    stage->cost = tiling_cost(node, length, held, stage);
    return stage->registers <= MOST_THREAD_REGISTERS;
}

bool scan_tile(const gpuops_node *node, gpuops_stage *stage)
{
    const int64_t length = gpuops_row_length(&node->inputs[INPUT_X]);
    return tile_length(node, length > 0 ? length : 1, stage);
}

/* Whether some tiling holds rows of this length, with room for the kernel's own needs. */
static bool fits(const gpuops_node *node, const gpuops_target *target, int64_t length)
{
    const struct scan *scan = node->state;
    const bool across = inner_count(&node->inputs[INPUT_X]) > 1;
    const int64_t rows = across ? SECTOR_BYTES / scan->type->bytes : 1;
    const int64_t shared_bytes = target->max_shared_bytes * 7 / 8;
    if (!across && length * scan->type->bytes > shared_bytes)
        return false;
    for (int32_t lanes = 1; lanes * rows <= target->max_threads; lanes *= 2) {
        gpuops_stage stage = {.target = target, .lanes = lanes, .across = across};
        if (tile_length(node, length, &stage) && stage.scratch_bytes * rows <= shared_bytes &&
            (stage.registers + 16) * rows * lanes <= GROUP_REGISTERS)
            return true;
    }
    return false;
}

/* Along a strided axis a long row leaves room for few rows beside it, which makes accesses narrow.
 * Chunks mend that, but only whole rows fuse with transforms and solvers. */
static int64_t longest_row(const gpuops_node *node, const gpuops_target *target)
{
    const struct scan *scan = node->state;
    if (inner_count(&node->inputs[INPUT_X]) == 1 || !node->alone)
        return 16896;
    return target->groups_progress && !scan->reduces && !narrow_bytes(node) ? 320 : 1056;
}

/* Measured on an H100. */
static int64_t best_chunk_words(const gpuops_node *node)
{
    const gpuops_port *x = &node->inputs[INPUT_X];
    if (inner_count(x) == 1)
        return 8192;
    if (narrow_bytes(node))
        return 4096 / inner_count(x);
    return gpuops_row_length(x) <= 1024 ? 128 : 256;
}

int64_t scan_chunk_length(const gpuops_node *node, const gpuops_target *target)
{
    const gpuops_services *services = node->services;
    const struct scan *scan = node->state;
    const gpuops_port *x = &node->inputs[INPUT_X];
    const int64_t length = gpuops_row_length(x);
    if (scan->whole_length != 0 || length <= 2 || gpuops_row_count(x) == 0)
        return 0;
    const int64_t longest = services->tuning(node, "scan_longest", longest_row(node, target));
    if (length <= longest && fits(node, target, length))
        return 0;

    int64_t chunk_length = 2;
    const int64_t goal =
        services->tuning(node, "scan_chunk", best_chunk_words(node) / slot_words(node));
    while (2 * chunk_length <= goal && 2 * chunk_length < length &&
           fits(node, target, 2 * chunk_length))
        chunk_length *= 2;
    return chunk_length;
}

static void configure_item(const gpuops_node *node, gpuops_stage *stage)
{
    const gpuops_services *services = node->services;
    const struct scan *scan = node->state;
    services->define(stage, "SEGMENTED", "%d", scan->side == SIDE_HEAD);
    services->define(stage, "AFFINE", "%d", scan->side == SIDE_FACTOR);
    services->define(stage, "INDEXED", "%d", scan->side == SIDE_INDEX);
    services->define(stage, "MARKS_EMPTY", "%d", !scan->pads_with_identity);
    services->define(stage, "ITEM_BYTES", "%d", item_bytes(node));
    if (scan->type->kind == GPUOPS_KIND_BOOL)
        services->define(stage, "WIDENED_VALUE", "u32");
    if (scan->side == SIDE_HEAD || !scan->pads_with_identity)
        services->define(stage, "FLAG", "u%d", 8 * item_bytes(node) / 4);
    if (scan->side == SIDE_INDEX)
        services->define(stage, "BEATS", "%s", scan->operation == OPERATION_ARGMIN ? "<" : ">");
    else
        services->define_function(stage, "COMBINE", scan->combine);
    if (scan->identity)
        services->define_function(stage, "IDENTITY", scan->identity);
    if (scan->step)
        services->define_function(stage, "APPLY", scan->step);
}

/* A post has 8 bytes for each word of an item. Looks at a line delay the writes to it, so each
 * group gets lines of its own. */
void scan_add_look_back(const gpuops_node *node, gpuops_stage *stage, int bytes)
{
    const int64_t post_bytes = stage->across ? divide_up(bytes, 4) * 8 : LINE_BYTES;
    node->services->define(stage, "POST_BYTES", "%d", (int)post_bytes);
    const int lead = stage->across ? 0 : 64;
    node->services->define(stage, "POST_LEAD", "%d", lead);
    node->services->add_state(stage, (gpuops_row_count(node->inputs) + lead) * post_bytes);
}

static void configure_chunks(const gpuops_node *node, gpuops_stage *stage)
{
    const gpuops_services *services = node->services;
    const struct scan *scan = node->state;
    const gpuops_port *x = &node->inputs[INPUT_X];
    const int64_t tail = scan->whole_length % gpuops_row_length(x);
    services->define(stage, "CHUNKED", "%d", scan->whole_length != 0);
    services->define(stage, "RAGGED", "%d", tail != 0);
    services->define(stage, "LOOKS_BACK", "%d", looks_back(scan, stage->target));
    if (scan->whole_length == 0)
        return;
    services->add_number(stage, x->shape.extents[x->row_axis - 1]);
    services->add_number(stage, inner_count(x));
    services->add_number(stage, tail);
    if (looks_back(scan, stage->target))
        scan_add_look_back(node, stage, item_bytes(node));
}

void scan_configure(gpuops_node *node, gpuops_stage *stage)
{
    const gpuops_services *services = node->services;
    const struct scan *scan = node->state;
    configure_item(node, stage);
    configure_chunks(node, stage);
    services->define(stage, "REVERSE", "%d", scan->reverse);
    services->define(stage, "KOGGE_STONE", "%d", scan->kogge_stone);
    if (scan->reduces) {
        services->define(stage, "COMMUTES", "%d", scan->commutes);
        if (scan->side == SIDE_INDEX && node->inputs[INPUT_SIDE].bound)
            services->add_number(stage, scan->index_step);
    } else {
        services->define(stage, "EXCLUSIVE", "%d", scan->exclusive);
        services->define(stage, "MAKES_CARRIES", "%d",
                         (int)services->integer(node, "makes_carries"));
    }
}
