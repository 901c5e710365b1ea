/* The rest of what expressions do with a complex type. Follows math_complex.cl, and both files of
 * the type of its parts. */
#include "math.cl"

/* A product that stays 0 when `large` has overflowed. */
STAGE MATH_REAL MATH(times)(MATH_REAL large, MATH_REAL factor)
{
    return factor == 0 ? factor : large * factor;
}

STAGE MATH_TYPE MATH(sqrt)(MATH_TYPE a)
{
    const MATH_REAL larger = sqrt(fabs(a.re) / 2 + MATH(abs)(a) / 2);
    if (isinf(a.im) || larger == 0)
        return MATH(make)(fabs(a.im), a.im);
    const MATH_REAL smaller = fabs(a.im) / (2 * larger);
    return a.re >= 0 ? MATH(make)(larger, copysign(smaller, a.im))
                     : MATH(make)(smaller, copysign(larger, a.im));
}

STAGE MATH_TYPE MATH(exp)(MATH_TYPE a)
{
    const MATH_REAL size = exp(a.re);
    const MATH_TYPE turn = PART(cis)(a.im);
    return MATH(make)(size * turn.re, MATH(times)(size, turn.im));
}

STAGE MATH_TYPE MATH(expm1)(MATH_TYPE a)
{
    const MATH_REAL half_sine = PART(sin)(a.im / 2);
    const MATH_TYPE turn = PART(cis)(a.im);
    return MATH(make)(expm1(a.re) * turn.re - 2 * half_sine * half_sine,
                      MATH(times)(exp(a.re), turn.im));
}

STAGE MATH_TYPE MATH(log)(MATH_TYPE a)
{
    const MATH_REAL size = MATH(abs)(a);
    const MATH_REAL larger = fmax(fabs(a.re), fabs(a.im));
    const MATH_REAL smaller = fmin(fabs(a.re), fabs(a.im));
    const bool near_one = fabs(size - 1) < LITERAL(0.25);
    return MATH(make)(near_one ? log1p((larger - 1) * (larger + 1) + smaller * smaller) / 2
                               : log(size),
                      atan2(a.im, a.re));
}

STAGE MATH_TYPE MATH(log2)(MATH_TYPE a)
{
    return MATH(scale)(MATH(log)(a), LITERAL(1.4426950408889634));
}

STAGE MATH_TYPE MATH(log10)(MATH_TYPE a)
{
    return MATH(scale)(MATH(log)(a), LITERAL(0.4342944819032518));
}

STAGE MATH_TYPE MATH(log1p)(MATH_TYPE a)
{
    if (MATH(abs2)(a) < LITERAL(0.25))
        return MATH(make)(log1p(a.re * (2 + a.re) + a.im * a.im) / 2, atan2(a.im, 1 + a.re));
    return MATH(log)(MATH(make)(1 + a.re, a.im));
}

STAGE MATH_TYPE MATH(power)(MATH_TYPE base, MATH_TYPE exponent)
{
    if (exponent.re == 0 && exponent.im == 0)
        return MATH(make)(1, 0);
    if (base.re == 0 && base.im == 0) {
        const MATH_REAL part = exponent.re > 0 ? 0 : (MATH_REAL)F32_FROM_BITS(0x7fc00000U);
        return MATH(make)(part, part);
    }
    return MATH(exp)(MATH(multiply)(exponent, MATH(log)(base)));
}

STAGE MATH_TYPE MATH(sin)(MATH_TYPE a)
{
    const MATH_TYPE turn = PART(cis)(a.re);
    return MATH(make)(MATH(times)(cosh(a.im), turn.im), sinh(a.im) * turn.re);
}

STAGE MATH_TYPE MATH(cos)(MATH_TYPE a)
{
    const MATH_TYPE turn = PART(cis)(a.re);
    return MATH(make)(cosh(a.im) * turn.re, -MATH(times)(sinh(a.im), turn.im));
}

STAGE MATH_TYPE MATH(tanh)(MATH_TYPE a)
{
    const MATH_TYPE turn = PART(cis)(a.im);
    if (fabs(a.re) > 20)
        return MATH(make)(copysign(LITERAL(1.0), a.re),
                          4 * turn.re * turn.im * exp(-2 * fabs(a.re)));
    const MATH_REAL hyperbolic_sine = sinh(a.re);
    const MATH_REAL denominator = hyperbolic_sine * hyperbolic_sine + turn.re * turn.re;
    return MATH(make)(hyperbolic_sine * cosh(a.re) / denominator, turn.re * turn.im / denominator);
}

STAGE MATH_TYPE MATH(tan)(MATH_TYPE a)
{
    const MATH_TYPE swapped = MATH(tanh)(MATH(make)(a.im, a.re));
    return MATH(make)(swapped.im, swapped.re);
}

STAGE MATH_TYPE MATH(sign)(MATH_TYPE a)
{
    const MATH_REAL size = MATH(abs)(a);
    return size == 0 ? MATH(make)(0, 0) : MATH(make)(a.re / size, a.im / size);
}

STAGE MATH_TYPE MATH(round)(MATH_TYPE a)
{
    return MATH(make)(rint(a.re), rint(a.im));
}
