/* The `bench` command. */
#include "host-sim/files.h"
#include "host-sim/stopwatch.h"
#include "host-sim/values.h"

#include <math.h>

enum { USUAL_RUNS = 21, MOST_TRANSFER_RUNS = 5 };

struct bench {
    struct session *session;
    int64_t runs;
    struct stopwatch stopwatch;
    gpuops_signature *signature;
    struct arrays outputs;
    struct execution staged, resident;
    struct copy floor;
    cJSON *figures;
};

static double figure(const struct bench *bench, const char *name)
{
    return json_number(json_member(bench->figures, name), 0);
}

static void set_figure(const struct bench *bench, const char *name, double value)
{
    cJSON_AddNumberToObject(bench->figures, name, round(value * 1000) / 1000);
}

static enum status fill_unbound_inputs(struct bench *bench)
{
    struct arrays *inputs = &bench->session->request.inputs;
    TRY(infer_signature(&bench->session->request, &bench->signature));
    for (size_t i = 0; i < bench->signature->input_count; i++) {
        const gpuops_binding *port = &bench->signature->inputs[i];
        if (arrays_find(inputs, port->name))
            continue;
        show_progress("filling %s", port->name);
        struct array *array = &inputs->items[inputs->count++];
        *array = array_of_binding(port);
        TRY(array_randomize(array, usual_range(array->dtype), i + 1));
    }
    return SUCCESS;
}

static enum status measure_transfers(struct bench *bench)
{
    show_progress("planning");
    const double start = now_microseconds();
    TRY(execution_on_host(&bench->staged, &bench->session->request));
    set_figure(bench, "setup_microseconds", now_microseconds() - start);
    double medians[SPAN_KINDS];
    const int64_t runs = bench->runs < MOST_TRANSFER_RUNS ? bench->runs : MOST_TRANSFER_RUNS;
    TRY(time_runs(&bench->stopwatch, &bench->staged, "host tensors", runs, medians));
    const double up = medians[GPUOPS_SPAN_UPLOAD], down = medians[GPUOPS_SPAN_DOWNLOAD];
    set_figure(bench, "upload_microseconds", up);
    set_figure(bench, "download_microseconds", down);
    set_figure(bench, "transfer_microseconds", up + down);
    execution_release(&bench->staged);
    return SUCCESS;
}

static enum status upload_all(const struct arrays *arrays, gpuops_context *context)
{
    for (size_t i = 0; i < arrays->count; i++)
        if (!arrays->items[i].weak)
            TRY(array_upload(&arrays->items[i], context));
    return SUCCESS;
}

static enum status measure_device(struct bench *bench)
{
    struct session *session = bench->session;
    TRY(allocate_outputs(bench->signature, ROW_MAJOR, &bench->outputs));
    TRY(upload_all(&session->request.inputs, session->context));
    TRY(upload_all(&bench->outputs, session->context));
    TRY(execution_create(&bench->resident, &session->request, bench->outputs));
    double medians[SPAN_KINDS];
    TRY(time_runs(&bench->stopwatch, &bench->resident, "device tensors", bench->runs, medians));
    set_figure(bench, "device_microseconds", medians[GPUOPS_SPAN_LAUNCH]);
    gpuops_counters counters = {.size = sizeof counters};
    api->runner_count(bench->resident.runner, &counters);
    set_figure(bench, "launches", (double)counters.launches / (double)(bench->runs + 1));
    return SUCCESS;
}

static enum status measure_host(struct bench *bench)
{
    const struct execution *execution = &bench->resident;
    show_progress("timing calls");
    for (int64_t run = 0; run < bench->runs; run++) {
        const double start = now_microseconds();
        CALL(api->runner_run(execution->runner, execution->inputs, execution->outputs));
        bench->stopwatch.samples[run] = now_microseconds() - start;
        CALL(api->runner_wait(execution->runner));
    }
    set_figure(bench, "host_microseconds", median(bench->stopwatch.samples, bench->runs));
    return SUCCESS;
}

