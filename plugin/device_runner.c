#include "plugin/device_runner.h"

#include "plugin/backend/devices.h"

static const struct binding *binding_of(const struct device_runner *runner,
                                        const struct argument *argument)
{
    static const struct binding none;
    if (argument->kind == ARGUMENT_NUMBER)
        return &none;
    if (argument->kind == ARGUMENT_SCALAR || argument->storage == STORAGE_INPUT)
        return &runner->tensors[argument->index];
    if (argument->storage == STORAGE_OUTPUT)
        return &runner->tensors[runner->common.plan->input_count + argument->index];
    const struct binding *const storages[] = {[STORAGE_WORKSPACE] = &runner->workspace,
                                              [STORAGE_KEPT] = &runner->kept,
                                              [STORAGE_TABLES] = &runner->tables,
                                              [STORAGE_STATUS] = &runner->status};
    return storages[argument->storage];
}

void rotate_arguments(const struct device_runner *runner, const struct step *step)
{
    for (int i = 0; i < step->launch->arguments.count; i++) {
        const struct argument *argument = &step->launch->arguments.items[i];
        if (!argument->rotation)
            continue;
        int64_t offset = 0;
        while (argument->rotation) {
            const struct rotation *rotation = argument->rotation;
            const int64_t number = runner->loop_steps[rotation->loop->depth] - rotation->lag;
            const bool in_result = rotation->stride || (rotation->loop->times - number) % 2;
            argument = number < 0  ? &rotation->start
                       : in_result ? &rotation->result
                                   : &rotation->spare;
            offset += argument->number + number * rotation->stride;
        }
        step->rotated[i] = *binding_of(runner, argument);
        step->rotated[i].offset += offset;
    }
}

static void add_parameter(struct dispatch *dispatch, const void *value, size_t bytes)
{
    dispatch->parameters[dispatch->parameter_count] = (void *)value;
    dispatch->parameter_bytes[dispatch->parameter_count++] = bytes;
}

static struct step lay_out_step(struct device_runner *runner, const struct launch *launch)
{
    struct arena *arena = &runner->common.arena;
    const gpuops_plan *plan = runner->common.plan;
    static const struct kernel none;
    const struct kernel *kernel =
        launch->kind == LAUNCH_KERNEL ? &plan->schedule->kernels.items[launch->kernel] : &none;
    const int count = launch->arguments.count;
    struct step step = {.launch = launch,
                        .dispatch = {.groups = launch->groups,
                                     .shared_bytes = kernel->shared_bytes,
                                     .threads = kernel->threads,
                                     .cluster_groups = kernel->cluster_groups,
                                     .cooperative = kernel->cooperative,
                                     .parameters = NEW_ARRAY(arena, void *, 2 * count),
                                     .parameter_bytes = NEW_ARRAY(arena, size_t, 2 * count)},
                        .bindings = NEW_ARRAY(arena, const struct binding *, count),
                        .rotated = NEW_ARRAY(arena, struct binding, count),
                        .numbers = NEW_ARRAY(arena, int64_t, count)};
    for (int i = 0; i < count; i++) {
        const struct argument *argument = &launch->arguments.items[i];
        const struct binding *binding = step.bindings[i] =
            argument->rotation ? &step.rotated[i] : binding_of(runner, argument);
        if (argument->kind == ARGUMENT_BUFFER)
            add_parameter(&step.dispatch, &binding->buffer, sizeof binding->buffer);
        if (argument->kind == ARGUMENT_SCALAR)
            add_parameter(&step.dispatch, binding->value,
                          plan->slots[argument->index].footprint.packed_bytes);
        else
            add_parameter(&step.dispatch, &step.numbers[i], sizeof *step.numbers);
    }
    return step;
}

void device_runner_lay_out(gpuops_runner *common)
{
    struct device_runner *runner = (struct device_runner *)common;
    const gpuops_plan *plan = common->plan;
    const struct schedule *schedule = plan->schedule;
    runner->tensors = NEW_ARRAY(&common->arena, struct binding, plan->slot_count);
    runner->step_count = schedule->prepare.count + schedule->run.count;
    runner->steps = NEW_ARRAY(&common->arena, struct step, runner->step_count);
    for (int i = 0; i < runner->step_count; i++)
        runner->steps[i] = lay_out_step(runner, nth_launch(schedule, i));
    for (int i = 0; i < plan->slot_count; i++) {
        runner->stages_in_prepare |= plan->slots[i].staged && plan->slots[i].constant;
        runner->stages_in_run |= plan->slots[i].staged && !plan->slots[i].constant;
    }
    runner->stamp_count = schedule->run.count + plan->slot_count;
    runner->stamps = NEW_ARRAY(&common->arena, struct stamp, runner->stamp_count);
    common->spans = NEW_ARRAY(&common->arena, gpuops_span, runner->stamp_count);
    runner->marks = NEW_ARRAY(&common->arena, void *, schedule->mark_count + 1);
    runner->queue.device = plan->device;
    for (int i = 0; i < COUNT_OF(runner->sides); i++)
        runner->sides[i].device = plan->device;
}

