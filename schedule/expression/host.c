/* The loops that convert, choose and combine bools, and the look-up of all loops. */
#include "schedule/expression/host.h"
#include "schedule/expression/philox.h"

#include <math.h>

static inline u32 bits_of(f32 value)
{
    const union {
        f32 value;
        u32 bits;
    } both = {.value = value};
    return both.bits;
}

static inline f32 with_bits(u32 bits)
{
    const union {
        f32 value;
        u32 bits;
    } both = {.bits = bits};
    return both.value;
}

/* Drops the low `count` bits, rounding to even. */
static inline u32 shift_rounding(u32 bits, int count)
{
    return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

/* An f16 has 13 bits of fraction less than an f32, and an exponent bias less by 112. Its denormals
 * are multiples of 2^-24, which is the spacing of f32 values from 0.5 to 1. */
static inline f16 rounded_to_f16(f32 value)
{
    const f32 size = fabsf(value);
    const u32 normal = shift_rounding(bits_of(size) - (112U << 23), 13);
    const u32 denormal = bits_of(size + 0.5F) - bits_of(0.5F);
    const u32 beyond = isnan(size) ? 0x7e00 : 0x7c00;
    const u32 bits = size < 0x1p-14F ? denormal : size < 0x1p16F ? normal : beyond;
    return (f16)(bits | (bits_of(value) >> 16 & 0x8000));
}

static inline f32 value_of_f16(f16 bits)
{
    const u32 size = bits & 0x7fffU;
    const u32 denormal = bits_of((f32)(i32)size * 0x1p-24F);
    const u32 normal = (size << 13) + ((size < 0x7c00 ? 112U : 224U) << 23);
    return with_bits((size < 0x400 ? denormal : normal) | (bits & 0x8000U) << 16);
}

static inline bf16 rounded_to_bf16(f32 value)
{
    return (bf16)(isnan(value) ? 0x7fc0 : shift_rounding(bits_of(value), 16));
}

static inline f32 rounded_to_odd(f64 value)
{
    const f32 nearest = (f32)value;
    if (nearest == value || isnan(value))
        return nearest;
    return with_bits((bits_of(nearest) - (fabsf(nearest) > fabs(value))) | 1);
}

#define CONVERSION(To, From, formula) LOOP(To##_from_##From, To, From, From, 1, formula)
#define PLAIN(To, From) CONVERSION(To, From, (To)a)
/* `beyond` is the least value above the type's range. */
#define SATURATING(To, From, lowest, highest, beyond) \
    CONVERSION(To, From,                              \
               a >= (From)(beyond)  ? (highest)       \
               : a > (From)(lowest) ? (To)a           \
               : isnan(a)           ? 0               \
                                    : (lowest))
#define FROM_INTEGERS(To)          \
    VECTORIZED PLAIN(To, boolean); \
    VECTORIZED PLAIN(To, i32);     \
    PLAIN(To, i64);                \
    PLAIN(To, u32);                \
    PLAIN(To, u64)
#define TO_INTEGER(To, ...)                      \
    FROM_INTEGERS(To);                           \
    VECTORIZED SATURATING(To, f32, __VA_ARGS__); \
    VECTORIZED SATURATING(To, f64, __VA_ARGS__)
#define TO_REAL(To)            \
    FROM_INTEGERS(To);         \
    VECTORIZED PLAIN(To, f32); \
    VECTORIZED PLAIN(To, f64)
#define FROM_NUMBERS(To)                                                                           \
    [GPUOPS_BOOL] = To##_from_boolean, [GPUOPS_I32] = To##_from_i32, [GPUOPS_I64] = To##_from_i64, \
    [GPUOPS_U32] = To##_from_u32, [GPUOPS_U64] = To##_from_u64, [GPUOPS_F32] = To##_from_f32,      \
    [GPUOPS_F64] = To##_from_f64

TO_INTEGER(i32, INT32_MIN, INT32_MAX, 0x1p31);
TO_INTEGER(i64, INT64_MIN, INT64_MAX, 0x1p63);
TO_INTEGER(u32, 0, UINT32_MAX, 0x1p32);
TO_INTEGER(u64, 0, UINT64_MAX, 0x1p64);
TO_REAL(f32);
TO_REAL(f64);
CONVERSION(c64, c128, ((c64){(f32)a.re, (f32)a.im}));
CONVERSION(c128, c64, ((c128){a.re, a.im}));
PLAIN(i8, i32);
PLAIN(u8, i32);
PLAIN(i16, i32);
PLAIN(u16, i32);
VECTORIZED PLAIN(i32, i8);
VECTORIZED PLAIN(i32, u8);
VECTORIZED PLAIN(i32, i16);
VECTORIZED PLAIN(i32, u16);
VECTORIZED CONVERSION(f16, f32, rounded_to_f16(a));
VECTORIZED CONVERSION(f32, f16, value_of_f16(a));
CONVERSION(bf16, f32, rounded_to_bf16(a));
CONVERSION(f32, bf16, with_bits((u32)a << 16));
LOOP(round_to_odd, f32, f64, f64, 1, rounded_to_odd(a));

LOOP(select_1_byte, u8, boolean, u8, 3, a ? b : c);
VECTORIZED LOOP(select_4_bytes, u32, boolean, u32, 3, a ? b : c);
VECTORIZED LOOP(select_8_bytes, u64, boolean, u64, 3, a ? b : c);
LOOP(select_16_bytes, c128, boolean, c128, 3, a ? b : c);

LOOP(boolean_and, boolean, boolean, boolean, 2, (a & b));
LOOP(boolean_or, boolean, boolean, boolean, 2, a | b);
LOOP(boolean_xor, boolean, boolean, boolean, 2, a ^ b);

static host_loops boolean_loops = {
    [OP_AND] = boolean_and, [OP_OR] = boolean_or, [OP_XOR] = boolean_xor};

static host_loop *const conversions[DTYPE_COUNT][DTYPE_COUNT] = {
    [GPUOPS_I32] = {FROM_NUMBERS(i32), [GPUOPS_I8] = i32_from_i8, [GPUOPS_U8] = i32_from_u8,
                    [GPUOPS_I16] = i32_from_i16, [GPUOPS_U16] = i32_from_u16},
    [GPUOPS_I64] = {FROM_NUMBERS(i64)},
    [GPUOPS_U32] = {FROM_NUMBERS(u32)},
    [GPUOPS_U64] = {FROM_NUMBERS(u64)},
    [GPUOPS_F32] = {FROM_NUMBERS(f32), [GPUOPS_F16] = f32_from_f16, [GPUOPS_BF16] = f32_from_bf16},
    [GPUOPS_F64] = {FROM_NUMBERS(f64)},
    [GPUOPS_C64] = {[GPUOPS_C128] = c64_from_c128},
    [GPUOPS_C128] = {[GPUOPS_C64] = c128_from_c64},
    [GPUOPS_I8] = {[GPUOPS_I32] = i8_from_i32},
    [GPUOPS_U8] = {[GPUOPS_I32] = u8_from_i32},
    [GPUOPS_I16] = {[GPUOPS_I32] = i16_from_i32},
    [GPUOPS_U16] = {[GPUOPS_I32] = u16_from_i32},
    [GPUOPS_F16] = {[GPUOPS_F32] = f16_from_f32},
    [GPUOPS_BF16] = {[GPUOPS_F32] = bf16_from_f32},
};

static host_loop *const selections[] = {
    [1] = select_1_byte, [4] = select_4_bytes, [8] = select_8_bytes, [16] = select_16_bytes};

static host_loop *const *const loops_of[DTYPE_COUNT] = {
    [GPUOPS_BOOL] = boolean_loops, [GPUOPS_I32] = i32_loops,   [GPUOPS_I64] = i64_loops,
    [GPUOPS_U32] = u32_loops,      [GPUOPS_U64] = u64_loops,   [GPUOPS_F64] = f64_loops,
    [GPUOPS_C64] = c64_loops,      [GPUOPS_C128] = c128_loops,
};

host_loop *find_host_loop(enum operation operation, gpuops_dtype result, gpuops_dtype first)
{
    switch (operation) {
    case OP_CONVERT:
        return conversions[result][first];
    case OP_SELECT:
        return selections[dtype_info(result)->bytes];
    case OP_PHILOX:
        return philox_loop;
    case OP_ROUND_TO_ODD:
        return round_to_odd;
    default:
        return first == GPUOPS_F32 ? find_f32_loop(operation) : loops_of[first][operation];
    }
}
