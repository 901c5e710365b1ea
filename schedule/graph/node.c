/* Types one node: finds its inputs, asks its op, and adds the answer to the graph. */
#include "schedule/graph/inference.h"

struct operands {
    struct names names;
    LIST(struct value *) values;
};

static gpuops_status gather_named_tensors(struct scope *outer, const struct syntax *syntax,
                                          struct operands *operands)
{
    for (int i = 0; i < syntax_name_count(syntax); i++) {
        struct value *value = NULL;
        TRY(scope_find(outer, syntax_name(syntax, i), &value));
        if (!value)
            continue;
        APPEND(outer->graph->arena, operands->names, syntax_name(syntax, i));
        APPEND(outer->graph->arena, operands->values, value);
    }
    return GPUOPS_OK;
}

static gpuops_status gather_ports(struct scope *outer, const struct declared_node *declared,
                                  struct site site, struct operands *operands)
{
    const struct ports *ports = &declared->op->manifest->inputs;
    for (int i = 0; i < declared->inputs.count; i++) {
        const char *tensor = declared->inputs.items[i];
        struct value *value = NULL;
        if (tensor)
            TRY(scope_find(outer, tensor, &value));
        /* An optional port may be given an unbound one of the node that it is part of. */
        if (tensor && !value &&
            (ports->list || !ports->optional[i] || scope_port(outer, tensor) < 0))
            return REFUSE_AT(site, "its expansion reads %s before writing it",
                             json_quote(site.arena, tensor));
        const char *name = ports->list ? arena_format(site.arena, "%s%d", ports->names.items[0], i)
                                       : ports->names.items[i];
        APPEND(site.arena, operands->names, name);
        APPEND(site.arena, operands->values, value);
    }
    return GPUOPS_OK;
}

static gpuops_status gather_inputs(struct scope *outer, const struct declared_node *declared,
                                   struct scope *scope)
{
    struct node *const node = scope->node;
    const int expression = node->op->manifest->expression;
    struct operands operands = {0};
    if (expression >= 0)
        TRY(gather_named_tensors(outer, declared->settings[expression]->syntax, &operands));
    else
        TRY(gather_ports(outer, declared, node_site(node), &operands));
    scope->input_names = operands.names.items;
    set_inputs(node, operands.values.items, operands.values.count);
    for (int port = 0; port < node->seen.input_count; port++)
        if (node->inputs[port])
            TRY(present_input(scope, port));
    return GPUOPS_OK;
}

/* The name of the value at an output; NULL if it is optional and stands for an unbound one. */
static const char *output_tensor(const struct scope *outer, const struct declared_node *declared,
                                 int port)
{
    const char *name = declared->outputs.items[port];
    if (!name || !outer->node)
        return name;
    const int outer_port = name_position(outer->node->op->manifest->outputs.names, name);
    if (outer_port >= 0 && outer->output_tensors[outer_port])
        return outer->output_tensors[outer_port];
    if (outer_port >= 0 && declared->op->manifest->outputs.optional[port])
        return NULL;
    const char *prefix = outer->output_tensors[0];
    return arena_format(outer->graph->arena, "%s.%s", prefix ? prefix : outer->node->label, name);
}

static bool all_inputs_are_weak(const struct node *node)
{
    bool any = false;
    for (int port = 0; port < node->seen.input_count; port++) {
        if (node->inputs[port] && !node->inputs[port]->weak)
            return false;
        any |= node->inputs[port] != NULL;
    }
    return any;
}

static struct scope open_node(const struct scope *outer, const struct declared_node *declared)
{
    struct arena *const arena = outer->graph->arena;
    const int output_count = declared->outputs.count;
    struct node *node = NEW(arena, struct node);
    *node = (struct node){
        .seen = {.size = sizeof node->seen,
                 .services = &node_services,
                 .op = declared->op->name,
                 .output_count = output_count,
                 .outputs = NEW_ARRAY(arena, gpuops_port, output_count)},
        .kind = NODE_ROW,
        .op = declared->op,
        .graph = outer->graph,
        .origin = outer->node ? outer->node->origin : declared->position,
        .place = outer->node ? outer->node->place : declared->place,
        .label = outer->node ? outer->node->label : declared->label,
    };
    const char **tensors = NEW_ARRAY(arena, const char *, output_count);
    for (int port = 0; port < output_count; port++) {
        tensors[port] = output_tensor(outer, declared, port);
        node->seen.outputs[port].bound = tensors[port];
    }
    return (struct scope){
        .graph = outer->graph, .depth = outer->depth + 1, .node = node, .output_tensors = tensors};
}

/* For a node that its op did not expand. */
static gpuops_status finish_node(const struct scope *scope, bool weak, struct value **results)
{
    struct node *const node = scope->node;
    for (int port = 0; scope->defined && port < node->seen.output_count; port++)
        if ((scope->output_tensors[port] != NULL) != (port == 0))
            return REFUSE_AT(node_site(node),
                             "%s is an element or a view here, which gives only port %s",
                             node->op->name, node->op->output_names[0]);
    if (scope->defined)
        node->seen.output_count = 1;
    for (int port = 0; port < node->seen.output_count; port++) {
        gpuops_port *output = &node->seen.outputs[port];
        TRY(check_output(node, port));
        output->bound = scope->output_tensors[port];
        output->weak = node->kind == NODE_ELEMENT ? node->expression->weak
                                                  : weak && can_be_weak(output->dtype);
    }
    if (node->kind == NODE_ELEMENT)
        finish_element(node);
    else
        TRY(node->kind == NODE_VIEW ? finish_view(scope) : finish_row(scope));
    add_outputs(node, scope->output_tensors);
    return settle_node(node, scope->depth, results);
}

gpuops_status add_declared_node(struct scope *outer, const struct declared_node *declared)
{
    if (declared->loop)
        return add_repeat(outer, declared);
    struct scope scope = open_node(outer, declared);
    TRY(gather_inputs(outer, declared, &scope));
    TRY(evaluate_parameters(outer, declared, scope.node));
    const bool weak = all_inputs_are_weak(scope.node);
    for (int port = 0; port < declared->outputs.count; port++)
        scope.node->seen.outputs[port].weak = weak;
    TRY(ask_op(&scope, NULL));

    struct value *results[GPUOPS_MAX_STAGE_PORTS] = {0};
    TRY(scope.expanded ? expansion_results(&scope, results) : finish_node(&scope, weak, results));
    for (int port = 0; port < declared->outputs.count; port++)
        if (results[port])
            table_put_name(outer->graph->arena, &outer->tensors, declared->outputs.items[port],
                           results[port]);
    return GPUOPS_OK;
}
