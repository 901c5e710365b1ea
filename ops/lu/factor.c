/* The internal ops `lu_rows` and `lu_blocks`: a factorisation in every form that is asked for. */
#include "ops/lu/lu.h"

#include <inttypes.h>

enum { CANDIDATE_BYTES = 16, SPARE_REGISTERS = 28, MOST_HELD = 8, WIDE_COLUMNS = 64 };

static void describe_ports(gpuops_node *node, const struct matrices *matrices)
{
    const gpuops_dtype dtype = matrices->dtype;
    const int64_t m = matrices->rows, n = matrices->columns, k = matrices->steps;
    gpuops_port *outputs = node->outputs;
    node->inputs[0].dtype = dtype;
    node->inputs[0].row_axis = matrices->batch.rank;
    node->inputs[0].row_rank = 2;
    lu_set_port(&outputs[PACKED], matrices, dtype, 2, m, n);
    lu_set_port(&outputs[PIVOTS], matrices, GPUOPS_I64, 1, k, 0);
    lu_set_port(&outputs[INFO], matrices, GPUOPS_I64, 0, 0, 0);
    lu_set_port(&outputs[LOWER], matrices, dtype, 2, m, k);
    lu_set_port(&outputs[UPPER], matrices, dtype, 2, k, n);
    lu_set_port(&outputs[MOVED_LOWER], matrices, dtype, 2, m, k);
    lu_set_port(&outputs[PERMUTATION], matrices, dtype, 2, m, outputs[PERMUTATION].bound ? m : 0);
    lu_set_port(&outputs[ORDER], matrices, GPUOPS_I64, 1, m, 0);
}

static gpuops_status infer_rows(gpuops_node *node)
{
    gpuops_dtype dtype;
    struct matrices *matrices;
    GPUOPS_TRY(node->services->common_dtype(node, 0, 1, GPUOPS_KIND_REAL, &dtype));
    GPUOPS_TRY(lu_describe(node, dtype, &matrices));
    describe_ports(node, matrices);
    return GPUOPS_OK;
}

/* ---- The stage. ---- */

/* The tile, the chosen tags, the order and the positions come first: see lu_rows.cl. */
static int64_t slots_offset(const gpuops_node *node)
{
    const struct matrices *matrices = node->state;
    const int64_t pitch = tile_pitch(matrices, round_up(matrices->columns, QUAD));
    const int64_t numbers =
        round_up(matrices->steps, QUAD) + matrices->rows * (1 + node->outputs[MOVED_LOWER].bound);
    return round_up(matrices->rows * pitch * matrices->type->bytes + 4 * numbers, CANDIDATE_BYTES);
}

/* Returns the words that the outputs take in a lane. */
static int64_t lay_out_outputs(const gpuops_node *node, gpuops_stage *stage)
{
    int64_t words = 0;
    for (int port = 0; port < FACTOR_OUTPUTS; port++) {
        const gpuops_port *output = &node->outputs[port];
        const bool quads =
            output->row_rank == 2 && output->shape.extents[output->shape.rank - 1] % QUAD == 0;
        stage->outputs[port] = (gpuops_layout){.run = quads ? QUAD : 1, .every_lane = port == INFO};
        if (port == PACKED && node->services->integer(node, "for_solve") &&
            lu_solves_in_registers(node->state, stage->target))
            stage->outputs[port].run = (int32_t)output->shape.extents[output->shape.rank - 1];
        words += output->bound * divide_up(gpuops_row_length(output), stage->lanes) *
                 node->services->dtype_info(output->dtype)->bytes / 4;
    }
    return words;
}

