/* The rest of what expressions do with a real type. Follows math_real.cl, and math_sine.cl for f32.
 */
#include "math.cl"

STAGE MATH_TYPE MATH(sqrt)(MATH_TYPE a)
{
    return sqrt(a);
}

STAGE MATH_TYPE MATH(exp)(MATH_TYPE a)
{
    return exp(a);
}

STAGE MATH_TYPE MATH(expm1)(MATH_TYPE a)
{
    return expm1(a);
}

STAGE MATH_TYPE MATH(log)(MATH_TYPE a)
{
    return log(a);
}

STAGE MATH_TYPE MATH(log2)(MATH_TYPE a)
{
    return log2(a);
}

STAGE MATH_TYPE MATH(log10)(MATH_TYPE a)
{
    return log10(a);
}

STAGE MATH_TYPE MATH(log1p)(MATH_TYPE a)
{
    return log1p(a);
}

STAGE MATH_TYPE MATH(tanh)(MATH_TYPE a)
{
    return tanh(a);
}

STAGE MATH_TYPE MATH(erf)(MATH_TYPE a)
{
    return erf(a);
}

STAGE MATH_TYPE MATH(floor)(MATH_TYPE a)
{
    return floor(a);
}

STAGE MATH_TYPE MATH(ceil)(MATH_TYPE a)
{
    return ceil(a);
}

STAGE MATH_TYPE MATH(round)(MATH_TYPE a)
{
    return rint(a);
}

STAGE MATH_TYPE MATH(power)(MATH_TYPE a, MATH_TYPE b)
{
    return pow(a, b);
}

STAGE MATH_TYPE MATH(atan2)(MATH_TYPE a, MATH_TYPE b)
{
    return atan2(a, b);
}

STAGE MATH_TYPE MATH(hypot)(MATH_TYPE a, MATH_TYPE b)
{
    return hypot(a, b);
}

STAGE MATH_TYPE MATH(sign)(MATH_TYPE a)
{
    return a == 0 ? 0 : isnan(a) ? a : copysign(LITERAL(1.0), a);
}

#if MATH_BITS == 64
/* exp(1j * a) */
STAGE MATH_COMPLEX MATH(cis)(MATH_TYPE a)
{
    MATH_COMPLEX z;
#if IS_CUDA
    sincos(a, &z.im, &z.re);
#else
    z.im = sincos(a, &z.re);
#endif
    return z;
}
#endif

STAGE MATH_TYPE MATH(sin)(MATH_TYPE a)
{
#if MATH_BITS == 64
    return sin(a);
#else
    return MATH(cis)(a).im;
#endif
}

STAGE MATH_TYPE MATH(cos)(MATH_TYPE a)
{
#if MATH_BITS == 64
    return cos(a);
#else
    return MATH(cis)(a).re;
#endif
}

STAGE MATH_TYPE MATH(tan)(MATH_TYPE a)
{
    const MATH_COMPLEX z = MATH(cis)(a);
    return z.im / z.re;
}

STAGE MATH_TYPE MATH(modulo)(MATH_TYPE a, MATH_TYPE b)
{
    const MATH_TYPE rest = fmod(a, b);
    return rest == 0 ? copysign(LITERAL(0.0), b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

/* From the exact remainder, since a / b may round up to a whole number. */
STAGE MATH_TYPE MATH(floor_divide)(MATH_TYPE a, MATH_TYPE b)
{
    const MATH_TYPE rest = fmod(a, b);
    const MATH_TYPE nearly = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
    const MATH_TYPE whole = floor(nearly);
    if (b == 0 || nearly == 0)
        return b == 0 ? a / b : copysign(LITERAL(0.0), a / b);
    return nearly - whole > LITERAL(0.5) ? whole + 1 : whole;
}
