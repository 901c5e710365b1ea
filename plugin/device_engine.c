/* Enqueues a plan's steps on a GPU, and moves host tensors to and from it. */
#include "plugin/device_runner.h"

#include "plugin/staging.h"

#include <string.h>

static const struct backend *backend_of(const struct device_runner *runner)
{
    return runner->queue.device->backend;
}

/* The queue for one more step, which is timed if the run is. */
static struct queue queue_for(struct device_runner *runner, struct queue queue, const char *name,
                              gpuops_span_kind kind)
{
    gpuops_runner *common = &runner->common;
    if (common->timing) {
        queue.stamp = &runner->stamps[common->span_count];
        common->spans[common->span_count++] = (gpuops_span){.name = name, .kind = kind};
    }
    return queue;
}

/* `doing` would wait, which would spoil a capture. */
static gpuops_status refuse_capture(const struct device_runner *runner, const char *doing,
                                    struct error *error)
{
    uint64_t capturing;
    TRY(backend_of(runner)->capture(&runner->queue, &capturing, error));
    if (capturing)
        return REFUSE(error, runner->common.plan->signature.typed->name,
                      "a stream that is being captured cannot %s", doing);
    return GPUOPS_OK;
}

/* Waits for the queue, and delivers the outputs that then lie in pinned memory. */
static gpuops_status settle(struct device_runner *runner, struct error *error)
{
    const gpuops_plan *plan = runner->common.plan;
    const gpuops_status status = backend_of(runner)->wait(&runner->queue, error);
    for (int i = plan->input_count; i < plan->slot_count; i++) {
        struct binding *binding = &runner->tensors[i];
        if (binding->destination && status == GPUOPS_OK)
            staging_unpack(plan->slots[i].tensor, binding->destination, binding->pinned.data);
        binding->destination = NULL;
    }
    runner->pinned_in_use = false;
    return status;
}

static gpuops_status claim_pinned_memory(struct device_runner *runner, struct error *error)
{
    TRY(refuse_capture(runner, "copy host tensors; bind device tensors", error));
    if (runner->pinned_in_use)
        TRY(settle(runner, error));
    runner->pinned_in_use = true;
    return GPUOPS_OK;
}

static gpuops_status transfer(struct device_runner *runner, int index, struct error *error)
{
    const gpuops_plan *plan = runner->common.plan;
    const bool up = index < plan->input_count;
    const size_t bytes = plan->slots[index].footprint.packed_bytes;
    const struct address host = {.buffer = runner->tensors[index].pinned.data, .on_host = true};
    const struct address device = {.buffer = runner->tensors[index].buffer};
    const struct queue queue = queue_for(runner, runner->queue, plan->slots[index].name,
                                         up ? GPUOPS_SPAN_UPLOAD : GPUOPS_SPAN_DOWNLOAD);
    TRY(backend_of(runner)->copy(&queue, up ? device : host, up ? host : device, bytes, error));
    gpuops_counters *counters = &runner->common.counters;
    *(up ? &counters->uploads : &counters->downloads) += 1;
    *(up ? &counters->uploaded_bytes : &counters->downloaded_bytes) += bytes;
    return GPUOPS_OK;
}

static void bind(struct binding *binding, const struct slot *slot, const gpuops_tensor *tensor)
{
    if (slot->scalar) {
        memcpy(binding->value, tensor_first_element(tensor), slot->footprint.packed_bytes);
    } else if (!slot->staged && slot->footprint.packed_bytes) {
        binding->buffer = tensor->data;
        binding->offset = (int64_t)tensor->byte_offset;
    }
}

/* Takes the constant inputs, or the others. */
static gpuops_status take_inputs(struct device_runner *runner, const gpuops_tensor *inputs,
                                 bool constant, struct error *error)
{
    const gpuops_plan *plan = runner->common.plan;
    for (int i = 0; i < plan->input_count; i++) {
        const struct slot *slot = &plan->slots[i];
        if (slot->constant != constant)
            continue;
        bind(&runner->tensors[i], slot, &inputs[i]);
        if (slot->staged) {
            staging_pack(slot->tensor, tensor_first_element(&inputs[i]),
                         runner->tensors[i].pinned.data);
            TRY(transfer(runner, i, error));
        }
    }
    return GPUOPS_OK;
}

static struct address address_of(const struct step *step, int argument)
{
    return (struct address){step->bindings[argument]->buffer, step->numbers[argument], false};
}

