/* The cache of jobs. The lock guards the list and each job's `taken`; no slow work is done in it.
 */
#include "plugin/hosts/common/dispatch.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define MOST_HELD_BYTES (UINT64_C(2) << 30)
#define PER_THREAD_STREAM ((void *)2)
enum { DEFAULT_MOST_JOBS = 128, HEAD_WORDS = 10, TENSOR_WORDS = 3 };

static size_t most_jobs(void)
{
    const char *text = getenv("GPUOPS_MAX_PLANS");
    const long most = text ? strtol(text, NULL, 10) : 0;
    return most > 0 ? (size_t)most : DEFAULT_MOST_JOBS;
}

static char *append(char *end, const void *data, size_t bytes)
{
    return (char *)memcpy(end, data, bytes) + bytes;
}

static char *append_layout(char *end, const gpuops_binding *input)
{
    const gpuops_tensor *tensor = &input->tensor;
    const int64_t words[TENSOR_WORDS] = {tensor->ndim | (int64_t)input->flags << 32,
                                         tensor->device.type | (int64_t)tensor->device.id << 32,
                                         tensor->dtype.code | tensor->dtype.bits << 8 |
                                             (int64_t)tensor->dtype.lanes << 16};
    end = append(end, words, sizeof words);
    int64_t row_major = 1;
    for (int axis = tensor->ndim - 1; axis >= 0; axis--) {
        const int64_t extent = tensor->shape[axis];
        const int64_t stride = tensor->strides ? tensor->strides[axis] : row_major;
        end = append(end, (int64_t[]){extent, extent > 1 ? stride : 0}, 2 * sizeof extent);
        row_major *= extent;
    }
    return end;
}

/* All that tells one job from another. Its `data` is NULL if there is no memory. */
static struct key make_key(const struct call *call, uint64_t capture)
{
    size_t words = HEAD_WORDS;
    for (size_t i = 0; i < call->input_count; i++)
        words += TENSOR_WORDS + 2 * (size_t)call->inputs[i].tensor.ndim;
    const struct span texts[] = {call->device, call->name, call->graph};
    struct key key = {
        words * sizeof(uint64_t) + texts[0].length + texts[1].length + texts[2].length, NULL};
    char *end = key.data = malloc(key.bytes);
    if (!end)
        return key;
    const uint64_t head[HEAD_WORDS] = {(uintptr_t)call->stream,
                                       (uintptr_t)call->framework,
                                       call->stream == PER_THREAD_STREAM ? (uint64_t)pthread_self()
                                                                         : 0,
                                       call->captures_share ? capture != 0 : capture,
                                       call->owner,
                                       call->on_host,
                                       call->input_count,
                                       texts[0].length,
                                       texts[1].length,
                                       texts[2].length};
    end = append(end, head, sizeof head);
    for (size_t i = 0; i < call->input_count; i++)
        end = append_layout(end, &call->inputs[i]);
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        end = append(end, texts[i].text, texts[i].length);
    return key;
}

static void put_first(struct dispatcher *dispatcher, struct job *job)
{
    job->taken = true;
    job->next = dispatcher->jobs;
    dispatcher->jobs = job;
}

static struct job *take_cached(struct dispatcher *dispatcher, struct key key)
{
    pthread_mutex_lock(&dispatcher->lock);
    struct job **link = &dispatcher->jobs;
    while (*link && ((*link)->taken || (*link)->key.bytes != key.bytes ||
                     memcmp((*link)->key.data, key.data, key.bytes) != 0))
        link = &(*link)->next;
    struct job *job = *link;
    if (job) {
        *link = job->next;
        put_first(dispatcher, job);
    }
    pthread_mutex_unlock(&dispatcher->lock);
    return job;
}

static void release_job(struct dispatcher *dispatcher, struct job *job)
{
    dispatcher->api->runner_release(job->runner);
    dispatcher->api->plan_release(job->plan);
    dispatcher->api->graph_release(job->graph);
    if (job->keepsake)
        dispatcher->release_keepsake(job->keepsake);
    free(job->inputs);
    free(job->key.data);
    free(job);
}

