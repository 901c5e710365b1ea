/* Ties each name in a graph file to the input, node or dimension that it means. */
#include "schedule/graph/declared.h"
#include "schedule/graph/order.h"

struct writer {
    int node; /* -1 for an input. */
    bool is_output;
};

struct linking {
    struct graph *graph;
    struct table writers;
    struct names tensors;
};

static void add_dimension_names(struct arena *arena, const struct graph *graph, struct names *names)
{
    for (int i = 0; i < graph->dimensions.count; i++)
        APPEND(arena, *names, graph->dimensions.items[i]->name);
}

gpuops_status find_dimension(struct site site, const struct graph *graph, const char *name,
                             const struct dimension **dimension)
{
    *dimension = table_find_name(&graph->dimensions_by_name, name);
    if (*dimension)
        return GPUOPS_OK;
    struct names names = {0};
    add_dimension_names(site.arena, graph, &names);
    return REFUSE_UNKNOWN(site, "dimension", name, "the graph has", names);
}

/* `needs` may be NULL. */
static gpuops_status link_term(struct site site, const struct graph *graph, const struct term *term,
                               struct needs *needs)
{
    for (int i = 0; term && term->syntax && i < syntax_name_count(term->syntax); i++) {
        const struct dimension *dimension = NULL;
        TRY(find_dimension(site, graph, syntax_name(term->syntax, i), &dimension));
        if (needs)
            APPEND(site.arena, needs->list, ((struct need){dimension->id, dimension->name}));
    }
    return GPUOPS_OK;
}

static gpuops_status order_dimensions(struct site site, struct graph *graph)
{
    const int count = graph->dimensions.count;
    struct dimension **written =
        arena_copy(site.arena, graph->dimensions.items, count, sizeof(struct dimension *));
    struct needs *needs = NEW_ARRAY(site.arena, struct needs, count);
    for (int i = 0; i < count; i++) {
        site.place = needs[i].place = written[i]->place;
        TRY(link_term(site, graph, written[i]->size, &needs[i]));
    }
    int *order = NULL;
    TRY(order_by_needs(site, count, needs, &order));
    for (int i = 0; i < count; i++)
        graph->dimensions.items[i] = written[order[i]];
    return GPUOPS_OK;
}

static gpuops_status add_writer(struct site site, struct linking *linking, const char *name,
                                int node)
{
    const struct writer *earlier = table_find_name(&linking->writers, name);
    if (earlier)
        return REFUSE_AT(
            site, "%s is already %s; give this result another name", json_quote(site.arena, name),
            earlier->node < 0 ? "an input"
                              : arena_format(site.arena, "written by nodes[%d]", earlier->node));
    if (table_find_name(&linking->graph->dimensions_by_name, name))
        return REFUSE_AT(site, "\"%s\" names both a tensor and a dimension; rename one", name);
    if (syntax_reserves(name))
        return REFUSE_AT(site, "\"%s\" has a meaning of its own in expressions; rename the tensor",
                         name);
    struct writer *writer = NEW(site.arena, struct writer);
    writer->node = node;
    table_put_name(site.arena, &linking->writers, name, writer);
    APPEND(site.arena, linking->tensors, name);
    return GPUOPS_OK;
}

static gpuops_status add_writers(struct site site, struct linking *linking)
{
    const struct graph *graph = linking->graph;
    for (int i = 0; i < graph->inputs.count; i++) {
        site.place = graph->inputs.items[i].place;
        TRY(add_writer(site, linking, graph->inputs.items[i].name, -1));
    }
    for (int i = 0; i < graph->nodes.count; i++) {
        const struct declared_node *node = graph->nodes.items[i];
        site.place = node->place;
        for (int port = 0; port < node->outputs.count; port++)
            if (node->outputs.items[port])
                TRY(add_writer(site, linking, node->outputs.items[port], i));
    }
    return GPUOPS_OK;
}

