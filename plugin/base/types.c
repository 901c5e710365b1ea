#include "plugin/base/types.h"

#include "plugin/base/text.h"

#include <inttypes.h>
#include <string.h>

#define DTYPE(name, kind, bytes, is_signed, widened, real_type, complex_type, code)       \
    {                                                                                     \
        name, GPUOPS_KIND_##kind, bytes, is_signed, GPUOPS_##widened, GPUOPS_##real_type, \
            GPUOPS_##complex_type,                                                        \
        {                                                                                 \
            GPUOPS_CODE_##code, 8 * (bytes), 1                                            \
        }                                                                                 \
    }

static const gpuops_dtype_info dtypes[DTYPE_COUNT] = {
    [GPUOPS_NO_DTYPE] = {.name = "none"},
    [GPUOPS_BOOL] = DTYPE("bool", BOOL, 1, false, BOOL, BOOL, C64, BOOL),
    [GPUOPS_I32] = DTYPE("i32", INTEGER, 4, true, I32, I32, C64, INT),
    [GPUOPS_I64] = DTYPE("i64", INTEGER, 8, true, I64, I64, C64, INT),
    [GPUOPS_U32] = DTYPE("u32", INTEGER, 4, false, U32, U32, C64, UINT),
    [GPUOPS_U64] = DTYPE("u64", INTEGER, 8, false, U64, U64, C64, UINT),
    [GPUOPS_F32] = DTYPE("f32", REAL, 4, true, F32, F32, C64, FLOAT),
    [GPUOPS_F64] = DTYPE("f64", REAL, 8, true, F64, F64, C128, FLOAT),
    [GPUOPS_C64] = DTYPE("c64", COMPLEX, 8, true, C64, F32, C64, COMPLEX),
    [GPUOPS_C128] = DTYPE("c128", COMPLEX, 16, true, C128, F64, C128, COMPLEX),
    [GPUOPS_I8] = DTYPE("i8", INTEGER, 1, true, I32, I32, C64, INT),
    [GPUOPS_U8] = DTYPE("u8", INTEGER, 1, false, I32, I32, C64, UINT),
    [GPUOPS_I16] = DTYPE("i16", INTEGER, 2, true, I32, I32, C64, INT),
    [GPUOPS_U16] = DTYPE("u16", INTEGER, 2, false, I32, I32, C64, UINT),
    [GPUOPS_F16] = DTYPE("f16", REAL, 2, true, F32, F32, C64, FLOAT),
    [GPUOPS_BF16] = DTYPE("bf16", REAL, 2, true, F32, F32, C64, BFLOAT),
};

const gpuops_dtype_info *dtype_info(gpuops_dtype dtype)
{
    return &dtypes[dtype];
}

gpuops_dtype dtype_named(const char *name)
{
    for (int dtype = GPUOPS_BOOL; dtype < DTYPE_COUNT; dtype++)
        if (!strcmp(dtypes[dtype].name, name))
            return (gpuops_dtype)dtype;
    return GPUOPS_NO_DTYPE;
}

gpuops_dtype dtype_of_element(gpuops_element element)
{
    for (int dtype = GPUOPS_BOOL; dtype < DTYPE_COUNT; dtype++)
        if (!memcmp(&dtypes[dtype].element, &element, sizeof element))
            return (gpuops_dtype)dtype;
    return GPUOPS_NO_DTYPE;
}

const char *dtype_device_name(gpuops_dtype dtype)
{
    return dtype == GPUOPS_BOOL ? "boolean" : dtypes[dtype].name;
}

int64_t shape_elements(const gpuops_shape *shape)
{
    return gpuops_extent_product(shape, 0, shape->rank);
}

bool shapes_equal(const gpuops_shape *a, const gpuops_shape *b)
{
    return a->rank == b->rank && !memcmp(a->extents, b->extents, a->rank * sizeof *a->extents);
}

void shape_row_major_strides(const gpuops_shape *shape, int64_t strides[GPUOPS_MAX_RANK])
{
    for (int axis = 0; axis < shape->rank; axis++)
        strides[axis] = gpuops_extent_product(shape, axis + 1, shape->rank);
}

const char *shape_text(struct arena *arena, const gpuops_shape *shape)
{
    struct text text = {.arena = arena};
    text_add(&text, "[");
    for (int axis = 0; axis < shape->rank; axis++)
        text_add(&text, "%s%" PRId64, axis ? ", " : "", shape->extents[axis]);
    text_add(&text, "]");
    return text_string(&text);
}
