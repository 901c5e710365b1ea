/* From a declared graph and its bindings to a typed graph. */
#include "schedule/graph/inference.h"

/* A bare number takes the type that its input declares, and is then no longer weak. */
static void name_inputs(struct scope *scope)
{
    struct typed_graph *const graph = scope->graph;
    const struct graph *declared = graph->inference->declared;
    for (int i = 0; i < declared->inputs.count; i++) {
        const struct declared_input *input = &declared->inputs.items[i];
        struct value *value = graph->inputs.items[i].value;
        if (value->weak && input->dtype) {
            const struct node reader = {.graph = graph,
                                        .origin = declared->node_count + i,
                                        .place = input->place,
                                        .label = input->name};
            value = cast_value(&reader, value, input->dtype, false);
        }
        table_put_name(graph->arena, &scope->tensors, input->name, value);
    }
}

static struct typed_graph *new_graph(struct arena *arena, const struct graph *declared,
                                     const gpuops_plan_options *options, struct error *error)
{
    struct inference *inference = NEW(arena, struct inference);
    inference->declared = declared;
    inference->sizes = NEW_ARRAY(arena, int64_t, declared->dimensions.count);
    struct typed_graph *graph = NEW(arena, struct typed_graph);
    *graph = (struct typed_graph){
        .arena = arena,
        .error = error,
        .name = declared->name,
        .contraction = declared->contraction,
        .fast_math = declared->fast_math,
        .reference = options->flags & GPUOPS_PLAN_REFERENCE,
        .tuning = arena_format(arena, "%s", options->tuning ? options->tuning : ""),
        .inference = inference,
    };
    return graph;
}

gpuops_status graph_infer(struct arena *arena, const struct graph *graph,
                          const gpuops_plan_options *options, gpuops_memory memory,
                          struct typed_graph **typed, struct error *error)
{
    struct scope scope = {.graph = new_graph(arena, graph, options, error)};
    const gpuops_binding **output_bindings = NULL;
    TRY(check_tuning(scope.graph));
    TRY(bind_inputs(scope.graph, options, memory, &output_bindings));
    name_inputs(&scope);
    for (int i = 0; i < graph->nodes.count; i++)
        TRY(add_declared_node(&scope, graph->nodes.items[i]));
    for (int i = 0; i < graph->outputs.count; i++) {
        struct terminal output = {.name = graph->outputs.items[i]};
        output.value = table_find_name(&scope.tensors, output.name);
        TRY(bind_output(scope.graph, output_bindings[i], memory, &output));
        APPEND(arena, scope.graph->outputs, output);
    }
    drop_dead_nodes(scope.graph);
    *typed = scope.graph;
    return GPUOPS_OK;
}
