/* Types a `repeat`. Its body's nodes join the graph's own, between an entry and an exit. */
#include "schedule/graph/inference.h"

#include <inttypes.h>

struct node *new_loop_node(const struct node *like, struct value **inputs, int input_count,
                           int output_count)
{
    struct node *node = arena_copy(like->graph->arena, like, 1, sizeof *like);
    node->seen = (gpuops_node){.size = sizeof node->seen,
                               .op = repeat_op.name,
                               .output_count = output_count,
                               .outputs = NEW_ARRAY(like->graph->arena, gpuops_port, output_count)};
    node->outputs = NEW_ARRAY(like->graph->arena, struct value *, output_count);
    set_inputs(node, inputs, input_count);
    return node;
}

static void set_output(struct node *node, int port, const char *name, struct value like)
{
    like.name = name ? name : like.name;
    like.producer = node;
    like.port = port;
    node->outputs[port] = add_value(node->graph, like);
}

/* The reference widens inputs as it does results, so that the two agree. */
static struct value *widened(const struct node *reader, struct value *value)
{
    return cast_value(reader, value, result_dtype(reader->graph, value->dtype), value->weak);
}

static struct node *add_entry(struct scope *body, const struct declared_node *declared,
                              const struct node *like, struct value **starts)
{
    struct arena *arena = body->graph->arena;
    const struct declared_loop *loop = declared->loop;
    const int count = loop->states.count;
    struct node *entry = new_loop_node(like, starts, 0, count + 1);
    for (int i = 0; i < count; i++) {
        starts[i] = widened(like, find_tensor(body->outer, declared->inputs.items[i]));
        set_output(entry, i, loop->states.items[i], *starts[i]);
        table_put_name(arena, &body->tensors, loop->states.items[i], entry->outputs[i]);
    }
    set_output(entry, count, loop->counter,
               (struct value){.name = "counter", .dtype = GPUOPS_I64, .weak = true});
    if (loop->counter)
        table_put_name(arena, &body->tensors, loop->counter, entry->outputs[count]);
    append_node(entry);
    return entry;
}

/* A weak value takes the type of the state that it replaces, if that loses nothing but bits. */
static gpuops_status fit_to_state(const struct node *like, const char *name,
                                  const struct value *state, struct value **next)
{
    const struct site site = node_site(like);
    const bool adapts =
        (*next)->weak && dtype_info((*next)->dtype)->kind <= dtype_info(state->dtype)->kind;
    *next = widened(like, *next);
    if (!shapes_equal(&(*next)->shape, &state->shape) ||
        ((*next)->dtype != state->dtype && !adapts))
        return REFUSE_AT(site,
                         "%s starts as %s %s, but %s, which replaces it, is %s %s; a carried "
                         "tensor keeps its type and shape, so cast or broadcast one with a map",
                         json_quote(site.arena, state->name), dtype_info(state->dtype)->name,
                         shape_text(site.arena, &state->shape), json_quote(site.arena, name),
                         dtype_info((*next)->dtype)->name, shape_text(site.arena, &(*next)->shape));
    *next = cast_value(like, *next, state->dtype, state->weak);
    return GPUOPS_OK;
}

static gpuops_status stack_steps(const struct node *like, struct value *value)
{
    const gpuops_shape step = value->shape;
    value->shape = (gpuops_shape){step.rank + 1, {like->loop->times}};
    for (int axis = 0; axis < step.rank && axis + 1 < GPUOPS_MAX_RANK; axis++)
        value->shape.extents[axis + 1] = step.extents[axis];
    return check_shape(node_site(like), "a collected tensor", &value->shape);
}

/* `inputs` has the starts already. */
static gpuops_status add_exit(struct scope *body, const struct declared_node *declared,
                              const struct node *entry, struct value **inputs)
{
    const struct names names = declared->loop->results;
    const int carried = entry->loop->carry_count;
    struct value **results = inputs + carried;
    for (int i = 0; i < names.count; i++) {
        results[i] = find_tensor(body, names.items[i]);
        if (i < carried)
            TRY(fit_to_state(entry, names.items[i], entry->outputs[i], &results[i]));
    }
    results[names.count] = entry->outputs[carried];
    struct node *exit = new_loop_node(entry, inputs, carried + names.count + 1, names.count);
    for (int i = 0; i < names.count; i++) {
        const char *name = declared->outputs.items[i];
        struct value output = *results[i];
        if (i >= carried)
            TRY(stack_steps(entry, &output));
        set_output(exit, i, name, output);
        if (name)
            table_put_name(body->graph->arena, &body->outer->tensors, name, exit->outputs[i]);
    }
    append_node(exit);
    return GPUOPS_OK;
}

gpuops_status add_repeat(struct scope *outer, const struct declared_node *declared)
{
    struct typed_graph *graph = outer->graph;
    struct declared_loop *written = declared->loop;
    struct loop *loop = NEW(graph->arena, struct loop);
    const struct node like = {.kind = NODE_ROW,
                              .whole = true,
                              .loop = loop,
                              .op = &repeat_op,
                              .graph = graph,
                              .origin = declared->position,
                              .place = declared->place,
                              .label = declared->label};
    gpuops_shape times;
    TRY(evaluate_terms(site_within(node_site(&like), "times"), graph->inference,
                       &(struct setting){.terms = {&written->times, 1}}, &times));
    *loop = (struct loop){.times = times.extents[0], .carry_count = written->states.count};
    if (loop->times < 0 || loop->times > GRAPH_MAX_ELEMENTS)
        return REFUSE_AT(node_site(&like), "\"times\" is %" PRId64 "; it must be from 0 to 2^48",
                         loop->times);
    for (const struct scope *scope = outer; scope->outer; scope = scope->outer)
        loop->depth++;

    struct scope body = {.graph = graph, .outer = outer};
    struct value **inputs =
        NEW_ARRAY(graph->arena, struct value *, loop->carry_count + written->results.count + 1);
    const struct node *entry = add_entry(&body, declared, &like, inputs);
    for (int i = 0; i < written->nodes.count; i++)
        TRY(add_declared_node(&body, written->nodes.items[i]));
    return add_exit(&body, declared, entry, inputs);
}
