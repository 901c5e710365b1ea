#include "plugin/backend/devices.h"

#include "plugin/base/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if !HAVE_CUDA
static gpuops_status cuda_was_left_out(struct error *error)
{
    return FAIL(error, GPUOPS_DEVICE_FAILED, NULL, "gpuops was built without the CUDA Toolkit");
}

static gpuops_status list_no_cuda(struct device_list *list, struct error *error)
{
    (void)list;
    return cuda_was_left_out(error);
}

const struct backend cuda_backend = {.kind = "cuda", .list = list_no_cuda};

gpuops_status target_open(const gpuops_target *target, struct device **device, struct error *error)
{
    (void)target, (void)device;
    return cuda_was_left_out(error);
}
#endif

static const struct backend *const backends[] = {&cuda_backend, &opencl_backend};
static const struct device_entry cpu = {.name = "cpu", .description = "the host's processors"};

const char *device_kind(const struct device_entry *entry)
{
    return entry->backend ? entry->backend->kind : cpu.name;
}

void devices_list(struct device_list *list)
{
    struct error ignored;
    list->count = 0;
    for (int i = 0; i < COUNT_OF(backends); i++)
        backends[i]->list(list, &ignored);
    list->entries[list->count++] = cpu;
}

static const struct device_entry *first_gpu(const struct device_list *list)
{
    for (int i = 0; i < list->count; i++)
        if (list->entries[i].is_gpu)
            return &list->entries[i];
    return NULL;
}

static struct device_entry choose_best(void)
{
    for (int i = 0; i < COUNT_OF(backends); i++) {
        struct device_list list = {0};
        struct error ignored;
        backends[i]->list(&list, &ignored);
        if (first_gpu(&list))
            return *first_gpu(&list);
    }
    return cpu;
}

/* `wanted` is empty, a number or part of a description. A number that is no device's is tried as a
 * name only if it is as long as a model number. */
static const struct device_entry *find_entry(const struct device_list *list, const char *wanted)
{
    if (!*wanted)
        return first_gpu(list) ? first_gpu(list) : list->count ? list->entries : NULL;
    const size_t digits = strspn(wanted, "0123456789");
    const bool is_number = digits <= 2 && !wanted[digits];
    for (int i = 0; i < list->count; i++) {
        const struct device_entry *entry = &list->entries[i];
        if (is_number ? entry->number == strtol(wanted, NULL, 10)
                      : strcasestr(entry->description, wanted) != NULL)
            return entry;
    }
    return NULL;
}

static gpuops_status refuse_device(gpuops_status status, const char *request, const char *fact,
                                   struct error *error)
{
    struct device_list list;
    devices_list(&list);
    char present[2048];
    size_t length = 0;
    for (int i = 0; i < list.count && length < sizeof present; i++)
        length += snprintf(present + length, sizeof present - length, "%s%s (%s)", i ? ", " : "",
                           list.entries[i].name, list.entries[i].description);
    return FAIL(error, status, NULL, "device \"%.80s\" %s; the devices present are %s", request,
                fact, present);
}

static gpuops_status choose_from(const struct backend *backend, const char *request,
                                 const char *wanted, struct device_entry *entry,
                                 struct error *error)
{
    struct device_list list = {0};
    char fact[512] = "is not present";
    if (backend->list(&list, error) != GPUOPS_OK)
        snprintf(fact, sizeof fact, "is not present (%.400s)", error->cause);
    const struct device_entry *found = find_entry(&list, wanted);
    if (!found)
        return refuse_device(GPUOPS_DEVICE_FAILED, request, fact, error);
    *entry = *found;
    return GPUOPS_OK;
}

gpuops_status devices_choose(const char *request, struct device_entry *entry, struct error *error)
{
    if (!strcmp(request, "auto") || !strcmp(request, cpu.name)) {
        *entry = strcmp(request, "auto") ? cpu : choose_best();
        return GPUOPS_OK;
    }
    for (int i = 0; i < COUNT_OF(backends); i++) {
        const size_t length = strlen(backends[i]->kind);
        if (strncmp(request, backends[i]->kind, length) != 0)
            continue;
        const char *rest = request + length;
        if (!*rest || (*rest == ':' && rest[1]))
            return choose_from(backends[i], request, *rest ? rest + 1 : rest, entry, error);
    }
    return refuse_device(GPUOPS_INVALID, request,
                         "is none of auto, cuda[:N], opencl[:N or part of a name] and cpu", error);
}

gpuops_status device_buffer(struct device *device, size_t bytes, const void *contents,
                            uint8_t value, void **buffer, struct error *error)
{
    if (!bytes)
        return GPUOPS_OK;
    const struct backend *backend = device->backend;
    const struct queue queue = {.device = device, .handle = device->queue};
    TRY(backend->allocate(device, bytes, buffer, error));
    const struct address from = {.buffer = (void *)contents, .on_host = true};
    TRY(contents ? backend->copy(&queue, (struct address){.buffer = *buffer}, from, bytes, error)
                 : backend->fill(&queue, *buffer, value, bytes, error));
    return backend->wait(&queue, error);
}
