/* Finds CUDA cards, and opens their primary contexts. */
#include "plugin/backend/cuda_driver.h"

#include "plugin/backend/devices.h"
#include "plugin/base/types.h"

#include <stdlib.h>

#define SYMBOL(name, suffix) {#name suffix, offsetof(struct cuda_driver, name)},
static const struct symbol symbols[] = {DRIVER_FUNCTIONS(SYMBOL)};

gpuops_status cuda_failed(const struct cuda_driver *driver, CUresult result, const char *function,
                          struct error *error)
{
    const char *text = NULL;
    driver->cuGetErrorString(result, &text);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return FAIL(error, GPUOPS_OUT_OF_MEMORY, NULL, "CUDA is out of memory in %s", function);
    return FAIL(error, GPUOPS_DEVICE_FAILED, NULL, "%s failed: %s (CUDA error %d)", function,
                text ? text : "unknown cause", (int)result);
}

static gpuops_status load_driver(struct cuda_driver *driver, struct error *error)
{
    TRY(load_symbols("libcuda.so.1", symbols, COUNT_OF(symbols), driver, error));
    TRY_CUDA(driver, cuInit, 0);
    int version = 0;
    TRY_CUDA(driver, cuDriverGetVersion, &version);
    driver->major_version = (int)least(version / 1000, NEWEST_CUDA);
    if (driver->major_version < OLDEST_CUDA)
        return FAIL(error, GPUOPS_DEVICE_FAILED, NULL,
                    "the driver is for CUDA %d; update it to CUDA %d or later",
                    driver->major_version, OLDEST_CUDA);
    return GPUOPS_OK;
}

gpuops_status cuda_list(struct device_list *list, struct error *error)
{
    struct cuda_driver driver;
    TRY(load_driver(&driver, error));
    /* Without a compiler the cards are of no use here, and `auto` should reach them by OpenCL. */
    struct nvrtc nvrtc;
    TRY(nvrtc_load(&nvrtc, driver.major_version, error));
    int count = 0;
    TRY_CUDA(&driver, cuDeviceGetCount, &count);
    for (int number = 0; number < count; number++) {
        CUdevice card;
        TRY_CUDA(&driver, cuDeviceGet, &card, number);
        struct device_entry *entry = device_list_add(list, &cuda_backend);
        if (!entry)
            break;
        entry->is_gpu = true;
        TRY_CUDA(&driver, cuDeviceGetName, entry->description, sizeof entry->description - 1, card);
    }
    return GPUOPS_OK;
}

static gpuops_status read_target(const struct cuda_device *cuda, gpuops_target *target,
                                 struct error *error)
{
    static const CUdevice_attribute attributes[] = {
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
        CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
        CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN};
    int values[COUNT_OF(attributes)];
    for (int i = 0; i < COUNT_OF(attributes); i++)
        TRY_CUDA(&cuda->driver, cuDeviceGetAttribute, &values[i], attributes[i], cuda->card);
    *target = cuda_target(10 * values[0] + values[1], values[2], values[3]);
    return GPUOPS_OK;
}

static gpuops_status create_stream(struct device *device, struct error *error)
{
    CUstream stream;
    TRY_CUDA(driver_of(device), cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    device->queue = stream;
    return GPUOPS_OK;
}

gpuops_status cuda_open(const struct device_entry *entry, struct device **opened,
                        struct error *error)
{
    struct cuda_device *cuda = calloc(1, sizeof *cuda);
    if (!cuda)
        return OUT_OF_HOST_MEMORY(error);
    struct device *device = *opened = &cuda->compiler.device;
    device->backend = &cuda_backend;
    device->memory = (gpuops_memory){GPUOPS_MEMORY_CUDA, entry->number};
    TRY(load_driver(&cuda->driver, error));
    TRY_CUDA(&cuda->driver, cuDeviceGet, &cuda->card, entry->number);
    TRY(read_target(cuda, &device->target, error));
    /* CUDA 13 dropped the cards before Turing. */
    const int newest = device->target.architecture < 75 ? OLDEST_CUDA : cuda->driver.major_version;
    TRY(nvrtc_attach(&cuda->compiler, newest, error));

    CUcontext context;
    TRY_CUDA(&cuda->driver, cuDevicePrimaryCtxRetain, &context, cuda->card);
    cuda->context = context;
    bool switched;
    TRY(cuda_enter(device, &switched, error));
    const gpuops_status status = create_stream(device, error);
    cuda_leave(device, switched);
    return status;
}

void cuda_close(struct device *device)
{
    struct cuda_device *cuda = (struct cuda_device *)device;
    bool switched = false;
    struct error ignored;
    if (device->queue && cuda_enter(device, &switched, &ignored) == GPUOPS_OK) {
        cuda->driver.cuStreamDestroy(device->queue);
        cuda_leave(device, switched);
    }
    if (cuda->context)
        cuda->driver.cuDevicePrimaryCtxRelease(cuda->card);
    free(cuda);
}

gpuops_status cuda_enter(struct device *device, bool *switched, struct error *error)
{
    const struct cuda_device *cuda = (const struct cuda_device *)device;
    CUcontext current = NULL;
    *switched = false;
    TRY_CUDA(&cuda->driver, cuCtxGetCurrent, &current);
    if (current != cuda->context) {
        TRY_CUDA(&cuda->driver, cuCtxPushCurrent, cuda->context);
        *switched = true;
    }
    return GPUOPS_OK;
}

void cuda_leave(struct device *device, bool switched)
{
    CUcontext popped;
    if (switched)
        driver_of(device)->cuCtxPopCurrent(&popped);
}
