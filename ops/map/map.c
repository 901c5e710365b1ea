/* `map`: an expression of the tensors that it names, broadcast together. */
#include "gpuops_op.h"

static gpuops_status infer_map(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    gpuops_shape *shape = &node->outputs[0].shape;
    for (int32_t i = 0; i < node->input_count; i++)
        GPUOPS_TRY(services->broadcast(node, shape, &node->inputs[i].shape));
    /* A leading "..." needs nothing more: broadcasting keeps the batch axes. */
    const gpuops_shape wanted = services->integers(node, "shape", NULL);
    const gpuops_shape like = services->integers(node, "like", NULL);
    GPUOPS_TRY(services->broadcast(node, shape, &wanted));
    GPUOPS_TRY(services->broadcast(node, shape, &like));
    return services->define_element(node, "expr", services->dtype(node, "dtype"));
}

const gpuops_op map_op = {
    .size = sizeof map_op, .name = "map", .version = 1, .output_count = 1, .infer = infer_map};
