/* The commands that run nothing: explain, validate, devices and schema. */
#include "host-sim/commands.h"
#include "host-sim/files.h"

static void print_and_release(char *text)
{
    const size_t length = strlen(text);
    clear_progress();
    printf("%s%s", text, length && text[length - 1] != '\n' ? "\n" : "");
    api->text_release(text);
}

static gpuops_format explain_format(const struct options *options)
{
    static const char *const names[] = {[GPUOPS_EXPLAIN_JSON] = "json",
                                        [GPUOPS_EXPLAIN_DOT] = "dot",
                                        [GPUOPS_EXPLAIN_SOURCE] = "source",
                                        [GPUOPS_EXPLAIN_PTX] = "ptx"};
    for (int format = GPUOPS_EXPLAIN_JSON; format <= GPUOPS_EXPLAIN_PTX; format++)
        if (wants_format(options, names[format]))
            return (gpuops_format)format;
    return GPUOPS_EXPLAIN_TEXT;
}

enum status explain_command(struct session *session)
{
    session->request.options.flags |= GPUOPS_PLAN_NO_COMPILE;
    gpuops_plan *plan = NULL;
    show_progress("planning");
    TRY(create_plan(&session->request, (struct arrays){0}, &plan));
    char *text = NULL;
    gpuops_error *error = api->plan_explain(plan, explain_format(session->options), &text);
    api->plan_release(plan);
    CALL(error);
    print_and_release(text);
    return SUCCESS;
}

static bool shape_is_known(const cJSON *shape, const cJSON *dimensions)
{
    FOR_EACH (extent, shape)
        if (cJSON_IsString(extent) && !json_member(dimensions, extent->valuestring))
            return false;
    return shape != NULL;
}

/* The first input whose shape the graph file leaves open, or NULL. */
static const char *input_without_shape(const struct session *session)
{
    cJSON *file = cJSON_Parse(session->graph_text);
    const char *name = NULL;
    FOR_EACH (input, json_member(session->declared, "inputs"))
        if (!name && !shape_is_known(json_member(input, "shape"), json_member(file, "dims")))
            name = json_text(input, "name");
    cJSON_Delete(file);
    return name;
}

static void print_ports(const char *side, const gpuops_binding *ports, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct array array = array_of_binding(&ports[i]);
        printf("  %-6s %s: %s%s\n", side, array.name, array_label(&array).text,
               ports[i].flags & GPUOPS_PORT_CONSTANT ? ", constant" : "");
    }
}

enum status validate_command(struct session *session)
{
    const bool shapes_given = session->options->inputs.count || session->options->dimensions.count;
    const char *open = shapes_given ? NULL : input_without_shape(session);
    if (open) {
        printf("%s is valid. Shapes were not checked: give that of \"%s\" with -i or --dim.\n",
               session->graph_path, open);
        return SUCCESS;
    }
    gpuops_signature *signature = NULL;
    TRY(infer_signature(&session->request, &signature));
    clear_progress();
    printf("%s is valid.\n", session->graph_path);
    print_ports("input", signature->inputs, signature->input_count);
    print_ports("output", signature->outputs, signature->output_count);
    api->signature_release(signature);
    return SUCCESS;
}

enum status devices_command(struct session *session)
{
    cJSON *devices = NULL;
    TRY(describe(session->context, GPUOPS_TOPIC_DEVICES, &devices));
    const cJSON *chosen = json_named(devices, json_text(session->device, "name"));
    if (wants_format(session->options, "json"))
        write_json(stdout, devices);
    else
        FOR_EACH (device, devices)
            printf("%c %-9s %s\n", device == chosen ? '*' : ' ', json_text(device, "name"),
                   json_text(device, "description"));
    cJSON_Delete(devices);
    return SUCCESS;
}

enum status schema_command(struct session *session)
{
    char *text = NULL;
    CALL(api->context_describe(session->context, GPUOPS_TOPIC_SCHEMA, &text));
    print_and_release(text);
    return SUCCESS;
}
