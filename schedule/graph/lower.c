/* Lowering rebuilds the node list in one pass. A node that an expansion adds is lowered at once. */
#include "schedule/graph/inference.h"
#include "schedule/schedule.h"

#include <string.h>

static gpuops_status check_replacements(const struct node *node, struct value *const *results)
{
    const struct site site = node_site(node);
    for (int port = 0; port < node->seen.output_count; port++) {
        const struct value *wanted = node->outputs[port];
        const struct value *result = results[port];
        if (wanted &&
            (result->dtype != wanted->dtype || !shapes_equal(&result->shape, &wanted->shape)))
            return REFUSE_AT(site, "%s lowers port %s to %s %s, but inferred %s %s", node->op->name,
                             node->op->output_names[port], dtype_info(result->dtype)->name,
                             shape_text(site.arena, &result->shape),
                             dtype_info(wanted->dtype)->name,
                             shape_text(site.arena, &wanted->shape));
    }
    return GPUOPS_OK;
}

/* Whether a whole op can take the value where it is. */
static bool usable_in_place(const struct typed_graph *graph, const struct value *value, bool packed)
{
    if (value->producer)
        return true;
    const struct terminal *input = &graph->inputs.items[value->port];
    return !passed_by_value(input) && (!packed || terminal_is_row_major(input));
}

gpuops_status service_claim_input(gpuops_node *seen, int32_t port)
{
    struct scope *scope = NULL;
    TRY(current_scope(seen, "define_whole", &scope));
    struct node *node = scope->node;
    if (port < 0 || port >= seen->input_count || !node->inputs[port])
        return REFUSE_AT(node_site(node), "%s claimed an input that it does not have", seen->op);
    TRY(port_value(scope, port, &node->inputs[port]));
    node->inputs[port] = copy_value(node, node->inputs[port]);
    node->inputs[port]->claimed = true;
    return GPUOPS_OK;
}

gpuops_status service_define_whole(gpuops_node *seen, uint32_t packed)
{
    struct scope *scope = NULL;
    TRY(current_scope(seen, "define_whole", &scope));
    struct node *node = scope->node;
    if (!node->op->code->list_steps)
        return REFUSE_AT(node_site(node), "the whole op %s has no `list_steps`", seen->op);
    for (int port = 0; port < seen->input_count; port++) {
        struct value **input = &node->inputs[port];
        if (*input && packed >> port & 1)
            TRY(port_value(scope, port, input));
        if (*input && !usable_in_place(node->graph, *input, packed >> port & 1))
            *input = copy_value(node, *input);
    }
    node->whole = scope->defined = true;
    return GPUOPS_OK;
}

gpuops_status settle_node(struct node *node, int depth, struct value **results)
{
    const gpuops_target *target = node->kind == NODE_ROW ? node->graph->inference->target : NULL;
    if (target && node->op->code->lower) {
        const char *tensors[GPUOPS_MAX_STAGE_PORTS] = {0};
        for (int port = 0; port < node->seen.output_count; port++)
            tensors[port] = node->outputs[port] ? node->outputs[port]->name : NULL;
        struct scope scope = {.graph = node->graph,
                              .depth = depth,
                              .node = node,
                              .input_names = node->op->input_names,
                              .output_tensors = tensors};
        TRY(ask_op(&scope, target));
        if (scope.expanded) {
            TRY(expansion_results(&scope, results));
            return check_replacements(node, results);
        }
    }
    if (target && !node->whole && !node->op->code->tile)
        return REFUSE_AT(node_site(node),
                         "%s has no device code for this node; run it on the cpu device",
                         node->op->name);
    for (int port = 0; target && !node->whole && port < node->seen.input_count; port++)
        if (node->inputs[port] && node->seen.inputs[port].common &&
            !usable_in_place(node->graph, node->inputs[port], true))
            node->inputs[port] = copy_value(node, node->inputs[port]);
    memcpy(results, share_node(node), node->seen.output_count * sizeof(struct value *));
    return GPUOPS_OK;
}

/* A loop's first step finds the state laid out as the others do. */
static void keep_loop_node(struct node *node)
{
    for (int port = 0; node->seen.input_count && port < node->loop->carry_count; port++)
        if (node->inputs[port] && !usable_in_place(node->graph, node->inputs[port], true))
            node->inputs[port] = copy_value(node, node->inputs[port]);
    append_node(node);
}

static void mark_lone_nodes(struct typed_graph *graph)
{
    struct table by_rows = {0};
    for (int i = 0; i < graph->nodes.count; i++) {
        struct node *node = graph->nodes.items[i];
        if (node->kind != NODE_ROW || node->loop)
            continue;
        const gpuops_port *port = node->seen.outputs;
        const int64_t key[] = {gpuops_row_count(port),
                               gpuops_extent_product(&port->shape, 0, port->row_axis)};
        struct node *other = table_find(&by_rows, key, sizeof key);
        node->seen.alone = !other;
        if (other)
            other->seen.alone = false;
        table_put(graph->arena, &by_rows, key, sizeof key, node);
    }
}

gpuops_status graph_lower(struct typed_graph *graph, const gpuops_target *target,
                          struct error *error)
{
    const int count = graph->nodes.count;
    struct node **nodes = graph->nodes.items;
    /* By id, what stands for each value of the graph as it was. */
    struct value **replacements =
        arena_copy(graph->arena, graph->values.items, graph->values.count, sizeof(struct value *));
    mark_lone_nodes(graph);
    graph->nodes.items = NULL;
    graph->nodes.count = 0;
    graph->error = error;
    graph->inference->target = target;
    for (int i = 0; i < count; i++) {
        struct node *node = nodes[i];
        struct value *results[GPUOPS_MAX_STAGE_PORTS] = {0};
        for (int port = 0; port < node->seen.input_count; port++)
            if (node->inputs[port])
                node->inputs[port] = replacements[node->inputs[port]->id];
        if (node->loop) {
            keep_loop_node(node);
            continue;
        }
        if (node->kind == NODE_ELEMENT)
            TRY(lay_out_constants(node));
        TRY(settle_node(node, 1, results));
        for (int port = 0; port < node->seen.output_count; port++)
            if (node->outputs[port])
                replacements[node->outputs[port]->id] = results[port];
    }
    for (int i = 0; i < graph->outputs.count; i++)
        graph->outputs.items[i].value = replacements[graph->outputs.items[i].value->id];
    graph->inference->target = NULL;
    drop_dead_nodes(graph);
    return GPUOPS_OK;
}
