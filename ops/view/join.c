/* `concat` and `stack`. */
#include "ops/view/view.h"

#include <stdio.h>

/* A kernel tests the range of every source, so longer lists become a tree of views. */
enum { MOST_SOURCES = 8 };

/* Inputs of one type keep it, even a storage type. */
static gpuops_status join_dtypes(gpuops_node *node)
{
    gpuops_dtype dtype = node->inputs[0].dtype;
    bool same = true;
    for (int32_t i = 1; i < node->input_count; i++)
        same &= node->inputs[i].dtype == dtype;
    if (!same)
        GPUOPS_TRY(
            node->services->common_dtype(node, 0, node->input_count, GPUOPS_KIND_BOOL, &dtype));
    for (int32_t i = 0; i < node->input_count; i++)
        node->inputs[i].dtype = dtype;
    node->outputs[0].dtype = dtype;
    return GPUOPS_OK;
}

/* "'x3','x4','x5'" */
static const char *name_list(gpuops_node *node, const char *prefix, int32_t begin, int32_t end)
{
    enum { ENTRY_BYTES = 24 };
    char *list = node->services->allocate(node, (size_t)(end - begin) * ENTRY_BYTES);
    char *at = list;
    for (int32_t i = begin; i < end; i++)
        at += snprintf(at, ENTRY_BYTES, "%s'%s%d'", i > begin ? "," : "", prefix, i);
    return list;
}

static gpuops_status expand_tree(gpuops_node *node, int32_t axis)
{
    int32_t width = MOST_SOURCES;
    while (width * MOST_SOURCES < node->input_count)
        width *= MOST_SOURCES;
    int32_t parts = 0;
    for (int32_t begin = 0; begin < node->input_count; begin += width) {
        const int32_t end = (int32_t)clamp(begin + width, 0, node->input_count);
        GPUOPS_TRY(node->services->expand(node, "{'op':'%s','axis':%d,'in':[%s],'out':'part%d'}",
                                          node->op, axis, name_list(node, "x", begin, end),
                                          parts++));
    }
    return node->services->expand(node, "{'op':'concat','axis':%d,'in':[%s],'out':'y'}", axis,
                                  name_list(node, "part", 0, parts));
}

/* The inputs follow one another along `axis` of the output, which `stacked` ones lack. */
static gpuops_status define_join(gpuops_node *node, int32_t axis, bool stacked)
{
    GPUOPS_TRY(join_dtypes(node));
    if (node->input_count > MOST_SOURCES)
        return expand_tree(node, axis);
    gpuops_view_source *sources =
        node->services->allocate(node, node->input_count * sizeof *sources);
    int64_t end = 0;
    for (int32_t i = 0; i < node->input_count; i++) {
        const gpuops_shape *shape = &node->inputs[i].shape;
        sources[i].input = i;
        sources[i].begin = end;
        sources[i].end = end += stacked ? 1 : shape->extents[axis];
        for (int32_t own = 0; own < shape->rank; own++)
            sources[i].step[own][own + (stacked && own >= axis)] = 1;
        if (!stacked)
            sources[i].offset[axis] = -sources[i].begin;
    }
    node->outputs[0].shape.extents[axis] = end;
    const gpuops_view view = {.size = sizeof view,
                              .split_axis = axis,
                              .source_count = node->input_count,
                              .sources = sources};
    return node->services->define_view(node, &view);
}

static gpuops_status infer_concat(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    gpuops_shape *shape = &node->outputs[0].shape;
    int32_t rank = 0;
    for (int32_t i = 0; i < node->input_count; i++)
        if (node->inputs[i].shape.rank > rank)
            rank = node->inputs[i].shape.rank;
    int32_t axis = 0;
    GPUOPS_TRY(services->resolve_axis(node, services->integer(node, "axis"), rank, &axis));
    /* The other axes broadcast. An input that lacks the axis has one element along it. */
    int64_t *lengths = services->allocate(node, node->input_count * sizeof *lengths);
    for (int32_t i = 0; i < node->input_count; i++) {
        gpuops_shape others = node->inputs[i].shape;
        const int32_t own = axis - (rank - others.rank);
        lengths[i] = own < 0 ? 1 : others.extents[own];
        if (own >= 0)
            others.extents[own] = 1;
        if (services->broadcast(node, shape, &others) != GPUOPS_OK)
            return services->fail(
                node, "input %d has shape %s, unlike those before it; only axis %d may differ", i,
                services->list_text(node, &node->inputs[i].shape), axis);
    }
    for (int32_t i = 0; i < node->input_count; i++) {
        node->inputs[i].shape = *shape;
        node->inputs[i].shape.extents[axis] = lengths[i];
    }
    return define_join(node, axis, false);
}

static gpuops_status infer_stack(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    gpuops_shape *shape = &node->outputs[0].shape;
    for (int32_t i = 0; i < node->input_count; i++)
        GPUOPS_TRY(services->broadcast(node, shape, &node->inputs[i].shape));
    for (int32_t i = 0; i < node->input_count; i++)
        node->inputs[i].shape = *shape;
    int32_t axis = 0;
    GPUOPS_TRY(
        services->resolve_axis(node, services->integer(node, "axis"), shape->rank + 1, &axis));
    GPUOPS_TRY(view_insert_axis(node, shape, axis, node->input_count));
    return define_join(node, axis, true);
}

const gpuops_op concat_op = VIEW_OP("concat", infer_concat);
const gpuops_op stack_op = VIEW_OP("stack", infer_stack);
