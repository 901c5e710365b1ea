/* Runs trials, with every tensor inside a block of poison that is checked afterwards. */
#include "tests/support/harness.h"

#include "plugin/base/types.h"

#include <stdlib.h>
#include <string.h>

enum { GUARD_BYTES = 256, MAX_TENSORS = 2 * MAX_TRIAL_ARRAYS };
/* As a float of any width it is a large finite number, so that it passes for no NaN. */
enum { POISON = 0x7b };

struct block {
    int64_t bytes;
    char *image;          /* What was put there. */
    gpuops_tensor memory; /* Bytes, on the device or the host. */
};

struct session {
    const struct trial *trial;
    gpuops_context *context;
    gpuops_graph *graph;
    gpuops_plan *plan;
    gpuops_runner *runner;
    gpuops_binding bindings[MAX_TENSORS];
    gpuops_plan_options options;
    gpuops_tensor tensors[MAX_TENSORS];
    struct block blocks[MAX_TENSORS];
};

static const char *last_device = "no device";

const char *last_trial_device(void)
{
    return last_device;
}

static const struct array *find_array(const struct array *arrays, const char *name)
{
    for (int i = 0; i < MAX_TRIAL_ARRAYS && arrays[i].name; i++)
        if (!strcmp(arrays[i].name, name))
            return &arrays[i];
    return NULL;
}

const struct array *output_named(const struct outcome *outcome, const char *name)
{
    const struct array *output = find_array(outcome->outputs, name);
    if (!output)
        fail_msg("there is no output \"%s\"; %s", name, outcome->message);
    return output;
}

gpuops_memory test_memory(gpuops_context *context)
{
    gpuops_tensor probe = {.dtype = dtype_info(GPUOPS_U8)->element};
    assert_ok(test_api()->tensor_allocate(context, &probe));
    test_api()->tensor_release(context, &probe);
    return probe.device;
}

static void bind(struct session *session, const struct array *array, const struct array *placed,
                 gpuops_memory memory)
{
    gpuops_binding *binding = &session->bindings[session->options.binding_count++];
    *binding =
        (gpuops_binding){array->name, host_tensor(array), array->weak ? GPUOPS_PORT_WEAK : 0};
    binding->tensor.strides = (int64_t *)placed->strides;
    if (!placed->on_host && !placed->weak && !(session->options.flags & GPUOPS_PLAN_HOST_TENSORS))
        binding->tensor.device = memory;
}

/* Binding an output takes its shape and type, which only inference knows. */
static gpuops_error *bind_outputs(struct session *session, gpuops_memory memory)
{
    gpuops_signature *signature;
    gpuops_error *error = test_api()->graph_infer(session->graph, &session->options, &signature);
    for (size_t i = 0; !error && i < signature->output_count; i++) {
        const struct array *placed =
            find_array(session->trial->outputs, signature->outputs[i].name);
        if (!placed)
            continue;
        struct array *array = test_allocate(sizeof *array);
        const gpuops_tensor *tensor = &signature->outputs[i].tensor;
        *array = (struct array){placed->name, dtype_of_element(tensor->dtype), shape_like(tensor)};
        bind(session, array, placed, memory);
    }
    test_api()->signature_release(signature);
    return error;
}

static gpuops_error *plan_trial(struct session *session, const char *target, uint64_t flags)
{
    const struct trial *trial = session->trial;
    const char *text = json("%s", trial->graph);
    gpuops_error *error =
        test_api()->graph_parse(session->context, text, strlen(text), "graph", &session->graph);
    if (error)
        return error;
    gpuops_plan_options *options = &session->options;
    *options = (gpuops_plan_options){.size = sizeof *options,
                                     .bindings = session->bindings,
                                     .dimensions = trial->dimensions,
                                     .flags = trial->flags | flags,
                                     .target = target,
                                     .tuning = trial->tuning};
    while (options->dimension_count < MAX_TRIAL_ARRAYS &&
           trial->dimensions[options->dimension_count].name)
        options->dimension_count++;
    gpuops_memory memory = {target ? GPUOPS_MEMORY_CUDA : GPUOPS_MEMORY_HOST, 0};
    if (!target && !(options->flags & GPUOPS_PLAN_REFERENCE))
        memory = test_memory(session->context);
    for (int i = 0; i < MAX_TRIAL_ARRAYS && trial->inputs[i].name; i++)
        bind(session, &trial->inputs[i], &trial->inputs[i], memory);
    if (trial->outputs[0].name)
        error = bind_outputs(session, memory);
    return error ? error : test_api()->plan_create(session->graph, options, &session->plan);
}

