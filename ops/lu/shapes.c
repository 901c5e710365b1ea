/* The shapes of batches of matrices. */
#include "ops/lu/lu.h"

#include <inttypes.h>

/* Kernels and LAPACK count rows and columns in 32 bits. */
#define MAX_EXTENT (INT64_C(1) << 29)

gpuops_status lu_describe(gpuops_node *node, gpuops_dtype dtype, struct matrices **matrices)
{
    const gpuops_services *services = node->services;
    const gpuops_shape *shape = &node->inputs[0].shape;
    if (shape->rank < 2)
        return services->fail(node,
                              "a matrix needs two axes, but this one has shape %s; reshape it",
                              services->list_text(node, shape));
    const int64_t rows = shape->extents[shape->rank - 2], columns = shape->extents[shape->rank - 1];
    if (greater(rows, columns) > MAX_EXTENT)
        return services->fail(node,
                              "the matrix is %" PRId64 " x %" PRId64 "; the limit is 2^29 a side",
                              rows, columns);
    node->state = *matrices = services->allocate(node, sizeof **matrices);
    **matrices = (struct matrices){.dtype = dtype,
                                   .type = services->dtype_info(dtype),
                                   .batch = *shape,
                                   .count = gpuops_extent_product(shape, 0, shape->rank - 2),
                                   .rows = rows,
                                   .columns = columns,
                                   .steps = lesser(rows, columns)};
    (*matrices)->batch.rank -= 2;
    return GPUOPS_OK;
}

void lu_set_port(gpuops_port *port, const struct matrices *matrices, gpuops_dtype dtype,
                 int32_t rank, int64_t rows, int64_t columns)
{
    port->dtype = dtype;
    port->shape = matrices->batch;
    port->row_axis = matrices->batch.rank;
    port->row_rank = rank;
    for (int32_t axis = 0; axis < rank; axis++)
        port->shape.extents[port->shape.rank++] = axis ? columns : rows;
}

gpuops_status lu_expand_empty(gpuops_node *node, const char *const *names,
                              const char *const *formulas)
{
    const gpuops_services *services = node->services;
    for (int port = 0; port < node->output_count; port++) {
        const gpuops_port *output = &node->outputs[port];
        if (output->bound)
            GPUOPS_TRY(services->expand(
                node, "{'op': 'map', 'expr': '%s', 'dtype': '%s', 'shape': %s, 'out': '%s'}",
                formulas[port] ? formulas[port] : "0", services->dtype_info(output->dtype)->name,
                services->list_text(node, &output->shape), names[port]));
    }
    return GPUOPS_OK;
}
