/* OpenCL 1.2 through the ICD loader, as the files of the OpenCL back end share it. */
#ifndef GPUOPS_BACKEND_OPENCL_DRIVER_H
#define GPUOPS_BACKEND_OPENCL_DRIVER_H

#include "plugin/backend/backend.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#define OPENCL_FUNCTIONS(X)      \
    X(clGetPlatformIDs)          \
    X(clGetPlatformInfo)         \
    X(clGetDeviceIDs)            \
    X(clGetDeviceInfo)           \
    X(clCreateContext)           \
    X(clRetainContext)           \
    X(clReleaseContext)          \
    X(clGetCommandQueueInfo)     \
    X(clRetainCommandQueue)      \
    X(clCreateCommandQueue)      \
    X(clReleaseCommandQueue)     \
    X(clCreateProgramWithSource) \
    X(clCreateProgramWithBinary) \
    X(clBuildProgram)            \
    X(clGetProgramInfo)          \
    X(clGetProgramBuildInfo)     \
    X(clReleaseProgram)          \
    X(clCreateKernel)            \
    X(clReleaseKernel)           \
    X(clSetKernelArg)            \
    X(clCreateBuffer)            \
    X(clGetMemObjectInfo)        \
    X(clReleaseMemObject)        \
    X(clEnqueueMapBuffer)        \
    X(clEnqueueUnmapMemObject)   \
    X(clEnqueueWriteBuffer)      \
    X(clEnqueueReadBuffer)       \
    X(clEnqueueCopyBuffer)       \
    X(clEnqueueFillBuffer)       \
    X(clEnqueueNDRangeKernel)    \
    X(clFlush)                   \
    X(clFinish)                  \
    X(clGetEventProfilingInfo)   \
    X(clReleaseEvent)

struct opencl_loader {
#define DECLARE(name) __typeof__(name) *(name);
    OPENCL_FUNCTIONS(DECLARE)
#undef DECLARE
};

struct opencl_device {
    struct device device;
    struct opencl_loader loader;
    cl_device_id id;
    cl_context context;
    cl_command_queue host_queue; /* Or NULL. */
    bool is_nvidia, rounds_division;
    unsigned nvidia_generation; /* 9 for sm_90; 0 on other devices. */
};

static inline const struct opencl_device *opencl_of(const struct device *device)
{
    return (const struct opencl_device *)device;
}

static inline const struct opencl_loader *loader_of(const struct device *device)
{
    return &opencl_of(device)->loader;
}

gpuops_status opencl_check(cl_int result, const char *function, struct error *error);

/* These return from the caller, which has an `error`, if the call fails. */
#define TRY_OPENCL(loader, function, ...) \
    TRY(opencl_check((loader)->function(__VA_ARGS__), #function, error))
/* For functions that return an object, and their result through a last argument. */
#define TRY_OPENCL_CREATE(object, loader, function, ...)      \
    do {                                                      \
        cl_int outcome = CL_SUCCESS;                          \
        (object) = (loader)->function(__VA_ARGS__, &outcome); \
        TRY(opencl_check(outcome, #function, error));         \
    } while (0)

struct queue_facts {
    cl_context context;
    cl_device_id id;
};

/* Refuses a queue that is out of order. */
gpuops_status opencl_read_queue(const struct opencl_loader *loader, cl_command_queue queue,
                                struct queue_facts *facts, struct error *error);
gpuops_status opencl_list(struct device_list *list, struct error *error);
gpuops_status opencl_open(const struct device_entry *entry, struct device **opened,
                          struct error *error);
void opencl_close(struct device *device);

gpuops_status opencl_compile(struct device *device, const struct recipe *recipe, void **program,
                             struct bytes *binary, struct error *error);
gpuops_status opencl_load(struct device *device, const struct recipe *recipe,
                          const struct bytes *binary, void **program, struct error *error);
void opencl_unload(struct device *device, void *program);
gpuops_status opencl_write_ptx(struct device *device, const struct recipe *recipe,
                               struct bytes *ptx, struct error *error);

#endif
