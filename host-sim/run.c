#include "host-sim/commands.h"
#include "host-sim/files.h"
#include "host-sim/mtx.h"
#include "host-sim/npy.h"
#include "host-sim/values.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { CHECK_EPSILONS = 100 };

struct run {
    struct execution execution, reference;
    FILE **streams; /* One for each -o. */
    FILE *report;
};

static enum status require_all_inputs(const struct session *session)
{
    FOR_EACH (input, json_member(session->declared, "inputs")) {
        const char *name = json_text(input, "name");
        const char *matrix = json_text(input, "matrix");
        if (!arrays_find(&session->request.inputs, name))
            return FAIL(BAD_INPUT, "%s: the input \"%s\" is not bound; add -i %s=FILE.%s",
                        session->graph_path, name, *matrix ? matrix : name,
                        *matrix ? "mtx" : "npy");
    }
    return SUCCESS;
}

/* Before the work, so that a mistyped path costs no wait. */
static enum status open_files(struct run *run, const struct session *session)
{
    const struct options *options = session->options;
    run->streams = allocate(options->outputs.count, sizeof(FILE *));
    for (size_t i = 0; i < options->outputs.count; i++) {
        const struct assignment *output = &options->outputs.items[i];
        TRY(require_port(session, "outputs", output->name));
        const char *extension = strrchr(output->value, '.');
        if (extension && !strchr(extension, '/') && strcasecmp(extension, ".npy") != 0 &&
            !is_mtx_path(extension))
            return FAIL(BAD_INPUT, "%s: outputs are written as .npy or .mtx; name the file so",
                        output->value);
        TRY(open_output(output->value, &run->streams[i]));
    }
    return options->report ? open_output(options->report, &run->report) : SUCCESS;
}

/* An f64 output may come from f32 arithmetic, so the inputs count too. A 16-bit output is computed
 * in f32 and rounded once. */
static double usual_tolerance(const struct arrays *inputs, const struct array *output)
{
    const double single = dtype_named("f32")->epsilon;
    double epsilon = output->dtype->epsilon;
    for (size_t i = 0; i < inputs->count; i++)
        epsilon = fmax(epsilon, inputs->items[i].dtype->epsilon);
    return fmax(CHECK_EPSILONS * fmin(epsilon, single), output->dtype->epsilon);
}

static enum status check(struct run *run, const struct session *session)
{
    show_progress("computing the reference");
    TRY(execution_of_reference(&run->reference, &session->request));
    for (size_t i = 0; i < run->execution.results.count; i++) {
        struct array *result = &run->execution.results.items[i];
        double tolerance = session->options->tolerance, error = 0;
        if (tolerance < 0)
            tolerance = usual_tolerance(&session->request.inputs, result);
        const enum status status =
            compare_arrays(result, &run->reference.results.items[i], tolerance, &error);
        if (status == WRONG_NUMBERS && result->dtype->epsilon > 0)
            record_failure("%s; --tolerance sets the bound", failure_message());
        TRY(status);
        clear_progress();
        if (result->dtype->epsilon > 0)
            printf("check passed: %s is within %.2g of the f64 reference (%.2g allowed)\n",
                   result->name, error, tolerance);
        else
            printf("check passed: %s equals the reference\n", result->name);
    }
    return SUCCESS;
}

static void write_report(const struct run *run, const struct session *session)
{
    gpuops_counters counters = {.size = sizeof counters};
    api->runner_count(run->execution.runner, &counters);
    cJSON *report = cJSON_CreateObject();
    cJSON_AddStringToObject(report, "device", json_text(session->device, "name"));
    cJSON_AddStringToObject(report, "description", json_text(session->device, "description"));
    cJSON_AddNumberToObject(report, "launches", (double)counters.launches);
    cJSON_AddNumberToObject(report, "prepare_launches", (double)counters.prepare_launches);
    cJSON_AddNumberToObject(report, "uploads", (double)counters.uploads);
    cJSON_AddNumberToObject(report, "downloads", (double)counters.downloads);
    cJSON_AddNumberToObject(report, "uploaded_bytes", (double)counters.uploaded_bytes);
    cJSON_AddNumberToObject(report, "downloaded_bytes", (double)counters.downloaded_bytes);
    cJSON_AddNumberToObject(report, "workspace_bytes", (double)counters.workspace_bytes);
    write_json(run->report, report);
    cJSON_Delete(report);
}

static enum status deliver(const struct run *run, const struct session *session)
{
    const struct assignments *outputs = &session->options->outputs;
    const struct arrays *results = &run->execution.results;
    clear_progress();
    for (size_t i = 0; i < results->count; i++)
        if (!assigned(outputs, results->items[i].name))
            TRY(print_summary(&results->items[i]));
    for (size_t i = 0; i < outputs->count; i++) {
        show_progress("writing %s", outputs->items[i].name);
        TRY((is_mtx_path(outputs->items[i].value) ? mtx_write : npy_write)(
            run->streams[i], arrays_find(results, outputs->items[i].name)));
    }
    if (run->report)
        write_report(run, session);
    return SUCCESS;
}

static enum status run_once(struct run *run, const struct session *session)
{
    TRY(require_all_inputs(session));
    TRY(open_files(run, session));
    show_progress("planning");
    TRY(execution_on_host(&run->execution, &session->request));
    show_progress("running on %s", json_text(session->device, "name"));
    TRY(execution_run(&run->execution));
    if (session->options->check)
        TRY(check(run, session));
    return deliver(run, session);
}

enum status run_command(struct session *session)
{
    struct run run = {0};
    const enum status status = run_once(&run, session);
    execution_release(&run.reference);
    execution_release(&run.execution);
    free(run.streams);
    return status;
}
