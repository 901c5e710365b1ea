/* The order in which `sort` puts elements, and in which `searchsorted` expects them: NaN is last,
 * the zeros are equal, and complex numbers compare by real part and then by imaginary part. */
#ifndef GPUOPS_OPS_SORT_ORDER_H
#define GPUOPS_OPS_SORT_ORDER_H

#include "gpuops_op.h"

#include <math.h>
#include <string.h>

/* Compare as unsigned numbers, `major` first. Only complex elements have a `minor`. */
struct order_key {
    uint64_t major, minor;
};

static inline uint64_t order_of_real(double value)
{
    uint64_t bits;
    value += 0; /* -0 + 0 is 0. */
    memcpy(&bits, &value, sizeof bits);
    return bits >> 63 ? -bits : bits | UINT64_C(1) << 63;
}

static inline struct order_key order_of_parts(double re, double im, uint64_t flip)
{
    if (isnan(re) || isnan(im))
        return (struct order_key){UINT64_MAX, UINT64_MAX};
    return (struct order_key){order_of_real(flip ? -re : re), order_of_real(flip ? -im : im)};
}

/* The key of element `i` of an array. */
static inline struct order_key order_key(gpuops_dtype dtype, const void *array, int64_t i,
                                         bool descending)
{
    const uint64_t flip = descending ? UINT64_MAX : 0, sign = UINT64_C(1) << 63;
    const float *singles = array;
    const double *doubles = array;
    switch (dtype) {
    case GPUOPS_BOOL:
        return (struct order_key){((const uint8_t *)array)[i] ^ flip, 0};
    case GPUOPS_I32:
        return (struct order_key){((const uint32_t *)array)[i] ^ sign >> 32 ^ flip, 0};
    case GPUOPS_U32:
        return (struct order_key){((const uint32_t *)array)[i] ^ flip, 0};
    case GPUOPS_I64:
        return (struct order_key){((const uint64_t *)array)[i] ^ sign ^ flip, 0};
    case GPUOPS_U64:
        return (struct order_key){((const uint64_t *)array)[i] ^ flip, 0};
    case GPUOPS_F32:
        return order_of_parts(singles[i], 0, flip);
    case GPUOPS_F64:
        return order_of_parts(doubles[i], 0, flip);
    case GPUOPS_C64:
        return order_of_parts(singles[2 * i], singles[2 * i + 1], flip);
    default:
        return order_of_parts(doubles[2 * i], doubles[2 * i + 1], flip);
    }
}

static inline bool order_is_before(struct order_key a, struct order_key b)
{
    return a.major < b.major || (a.major == b.major && a.minor < b.minor);
}

#endif
