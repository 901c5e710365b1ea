/* A stand-in for the CUDA driver: one sm_90 card whose memory is the host's and whose kernels do
 * nothing. It enforces the driver's rules on contexts, capture and shared memory, and it takes its
 * symbols' versions from cuda.h. */
#include "tests/fake_cuda.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(default)
#include <cuda.h>
struct fake_cuda fake_cuda;
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *, CUevent, CUevent);
CUresult cuStreamGetCaptureInfo_v2(CUstream, CUstreamCaptureStatus *, cuuint64_t *, CUgraph *,
                                   const CUgraphNode **, size_t *);
#pragma GCC visibility pop

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

enum { USUAL_SHARED_BYTES = 48 * 1024, MOST_SHARED_BYTES = 227 * 1024, ALIGNMENT = 256 };

static _Thread_local int depth;
static char primary;

#define IN_CONTEXT(result) (depth > 0 ? (result) : CUDA_ERROR_INVALID_CONTEXT)

static _Thread_local CUstreamCaptureMode capture_mode;

static bool capture_forbids(void)
{
    return fake_cuda.capturing && capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED;
}

static CUresult create(void *handle, size_t bytes)
{
    if (capture_forbids())
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (!bytes)
        return CUDA_ERROR_INVALID_VALUE;
    void *memory;
    if ((fake_cuda.calls_until_failure > 0 && --fake_cuda.calls_until_failure == 0) ||
        posix_memalign(&memory, ALIGNMENT, bytes))
        return CUDA_ERROR_OUT_OF_MEMORY;
    memset(memory, 0, bytes);
    memcpy(handle, &memory, sizeof memory);
    fake_cuda.objects++;
    fake_cuda.creations++;
    return CUDA_SUCCESS;
}

static CUresult destroy(void *memory)
{
    free(memory);
    fake_cuda.objects--;
    return CUDA_SUCCESS;
}

static CUresult copy(void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
    fake_cuda.copies++;
    return CUDA_SUCCESS;
}

static int attribute_value(CUdevice_attribute attribute)
{
    return attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR            ? 9
           : attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT              ? 132
           : attribute == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN ? MOST_SHARED_BYTES
                                                                                : 0;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **parameters,
                          void **extra)
{
    const unsigned shared_bytes = config->sharedMemBytes;
    if (!config->gridDimX || !config->blockDimX || config->blockDimX > 1024 ||
        (shared_bytes > USUAL_SHARED_BYTES && shared_bytes > *(unsigned *)function))
        return CUDA_ERROR_INVALID_VALUE;
    fake_cuda.launches++;
    fake_cuda.last_stream = config->hStream;
    fake_cuda.last_shared_bytes = shared_bytes;
    return IN_CONTEXT(CUDA_SUCCESS);
}

CUresult cuStreamSynchronize(CUstream stream)
{
    fake_cuda.waits++;
    return IN_CONTEXT(capture_forbids() ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : CUDA_SUCCESS);
}

/* clang-format off */
#define SUCCEED(...) { __VA_ARGS__; return CUDA_SUCCESS; }
#define NEED_CONTEXT(result) { return IN_CONTEXT(result); }

CUresult cuInit(unsigned flags) SUCCEED()
CUresult cuDriverGetVersion(int *version) SUCCEED(*version = CUDA_VERSION)
CUresult cuGetErrorString(CUresult result, const char **text) SUCCEED(*text = "a rule was broken")
CUresult cuDeviceGetCount(int *count) SUCCEED(*count = 1)
CUresult cuDeviceGet(CUdevice *card, int number) SUCCEED(*card = number)
CUresult cuDeviceGetName(char *name, int bytes, CUdevice card)
    SUCCEED(snprintf(name, bytes, "Fake \"card\""))
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice card)
    SUCCEED(*value = attribute_value(attribute))

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice card)
    SUCCEED(*context = (CUcontext)&primary, fake_cuda.objects++)
CUresult cuDevicePrimaryCtxRelease(CUdevice card) SUCCEED(fake_cuda.objects--)
CUresult cuCtxGetCurrent(CUcontext *context) SUCCEED(*context = depth ? (CUcontext)&primary : NULL)
CUresult cuCtxPushCurrent(CUcontext context) SUCCEED(depth++, fake_cuda.pushes++)
CUresult cuCtxPopCurrent(CUcontext *context) SUCCEED(depth--, fake_cuda.pops++)

/* A module is its own function, and holds the dynamic shared memory that it is allowed. */
CUresult cuModuleLoadData(CUmodule *module, const void *image)
    NEED_CONTEXT(memcmp(image, "\177ELF", 4) ? CUDA_ERROR_INVALID_IMAGE : create(module, sizeof(int)))
CUresult cuModuleUnload(CUmodule module) NEED_CONTEXT(destroy(module))
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
    NEED_CONTEXT((*function = (CUfunction)module, CUDA_SUCCESS))
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
    NEED_CONTEXT(attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES || value > MOST_SHARED_BYTES
                     ? CUDA_ERROR_INVALID_VALUE : (*(int *)function = value, CUDA_SUCCESS))

CUresult cuMemAlloc(CUdeviceptr *pointer, size_t bytes) NEED_CONTEXT(create(pointer, bytes))
CUresult cuMemFree(CUdeviceptr pointer) NEED_CONTEXT(destroy((void *)pointer))
CUresult cuMemHostAlloc(void **pointer, size_t bytes, unsigned flags)
    NEED_CONTEXT(create(pointer, bytes))
CUresult cuMemFreeHost(void *pointer) NEED_CONTEXT(destroy(pointer))
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream)
    NEED_CONTEXT(copy((void *)to, from, bytes))
CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream)
    NEED_CONTEXT(copy(to, (void *)from, bytes))
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)
    NEED_CONTEXT(copy((void *)to, (void *)from, bytes))
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream)
    NEED_CONTEXT((memset((void *)to, value, bytes), CUDA_SUCCESS))

CUresult cuStreamCreate(CUstream *stream, unsigned flags) NEED_CONTEXT(create(stream, 1))
CUresult cuStreamDestroy(CUstream stream) NEED_CONTEXT(destroy(stream))
CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **nodes, size_t *node_count)
    NEED_CONTEXT((*status = (CUstreamCaptureStatus)fake_cuda.capturing, CUDA_SUCCESS))
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
    SUCCEED(const CUstreamCaptureMode old = capture_mode; capture_mode = *mode; *mode = old)

/* An event holds the number of steps before it, and a step takes a millisecond. */
CUresult cuEventCreate(CUevent *event, unsigned flags) NEED_CONTEXT(create(event, sizeof(int)))
CUresult cuEventDestroy(CUevent event) NEED_CONTEXT(destroy(event))
CUresult cuEventRecord(CUevent event, CUstream stream)
    NEED_CONTEXT((*(int *)event = fake_cuda.launches + fake_cuda.copies, CUDA_SUCCESS))
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
    NEED_CONTEXT((*milliseconds = (float)(*(int *)end - *(int *)start), CUDA_SUCCESS))
    /* clang-format on */
    /* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
