/* Lays a constant out in the order in which it will be read.
 *
 * A long transform ends with a transposition and a reshape, which its readers fold away: they take
 * the spectrum in the order in which it is made. A constant that multiplies it would then be read a
 * sector for each element, so the prepare steps get a copy of it in that order. */
#include "schedule/graph/inference.h"

enum { LEAST_BYTES = 65536, MAX_SEARCH_DEPTH = 4 };

static bool is_constant(const struct typed_graph *graph, const struct value *value, int depth)
{
    const struct node *node = value->producer;
    if (!node)
        return graph->inputs.items[value->port].constant;
    bool constant = node->kind == NODE_ELEMENT && depth < MAX_SEARCH_DEPTH;
    for (int i = 0; constant && i < node->seen.input_count; i++)
        constant = is_constant(graph, node->inputs[i], depth + 1);
    return constant;
}

/* If the value is a stage's result with its last two axes swapped and then joined, their extents.
 */
static bool joins_swapped_axes(const struct value *value, gpuops_shape *matrix)
{
    const struct node *join = value->producer;
    if (!join || join->kind != NODE_VIEW || !join->view.reshape)
        return false;
    const struct node *swap = join->inputs[0]->producer;
    const gpuops_shape *shape = &join->inputs[0]->shape;
    const int last = shape->rank - 1;
    if (!swap || swap->kind != NODE_VIEW || swap->view.source_count != 1 || last < 1 ||
        swap->inputs[0]->shape.rank != shape->rank || !swap->view.sources->step[last][last - 1] ||
        !swap->inputs[0]->producer || swap->inputs[0]->producer->kind != NODE_ROW)
        return false;
    *matrix = (gpuops_shape){2, {shape->extents[last - 1], shape->extents[last]}};
    return true;
}

static gpuops_status swap_axes(const struct node *reader, struct value **value)
{
    const int64_t *extents = (*value)->shape.extents;
    gpuops_view_source *source = NEW(reader->graph->arena, gpuops_view_source);
    source->step[0][1] = source->step[1][0] = 1;
    return view_value(reader, &(gpuops_shape){2, {extents[1], extents[0]}}, source, value);
}

gpuops_status lay_out_constants(struct node *node)
{
    gpuops_shape matrix = {0};
    for (int i = 0; i < node->seen.input_count && !matrix.rank; i++)
        joins_swapped_axes(node->inputs[i], &matrix);
    for (int i = 0; i < node->seen.input_count && matrix.rank; i++) {
        struct value **value = &node->inputs[i];
        const gpuops_shape shape = (*value)->shape;
        const int64_t elements = shape_elements(&shape);
        if (elements != shape_elements(&matrix) || !is_constant(node->graph, *value, 0) ||
            elements * dtype_info((*value)->dtype)->bytes < LEAST_BYTES ||
            shape.extents[shape.rank - 1] != elements)
            continue;
        TRY(view_value(node, &matrix, NULL, value));
        TRY(swap_axes(node, value));
        *value = copy_value(node, *value);
        TRY(swap_axes(node, value));
        TRY(view_value(node, &shape, NULL, value));
    }
    return GPUOPS_OK;
}
