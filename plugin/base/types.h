/* Element types, shapes and small integer helpers. */
#ifndef GPUOPS_BASE_TYPES_H
#define GPUOPS_BASE_TYPES_H

#include "plugin/base/arena.h"

enum { DTYPE_COUNT = GPUOPS_BF16 + 1 };

const gpuops_dtype_info *dtype_info(gpuops_dtype dtype);
/* These two give GPUOPS_NO_DTYPE if there is no such type. */
gpuops_dtype dtype_named(const char *name);
gpuops_dtype dtype_of_element(gpuops_element element);
/* Its name in device code: the same, but "boolean" for bool. */
const char *dtype_device_name(gpuops_dtype dtype);

int64_t shape_elements(const gpuops_shape *shape);
bool shapes_equal(const gpuops_shape *a, const gpuops_shape *b);
void shape_row_major_strides(const gpuops_shape *shape, int64_t strides[GPUOPS_MAX_RANK]);
/* "[2, 3]" */
const char *shape_text(struct arena *arena, const gpuops_shape *shape);

static inline int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t greatest(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t divide_up(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

static inline int64_t round_up(int64_t a, int64_t multiple)
{
    return divide_up(a, multiple) * multiple;
}

#endif
