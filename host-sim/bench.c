/* The `bench` command. Device times are medians of runs on device tensors, each after a copy that
 * is large enough to empty the caches. */
#include "host-sim/commands.h"
#include "host-sim/files.h"
#include "host-sim/values.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

enum { USUAL_RUNS = 21, MOST_TRANSFER_RUNS = 5, SPAN_KINDS = GPUOPS_SPAN_DOWNLOAD + 1 };
#define FLUSH_BYTES 0x1p27 /* Read and written together; an H100 has 50 MB of L2. */

/* Moves some bytes on the device, half of them read and half written. */
struct copy {
    gpuops_graph *graph;
    struct array from, to;
    struct execution execution;
};

struct bench {
    struct session *session;
    int64_t runs;
    double *samples; /* `runs` for each kind of span. */
    gpuops_signature *signature;
    struct arrays outputs;
    struct execution staged, resident;
    struct copy flush, floor;
    cJSON *trace; /* The list of events. */
    cJSON *figures;
};

static double now_microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int compare_doubles(const void *a, const void *b)
{
    const double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static double median(double *samples, int64_t count)
{
    qsort(samples, (size_t)count, sizeof *samples, compare_doubles);
    return (samples[(count - 1) / 2] + samples[count / 2]) / 2;
}

static double figure(const struct bench *bench, const char *name)
{
    return json_number(json_member(bench->figures, name), 0);
}

static void set_figure(const struct bench *bench, const char *name, double value)
{
    cJSON_AddNumberToObject(bench->figures, name, round(value * 1000) / 1000);
}

static enum status copy_create(struct copy *copy, gpuops_context *context, double bytes)
{
    copy->from = (struct array){.name = "x", .dtype = dtype_named("f32"), .rank = 1};
    copy->from.shape[0] = (int64_t)ceil(bytes / 2 / sizeof(float));
    copy->to = array_like(&copy->from);
    copy->to.name = "y";
    TRY(array_allocate(&copy->from, ROW_MAJOR));
    TRY(array_allocate(&copy->to, ROW_MAJOR));
    TRY(array_upload(&copy->from, context));
    TRY(array_upload(&copy->to, context));
    TRY(parse_copy_graph(context, "f32", &copy->graph));
    const struct request request = {.graph = copy->graph, .inputs = {&copy->from, 1}};
    return execution_create(&copy->execution, &request, (struct arrays){&copy->to, 1});
}

static void copy_release(struct copy *copy)
{
    execution_release(&copy->execution);
    api->graph_release(copy->graph);
    array_release(&copy->from);
    array_release(&copy->to);
}

/* CUDA runners share the default stream. Timing starts behind the flush there, so that the device
 * never stands idle between the first event and the first launch. */
static enum status flush_caches(struct bench *bench)
{
    struct execution *flush = &bench->flush.execution;
    if (strcmp(json_text(bench->session->device, "kind"), "cuda") != 0)
        return execution_run(flush);
    return adopt_error(api->runner_run(flush->runner, flush->inputs, flush->outputs));
}

/* One track of the Trace Event format. */
static void add_track(cJSON *trace, const char *title, const gpuops_span *spans, size_t count)
{
    static const char *const categories[SPAN_KINDS] = {"upload", "launch", "download"};
    const int track = cJSON_GetArraySize(trace) + 1;
    for (size_t i = 0; i <= count; i++) {
        cJSON *event = cJSON_CreateObject();
        cJSON_AddItemToArray(trace, event);
        cJSON_AddNumberToObject(event, "pid", 1);
        cJSON_AddNumberToObject(event, "tid", track);
        cJSON_AddStringToObject(event, "ph", i < count ? "X" : "M");
        cJSON_AddStringToObject(event, "name", i < count ? spans[i].name : "thread_name");
        if (i == count) {
            cJSON_AddStringToObject(cJSON_AddObjectToObject(event, "args"), "name", title);
            break;
        }
        cJSON_AddStringToObject(event, "cat", categories[spans[i].kind]);
        cJSON_AddNumberToObject(event, "ts", spans[i].start_microseconds);
        cJSON_AddNumberToObject(event, "dur",
                                spans[i].end_microseconds - spans[i].start_microseconds);
    }
}

/* From the start of the first span of a kind to the end of the last. */
static double duration(const gpuops_span *spans, size_t count, int kind)
{
    double start = INFINITY, end = -INFINITY;
    for (size_t i = 0; i < count; i++)
        if ((int)spans[i].kind == kind) {
            start = fmin(start, spans[i].start_microseconds);
            end = fmax(end, spans[i].end_microseconds);
        }
    return fmax(end - start, 0);
}

static enum status time_runs(struct bench *bench, struct execution *execution, const char *title,
                             int64_t runs, double medians[SPAN_KINDS])
{
    const gpuops_span *spans = NULL;
    size_t count = 0;
    TRY(execution_run(execution)); /* The first run also works on the constants. */
    for (int64_t run = 0; run < runs; run++) {
        show_progress("timing %s: run %d of %d", title, (int)run + 1, (int)runs);
        TRY(flush_caches(bench));
        CALL(api->runner_time(execution->runner, execution->inputs, execution->outputs, &spans,
                              &count));
        for (int kind = 0; kind < SPAN_KINDS; kind++)
            bench->samples[kind * runs + run] = duration(spans, count, kind);
    }
    add_track(bench->trace, title, spans, count);
    for (int kind = 0; kind < SPAN_KINDS; kind++)
        medians[kind] = median(bench->samples + kind * runs, runs);
    return adopt_error(api->runner_wait(bench->flush.execution.runner));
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
    TRY(time_runs(bench, &bench->staged, "host tensors", runs, medians));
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
    TRY(time_runs(bench, &bench->resident, "device tensors", bench->runs, medians));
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
        bench->samples[run] = now_microseconds() - start;
        CALL(api->runner_wait(execution->runner));
    }
    set_figure(bench, "host_microseconds", median(bench->samples, bench->runs));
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
    TRY(time_runs(bench, &bench->floor.execution, "a copy", bench->runs, medians));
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
    TRY(copy_create(&bench->flush, bench->session->context, FLUSH_BYTES));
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
    cJSON *trace = cJSON_CreateObject();
    struct bench bench = {.session = session,
                          .runs = options->runs ? options->runs : USUAL_RUNS,
                          .trace = cJSON_AddArrayToObject(trace, "traceEvents"),
                          .figures = cJSON_CreateObject()};
    bench.samples = allocate((size_t)bench.runs * SPAN_KINDS, sizeof *bench.samples);
    cJSON_AddStringToObject(bench.figures, "device", json_text(session->device, "name"));
    cJSON_AddStringToObject(bench.figures, "description",
                            json_text(session->device, "description"));
    set_figure(&bench, "runs", (double)bench.runs);
    const enum status status = measure(&bench);
    if (trace_file)
        write_json(trace_file, trace);
    copy_release(&bench.floor);
    copy_release(&bench.flush);
    execution_release(&bench.staged);
    execution_release(&bench.resident);
    arrays_release(&bench.outputs);
    api->signature_release(bench.signature);
    cJSON_Delete(bench.figures);
    cJSON_Delete(trace);
    free(bench.samples);
    return status;
}
