/* Programs, memory and streams on a CUDA card. A program is a CUmodule, and a kernel a CUfunction.
 */
#include "plugin/backend/cuda_driver.h"

enum { USUAL_SHARED_BYTES = 48 * 1024, PORTABLE_CLUSTER_GROUPS = 8 };

static gpuops_status kernel_create(struct device *device, void *program, const char *entry,
                                   void **kernel, struct error *error)
{
    CUfunction function;
    TRY_CUDA(driver_of(device), cuModuleGetFunction, &function, program, entry);
    *kernel = function;
    return GPUOPS_OK;
}

static void kernel_release(struct device *device, void *kernel)
{
    (void)device, (void)kernel;
}

/* Looking the function up also makes a lazy driver load it now, and not during a run. */
static gpuops_status ready_module(struct device *device, CUmodule module,
                                  const struct recipe *recipe, struct error *error)
{
    void *function = NULL;
    TRY(kernel_create(device, module, recipe->entry, &function, error));
    if (recipe->shared_bytes >= USUAL_SHARED_BYTES)
        TRY_CUDA(driver_of(device), cuFuncSetAttribute, function,
                 CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)recipe->shared_bytes);
    if (recipe->cluster_groups > PORTABLE_CLUSTER_GROUPS)
        TRY_CUDA(driver_of(device), cuFuncSetAttribute, function,
                 CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
    return GPUOPS_OK;
}

static gpuops_status load_module(struct device *device, const struct recipe *recipe,
                                 const struct bytes *cubin, void **program, struct error *error)
{
    CUmodule module;
    TRY_CUDA(driver_of(device), cuModuleLoadData, &module, cubin->data);
    const gpuops_status status = ready_module(device, module, recipe, error);
    if (status == GPUOPS_OK)
        *program = module;
    else
        driver_of(device)->cuModuleUnload(module);
    return status;
}

/* `mode` is the next mode's difference from the relaxed one. */
static void swap_capture_mode(struct device *device, int *mode)
{
    CUstreamCaptureMode swapped = *mode ^ CU_STREAM_CAPTURE_MODE_RELAXED;
    driver_of(device)->cuThreadExchangeStreamCaptureMode(&swapped);
    *mode = (int)swapped ^ CU_STREAM_CAPTURE_MODE_RELAXED;
}

static gpuops_status load(struct device *device, const struct recipe *recipe,
                          const struct bytes *cubin, void **program, struct error *error)
{
    bool switched;
    TRY(cuda_enter(device, &switched, error));
    int mode = 0;
    swap_capture_mode(device, &mode);
    const gpuops_status status = load_module(device, recipe, cubin, program, error);
    swap_capture_mode(device, &mode);
    cuda_leave(device, switched);
    return status;
}

static void unload(struct device *device, void *program)
{
    bool switched;
    struct error ignored;
    if (cuda_enter(device, &switched, &ignored) != GPUOPS_OK)
        return;
    driver_of(device)->cuModuleUnload(program);
    cuda_leave(device, switched);
}

static gpuops_status allocate(struct device *device, size_t bytes, void **buffer,
                              struct error *error)
{
    CUdeviceptr pointer;
    TRY_CUDA(driver_of(device), cuMemAlloc, &pointer, bytes);
    *buffer = (void *)(uintptr_t)pointer;
    return GPUOPS_OK;
}

static void release(struct device *device, void *buffer)
{
    driver_of(device)->cuMemFree((uintptr_t)buffer);
}

static gpuops_status pin(struct device *device, size_t bytes, struct pinned *pinned,
                         struct error *error)
{
    void *data;
    TRY_CUDA(driver_of(device), cuMemHostAlloc, &data, bytes, 0);
    pinned->data = data;
    return GPUOPS_OK;
}

static void unpin(struct device *device, struct pinned *pinned)
{
    driver_of(device)->cuMemFreeHost(pinned->data);
}

