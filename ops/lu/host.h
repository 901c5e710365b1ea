/* Values of any of the four types, on the host. */
#ifndef GPUOPS_OPS_LU_HOST_H
#define GPUOPS_OPS_LU_HOST_H

#include "ops/lu/lu.h"

#include <math.h>

static inline int parts_in_value(const gpuops_dtype_info *type)
{
    return type->kind == GPUOPS_KIND_COMPLEX ? 2 : 1;
}

/* These two count real and imaginary parts apart. */
static inline double get_part(const gpuops_dtype_info *type, const void *values, int64_t index)
{
    return type->real_type == GPUOPS_F32 ? (double)((const float *)values)[index]
                                         : ((const double *)values)[index];
}

static inline void set_part(const gpuops_dtype_info *type, void *values, int64_t index, double part)
{
    if (type->real_type == GPUOPS_F32)
        ((float *)values)[index] = (float)part;
    else
        ((double *)values)[index] = part;
}

#endif
