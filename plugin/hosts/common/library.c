/* Errors, contexts and graphs, as the adapters want them. */
#include "plugin/hosts/common/dispatch.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct opened_context {
    struct opened_context *next;
    gpuops_context *context;
    bool is_gpu;
    size_t length;
    char device[];
};

bool fail(struct fault *fault, gpuops_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fault->status = status;
    vsnprintf(fault->message, sizeof fault->message, format, arguments);
    va_end(arguments);
    return false;
}

bool succeeded(const struct dispatcher *dispatcher, gpuops_error *error, struct fault *fault)
{
    if (!error)
        return true;
    fail(fault, error->status, "%s", error->message);
    dispatcher->api->error_release(error);
    return false;
}

static bool open_context(struct dispatcher *dispatcher, struct opened_context *opened,
                         struct fault *fault)
{
    if (!dispatcher->api)
        dispatcher->api = gpuops_get_api(GPUOPS_ABI_MAJOR, GPUOPS_ABI_MINOR);
    const gpuops_api *api = dispatcher->api;
    if (!api)
        return fail(fault, GPUOPS_INVALID, "libgpuops.so is older than this adapter; update it");
    const char *device = opened->length ? opened->device : getenv("GPUOPS_DEVICE");
    if (dispatcher->lost_gpu && !(device && !strcmp(device, "cpu")))
        return fail(fault, GPUOPS_DEVICE_FAILED,
                    "a process cannot use CUDA or OpenCL after a fork from one that did; start "
                    "it with \"spawn\", or use the device \"cpu\"");
    const gpuops_context_options options = {.size = sizeof options, .device = device};
    char *description = NULL;
    if (!succeeded(dispatcher, api->context_create(&options, &opened->context), fault) ||
        !succeeded(dispatcher,
                   api->context_describe(opened->context, GPUOPS_TOPIC_DEVICE, &description),
                   fault)) {
        api->context_release(opened->context);
        return false;
    }
    cJSON *facts = cJSON_Parse(description);
    const char *kind = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(facts, "kind"));
    opened->is_gpu = !kind || strcmp(kind, "cpu") != 0;
    cJSON_Delete(facts);
    api->text_release(description);
    return true;
}

static struct opened_context *find_context(struct dispatcher *dispatcher, struct span device,
                                           struct fault *fault)
{
    for (struct opened_context *known = dispatcher->contexts; known; known = known->next)
        if (known->length == device.length && !memcmp(known->device, device.text, device.length))
            return known;
    struct opened_context *opened = calloc(1, sizeof *opened + device.length + 1);
    if (!opened) {
        fail(fault, GPUOPS_OUT_OF_MEMORY, "out of host memory");
        return NULL;
    }
    *opened = (struct opened_context){.next = dispatcher->contexts, .length = device.length};
    memcpy(opened->device, device.text, device.length);
    if (open_context(dispatcher, opened, fault))
        return dispatcher->contexts = opened;
    free(opened);
    return NULL;
}

bool dispatch_context(struct dispatcher *dispatcher, struct span device, gpuops_context **context,
                      struct fault *fault)
{
    pthread_mutex_lock(&dispatcher->lock);
    const struct opened_context *opened = find_context(dispatcher, device, fault);
    pthread_mutex_unlock(&dispatcher->lock);
    *context = opened ? opened->context : NULL;
    return opened;
}

void dispatch_close_contexts(struct dispatcher *dispatcher)
{
    while (dispatcher->contexts) {
        struct opened_context *opened = dispatcher->contexts;
        dispatcher->contexts = opened->next;
        dispatcher->api->context_release(opened->context);
        free(opened);
    }
}

bool dispatch_has_gpu(const struct dispatcher *dispatcher)
{
    const struct opened_context *opened = dispatcher->contexts;
    while (opened && !opened->is_gpu)
        opened = opened->next;
    return opened;
}

bool dispatch_parse(struct dispatcher *dispatcher, const struct call *call, struct parsed *parsed,
                    struct fault *fault)
{
    *parsed = (struct parsed){0};
    gpuops_context *context;
    if (!dispatch_context(dispatcher, call->device, &context, fault))
        return false;
    const gpuops_api *api = dispatcher->api;
    char name[256], *ports;
    snprintf(name, sizeof name, "%.*s", (int)call->name.length, call->name.text);
    gpuops_error *error =
        api->graph_parse(context, call->graph.text, call->graph.length, name, &parsed->graph);
    if (!succeeded(dispatcher, error ? error : api->graph_describe(parsed->graph, &ports), fault))
        return false;
    /* cJSON writes a global whenever it parses. */
    pthread_mutex_lock(&dispatcher->lock);
    parsed->ports = cJSON_Parse(ports);
    pthread_mutex_unlock(&dispatcher->lock);
    api->text_release(ports);
    return parsed->ports || fail(fault, GPUOPS_OUT_OF_MEMORY, "out of host memory");
}

void parsed_release(const struct dispatcher *dispatcher, struct parsed *parsed)
{
    if (parsed->graph)
        dispatcher->api->graph_release(parsed->graph);
    cJSON_Delete(parsed->ports);
    *parsed = (struct parsed){0};
}

bool parsed_options(const struct parsed *parsed, const struct call *call,
                    gpuops_plan_options *options, struct fault *fault)
{
    const cJSON *inputs = cJSON_GetObjectItemCaseSensitive(parsed->ports, "inputs"), *input;
    if ((size_t)cJSON_GetArraySize(inputs) != call->input_count)
        return fail(fault, GPUOPS_INVALID, "%.*s: the graph has %d inputs, and the call has %zu",
                    (int)call->name.length, call->name.text, cJSON_GetArraySize(inputs),
                    call->input_count);
    gpuops_binding *binding = call->inputs;
    cJSON_ArrayForEach (input, inputs)
        binding++->name = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(input, "name"));
    *options = (gpuops_plan_options){.size = sizeof *options,
                                     .binding_count = call->input_count,
                                     .bindings = call->inputs,
                                     .flags = call->on_host ? GPUOPS_PLAN_HOST_TENSORS : 0};
    return true;
}
