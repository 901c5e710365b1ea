#include "host-sim/stopwatch.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#define FLUSH_BYTES 0x1p27 /* Read and written together; an H100 has 50 MB of L2. */

double now_microseconds(void)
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

double median(double *samples, int64_t count)
{
    qsort(samples, (size_t)count, sizeof *samples, compare_doubles);
    return (samples[(count - 1) / 2] + samples[count / 2]) / 2;
}

enum status copy_create(struct copy *copy, gpuops_context *context, double bytes)
{
    copy->from = (struct array){.name = "x", .dtype = dtype_named("f32"), .rank = 1};
    copy->from.shape[0] = (int64_t)ceil(bytes / 2 / sizeof(float));
    copy->to = array_like(&copy->from);
    copy->to.name = "y";
    TRY(array_allocate(&copy->from, ROW_MAJOR));
    TRY(array_allocate(&copy->to, ROW_MAJOR));
    TRY(array_upload(&copy->from, context));
    TRY(array_upload(&copy->to, context));
    /* The sign costs nothing, and leaves `cpu` a node to time. */
    TRY(parse_map_graph(context, "-x", "f32", &copy->graph));
    const struct request request = {.graph = copy->graph, .inputs = {&copy->from, 1}};
    return execution_create(&copy->execution, &request, (struct arrays){&copy->to, 1});
}

void copy_release(struct copy *copy)
{
    execution_release(&copy->execution);
    api->graph_release(copy->graph);
    array_release(&copy->from);
    array_release(&copy->to);
}

/* CUDA runners share the default stream. Timing starts behind the flush there, so that the device
 * never stands idle between the first event and the first launch. */
static enum status flush_caches(struct stopwatch *stopwatch)
{
    struct execution *flush = &stopwatch->flush.execution;
    if (!stopwatch->shares_a_stream)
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

enum status time_runs(struct stopwatch *stopwatch, struct execution *execution, const char *title,
                      int64_t runs, double medians[SPAN_KINDS])
{
    const gpuops_span *spans = NULL;
    size_t count = 0;
    TRY(execution_run(execution)); /* The first run also works on the constants. */
    for (int64_t run = 0; run < runs; run++) {
        show_progress("timing %s: run %d of %d", title, (int)run + 1, (int)runs);
        TRY(flush_caches(stopwatch));
        CALL(api->runner_time(execution->runner, execution->inputs, execution->outputs, &spans,
                              &count));
        for (int kind = 0; kind < SPAN_KINDS; kind++)
            stopwatch->samples[kind * runs + run] = duration(spans, count, kind);
    }
    add_track(stopwatch->events, title, spans, count);
    for (int kind = 0; kind < SPAN_KINDS; kind++)
        medians[kind] = median(stopwatch->samples + kind * runs, runs);
    return adopt_error(api->runner_wait(stopwatch->flush.execution.runner));
}

enum status stopwatch_create(struct stopwatch *stopwatch, const struct session *session,
                             int64_t most_runs)
{
    stopwatch->shares_a_stream = !strcmp(json_text(session->device, "kind"), "cuda");
    stopwatch->samples = allocate((size_t)most_runs * SPAN_KINDS, sizeof *stopwatch->samples);
    stopwatch->trace = cJSON_CreateObject();
    stopwatch->events = cJSON_AddArrayToObject(stopwatch->trace, "traceEvents");
    return copy_create(&stopwatch->flush, session->context, FLUSH_BYTES);
}

void stopwatch_release(struct stopwatch *stopwatch)
{
    copy_release(&stopwatch->flush);
    cJSON_Delete(stopwatch->trace);
    free(stopwatch->samples);
}
