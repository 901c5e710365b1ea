/* Keeps the node list free of repeats, of nodes that change nothing and of dead ones. */
#include "schedule/graph/inference.h"

#include <string.h>

static void add_number(struct text *key, int64_t number)
{
    text_add_bytes(key, (const char *)&number, sizeof number);
}

static void add_numbers(struct text *key, const int64_t *numbers, int count)
{
    add_number(key, count);
    text_add_bytes(key, (const char *)numbers, count * sizeof *numbers);
}

static void add_string(struct text *key, const char *string)
{
    text_add_bytes(key, string, strlen(string) + 1);
}

static void add_port(struct text *key, const gpuops_port *port, bool has_rows)
{
    add_number(key, port->bound);
    if (!port->bound)
        return;
    add_number(key, port->dtype * 2 + port->weak);
    add_numbers(key, port->shape.extents, port->shape.rank);
    if (has_rows)
        add_numbers(key, (int64_t[]){port->row_axis, port->row_rank}, 2);
}

static void add_view(struct text *key, const struct node *node)
{
    const gpuops_view *view = &node->view;
    add_numbers(key, (int64_t[]){view->reshape, view->split_axis, view->source_count}, 3);
    for (int i = 0; i < view->source_count; i++) {
        const gpuops_view_source *source = &view->sources[i];
        add_numbers(key, (int64_t[]){source->input, source->begin, source->end}, 3);
        for (int axis = 0; axis < node->inputs[source->input]->shape.rank; axis++) {
            add_numbers(key, (int64_t[]){source->offset[axis], source->edge[axis]}, 2);
            add_numbers(key, source->step[axis], node->outputs[0]->shape.rank);
        }
    }
}

static void add_row(struct text *key, const struct node *node)
{
    add_string(key, node->op->name);
    for (int port = 0; port < node->seen.input_count; port++)
        add_port(key, &node->seen.inputs[port], true);
    for (int i = 0; i < node->op->manifest->parameter_names.count; i++) {
        const struct parameters *value = &node->parameters[i];
        const struct setting *setting = value->setting;
        add_number(key, value->given + 2 * (setting && setting->ellipsis));
        add_numbers(key, value->integers.extents, value->integers.rank);
        add_string(key, setting && setting->text && !setting->terms.count ? setting->text : "");
    }
}

/* Equal for nodes that compute the same. */
static struct text node_key(const struct node *node)
{
    struct text key = {.arena = node->graph->arena};
    add_numbers(&key, (int64_t[]){node->kind, node->seen.input_count, node->seen.output_count}, 3);
    for (int port = 0; port < node->seen.input_count; port++)
        add_number(&key, node->inputs[port] ? node->inputs[port]->id : -1);
    for (int port = 0; port < node->seen.output_count; port++)
        add_port(&key, &node->seen.outputs[port], node->kind == NODE_ROW);
    if (node->kind == NODE_ROW)
        add_row(&key, node);
    else
        add_string(&key, node->expression->fingerprint);
    if (node->kind == NODE_VIEW)
        add_view(&key, node);
    return key;
}

static bool changes_nothing(const struct node *node)
{
    if (node->kind == NODE_ROW || node->seen.input_count != 1)
        return false;
    const struct value *input = node->inputs[0];
    const struct value *output = node->outputs[0];
    if (input->dtype != output->dtype || input->weak != output->weak ||
        !shapes_equal(&input->shape, &output->shape))
        return false;
    if (node->kind == NODE_VIEW)
        return view_changes_nothing(node);
    const struct expression *copy = expression_cast(node->graph->arena, input->dtype, input->dtype);
    return !strcmp(node->expression->fingerprint, copy->fingerprint);
}

void append_node(struct node *node)
{
    node->id = node->graph->nodes.count;
    APPEND(node->graph->arena, node->graph->nodes, node);
}

struct value **share_node(struct node *node)
{
    struct typed_graph *const graph = node->graph;
    if (changes_nothing(node))
        return node->inputs;
    const struct text key = node_key(node);
    const struct node *earlier = table_find(&graph->inference->shared, key.characters, key.length);
    if (earlier)
        return earlier->outputs;
    table_put(graph->arena, &graph->inference->shared, key.characters, key.length, node);
    append_node(node);
    return node->outputs;
}

static void mark_producer(bool *live, const struct value *value)
{
    if (value && value->producer)
        live[value->producer->id] = true;
}

static void keep_value(struct typed_graph *graph, struct value *value)
{
    value->id = graph->values.count;
    graph->values.items[graph->values.count++] = value;
}

void drop_dead_nodes(struct typed_graph *graph)
{
    const int count = graph->nodes.count;
    bool *live = NEW_ARRAY(graph->arena, bool, count);
    for (int i = 0; i < graph->outputs.count; i++)
        mark_producer(live, graph->outputs.items[i].value);
    for (int i = count - 1; i >= 0; i--)
        for (int port = 0; live[i] && port < graph->nodes.items[i]->seen.input_count; port++)
            mark_producer(live, graph->nodes.items[i]->inputs[port]);

    graph->inference->shared = (struct table){0}; /* Its keys hold the old ids. */
    graph->nodes.count = graph->values.count = 0;
    for (int i = 0; i < graph->inputs.count; i++)
        keep_value(graph, graph->inputs.items[i].value);
    for (int i = 0; i < count; i++) {
        struct node *node = graph->nodes.items[i];
        if (!live[i])
            continue;
        node->id = graph->nodes.count;
        graph->nodes.items[graph->nodes.count++] = node;
        for (int port = 0; port < node->seen.output_count; port++)
            if (node->outputs[port])
                keep_value(graph, node->outputs[port]);
    }
}
