/* The slots that read a graph and describe it. */
#include "plugin/context.h"

#include <stdlib.h>

struct parsing {
    gpuops_graph *graph;
    const char *text, *name;
    size_t length;
};

static gpuops_status parse(void *argument, struct error *error)
{
    const struct parsing *parsing = argument;
    gpuops_graph *graph = parsing->graph;
    return graph_read(&graph->arena, graph->context->registry, parsing->text, parsing->length,
                      parsing->name, &graph->graph, error);
}

gpuops_error *api_graph_parse(gpuops_context *context, const char *text, size_t length,
                              const char *name, gpuops_graph **result)
{
    if (!context || !text || !result)
        return api_null_argument("graph_parse");
    *result = NULL;
    struct error error;
    gpuops_graph *graph = calloc(1, sizeof *graph);
    if (!graph)
        return api_result(OUT_OF_HOST_MEMORY(&error), &error);
    graph->context = context;
    struct parsing parsing = {graph, text, name ? name : "graph", length};
    const gpuops_status status = context_guard(context, &graph->arena, parse, &parsing, &error);
    if (status == GPUOPS_OK)
        *result = graph;
    else
        api_graph_release(graph);
    return api_result(status, &error);
}

void api_graph_release(gpuops_graph *graph)
{
    if (graph)
        arena_release(&graph->arena);
    free(graph);
}

static gpuops_status write_ports(const void *graph, int topic, struct text *json,
                                 struct error *error)
{
    (void)topic, (void)error;
    graph_write_ports(graph, json);
    return GPUOPS_OK;
}

gpuops_error *api_graph_describe(const gpuops_graph *graph, char **json)
{
    if (!graph || !json)
        return api_null_argument("graph_describe");
    return context_write_text(graph->context, write_ports, graph->graph, 0, json);
}
