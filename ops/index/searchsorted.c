/* `searchsorted`, as `look_up`. */
#include "ops/axis/axis.h"

static gpuops_status infer(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    gpuops_port *sorted = &node->inputs[0], *x = &node->inputs[1];
    if (sorted->shape.rank == 0)
        return services->fail(node, "\"sorted\" is a scalar; reshape it to [1]");
    struct batch batch;
    GPUOPS_TRY(batch_of_inputs(node, &batch));
    GPUOPS_TRY(services->common_dtype(node, 0, 2, GPUOPS_KIND_BOOL, &x->dtype));
    sorted->dtype = x->dtype;
    GPUOPS_TRY(services->expand(
        node, "{'op':'look_up','inherit':true,'in':{'table':'sorted','x':'x'},'out':'y'}"));
    if (x->shape.rank > 0)
        return GPUOPS_OK;
    batch_set_counts(&batch, node->outputs);
    return expand_reshape(node, "y", node->outputs->shape, "y");
}

const gpuops_op searchsorted_op = {
    .size = sizeof searchsorted_op,
    .name = "searchsorted",
    .version = 1,
    .input_count = 2,
    .output_count = 1,
    .infer = infer,
};
