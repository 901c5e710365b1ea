/* Finds OpenCL devices, and opens them. */
#include "plugin/backend/opencl_driver.h"

#include "plugin/base/types.h"

#include <CL/cl_ext.h>
#include <stdio.h>
#include <stdlib.h>

#define SYMBOL(name) {#name, offsetof(struct opencl_loader, name)},
static const struct symbol symbols[] = {OPENCL_FUNCTIONS(SYMBOL)};

enum {
    MAX_PLATFORMS = 16,
    NVIDIA_VENDOR = 0x10de,
    NVIDIA_OWN_SHARED_BYTES = 64, /* Its compiler adds a few bytes to what a kernel declares. */
    GPU_THREADS = 1024,
    GPU_SHARED_BYTES = 48 * 1024,
};

gpuops_status opencl_check(cl_int result, const char *function, struct error *error)
{
    if (result == CL_SUCCESS)
        return GPUOPS_OK;
    if (result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_OUT_OF_HOST_MEMORY ||
        result == CL_INVALID_BUFFER_SIZE)
        return FAIL(error, GPUOPS_OUT_OF_MEMORY, NULL, "OpenCL is out of memory in %s", function);
    if (result == CL_PROFILING_INFO_NOT_AVAILABLE)
        return REFUSE(error, NULL, "to be timed, a queue needs CL_QUEUE_PROFILING_ENABLE");
    return FAIL(error, GPUOPS_DEVICE_FAILED, NULL, "%s failed with OpenCL error %d", function,
                result);
}

static gpuops_status load_loader(struct opencl_loader *loader, struct error *error)
{
    return load_symbols("libOpenCL.so.1", symbols, COUNT_OF(symbols), loader, error);
}

#define TRY_DEVICE_INFO(loader, id, name, value) \
    TRY_OPENCL(loader, clGetDeviceInfo, id, name, sizeof(value), &(value), NULL)

static gpuops_status add_device(const struct opencl_loader *loader, cl_platform_id platform,
                                cl_device_id id, struct device_list *list, struct error *error)
{
    cl_bool available, compiles;
    cl_device_type type;
    char name[1024], maker[1024];
    TRY_DEVICE_INFO(loader, id, CL_DEVICE_AVAILABLE, available);
    TRY_DEVICE_INFO(loader, id, CL_DEVICE_COMPILER_AVAILABLE, compiles);
    TRY_DEVICE_INFO(loader, id, CL_DEVICE_TYPE, type);
    TRY_DEVICE_INFO(loader, id, CL_DEVICE_NAME, name);
    TRY_OPENCL(loader, clGetPlatformInfo, platform, CL_PLATFORM_NAME, sizeof maker, maker, NULL);
    struct device_entry *entry =
        available && compiles ? device_list_add(list, &opencl_backend) : NULL;
    if (entry) {
        entry->handle = id;
        entry->is_gpu = (type & CL_DEVICE_TYPE_GPU) && !(type & CL_DEVICE_TYPE_CPU);
        snprintf(entry->description, sizeof entry->description, "%.160s, %.80s", name, maker);
    }
    return GPUOPS_OK;
}

/* A platform or a device that does not answer is left out, and hides no other. */
gpuops_status opencl_list(struct device_list *list, struct error *error)
{
    struct opencl_loader loader;
    TRY(load_loader(&loader, error));
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    if (loader.clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return FAIL(error, GPUOPS_DEVICE_FAILED, NULL, "no OpenCL driver is installed");
    for (int p = 0; p < least(platform_count, MAX_PLATFORMS); p++) {
        cl_device_id ids[MAX_DEVICES];
        cl_uint count = 0;
        if (loader.clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &count))
            continue;
        for (int d = 0; d < least(count, MAX_DEVICES); d++)
            add_device(&loader, platforms[p], ids[d], list, error);
    }
    return GPUOPS_OK;
}

#define TRY_QUEUE_INFO(loader, queue, name, value) \
    TRY_OPENCL(loader, clGetCommandQueueInfo, queue, name, sizeof(value), &(value), NULL)

gpuops_status opencl_read_queue(const struct opencl_loader *loader, cl_command_queue queue,
                                struct queue_facts *facts, struct error *error)
{
    cl_command_queue_properties properties;
    TRY_QUEUE_INFO(loader, queue, CL_QUEUE_CONTEXT, facts->context);
    TRY_QUEUE_INFO(loader, queue, CL_QUEUE_DEVICE, facts->id);
    TRY_QUEUE_INFO(loader, queue, CL_QUEUE_PROPERTIES, properties);
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return REFUSE(error, NULL, "the OpenCL queue is out of order; give one that is in order");
    return GPUOPS_OK;
}

gpuops_status opencl_entry_of_queue(void *queue, struct device_entry *entry, struct error *error)
{
    struct opencl_loader loader;
    struct queue_facts facts;
    struct device_list list = {0};
    TRY(load_loader(&loader, error));
    TRY(opencl_read_queue(&loader, queue, &facts, error));
    TRY(opencl_list(&list, error));
    for (int i = 0; i < list.count; i++) {
        if (list.entries[i].handle != facts.id)
            continue;
        *entry = list.entries[i];
        entry->host_queue = queue;
        return GPUOPS_OK;
    }
    return REFUSE(error, NULL,
                  "the OpenCL queue is on a sub-device, or on a device with no compiler");
}

