/* What an op is shown of its tensors, and the checks on what it answers. */
#include "schedule/graph/inference.h"

#include <inttypes.h>

gpuops_status check_shape(struct site site, const char *what, const gpuops_shape *shape)
{
    if (shape->rank < 0 || shape->rank > GPUOPS_MAX_RANK)
        return REFUSE_AT(site, "%s has %d axes; the limit is %d", what, shape->rank,
                         GPUOPS_MAX_RANK);
    int64_t room = GRAPH_MAX_ELEMENTS;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->extents[axis] < 0)
            return REFUSE_AT(site, "%s has shape %s; a size cannot be negative", what,
                             shape_text(site.arena, shape));
        room /= greatest(shape->extents[axis], 1);
    }
    if (!room)
        return REFUSE_AT(site, "%s has shape %s; the limit is 2^48 elements", what,
                         shape_text(site.arena, shape));
    return GPUOPS_OK;
}

bool broadcasts_to(const gpuops_shape *from, const gpuops_shape *to)
{
    const int added = to->rank - from->rank;
    for (int axis = 0; added >= 0 && axis < from->rank; axis++)
        if (from->extents[axis] != 1 && from->extents[axis] != to->extents[added + axis])
            return false;
    return added >= 0;
}

gpuops_dtype result_dtype(const struct typed_graph *graph, gpuops_dtype dtype)
{
    if (graph->reference && (dtype == GPUOPS_F32 || dtype == GPUOPS_C64))
        return dtype == GPUOPS_F32 ? GPUOPS_F64 : GPUOPS_C128;
    return dtype;
}

/* The type among `accepted` in which a value arrives, or GPUOPS_NO_DTYPE. */
static gpuops_dtype arriving_dtype(const struct value *value, uint32_t accepted, bool reference)
{
    static const gpuops_dtype for_weak[] = {GPUOPS_I64, GPUOPS_I32, GPUOPS_U64,  GPUOPS_U32,
                                            GPUOPS_F64, GPUOPS_F32, GPUOPS_C128, GPUOPS_C64};
    const gpuops_dtype_info *info = dtype_info(value->dtype);
    if (accepted & 1U << info->widened)
        return info->widened;
    for (int i = 0; value->weak && i < COUNT_OF(for_weak); i++)
        if (accepted & 1U << for_weak[i] && dtype_info(for_weak[i])->kind >= info->kind)
            return for_weak[i];
    /* An op that has only 32 bits must also run in the reference. */
    const gpuops_dtype narrow = value->dtype == GPUOPS_F64    ? GPUOPS_F32
                                : value->dtype == GPUOPS_C128 ? GPUOPS_C64
                                                              : value->dtype;
    return reference && accepted & 1U << narrow ? narrow : GPUOPS_NO_DTYPE;
}

gpuops_status present_input(const struct scope *scope, int port)
{
    const struct node *node = scope->node;
    const struct manifest *manifest = node->op->manifest;
    if (manifest->expression >= 0)
        return GPUOPS_OK;
    const struct value *value = node->inputs[port];
    const uint32_t accepted = manifest->inputs.dtypes[manifest->inputs.list ? 0 : port];
    const gpuops_dtype dtype = arriving_dtype(value, accepted, node->graph->reference);
    if (dtype) {
        const gpuops_dtype wide = result_dtype(node->graph, dtype);
        if (manifest->kind == NODE_ROW)
            node->seen.inputs[port].dtype = accepted & 1U << wide ? wide : dtype;
        else if (dtype != dtype_info(value->dtype)->widened)
            node->seen.inputs[port].dtype = dtype;
        return GPUOPS_OK;
    }
    const struct site site = node_site(node);
    struct text names = {.arena = site.arena};
    for (int other = GPUOPS_BOOL; other < DTYPE_COUNT; other++)
        if (accepted & 1U << other)
            text_add(&names, "%s%s", names.length ? ", " : "", dtype_info(other)->name);
    return REFUSE_AT(site, "%s is %s, but port %s takes %s; cast it with a map",
                     json_quote(site.arena, value->name), dtype_info(value->dtype)->name,
                     scope->input_names[port], text_string(&names));
}

static gpuops_status check_port(const struct node *node, const char *what, const gpuops_port *port)
{
    if (port->dtype <= GPUOPS_NO_DTYPE || (int)port->dtype >= DTYPE_COUNT)
        return REFUSE_AT(node_site(node), "%s gave %s no type", node->op->name, what);
    return check_shape(node_site(node), what, &port->shape);
}

gpuops_status check_input(const struct scope *scope, int port)
{
    const struct node *node = scope->node;
    const struct site site = node_site(node);
    const gpuops_shape *shape = &node->seen.inputs[port].shape;
    const struct value *value = node->inputs[port];
    TRY(check_port(node, scope->input_names[port], &node->seen.inputs[port]));
    if (!broadcasts_to(&value->shape, shape))
        return REFUSE_AT(site, "%s has shape %s, which does not broadcast to the %s of port %s",
                         json_quote(site.arena, value->name), shape_text(site.arena, &value->shape),
                         shape_text(site.arena, shape), scope->input_names[port]);
    return GPUOPS_OK;
}

gpuops_status check_output(const struct node *node, int port)
{
    return check_port(node,
                      node->seen.output_count > 1 ? node->op->output_names[port] : "the result",
                      &node->seen.outputs[port]);
}

/* Output 0 goes first: the other ports are compared with it. */
static gpuops_status check_rows(const struct node *node, const char *name, const gpuops_port *port)
{
    if (port->row_axis < 0 || port->row_rank < 0 ||
        port->row_rank > port->shape.rank - port->row_axis)
        return REFUSE_AT(node_site(node), "%s put the rows of port %s outside its %d axes",
                         node->op->name, name, port->shape.rank);
    const int64_t rows = port->common ? 1 : gpuops_row_count(&node->seen.outputs[0]);
    if (gpuops_row_count(port) != rows)
        return REFUSE_AT(node_site(node), "%s gave port %s %" PRId64 " rows, but port %s %" PRId64,
                         node->op->name, name, gpuops_row_count(port), node->op->output_names[0],
                         rows);
    return GPUOPS_OK;
}

gpuops_status finish_row(const struct scope *scope)
{
    struct node *const node = scope->node;
    if (node->op->manifest->kind != NODE_ROW)
        return REFUSE_AT(node_site(node),
                         "%s is not a row op, but defined no element, view or expansion",
                         node->op->name);
    if (!node->op->code->execute && !node->graph->inference->target)
        return REFUSE_AT(node_site(node), "the row op %s has no `execute`", node->op->name);
    for (int port = 0; port < node->seen.output_count; port++)
        TRY(check_rows(node, node->op->output_names[port], &node->seen.outputs[port]));
    for (int port = 0; port < node->seen.input_count; port++) {
        gpuops_port *input = &node->seen.inputs[port];
        struct value *value = node->inputs[port];
        input->bound = value;
        if (!value)
            continue;
        TRY(check_input(scope, port));
        TRY(check_rows(node, scope->input_names[port], input));
        node->inputs[port] = cast_value(node, value, input->dtype, value->weak);
    }
    return GPUOPS_OK;
}
