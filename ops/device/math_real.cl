/* Arithmetic on a real type, under the same names as on a complex one. */
#include "math_comparisons.cl"

STAGE MATH_TYPE MATH(from_i32)(i32 a)
{
    return (MATH_TYPE)a;
}

STAGE MATH_TYPE MATH(from_real)(MATH_TYPE a)
{
    return a;
}

STAGE MATH_TYPE MATH(add)(MATH_TYPE a, MATH_TYPE b)
{
    return a + b;
}

STAGE MATH_TYPE MATH(subtract)(MATH_TYPE a, MATH_TYPE b)
{
    return a - b;
}

STAGE MATH_TYPE MATH(multiply)(MATH_TYPE a, MATH_TYPE b)
{
    return a * b;
}

STAGE MATH_TYPE MATH(divide)(MATH_TYPE a, MATH_TYPE b)
{
    return a / b;
}

STAGE MATH_TYPE MATH(scale)(MATH_TYPE a, MATH_TYPE b)
{
    return a * b;
}

STAGE MATH_TYPE MATH(negate)(MATH_TYPE a)
{
    return -a;
}

STAGE MATH_TYPE MATH(multiply_add)(MATH_TYPE a, MATH_TYPE b, MATH_TYPE c)
{
    return MULTIPLY_ADD(a, b, c);
}

STAGE MATH_TYPE MATH(scale_add)(MATH_TYPE a, MATH_TYPE b, MATH_TYPE c)
{
    return MULTIPLY_ADD(a, b, c);
}

STAGE bool MATH(isnan)(MATH_TYPE a)
{
    return isnan(a);
}

/* These two pass a NaN on. */
STAGE MATH_TYPE MATH(min)(MATH_TYPE a, MATH_TYPE b)
{
    return a < b || isnan(a) ? a : b;
}

STAGE MATH_TYPE MATH(max)(MATH_TYPE a, MATH_TYPE b)
{
    return a > b || isnan(a) ? a : b;
}

STAGE MATH_TYPE MATH(abs)(MATH_TYPE a)
{
    return fabs(a);
}

STAGE MATH_TYPE MATH(abs2)(MATH_TYPE a)
{
    return a * a;
}

STAGE MATH_TYPE MATH(conj)(MATH_TYPE a)
{
    return a;
}

STAGE MATH_TYPE MATH(real)(MATH_TYPE a)
{
    return a;
}

STAGE MATH_TYPE MATH(imag)(MATH_TYPE a)
{
    (void)a;
    return 0;
}