static gpuops_status queue_open(struct queue *queue, void *stream, struct error *error)
{
    (void)error;
    queue->handle = stream;
    return GPUOPS_OK;
}

static void queue_close(struct queue *queue)
{
    (void)queue;
}

static gpuops_status create_event(const struct cuda_driver *driver, void **slot,
                                  struct error *error)
{
    if (*slot)
        return GPUOPS_OK;
    CUevent event;
    TRY_CUDA(driver, cuEventCreate, &event, CU_EVENT_DEFAULT);
    *slot = event;
    return GPUOPS_OK;
}

static gpuops_status begin_step(const struct queue *queue, struct error *error)
{
    const struct cuda_driver *driver = driver_of(queue->device);
    if (!queue->stamp)
        return GPUOPS_OK;
    TRY(create_event(driver, &queue->stamp->start, error));
    TRY(create_event(driver, &queue->stamp->end, error));
    TRY_CUDA(driver, cuEventRecord, queue->stamp->start, queue->handle);
    return GPUOPS_OK;
}

static gpuops_status end_step(const struct queue *queue, struct error *error)
{
    if (queue->stamp)
        TRY_CUDA(driver_of(queue->device), cuEventRecord, queue->stamp->end, queue->handle);
    return GPUOPS_OK;
}

static gpuops_status copy(const struct queue *queue, struct address to, struct address from,
                          size_t bytes, struct error *error)
{
    const struct cuda_driver *driver = driver_of(queue->device);
    const uintptr_t target = (uintptr_t)to.buffer + to.offset;
    const uintptr_t source = (uintptr_t)from.buffer + from.offset;
    TRY(begin_step(queue, error));
    if (from.on_host)
        TRY_CUDA(driver, cuMemcpyHtoDAsync, target, (const void *)source, bytes, queue->handle);
    else if (to.on_host)
        TRY_CUDA(driver, cuMemcpyDtoHAsync, (void *)target, source, bytes, queue->handle);
    else
        TRY_CUDA(driver, cuMemcpyDtoDAsync, target, source, bytes, queue->handle);
    return end_step(queue, error);
}

static gpuops_status fill(const struct queue *queue, void *buffer, uint8_t value, size_t bytes,
                          struct error *error)
{
    TRY_CUDA(driver_of(queue->device), cuMemsetD8Async, (uintptr_t)buffer, value, bytes,
             queue->handle);
    return GPUOPS_OK;
}

