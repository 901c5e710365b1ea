#include "schedule/expression/expression.h"
#include "schedule/expression/operation.h"

static gpuops_dtype promote_integers(gpuops_dtype a, gpuops_dtype b)
{
    if (a == b)
        return a;
    if (a != GPUOPS_U64 && b != GPUOPS_U64)
        return GPUOPS_I64;
    return a == GPUOPS_U32 || b == GPUOPS_U32 ? GPUOPS_U64 : GPUOPS_NO_DTYPE;
}

/* In these two, the kind of `low` is not above that of `high`. */
static gpuops_dtype promote_strong(gpuops_dtype low, gpuops_dtype high)
{
    if (kind_of(low) == GPUOPS_KIND_INTEGER && kind_of(high) == GPUOPS_KIND_INTEGER)
        return promote_integers(low, high);
    if (dtype_info(low)->real_type != GPUOPS_F64)
        return high;
    return kind_of(high) == GPUOPS_KIND_COMPLEX ? GPUOPS_C128 : GPUOPS_F64;
}

static gpuops_dtype promote_weak(gpuops_dtype low, gpuops_dtype high)
{
    const gpuops_dtype integer = low == GPUOPS_U64 || high == GPUOPS_U64 ? GPUOPS_U64 : GPUOPS_I64;
    const gpuops_dtype of_kind[] = {GPUOPS_BOOL, integer, GPUOPS_F64, GPUOPS_C128};
    return of_kind[kind_of(high)];
}

static gpuops_dtype promote_mixed(gpuops_dtype strong, gpuops_kind weak)
{
    const gpuops_dtype of_kind[] = {GPUOPS_BOOL, GPUOPS_I32, GPUOPS_F32,
                                    dtype_info(strong)->complex_type};
    return weak <= kind_of(strong) ? strong : of_kind[weak];
}

struct operand_type promote_types(struct operand_type a, struct operand_type b)
{
    if (kind_of(a.dtype) > kind_of(b.dtype))
        return promote_types(b, a);
    const gpuops_dtype low = dtype_info(a.dtype)->widened;
    const gpuops_dtype high = dtype_info(b.dtype)->widened;
    if (a.weak && b.weak)
        return (struct operand_type){promote_weak(low, high), true};
    if (a.weak)
        return (struct operand_type){promote_mixed(high, kind_of(low)), false};
    if (b.weak)
        return (struct operand_type){promote_mixed(low, kind_of(high)), false};
    return (struct operand_type){promote_strong(low, high), false};
}
