/* Grows a graph a node at a time. Each node starts as one of a manifest's test cases, is given
 * other tensors and parameters, and stays only if inference accepts it. */
#include "tests/support/random_graph.h"

#include "plugin/base/types.h"

#include <ctype.h>
#include <string.h>

enum { MAX_NODES = 10, MAX_TENSORS = 64, MAX_OUTPUTS = 6, ATTEMPTS = 8 };

struct tensor {
    struct array array;
    bool is_input, is_read;
};

/* A copy of this undoes whatever is added later. */
struct draft {
    struct dice *dice;
    int64_t most_elements;
    struct random_graph graph;
    int input_count, tensor_count;
    struct tensor tensors[MAX_TENSORS];
    const char *inputs, *nodes; /* JSON members, each after a comma. */
};

/* What a node is being made from. */
struct pattern {
    const cJSON *manifest, *test;
    gpuops_dtype dtype;
    const cJSON *lead;    /* The case's input that takes a tensor of the graph. */
    struct tensor *taken; /* That tensor; NULL if the case keeps its own shapes. */
};

#define EXTEND(draft, string, format, ...) \
    ((string) = arena_format((draft)->dice->arena, "%s" format, string, __VA_ARGS__))

static const char *without_comma(const char *members)
{
    return members + (*members == ',');
}

static const cJSON *manifests(void)
{
    static cJSON *list;
    if (!list) {
        char *text;
        assert_ok(test_api()->context_describe(test_context("cpu"), GPUOPS_TOPIC_OPS, &text));
        list = cJSON_Parse(text);
        test_api()->text_release(text);
    }
    return list;
}

static struct tensor *add_tensor(struct draft *draft)
{
    struct tensor *tensor = &draft->tensors[draft->tensor_count];
    *tensor = (struct tensor){{arena_format(draft->dice->arena, "t%d", draft->tensor_count++)}};
    return tensor;
}

static struct tensor *add_input(struct draft *draft, gpuops_dtype dtype, gpuops_shape shape,
                                const cJSON *range)
{
    if (draft->input_count == MAX_TRIAL_ARRAYS)
        return draft->tensors;
    struct tensor *tensor = add_tensor(draft);
    *tensor = (struct tensor){{tensor->array.name, dtype, shape}, .is_input = true};
    draw_layout(draft->dice, &tensor->array, true);
    const double usual = dtype_info(dtype)->kind == GPUOPS_KIND_INTEGER ? 9 : 1;
    for (int end = 0; end < 2; end++)
        draft->graph.ranges[draft->input_count][end] =
            range ? cJSON_GetArrayItem(range, end)->valuedouble : (2 * end - 1) * usual;
    draft->graph.trial.inputs[draft->input_count++] = tensor->array;
    EXTEND(draft, draft->inputs, ", \"%s\": {%s}", tensor->array.name,
           one_in(draft->dice, 6) ? "\"constant\": true" : "");
    return tensor;
}

static gpuops_shape shape_of_case(const cJSON *input)
{
    gpuops_shape shape = {0};
    const cJSON *extent;
    cJSON_ArrayForEach (extent, member(input, "shape"))
        shape.extents[shape.rank++] = (int64_t)extent->valuedouble;
    return shape;
}

static bool is_limited(const cJSON *input)
{
    return member(input, "range") || member(input, "dtype");
}

/* A port whose values the case limits gets an input of its own; others share what there is. */
static struct tensor *choose_tensor(struct draft *draft, const struct pattern *pattern,
                                    const cJSON *input)
{
    const cJSON *range = member(input, "range"), *dtype = member(input, "dtype");
    gpuops_shape shape = shape_of_case(input);
    if (pattern->taken && input == pattern->lead)
        return pattern->taken;
    if (pattern->taken) {
        shape = pattern->taken->array.shape;
        for (int attempt = 0; !is_limited(input) && attempt < 3; attempt++) {
            struct tensor *other = &draft->tensors[draw_below(draft->dice, draft->tensor_count)];
            if (shapes_equal(&other->array.shape, &shape) || one_in(draft->dice, 6))
                return other;
        }
        for (int axis = 0; axis < shape.rank; axis++)
            shape.extents[axis] = one_in(draft->dice, 5) ? 1 : shape.extents[axis];
        shape.rank *= !one_in(draft->dice, 10);
    }
    return add_input(draft, dtype ? dtype_named(dtype->valuestring) : pattern->dtype, shape, range);
}

