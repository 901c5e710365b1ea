#include "plugin/backend/cuda_compiler.h"

#include "plugin/backend/devices.h"
#include "plugin/base/arena.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define SYMBOL(name) {#name, offsetof(struct nvrtc, name)},
static const struct symbol symbols[] = {NVRTC_FUNCTIONS(SYMBOL)};

gpuops_status toolkit_load(const char *name, const char *file, int newest_major,
                           const struct symbol *wanted, size_t count, void *table,
                           struct error *error)
{
    static const char *const folders[] = {"", CUDA_LIBRARY_DIRECTORY "/"};
    for (int major = newest_major; major >= OLDEST_CUDA; major--) {
        for (int i = 0; i < COUNT_OF(folders); i++) {
            char path[sizeof CUDA_LIBRARY_DIRECTORY + 32];
            snprintf(path, sizeof path, "%s%s.so.%d", folders[i], file, major);
            if (load_symbols(path, wanted, count, table, error) == GPUOPS_OK)
                return GPUOPS_OK;
        }
    }
    return FAIL(error, GPUOPS_DEVICE_FAILED, NULL,
                "%s was not found: put the folder of %s.so.%d on LD_LIBRARY_PATH", name, file,
                newest_major);
}

gpuops_status nvrtc_load(struct nvrtc *nvrtc, int newest_major, struct error *error)
{
    return toolkit_load("NVRTC", "libnvrtc", newest_major, symbols, COUNT_OF(symbols), nvrtc,
                        error);
}

gpuops_status nvrtc_attach(struct nvrtc_device *device, int newest_major, struct error *error)
{
    TRY(nvrtc_load(&device->nvrtc, newest_major, error));
    int major = 0, minor = 0;
    device->nvrtc.nvrtcVersion(&major, &minor);
    device->has_own_cache = major > 12 || minor >= 9;
    /* NVRTC does not tell its patch level, so the size of its file stands for that. */
    Dl_info library;
    struct stat file = {0};
    if (dladdr((void *)device->nvrtc.nvrtcVersion, &library))
        stat(library.dli_fname, &file);
    snprintf(device->device.compiler, sizeof device->device.compiler, "sm_%d, NVRTC %d.%d (%lld)",
             device->device.target.architecture, major, minor, (long long)file.st_size);
    return GPUOPS_OK;
}

static gpuops_status check(const struct nvrtc *nvrtc, nvrtcResult result, struct error *error)
{
    if (result == NVRTC_SUCCESS)
        return GPUOPS_OK;
    if (result == NVRTC_ERROR_OUT_OF_MEMORY)
        return OUT_OF_HOST_MEMORY(error);
    return FAIL(error, GPUOPS_DEVICE_FAILED, NULL, "NVRTC failed: %s",
                nvrtc->nvrtcGetErrorString(result));
}

/* The log, the cubin and the PTX are all read in the same way. */
static gpuops_status fetch(const struct nvrtc *nvrtc, nvrtcProgram program,
                           nvrtcResult (*get_size)(nvrtcProgram, size_t *),
                           nvrtcResult (*get)(nvrtcProgram, char *), struct bytes *bytes,
                           struct error *error)
{
    size_t count = 0;
    TRY(check(nvrtc, get_size(program, &count), error));
    TRY(bytes_allocate(bytes, count, error));
    return check(nvrtc, get(program, bytes->data), error);
}

static gpuops_status build(const struct nvrtc_device *device, nvrtcProgram program,
                           const struct recipe *recipe, struct error *error)
{
    const struct nvrtc *nvrtc = &device->nvrtc;
    char architecture[48];
    snprintf(architecture, sizeof architecture, "--gpu-architecture=sm_%d",
             device->device.target.architecture);
    const char *options[5] = {architecture, "--disable-warnings"};
    int count = 2;
    /* That cache would start the driver, even for a named target, and keep each kernel twice. */
    if (device->has_own_cache)
        options[count++] = "--no-cache";
    if (recipe->fast_math)
        options[count++] = "--use_fast_math";
    options[count++] = recipe->contract ? "--fmad=true" : "--fmad=false";

    const nvrtcResult result = nvrtc->nvrtcCompileProgram(program, count, options);
    if (result == NVRTC_SUCCESS || result == NVRTC_ERROR_OUT_OF_MEMORY)
        return check(nvrtc, result, error);
    struct bytes log = {0};
    fetch(nvrtc, program, nvrtc->nvrtcGetProgramLogSize, nvrtc->nvrtcGetProgramLog, &log, error);
    const gpuops_status status = compiler_failed("NVRTC", log.data, error);
    free(log.data);
    return status;
}

static gpuops_status translate(const struct device *device, const struct recipe *recipe,
                               bool to_ptx, struct bytes *result, struct error *error)
{
    const struct nvrtc_device *owner = (const struct nvrtc_device *)device;
    const struct nvrtc *nvrtc = &owner->nvrtc;
    nvrtcProgram program;
    TRY(check(nvrtc, nvrtc->nvrtcCreateProgram(&program, recipe->source, "kernel", 0, NULL, NULL),
              error));
    gpuops_status status = build(owner, program, recipe, error);
    if (status == GPUOPS_OK)
        status = fetch(nvrtc, program, to_ptx ? nvrtc->nvrtcGetPTXSize : nvrtc->nvrtcGetCUBINSize,
                       to_ptx ? nvrtc->nvrtcGetPTX : nvrtc->nvrtcGetCUBIN, result, error);
    nvrtc->nvrtcDestroyProgram(&program);
    return status;
}

gpuops_status nvrtc_write_ptx(struct device *device, const struct recipe *recipe, struct bytes *ptx,
                              struct error *error)
{
    return translate(device, recipe, true, ptx, error);
}

gpuops_status nvrtc_compile(struct device *device, const struct recipe *recipe, void **program,
                            struct bytes *binary, struct error *error)
{
    struct bytes own = {0};
    struct bytes *cubin = binary ? binary : &own;
    gpuops_status status = translate(device, recipe, false, cubin, error);
    if (status == GPUOPS_OK)
        status = device->backend->load(device, recipe, cubin, program, error);
    free(own.data);
    return status;
}

/* ---- A card that is not there: kernels compile, and load into nothing. ---- */

static gpuops_status load_nothing(struct device *device, const struct recipe *recipe,
                                  const struct bytes *binary, void **program, struct error *error)
{
    (void)device, (void)recipe, (void)binary, (void)error;
    *program = NULL;
    return GPUOPS_OK;
}

static void unload_nothing(struct device *device, void *program)
{
    (void)device, (void)program;
}

static void close_target(struct device *device)
{
    free(device);
}

static const struct backend target_backend = {.kind = "cuda",
                                              .close = close_target,
                                              .compile = nvrtc_compile,
                                              .load = load_nothing,
                                              .unload = unload_nothing,
                                              .write_ptx = nvrtc_write_ptx};

gpuops_status target_open(const gpuops_target *target, struct device **device, struct error *error)
{
    struct nvrtc_device *opened = calloc(1, sizeof *opened);
    if (!opened)
        return OUT_OF_HOST_MEMORY(error);
    opened->device = (struct device){.backend = &target_backend, .target = *target};
    *device = &opened->device;
    return nvrtc_attach(opened, NEWEST_CUDA, error);
}
