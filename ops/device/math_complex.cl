/* Arithmetic on a complex type. Follows math_real.cl for the type of its parts. */
#include "math.cl"

STAGE MATH_TYPE MATH(make)(MATH_REAL re, MATH_REAL im)
{
    const MATH_TYPE z = {re, im};
    return z;
}

STAGE MATH_TYPE MATH(from_i32)(i32 a)
{
    return MATH(make)((MATH_REAL)a, 0);
}

STAGE MATH_TYPE MATH(from_real)(MATH_REAL a)
{
    return MATH(make)(a, 0);
}

STAGE MATH_TYPE MATH(add)(MATH_TYPE a, MATH_TYPE b)
{
    return MATH(make)(a.re + b.re, a.im + b.im);
}

STAGE MATH_TYPE MATH(subtract)(MATH_TYPE a, MATH_TYPE b)
{
    return MATH(make)(a.re - b.re, a.im - b.im);
}

STAGE MATH_TYPE MATH(negate)(MATH_TYPE a)
{
    return MATH(make)(-a.re, -a.im);
}

STAGE MATH_TYPE MATH(conj)(MATH_TYPE a)
{
    return MATH(make)(a.re, -a.im);
}

STAGE MATH_TYPE MATH(multiply)(MATH_TYPE a, MATH_TYPE b)
{
    return MATH(make)(MULTIPLY_ADD(a.re, b.re, -(a.im * b.im)),
                      MULTIPLY_ADD(a.re, b.im, a.im * b.re));
}

STAGE MATH_TYPE MATH(multiply_add)(MATH_TYPE a, MATH_TYPE b, MATH_TYPE c)
{
#if CONTRACTION == 2
    return MATH(add)(MATH(multiply)(a, b), c);
#else
    return MATH(make)(fma(a.re, b.re, fma(-a.im, b.im, c.re)),
                      fma(a.re, b.im, fma(a.im, b.re, c.im)));
#endif
}

STAGE MATH_TYPE MATH(scale)(MATH_TYPE a, MATH_REAL b)
{
    return MATH(make)(a.re * b, a.im * b);
}

STAGE MATH_TYPE MATH(scale_add)(MATH_TYPE a, MATH_REAL b, MATH_TYPE c)
{
    return MATH(make)(MULTIPLY_ADD(a.re, b, c.re), MULTIPLY_ADD(a.im, b, c.im));
}

/* Smith's method, which squares nothing. */
STAGE MATH_TYPE MATH(divide)(MATH_TYPE a, MATH_TYPE b)
{
    const bool turned = fabs(b.re) < fabs(b.im);
    a = turned ? MATH(make)(a.im, -a.re) : a;
    b = turned ? MATH(make)(b.im, -b.re) : b;
    const MATH_REAL ratio = b.im == 0 ? 0 : b.im / b.re;
    const MATH_REAL factor = 1 / (b.re == 0 && b.im == 0 ? 0 : MULTIPLY_ADD(b.im, ratio, b.re));
    return MATH(make)(MULTIPLY_ADD(a.im, ratio, a.re) * factor,
                      MULTIPLY_ADD(-a.re, ratio, a.im) * factor);
}

STAGE MATH_REAL MATH(real)(MATH_TYPE a)
{
    return a.re;
}

STAGE MATH_REAL MATH(imag)(MATH_TYPE a)
{
    return a.im;
}

STAGE MATH_REAL MATH(abs)(MATH_TYPE a)
{
    return hypot(a.re, a.im);
}

STAGE MATH_REAL MATH(abs2)(MATH_TYPE a)
{
    return MULTIPLY_ADD(a.re, a.re, a.im * a.im);
}

STAGE bool MATH(isnan)(MATH_TYPE a)
{
    return isnan(a.re) || isnan(a.im);
}

STAGE bool MATH(equal)(MATH_TYPE a, MATH_TYPE b)
{
    return a.re == b.re && a.im == b.im;
}

STAGE bool MATH(not_equal)(MATH_TYPE a, MATH_TYPE b)
{
    return !MATH(equal)(a, b);
}

/* By real parts, then by imaginary parts. */
STAGE bool MATH(less)(MATH_TYPE a, MATH_TYPE b)
{
    return a.re == b.re ? a.im < b.im : a.re < b.re && !isnan(a.im) && !isnan(b.im);
}

STAGE bool MATH(less_equal)(MATH_TYPE a, MATH_TYPE b)
{
    return MATH(less)(a, b) || MATH(equal)(a, b);
}

STAGE MATH_TYPE MATH(min)(MATH_TYPE a, MATH_TYPE b)
{
    return MATH(less)(a, b) || MATH(isnan)(a) ? a : b;
}

STAGE MATH_TYPE MATH(max)(MATH_TYPE a, MATH_TYPE b)
{
    return MATH(less)(b, a) || MATH(isnan)(a) ? a : b;
}