static bool tile(const gpuops_node *node, gpuops_stage *stage)
{
    const struct matrices *matrices = node->state;
    const int64_t held = divide_up(matrices->rows, stage->lanes);
    const int64_t row_words = round_up(matrices->columns, QUAD) * value_words(matrices);
    const int64_t output_words = lay_out_outputs(node, stage);
    if (stage->across || held > MOST_HELD || held * row_words > STAGE_WORDS ||
        output_words > 3 * STAGE_WORDS / 2 + SPARE_REGISTERS)
        return false;
    const int64_t slots = stage->target->cuda ? stage->lanes / WARP : stage->lanes;
    stage->source = "lu_rows.cl";
    stage->function = "lu_rows";
    stage->inputs[0].run = (int32_t)matrices->columns;
    stage->scratch_bytes = slots_offset(node) + slots * CANDIDATE_BYTES;
    stage->scratch_element_bytes = CANDIDATE_BYTES;
    stage->registers = (int32_t)(greater(held * row_words, output_words) + SPARE_REGISTERS);
    stage->cost = lu_lanes_cost(matrices, stage, round_up(matrices->columns, QUAD));
    return true;
}

static void configure(gpuops_node *node, gpuops_stage *stage)
{
    const gpuops_services *services = node->services;
    const struct matrices *matrices = node->state;
    const int64_t width = round_up(matrices->columns, QUAD);
    lu_define_type(node, stage);
    services->define(stage, "HEIGHT", "%" PRId64, matrices->rows);
    services->define(stage, "COLUMNS", "%" PRId64, matrices->columns);
    services->define(stage, "WIDTH", "%" PRId64, width);
    services->define(stage, "PHASE", "%" PRId64, lu_phase(node, width));
    services->define(stage, "PITCH", "%" PRId64, tile_pitch(matrices, width));
    services->define(stage, "SLOTS_OFFSET", "%" PRId64, slots_offset(node));
}

/* `lu_blocks` works on whole quads, and on whole cache lines if rows are long. */
static gpuops_status lower_rows(gpuops_node *node, const gpuops_target *target)
{
    static const char *const names[] = {"lu", "pivots", "info", "l", "u", "moved_l", "p", "perm"};
    static const char *const without_steps[FACTOR_OUTPUTS] = {
        [PERMUTATION] = "index(-1) == index(-2)", [ORDER] = "index(-1)"};
    const gpuops_services *services = node->services;
    const struct matrices *matrices = node->state;
    if (!matrices->steps || !matrices->count)
        return lu_expand_empty(node, names, without_steps);
    if (lu_fits_on_chip(node, target, tile))
        return GPUOPS_OK;
    const int64_t columns = matrices->columns;
    const char *outputs = "";
    for (int port = 0; port < FACTOR_OUTPUTS; port++)
        outputs = services->format(node, "%s%s'%s': '%s'", outputs, port ? ", " : "", names[port],
                                   names[port]);
    GPUOPS_TRY(
        services->expand(node, "{'op': 'pad', 'in': 'a', 'after': %" PRId64 ", 'out': 'work'}",
                         round_up(columns, columns < WIDE_COLUMNS ? 2 * QUAD : WARP) - columns));
    return services->expand(
        node, "{'op': 'lu_blocks', 'in': 'work', 'columns': %" PRId64 ", 'out': {%s}}", columns,
        outputs);
}

const gpuops_op lu_rows_op = {
    .size = sizeof(gpuops_op),
    .name = "lu_rows",
    .version = 1,
    .input_count = 1,
    .output_count = FACTOR_OUTPUTS,
    .infer = infer_rows,
    .prepare = lu_prepare_factor,
    .execute = lu_execute_factor,
    .lower = lower_rows,
    .tile = tile,
    .configure = configure,
};

/* ---- The whole op. ---- */

static gpuops_status infer_blocks(gpuops_node *node)
{
    struct matrices *matrices;
    GPUOPS_TRY(lu_describe(node, node->inputs[0].dtype, &matrices));
    matrices->columns = node->services->integer(node, "columns");
    matrices->steps = lesser(matrices->rows, matrices->columns);
    describe_ports(node, matrices);
    return GPUOPS_OK;
}

static gpuops_status lower_blocks(gpuops_node *node, const gpuops_target *target)
{
    (void)target;
    GPUOPS_TRY(node->services->claim_input(node, 0));
    return node->services->define_whole(node, 0);
}

const gpuops_op lu_blocks_op = {
    .size = sizeof(gpuops_op),
    .name = "lu_blocks",
    .version = 1,
    .input_count = 1,
    .output_count = FACTOR_OUTPUTS,
    .infer = infer_blocks,
    .lower = lower_blocks,
    .list_steps = lu_list_blocks,
};
