#include "ops/view/view.h"

gpuops_view_source view_begin(gpuops_node *node)
{
    gpuops_view_source source = {0};
    node->outputs[0].dtype = node->inputs[0].dtype;
    node->outputs[0].shape = node->inputs[0].shape;
    for (int32_t axis = 0; axis < node->inputs[0].shape.rank; axis++)
        source.step[axis][axis] = 1;
    return source;
}

gpuops_status view_begin_along_axis(gpuops_node *node, gpuops_view_source *source, int32_t *axis)
{
    *source = view_begin(node);
    return node->services->resolve_axis(node, node->services->integer(node, "axis"),
                                        node->inputs[0].shape.rank, axis);
}

gpuops_status view_resolve_axes(gpuops_node *node, gpuops_shape *axes)
{
    bool seen[GPUOPS_MAX_RANK] = {0};
    for (int32_t i = 0; i < axes->rank; i++) {
        int32_t axis = 0;
        GPUOPS_TRY(node->services->resolve_axis(node, axes->extents[i], node->inputs[0].shape.rank,
                                                &axis));
        if (seen[axis])
            return node->services->fail(node, "axes names axis %d twice", axis);
        seen[axis] = true;
        axes->extents[i] = axis;
    }
    return GPUOPS_OK;
}

gpuops_status view_insert_axis(gpuops_node *node, gpuops_shape *shape, int32_t axis, int64_t extent)
{
    if (shape->rank == GPUOPS_MAX_RANK)
        return node->services->fail(
            node, "the result has more than %d axes; merge some with a reshape", GPUOPS_MAX_RANK);
    for (int32_t later = shape->rank++; later > axis; later--)
        shape->extents[later] = shape->extents[later - 1];
    shape->extents[axis] = extent;
    return GPUOPS_OK;
}

gpuops_status view_define(gpuops_node *node, const gpuops_view_source *source)
{
    const gpuops_view view = {
        .size = sizeof view, .split_axis = -1, .source_count = 1, .sources = source};
    return node->services->define_view(node, &view);
}

gpuops_status view_define_moved(gpuops_node *node, gpuops_view_source *source, int32_t axis,
                                int64_t by, const char *fill)
{
    source->offset[axis] = -by;
    source->begin = by;
    source->end = by + node->inputs[0].shape.extents[axis];
    const gpuops_view view = {.size = sizeof view,
                              .split_axis = axis,
                              .source_count = 1,
                              .sources = source,
                              .fill = fill};
    return node->services->define_view(node, &view);
}
