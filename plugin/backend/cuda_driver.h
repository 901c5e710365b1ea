/* The CUDA driver API, as the files of the CUDA back end share it. */
#ifndef GPUOPS_BACKEND_CUDA_DRIVER_H
#define GPUOPS_BACKEND_CUDA_DRIVER_H

#include "plugin/backend/cuda_compiler.h"

#include <cuda.h>

/* CUDA 13's header has only a later version, which drivers before 12.3 lack. */
#if CUDA_VERSION >= 13000
CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **nodes, size_t *node_count);
#endif

/* Each has the suffix of the version that every CUDA 12 and 13 driver exports. */
#define DRIVER_FUNCTIONS(X)                  \
    X(cuInit, "")                            \
    X(cuDriverGetVersion, "")                \
    X(cuGetErrorString, "")                  \
    X(cuDeviceGetCount, "")                  \
    X(cuDeviceGet, "")                       \
    X(cuDeviceGetName, "")                   \
    X(cuDeviceGetAttribute, "")              \
    X(cuDevicePrimaryCtxRetain, "")          \
    X(cuDevicePrimaryCtxRelease, "_v2")      \
    X(cuCtxGetCurrent, "")                   \
    X(cuCtxPushCurrent, "_v2")               \
    X(cuCtxPopCurrent, "_v2")                \
    X(cuModuleLoadData, "")                  \
    X(cuModuleUnload, "")                    \
    X(cuModuleGetFunction, "")               \
    X(cuFuncSetAttribute, "")                \
    X(cuMemAlloc, "_v2")                     \
    X(cuMemFree, "_v2")                      \
    X(cuMemHostAlloc, "")                    \
    X(cuMemFreeHost, "")                     \
    X(cuMemcpyHtoDAsync, "_v2")              \
    X(cuMemcpyDtoHAsync, "_v2")              \
    X(cuMemcpyDtoDAsync, "_v2")              \
    X(cuMemsetD8Async, "")                   \
    X(cuLaunchKernelEx, "")                  \
    X(cuCtxGetStreamPriorityRange, "")       \
    X(cuStreamCreate, "")                    \
    X(cuStreamCreateWithPriority, "")        \
    X(cuStreamWaitEvent, "")                 \
    X(cuStreamDestroy, "_v2")                \
    X(cuStreamSynchronize, "")               \
    X(cuStreamGetCaptureInfo_v2, "")         \
    X(cuThreadExchangeStreamCaptureMode, "") \
    X(cuEventCreate, "")                     \
    X(cuEventDestroy, "_v2")                 \
    X(cuEventRecord, "")                     \
    X(cuEventElapsedTime, "")

struct cuda_driver {
#define DECLARE(name, suffix) __typeof__(name) *(name);
    DRIVER_FUNCTIONS(DECLARE)
#undef DECLARE
    int major_version; /* Of the newest toolkit whose code it can load. */
};

struct cuda_device {
    struct nvrtc_device compiler;
    struct cuda_driver driver;
    CUdevice card;
    CUcontext context; /* The primary one. */
};

static inline const struct cuda_driver *driver_of(const struct device *device)
{
    return &((const struct cuda_device *)device)->driver;
}

gpuops_status cuda_failed(const struct cuda_driver *driver, CUresult result, const char *function,
                          struct error *error);

/* Returns from the caller, which has an `error`, if the call fails. */
#define TRY_CUDA(driver, function, ...)                            \
    do {                                                           \
        const CUresult outcome = (driver)->function(__VA_ARGS__);  \
        if (outcome != CUDA_SUCCESS)                               \
            return cuda_failed(driver, outcome, #function, error); \
    } while (0)

gpuops_status cuda_list(struct device_list *list, struct error *error);
gpuops_status cuda_open(const struct device_entry *entry, struct device **opened,
                        struct error *error);
void cuda_close(struct device *device);
gpuops_status cuda_enter(struct device *device, bool *switched, struct error *error);
void cuda_leave(struct device *device, bool switched);

/* ---- cuda_blas.c ---- */

gpuops_status cuda_blas_open(struct queue *queue, struct error *error);
void cuda_blas_close(struct queue *queue);
gpuops_status cuda_blas_gemm(const struct queue *queue, const gpuops_gemm *gemm,
                             const struct address matrices[3], struct error *error);

#endif
