#include "host-sim/array.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { GUARD_BYTES = 4096 };
/* Far beyond any machine, and small enough that strides and offsets cannot overflow. */
#define MAX_BYTES 0x1p56

static const struct dtype dtypes[] = {
    {"bool", KIND_BOOL, 'b', GPUOPS_CODE_BOOL, 1, 0},
    {"i8", KIND_INTEGER, 'i', GPUOPS_CODE_INT, 1, 0},
    {"i16", KIND_INTEGER, 'i', GPUOPS_CODE_INT, 2, 0},
    {"i32", KIND_INTEGER, 'i', GPUOPS_CODE_INT, 4, 0},
    {"i64", KIND_INTEGER, 'i', GPUOPS_CODE_INT, 8, 0},
    {"u8", KIND_INTEGER, 'u', GPUOPS_CODE_UINT, 1, 0},
    {"u16", KIND_INTEGER, 'u', GPUOPS_CODE_UINT, 2, 0},
    {"u32", KIND_INTEGER, 'u', GPUOPS_CODE_UINT, 4, 0},
    {"u64", KIND_INTEGER, 'u', GPUOPS_CODE_UINT, 8, 0},
    {"bf16", KIND_REAL, 0, GPUOPS_CODE_BFLOAT, 2, 0x1p-7},
    {"f16", KIND_REAL, 'f', GPUOPS_CODE_FLOAT, 2, 0x1p-10},
    {"f32", KIND_REAL, 'f', GPUOPS_CODE_FLOAT, 4, 0x1p-23},
    {"f64", KIND_REAL, 'f', GPUOPS_CODE_FLOAT, 8, 0x1p-52},
    {"c64", KIND_COMPLEX, 'c', GPUOPS_CODE_COMPLEX, 8, 0x1p-23},
    {"c128", KIND_COMPLEX, 'c', GPUOPS_CODE_COMPLEX, 16, 0x1p-52},
    {0},
};

const struct dtype *dtype_named(const char *name)
{
    for (const struct dtype *dtype = dtypes; dtype->name; dtype++)
        if (!strcmp(dtype->name, name))
            return dtype;
    return NULL;
}

const struct dtype *dtype_of_element(gpuops_element element)
{
    for (const struct dtype *dtype = dtypes; dtype->name; dtype++)
        if (dtype->code == element.code && 8 * dtype->bytes == element.bits)
            return dtype;
    return NULL;
}

const struct dtype *dtype_of_numpy(char letter, long bytes)
{
    for (const struct dtype *dtype = dtypes; letter && dtype->name; dtype++)
        if (dtype->letter == letter && dtype->bytes == bytes)
            return dtype;
    return NULL;
}

struct array array_of_binding(const gpuops_binding *binding)
{
    struct array array = {.name = binding->name,
                          .dtype = dtype_of_element(binding->tensor.dtype),
                          .rank = binding->tensor.ndim};
    for (int axis = 0; axis < array.rank; axis++)
        array.shape[axis] = binding->tensor.shape[axis];
    return array;
}

struct array array_like(const struct array *other)
{
    struct array array = {.name = other->name, .dtype = other->dtype, .rank = other->rank};
    memcpy(array.shape, other->shape, sizeof array.shape);
    return array;
}

static int64_t at_least_one(int64_t extent)
{
    return extent > 1 ? extent : 1;
}

/* Sets the strides and the offset, and gives the bytes that the elements span. */
static int64_t lay_out(struct array *array, enum layout layout)
{
    const bool first_axis_is_fastest = layout == COLUMN_MAJOR || layout == SCATTERED;
    const int64_t gap = layout == SCATTERED;
    int64_t span = 1 + gap;
    for (int i = 0; i < array->rank; i++) {
        const int axis = first_axis_is_fastest ? i : array->rank - 1 - i;
        array->strides[axis] = span;
        span = span * at_least_one(array->shape[axis]) + gap;
    }
    int64_t offset = gap;
    if (layout == SCATTERED && array->rank > 0) {
        const int last = array->rank - 1;
        offset += (at_least_one(array->shape[last]) - 1) * array->strides[last];
        array->strides[last] = -array->strides[last];
    }
    array->offset_bytes = offset * array->dtype->bytes;
    return (span + gap) * array->dtype->bytes;
}

