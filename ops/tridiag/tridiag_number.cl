/* The arithmetic of elimination on VALUE, whose parts are REAL. Nothing here squares an entry that
 * has not been scaled, and every sum of a product is written as one, so that two kernels that
 * eliminate the same rows round alike. */
#include "tile.cl"

#define NUMBER(real) JOIN(VALUE, from_real)((REAL)(real))
#define PLUS JOIN(VALUE, add)
#define TIMES JOIN(VALUE, multiply)
#define NEGATED JOIN(VALUE, negate)
#define SCALED JOIN(VALUE, scale)
#define IS_ZERO(value) JOIN(VALUE, equal)(value, NUMBER(0))
#define MINUS_PRODUCT(a, b, c) JOIN(VALUE, multiply_add)(NEGATED(b), c, a)
#define NEGATED_PRODUCT(b, c) TIMES(NEGATED(b), c)

#if REAL_BYTES == 4
#define LARGEST_REAL 0x1.fffffep127F
#define TINY_REAL 0x1p-106F
#else
#define LARGEST_REAL 0x1.fffffffffffffp1023
#define TINY_REAL 0x1p-980
#endif

/* The power of two that takes `size` to about 1. */
STAGE REAL NAME(unit_scale)(REAL size)
{
#if REAL_BYTES == 4
    const u32 exponent = F32_BITS(size) & 0x7f800000U;
    return F32_FROM_BITS(0x7f000000U - LEAST(exponent, 0x7e800000U));
#else
    const u64 exponent = F64_BITS(size) >> 52 & 0x7ff;
    return F64_FROM_BITS((0x7fe - LEAST(exponent, 0x7fd)) << 52);
#endif
}

/* For a normal x whose reciprocal is normal too. It saves f32 the branch in a division. */
STAGE REAL NAME(real_reciprocal)(REAL x)
{
#if REAL_BYTES == 4
    const REAL rough = rough_reciprocal(x);
    return MULTIPLY_ADD(MULTIPLY_ADD(-x, rough, 1.0F), rough, rough);
#else
    return 1 / x;
#endif
}

#if IS_COMPLEX

STAGE REAL NAME(size)(VALUE value)
{
    return fmax(fabs(value.re), fabs(value.im));
}

STAGE bool NAME(is_finite)(VALUE value)
{
    return fabs(value.re) <= LARGEST_REAL && fabs(value.im) <= LARGEST_REAL;
}

STAGE REAL NAME(scaled_square)(VALUE value, REAL scale)
{
    const VALUE scaled = SCALED(value, scale);
    return MULTIPLY_ADD(scaled.re, scaled.re, scaled.im * scaled.im);
}

STAGE VALUE NAME(reciprocal)(VALUE value)
{
    const REAL scale = NAME(unit_scale)(NAME(size)(value));
    const VALUE conjugate = SCALED(JOIN(VALUE, conj)(value), scale);
    return SCALED(conjugate, scale * NAME(real_reciprocal)(NAME(scaled_square)(value, scale)));
}

/* Whether share |diag| >= |lower| + |upper|, squared twice to need no root. */
STAGE bool NAME(dominates)(VALUE diag, REAL share, VALUE lower, VALUE upper)
{
    const REAL scale = NAME(unit_scale)(NAME(size)(diag));
    const REAL below = NAME(scaled_square)(lower, scale), above = NAME(scaled_square)(upper, scale);
    const REAL rest = MULTIPLY_ADD(share * share, NAME(scaled_square)(diag, scale), -below - above);
    return rest >= 0 && rest * rest >= 4 * below * above;
}

#else

STAGE REAL NAME(size)(VALUE value)
{
    return fabs(value);
}

STAGE bool NAME(is_finite)(VALUE value)
{
    return fabs(value) <= LARGEST_REAL;
}

STAGE VALUE NAME(reciprocal)(VALUE value)
{
    return NAME(real_reciprocal)(value);
}

STAGE bool NAME(dominates)(VALUE diag, REAL share, VALUE lower, VALUE upper)
{
    return share * fabs(diag) >= fabs(lower) + fabs(upper);
}

#endif

/* The reciprocal of the pivot of unknown `row`. A zero one is noted in `zero_row`, and makes NaN of
 * all that depends on it. */
STAGE VALUE NAME(invert_pivot)(VALUE pivot, int row, int *zero_row)
{
    if (IS_ZERO(pivot))
        *zero_row = row;
    return NAME(reciprocal)(pivot);
}

/* dividend / divisor, corrected so that equal rows cancel exactly. */
STAGE VALUE NAME(quotient)(VALUE dividend, VALUE divisor, VALUE reciprocal)
{
    const VALUE guess = TIMES(dividend, reciprocal);
    return JOIN(VALUE, multiply_add)(MINUS_PRODUCT(dividend, guess, divisor), reciprocal, guess);
}
