/* Calls into ops, and the subgraphs that they answer with. */
#include "schedule/graph/inference.h"

#include <string.h>

enum { MAX_DEPTH = 32, MAX_EXPANDED_NODES = 4 * GRAPH_MAX_NODES };

gpuops_status current_scope(gpuops_node *seen, const char *service, struct scope **scope)
{
    const struct node *node = (const struct node *)seen;
    *scope = node->graph->inference->scope;
    const bool lowering = node->outputs;
    if (!*scope || (*scope)->node != node ||
        (strcmp(service, "expand") != 0 && lowering == (strcmp(service, "define_whole") != 0)))
        return REFUSE_AT(node_site(node), "%s called `%s` at the wrong time", seen->op, service);
    if ((*scope)->defined || ((*scope)->expanded && strcmp(service, "expand") != 0))
        return REFUSE_AT(node_site(node), "%s called `%s` after saying what the node is", seen->op,
                         service);
    return GPUOPS_OK;
}

gpuops_status ask_op(struct scope *scope, const gpuops_target *target)
{
    struct node *const node = scope->node;
    struct inference *const inference = node->graph->inference;
    struct error *const error = node->graph->error;
    struct scope *const outer = inference->scope;
    inference->scope = scope;
    error->status = GPUOPS_OK;
    const gpuops_status status =
        target ? node->op->code->lower(&node->seen, target) : node->op->code->infer(&node->seen);
    inference->scope = outer;
    if (status == GPUOPS_OK && scope->expansion_status == GPUOPS_OK)
        return GPUOPS_OK;
    if (error->status == GPUOPS_OK)
        return REFUSE_AT(node_site(node), "%s refused the node without saying why", node->op->name);
    return error->status;
}

int scope_port(struct scope *scope, const char *name)
{
    if (!scope->node)
        return -1;
    const gpuops_node *seen = &scope->node->seen;
    for (int port = (int)scope->ports.count; port < seen->input_count; port++)
        table_put_name(scope->graph->arena, &scope->ports, scope->input_names[port],
                       &seen->inputs[port]);
    const gpuops_port *port = table_find_name(&scope->ports, name);
    return port ? (int)(port - seen->inputs) : -1;
}

struct value *find_tensor(const struct scope *scope, const char *name)
{
    struct value *value = NULL;
    for (; scope && !value; scope = scope->outer)
        value = table_find_name(&scope->tensors, name);
    return value;
}

gpuops_status scope_find(struct scope *scope, const char *name, struct value **value)
{
    *value = find_tensor(scope, name);
    const int port = *value ? -1 : scope_port(scope, name);
    return port >= 0 && scope->node->inputs[port] ? port_value(scope, port, value) : GPUOPS_OK;
}

static gpuops_status add_expansion_node(struct scope *scope, char *text)
{
    struct inference *const inference = scope->graph->inference;
    struct site site = node_site(scope->node);
    if (scope->depth >= MAX_DEPTH)
        return REFUSE_AT(site, "%s expands without end: it is %d levels deep",
                         scope->node->op->name, MAX_DEPTH);
    if (++inference->expanded_count > MAX_EXPANDED_NODES)
        return REFUSE_AT(site, "the graph expands to more than %d nodes", MAX_EXPANDED_NODES);
    for (char *at = text; *at; at++)
        if (*at == '\'' || (unsigned char)*at < ' ')
            *at = *at == '\'' ? '"' : ' ';
    site = site_within(site, "expansion");
    const struct json *json = NULL;
    struct declared_node declared = {0};
    TRY(json_parse(site.arena, text, strlen(text), site.place, &json, site.error));
    TRY(read_node(site, inference->declared->registry, json, true, &declared));
    return add_declared_node(scope, &declared);
}

gpuops_status service_expand(gpuops_node *seen, const char *format, ...)
{
    struct scope *scope = NULL;
    TRY(current_scope(seen, "expand", &scope));
    TRY(scope->expansion_status);
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_format_list(scope->graph->arena, format, arguments);
    va_end(arguments);
    scope->expanded = true;
    scope->expansion_status = add_expansion_node(scope, text);
    return scope->expansion_status;
}

gpuops_status expansion_results(const struct scope *scope, struct value **results)
{
    const struct node *node = scope->node;
    for (int port = 0; port < node->seen.output_count; port++) {
        if (!scope->output_tensors[port])
            continue;
        results[port] = table_find_name(&scope->tensors, node->op->output_names[port]);
        if (!results[port])
            return REFUSE_AT(node_site(node), "the expansion of %s never writes port %s",
                             node->op->name, node->op->output_names[port]);
        results[port]->ends_expansion = true;
    }
    return GPUOPS_OK;
}