static const char *take_tensor(struct draft *draft, const struct pattern *pattern,
                               const cJSON *input)
{
    struct tensor *tensor = choose_tensor(draft, pattern, input);
    tensor->is_read = true;
    return tensor->array.name;
}

static const char *inputs_text(struct draft *draft, const struct pattern *pattern)
{
    const char *text = "";
    const cJSON *input, *item;
    cJSON_ArrayForEach (input, member(pattern->test, "inputs")) {
        const char *list = "";
        if (cJSON_IsArray(input)) {
            cJSON_ArrayForEach (item, input)
                EXTEND(draft, list, ", \"%s\"", take_tensor(draft, pattern, item));
            EXTEND(draft, text, ", \"%s\": [%s]", input->string, without_comma(list));
        } else {
            EXTEND(draft, text, ", \"%s\": \"%s\"", input->string,
                   take_tensor(draft, pattern, input));
        }
    }
    return arena_format(draft->dice->arena, "{%s}", without_comma(text));
}

/* The case's expression or a plain one, with a tensor for each of its one-letter names. */
static const char *expression_text(struct draft *draft, const struct pattern *pattern,
                                   const char *given)
{
    static const char *const plain[] = {"a + b",   "a - 2 * b", "a * b + c",    "a * 3",
                                        "real(a)", "abs2(a)",   "a + index(0)", "a * index(-1)"};
    const char *expression =
        pattern->taken && !one_in(draft->dice, 6) ? DRAW_FROM(draft->dice, plain) : given;
    const char *text = "";
    for (const char *next = expression; *next; next++) {
        if (!islower(*next) || isalnum(next[1]) || (next > expression && isalnum(next[-1]))) {
            EXTEND(draft, text, "%c", *next);
            continue;
        }
        const cJSON *input = member(member(pattern->test, "inputs"), (char[]){*next, 0});
        if (pattern->taken)
            input = *next == 'a' ? pattern->lead : NULL;
        EXTEND(draft, text, "%s", take_tensor(draft, pattern, input));
    }
    return arena_format(draft->dice->arena, "\"%s\"", text);
}

static const char *parameter_text(struct draft *draft, const struct pattern *pattern,
                                  const cJSON *parameter)
{
    const cJSON *given =
        member(member(pattern->test, "parameters"), member(parameter, "name")->valuestring);
    if (!strcmp(member(parameter, "type")->valuestring, "expression"))
        return expression_text(draft, pattern, given->valuestring);
    if (pattern->taken && one_in(draft->dice, given ? 1 + one_in(draft->dice, 2) : 4)) {
        const char *drawn = draw_parameter(draft->dice, parameter, &pattern->taken->array.shape);
        if (drawn)
            return drawn;
    }
    char *printed = cJSON_PrintUnformatted(given);
    const char *text = printed ? arena_format(draft->dice->arena, "%s", printed) : NULL;
    cJSON_free(printed);
    return text;
}

static void add_node(struct draft *draft, const struct pattern *pattern, int *first_result)
{
    const char *text = "", *outputs = "";
    const cJSON *item;
    if (cJSON_GetArraySize(member(pattern->manifest, "inputs")))
        EXTEND(draft, text, ", \"in\": %s", inputs_text(draft, pattern));
    cJSON_ArrayForEach (item, member(pattern->manifest, "parameters")) {
        const char *value = parameter_text(draft, pattern, item);
        if (value)
            EXTEND(draft, text, ", \"%s\": %s", member(item, "name")->valuestring, value);
    }
    *first_result = draft->tensor_count;
    cJSON_ArrayForEach (item, member(pattern->manifest, "outputs"))
        if (!member(item, "optional") || one_in(draft->dice, 2))
            EXTEND(draft, outputs, ", \"%s\": \"%s\"", member(item, "name")->valuestring,
                   add_tensor(draft)->array.name);
    EXTEND(draft, draft->nodes, ",\n {\"op\": \"%s\"%s, \"out\": {%s}}",
           member(pattern->manifest, "name")->valuestring, text, without_comma(outputs));
}

static const char *graph_text(const struct draft *draft, const char *outputs)
{
    return arena_format(draft->dice->arena,
                        "{\"gpuops\": 1, \"inputs\": {%s}, \"nodes\": [%s],\n \"outputs\": [%s]}",
                        without_comma(draft->inputs), without_comma(draft->nodes),
                        without_comma(outputs));
}

