/* Makes the body of each outermost loop a graph of its own. What does not depend on a loop's entry
 * stays behind, and so runs once; what no one reads of a loop is dropped. */
#include "schedule/graph/inference.h"

#include <stdlib.h>

struct usage {
    uint32_t loops; /* A bit for the depth of each loop that it changes in. */
    int cost;       /* Of computing it from memory, up to CHEAP_COST. */
    bool folds;     /* A body does better to compute it than to load it. */
    bool needed;
    const struct node *reached_by; /* The exit of the last loop to reach it. */
    struct value *copy;            /* In that loop's body. */
};

struct outliner {
    struct typed_graph *graph, *body;
    struct usage *usages; /* By value. */
    const struct node *entry, *exit;
    LIST(struct value *) reached, inputs;
    LIST(struct node *) nodes; /* Of the body; some more than once. */
};

static struct usage *usage_of(const struct outliner *outliner, const struct value *value)
{
    return &outliner->usages[value->id];
}

/* `input_bytes` are those of the inputs that have an element for each of the result's. */
static bool folds(const struct node *node, int cost, int64_t input_bytes)
{
    if (node->kind != NODE_ELEMENT)
        return node->kind == NODE_VIEW;
    return shape_elements(&node->outputs[0]->shape) == 1 ||
           (cost < CHEAP_COST && input_bytes <= dtype_info(node->outputs[0]->dtype)->bytes);
}

static void describe_results(struct outliner *outliner, const struct node *node, bool fuse)
{
    struct usage made = {.cost = node->kind == NODE_ELEMENT ? node->expression->cost : 0};
    int64_t input_bytes = 0;
    for (int i = 0; i < node->seen.input_count; i++) {
        const struct value *input = node->inputs[i];
        if (!input)
            continue;
        made.loops |= usage_of(outliner, input)->loops;
        made.cost += usage_of(outliner, input)->cost;
        if (shapes_equal(&input->shape, &node->seen.outputs[0].shape))
            input_bytes += dtype_info(input->dtype)->bytes;
    }
    /* An entry opens its loop, and an exit closes it. */
    if (node->loop)
        made.loops ^= 1U << node->loop->depth;
    made.folds = fuse && folds(node, made.cost, input_bytes);
    const bool counts = made.folds && shape_elements(&node->outputs[0]->shape) > 1;
    made.cost = counts ? (int)least(made.cost, CHEAP_COST) : 0;
    for (int i = 0; i < node->seen.output_count; i++)
        if (node->outputs[i])
            *usage_of(outliner, node->outputs[i]) = made;
}

static void reach(struct outliner *outliner, struct value *value)
{
    if (!value || usage_of(outliner, value)->reached_by == outliner->exit)
        return;
    usage_of(outliner, value)->reached_by = outliner->exit;
    APPEND(outliner->graph->arena, outliner->reached, value);
}

static bool is_reached(const struct outliner *outliner, const struct value *value)
{
    return usage_of(outliner, value)->reached_by == outliner->exit;
}

static bool is_inside(const struct outliner *outliner, const struct value *value)
{
    return usage_of(outliner, value)->loops || usage_of(outliner, value)->folds;
}

/* Whether the exit's output is kept: a state is, if the body reads it. */
static bool is_live(const struct outliner *outliner, int port)
{
    return port < outliner->exit->loop->carry_count
               ? is_reached(outliner, outliner->entry->outputs[port])
               : usage_of(outliner, outliner->exit->outputs[port])->needed;
}

static void find_body(struct outliner *outliner)
{
    const struct node *exit = outliner->exit;
    const int carried = exit->loop->carry_count;
    for (int port = 0; port < exit->seen.output_count; port++)
        if (usage_of(outliner, exit->outputs[port])->needed &&
            (port < carried || exit->loop->times))
            reach(outliner,
                  port < carried ? outliner->entry->outputs[port] : exit->inputs[carried + port]);
    for (int i = 0; exit->loop->times && i < outliner->reached.count; i++) {
        const struct value *value = outliner->reached.items[i];
        if (value->producer == outliner->entry) {
            reach(outliner, exit->inputs[value->port < carried ? carried + value->port
                                                               : exit->seen.input_count - 1]);
        } else if (is_inside(outliner, value)) {
            APPEND(outliner->graph->arena, outliner->nodes, value->producer);
            for (int port = 0; port < value->producer->seen.input_count; port++)
                reach(outliner, value->producer->inputs[port]);
        }
    }
}

/* `terminal` says where it is, but for its value. */
static struct value *add_input(struct outliner *outliner, const struct value *value,
                               struct terminal terminal)
{
    struct typed_graph *body = outliner->body;
    struct value input = *value;
    input.producer = NULL;
    input.port = body->inputs.count;
    terminal.value = add_value(body, input);
    APPEND(body->arena, body->inputs, terminal);
    return usage_of(outliner, value)->copy = terminal.value;
}

static struct terminal row_major(const struct value *value)
{
    struct terminal terminal = {value->name, .memory.type = MEMORY_OF_PLAN};
    shape_row_major_strides(&value->shape, terminal.strides);
    return terminal;
}

