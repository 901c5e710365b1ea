/* The top level of a graph file. */
#include "schedule/graph/declared.h"

#include <string.h>

/* The dimension of that name, which is new if need be. */
static gpuops_status declare_dimension(struct site site, struct graph *graph, const char *name,
                                       struct dimension **declared)
{
    static const char characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    const size_t length = strspn(name, characters);
    if (!length || name[length] || *name <= '9' || length > GRAPH_MAX_NAME_BYTES ||
        syntax_reserves(name))
        return REFUSE_AT(site,
                         "%s cannot name a dimension; use a name such as \"n\", and give it "
                         "an expression in \"dims\" if need be",
                         json_quote(site.arena, name));
    *declared = table_find_name(&graph->dimensions_by_name, name);
    if (*declared)
        return GPUOPS_OK;
    *declared = NEW(site.arena, struct dimension);
    **declared =
        (struct dimension){.name = name, .place = site.place, .id = graph->dimensions.count};
    APPEND(site.arena, graph->dimensions, *declared);
    table_put_name(site.arena, &graph->dimensions_by_name, name, *declared);
    return GPUOPS_OK;
}

static gpuops_status read_input_shape(struct site site, struct graph *graph,
                                      struct declared_input *input)
{
    TRY(terms_read(site, input->json_shape, "shape", true, &input->shape));
    for (int i = input->shape.ellipsis; i < input->json_shape->count; i++) {
        const struct json *entry = &input->json_shape->items[i];
        struct dimension *dimension = NULL;
        if (entry->type == JSON_STRING)
            TRY(declare_dimension(site, graph, entry->text, &dimension));
        else if (entry->number < 0)
            return REFUSE_AT(site, "shape[%d] is %s; name a dimension to take any size", i,
                             entry->text);
    }
    return GPUOPS_OK;
}

/* Adds an input for each part. */
static gpuops_status add_matrix(struct site site, struct graph *graph,
                                const struct declared_input *matrix, bool constant_pattern)
{
    if (matrix->json_shape && (matrix->shape.ellipsis || matrix->shape.terms.count != 2))
        return REFUSE_AT(site, "the shape of a sparse matrix is [rows, columns]");
    for (int part = 0; part < CSR_PARTS; part++) {
        const struct declared_input input = {
            .name = arena_format(site.arena, "%s.%s", matrix->name, csr_part_names[part]),
            .place = arena_format(site.arena, "%s.%s", site.place, csr_part_names[part]),
            .dtype = part == CSR_VALUES ? matrix->dtype : GPUOPS_NO_DTYPE,
            .constant = matrix->constant || (constant_pattern && part != CSR_VALUES),
            .matrix = matrix->name,
            .rows = part == CSR_INDPTR ? matrix->shape.terms.items : NULL,
        };
        APPEND(site.arena, graph->inputs, input);
    }
    return GPUOPS_OK;
}

static gpuops_status read_input(struct site site, struct graph *graph, const struct json *json)
{
    static const struct field fields[] = {{"dtype", A_STRING},
                                          {"shape", A_LIST},
                                          {"constant", A_BOOLEAN | A_STRING},
                                          {"format", A_STRING},
                                          {0}};
    struct declared_input input = {.json_shape = json_member(json, "shape"),
                                   .constant = member_is_true(json, "constant")};
    TRY(read_name(site, &(struct json){.type = JSON_STRING, .text = json->key},
                  "a key of \"inputs\"", &input.name));
    site = site_within(site, "inputs.%s", input.name);
    input.place = site.place;
    TRY(check_fields(site, json, fields));
    const struct json *dtype = json_member(json, "dtype");
    if (dtype)
        TRY(read_dtype(site, dtype, &input.dtype));
    if (input.json_shape)
        TRY(read_input_shape(site, graph, &input));
    bool csr = false;
    TRY(read_format(site, json, &csr));
    const struct json *constant = json_member(json, "constant");
    const bool pattern = constant && constant->type == JSON_STRING;
    if (pattern && (!csr || strcmp(constant->text, "pattern") != 0))
        return REFUSE_AT(site,
                         "\"constant\" is %s; write true or false, or \"pattern\" beside "
                         "\"format\": \"csr\"",
                         json_quote(site.arena, constant->text));
    if (csr)
        return add_matrix(site, graph, &input, pattern);
    APPEND(site.arena, graph->inputs, input);
    return GPUOPS_OK;
}

