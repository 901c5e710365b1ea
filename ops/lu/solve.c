/* The op `lu_solve`: shapes, failures, and the stage for factors that fit on chip. */
#include "ops/lu/lu.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { SPARE_REGISTERS = 24, MOST_HELD = 8, MOST_SIDE_WORDS = 64 };

/* The last `rank` axes of the port are its row, which is `rows` long. The others join the batch. */
static gpuops_status join_batch(gpuops_node *node, int port, const char *name, int32_t rank,
                                struct matrices *matrices)
{
    const gpuops_services *services = node->services;
    gpuops_shape shape = node->inputs[port].shape;
    if (shape.rank < rank || shape.extents[shape.rank - rank] != matrices->rows)
        return services->fail(
            node, "%s has shape %s, but must be [..., %" PRId64 "%s] to match the matrix%s", name,
            services->list_text(node, &shape), matrices->rows, rank == 2 ? ", k" : "",
            port == SOLVE_B && rank == 1 && shape.rank > 1
                ? "; for columns of right-hand sides, set \"rhs\": \"matrix\""
                : "");
    matrices->columns = rank == 2 ? shape.extents[shape.rank - 1] : 1;
    shape.rank -= rank;
    GPUOPS_TRY(services->broadcast(node, &matrices->batch, &shape));
    if (matrices->batch.rank > GPUOPS_MAX_RANK - 2)
        return services->fail(node, "the batch has %d axes; the limit is %d", matrices->batch.rank,
                              GPUOPS_MAX_RANK - 2);
    return GPUOPS_OK;
}

/* `common_dtype` takes adjacent ports, and the pivots lie between the two that count. */
static gpuops_status find_dtype(gpuops_node *node, gpuops_dtype *dtype)
{
    const gpuops_port pivots = node->inputs[SOLVE_PIVOTS];
    node->inputs[SOLVE_PIVOTS].bound = false;
    const gpuops_status status =
        node->services->common_dtype(node, 0, SOLVE_INPUTS, GPUOPS_KIND_REAL, dtype);
    node->inputs[SOLVE_PIVOTS] = pivots;
    return status;
}

static gpuops_status infer(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    const int32_t rank = strcmp(services->text(node, "rhs"), "matrix") ? 1 : 2;
    gpuops_dtype dtype;
    struct matrices *matrices;
    GPUOPS_TRY(find_dtype(node, &dtype));
    GPUOPS_TRY(lu_describe(node, dtype, &matrices));
    const int64_t n = matrices->rows;
    if (matrices->columns != n)
        return services->fail(
            node, "the matrix is %" PRId64 " x %" PRId64 ", but a solve needs a square one", n,
            matrices->columns);
    GPUOPS_TRY(join_batch(node, SOLVE_PIVOTS, "pivots", 1, matrices));
    GPUOPS_TRY(join_batch(node, SOLVE_B, "b", rank, matrices));
    matrices->count = gpuops_extent_product(&matrices->batch, 0, matrices->batch.rank);
    matrices->transposed = *services->text(node, "trans") != 'n';
    matrices->conjugated =
        *services->text(node, "trans") == 'c' && matrices->type->kind == GPUOPS_KIND_COMPLEX;
    lu_set_port(&node->inputs[SOLVE_LU], matrices, dtype, 2, n, n);
    lu_set_port(&node->inputs[SOLVE_PIVOTS], matrices, GPUOPS_I64, 1, n, 0);
    lu_set_port(&node->inputs[SOLVE_B], matrices, dtype, rank, n, matrices->columns);
    lu_set_port(&node->outputs[SOLVE_X], matrices, dtype, rank, n, matrices->columns);
    lu_set_port(&node->outputs[SOLVE_INFO], matrices, GPUOPS_I64, 0, 0, 0);
    return GPUOPS_OK;
}

static bool tile(const gpuops_node *node, gpuops_stage *stage)
{
    const struct matrices *matrices = node->state;
    const int64_t n = matrices->rows, k = matrices->columns, words = value_words(matrices);
    const int64_t held = divide_up(n, stage->lanes);
    if (stage->across || held > MOST_HELD || held * n * words > STAGE_WORDS ||
        held * k * words > MOST_SIDE_WORDS)
        return false;
    const bool in_registers = lu_solves_in_registers(matrices, stage->target);
    stage->source = "lu_solve_rows.cl";
    stage->function = "lu_solve";
    stage->inputs[SOLVE_LU].run = in_registers ? (int32_t)n : n % QUAD ? 1 : QUAD;
    stage->inputs[SOLVE_B].run = stage->outputs[SOLVE_X].run = (int32_t)k;
    stage->outputs[SOLVE_INFO].every_lane = true;
    stage->scratch_bytes =
        n * ((in_registers ? 0 : n | 1) + k) * matrices->type->bytes + 4 * (n + stage->lanes);
    stage->scratch_element_bytes = matrices->type->bytes;
    stage->registers = (int32_t)(held * ((n + k) * words + 2) + SPARE_REGISTERS);
    stage->cost = lu_lanes_cost(matrices, stage, n);
    return true;
}

static void configure(gpuops_node *node, gpuops_stage *stage)
{
    const gpuops_services *services = node->services;
    const struct matrices *matrices = node->state;
    const bool reports = !node->outputs[SOLVE_INFO].bound;
    lu_define_type(node, stage);
    services->define(stage, "N", "%" PRId64, matrices->rows);
    services->define(stage, "K", "%" PRId64, matrices->columns);
    services->define(stage, "IN_REGISTERS", "%d", lu_solves_in_registers(matrices, stage->target));
    services->define(stage, "TRANSPOSED", "%d", matrices->transposed);
    services->define(stage, "CONJUGATE", "%d", matrices->conjugated);
    services->define(stage, "REPORTS", "%d", reports);
    if (reports)
        services->add_status(stage);
}

static gpuops_status lower(gpuops_node *node, const gpuops_target *target)
{
    static const char *const names[] = {"x", "info"}, *const zeros[SOLVE_OUTPUTS] = {0};
    const struct matrices *matrices = node->state;
    if (!matrices->rows || !matrices->columns || !matrices->count)
        return lu_expand_empty(node, names, zeros);
    return lu_fits_on_chip(node, target, tile) ? GPUOPS_OK
                                               : node->services->define_whole(node, 1U << SOLVE_B);
}

/* lu_verdict.cl has the meaning of a fault. */
static void describe_failure(const gpuops_node *node, uint64_t failure, char *text, size_t bytes)
{
    const struct matrices *matrices = node->state;
    const uint64_t n = (uint64_t)matrices->rows, fault = failure % (2 * n + 1);
    char cause[96] = "is singular: its solution is not finite";
    if (fault < n)
        snprintf(cause, sizeof cause, "has a pivot outside 0 to %" PRIu64 " at row %" PRIu64, n - 1,
                 fault);
    else if (fault < 2 * n)
        snprintf(cause, sizeof cause, "is singular at row %" PRIu64, fault - n);
    snprintf(text, bytes,
             "system %" PRIu64 " of %" PRId64
             " %s; take the \"info\" output to handle this yourself",
             failure / (2 * n + 1), matrices->count, cause);
}

const gpuops_op lu_solve_op = {
    .size = sizeof(gpuops_op),
    .name = "lu_solve",
    .version = 1,
    .input_count = SOLVE_INPUTS,
    .output_count = SOLVE_OUTPUTS,
    .infer = infer,
    .prepare = lu_prepare_solve,
    .execute = lu_execute_solve,
    .lower = lower,
    .tile = tile,
    .configure = configure,
    .describe_failure = describe_failure,
    .list_steps = lu_list_solve,
};
