/* Checks the index maps that ops define, and brings them to a minimal form. */
#include "schedule/graph/inference.h"

enum { MOST_SOURCES = 64 };

static gpuops_status refuse_view(const struct node *node, const char *fault)
{
    return REFUSE_AT(node_site(node), "%s defined a view %s", node->op->name, fault);
}

gpuops_status service_define_view(gpuops_node *seen, const gpuops_view *view)
{
    struct scope *scope = NULL;
    TRY(current_scope(seen, "define_view", &scope));
    struct node *const node = scope->node;
    struct arena *const arena = node->graph->arena;
    if (view->size < sizeof *view)
        return refuse_view(node, "without setting its size");
    node->view = (gpuops_view){.size = sizeof *view, .reshape = view->reshape, .split_axis = -1};
    if (!view->reshape) {
        if (view->source_count < 0 ||
            view->source_count > (view->split_axis < 0 ? 1 : MOST_SOURCES))
            return refuse_view(node, "with too many sources");
        node->view.split_axis = view->split_axis < 0 ? -1 : view->split_axis;
        node->view.source_count = view->source_count;
        node->view.sources =
            arena_copy(arena, view->sources, view->source_count, sizeof *view->sources);
        node->view.fill = view->fill ? arena_format(arena, "%s", view->fill) : NULL;
    }
    node->kind = NODE_VIEW;
    scope->defined = true;
    return GPUOPS_OK;
}

/* The least and the greatest index that a source asks of one axis, or false if they overflow. */
static bool index_range(const struct node *node, const gpuops_view_source *source, int axis,
                        int64_t range[2])
{
    const gpuops_shape *shape = &node->seen.outputs[0].shape;
    range[0] = range[1] = source->offset[axis];
    for (int moving = 0; moving < shape->rank; moving++) {
        const bool split = moving == node->view.split_axis;
        const int64_t ends[2] = {split ? source->begin : 0,
                                 (split ? source->end : shape->extents[moving]) - 1};
        const int64_t step = source->step[axis][moving];
        for (int side = 0; side < 2; side++) {
            int64_t distance = 0;
            if (__builtin_mul_overflow(step, ends[side ^ (step < 0)], &distance) ||
                __builtin_add_overflow(range[side], distance, &range[side]))
                return false;
        }
    }
    return true;
}

/* Copies the part of the map that is in use, without the edges that no index reaches. */
static gpuops_status simplify_source(const struct node *node, const gpuops_view_source *given,
                                     const gpuops_shape *input, gpuops_view_source *source)
{
    for (int axis = 0; axis < input->rank; axis++) {
        const int64_t extent = input->extents[axis];
        const gpuops_edge edge = given->edge[axis];
        if (!extent)
            return refuse_view(node, "that reads an empty tensor");
        source->offset[axis] = edge == GPUOPS_EDGE_WRAP
                                   ? (given->offset[axis] % extent + extent) % extent
                                   : given->offset[axis];
        for (int moving = 0; moving < node->seen.outputs[0].shape.rank; moving++)
            source->step[axis][moving] = given->step[axis][moving];
        int64_t range[2];
        if (!index_range(node, source, axis, range))
            return refuse_view(node, "whose indices overflow");
        if (range[0] >= 0 && range[1] < extent)
            continue;
        if (edge != GPUOPS_EDGE_WRAP && edge != GPUOPS_EDGE_CLAMP)
            return refuse_view(node, "that reads outside its input");
        source->edge[axis] = edge;
    }
    return GPUOPS_OK;
}

struct kept_sources {
    gpuops_view_source *sources;
    int count;
    struct value *inputs[MOST_SOURCES];
    int input_count;
};

