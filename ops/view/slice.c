/* `slice`, `frames` and `pad`: views that change the length of one axis. */
#include "ops/view/view.h"

#include <inttypes.h>

/* `start` or `stop` as Python resolves it, between `low` and `length + low`. */
static int64_t slice_bound(const gpuops_node *node, const char *parameter, int64_t length,
                           int64_t low, bool at_end)
{
    if (!node->services->given(node, parameter))
        return at_end ? length + low : low;
    const int64_t bound = node->services->integer(node, parameter);
    return clamp(bound < 0 ? bound + length : bound, low, length + low);
}

static gpuops_status infer_slice(gpuops_node *node)
{
    gpuops_view_source source;
    int32_t axis = 0;
    GPUOPS_TRY(view_begin_along_axis(node, &source, &axis));
    const int64_t length = node->inputs[0].shape.extents[axis];
    const int64_t step = clamp(node->services->integer(node, "step"), -length - 1, length + 1);
    if (!step)
        return node->services->fail(node, "step cannot be 0");
    const bool backward = step < 0;
    const int64_t start = slice_bound(node, "start", length, -backward, backward);
    const int64_t stop = slice_bound(node, "stop", length, -backward, !backward);
    const int64_t distance = backward ? start - stop : stop - start;
    const int64_t count = distance > 0 ? 1 + (distance - 1) / (backward ? -step : step) : 0;
    node->outputs[0].shape.extents[axis] = count;
    source.offset[axis] = start;
    source.step[axis][axis] = count > 1 ? step : 1;
    return view_define(node, &source);
}

static gpuops_status infer_frames(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    gpuops_view_source source;
    int32_t axis = 0;
    GPUOPS_TRY(view_begin_along_axis(node, &source, &axis));
    const int64_t samples = node->inputs[0].shape.extents[axis];
    const int64_t length = services->integer(node, "length");
    const int64_t hop = services->integer(node, "hop");
    if (length < 1 || hop < 1)
        return services->fail(
            node, "length is %" PRId64 " and hop is %" PRId64 "; both must be 1 or more", length,
            hop);
    if (length > samples)
        return services->fail(
            node, "length is %" PRId64 ", but axis %d has only %" PRId64 " elements; pad it first",
            length, axis, samples);
    gpuops_shape *shape = &node->outputs[0].shape;
    shape->extents[axis] = length;
    GPUOPS_TRY(view_insert_axis(node, shape, axis, 1 + (samples - length) / hop));
    for (int32_t later = axis; later < node->inputs[0].shape.rank; later++) {
        source.step[later][later] = 0;
        source.step[later][later + 1] = 1;
    }
    source.step[axis][axis] = shape->extents[axis] > 1 ? hop : length;
    return view_define(node, &source);
}

static gpuops_status infer_pad(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    gpuops_view_source source;
    int32_t axis = 0;
    GPUOPS_TRY(view_begin_along_axis(node, &source, &axis));
    const int64_t before = services->integer(node, "before");
    const int64_t after = services->integer(node, "after");
    int64_t *extent = &node->outputs[0].shape.extents[axis];
    if (before < 0 || after < 0)
        return services->fail(node,
                              "before is %" PRId64 " and after is %" PRId64
                              "; neither may be negative: crop with a slice",
                              before, after);
    if (__builtin_add_overflow(*extent, before, extent) ||
        __builtin_add_overflow(*extent, after, extent))
        return services->fail(node, "the padded length does not fit 64 bits");
    return view_define_moved(node, &source, axis, before, services->text(node, "value"));
}

const gpuops_op slice_op = VIEW_OP("slice", infer_slice);
const gpuops_op frames_op = VIEW_OP("frames", infer_frames);
const gpuops_op pad_op = VIEW_OP("pad", infer_pad);
