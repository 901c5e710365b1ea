#include "host-sim/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SONAME "libgpuops.so.1"
_Static_assert(GPUOPS_ABI_MAJOR == 1, "the soname carries the major version");

const gpuops_api *api;
static gpuops_context *context_for_casts;

static void find_library(char path[PATH_MAX])
{
    static const char *const places[] = {SONAME, "libgpuops.so", ("../lib/" SONAME)};
    char program[PATH_MAX];
    const char *folder = realpath("/proc/self/exe", program) ? dirname(program) : NULL;
    for (size_t i = 0; folder && i < sizeof places / sizeof *places; i++)
        if (snprintf(path, PATH_MAX, "%s/%s", folder, places[i]) < PATH_MAX && !access(path, F_OK))
            return;
    snprintf(path, PATH_MAX, SONAME);
}

enum status library_open(const char *path)
{
    char found[PATH_MAX];
    if (!path)
        find_library(found);
    else if (!realpath(path, found))
        return FAIL(BAD_INPUT, "%s: %s", path, strerror(errno));
    void *handle = dlopen(found, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return FAIL(BAD_INPUT, "%s; give the library's path with --plugin", dlerror());
    gpuops_get_api_function *get_api = (gpuops_get_api_function *)dlsym(handle, "gpuops_get_api");
    if (!get_api)
        return FAIL(BAD_INPUT, "%s: not libgpuops: it does not export gpuops_get_api", found);
    api = get_api(GPUOPS_ABI_MAJOR, GPUOPS_ABI_MINOR);
    if (!api)
        return FAIL(BAD_INPUT, "%s: does not offer ABI %d.%d; use the gpuops-sim that came with it",
                    found, GPUOPS_ABI_MAJOR, GPUOPS_ABI_MINOR);
    return open_context("cpu", "", &context_for_casts);
}

void library_close(void)
{
    if (api)
        api->context_release(context_for_casts);
}

gpuops_context *cast_context(void)
{
    return context_for_casts;
}

enum status adopt_error(gpuops_error *error)
{
    if (!error)
        return SUCCESS;
    const gpuops_status status = error->status;
    record_failure("%s", error->message);
    api->error_release(error);
    if (status == GPUOPS_NUMBERS_FAILED)
        return WRONG_NUMBERS;
    return status == GPUOPS_INVALID ? BAD_INPUT : DEVICE_TROUBLE;
}

enum status adopt_json(char *text, cJSON **json)
{
    *json = cJSON_Parse(text);
    api->text_release(text);
    return *json ? SUCCESS : FAIL(DEVICE_TROUBLE, "the library's answer is not JSON");
}

enum status open_context(const char *device, const char *op_path, gpuops_context **context)
{
    const gpuops_context_options options = {
        .size = sizeof options, .device = device, .op_path = op_path};
    return adopt_error(api->context_create(&options, context));
}

enum status describe(gpuops_context *context, gpuops_topic topic, cJSON **json)
{
    char *text = NULL;
    CALL(api->context_describe(context, topic, &text));
    return adopt_json(text, json);
}

enum status parse_map_graph(gpuops_context *context, const char *expression, const char *dtype,
                            gpuops_graph **graph)
{
    char text[256];
    snprintf(text, sizeof text,
             "{\"gpuops\": 1, \"inputs\": {\"x\": {}}, \"outputs\": [\"y\"], \"nodes\": "
             "[{\"op\": \"map\", \"expr\": \"%s\", \"dtype\": \"%s\", \"out\": \"y\"}]}",
             expression, dtype);
    return adopt_error(api->graph_parse(context, text, strlen(text), "gpuops-sim", graph));
}
