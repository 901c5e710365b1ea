/* The conversions that C's own cast does not give. */
#ifndef GPUOPS_CASTS
#define GPUOPS_CASTS

#include "prelude.cl"

/* From reals to integers they truncate and saturate, and NaN gives 0. */
#if IS_CUDA
#define TRUNCATED(value, cuda_function, opencl_function) (isnan(value) ? 0 : cuda_function(value))
#else
#define TRUNCATED(value, cuda_function, opencl_function) (isnan(value) ? 0 : opencl_function(value))
#endif

STAGE i32 i32_from_f32(f32 value)
{
    return TRUNCATED(value, __float2int_rz, convert_int_sat);
}

STAGE u32 u32_from_f32(f32 value)
{
    return TRUNCATED(value, __float2uint_rz, convert_uint_sat);
}

STAGE i64 i64_from_f32(f32 value)
{
    return TRUNCATED(value, __float2ll_rz, convert_long_sat);
}

STAGE u64 u64_from_f32(f32 value)
{
    return TRUNCATED(value, __float2ull_rz, convert_ulong_sat);
}

STAGE f16 f16_from_f32(f32 value)
{
    f16 bits;
#if IS_CUDA
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
#else
    vstore_half_rte(value, 0, (half *)&bits);
#endif
    return bits;
}

STAGE f32 f32_from_f16(f16 bits)
{
#if IS_CUDA
    f32 value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
#else
    return vload_half(0, (const half *)&bits);
#endif
}

STAGE bf16 bf16_from_f32(f32 value)
{
    const u32 bits = F32_BITS(value);
    return (bf16)(isnan(value) ? 0x7fc0U : (bits + 0x7fffU + (bits >> 16 & 1U)) >> 16);
}

STAGE f32 f32_from_bf16(bf16 bits)
{
    return F32_FROM_BITS((u32)bits << 16);
}

#if HAS_F64

STAGE i32 i32_from_f64(f64 value)
{
    return TRUNCATED(value, __double2int_rz, convert_int_sat);
}

STAGE u32 u32_from_f64(f64 value)
{
    return TRUNCATED(value, __double2uint_rz, convert_uint_sat);
}

STAGE i64 i64_from_f64(f64 value)
{
    return TRUNCATED(value, __double2ll_rz, convert_long_sat);
}

STAGE u64 u64_from_f64(f64 value)
{
    return TRUNCATED(value, __double2ull_rz, convert_ulong_sat);
}

/* Rounding the result again, to 16 bits, is as good as rounding once. */
STAGE f32 f64_round_to_odd(f64 value)
{
    const f32 nearest = (f32)value;
    const u32 truncated = F32_BITS(nearest) - (fabs((f64)nearest) > fabs(value) ? 1U : 0U);
    return (f64)nearest == value || isnan(value) ? nearest : F32_FROM_BITS(truncated | 1U);
}

STAGE c64 c64_from_c128(c128 value)
{
    const c64 z = {(f32)value.re, (f32)value.im};
    return z;
}

STAGE c128 c128_from_c64(c64 value)
{
    const c128 z = {(f64)value.re, (f64)value.im};
    return z;
}

#endif

#endif
