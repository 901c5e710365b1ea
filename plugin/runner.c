#include "plugin/runner.h"

#include <stdlib.h>
#include <string.h>

enum { WORKSPACE_ALIGNMENT = 256 };

static gpuops_status lay_out(void *argument, struct error *error)
{
    (void)error;
    gpuops_runner *runner = argument;
    runner->constants = NEW_ARRAY(&runner->arena, struct identity, runner->plan->input_count);
    runner->engine->lay_out(runner);
    return GPUOPS_OK;
}

static gpuops_status check_workspace(const gpuops_plan *plan, void *data, const char *place,
                                     struct error *error)
{
    const gpuops_tensor workspace = {.data = data, .device = plan->signature.memory};
    if (workspace.device.type != GPUOPS_MEMORY_OPENCL && (uintptr_t)data % WORKSPACE_ALIGNMENT)
        return REFUSE(error, place, "the workspace is not aligned to %d bytes",
                      WORKSPACE_ALIGNMENT);
    const int64_t bytes = (int64_t)api_plan_workspace_bytes(plan);
    return tensor_check_data(&workspace, &(struct footprint){0, bytes, bytes, true}, plan->device,
                             "the workspace", error);
}

static gpuops_status open_runner(gpuops_runner *runner, const gpuops_runner_options *given,
                                 struct error *error)
{
    static const char type[] = "gpuops_runner_options";
    const gpuops_plan *plan = runner->plan;
    gpuops_runner_options *options = &runner->options;
    if (!plan->runnable)
        return REFUSE(error, plan->signature.typed->name,
                      "a plan for a named target, or one not compiled, only explains itself");
    TRY(read_options(options, sizeof *options, given, type, error));
    if (options->stream && plan->cpu)
        return REFUSE(error, type, "it gives a stream, and the plan is for cpu");
    if (options->workspace)
        TRY(check_workspace(plan, options->workspace, type, error));
    const uint64_t bytes = api_plan_workspace_bytes(plan);
    runner->counters = (gpuops_counters){.size = sizeof runner->counters, .workspace_bytes = bytes};
    TRY(arena_guard(&runner->arena, lay_out, runner, error));
    return runner->engine->open(runner, error);
}

gpuops_error *api_runner_create(const gpuops_plan *plan, const gpuops_runner_options *options,
                                gpuops_runner **result)
{
    if (!plan || !result)
        return api_null_argument("runner_create");
    *result = NULL;
    struct error error;
    const struct engine *engine = plan->cpu ? &cpu_engine : &device_engine;
    gpuops_runner *runner = calloc(1, engine->runner_bytes);
    if (!runner)
        return api_result(OUT_OF_HOST_MEMORY(&error), &error);
    runner->plan = plan;
    runner->engine = engine;
    const gpuops_status status = open_runner(runner, options, &error);
    if (status == GPUOPS_OK)
        *result = runner;
    else
        api_runner_release(runner);
    return api_result(status, &error);
}

void api_runner_release(gpuops_runner *runner)
{
    if (!runner)
        return;
    runner->engine->close(runner);
    arena_release(&runner->arena);
    free(runner);
}

gpuops_error *api_runner_set_workspace(gpuops_runner *runner, void *workspace)
{
    static const char slot[] = "runner_set_workspace";
    if (!runner || !workspace)
        return api_null_argument(slot);
    struct error error;
    const gpuops_status status =
        runner->options.workspace
            ? check_workspace(runner->plan, workspace, slot, &error)
            : REFUSE(&error, slot, "the runner has a workspace of its own; make one with yours");
    if (status == GPUOPS_OK) {
        runner->options.workspace = workspace;
        runner->engine->set_workspace(runner);
    }
    return api_result(status, &error);
}

static void notice_moved_constants(gpuops_runner *runner, const gpuops_tensor *inputs)
{
    for (int i = 0; i < runner->plan->input_count; i++) {
        const struct slot *slot = &runner->plan->slots[i];
        if (!slot->constant)
            continue;
        struct identity now = {0};
        if (slot->scalar)
            memcpy(&now, tensor_first_element(&inputs[i]), slot->footprint.packed_bytes);
        else
            now = (struct identity){{(uintptr_t)inputs[i].data, inputs[i].byte_offset}};
        runner->prepared &= memcmp(&now, &runner->constants[i], sizeof now) == 0;
        runner->constants[i] = now;
    }
}

