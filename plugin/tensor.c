#include "plugin/tensor.h"

#include "plugin/base/types.h"
#include "plugin/context.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_TENSOR_BYTES (INT64_C(1) << 60)
enum { HOST_ALIGNMENT = 256 };

static bool measure_axes(const gpuops_tensor *tensor, struct footprint *footprint)
{
    const int64_t item_bytes = tensor->dtype.bits / 8;
    *footprint = (struct footprint){0, item_bytes, item_bytes, true};
    for (int axis = tensor->ndim - 1; axis >= 0; axis--) {
        const int64_t extent = tensor->shape[axis];
        if (extent == 1)
            continue;
        int64_t step = footprint->packed_bytes, reach;
        if ((tensor->strides && __builtin_mul_overflow(tensor->strides[axis], item_bytes, &step)) ||
            __builtin_mul_overflow(step, extent - 1, &reach))
            return false;
        footprint->row_major &= step == footprint->packed_bytes;
        int64_t *edge = reach < 0 ? &footprint->low : &footprint->high;
        if (__builtin_add_overflow(*edge, reach, edge) ||
            __builtin_mul_overflow(footprint->packed_bytes, extent, &footprint->packed_bytes))
            return false;
    }
    return footprint->low > -MAX_TENSOR_BYTES && footprint->high < MAX_TENSOR_BYTES;
}

gpuops_status tensor_measure(const gpuops_tensor *tensor, const char *place,
                             struct footprint *footprint, struct error *error)
{
    if (tensor->ndim < 0 || tensor->ndim > GPUOPS_MAX_RANK || (tensor->ndim && !tensor->shape))
        return REFUSE(error, place, "a tensor needs a shape of at most %d axes", GPUOPS_MAX_RANK);
    if (dtype_of_element(tensor->dtype) == GPUOPS_NO_DTYPE)
        return REFUSE(error, place, "there is no type of code %d, %d bits and %d lanes",
                      tensor->dtype.code, tensor->dtype.bits, tensor->dtype.lanes);
    bool empty = false;
    for (int axis = 0; axis < tensor->ndim; axis++) {
        if (tensor->shape[axis] < 0)
            return REFUSE(error, place, "axis %d has the size %" PRId64, axis, tensor->shape[axis]);
        empty |= tensor->shape[axis] == 0;
    }
    *footprint = (struct footprint){.row_major = true};
    if (!empty && !measure_axes(tensor, footprint))
        return REFUSE(error, place, "its shape and strides span more than any memory");
    return GPUOPS_OK;
}

gpuops_status tensor_check_data(const gpuops_tensor *tensor, const struct footprint *footprint,
                                struct device *device, const char *place, struct error *error)
{
    if (!footprint->packed_bytes)
        return GPUOPS_OK;
    if (!tensor->data)
        return REFUSE(error, place, "its data is NULL");
    if (tensor_on_host(tensor) || !device->backend->buffer_bytes)
        return GPUOPS_OK;
    const int64_t bytes = device->backend->buffer_bytes(device, tensor->data);
    if (bytes < 0)
        return REFUSE(error, place,
                      "its buffer is not this context's; use tensor_allocate, or make the "
                      "context with your opencl_queue");
    const int64_t offset = (int64_t)tensor->byte_offset;
    if (offset < -footprint->low || offset > bytes - footprint->high)
        return REFUSE(error, place,
                      "at offset %" PRId64 " it reaches outside its buffer of %" PRId64 " bytes",
                      offset, bytes);
    return GPUOPS_OK;
}

const char *memory_name(gpuops_memory memory, char name[MEMORY_NAME_BYTES])
{
    if (memory.type == GPUOPS_MEMORY_HOST)
        return "the host";
    if (memory.type == GPUOPS_MEMORY_CUDA || memory.type == GPUOPS_MEMORY_OPENCL)
        snprintf(name, MEMORY_NAME_BYTES, "%s:%d",
                 memory.type == GPUOPS_MEMORY_CUDA ? "cuda" : "opencl", memory.id);
    else
        snprintf(name, MEMORY_NAME_BYTES, "a device of unknown type %d", memory.type);
    return name;
}

