/* The order of each type, as order.h gives it for the host: NaN is last in both directions, and
 * the zeros are equal. For each type T:
 *   T_is_before(a, b, descending);
 *   T_last(descending), a value that nothing comes after;
 *   T_digit(a, shift, descending), 8 bits of an unsigned number that has the same order. */
#ifndef GPUOPS_SORT_ORDER
#define GPUOPS_SORT_ORDER

#include "prelude.cl"

#define DEFINE_INTEGER_ORDER(type, bits_type, lowest, highest)                      \
    STAGE bool type##_is_before(type a, type b, bool descending)                    \
    {                                                                               \
        return descending ? a > b : a < b;                                          \
    }                                                                               \
    STAGE type type##_last(bool descending)                                         \
    {                                                                               \
        return descending ? (type)(lowest) : (type)(highest);                       \
    }                                                                               \
    STAGE u32 type##_digit(type a, int shift, bool descending)                      \
    {                                                                               \
        return (u8)(((bits_type)a ^ ~(bits_type)type##_last(descending)) >> shift); \
    }

DEFINE_INTEGER_ORDER(boolean, u32, 0, 1)
DEFINE_INTEGER_ORDER(i32, u32, 0x80000000U, 0x7fffffff)
DEFINE_INTEGER_ORDER(u32, u32, 0, ~0U)
DEFINE_INTEGER_ORDER(i64, u64, (u64)1 << 63, ~(u64)0 >> 1)
DEFINE_INTEGER_ORDER(u64, u64, 0, ~(u64)0)

/* A real's bits with one pattern for the zeros and one for the NaNs, negated if descending. */
STAGE u32 f32_canonical(f32 a, bool descending)
{
#if IS_CUDA /* Its arithmetic gives the NaN 0x7fffffff. */
    asm("add.rn.f32 %0, %1, 0f00000000;" : "=f"(a) : "f"(descending ? -a : a));
    return F32_BITS(a);
#else
    const u32 magnitude = F32_BITS(a) & 0x7fffffffU;
    const u32 bits = F32_BITS(a) ^ (u32)descending << 31;
    return magnitude > 0x7f800000U ? 0x7fffffffU : magnitude ? bits : 0;
#endif
}

#if HAS_F64
STAGE u64 f64_canonical(f64 a, bool descending)
{
    return a != a ? ~(u64)0 >> 1 : F64_BITS(descending ? 0 - a : 0 + a);
}
#endif

/* `pair` is the complex type. */
#define DEFINE_REAL_ORDER(type, pair, width)                                                    \
    STAGE bool type##_is_before(type a, type b, bool descending)                                \
    {                                                                                           \
        return a == a && !(descending ? a <= b : a >= b);                                       \
    }                                                                                           \
    STAGE type type##_last(bool descending)                                                     \
    {                                                                                           \
        return F##width##_FROM_BITS(~(u##width)0 >> 1);                                         \
    }                                                                                           \
    STAGE u32 type##_digit(type a, int shift, bool descending)                                  \
    {                                                                                           \
        const u##width bits = type##_canonical(a, descending);                                  \
        const u##width flips = (u##width)((i##width)bits >> (width - 1)) | (u##width)1          \
                                                                               << (width - 1);  \
        return (u8)((bits ^ flips) >> shift);                                                   \
    }                                                                                           \
    STAGE bool pair##_is_number(pair a)                                                         \
    {                                                                                           \
        return a.re == a.re && a.im == a.im;                                                    \
    }                                                                                           \
    STAGE bool pair##_is_before(pair a, pair b, bool descending)                                \
    {                                                                                           \
        const bool by_parts = a.re == b.re ? type##_is_before(a.im, b.im, descending)           \
                                           : type##_is_before(a.re, b.re, descending);          \
        return pair##_is_number(a) && (by_parts || !pair##_is_number(b));                       \
    }                                                                                           \
    STAGE pair pair##_last(bool descending)                                                     \
    {                                                                                           \
        const pair last = {type##_last(descending), 0};                                         \
        return last;                                                                            \
    }                                                                                           \
    STAGE u32 pair##_digit(pair a, int shift, bool descending)                                  \
    {                                                                                           \
        const u32 digit = type##_digit(shift < width ? a.im : a.re, shift % width, descending); \
        return pair##_is_number(a) ? digit : 0xff;                                              \
    }

DEFINE_REAL_ORDER(f32, c64, 32)
#if HAS_F64
DEFINE_REAL_ORDER(f64, c128, 64)
#endif

#endif
