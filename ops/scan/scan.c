/* `scan` and `linear_scan`, as `scan_rows`. */
#include "ops/scan/scan.h"

#include <string.h>

static gpuops_status infer_scan(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    const char *combine = services->text(node, "combine");
    const enum operation operation = scan_find_operation(combine);
    if (operation == OPERATION_ARGMIN || operation == OPERATION_ARGMAX ||
        strcmp(combine, "mean") == 0)
        return services->fail(node,
                              "\"%s\" is for reduce; scan combines with add, mul, min, max or an "
                              "expression in a and b",
                              combine);
    return services->expand(
        node, "{'op':'scan_rows','inherit':true,'in':{'x':'x','side':'heads'},'out':'y'}");
}

/* An `init` of lower rank than `shape` lacks the axis. Any other has it, with extent 1. Changes
 * `name` if it takes another tensor to broadcast to one value a row. */
static gpuops_status align_init(gpuops_node *node, const gpuops_shape *shape, const char **name)
{
    const gpuops_services *services = node->services;
    gpuops_shape init = node->inputs[2].shape;
    const bool has_axis = init.rank >= shape->rank;
    const int32_t rank = has_axis ? init.rank : shape->rank;
    int32_t axis;
    GPUOPS_TRY(services->resolve_axis(node, services->integer(node, "axis"), rank, &axis));
    if (has_axis && init.extents[axis] != 1)
        return services->fail(node,
                              "\"init\" has %lld values along axis %d, and a row starts from one; "
                              "give that axis the extent 1, or leave it out",
                              (long long)init.extents[axis], axis);
    const int32_t place = init.rank - (rank - 1 - axis);
    if (has_axis || place <= 0)
        return GPUOPS_OK;

    for (int32_t i = init.rank++; i > place; i--)
        init.extents[i] = init.extents[i - 1];
    init.extents[place] = 1;
    *name = "aligned";
    return services->expand(node, "{'op':'reshape','in':'init','shape':%s,'out':'aligned'}",
                            services->list_text(node, &init));
}

static gpuops_status infer_linear_scan(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    gpuops_shape shape = node->inputs[0].shape;
    GPUOPS_TRY(services->broadcast(node, &shape, &node->inputs[1].shape));
    const char *init = "init";
    if (node->inputs[2].bound)
        GPUOPS_TRY(align_init(node, &shape, &init));
    return services->expand(node,
                            "{'op':'scan_rows','inherit':true,'affine':true,"
                            "'in':{'x':'b','side':'a','carry':'%s'},'out':'y'}",
                            init);
}

const gpuops_op scan_op = {
    .size = sizeof scan_op,
    .name = "scan",
    .version = 1,
    .input_count = 2,
    .output_count = 1,
    .infer = infer_scan,
};

const gpuops_op linear_scan_op = {
    .size = sizeof linear_scan_op,
    .name = "linear_scan",
    .version = 1,
    .input_count = 3,
    .output_count = 1,
    .infer = infer_linear_scan,
};