static gpuops_status allocate_bytes(struct device *device, size_t bytes, void **data,
                                    struct error *error)
{
    if (!device) {
        const bool failed = posix_memalign(data, HOST_ALIGNMENT, bytes);
        return failed ? OUT_OF_HOST_MEMORY(error) : GPUOPS_OK;
    }
    bool switched;
    TRY(device->backend->enter(device, &switched, error));
    const gpuops_status status = device->backend->allocate(device, bytes, data, error);
    device->backend->leave(device, switched);
    return status;
}

static gpuops_status allocate(gpuops_context *context, gpuops_tensor *tensor, struct error *error)
{
    struct footprint footprint;
    TRY(tensor_measure(tensor, "tensor_allocate", &footprint, error));
    void *data;
    TRY(allocate_bytes(context->cache.device, greatest(footprint.high - footprint.low, 1), &data,
                       error));
    tensor->data = data;
    tensor->device = context_memory(context);
    tensor->byte_offset = -footprint.low;
    return GPUOPS_OK;
}

gpuops_error *api_tensor_allocate(gpuops_context *context, gpuops_tensor *tensor)
{
    if (!context || !tensor)
        return api_null_argument("tensor_allocate");
    struct error error;
    return api_result(allocate(context, tensor, &error), &error);
}

void api_tensor_release(gpuops_context *context, gpuops_tensor *tensor)
{
    if (!context || !tensor || !tensor->data)
        return;
    struct device *device = context->cache.device;
    bool switched;
    struct error ignored;
    if (!device) {
        free(tensor->data);
    } else if (device->backend->enter(device, &switched, &ignored) == GPUOPS_OK) {
        device->backend->release(device, tensor->data);
        device->backend->leave(device, switched);
    }
    tensor->data = NULL;
}

static gpuops_status check_copied(gpuops_context *context, const gpuops_tensor *tensor,
                                  const char *place, struct footprint *footprint,
                                  struct error *error)
{
    char name[MEMORY_NAME_BYTES];
    TRY(tensor_measure(tensor, place, footprint, error));
    if (!footprint->row_major)
        return REFUSE(error, place, "it is not row-major; a graph can copy any strides");
    if (!tensor_on_host(tensor) && !same_memory(tensor->device, context_memory(context)))
        return REFUSE(error, place, "it is on %s, and the context is on %s",
                      memory_name(tensor->device, name), context->entry.name);
    return tensor_check_data(tensor, footprint, context->cache.device, place, error);
}

static gpuops_status copy_on_device(struct device *device, struct address to, struct address from,
                                    size_t bytes, struct error *error)
{
    const struct queue queue = {.device = device, .handle = device->queue};
    bool switched;
    TRY(device->backend->enter(device, &switched, error));
    gpuops_status status = device->backend->copy(&queue, to, from, bytes, error);
    if (status == GPUOPS_OK)
        status = device->backend->wait(&queue, error);
    device->backend->leave(device, switched);
    return status;
}

static gpuops_status copy(gpuops_context *context, const gpuops_tensor *to,
                          const gpuops_tensor *from, struct error *error)
{
    struct footprint footprint;
    TRY(check_copied(context, to, "tensor_copy: to", &footprint, error));
    TRY(check_copied(context, from, "tensor_copy: from", &footprint, error));
    if (to->ndim != from->ndim || dtype_of_element(to->dtype) != dtype_of_element(from->dtype) ||
        (to->ndim && memcmp(to->shape, from->shape, to->ndim * sizeof *to->shape) != 0))
        return REFUSE(error, "tensor_copy", "the tensors differ in shape or type");
    const size_t bytes = footprint.packed_bytes;
    if (!bytes)
        return GPUOPS_OK;
    if (!tensor_on_host(to) || !tensor_on_host(from))
        return copy_on_device(context->cache.device, tensor_address(to), tensor_address(from),
                              bytes, error);
    memmove(tensor_first_element(to), tensor_first_element(from), bytes);
    return GPUOPS_OK;
}

gpuops_error *api_tensor_copy(gpuops_context *context, const gpuops_tensor *to,
                              const gpuops_tensor *from)
{
    if (!context || !to || !from)
        return api_null_argument("tensor_copy");
    struct error error;
    return api_result(copy(context, to, from, &error), &error);
}