static gpuops_status pin(struct device *device, size_t bytes, struct binding *binding,
                         struct error *error)
{
    return bytes ? device->backend->pin(device, bytes, &binding->pinned, error) : GPUOPS_OK;
}

static gpuops_status get_memory(struct device_runner *runner, struct error *error)
{
    const gpuops_plan *plan = runner->common.plan;
    const struct schedule *schedule = plan->schedule;
    struct device *device = plan->device;
    runner->tables.buffer = plan->tables;
    runner->workspace.buffer = runner->common.options.workspace;
    if (!runner->workspace.buffer && schedule->workspace_bytes)
        TRY(device->backend->allocate(device, schedule->workspace_bytes, &runner->workspace.buffer,
                                      error));
    TRY(device_buffer(device, schedule->kept_bytes, NULL, 0, &runner->kept.buffer, error));
    TRY(device_buffer(device, status_bytes(schedule), NULL, UINT8_MAX, &runner->status.buffer,
                      error));
    TRY(pin(device, status_bytes(schedule), &runner->status, error));
    TRY(pin(device, schedule->repeats ? sizeof(int32_t) : 0, &runner->remaining, error));
    for (int i = 0; i < plan->slot_count; i++) {
        if (!plan->slots[i].staged)
            continue;
        const size_t bytes = plan->slots[i].footprint.packed_bytes;
        TRY(device->backend->allocate(device, bytes, &runner->tensors[i].buffer, error));
        TRY(pin(device, bytes, &runner->tensors[i], error));
    }
    return GPUOPS_OK;
}

static gpuops_status ready_step(struct device_runner *runner, struct step *step,
                                struct error *error)
{
    const gpuops_plan *plan = runner->common.plan;
    const struct backend *backend = plan->device->backend;
    const struct launch *launch = step->launch;
    struct queue *queue = queue_of(runner, launch);
    if (launch->queue && !queue->handle)
        TRY(backend->side_open(queue, launch->queue, error));
    if (launch->kind == LAUNCH_KERNEL)
        return backend->kernel_create(plan->device, plan->programs[launch->kernel]->handle,
                                      KERNEL_ENTRY, &step->dispatch.kernel, error);
    if (launch->kind == LAUNCH_MARK)
        return backend->mark_create(plan->device, &runner->marks[launch->mark], error);
    return launch->kind == LAUNCH_GEMM && !queue->blas ? backend->blas_open(queue, error)
                                                       : GPUOPS_OK;
}

static gpuops_status get_resources(struct device_runner *runner, struct error *error)
{
    const gpuops_plan *plan = runner->common.plan;
    const struct backend *backend = plan->device->backend;
    TRY(backend->queue_open(&runner->queue, runner->common.options.stream, error));
    runner->queue_is_open = true;
    for (int i = 0; i < runner->step_count; i++)
        TRY(ready_step(runner, &runner->steps[i], error));
    return get_memory(runner, error);
}

gpuops_status device_runner_open(gpuops_runner *common, struct error *error)
{
    struct device *device = common->plan->device;
    bool switched;
    TRY(device->backend->enter(device, &switched, error));
    int mode = 0;
    device->backend->swap_capture_mode(device, &mode);
    const gpuops_status status = get_resources((struct device_runner *)common, error);
    device->backend->swap_capture_mode(device, &mode);
    device->backend->leave(device, switched);
    return status;
}

static void release(struct device *device, struct binding *binding)
{
    if (binding->buffer)
        device->backend->release(device, binding->buffer);
    if (binding->pinned.data)
        device->backend->unpin(device, &binding->pinned);
}

static void release_steps(struct device_runner *runner)
{
    struct device *device = runner->queue.device;
    const struct backend *backend = device->backend;
    for (int i = 0; i < runner->step_count; i++) {
        const struct step *step = &runner->steps[i];
        struct queue *queue = queue_of(runner, step->launch);
        if (step->dispatch.kernel)
            backend->kernel_release(device, step->dispatch.kernel);
        if (step->launch->kind == LAUNCH_MARK && runner->marks[step->launch->mark])
            backend->mark_release(device, runner->marks[step->launch->mark]);
        if (queue->blas)
            backend->blas_close(queue);
    }
    for (int i = 0; i < COUNT_OF(runner->sides); i++)
        if (runner->sides[i].handle)
            backend->side_close(&runner->sides[i]);
}

void device_runner_close(gpuops_runner *common)
{
    struct device_runner *runner = (struct device_runner *)common;
    struct device *device = runner->queue.device;
    bool switched;
    struct error ignored;
    if (!runner->queue_is_open || device->backend->enter(device, &switched, &ignored) != GPUOPS_OK)
        return;
    const struct backend *backend = device->backend;
    backend->wait(&runner->queue, &ignored);
    for (int i = 0; i < runner->stamp_count; i++)
        backend->stamp_release(device, &runner->stamps[i]);
    release_steps(runner);
    for (int i = 0; i < common->plan->slot_count; i++)
        if (common->plan->slots[i].staged)
            release(device, &runner->tensors[i]);
    if (!common->options.workspace)
        release(device, &runner->workspace);
    release(device, &runner->kept);
    release(device, &runner->status);
    release(device, &runner->remaining);
    backend->queue_close(&runner->queue);
    backend->leave(device, switched);
}
