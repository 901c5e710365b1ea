#include "plugin/context.h"

#include "plugin/backend/devices.h"
#include "plugin/builtin.h"
#include "plugin/registry/json.h"

#include <stdlib.h>
#include <string.h>

gpuops_memory context_memory(const gpuops_context *context)
{
    return context->cache.device ? context->cache.device->memory : HOST_MEMORY;
}

gpuops_status context_guard(const gpuops_context *context, struct arena *arena,
                            gpuops_status (*work)(void *, struct error *), void *argument,
                            struct error *error)
{
    locale_t hosts = uselocale(context->plain_locale);
    const gpuops_status status = arena_guard(arena, work, argument, error);
    uselocale(hosts);
    return status;
}

struct writing {
    text_writer *write;
    const void *subject;
    int topic;
    struct text text;
    char **result;
};

static gpuops_status write_text(void *argument, struct error *error)
{
    struct writing *writing = argument;
    TRY(writing->write(writing->subject, writing->topic, &writing->text, error));
    *writing->result = strdup(text_string(&writing->text));
    return *writing->result ? GPUOPS_OK : OUT_OF_HOST_MEMORY(error);
}

gpuops_error *context_write_text(const gpuops_context *context, text_writer *write,
                                 const void *subject, int topic, char **result)
{
    struct arena arena = {0};
    struct writing writing = {write, subject, topic, {.arena = &arena}, result};
    struct error error;
    *result = NULL;
    const gpuops_status status = context_guard(context, &arena, write_text, &writing, &error);
    arena_release(&arena);
    return api_result(status, &error);
}

static const char *find_cache_directory(struct arena *arena, const char *given)
{
    const char *chosen = given ? given : secure_getenv("GPUOPS_CACHE_DIR");
    const char *caches = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    if (chosen)
        return arena_format(arena, "%s", chosen);
    if (caches && *caches == '/')
        return arena_format(arena, "%s/gpuops", caches);
    return home && *home == '/' ? arena_format(arena, "%s/.cache/gpuops", home) : "";
}

struct opening {
    gpuops_context *context;
    const gpuops_context_options *given;
};

static gpuops_status open_context(void *argument, struct error *error)
{
    const struct opening *opening = argument;
    gpuops_context *context = opening->context;
    gpuops_context_options options;
    TRY(read_options(&options, sizeof options, opening->given, "gpuops_context_options", error));
    context->cache = CACHE_IN(find_cache_directory(&context->arena, options.cache_directory));
    TRY(registry_create(&builtin_module, builtin_manifests,
                        options.op_path ? options.op_path : secure_getenv("GPUOPS_OP_PATH"),
                        &context->registry, error));

    if (options.opencl_queue && options.device)
        return REFUSE(error, "gpuops_context_options",
                      "give a device or an opencl_queue, not both");
    const char *device = options.device ? options.device : secure_getenv("GPUOPS_DEVICE");
    TRY(options.opencl_queue
            ? opencl_entry_of_queue(options.opencl_queue, &context->entry, error)
            : devices_choose(device && *device ? device : "auto", &context->entry, error));
    const struct backend *backend = context->entry.backend;
    return backend ? backend->open(&context->entry, &context->cache.device, error) : GPUOPS_OK;
}

gpuops_error *api_context_create(const gpuops_context_options *options, gpuops_context **result)
{
    if (!result)
        return api_null_argument("context_create");
    *result = NULL;
    struct error error;
    gpuops_context *context = calloc(1, sizeof *context);
    if (!context)
        return api_result(OUT_OF_HOST_MEMORY(&error), &error);
    context->plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    struct opening opening = {context, options};
    const gpuops_status status =
        context->plain_locale
            ? context_guard(context, &context->arena, open_context, &opening, &error)
            : OUT_OF_HOST_MEMORY(&error);
    if (status == GPUOPS_OK)
        *result = context;
    else
        api_context_release(context);
    return api_result(status, &error);
}

void api_context_release(gpuops_context *context)
{
    if (!context)
        return;
    cache_close(&context->cache);
    registry_release(context->registry);
    if (context->plain_locale)
        freelocale(context->plain_locale);
    arena_release(&context->arena);
    free(context);
}

gpuops_error *api_stream_capture(gpuops_context *context, void *stream, uint64_t *capture)
{
    if (!context || !capture)
        return api_null_argument("stream_capture");
    *capture = 0;
    struct device *device = context->cache.device;
    if (!device)
        return NULL;
    struct error error;
    bool switched;
    gpuops_status status = device->backend->enter(device, &switched, &error);
    if (status == GPUOPS_OK) {
        const struct queue queue = {.device = device, .handle = stream};
        status = device->backend->capture(&queue, capture, &error);
        device->backend->leave(device, switched);
    }
    return api_result(status, &error);
}

static void write_device(struct text *json, const struct device_entry *entry)
{
    text_add(json, "{\"name\": \"%s\", \"kind\": \"%s\", \"description\": ", entry->name,
             device_kind(entry));
    json_write_string(json, entry->description);
    text_add(json, "}");
}

static void write_devices(struct text *json)
{
    struct device_list *list = NEW(json->arena, struct device_list);
    devices_list(list);
    for (int i = 0; i < list->count; i++) {
        text_add(json, "%s", i ? ", " : "[");
        write_device(json, &list->entries[i]);
    }
    text_add(json, "]");
}

static gpuops_status write_topic(const void *subject, int topic, struct text *json,
                                 struct error *error)
{
    const gpuops_context *context = subject;
    if (topic == GPUOPS_TOPIC_DEVICE)
        write_device(json, &context->entry);
    else if (topic == GPUOPS_TOPIC_DEVICES)
        write_devices(json);
    else if (topic == GPUOPS_TOPIC_OPS)
        registry_describe(context->registry, json);
    else if (topic == GPUOPS_TOPIC_SCHEMA)
        registry_schema(context->registry, json);
    else
        return REFUSE(error, "context_describe", "there is no topic %d", topic);
    return GPUOPS_OK;
}

gpuops_error *api_context_describe(gpuops_context *context, gpuops_topic topic, char **json)
{
    if (!context || !json)
        return api_null_argument("context_describe");
    return context_write_text(context, write_topic, context, (int)topic, json);
}
