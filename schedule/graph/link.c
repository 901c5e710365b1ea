/* Ties each name in a graph file to the input, node or dimension that it means. */
#include "schedule/graph/declared.h"
#include "schedule/graph/order.h"

struct writer {
    int node; /* -1 for an input. */
    bool is_output;
};

/* The graph's nodes, or those of a body. */
struct linking {
    struct graph *graph;
    struct declared_nodes *nodes;
    struct table writers;
    struct names tensors;
    struct linking *outer;
    struct needs *needs; /* Of the node that is being linked. */
};

static gpuops_status link_nodes(struct site site, struct linking *linking);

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
    for (int i = 0; i < linking->nodes->count; i++) {
        const struct declared_node *node = linking->nodes->items[i];
        site.place = node->place;
        for (int port = 0; port < node->outputs.count; port++)
            if (node->outputs.items[port])
                TRY(add_writer(site, linking, node->outputs.items[port], i));
    }
    return GPUOPS_OK;
}

/* Whether there is such a tensor. If so, the node that is being linked beside its writer needs it.
 */
static bool find_writer(struct arena *arena, const struct linking *linking, const char *name)
{
    for (; linking; linking = linking->outer) {
        const struct writer *writer = table_find_name(&linking->writers, name);
        if (writer && writer->node >= 0 && linking->needs)
            APPEND(arena, linking->needs->list, ((struct need){writer->node, name}));
        if (writer)
            return true;
    }
    return false;
}

static struct names visible_tensors(struct arena *arena, const struct linking *linking)
{
    struct names names = {0};
    for (; linking; linking = linking->outer)
        for (int i = 0; i < linking->tensors.count; i++)
            APPEND(arena, names, linking->tensors.items[i]);
    return names;
}

static gpuops_status link_tensor(struct site site, const struct linking *linking, const char *name)
{
    if (find_writer(site.arena, linking, name))
        return GPUOPS_OK;
    return REFUSE_UNKNOWN(site, "tensor", name, "the graph has",
                          visible_tensors(site.arena, linking));
}

static gpuops_status link_expression(struct site site, const struct linking *linking,
                                     const struct syntax *syntax)
{
    for (int i = 0; i < syntax_name_count(syntax); i++) {
        const char *name = syntax_name(syntax, i);
        if (table_find_name(&linking->graph->dimensions_by_name, name) ||
            find_writer(site.arena, linking, name))
            continue;
        struct names names = visible_tensors(site.arena, linking);
        add_dimension_names(site.arena, linking->graph, &names);
        return REFUSE_UNKNOWN(site, "name", name, "the tensors and dimensions are", names);
    }
    return GPUOPS_OK;
}

static gpuops_status link_node(struct site site, const struct linking *linking,
                               const struct declared_node *node)
{
    const struct manifest *manifest = node->op->manifest;
    for (int port = 0; port < node->inputs.count; port++) {
        const char *name = node->inputs.items[port];
        const char *matrix = manifest->inputs.list ? NULL : manifest->inputs.matrices[port];
        if (name && matrix && !find_writer(site.arena, linking, name))
            return REFUSE_AT(site,
                             "port %s takes a sparse matrix, but there is no tensor %s; declare "
                             "an input with \"format\": \"csr\"",
                             matrix, json_quote(site.arena, name));
        if (name)
            TRY(link_tensor(site, linking, name));
    }
    for (int i = 0; i < manifest->parameter_names.count; i++) {
        const struct setting *setting = node->settings[i];
        if (!setting)
            continue;
        if (manifest->parameters[i].type == PARAMETER_TENSOR)
            TRY(link_tensor(site, linking, setting->text));
        if (manifest->parameters[i].type == PARAMETER_EXPRESSION)
            TRY(link_expression(site, linking, setting->syntax));
        for (int term = 0; term < setting->terms.count; term++)
            TRY(link_term(site, linking->graph, &setting->terms.items[term], NULL));
    }
    return GPUOPS_OK;
}

/* A body's names hide those around it. */
static gpuops_status link_loop(struct site site, struct linking *outer,
                               const struct declared_node *node)
{
    struct declared_loop *loop = node->loop;
    struct linking body = {outer->graph, &loop->nodes, .outer = outer};
    TRY(link_term(site, outer->graph, &loop->times, NULL));
    for (int i = 0; i < loop->states.count; i++) {
        TRY(link_tensor(site, outer, node->inputs.items[i]));
        TRY(add_writer(site, &body, loop->states.items[i], -1));
    }
    if (loop->counter)
        TRY(add_writer(site, &body, loop->counter, -1));
    TRY(link_nodes(site, &body));
    for (int i = 0; i < loop->results.count; i++)
        TRY(link_tensor(site, &body, loop->results.items[i]));
    return GPUOPS_OK;
}

static gpuops_status link_nodes(struct site site, struct linking *linking)
{
    TRY(add_writers(site, linking));
    const int count = linking->nodes->count;
    struct declared_node **written =
        arena_copy(site.arena, linking->nodes->items, count, sizeof(struct declared_node *));
    struct needs *needs = NEW_ARRAY(site.arena, struct needs, count);
    for (int i = 0; i < count; i++) {
        linking->needs = &needs[i];
        site.place = needs[i].place = written[i]->place;
        TRY(written[i]->loop ? link_loop(site, linking, written[i])
                             : link_node(site, linking, written[i]));
    }
    linking->needs = NULL;
    int *order = NULL;
    TRY(order_by_needs(site, count, needs, &order));
    for (int i = 0; i < count; i++)
        linking->nodes->items[i] = written[order[i]];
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
    struct linking linking = {.graph = graph, .nodes = &graph->nodes};
    for (int i = 0; i < graph->inputs.count; i++) {
        const struct declared_input *input = &graph->inputs.items[i];
        TRY(add_writer((struct site){site.arena, input->place, site.error}, &linking, input->name,
                       -1));
    }
    TRY(order_dimensions(site, graph));
    TRY(link_nodes(site, &linking));
    return link_outputs(site, &linking);
}
