#include "plugin/api.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPTION_BYTES = 4096 };

static const gpuops_error out_of_memory = {sizeof out_of_memory, GPUOPS_OUT_OF_MEMORY, "",
                                           "out of host memory"};

struct error_object {
    gpuops_error seen;
    char place[sizeof((struct error *)0)->place];
    char message[sizeof(struct error)];
};

static void keep_to_one_line(char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == '\x7f')
            *text = ' ';
}

gpuops_error *api_result(gpuops_status status, const struct error *error)
{
    if (status == GPUOPS_OK)
        return NULL;
    struct error_object *object = malloc(sizeof *object);
    if (!object)
        return (gpuops_error *)&out_of_memory;
    object->seen = (gpuops_error){sizeof object->seen, status, object->place, object->message};
    snprintf(object->place, sizeof object->place, "%s", error->place);
    snprintf(object->message, sizeof object->message, "%s%s%s", error->place,
             *error->place ? ": " : "", error->cause);
    keep_to_one_line(object->place);
    keep_to_one_line(object->message);
    return &object->seen;
}

gpuops_error *api_null_argument(const char *slot)
{
    struct error error;
    return api_result(REFUSE(&error, slot, "an argument that it needs is NULL"), &error);
}

void api_error_release(gpuops_error *error)
{
    if (error != &out_of_memory)
        free(error);
}

void api_text_release(char *text)
{
    free(text);
}

gpuops_status read_options(void *options, size_t bytes, const void *given, const char *type,
                           struct error *error)
{
    memset(options, 0, bytes);
    *(size_t *)options = bytes;
    if (!given)
        return GPUOPS_OK;
    const size_t size = *(const size_t *)given;
    if (size == 0 || size % sizeof(size_t) || size > MAX_OPTION_BYTES)
        return REFUSE(error, type, "its size is %zu; set it to sizeof(%s)", size, type);
    for (size_t i = bytes; i < size; i++)
        if (((const char *)given)[i])
            return REFUSE(error, type, "it sets a field that gpuops %s lacks; update the library",
                          GPUOPS_VERSION);
    memcpy((size_t *)options + 1, (const size_t *)given + 1,
           (size < bytes ? size : bytes) - sizeof size);
    return GPUOPS_OK;
}

__attribute__((visibility("default"))) const gpuops_api *gpuops_get_api(uint32_t major,
                                                                        uint32_t minor)
{
#define FILL_SLOT(name) .name = api_##name,
    static const gpuops_api api = {.size = sizeof api,
                                   .abi_major = GPUOPS_ABI_MAJOR,
                                   .abi_minor = GPUOPS_ABI_MINOR,
                                   .version = GPUOPS_VERSION,
                                   API_SLOTS(FILL_SLOT)};
    return major == api.abi_major && minor <= api.abi_minor ? &api : NULL;
}