/* Sets `position` to the place among the kept inputs of the tensor at `port`. */
static gpuops_status keep_input(const struct scope *scope, int port, struct kept_sources *kept,
                                int32_t *position)
{
    struct node *const node = scope->node;
    if (port < 0 || port >= node->seen.input_count || !node->inputs[port])
        return refuse_view(node, "of an input that is not bound");
    node->seen.inputs[port].dtype = node->seen.outputs[0].dtype;
    TRY(port_value(scope, port, &kept->inputs[kept->input_count]));
    for (*position = 0; kept->inputs[*position] != kept->inputs[kept->input_count];)
        ++*position;
    kept->input_count += *position == kept->input_count;
    return GPUOPS_OK;
}

static gpuops_status keep_source(const struct scope *scope, const gpuops_view_source *given,
                                 struct kept_sources *kept)
{
    const struct node *node = scope->node;
    const int split = node->view.split_axis;
    const int64_t begin = split < 0 ? 0 : greatest(given->begin, 0);
    const int64_t end =
        split < 0 ? 0 : least(given->end, node->seen.outputs[0].shape.extents[split]);
    if (split >= 0 && begin >= end)
        return GPUOPS_OK;
    for (int i = 0; i < kept->count; i++)
        if (begin < kept->sources[i].end && kept->sources[i].begin < end)
            return refuse_view(node, "whose sources overlap");
    gpuops_view_source *source = &kept->sources[kept->count++];
    source->begin = begin;
    source->end = end;
    TRY(keep_input(scope, given->input, kept, &source->input));
    return simplify_source(node, given, &kept->inputs[source->input]->shape, source);
}

static gpuops_status keep_sources(const struct scope *scope, struct kept_sources *kept)
{
    gpuops_view *const view = &scope->node->view;
    const gpuops_shape *shape = &scope->node->seen.outputs[0].shape;
    if (view->reshape) {
        int32_t position = 0;
        TRY(keep_input(scope, 0, kept, &position));
        if (shape_elements(&kept->inputs[0]->shape) != shape_elements(shape))
            return refuse_view(scope->node, "that reshapes to another number of elements");
        return GPUOPS_OK;
    }
    if (view->split_axis >= shape->rank)
        return refuse_view(scope->node, "split on an axis that it lacks");
    kept->sources = NEW_ARRAY(scope->graph->arena, gpuops_view_source, view->source_count);
    for (int i = 0; i < view->source_count; i++)
        TRY(keep_source(scope, &view->sources[i], kept));
    view->sources = kept->sources;
    view->source_count = kept->count;
    if (kept->count == 1 && view->split_axis >= 0 &&
        kept->sources->end - kept->sources->begin == shape->extents[view->split_axis]) {
        view->split_axis = -1;
        kept->sources->end = 0;
    }
    return GPUOPS_OK;
}

gpuops_status finish_view(const struct scope *scope)
{
    struct node *const node = scope->node;
    const gpuops_port *output = &node->seen.outputs[0];
    const gpuops_function *fill = NULL;
    TRY(service_compile(&node->seen, node->view.fill ? node->view.fill : "0", "", output->dtype,
                        &fill));
    node->expression = (const struct expression *)fill;
    struct kept_sources kept = {0};
    if (shape_elements(&output->shape))
        TRY(keep_sources(scope, &kept));
    set_inputs(node, kept.inputs, kept.input_count);
    if (!kept.input_count) {
        node->kind = NODE_ELEMENT;
        node->view = (gpuops_view){0};
    }
    return GPUOPS_OK;
}

bool view_changes_nothing(const struct node *node)
{
    const gpuops_shape *shape = &node->outputs[0]->shape;
    if (node->view.split_axis >= 0 || !shapes_equal(&node->inputs[0]->shape, shape))
        return false;
    for (int axis = 0; !node->view.reshape && axis < shape->rank; axis++) {
        if (shape->extents[axis] == 1)
            continue;
        if (node->view.sources->offset[axis])
            return false;
        for (int moving = 0; moving < shape->rank; moving++)
            if (shape->extents[moving] > 1 &&
                node->view.sources->step[axis][moving] != (axis == moving))
                return false;
    }
    return true;
}