static gpuops_status link_tensor(struct site site, const struct linking *linking, const char *name,
                                 struct needs *needs)
{
    const struct writer *writer = table_find_name(&linking->writers, name);
    if (!writer)
        return REFUSE_UNKNOWN(site, "tensor", name, "the graph has", linking->tensors);
    if (writer->node >= 0)
        APPEND(site.arena, needs->list, ((struct need){writer->node, name}));
    return GPUOPS_OK;
}

static gpuops_status link_expression(struct site site, struct linking *linking,
                                     const struct syntax *syntax, struct needs *needs)
{
    for (int i = 0; i < syntax_name_count(syntax); i++) {
        const char *name = syntax_name(syntax, i);
        if (table_find_name(&linking->graph->dimensions_by_name, name))
            continue;
        if (!table_find_name(&linking->writers, name)) {
            add_dimension_names(site.arena, linking->graph, &linking->tensors);
            return REFUSE_UNKNOWN(site, "name", name, "the tensors and dimensions are",
                                  linking->tensors);
        }
        TRY(link_tensor(site, linking, name, needs));
    }
    return GPUOPS_OK;
}

static gpuops_status link_node(struct site site, struct linking *linking,
                               const struct declared_node *node, struct needs *needs)
{
    const struct manifest *manifest = node->op->manifest;
    site.place = needs->place = node->place;
    for (int port = 0; port < node->inputs.count; port++) {
        const char *name = node->inputs.items[port];
        const char *matrix = manifest->inputs.list ? NULL : manifest->inputs.matrices[port];
        if (name && matrix && !table_find_name(&linking->writers, name))
            return REFUSE_AT(site,
                             "port %s takes a sparse matrix, but there is no tensor %s; declare "
                             "an input with \"format\": \"csr\"",
                             matrix, json_quote(site.arena, name));
        if (name)
            TRY(link_tensor(site, linking, name, needs));
    }
    for (int i = 0; i < manifest->parameter_names.count; i++) {
        const struct setting *setting = node->settings[i];
        if (!setting)
            continue;
        if (manifest->parameters[i].type == PARAMETER_TENSOR)
            TRY(link_tensor(site, linking, setting->text, needs));
        if (manifest->parameters[i].type == PARAMETER_EXPRESSION)
            TRY(link_expression(site, linking, setting->syntax, needs));
        for (int term = 0; term < setting->terms.count; term++)
            TRY(link_term(site, linking->graph, &setting->terms.items[term], NULL));
    }
    return GPUOPS_OK;
}

static gpuops_status order_nodes(struct site site, struct linking *linking)
{
    struct graph *const graph = linking->graph;
    const int count = graph->nodes.count;
    struct declared_node **written =
        arena_copy(site.arena, graph->nodes.items, count, sizeof(struct declared_node *));
    struct needs *needs = NEW_ARRAY(site.arena, struct needs, count);
    for (int i = 0; i < count; i++)
        TRY(link_node(site, linking, written[i], &needs[i]));
    int *order = NULL;
    TRY(order_by_needs(site, count, needs, &order));
    for (int i = 0; i < count; i++)
        graph->nodes.items[i] = written[order[i]];
    return GPUOPS_OK;
}

static gpuops_status link_outputs(struct site site, const struct linking *linking)
{
    for (int i = 0; i < linking->graph->outputs.count; i++) {
        const char *name = linking->graph->outputs.items[i];
        const struct site within = site_within(site, "outputs[%d]", i);
        struct writer *writer = table_find_name(&linking->writers, name);
        if (!writer)
            return REFUSE_UNKNOWN(within, "tensor", name, "the graph has", linking->tensors);
        if (writer->is_output)
            return REFUSE_AT(within, "%s is listed twice", json_quote(site.arena, name));
        writer->is_output = true;
    }
    return GPUOPS_OK;
}

gpuops_status link_graph(struct site site, struct graph *graph)
{
    struct linking linking = {.graph = graph};
    TRY(add_writers(site, &linking));
    TRY(order_dimensions(site, graph));
    TRY(order_nodes(site, &linking));
    return link_outputs(site, &linking);
}