static gpuops_status check_and_prepare(gpuops_runner *runner, const gpuops_tensor *inputs,
                                       const gpuops_tensor *outputs, struct error *error)
{
    TRY(slots_check(runner->plan, inputs, outputs, error));
    notice_moved_constants(runner, inputs);
    if (runner->prepared)
        return GPUOPS_OK;
    TRY(runner->engine->prepare(runner, inputs, error));
    runner->prepared = !runner->prepares_were_captured;
    return GPUOPS_OK;
}

static bool lacks_inputs(const gpuops_runner *runner, const gpuops_tensor *inputs)
{
    return !runner || (!inputs && runner->plan->input_count > 0);
}

gpuops_error *api_runner_prepare(gpuops_runner *runner, const gpuops_tensor *inputs)
{
    if (lacks_inputs(runner, inputs))
        return api_null_argument("runner_prepare");
    struct error error;
    runner->prepared = false;
    return api_result(check_and_prepare(runner, inputs, NULL, &error), &error);
}

static gpuops_status run(gpuops_runner *runner, const gpuops_tensor *inputs,
                         const gpuops_tensor *outputs, struct error *error)
{
    TRY(runner->engine->run(runner, inputs, outputs, error));
    runner->counters.runs++;
    return GPUOPS_OK;
}

gpuops_error *api_runner_run(gpuops_runner *runner, const gpuops_tensor *inputs,
                             const gpuops_tensor *outputs)
{
    if (lacks_inputs(runner, inputs) || !outputs)
        return api_null_argument("runner_run");
    struct error error;
    gpuops_status status = check_and_prepare(runner, inputs, outputs, &error);
    if (status == GPUOPS_OK)
        status = run(runner, inputs, outputs, &error);
    return api_result(status, &error);
}

static gpuops_status wait_for(gpuops_runner *runner, struct error *error)
{
    struct failure failure = {0};
    TRY(runner->engine->wait(runner, &failure, error));
    if (!failure.node)
        return GPUOPS_OK;
    /* It may have been a prepare step's, and then later runs must not use its NaNs in silence. */
    runner->prepared = false;
    char cause[sizeof error->cause] = "a problem in the batch has no answer";
    const gpuops_op *code = failure.node->op->code;
    if (code->describe_failure)
        code->describe_failure(&failure.node->seen, failure.code, cause, sizeof cause);
    return FAIL(error, GPUOPS_NUMBERS_FAILED, failure.node->place, "%s", cause);
}

gpuops_error *api_runner_wait(gpuops_runner *runner)
{
    if (!runner)
        return api_null_argument("runner_wait");
    struct error error;
    return api_result(wait_for(runner, &error), &error);
}

void api_runner_count(const gpuops_runner *runner, gpuops_counters *counters)
{
    if (!runner || !counters)
        return;
    const size_t size = counters->size;
    memcpy(counters, &runner->counters, size < sizeof *counters ? size : sizeof *counters);
    counters->size = size;
}

gpuops_error *api_runner_time(gpuops_runner *runner, const gpuops_tensor *inputs,
                              const gpuops_tensor *outputs, const gpuops_span **spans,
                              size_t *span_count)
{
    if (lacks_inputs(runner, inputs) || !outputs || !spans || !span_count)
        return api_null_argument("runner_time");
    struct error error;
    gpuops_status status = check_and_prepare(runner, inputs, outputs, &error);
    runner->timing = true;
    runner->span_count = 0;
    if (status == GPUOPS_OK)
        status = run(runner, inputs, outputs, &error);
    if (status == GPUOPS_OK)
        status = wait_for(runner, &error);
    runner->timing = false;
    *spans = runner->spans;
    *span_count = status == GPUOPS_OK || status == GPUOPS_NUMBERS_FAILED ? runner->span_count : 0;
    return api_result(status, &error);
}