static void close_session(struct session *session)
{
    test_api()->runner_release(session->runner);
    for (int i = 0; i < MAX_TENSORS; i++) {
        struct block *block = &session->blocks[i];
        if (block->memory.device.type == GPUOPS_MEMORY_HOST)
            free(block->memory.data);
        else
            test_api()->tensor_release(session->context, &block->memory);
        free(block->image);
    }
    test_api()->plan_release(session->plan);
    test_api()->graph_release(session->graph);
}

/* Moves the array's elements into their places in `bytes`, or out of them. */
static void move_elements(const gpuops_tensor *tensor, char *bytes, const struct array *array,
                          bool inwards)
{
    const int64_t item_bytes = tensor->dtype.bits / 8;
    int64_t index[GPUOPS_MAX_RANK] = {0}, place = 0;
    for (int64_t i = 0, count = array_elements(array); i < count; i++) {
        char *inside = bytes + tensor->byte_offset + place * item_bytes;
        char *outside = (char *)array->data + i * item_bytes;
        memcpy(inwards ? inside : outside, inwards ? outside : inside, item_bytes);
        for (int axis = tensor->ndim - 1; axis >= 0; axis--) {
            place += tensor->strides[axis];
            if (++index[axis] < tensor->shape[axis])
                break;
            place -= tensor->strides[axis] * index[axis];
            index[axis] = 0;
        }
    }
}

static void copy_block(struct session *session, struct block *block, char *bytes, bool inwards)
{
    gpuops_tensor host = block->memory;
    host.device = (gpuops_memory){GPUOPS_MEMORY_HOST, 0};
    host.data = bytes;
    assert_ok(test_api()->tensor_copy(session->context, inwards ? &block->memory : &host,
                                      inwards ? &host : &block->memory));
}

static void place_tensor(struct session *session, int slot, const gpuops_tensor *planned,
                         const struct array *placed, bool is_input)
{
    gpuops_tensor *tensor = &session->tensors[slot];
    struct block *block = &session->blocks[slot];
    const int64_t item_bytes = planned->dtype.bits / 8;
    int64_t before = 0, after = item_bytes;
    for (int axis = 0; axis < planned->ndim; axis++) {
        const int64_t reach = planned->strides[axis] * greatest(planned->shape[axis] - 1, 0);
        *(reach < 0 ? &before : &after) += llabs(reach) * item_bytes;
    }
    *tensor = *planned;
    tensor->byte_offset =
        GUARD_BYTES + round_up(before, GUARD_BYTES) + (placed ? placed->offset * item_bytes : 0);
    block->bytes = round_up((int64_t)tensor->byte_offset + after + GUARD_BYTES, GUARD_BYTES);
    block->image = memset(malloc(block->bytes), POISON, block->bytes);
    if (is_input)
        move_elements(tensor, block->image, placed, true);
    block->memory = (gpuops_tensor){.device = tensor->device,
                                    .ndim = 1,
                                    .dtype = dtype_info(GPUOPS_U8)->element,
                                    .shape = &block->bytes};
    if (tensor->device.type == GPUOPS_MEMORY_HOST)
        block->memory.data = aligned_alloc(GUARD_BYTES, block->bytes);
    else
        assert_ok(test_api()->tensor_allocate(session->context, &block->memory));
    tensor->data = block->memory.data;
    copy_block(session, block, block->image, true);
}

/* `output` is NULL for an input. */
static void read_back(struct session *session, int slot, const char *name, struct array *output)
{
    struct block *block = &session->blocks[slot];
    char *now = malloc(block->bytes);
    copy_block(session, block, now, false);
    if (output) {
        move_elements(&session->tensors[slot], now, output, false);
        move_elements(&session->tensors[slot], block->image, output, true);
    }
    const bool intact = !memcmp(now, block->image, block->bytes);
    free(now);
    if (!intact)
        fail_msg("on %s, memory %s \"%s\" was overwritten", last_device,
                 output ? "around the output" : "in or around the input", name);
}