static gpuops_status enqueue_step(struct device_runner *runner, const struct step *step,
                                  struct error *error)
{
    const struct backend *backend = backend_of(runner);
    const struct launch *launch = step->launch;
    if (launch->kind == LAUNCH_MARK || launch->kind == LAUNCH_WAIT)
        return (launch->kind == LAUNCH_MARK ? backend->mark_set : backend->mark_await)(
            queue_of(runner, launch), runner->marks[launch->mark], error);
    const struct queue queue =
        queue_for(runner, *queue_of(runner, launch), launch->name, GPUOPS_SPAN_LAUNCH);
    if (launch->kind == LAUNCH_KERNEL)
        return backend->launch(&queue, &step->dispatch, error);
    if (launch->kind == LAUNCH_COPY)
        return backend->copy(&queue, address_of(step, 0), address_of(step, 1), launch->bytes,
                             error);
    const struct address matrices[] = {address_of(step, 0), address_of(step, 1),
                                       address_of(step, 2)};
    return backend->gemm(&queue, launch->gemm, matrices, error);
}

static gpuops_status launch_steps(struct device_runner *runner, const struct step *first, int count,
                                  uint64_t *launches, struct error *error);

static gpuops_status fetch_count(struct device_runner *runner, const struct queue *queue,
                                 const struct step *step, struct error *error)
{
    const struct address host = {.buffer = runner->remaining.pinned.data, .on_host = true};
    return backend_of(runner)->copy(queue, host, address_of(step, 0), sizeof(int32_t), error);
}

static gpuops_status repeat_until_done(struct device_runner *runner, const struct step *step,
                                       uint64_t *launches, struct error *error)
{
    const struct launch *launch = step->launch;
    int made = launch->body;
    do {
        for (; made < launch->times * launch->body; made++, ++*launches) {
            struct dispatch dispatch = step[made % launch->body - launch->body].dispatch;
            dispatch.again = true;
            TRY(backend_of(runner)->launch(&runner->queue, &dispatch, error));
        }
        TRY(fetch_count(runner, &runner->queue, step, error));
        TRY(backend_of(runner)->wait(&runner->queue, error));
        made = 0;
    } while (*(int32_t *)runner->remaining.pinned.data);
    return GPUOPS_OK;
}

static gpuops_status make_later_steps(struct device_runner *runner, const struct step *step,
                                      uint64_t *launches, struct error *error)
{
    const struct launch *launch = step->launch;
    int64_t *number = &runner->loop_steps[launch->loop->depth];
    gpuops_status status = GPUOPS_OK;
    for (*number = 1; *number < launch->loop->times && status == GPUOPS_OK; ++*number)
        status = launch_steps(runner, step - launch->body, launch->body, launches, error);
    *number = 0;
    return status;
}

/* The body has been enqueued once. In a timed run one span stands for the rest, and a small copy
 * ends it. */
static gpuops_status repeat_body(struct device_runner *runner, const struct step *step,
                                 uint64_t *launches, struct error *error)
{
    const bool timing = runner->common.timing;
    runner->common.timing = false;
    const gpuops_status status =
        (step->launch->loop ? make_later_steps : repeat_until_done)(runner, step, launches, error);
    runner->common.timing = timing;
    if (status != GPUOPS_OK || !timing)
        return status;
    const struct queue timed =
        queue_for(runner, runner->queue, step->launch->name, GPUOPS_SPAN_LAUNCH);
    return fetch_count(runner, &timed, step, error);
}

static gpuops_status launch_steps(struct device_runner *runner, const struct step *first, int count,
                                  uint64_t *launches, struct error *error)
{
    for (const struct step *step = first; step < first + count; step++) {
        const struct launch *launch = step->launch;
        rotate_arguments(runner, step);
        for (int i = 0; i < launch->arguments.count; i++)
            step->numbers[i] = launch->arguments.items[i].number + step->bindings[i]->offset;
        TRY(launch_repeats(launch) ? repeat_body(runner, step, launches, error)
                                   : enqueue_step(runner, step, error));
        *launches += launch_does_work(launch);
    }
    return GPUOPS_OK;
}

struct call {
    const gpuops_tensor *inputs, *outputs;
    struct failure *failure;
};

static gpuops_status enqueue_prepare(struct device_runner *runner, const struct call *call,
                                     struct error *error)
{
    gpuops_runner *common = &runner->common;
    const int count = common->plan->schedule->prepare.count;
    uint64_t capturing = 0;
    if (count > 0)
        TRY(backend_of(runner)->capture(&runner->queue, &capturing, error));
    if (runner->stages_in_prepare)
        TRY(claim_pinned_memory(runner, error));
    common->prepares_were_captured |= capturing != 0;
    TRY(take_inputs(runner, call->inputs, true, error));
    return launch_steps(runner, runner->steps, count, &common->counters.prepare_launches, error);
}

