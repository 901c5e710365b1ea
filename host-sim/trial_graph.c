/* Turns a manifest's test case into a graph. */
#include "host-sim/trial.h"

#include <math.h>
#include <stdlib.h>

static enum status read_shape(struct array *array, const cJSON *shape)
{
    if (!cJSON_IsArray(shape) || cJSON_GetArraySize(shape) > GPUOPS_MAX_RANK)
        return FAIL(BAD_INPUT, "the input \"%s\" needs a \"shape\" of at most %d axes", array->name,
                    GPUOPS_MAX_RANK);
    FOR_EACH (entry, shape) {
        const double extent = json_number(entry, -1);
        if (extent < 0 || extent > 0x1p53 || extent != floor(extent))
            return FAIL(BAD_INPUT, "the \"shape\" of \"%s\" must hold whole numbers", array->name);
        array->shape[array->rank++] = (int64_t)extent;
    }
    return SUCCESS;
}

static enum status add_input(struct trial_graph *graph, const struct trial *trial, const char *name,
                             const cJSON *description)
{
    cJSON *inputs = cJSON_GetObjectItemCaseSensitive(graph->json, "inputs");
    graph->descriptions[graph->inputs.count] = description;
    struct array *array = &graph->inputs.items[graph->inputs.count++];
    array->name = cJSON_AddObjectToObject(inputs, name)->string;
    const char *own = json_text(description, "dtype");
    const char *dtype = *own ? own : trial->dtype;
    array->dtype = dtype_named(dtype);
    if (!array->dtype)
        return FAIL(BAD_INPUT, "unknown type \"%s\"", dtype);
    return read_shape(array, json_member(description, "shape"));
}

/* The arrays are inputs of their own, with the names that a matrix's parts have. */
static enum status add_matrix(struct trial_graph *graph, const struct trial *trial,
                              const cJSON *description)
{
    static const char *const part_names[MATRIX_PARTS] = {"indptr", "indices", "values"};
    const double row_entries = json_number(json_member(description, "row_entries"), -1);
    for (int part = 0; part < MATRIX_PARTS; part++) {
        char *name = format_text("%s.%s", description->string, part_names[part]);
        const enum status status = add_input(graph, trial, name, description);
        free(name);
        TRY(status);
        struct array *array = &graph->inputs.items[graph->inputs.count - 1];
        const double entries = (double)array->shape[0] * floor(row_entries);
        if (array->rank != 2 || !array->shape[1] || array->shape[0] > INT32_MAX ||
            array->shape[1] > INT32_MAX || row_entries < 0 || entries > INT32_MAX)
            return FAIL(BAD_INPUT,
                        "the matrix \"%s\" needs a \"shape\" of two axes and a count in "
                        "\"row_entries\", for fewer than 2^31 entries",
                        description->string);
        array->rank = 1;
        array->shape[0] = part ? (int64_t)entries : array->shape[0] + 1;
        array->dtype = part < MATRIX_PARTS - 1 ? dtype_named("i32") : array->dtype;
    }
    return SUCCESS;
}

static enum status add_list(struct trial_graph *graph, const struct trial *trial, const cJSON *list,
                            cJSON *names)
{
    FOR_EACH (description, list) {
        char *name = format_text("%s%d", list->string, cJSON_GetArraySize(names));
        cJSON_AddItemToArray(names, cJSON_CreateString(name));
        const enum status status = add_input(graph, trial, name, description);
        free(name);
        TRY(status);
    }
    return SUCCESS;
}

/* An input that is no port is one that a parameter names, as in `map`. */
static enum status add_inputs(struct trial_graph *graph, const struct trial *trial, cJSON *node)
{
    cJSON *ports = NULL;
    FOR_EACH (input, json_member(trial->test_case, "inputs")) {
        if (!input->string)
            return FAIL(BAD_INPUT, "a case's \"inputs\" must be an object");
        if (cJSON_IsArray(input)) {
            TRY(add_list(graph, trial, input, cJSON_AddArrayToObject(node, "in")));
            continue;
        }
        TRY(json_member(input, "row_entries") ? add_matrix(graph, trial, input)
                                              : add_input(graph, trial, input->string, input));
        if (!json_named(json_member(trial->manifest, "inputs"), input->string))
            continue;
        ports = ports ? ports : cJSON_AddObjectToObject(node, "in");
        cJSON_AddStringToObject(ports, input->string, input->string);
    }
    return SUCCESS;
}

static enum status add_outputs(cJSON *graph, const struct trial *trial, cJSON *node)
{
    const cJSON *declared = json_member(trial->manifest, "outputs");
    const cJSON *wanted = json_member(trial->test_case, "outputs");
    FOR_EACH (name, wanted)
        if (!cJSON_IsString(name) || !json_named(declared, name->valuestring))
            return FAIL(BAD_INPUT, "a case's \"outputs\" must name outputs of the op");
    cJSON *ports = cJSON_AddObjectToObject(node, "out");
    cJSON *outputs = cJSON_AddArrayToObject(graph, "outputs");
    FOR_EACH (output, declared) {
        const char *port = json_text(output, "name");
        if (wanted ? !json_named(wanted, port) : cJSON_IsTrue(json_member(output, "optional")))
            continue;
        char *name = format_text("out_%s", port);
        cJSON_AddStringToObject(ports, port, name);
        cJSON_AddItemToArray(outputs, cJSON_CreateString(name));
        free(name);
    }
    return SUCCESS;
}

enum status trial_graph_create(struct trial_graph *graph, const struct trial *trial)
{
    size_t input_count = 0;
    FOR_EACH (input, json_member(trial->test_case, "inputs"))
        input_count += cJSON_IsArray(input) ? (size_t)cJSON_GetArraySize(input) : MATRIX_PARTS;
    graph->inputs.items = allocate(input_count, sizeof *graph->inputs.items);
    graph->descriptions = allocate(input_count, sizeof(const cJSON *));
    graph->json = cJSON_CreateObject();
    cJSON_AddNumberToObject(graph->json, "gpuops", 1);
    cJSON_AddObjectToObject(graph->json, "inputs");
    const cJSON *parameters = json_member(trial->test_case, "parameters");
    cJSON *node =
        cJSON_IsObject(parameters) ? cJSON_Duplicate(parameters, true) : cJSON_CreateObject();
    cJSON_AddItemToArray(cJSON_AddArrayToObject(graph->json, "nodes"), node);
    cJSON_AddStringToObject(node, "op", json_text(trial->manifest, "name"));
    TRY(add_inputs(graph, trial, node));
    return add_outputs(graph->json, trial, node);
}

void trial_graph_release(struct trial_graph *graph)
{
    arrays_release(&graph->inputs);
    free(graph->descriptions);
    cJSON_Delete(graph->json);
}
