/* Memory and queues on an OpenCL device. */
#include "plugin/backend/opencl_driver.h"

static gpuops_status enter(struct device *device, bool *switched, struct error *error)
{
    (void)device, (void)error;
    *switched = false;
    return GPUOPS_OK;
}

static void leave(struct device *device, bool switched)
{
    (void)device, (void)switched;
}

static gpuops_status allocate(struct device *device, size_t bytes, void **buffer,
                              struct error *error)
{
    TRY_OPENCL_CREATE(*buffer, loader_of(device), clCreateBuffer, opencl_of(device)->context,
                      CL_MEM_READ_WRITE, bytes, NULL);
    return GPUOPS_OK;
}

static void release(struct device *device, void *buffer)
{
    loader_of(device)->clReleaseMemObject(buffer);
}

static int64_t buffer_bytes(struct device *device, void *buffer)
{
    const struct opencl_loader *loader = loader_of(device);
    cl_context context;
    size_t bytes;
    if (loader->clGetMemObjectInfo(buffer, CL_MEM_CONTEXT, sizeof context, &context, NULL) ||
        loader->clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof bytes, &bytes, NULL))
        return -1;
    return context == opencl_of(device)->context ? (int64_t)bytes : -1;
}

/* Drivers pin the memory of a buffer made like this one for as long as it is mapped. */
static gpuops_status pin(struct device *device, size_t bytes, struct pinned *pinned,
                         struct error *error)
{
    const struct opencl_loader *loader = loader_of(device);
    TRY_OPENCL_CREATE(pinned->handle, loader, clCreateBuffer, opencl_of(device)->context,
                      CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, NULL);
    cl_int result;
    pinned->data =
        loader->clEnqueueMapBuffer(device->queue, pinned->handle, CL_TRUE,
                                   CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, &result);
    if (result != CL_SUCCESS)
        release(device, pinned->handle);
    return opencl_check(result, "clEnqueueMapBuffer", error);
}

static void unpin(struct device *device, struct pinned *pinned)
{
    const struct opencl_loader *loader = loader_of(device);
    loader->clEnqueueUnmapMemObject(device->queue, pinned->handle, pinned->data, 0, NULL, NULL);
    loader->clFinish(device->queue);
    release(device, pinned->handle);
}

static gpuops_status kernel_create(struct device *device, void *program, const char *entry,
                                   void **kernel, struct error *error)
{
    TRY_OPENCL_CREATE(*kernel, loader_of(device), clCreateKernel, program, entry);
    return GPUOPS_OK;
}

static void kernel_release(struct device *device, void *kernel)
{
    loader_of(device)->clReleaseKernel(kernel);
}

static gpuops_status queue_open(struct queue *queue, void *stream, struct error *error)
{
    const struct opencl_device *opencl = opencl_of(queue->device);
    cl_command_queue given = stream ? stream : opencl->host_queue;
    if (given) {
        struct queue_facts facts;
        TRY(opencl_read_queue(&opencl->loader, given, &facts, error));
        if (facts.context != opencl->context || facts.id != opencl->id)
            return REFUSE(error, "gpuops_runner_options",
                          "the queue is of another OpenCL context or device; make the context "
                          "with an opencl_queue like it");
        TRY_OPENCL(&opencl->loader, clRetainCommandQueue, given);
        queue->handle = given;
        return GPUOPS_OK;
    }
    TRY_OPENCL_CREATE(queue->handle, &opencl->loader, clCreateCommandQueue, opencl->context,
                      opencl->id, CL_QUEUE_PROFILING_ENABLE);
    return GPUOPS_OK;
}

static void queue_close(struct queue *queue)
{
    loader_of(queue->device)->clReleaseCommandQueue(queue->handle);
}

/* A stamp is one event, in `start`. */
static void stamp_release(struct device *device, struct stamp *stamp)
{
    if (stamp->start)
        loader_of(device)->clReleaseEvent(stamp->start);
    stamp->start = NULL;
}

static cl_event *next_event(const struct queue *queue)
{
    if (!queue->stamp)
        return NULL;
    stamp_release(queue->device, queue->stamp);
    return (cl_event *)&queue->stamp->start;
}

