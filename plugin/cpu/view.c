/* Views on the host: strides where that is enough, and otherwise copies. */
#include "plugin/cpu/plan.h"

/* The place of a source's elements by the output's index, but for its edges. */
static struct place source_place(const struct planner *planner, const struct node *node,
                                 const gpuops_view_source *source)
{
    const struct value *input = node->inputs[source->input];
    const struct place *from = &planner->places[input->id];
    struct place place = {from->buffer, from->bytes, from->offset, {0}};
    for (int axis = 0; axis < input->shape.rank; axis++) {
        if (source->edge[axis])
            continue;
        place.offset += source->offset[axis] * from->strides[axis];
        for (int moving = 0; moving < node->outputs[0]->shape.rank; moving++)
            if (node->outputs[0]->shape.extents[moving] > 1)
                place.strides[moving] += source->step[axis][moving] * from->strides[axis];
    }
    return place;
}

static int list_edges(const struct planner *planner, const struct node *node,
                      const gpuops_view_source *source, struct edge edges[GPUOPS_MAX_RANK])
{
    const struct value *input = node->inputs[source->input];
    const int split = node->view.split_axis;
    int count = 0;
    for (int axis = 0; axis < input->shape.rank; axis++) {
        if (!source->edge[axis])
            continue;
        struct edge *edge = &edges[count++];
        *edge =
            (struct edge){source->edge[axis], input->shape.extents[axis],
                          planner->places[input->id].strides[axis], .offset = source->offset[axis]};
        if (split >= 0)
            edge->offset += source->begin * source->step[axis][split];
        for (int moving = 0; moving < node->outputs[0]->shape.rank; moving++)
            edge->steps[moving] = source->step[axis][moving];
    }
    return count;
}

bool alias_view(struct planner *planner, const struct node *node)
{
    const struct value *input = node->inputs[0];
    const struct value *output = node->outputs[0];
    struct place *place = &planner->places[output->id];
    if (node->view.reshape) {
        if (!place_is_row_major(&planner->places[input->id], &input->shape))
            return false;
        *place = planner->places[input->id];
        shape_row_major_strides(&output->shape, place->strides);
        return true;
    }
    struct edge edges[GPUOPS_MAX_RANK];
    if (node->view.split_axis >= 0 || list_edges(planner, node, node->view.sources, edges))
        return false;
    *place = source_place(planner, node, node->view.sources);
    return true;
}

/* A sweep of the part of the output from `begin` to `end` on the split axis, if it has one. */
static struct sweep_request part_of_output(const struct planner *planner, const struct node *node,
                                           int64_t begin, int64_t end)
{
    const struct value *output = node->outputs[0];
    const int split = node->view.split_axis;
    struct sweep_request request = {output->shape, .result = planner->places[output->id]};
    if (split >= 0) {
        request.shape.extents[split] = end - begin;
        request.result.offset += begin * request.result.strides[split];
    }
    return request;
}

static void add_source(struct planner *planner, const struct node *node,
                       const gpuops_view_source *source)
{
    const gpuops_dtype dtype = node->outputs[0]->dtype;
    struct sweep_request request = part_of_output(planner, node, source->begin, source->end);
    struct place from = source_place(planner, node, source);
    if (node->view.split_axis >= 0)
        from.offset += source->begin * from.strides[node->view.split_axis];
    struct edge edges[GPUOPS_MAX_RANK];
    request.expression = expression_cast(planner->arena, dtype, dtype);
    request.operands = &from;
    request.edge_count = list_edges(planner, node, source, edges);
    request.edges = arena_copy(planner->arena, edges, request.edge_count, sizeof *edges);
    add_work(planner, plan_sweep(planner->arena, &request));
}

/* Fills from `begin`, which no source spans, to the next source. */
static void add_fill(struct planner *planner, const struct node *node, int64_t begin)
{
    int64_t end = node->outputs[0]->shape.extents[node->view.split_axis];
    for (int i = 0; i < node->view.source_count; i++)
        if (node->view.sources[i].begin >= begin)
            end = least(end, node->view.sources[i].begin);
    struct sweep_request request = part_of_output(planner, node, begin, end);
    request.expression = node->expression;
    add_work(planner, plan_sweep(planner->arena, &request));
}

void add_view(struct planner *planner, const struct node *node)
{
    const gpuops_view *view = &node->view;
    if (view->reshape) {
        struct place to = planner->places[node->outputs[0]->id];
        shape_row_major_strides(&node->inputs[0]->shape, to.strides);
        add_copy(planner, node->inputs[0], to);
        return;
    }
    if (view->split_axis >= 0)
        add_fill(planner, node, 0);
    for (int i = 0; i < view->source_count; i++) {
        add_source(planner, node, &view->sources[i]);
        if (view->split_axis >= 0)
            add_fill(planner, node, view->sources[i].end);
    }
}
