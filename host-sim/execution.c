#include "host-sim/execution.h"

#include <stdlib.h>

/* The caller frees the bindings. */
static gpuops_plan_options bound_options(const struct request *request, struct arrays outputs)
{
    const struct arrays inputs = request->inputs;
    gpuops_plan_options options = request->options;
    options.size = sizeof options;
    options.binding_count = inputs.count + outputs.count;
    gpuops_binding *bindings = allocate(options.binding_count, sizeof *bindings);
    for (size_t i = 0; i < options.binding_count; i++) {
        struct array *array =
            i < inputs.count ? &inputs.items[i] : &outputs.items[i - inputs.count];
        bindings[i] =
            (gpuops_binding){array->name, array_tensor(array), array->weak ? GPUOPS_PORT_WEAK : 0};
    }
    options.bindings = bindings;
    return options;
}

enum status infer_signature(const struct request *request, gpuops_signature **signature)
{
    const gpuops_plan_options options = bound_options(request, (struct arrays){0});
    gpuops_error *error = api->graph_infer(request->graph, &options, signature);
    free((void *)options.bindings);
    return adopt_error(error);
}

enum status create_plan(const struct request *request, struct arrays outputs, gpuops_plan **plan)
{
    const gpuops_plan_options options = bound_options(request, outputs);
    gpuops_error *error = api->plan_create(request->graph, &options, plan);
    free((void *)options.bindings);
    return adopt_error(error);
}

enum status allocate_outputs(const gpuops_signature *signature, enum layout layout,
                             struct arrays *outputs)
{
    outputs->count = signature->output_count;
    outputs->items = allocate(outputs->count, sizeof *outputs->items);
    for (size_t i = 0; i < outputs->count; i++) {
        outputs->items[i] = array_of_binding(&signature->outputs[i]);
        TRY(array_allocate(&outputs->items[i], layout));
    }
    return SUCCESS;
}

static enum status find_tensors(const gpuops_binding *ports, size_t count, struct arrays arrays,
                                gpuops_tensor **tensors)
{
    *tensors = allocate(count, sizeof **tensors);
    for (size_t i = 0; i < count; i++) {
        struct array *array = arrays_find(&arrays, ports[i].name);
        if (!array)
            return FAIL(BAD_INPUT, "\"%s\" is not bound", ports[i].name);
        (*tensors)[i] = array_tensor(array);
    }
    return SUCCESS;
}

static enum status create_runner(struct execution *execution, struct arrays inputs,
                                 struct arrays outputs)
{
    const gpuops_signature *signature = api->plan_signature(execution->plan);
    TRY(find_tensors(signature->inputs, signature->input_count, inputs, &execution->inputs));
    TRY(find_tensors(signature->outputs, signature->output_count, outputs, &execution->outputs));
    return adopt_error(api->runner_create(execution->plan, NULL, &execution->runner));
}

enum status execution_create(struct execution *execution, const struct request *request,
                             struct arrays outputs)
{
    TRY(create_plan(request, outputs, &execution->plan));
    return create_runner(execution, request->inputs, outputs);
}

enum status execution_on_host(struct execution *execution, const struct request *request)
{
    struct request on_host = *request;
    on_host.options.flags |= GPUOPS_PLAN_HOST_TENSORS;
    TRY(create_plan(&on_host, (struct arrays){0}, &execution->plan));
    TRY(allocate_outputs(api->plan_signature(execution->plan), ROW_MAJOR, &execution->results));
    return create_runner(execution, request->inputs, execution->results);
}

enum status execution_run(struct execution *execution)
{
    CALL(api->runner_run(execution->runner, execution->inputs, execution->outputs));
    return adopt_error(api->runner_wait(execution->runner));
}

enum status execution_of_reference(struct execution *execution, const struct request *request)
{
    struct request reference = *request;
    reference.options.flags = GPUOPS_PLAN_REFERENCE;
    enum status status = execution_on_host(execution, &reference);
    if (status == SUCCESS)
        status = execution_run(execution);
    return status == SUCCESS ? SUCCESS : FAIL(status, "the reference: %s", failure_message());
}

void execution_release(struct execution *execution)
{
    api->runner_release(execution->runner);
    api->plan_release(execution->plan);
    arrays_release(&execution->results);
    free(execution->inputs);
    free(execution->outputs);
    *execution = (struct execution){0};
}