/* Gives the tensors from `first` on their types and shapes, if the graph is valid and small. */
static bool infer_results(struct draft *draft, int first)
{
    const gpuops_api *api = test_api();
    const char *outputs = "";
    for (int i = first; i < draft->tensor_count; i++)
        EXTEND(draft, outputs, ", \"%s\"", draft->tensors[i].array.name);
    gpuops_binding bindings[MAX_TRIAL_ARRAYS];
    const struct array *inputs = draft->graph.trial.inputs;
    for (int i = 0; i < draft->input_count; i++)
        bindings[i] = (gpuops_binding){inputs[i].name, host_tensor(&inputs[i])};
    const gpuops_plan_options options = {sizeof options, draft->input_count, bindings};
    const char *text = graph_text(draft, outputs);
    gpuops_graph *graph = NULL;
    gpuops_signature *signature = NULL;
    gpuops_error *error = api->graph_parse(test_context("cpu"), text, strlen(text), "", &graph);
    if (!error)
        error = api->graph_infer(graph, &options, &signature);
    bool valid = !error;
    for (int i = first; valid && i < draft->tensor_count; i++) {
        const gpuops_tensor *result = &signature->outputs[i - first].tensor;
        draft->tensors[i].array.dtype = dtype_of_element(result->dtype);
        draft->tensors[i].array.shape = shape_like(result);
        const int64_t elements = array_elements(&draft->tensors[i].array);
        valid = elements <= draft->most_elements && (elements || one_in(draft->dice, 8));
    }
    api->error_release(error);
    api->signature_release(signature);
    api->graph_release(graph);
    return valid;
}

static struct pattern draw_pattern(struct draft *draft, const cJSON *manifest)
{
    struct dice *dice = draft->dice;
    struct pattern pattern = {manifest, draw_item(dice, member(member(manifest, "test"), "cases"))};
    const cJSON *dtype = draw_item(dice, member(pattern.test, "dtypes"));
    pattern.dtype = dtype ? dtype_named(dtype->valuestring) : GPUOPS_F32;
    if (one_in(dice, draft->tensor_count ? 24 : 8))
        return pattern;
    const cJSON *inputs = member(pattern.test, "inputs");
    pattern.lead = draw_item(dice, inputs);
    for (int attempt = 0; attempt < ATTEMPTS && is_limited(pattern.lead); attempt++)
        pattern.lead = draw_item(dice, inputs);
    if (cJSON_IsArray(pattern.lead))
        pattern.lead = draw_item(dice, pattern.lead);
    if (!draft->tensor_count)
        add_input(draft, pattern.dtype, draw_shape(dice, draft->most_elements / 4), NULL);
    pattern.taken = &draft->tensors[one_in(dice, 3) ? draw_below(dice, draft->tensor_count)
                                                    : draft->tensor_count - 1];
    return pattern;
}

/* Each kind of op is as likely as the others, however many ops it has. */
static const cJSON *draw_manifest(struct dice *dice)
{
    static const char *const kinds[] = {"element", "view", "view", "row", "row"};
    const char *kind = DRAW_FROM(dice, kinds);
    for (;;) {
        const cJSON *manifest = draw_item(dice, manifests());
        if (!strcmp(member(manifest, "kind")->valuestring, kind))
            return manifest;
    }
}

static void grow(struct draft *draft)
{
    const cJSON *manifest = draw_manifest(draft->dice);
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        struct draft grown = *draft;
        const struct pattern pattern = draw_pattern(&grown, manifest);
        int first_result;
        add_node(&grown, &pattern, &first_result);
        if (infer_results(&grown, first_result)) {
            *draft = grown;
            return;
        }
    }
}

struct random_graph draw_graph(struct dice *dice, int64_t most_elements)
{
    struct draft draft = {dice, most_elements, .inputs = "", .nodes = ""};
    for (int64_t nodes = 2 + draw_below(dice, MAX_NODES - 1); nodes > 0 || !*draft.nodes; nodes--)
        if (draft.tensor_count < MAX_TENSORS / 2)
            grow(&draft);
    const char *outputs = "";
    for (int i = draft.tensor_count - 1, count = 0; i >= 0 && count < MAX_OUTPUTS; i--) {
        const struct tensor *tensor = &draft.tensors[i];
        const bool is_end = !tensor->is_read && !tensor->is_input;
        if (count && is_end == one_in(dice, tensor->is_input ? 30 : 7))
            continue;
        struct array *output = &draft.graph.trial.outputs[count++];
        *output = (struct array){tensor->array.name, .shape = tensor->array.shape};
        draw_layout(dice, output, false);
        EXTEND(&draft, outputs, ", \"%s\"", output->name);
    }
    draft.graph.trial.graph = graph_text(&draft, outputs);
    return draft.graph;
}