enum status array_allocate(struct array *array, enum layout layout)
{
    double bytes = array->dtype->bytes;
    for (int axis = 0; axis < array->rank; axis++)
        bytes *= (double)at_least_one(array->shape[axis]);
    if (bytes > MAX_BYTES)
        return FAIL(BAD_INPUT, "%s: %s is too large", array->name, array_label(array).text);
    array->memory_bytes = lay_out(array, layout);
    if (array_count(array) == 0) {
        array->memory_bytes = array->dtype->bytes;
        array->offset_bytes = 0;
    }
    if (layout == GUARDED || layout == SCATTERED) {
        array->offset_bytes += GUARD_BYTES;
        array->memory_bytes += (int64_t)2 * GUARD_BYTES;
    }
    array->memory = calloc((size_t)array->memory_bytes, 1);
    if (!array->memory)
        return FAIL(DEVICE_TROUBLE, "%s: the host has no memory for %s (%.3g GB)", array->name,
                    array_label(array).text, bytes / 1e9);
    return SUCCESS;
}

void array_release(struct array *array)
{
    if (array->context)
        api->tensor_release(array->context, &array->mirror);
    free(array->memory);
    *array = (struct array){0};
}

void arrays_release(struct arrays *arrays)
{
    for (size_t i = 0; i < arrays->count; i++)
        array_release(&arrays->items[i]);
    free(arrays->items);
    *arrays = (struct arrays){0};
}

struct array *arrays_find(const struct arrays *arrays, const char *name)
{
    for (size_t i = 0; i < arrays->count; i++)
        if (arrays->items[i].name && !strcmp(arrays->items[i].name, name))
            return &arrays->items[i];
    return NULL;
}

int64_t array_count(const struct array *array)
{
    int64_t count = 1;
    for (int axis = 0; axis < array->rank; axis++)
        count *= array->shape[axis];
    return count;
}

void *array_element(const struct array *array, int64_t index)
{
    int64_t offset = 0;
    for (int axis = array->rank - 1; axis >= 0; axis--) {
        offset += index % array->shape[axis] * array->strides[axis];
        index /= array->shape[axis];
    }
    return array->memory + array->offset_bytes + offset * array->dtype->bytes;
}

void array_copy(const struct array *to, const struct array *from)
{
    const int64_t count = array_count(to);
    for (int64_t i = 0; i < count; i++)
        memcpy(array_element(to, i), array_element(from, i), to->dtype->bytes);
}

gpuops_tensor array_tensor(struct array *array)
{
    gpuops_tensor tensor = {.data = array->memory, .device = {GPUOPS_MEMORY_HOST, 0}};
    if (array->context)
        tensor = array->mirror;
    tensor.ndim = array->rank;
    tensor.dtype = (gpuops_element){array->dtype->code, (uint8_t)(8 * array->dtype->bytes), 1};
    tensor.shape = array->shape;
    tensor.strides = array->memory ? array->strides : NULL;
    tensor.byte_offset += (uint64_t)array->offset_bytes;
    return tensor;
}

static gpuops_tensor host_bytes(struct array *array)
{
    return (gpuops_tensor){.data = array->memory,
                           .device = {GPUOPS_MEMORY_HOST, 0},
                           .ndim = 1,
                           .dtype = {GPUOPS_CODE_UINT, 8, 1},
                           .shape = &array->memory_bytes};
}

enum status array_upload(struct array *array, gpuops_context *context)
{
    const gpuops_tensor host = host_bytes(array);
    if (!array->context) {
        array->mirror = host;
        CALL(api->tensor_allocate(context, &array->mirror));
        array->context = context;
    }
    return adopt_error(api->tensor_copy(context, &array->mirror, &host));
}

enum status array_download(struct array *array)
{
    const gpuops_tensor host = host_bytes(array);
    return adopt_error(api->tensor_copy(array->context, &host, &array->mirror));
}

struct label array_label(const struct array *array)
{
    struct label label;
    size_t used = (size_t)snprintf(label.text, sizeof label.text, "%s[", array->dtype->name);
    for (int axis = 0; axis < array->rank; axis++)
        used += (size_t)snprintf(label.text + used, sizeof label.text - used, "%s%" PRId64,
                                 axis ? ", " : "", array->shape[axis]);
    snprintf(label.text + used, sizeof label.text - used, "]");
    return label;
}