static void add_inputs(struct outliner *outliner)
{
    const struct node *entry = outliner->entry;
    const int carried = entry->loop->carry_count;
    for (int i = 0; i < carried; i++)
        if (is_live(outliner, i)) {
            add_input(outliner, entry->outputs[i], row_major(entry->outputs[i]));
            APPEND(outliner->graph->arena, outliner->inputs, outliner->exit->inputs[i]);
        }
    for (int i = 0; i < outliner->reached.count; i++) {
        struct value *value = outliner->reached.items[i];
        if (is_inside(outliner, value))
            continue;
        add_input(outliner, value,
                  value->producer ? row_major(value) : outliner->graph->inputs.items[value->port]);
        APPEND(outliner->graph->arena, outliner->inputs, value);
    }
    /* The counter is passed by value, and its copy can be put in memory for those who need that. */
    struct node reader = *entry;
    reader.graph = outliner->body;
    reader.loop = NULL;
    struct value *counter =
        add_input(outliner, entry->outputs[carried],
                  (struct terminal){"counter", .memory.type = GPUOPS_MEMORY_HOST});
    usage_of(outliner, entry->outputs[carried])->copy = copy_value(&reader, counter);
}

static void copy_node(struct outliner *outliner, const struct node *original)
{
    struct typed_graph *body = outliner->body;
    struct node *node = arena_copy(body->arena, original, 1, sizeof *node);
    node->graph = body;
    node->inputs = NEW_ARRAY(body->arena, struct value *, node->seen.input_count);
    node->outputs = NEW_ARRAY(body->arena, struct value *, node->seen.output_count);
    for (int port = 0; port < node->seen.input_count; port++)
        if (original->inputs[port])
            node->inputs[port] = usage_of(outliner, original->inputs[port])->copy;
    for (int port = 0; port < node->seen.output_count; port++) {
        const struct value *output = original->outputs[port];
        if (!output)
            continue;
        node->outputs[port] = usage_of(outliner, output)->copy = add_value(body, *output);
        node->outputs[port]->producer = node;
    }
    append_node(node);
}

static int by_id(const void *a, const void *b)
{
    return (*(const struct node *const *)a)->id - (*(const struct node *const *)b)->id;
}

static void build_body(struct outliner *outliner)
{
    struct typed_graph *body = arena_copy(outliner->graph->arena, outliner->graph, 1, sizeof *body);
    const struct typed_graph empty = {0};
    body->nodes = empty.nodes;
    body->values = empty.values;
    body->inputs = body->outputs = empty.inputs;
    outliner->body = body;
    add_inputs(outliner);
    if (outliner->nodes.count)
        qsort(outliner->nodes.items, (size_t)outliner->nodes.count, sizeof(void *), by_id);
    for (int i = 0; i < outliner->nodes.count; i++)
        if (!i || outliner->nodes.items[i] != outliner->nodes.items[i - 1])
            copy_node(outliner, outliner->nodes.items[i]);
    const struct node *exit = outliner->exit;
    for (int port = 0; exit->loop->times && port < exit->seen.output_count; port++)
        if (is_live(outliner, port)) {
            const struct value *result = exit->inputs[exit->loop->carry_count + port];
            struct terminal output = row_major(result);
            output.value = usage_of(outliner, result)->copy;
            APPEND(body->arena, body->outputs, output);
        }
    drop_dead_nodes(body);
}

/* The node that stands for the whole loop. */
static struct node *outline(struct typed_graph *graph, struct usage *usages,
                            const struct node *exit)
{
    struct outliner outliner = {graph, .usages = usages, .exit = exit,
                                .entry = exit->inputs[exit->seen.input_count - 1]->producer};
    find_body(&outliner);
    build_body(&outliner);
    struct loop *loop = NEW(graph->arena, struct loop);
    *loop = (struct loop){exit->loop->times, exit->loop->depth, .body = outliner.body};
    struct node *node =
        new_loop_node(exit, outliner.inputs.items, outliner.inputs.count, exit->seen.output_count);
    node->loop = loop;
    node->seen.output_count = 0;
    for (int port = 0; port < exit->seen.output_count; port++)
        if (is_live(&outliner, port)) {
            struct value *output = exit->outputs[port];
            loop->carry_count += port < exit->loop->carry_count;
            output->producer = node;
            output->port = node->seen.output_count++;
            node->outputs[output->port] = output;
        }
    outliner.body->owner = node;
    return node;
}

void graph_outline(struct typed_graph *graph, bool fuse)
{
    struct outliner all = {graph,
                           .usages = NEW_ARRAY(graph->arena, struct usage, graph->values.count)};
    for (int i = 0; i < graph->nodes.count; i++)
        describe_results(&all, graph->nodes.items[i], fuse);
    for (int i = 0; i < graph->outputs.count; i++)
        usage_of(&all, graph->outputs.items[i].value)->needed = true;
    for (int i = graph->nodes.count - 1; i >= 0; i--) {
        struct node **node = &graph->nodes.items[i];
        bool needed = false;
        for (int port = 0; port < (*node)->seen.output_count; port++)
            needed |= (*node)->outputs[port] && usage_of(&all, (*node)->outputs[port])->needed;
        if (needed && (*node)->loop)
            *node = outline(graph, all.usages, *node);
        for (int port = 0; needed && port < (*node)->seen.input_count; port++)
            if ((*node)->inputs[port])
                usage_of(&all, (*node)->inputs[port])->needed = true;
    }
    drop_dead_nodes(graph);
}
