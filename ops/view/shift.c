/* `shift`, `fftshift` and `ifftshift`: y[i] = x[i - by]. */
#include "ops/view/view.h"

#include <string.h>

static void rotate(gpuops_view_source *source, int64_t axis, int64_t length, int64_t by)
{
    source->offset[axis] = length ? -(by % length) : 0;
    source->edge[axis] = GPUOPS_EDGE_WRAP;
}

static gpuops_status infer_shift(gpuops_node *node)
{
    gpuops_view_source source;
    int32_t axis = 0;
    GPUOPS_TRY(view_begin_along_axis(node, &source, &axis));
    const char *edge = node->services->text(node, "edge");
    const int64_t length = node->inputs[0].shape.extents[axis];
    const int64_t by = node->services->integer(node, "by");
    if (!strcmp(edge, "zero"))
        return view_define_moved(node, &source, axis, clamp(by, -length, length), NULL);
    if (!strcmp(edge, "wrap")) {
        rotate(&source, axis, length, by);
    } else {
        source.offset[axis] = -clamp(by, -length, length);
        source.edge[axis] = GPUOPS_EDGE_CLAMP;
    }
    return view_define(node, &source);
}

static gpuops_status rotate_by_halves(gpuops_node *node, int direction)
{
    const gpuops_services *services = node->services;
    const bool several = services->given(node, "axes");
    if (several && services->given(node, "axis"))
        return services->fail(node, "give axis or axes, not both");
    gpuops_shape axes = services->integers(node, several ? "axes" : "axis", NULL);
    GPUOPS_TRY(view_resolve_axes(node, &axes));
    gpuops_view_source source = view_begin(node);
    for (int32_t i = 0; i < axes.rank; i++) {
        const int64_t length = node->inputs[0].shape.extents[axes.extents[i]];
        rotate(&source, axes.extents[i], length, direction * (length / 2));
    }
    return view_define(node, &source);
}

static gpuops_status infer_fftshift(gpuops_node *node)
{
    return rotate_by_halves(node, 1);
}

static gpuops_status infer_ifftshift(gpuops_node *node)
{
    return rotate_by_halves(node, -1);
}

const gpuops_op shift_op = VIEW_OP("shift", infer_shift);
const gpuops_op fftshift_op = VIEW_OP("fftshift", infer_fftshift);
const gpuops_op ifftshift_op = VIEW_OP("ifftshift", infer_ifftshift);
