/* The order of each type, as order.h gives it for the host: NaN is last in both directions, and
 * the zeros are equal. For each type T:
 *   T_is_before(a, b, descending);
 *   T_last(descending), a value that nothing comes after;
 *   T_digit(a, shift, descending), 8 bits of an unsigned number that has the same order. */
#ifndef GPUOPS_SORT_ORDER
#define GPUOPS_SORT_ORDER

#include "prelude.cl"

#define DEFINE_INTEGER_ORDER(type, bits_type, lowest, highest)                    \
    STAGE bool type##_is_before(type a, type b, bool descending)                  \
    {                                                                             \
        return descending ? a > b : a < b;                                        \
    }                                                                             \
    STAGE type type##_last(bool descending)                                       \
    {                                                                             \
        return descending ? (type)(lowest) : (type)(highest);                     \
    }                                                                             \
    STAGE u32 type##_digit(type a, int shift, bool descending)                    \
    {                                                                             \
        return (u8)(((bits_type)a ^ ~(bits_type)type##_last(descending)) >> shift); \
    }

DEFINE_INTEGER_ORDER(boolean, u32, 0, 1)
DEFINE_INTEGER_ORDER(i32, u32, 0x80000000U, 0x7fffffff)
DEFINE_INTEGER_ORDER(u32, u32, 0, ~0U)
DEFINE_INTEGER_ORDER(i64, u64, (u64)1 << 63, ~(u64)0 >> 1)
DEFINE_INTEGER_ORDER(u64, u64, 0, ~(u64)0)

/* A real's rank is its signed magnitude in offset binary. `pair` is its complex type. */
#define DEFINE_REAL_ORDER(type, pair, width, infinity)                                     \
    STAGE u##width type##_rank(type a, bool descending)                                    \
    {                                                                                      \
        const u##width bits = F##width##_BITS(a), sign = (u##width)1 << (width - 1);       \
        const u##width magnitude = bits & ~sign;                                           \
        const u##width rank = (bits >= sign) != descending ? sign - magnitude : sign + magnitude; \
        return magnitude > (infinity) ? ~(u##width)0 : rank;                               \
    }                                                                                      \
    STAGE bool type##_is_before(type a, type b, bool descending)                           \
    {                                                                                      \
        return a == a && !(descending ? a <= b : a >= b);                                  \
    }                                                                                      \
    STAGE type type##_last(bool descending)                                                \
    {                                                                                      \
        return F##width##_FROM_BITS(~(u##width)0 >> 1);                                    \
    }                                                                                      \
    STAGE u32 type##_digit(type a, int shift, bool descending)                             \
    {                                                                                      \
        return (u8)(type##_rank(a, descending) >> shift);                                  \
    }                                                                                      \
    STAGE bool pair##_is_number(pair a)                                                    \
    {                                                                                      \
        return a.re == a.re && a.im == a.im;                                               \
    }                                                                                      \
    STAGE bool pair##_is_before(pair a, pair b, bool descending)                           \
    {                                                                                      \
        const bool by_parts = a.re == b.re ? type##_is_before(a.im, b.im, descending)      \
                                           : type##_is_before(a.re, b.re, descending);     \
        return pair##_is_number(a) && (by_parts || !pair##_is_number(b));                  \
    }                                                                                      \
    STAGE pair pair##_last(bool descending)                                                \
    {                                                                                      \
        const pair last = {type##_last(descending), 0};                                    \
        return last;                                                                       \
    }                                                                                      \
    STAGE u32 pair##_digit(pair a, int shift, bool descending)                             \
    {                                                                                      \
        const u32 digit = type##_digit(shift < width ? a.im : a.re, shift % width, descending); \
        return pair##_is_number(a) ? digit : 0xff;                                         \
    }

DEFINE_REAL_ORDER(f32, c64, 32, 0x7f800000U)
#if HAS_F64
DEFINE_REAL_ORDER(f64, c128, 64, (u64)0x7ff << 52)
#endif

#endif