static gpuops_status create_context(struct opencl_device *opencl, struct error *error)
{
    cl_platform_id platform;
    TRY_DEVICE_INFO(&opencl->loader, opencl->id, CL_DEVICE_PLATFORM, platform);
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)platform, 0};
    TRY_OPENCL_CREATE(opencl->context, &opencl->loader, clCreateContext, properties, 1, &opencl->id,
                      NULL, NULL);
    return GPUOPS_OK;
}

static gpuops_status share_context(struct opencl_device *opencl, cl_command_queue queue,
                                   struct error *error)
{
    struct queue_facts facts;
    TRY(opencl_read_queue(&opencl->loader, queue, &facts, error));
    TRY_OPENCL(&opencl->loader, clRetainContext, facts.context);
    opencl->context = facts.context;
    TRY_OPENCL(&opencl->loader, clRetainCommandQueue, queue);
    opencl->host_queue = queue;
    return GPUOPS_OK;
}

static gpuops_status read_abilities(struct opencl_device *opencl, bool is_gpu, struct error *error)
{
    const struct opencl_loader *loader = &opencl->loader;
    cl_uint vendor, units;
    size_t threads;
    cl_ulong shared_bytes;
    cl_device_fp_config f32, f64 = 0;
    TRY_DEVICE_INFO(loader, opencl->id, CL_DEVICE_VENDOR_ID, vendor);
    TRY_DEVICE_INFO(loader, opencl->id, CL_DEVICE_MAX_COMPUTE_UNITS, units);
    TRY_DEVICE_INFO(loader, opencl->id, CL_DEVICE_MAX_WORK_GROUP_SIZE, threads);
    TRY_DEVICE_INFO(loader, opencl->id, CL_DEVICE_LOCAL_MEM_SIZE, shared_bytes);
    TRY_DEVICE_INFO(loader, opencl->id, CL_DEVICE_SINGLE_FP_CONFIG, f32);
    loader->clGetDeviceInfo(opencl->id, CL_DEVICE_DOUBLE_FP_CONFIG, sizeof f64, &f64, NULL);

    opencl->is_nvidia = vendor == NVIDIA_VENDOR;
    opencl->rounds_division = f32 & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    if (opencl->is_nvidia) {
        shared_bytes -= NVIDIA_OWN_SHARED_BYTES;
        loader->clGetDeviceInfo(opencl->id, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV,
                                sizeof opencl->nvidia_generation, &opencl->nvidia_generation, NULL);
    }
    /* A processor is given a GPU's limits, so that it runs the tilings that GPUs run. */
    opencl->device.target = (gpuops_target){
        .size = sizeof(gpuops_target),
        .has_f64 = f64 != 0,
        .multiprocessors = (int32_t)units,
        .max_threads = (int32_t)least((int64_t)threads, GPU_THREADS),
        .max_shared_bytes = least((int64_t)shared_bytes, is_gpu ? INT32_MAX : GPU_SHARED_BYTES)};
    return GPUOPS_OK;
}

static gpuops_status name_compiler(struct opencl_device *opencl, const char *description,
                                   struct error *error)
{
    char version[1024], driver[1024];
    TRY_DEVICE_INFO(&opencl->loader, opencl->id, CL_DEVICE_VERSION, version);
    TRY_DEVICE_INFO(&opencl->loader, opencl->id, CL_DRIVER_VERSION, driver);
    snprintf(opencl->device.compiler, sizeof opencl->device.compiler, "%.255s, %.150s, %.100s",
             description, version, driver);
    return GPUOPS_OK;
}

gpuops_status opencl_open(const struct device_entry *entry, struct device **opened,
                          struct error *error)
{
    struct opencl_device *opencl = calloc(1, sizeof *opencl);
    if (!opencl)
        return OUT_OF_HOST_MEMORY(error);
    struct device *device = *opened = &opencl->device;
    device->backend = &opencl_backend;
    device->memory = (gpuops_memory){GPUOPS_MEMORY_OPENCL, entry->number};
    opencl->id = entry->handle;
    const struct opencl_loader *loader = &opencl->loader;
    TRY(load_loader(&opencl->loader, error));
    TRY(read_abilities(opencl, entry->is_gpu, error));
    TRY(name_compiler(opencl, entry->description, error));
    TRY(entry->host_queue ? share_context(opencl, entry->host_queue, error)
                          : create_context(opencl, error));
    TRY_OPENCL_CREATE(device->queue, loader, clCreateCommandQueue, opencl->context, opencl->id, 0);
    return GPUOPS_OK;
}

void opencl_close(struct device *device)
{
    const struct opencl_device *opencl = opencl_of(device);
    if (device->queue)
        opencl->loader.clReleaseCommandQueue(device->queue);
    if (opencl->host_queue)
        opencl->loader.clReleaseCommandQueue(opencl->host_queue);
    if (opencl->context)
        opencl->loader.clReleaseContext(opencl->context);
    free(device);
}