static gpuops_status read_dimension(struct site site, struct graph *graph, const struct json *json)
{
    struct dimension *dimension = NULL;
    struct term *size = NEW(site.arena, struct term);
    TRY(declare_dimension(site_within(site, "dims"), graph, json->key, &dimension));
    dimension->place = site_within(site, "dims.%s", json->key).place;
    dimension->size = size;
    return term_read(site, json, arena_format(site.arena, "dims.%s", json->key), size);
}

static gpuops_status read_output(struct site site, struct graph *graph, const struct json *json)
{
    const char *name = NULL;
    TRY(read_name(site, json, arena_format(site.arena, "outputs[%d]", graph->outputs.count),
                  &name));
    APPEND(site.arena, graph->outputs, name);
    return GPUOPS_OK;
}

static gpuops_status read_each(struct site site, struct graph *graph, const struct json *items,
                               gpuops_status (*read)(struct site, struct graph *,
                                                     const struct json *))
{
    if (items && items->count > GRAPH_MAX_NODES)
        return REFUSE_AT(site, "\"%s\" has %d entries; the limit is %d", items->key, items->count,
                         GRAPH_MAX_NODES);
    for (int i = 0; items && i < items->count; i++)
        if (!is_comment(&items->items[i]))
            TRY(read(site, graph, &items->items[i]));
    return GPUOPS_OK;
}

static gpuops_status read_options(struct site site, const struct json *json, struct graph *graph)
{
    static const struct field fields[] = {
        {"gpuops", A_NUMBER | REQUIRED},
        {"inputs", AN_OBJECT},
        {"dims", AN_OBJECT},
        {"nodes", A_LIST},
        {"outputs", A_LIST | REQUIRED},
        {"fp_contract", A_STRING},
        {"fast_math", A_BOOLEAN},
        {"$schema", A_STRING},
        {0},
    };
    const char *modes[] = {[CONTRACT_FAST] = "fast", [CONTRACT_ON] = "on", [CONTRACT_OFF] = "off"};
    TRY(check_type(site, json, "a graph", AN_OBJECT));
    const struct json *version = json_member(json, "gpuops");
    if (version && version->type == JSON_NUMBER && version->number != 1)
        return REFUSE_AT(site, "\"gpuops\" is %s, but this library reads version 1", version->text);
    TRY(check_fields(site, json, fields));
    const struct json *contraction = json_member(json, "fp_contract");
    int mode = CONTRACT_FAST;
    if (contraction)
        TRY(read_choice(site, contraction, "fp_contract", (struct names){modes, COUNT_OF(modes)},
                        &mode));
    graph->contraction = mode;
    graph->fast_math = member_is_true(json, "fast_math");
    return GPUOPS_OK;
}

gpuops_status graph_read(struct arena *arena, const struct registry *registry, const char *text,
                         size_t length, const char *name, const struct graph **graph,
                         struct error *error)
{
    struct graph *read = NEW(arena, struct graph);
    read->registry = registry;
    read->name = arena_format(arena, "%s", name);
    const struct site site = {arena, read->name, error};
    const struct json *json = NULL;
    TRY(json_parse(arena, text, length, read->name, &json, error));
    TRY(read_options(site, json, read));
    TRY(read_each(site, read, json_member(json, "inputs"), read_input));
    TRY(read_each(site, read, json_member(json, "dims"), read_dimension));
    TRY(read_nodes(site, read, json_member(json, "nodes"), &read->nodes));
    TRY(read_each(site, read, json_member(json, "outputs"), read_output));
    if (!read->outputs.count)
        return REFUSE_AT(site, "\"outputs\" is empty; list at least one tensor");
    TRY(link_graph(site, read));
    *graph = read;
    return GPUOPS_OK;
}

void graph_write_ports(const struct graph *graph, struct text *json)
{
    text_add(json, "{\"inputs\": [");
    for (int i = 0; i < graph->inputs.count; i++) {
        const struct declared_input *input = &graph->inputs.items[i];
        text_add(json, "%s{\"name\": ", i ? ", " : "");
        json_write_string(json, input->name);
        if (input->dtype)
            text_add(json, ", \"dtype\": \"%s\"", dtype_info(input->dtype)->name);
        if (input->matrix) {
            text_add(json, ", \"matrix\": ");
            json_write_string(json, input->matrix);
        }
        if (input->json_shape) {
            text_add(json, ", \"shape\": ");
            json_write(json, input->json_shape);
        }
        text_add(json, ", \"constant\": %s}", input->constant ? "true" : "false");
    }
    text_add(json, "], \"outputs\": [");
    for (int i = 0; i < graph->outputs.count; i++) {
        text_add(json, "%s", i ? ", " : "");
        json_write_string(json, graph->outputs.items[i]);
    }
    text_add(json, "]}");
}