static gpuops_status enqueue_run(struct device_runner *runner, const struct call *call,
                                 struct error *error)
{
    gpuops_runner *common = &runner->common;
    const gpuops_plan *plan = common->plan;
    if (common->timing)
        TRY(refuse_capture(runner, "be timed", error));
    if (runner->stages_in_run)
        TRY(claim_pinned_memory(runner, error));
    TRY(take_inputs(runner, call->inputs, false, error));
    for (int i = plan->input_count; i < plan->slot_count; i++)
        bind(&runner->tensors[i], &plan->slots[i], &call->outputs[i - plan->input_count]);
    TRY(launch_steps(runner, runner->steps + plan->schedule->prepare.count,
                     plan->schedule->run.count, &common->counters.launches, error));
    for (int i = plan->input_count; runner->stages_in_run && i < plan->slot_count; i++) {
        if (!plan->slots[i].staged)
            continue;
        TRY(transfer(runner, i, error));
        runner->tensors[i].destination =
            tensor_first_element(&call->outputs[i - plan->input_count]);
    }
    return GPUOPS_OK;
}

static gpuops_status read_spans(struct device_runner *runner, struct error *error)
{
    gpuops_span *spans = runner->common.spans;
    for (int i = 0; i < runner->common.span_count; i++) {
        TRY(backend_of(runner)->stamp_read(runner->queue.device, runner->stamps, &runner->stamps[i],
                                           &spans[i], error));
        /* A repeat is stamped only at its end. */
        for (int j = 0; runner->common.plan->schedule->repeats && j < runner->step_count; j++)
            if (launch_repeats(runner->steps[j].launch) &&
                runner->steps[j].launch->name == spans[i].name)
                spans[i].start_microseconds = spans[i - 1].end_microseconds;
    }
    return GPUOPS_OK;
}

static gpuops_status finish(struct device_runner *runner, const struct call *call,
                            struct error *error)
{
    gpuops_runner *common = &runner->common;
    const struct backend *backend = backend_of(runner);
    const struct schedule *schedule = common->plan->schedule;
    uint64_t *codes = (uint64_t *)runner->status.pinned.data;
    TRY(refuse_capture(runner, "be waited for", error));
    if (codes)
        TRY(backend->copy(&runner->queue, (struct address){.buffer = codes, .on_host = true},
                          (struct address){.buffer = runner->status.buffer}, status_bytes(schedule),
                          error));
    TRY(settle(runner, error));
    if (common->timing)
        TRY(read_spans(runner, error));
    for (int i = 0; codes && i < schedule->fallible.count; i++) {
        if (codes[i] == GPUOPS_NO_FAILURE)
            continue;
        *call->failure = (struct failure){schedule->fallible.items[i], codes[i]};
        TRY(backend->fill(&runner->queue, runner->status.buffer, UINT8_MAX, status_bytes(schedule),
                          error));
        return backend->wait(&runner->queue, error);
    }
    return GPUOPS_OK;
}

static gpuops_status on_device(gpuops_runner *common,
                               gpuops_status (*work)(struct device_runner *, const struct call *,
                                                     struct error *),
                               struct call call, struct error *error)
{
    struct device *device = common->plan->device;
    bool switched;
    TRY(device->backend->enter(device, &switched, error));
    const gpuops_status status = work((struct device_runner *)common, &call, error);
    device->backend->leave(device, switched);
    return status;
}

static gpuops_status prepare(gpuops_runner *common, const gpuops_tensor *inputs,
                             struct error *error)
{
    return on_device(common, enqueue_prepare, (struct call){.inputs = inputs}, error);
}

static gpuops_status run(gpuops_runner *common, const gpuops_tensor *inputs,
                         const gpuops_tensor *outputs, struct error *error)
{
    return on_device(common, enqueue_run, (struct call){.inputs = inputs, .outputs = outputs},
                     error);
}

static gpuops_status wait_for(gpuops_runner *common, struct failure *failure, struct error *error)
{
    return on_device(common, finish, (struct call){.failure = failure}, error);
}

static void set_workspace(gpuops_runner *common)
{
    ((struct device_runner *)common)->workspace.buffer = common->options.workspace;
}

const struct engine device_engine = {.runner_bytes = sizeof(struct device_runner),
                                     .lay_out = device_runner_lay_out,
                                     .open = device_runner_open,
                                     .close = device_runner_close,
                                     .prepare = prepare,
                                     .run = run,
                                     .wait = wait_for,
                                     .set_workspace = set_workspace};