static gpuops_error *run_plan(struct session *session, struct outcome *outcome)
{
    const gpuops_api *api = test_api();
    const struct trial *trial = session->trial;
    const gpuops_signature *signature = api->plan_signature(session->plan);
    const int inputs = (int)signature->input_count, outputs = (int)signature->output_count;
    assert_in_range(outputs, 0, MAX_TRIAL_ARRAYS);
    for (int i = 0; i < inputs; i++) {
        const struct array *input = find_array(trial->inputs, signature->inputs[i].name);
        if (!input)
            fail_msg("the trial has no input \"%s\"", signature->inputs[i].name);
        place_tensor(session, i, &signature->inputs[i].tensor, input, true);
    }
    for (int i = 0; i < outputs; i++)
        place_tensor(session, inputs + i, &signature->outputs[i].tensor,
                     find_array(trial->outputs, signature->outputs[i].name), false);

    gpuops_error *error = api->runner_create(session->plan, NULL, &session->runner);
    for (int run = 0; !error && run < greatest(trial->runs, 1); run++)
        error = api->runner_run(session->runner, session->tensors, session->tensors + inputs);
    if (!error)
        error = api->runner_wait(session->runner);
    if (error && error->status != GPUOPS_NUMBERS_FAILED)
        return error;

    outcome->counters.size = sizeof outcome->counters;
    api->runner_count(session->runner, &outcome->counters);
    outcome->output_count = outputs;
    for (int i = 0; i < inputs; i++)
        read_back(session, i, signature->inputs[i].name, NULL);
    for (int i = 0; i < outputs; i++) {
        outcome->outputs[i] = array_like(signature->outputs[i].name, &signature->outputs[i].tensor);
        read_back(session, inputs + i, signature->outputs[i].name, &outcome->outputs[i]);
    }
    return error;
}

/* With $GPUOPS_TEST_CUBINS, a folder to keep them in, NVRTC must take the trial's kernels too. */
static void compile_for_cuda(const struct trial *trial)
{
    static const char *const targets[] = {"sm_80", "sm_90"};
    const char *folder = getenv("GPUOPS_TEST_CUBINS");
    for (int i = 0; folder && i < COUNT_OF(targets); i++) {
        struct session session = {trial, shared_context("cpu", trial->op_path, folder)};
        gpuops_error *error = plan_trial(&session, targets[i], 0);
        close_session(&session);
        if (error)
            fail_msg("for %s: %s", targets[i], error_message(error));
    }
}

static struct outcome try_with_flags(const char *device, const struct trial *trial, uint64_t flags)
{
    struct session session = {trial,
                              shared_context(device, trial->op_path, getenv("GPUOPS_CACHE_DIR"))};
    struct outcome outcome = {0};
    gpuops_error *error = plan_trial(&session, NULL, flags);
    const bool planned = !error;
    if (planned)
        error = run_plan(&session, &outcome);
    outcome.status = error ? error->status : GPUOPS_OK;
    outcome.message = error_message(error);
    close_session(&session);
    if (planned && strcmp(device, "cpu") != 0 && !(trial->flags & GPUOPS_PLAN_REFERENCE))
        compile_for_cuda(trial);
    return outcome;
}

struct outcome try_trial(const char *device, const struct trial *trial)
{
    last_device = test_format("%s", device);
    return try_with_flags(device, trial, 0);
}

static struct outcome expect_success(struct outcome outcome, const char *device)
{
    if (outcome.status != GPUOPS_OK)
        fail_msg("on %s: %s", device, outcome.message);
    return outcome;
}

struct outcome run_trial(const char *device, const struct trial *trial)
{
    return expect_success(try_trial(device, trial), device);
}

struct outcome run_reference(const struct trial *trial)
{
    return expect_success(try_with_flags("cpu", trial, GPUOPS_PLAN_REFERENCE), "the reference");
}

gpuops_error *inspect_trial(const char *device, const struct trial *trial,
                            void (*inspect)(const gpuops_plan *, void *), void *argument)
{
    const char *target = strncmp(device, "sm_", 3) ? NULL : device;
    struct session session = {trial, shared_context(target ? "cpu" : device, trial->op_path, NULL)};
    gpuops_error *error = plan_trial(&session, target, GPUOPS_PLAN_NO_COMPILE);
    if (!error)
        inspect(session.plan, argument);
    close_session(&session);
    return error;
}
