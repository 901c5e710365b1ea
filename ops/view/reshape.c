/* `reshape` and `transpose`: the same elements, under other axes. */
#include "ops/view/view.h"

#include <inttypes.h>

/* A shape as the node writes it. */
struct pattern {
    gpuops_shape shape;
    bool ellipsis;
    int32_t open_axis; /* The one written as -1, or -1. */
    int64_t product;   /* Of the others, saturated. */
};

static gpuops_status read_pattern(gpuops_node *node, struct pattern *pattern)
{
    *pattern = (struct pattern){.open_axis = -1, .product = 1};
    pattern->shape = node->services->integers(node, "shape", &pattern->ellipsis);
    for (int32_t axis = 0; axis < pattern->shape.rank; axis++) {
        const int64_t extent = pattern->shape.extents[axis];
        if (extent < -1 || (extent == -1 && pattern->open_axis >= 0))
            return node->services->fail(node,
                                        "shape is %s; one size may be -1, and no other negative",
                                        node->services->list_text(node, &pattern->shape));
        if (extent == -1)
            pattern->open_axis = axis;
        else if (__builtin_mul_overflow(pattern->product, extent, &pattern->product))
            pattern->product = INT64_MAX;
    }
    return GPUOPS_OK;
}

static bool pattern_fits(const struct pattern *pattern, const gpuops_shape *input,
                         int32_t batch_rank)
{
    const int64_t elements = gpuops_extent_product(input, batch_rank, input->rank);
    return pattern->open_axis < 0 ? elements == pattern->product
                                  : pattern->product && elements % pattern->product == 0;
}

/* The axes that "..." keeps: as many as can be, but all of them only if nothing else fits. -1 if
 * the pattern does not fit. */
static int32_t find_batch_rank(const struct pattern *pattern, const gpuops_shape *input)
{
    if (!pattern->ellipsis)
        return pattern_fits(pattern, input, 0) ? 0 : -1;
    for (int32_t rank = input->rank - 1; rank >= 0 && pattern->shape.rank; rank--)
        if (pattern_fits(pattern, input, rank))
            return rank;
    return pattern_fits(pattern, input, input->rank) ? input->rank : -1;
}

static gpuops_status infer_reshape(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    const gpuops_shape *input = &node->inputs[0].shape;
    struct pattern pattern;
    GPUOPS_TRY(read_pattern(node, &pattern));
    const int32_t batch_rank = find_batch_rank(&pattern, input);
    if (batch_rank < 0)
        return services->fail(node, "cannot reshape %s%s, of %" PRId64 " elements, to %s",
                              pattern.ellipsis ? "the last axes of " : "",
                              services->list_text(node, input),
                              gpuops_extent_product(input, 0, input->rank),
                              services->list_text(node, &pattern.shape));
    if (pattern.open_axis >= 0 && pattern.product)
        pattern.shape.extents[pattern.open_axis] =
            gpuops_extent_product(input, batch_rank, input->rank) / pattern.product;
    for (int32_t axis = 0; axis < batch_rank; axis++)
        GPUOPS_TRY(view_insert_axis(node, &pattern.shape, axis, input->extents[axis]));
    node->outputs[0].dtype = node->inputs[0].dtype;
    node->outputs[0].shape = pattern.shape;
    return services->define_view(node,
                                 &(gpuops_view){.size = sizeof(gpuops_view), .reshape = true});
}

static gpuops_status infer_transpose(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    const gpuops_shape *input = &node->inputs[0].shape;
    gpuops_shape axes = services->integers(node, "axes", NULL);
    if (!services->given(node, "axes"))
        for (; axes.rank < input->rank; axes.rank++)
            axes.extents[axes.rank] = input->rank - 1 - axes.rank;
    if (axes.rank != input->rank)
        return services->fail(node,
                              "axes is %s, but the input has shape %s; list each of its axes once",
                              services->list_text(node, &axes), services->list_text(node, input));
    GPUOPS_TRY(view_resolve_axes(node, &axes));
    gpuops_view_source source = {0};
    node->outputs[0].dtype = node->inputs[0].dtype;
    node->outputs[0].shape.rank = input->rank;
    for (int32_t axis = 0; axis < input->rank; axis++) {
        node->outputs[0].shape.extents[axis] = input->extents[axes.extents[axis]];
        source.step[axes.extents[axis]][axis] = 1;
    }
    return view_define(node, &source);
}

const gpuops_op reshape_op = VIEW_OP("reshape", infer_reshape);
const gpuops_op transpose_op = VIEW_OP("transpose", infer_transpose);