/* A runner holds about as much as it stages, and as much as its constants. */
static uint64_t held_for(const gpuops_binding *port)
{
    const gpuops_tensor *tensor = &port->tensor;
    if (tensor->device.type != GPUOPS_MEMORY_HOST && !(port->flags & GPUOPS_PORT_CONSTANT))
        return 0;
    uint64_t bytes = tensor->dtype.bits / 8;
    for (int axis = 0; axis < tensor->ndim; axis++)
        bytes *= tensor->shape[axis];
    return bytes;
}

static bool plan_job(struct dispatcher *dispatcher, const struct call *call, struct job *job,
                     struct fault *fault)
{
    const gpuops_api *api = dispatcher->api;
    struct parsed parsed;
    gpuops_plan_options options;
    const bool planned =
        dispatch_parse(dispatcher, call, &parsed, fault) &&
        parsed_options(&parsed, call, &options, fault) &&
        succeeded(dispatcher, api->plan_create(parsed.graph, &options, &job->plan), fault);
    job->graph = parsed.graph;
    cJSON_Delete(parsed.ports);
    if (!planned)
        return false;
    const gpuops_signature *signature = job->signature = api->plan_signature(job->plan);
    job->workspace_bytes = api->plan_workspace_bytes(job->plan);
    job->inputs = calloc(signature->input_count + signature->output_count, sizeof *job->inputs);
    if (!job->inputs)
        return fail(fault, GPUOPS_OUT_OF_MEMORY, "out of host memory");
    job->outputs = job->inputs + signature->input_count;
    for (size_t i = 0; i < signature->input_count; i++)
        job->held_bytes += held_for(&signature->inputs[i]);
    for (size_t i = 0; i < signature->output_count; i++) {
        job->outputs[i] = signature->outputs[i].tensor;
        job->held_bytes += held_for(&signature->outputs[i]);
    }
    return true;
}

bool dispatch_take(struct dispatcher *dispatcher, const struct call *call, struct job **result,
                   struct fault *fault)
{
    gpuops_context *context;
    uint64_t capture = 0;
    if (!dispatch_context(dispatcher, call->device, &context, fault))
        return false;
    if (!call->on_host &&
        !succeeded(dispatcher, dispatcher->api->stream_capture(context, call->stream, &capture),
                   fault))
        return false;
    const struct key key = make_key(call, capture);
    *result = key.data ? take_cached(dispatcher, key) : NULL;
    struct job *job = key.data && !*result ? malloc(sizeof *job) : NULL;
    if (!job) {
        free(key.data);
        return *result || fail(fault, GPUOPS_OUT_OF_MEMORY, "out of host memory");
    }
    *job = (struct job){.key = key,
                        .context = context,
                        .stream = call->stream,
                        .is_new = true,
                        .captured = capture != 0};
    if (!plan_job(dispatcher, call, job, fault)) {
        release_job(dispatcher, job);
        return false;
    }
    pthread_mutex_lock(&dispatcher->lock);
    put_first(dispatcher, job);
    pthread_mutex_unlock(&dispatcher->lock);
    *result = job;
    return true;
}

static gpuops_error *ready_runner(const gpuops_api *api, struct job *job, void *workspace)
{
    if (job->runner)
        return job->borrows_workspace ? api->runner_set_workspace(job->runner, workspace) : NULL;
    const gpuops_runner_options options = {sizeof options, job->stream, workspace};
    job->borrows_workspace = workspace;
    return api->runner_create(job->plan, &options, &job->runner);
}

bool dispatch_run(struct dispatcher *dispatcher, struct job *job, const struct call *call,
                  void *workspace, struct fault *fault)
{
    const gpuops_api *api = dispatcher->api;
    bool has_constants = false;
    for (size_t i = 0; i < call->input_count; i++) {
        job->inputs[i] = call->inputs[i].tensor;
        has_constants |= (job->signature->inputs[i].flags & GPUOPS_PORT_CONSTANT) != 0;
    }
    gpuops_error *error = ready_runner(api, job, workspace);
    if (!error && has_constants &&
        (!call->constants_version || call->constants_version != job->constants_version))
        error = api->runner_prepare(job->runner, job->inputs);
    if (!error)
        error = api->runner_run(job->runner, job->inputs, job->outputs);
    job->constants_version = error ? 0 : call->constants_version;
    if (!error && call->on_host)
        error = api->runner_wait(job->runner);
    return succeeded(dispatcher, error, fault);
}