static enum status measure_floor(struct bench *bench)
{
    char *text = NULL;
    cJSON *explanation = NULL;
    CALL(api->plan_explain(bench->resident.plan, GPUOPS_EXPLAIN_JSON, &text));
    TRY(adopt_json(text, &explanation));
    const double bytes = json_number(json_member(explanation, "bytes_moved"), 0);
    cJSON_Delete(explanation);
    execution_release(&bench->resident);
    arrays_release(&bench->outputs);
    arrays_release(&bench->session->request.inputs);
    TRY(copy_create(&bench->floor, bench->session->context, bytes));
    double medians[SPAN_KINDS];
    TRY(time_runs(&bench->stopwatch, &bench->floor.execution, "a copy", bench->runs, medians));
    set_figure(bench, "bytes_moved", bytes);
    set_figure(bench, "copy_microseconds", medians[GPUOPS_SPAN_LAUNCH]);
    set_figure(bench, "ratio_to_copy",
               figure(bench, "device_microseconds") / medians[GPUOPS_SPAN_LAUNCH]);
    return SUCCESS;
}

static void print_figures(const struct bench *bench)
{
    const struct session *session = bench->session;
    const double bytes = figure(bench, "bytes_moved");
    const double device = figure(bench, "device_microseconds");
    printf("%s on %s (%s), median of %d\n", session->graph_path, json_text(session->device, "name"),
           json_text(session->device, "description"), (int)bench->runs);
    printf("  launches     %10.0f\n", figure(bench, "launches"));
    printf("  device time  %10.1f us", device);
    if (bytes > 0)
        printf("  %.1f GB/s", bytes / device / 1e3);
    printf("\n  copy time    %10.1f us  for the same %.4g MB\n", figure(bench, "copy_microseconds"),
           bytes / 1e6);
    if (bytes > 0)
        printf("  ratio        %10.2f x   the copy\n", figure(bench, "ratio_to_copy"));
    printf("  host time    %10.1f us  a call\n", figure(bench, "host_microseconds"));
    printf("  transfers    %10.1f us  with host tensors: %.1f up, %.1f down\n",
           figure(bench, "transfer_microseconds"), figure(bench, "upload_microseconds"),
           figure(bench, "download_microseconds"));
    printf("  set-up       %10.1f ms  to plan, compile and allocate\n",
           figure(bench, "setup_microseconds") / 1e3);
}

static enum status measure(struct bench *bench)
{
    TRY(fill_unbound_inputs(bench));
    TRY(stopwatch_create(&bench->stopwatch, bench->session, bench->runs));
    TRY(measure_transfers(bench));
    TRY(measure_device(bench));
    TRY(measure_host(bench));
    TRY(measure_floor(bench));
    clear_progress();
    if (wants_format(bench->session->options, "json"))
        write_json(stdout, bench->figures);
    else
        print_figures(bench);
    return SUCCESS;
}

enum status bench_command(struct session *session)
{
    const struct options *options = session->options;
    FILE *trace_file = NULL;
    if (options->trace)
        TRY(open_output(options->trace, &trace_file));
    struct bench bench = {.session = session,
                          .runs = options->runs ? options->runs : USUAL_RUNS,
                          .figures = cJSON_CreateObject()};
    cJSON_AddStringToObject(bench.figures, "device", json_text(session->device, "name"));
    cJSON_AddStringToObject(bench.figures, "description",
                            json_text(session->device, "description"));
    set_figure(&bench, "runs", (double)bench.runs);
    const enum status status = measure(&bench);
    if (trace_file && status == SUCCESS)
        write_json(trace_file, bench.stopwatch.trace);
    copy_release(&bench.floor);
    stopwatch_release(&bench.stopwatch);
    execution_release(&bench.staged);
    execution_release(&bench.resident);
    arrays_release(&bench.outputs);
    api->signature_release(bench.signature);
    cJSON_Delete(bench.figures);
    return status;
}