static gpuops_status stamp_read(struct device *device, const struct stamp *origin,
                                const struct stamp *stamp, gpuops_span *span, struct error *error)
{
    const struct opencl_loader *loader = loader_of(device);
    cl_ulong zero, start, end;
    TRY_OPENCL(loader, clGetEventProfilingInfo, origin->start, CL_PROFILING_COMMAND_START,
               sizeof zero, &zero, NULL);
    TRY_OPENCL(loader, clGetEventProfilingInfo, stamp->start, CL_PROFILING_COMMAND_START,
               sizeof start, &start, NULL);
    TRY_OPENCL(loader, clGetEventProfilingInfo, stamp->start, CL_PROFILING_COMMAND_END, sizeof end,
               &end, NULL);
    span->start_microseconds = 1e-3 * (double)(int64_t)(start - zero);
    span->end_microseconds = 1e-3 * (double)(int64_t)(end - zero);
    return GPUOPS_OK;
}

static gpuops_status copy(const struct queue *queue, struct address to, struct address from,
                          size_t bytes, struct error *error)
{
    const struct opencl_loader *loader = loader_of(queue->device);
    cl_event *event = next_event(queue);
    if (from.on_host)
        TRY_OPENCL(loader, clEnqueueWriteBuffer, queue->handle, to.buffer, CL_FALSE, to.offset,
                   bytes, (char *)from.buffer + from.offset, 0, NULL, event);
    else if (to.on_host)
        TRY_OPENCL(loader, clEnqueueReadBuffer, queue->handle, from.buffer, CL_FALSE, from.offset,
                   bytes, (char *)to.buffer + to.offset, 0, NULL, event);
    else
        TRY_OPENCL(loader, clEnqueueCopyBuffer, queue->handle, from.buffer, to.buffer, from.offset,
                   to.offset, bytes, 0, NULL, event);
    return GPUOPS_OK;
}

static gpuops_status fill(const struct queue *queue, void *buffer, uint8_t value, size_t bytes,
                          struct error *error)
{
    TRY_OPENCL(loader_of(queue->device), clEnqueueFillBuffer, queue->handle, buffer, &value, 1, 0,
               bytes, 0, NULL, NULL);
    return GPUOPS_OK;
}

static gpuops_status launch(const struct queue *queue, const struct dispatch *dispatch,
                            struct error *error)
{
    const struct opencl_loader *loader = loader_of(queue->device);
    for (int i = 0; !dispatch->again && i < dispatch->parameter_count; i++)
        TRY_OPENCL(loader, clSetKernelArg, dispatch->kernel, i, dispatch->parameter_bytes[i],
                   dispatch->parameters[i]);
    const size_t group_threads = dispatch->threads, all_threads = group_threads * dispatch->groups;
    TRY_OPENCL(loader, clEnqueueNDRangeKernel, queue->handle, dispatch->kernel, 1, NULL,
               &all_threads, &group_threads, 0, NULL, next_event(queue));
    if (!dispatch->again)
        TRY_OPENCL(loader, clFlush, queue->handle);
    return GPUOPS_OK;
}

static gpuops_status wait_for(const struct queue *queue, struct error *error)
{
    TRY_OPENCL(loader_of(queue->device), clFinish, queue->handle);
    return GPUOPS_OK;
}

static gpuops_status read_capture(const struct queue *queue, uint64_t *capture, struct error *error)
{
    (void)queue, (void)error;
    *capture = 0;
    return GPUOPS_OK;
}

static void swap_capture_mode(struct device *device, int *mode)
{
    (void)device, (void)mode;
}

const struct backend opencl_backend = {
    .kind = "opencl",
    .list = opencl_list,
    .open = opencl_open,
    .close = opencl_close,
    .compile = opencl_compile,
    .load = opencl_load,
    .unload = opencl_unload,
    .write_ptx = opencl_write_ptx,
    .enter = enter,
    .leave = leave,
    .allocate = allocate,
    .release = release,
    .buffer_bytes = buffer_bytes,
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
};