static gpuops_status launch(const struct queue *queue, const struct dispatch *dispatch,
                            struct error *error)
{
    CUlaunchAttribute attributes[2];
    CUlaunchConfig config = {(unsigned)dispatch->groups,
                             1,
                             1,
                             (unsigned)dispatch->threads,
                             1,
                             1,
                             (unsigned)dispatch->shared_bytes,
                             queue->handle,
                             attributes,
                             0};
    if (dispatch->cluster_groups)
        attributes[config.numAttrs++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                .value.clusterDim = {(unsigned)dispatch->cluster_groups, 1, 1}};
    if (dispatch->cooperative)
        attributes[config.numAttrs++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    TRY(begin_step(queue, error));
    TRY_CUDA(driver_of(queue->device), cuLaunchKernelEx, &config, dispatch->kernel,
             dispatch->parameters, NULL);
    return end_step(queue, error);
}

static gpuops_status gemm(const struct queue *queue, const gpuops_gemm *product,
                          const struct address matrices[3], struct error *error)
{
    TRY(begin_step(queue, error));
    TRY(cuda_blas_gemm(queue, product, matrices, error));
    return end_step(queue, error);
}

/* Smaller numbers are served first, and the driver clamps them to its range. */
static gpuops_status side_open(struct queue *queue, int rank, struct error *error)
{
    int last, first;
    CUstream stream;
    TRY_CUDA(driver_of(queue->device), cuCtxGetStreamPriorityRange, &last, &first);
    TRY_CUDA(driver_of(queue->device), cuStreamCreateWithPriority, &stream, CU_STREAM_NON_BLOCKING,
             first + rank - 1);
    queue->handle = stream;
    return GPUOPS_OK;
}

static void side_close(struct queue *queue)
{
    driver_of(queue->device)->cuStreamSynchronize(queue->handle);
    driver_of(queue->device)->cuStreamDestroy(queue->handle);
}

static gpuops_status mark_create(struct device *device, void **mark, struct error *error)
{
    CUevent event;
    TRY_CUDA(driver_of(device), cuEventCreate, &event, CU_EVENT_DISABLE_TIMING);
    *mark = event;
    return GPUOPS_OK;
}

static void mark_release(struct device *device, void *mark)
{
    driver_of(device)->cuEventDestroy(mark);
}

static gpuops_status mark_set(const struct queue *queue, void *mark, struct error *error)
{
    TRY_CUDA(driver_of(queue->device), cuEventRecord, mark, queue->handle);
    return GPUOPS_OK;
}

static gpuops_status mark_await(const struct queue *queue, void *mark, struct error *error)
{
    TRY_CUDA(driver_of(queue->device), cuStreamWaitEvent, queue->handle, mark, 0);
    return GPUOPS_OK;
}

static gpuops_status wait_for(const struct queue *queue, struct error *error)
{
    TRY_CUDA(driver_of(queue->device), cuStreamSynchronize, queue->handle);
    return GPUOPS_OK;
}

static gpuops_status read_capture(const struct queue *queue, uint64_t *capture, struct error *error)
{
    CUstreamCaptureStatus status;
    cuuint64_t number = 0;
    TRY_CUDA(driver_of(queue->device), cuStreamGetCaptureInfo_v2, queue->handle, &status, &number,
             NULL, NULL, NULL);
    *capture = status == CU_STREAM_CAPTURE_STATUS_NONE ? 0 : number + 1;
    return GPUOPS_OK;
}

static gpuops_status stamp_read(struct device *device, const struct stamp *origin,
                                const struct stamp *stamp, gpuops_span *span, struct error *error)
{
    float before = 0, during = 0;
    if (stamp != origin)
        TRY_CUDA(driver_of(device), cuEventElapsedTime, &before, origin->start, stamp->start);
    TRY_CUDA(driver_of(device), cuEventElapsedTime, &during, stamp->start, stamp->end);
    span->start_microseconds = 1e3 * before;
    span->end_microseconds = span->start_microseconds + 1e3 * during;
    return GPUOPS_OK;
}

static void stamp_release(struct device *device, struct stamp *stamp)
{
    if (stamp->start)
        driver_of(device)->cuEventDestroy(stamp->start);
    if (stamp->end)
        driver_of(device)->cuEventDestroy(stamp->end);
}

const struct backend cuda_backend = {
    .kind = "cuda",
    .list = cuda_list,
    .open = cuda_open,
    .close = cuda_close,
    .compile = nvrtc_compile,
    .load = load,
    .unload = unload,
    .write_ptx = nvrtc_write_ptx,
    .enter = cuda_enter,
    .leave = cuda_leave,
    .allocate = allocate,
    .release = release,
    .pin = pin,
    .unpin = unpin,
    .kernel_create = kernel_create,
    .kernel_release = kernel_release,
    .queue_open = queue_open,
    .queue_close = queue_close,
    .copy = copy,
    .fill = fill,
    .launch = launch,
    .wait = wait_for,
    .capture = read_capture,
    .swap_capture_mode = swap_capture_mode,
    .stamp_read = stamp_read,
    .stamp_release = stamp_release,
    .side_open = side_open,
    .side_close = side_close,
    .mark_create = mark_create,
    .mark_release = mark_release,
    .mark_set = mark_set,
    .mark_await = mark_await,
    .blas_open = cuda_blas_open,
    .blas_close = cuda_blas_close,
    .gemm = gemm,
};