/* Waiting for a stream that is being captured would spoil the capture. */
static bool can_wait(const struct dispatcher *dispatcher, const struct job *job)
{
    uint64_t capture = 0;
    gpuops_error *error = dispatcher->api->stream_capture(job->context, job->stream, &capture);
    dispatcher->api->error_release(error);
    return !capture;
}

/* Keeps the first failure for `dispatch_wait`. */
static void wait_for(struct dispatcher *dispatcher, struct job *job)
{
    struct fault fault;
    if (!job->runner || succeeded(dispatcher, dispatcher->api->runner_wait(job->runner), &fault))
        return;
    pthread_mutex_lock(&dispatcher->lock);
    if (dispatcher->unreported.status == GPUOPS_OK)
        dispatcher->unreported = fault;
    pthread_mutex_unlock(&dispatcher->lock);
}

size_t dispatch_trim(struct dispatcher *dispatcher, size_t most)
{
    struct job *dropped = NULL;
    size_t kept = 0;
    uint64_t bytes = 0;
    pthread_mutex_lock(&dispatcher->lock);
    for (struct job **link = &dispatcher->jobs, *job; (job = *link);) {
        if (!job->taken && !job->captured) {
            bytes += job->held_bytes + (job->borrows_workspace ? 0 : job->workspace_bytes);
            if ((kept >= most || (kept && bytes > MOST_HELD_BYTES)) && can_wait(dispatcher, job)) {
                *link = job->next;
                job->next = dropped;
                dropped = job;
                continue;
            }
        }
        kept += !job->captured;
        link = &job->next;
    }
    pthread_mutex_unlock(&dispatcher->lock);
    for (struct job *next; dropped; dropped = next) {
        next = dropped->next;
        wait_for(dispatcher, dropped);
        release_job(dispatcher, dropped);
    }
    return kept;
}

void dispatch_give_back(struct dispatcher *dispatcher, struct job *job)
{
    const bool may_be_too_many = job->is_new && !job->captured;
    job->is_new = false;
    pthread_mutex_lock(&dispatcher->lock);
    job->taken = false;
    pthread_mutex_unlock(&dispatcher->lock);
    if (may_be_too_many)
        dispatch_trim(dispatcher, most_jobs());
}

static struct job *take_unwaited(struct dispatcher *dispatcher, uint64_t wait)
{
    pthread_mutex_lock(&dispatcher->lock);
    struct job *job = dispatcher->jobs;
    while (job && (job->taken || job->last_wait >= wait))
        job = job->next;
    if (job) {
        job->taken = true;
        job->last_wait = wait;
    }
    pthread_mutex_unlock(&dispatcher->lock);
    return job;
}

bool dispatch_wait(struct dispatcher *dispatcher, struct fault *fault)
{
    static atomic_uint_fast64_t waits;
    const uint64_t wait = ++waits;
    for (struct job *job; (job = take_unwaited(dispatcher, wait));) {
        if (can_wait(dispatcher, job))
            wait_for(dispatcher, job);
        dispatch_give_back(dispatcher, job);
    }
    pthread_mutex_lock(&dispatcher->lock);
    *fault = dispatcher->unreported;
    dispatcher->unreported.status = GPUOPS_OK;
    pthread_mutex_unlock(&dispatcher->lock);
    return fault->status == GPUOPS_OK;
}

void dispatch_close(struct dispatcher *dispatcher)
{
    for (struct job *job; (job = dispatcher->jobs);) {
        dispatcher->jobs = job->next;
        release_job(dispatcher, job);
    }
    dispatch_close_contexts(dispatcher);
}

void dispatch_forked(struct dispatcher *dispatcher)
{
    *dispatcher = (struct dispatcher)DISPATCHER(.lost_gpu = dispatcher->lost_gpu ||
                                                            dispatch_has_gpu(dispatcher),
                                                .release_keepsake = dispatcher->release_keepsake);
}
