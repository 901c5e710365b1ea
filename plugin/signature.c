#include "plugin/signature.h"

#include "plugin/backend/devices.h"
#include "plugin/base/types.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    KNOWN_FLAGS = GPUOPS_PLAN_NO_FUSE | GPUOPS_PLAN_HOST_TENSORS | GPUOPS_PLAN_REFERENCE |
                  GPUOPS_PLAN_NO_COMPILE
};

static gpuops_status choose_target(struct signature *signature, struct error *error)
{
    const gpuops_plan_options *options = &signature->options;
    const struct device *device = signature->graph->context->cache.device;
    const bool reference = options->flags & GPUOPS_PLAN_REFERENCE;
    signature->memory = HOST_MEMORY;
    if (options->target && reference)
        return REFUSE(error, NULL, "the reference runs on cpu, so it takes no target");
    if (options->target) {
        signature->memory = (gpuops_memory){GPUOPS_MEMORY_CUDA, 0};
        return target_named(options->target, &signature->target, error);
    }
    if (device && !reference) {
        signature->memory = device->memory;
        signature->target = device->target;
    }
    return GPUOPS_OK;
}

static gpuops_binding bind(struct arena *arena, const struct terminal *terminal)
{
    const struct value *value = terminal->value;
    const int rank = value->shape.rank;
    return (gpuops_binding){
        .name = arena_format(arena, "%s", terminal->name),
        .tensor = {.device = terminal->memory,
                   .ndim = rank,
                   .dtype = dtype_info(value->dtype)->element,
                   .shape = arena_copy(arena, value->shape.extents, rank, sizeof(int64_t)),
                   .strides = arena_copy(arena, terminal->strides, rank, sizeof(int64_t))},
        .flags =
            (value->weak ? GPUOPS_PORT_WEAK : 0) | (terminal->constant ? GPUOPS_PORT_CONSTANT : 0)};
}

static gpuops_status infer(void *argument, struct error *error)
{
    struct signature *signature = argument;
    struct arena *arena = &signature->arena;
    gpuops_plan_options *options = &signature->options;
    if (options->tuning)
        options->tuning = arena_format(arena, "%s", options->tuning);
    const bool on_host = options->flags & GPUOPS_PLAN_HOST_TENSORS;
    TRY(graph_infer(arena, signature->graph->graph, options,
                    on_host ? HOST_MEMORY : signature->memory, &signature->typed, error));

    const struct typed_graph *typed = signature->typed;
    const int inputs = typed->inputs.count, outputs = typed->outputs.count;
    gpuops_binding *bindings = NEW_ARRAY(arena, gpuops_binding, inputs + outputs);
    for (int i = 0; i < inputs; i++)
        bindings[i] = bind(arena, &typed->inputs.items[i]);
    for (int i = 0; i < outputs; i++) {
        bindings[inputs + i] = bind(arena, &typed->outputs.items[i]);
        bindings[inputs + i].flags = 0;
    }
    signature->seen =
        (gpuops_signature){sizeof signature->seen, inputs, outputs, bindings, bindings + inputs};
    return GPUOPS_OK;
}

gpuops_status signature_infer(struct signature *signature, const gpuops_plan_options *given,
                              struct error *error)
{
    static const char type[] = "gpuops_plan_options";
    gpuops_plan_options *options = &signature->options;
    TRY(read_options(options, sizeof *options, given, type, error));
    if (options->flags & ~(uint64_t)KNOWN_FLAGS)
        return REFUSE(error, type, "unknown flags %#" PRIx64,
                      options->flags & ~(uint64_t)KNOWN_FLAGS);
    if ((options->binding_count && !options->bindings) ||
        (options->dimension_count && !options->dimensions))
        return REFUSE(error, type, "it counts bindings or dimensions, but their array is NULL");
    TRY(choose_target(signature, error));
    return context_guard(signature->graph->context, &signature->arena, infer, signature, error);
}

gpuops_error *api_graph_infer(const gpuops_graph *graph, const gpuops_plan_options *options,
                              gpuops_signature **result)
{
    if (!graph || !result)
        return api_null_argument("graph_infer");
    *result = NULL;
    struct error error;
    struct signature *signature = calloc(1, sizeof *signature);
    if (!signature)
        return api_result(OUT_OF_HOST_MEMORY(&error), &error);
    signature->graph = graph;
    const gpuops_status status = signature_infer(signature, options, &error);
    if (status == GPUOPS_OK)
        *result = &signature->seen;
    else
        api_signature_release(&signature->seen);
    return api_result(status, &error);
}

void api_signature_release(gpuops_signature *signature)
{
    if (signature)
        arena_release(&((struct signature *)signature)->arena);
    free(signature);
}
