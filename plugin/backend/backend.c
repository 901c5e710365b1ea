#include "plugin/backend/backend.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct device_entry *device_list_add(struct device_list *list, const struct backend *backend)
{
    if (list->count >= MAX_DEVICES - 1)
        return NULL;
    struct device_entry *entry = &list->entries[list->count];
    const bool follows = list->count > 0 && entry[-1].backend == backend;
    *entry =
        (struct device_entry){.backend = backend, .number = follows ? entry[-1].number + 1 : 0};
    snprintf(entry->name, sizeof entry->name, "%s:%d", backend->kind, entry->number);
    list->count++;
    return entry;
}

gpuops_status load_symbols(const char *library, const struct symbol *symbols, size_t count,
                           void *table, struct error *error)
{
    /* Drivers start threads and register exit handlers, so they must never be unloaded. */
    void *handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!handle)
        return FAIL(error, GPUOPS_DEVICE_FAILED, NULL, "%s", dlerror());
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(handle, symbols[i].name);
        if (!function)
            return FAIL(error, GPUOPS_DEVICE_FAILED, NULL, "%s is too old: it lacks %s", library,
                        symbols[i].name);
        memcpy((char *)table + symbols[i].offset, &function, sizeof function);
    }
    return GPUOPS_OK;
}

/* Puts a log on one line. */
static const char *squeeze(char *log)
{
    char *end = log;
    for (const char *next = log; *next; next++) {
        if (!isspace((unsigned char)*next))
            *end++ = *next;
        else if (end > log && end[-1] != ' ')
            *end++ = ' ';
    }
    *end = '\0';
    return log;
}

gpuops_status compiler_failed(const char *compiler, char *log, struct error *error)
{
    return FAIL(error, GPUOPS_DEVICE_FAILED, NULL, "%s could not compile the kernel: %s", compiler,
                log && *log ? squeeze(log) : "it left no log");
}

gpuops_status bytes_allocate(struct bytes *bytes, size_t count, struct error *error)
{
    *bytes = (struct bytes){calloc(count + 1, 1), count};
    return bytes->data ? GPUOPS_OK : OUT_OF_HOST_MEMORY(error);
}
