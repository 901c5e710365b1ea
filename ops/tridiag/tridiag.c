/* The op `tridiag`: shapes, failures, and the stage for systems that fit one tile. */
#include "ops/tridiag/tridiag.h"

#include <inttypes.h>
#include <stdio.h>

struct systems *tridiag_describe(gpuops_node *node, int32_t axis, int64_t length, int64_t chunks)
{
    gpuops_port *first = &node->inputs[0];
    first->row_axis = axis;
    first->row_rank = 1;
    struct systems *systems = node->services->allocate(node, sizeof *systems);
    *systems = (struct systems){
        .type = node->services->dtype_info(first->dtype),
        .dtype = first->dtype,
        .axis = axis,
        .length = length,
        .count = gpuops_row_count(first) / chunks,
        .inner = gpuops_extent_product(&first->shape, axis + 1, first->shape.rank),
        .chunks = chunks,
    };
    node->state = systems;
    return systems;
}

void tridiag_set_rows(const gpuops_node *node, gpuops_port *port, gpuops_dtype dtype,
                      int64_t length)
{
    const gpuops_port *first = &node->inputs[0];
    port->dtype = dtype;
    port->shape = first->shape;
    port->shape.extents[first->row_axis] = length;
    port->row_axis = first->row_axis;
    port->row_rank = 1;
}

static void drop_row_axis(gpuops_port *port)
{
    port->shape.rank--;
    for (int32_t axis = port->row_axis; axis < port->shape.rank; axis++)
        port->shape.extents[axis] = port->shape.extents[axis + 1];
    port->row_rank = 0;
}

static gpuops_status infer(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    gpuops_port *first = &node->inputs[LOWER];
    gpuops_dtype dtype;
    int32_t axis;
    GPUOPS_TRY(services->common_dtype(node, 0, COEFFICIENT_PORTS, GPUOPS_KIND_REAL, &dtype));
    for (int port = DIAG; port < COEFFICIENT_PORTS; port++)
        GPUOPS_TRY(services->broadcast(node, &first->shape, &node->inputs[port].shape));
    GPUOPS_TRY(
        services->resolve_axis(node, services->integer(node, "axis"), first->shape.rank, &axis));
    const int64_t length = first->shape.extents[axis];
    if (length == 0)
        return services->fail(node, "axis %d is empty; a system needs at least one row", axis);

    first->dtype = dtype;
    tridiag_describe(node, axis, length, 1)->periodic = services->integer(node, "periodic");
    for (int port = DIAG; port < COEFFICIENT_PORTS; port++)
        tridiag_set_rows(node, &node->inputs[port], dtype, length);
    tridiag_set_rows(node, &node->outputs[SOLUTION], dtype, length);
    tridiag_set_rows(node, &node->outputs[INFO], GPUOPS_I64, 1);
    drop_row_axis(&node->outputs[INFO]);
    return GPUOPS_OK;
}

void tridiag_describe_failure(const gpuops_node *node, uint64_t failure, char *text, size_t bytes)
{
    const struct systems *systems = node->state;
    const uint64_t length = (uint64_t)systems->length, place = failure % (length + FAULT_KINDS);
    char at_row[32];
    snprintf(at_row, sizeof at_row, " at row %" PRIu64, place);
    const char *cause = place < length                      ? at_row
                        : place == length + FAULT_ZERO_SUMS ? ": each of its rows sums to zero"
                                                            : ": its solution is not finite";
    snprintf(text, bytes,
             "system %" PRIu64 " of %" PRId64
             " is singular%s; take the \"info\" output to handle this yourself",
             failure / (length + FAULT_KINDS), systems->count, cause);
}

static bool tile(const gpuops_node *node, gpuops_stage *stage)
{
    if (!tridiag_tile_rows(node, stage))
        return false;
    stage->source = "tridiag.cl";
    stage->function = "tridiag";
    stage->outputs[SOLUTION] = stage->inputs[RHS];
    stage->outputs[INFO].every_lane = true;
    return true;
}

static void configure(gpuops_node *node, gpuops_stage *stage)
{
    const struct systems *systems = node->state;
    tridiag_configure_rows(node, stage, systems->periodic, !node->outputs[INFO].bound);
}

const gpuops_op tridiag_op = {
    .size = sizeof(gpuops_op),
    .name = "tridiag",
    .version = 1,
    .input_count = COEFFICIENT_PORTS,
    .output_count = 2,
    .infer = infer,
    .prepare = tridiag_prepare,
    .execute = tridiag_execute,
    .lower = tridiag_lower,
    .tile = tile,
    .configure = configure,
    .describe_failure = tridiag_describe_failure,
};
