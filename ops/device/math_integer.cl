/* Arithmetic on an integer type, which wraps. Needs MATH_SIGNED (0 or 1) as well. */
#include "math_comparisons.cl"

STAGE MATH_TYPE MATH(from_i32)(i32 a)
{
    return (MATH_TYPE)a;
}

STAGE MATH_TYPE MATH(add)(MATH_TYPE a, MATH_TYPE b)
{
    return (MATH_TYPE)((MATH_UNSIGNED)a + (MATH_UNSIGNED)b);
}

STAGE MATH_TYPE MATH(subtract)(MATH_TYPE a, MATH_TYPE b)
{
    return (MATH_TYPE)((MATH_UNSIGNED)a - (MATH_UNSIGNED)b);
}

STAGE MATH_TYPE MATH(multiply)(MATH_TYPE a, MATH_TYPE b)
{
    return (MATH_TYPE)((MATH_UNSIGNED)a * (MATH_UNSIGNED)b);
}

STAGE MATH_TYPE MATH(negate)(MATH_TYPE a)
{
    return MATH(subtract)(0, a);
}

STAGE MATH_TYPE MATH(multiply_add)(MATH_TYPE a, MATH_TYPE b, MATH_TYPE c)
{
    return MATH(add)(MATH(multiply)(a, b), c);
}

STAGE MATH_TYPE MATH(min)(MATH_TYPE a, MATH_TYPE b)
{
    return a < b ? a : b;
}

STAGE MATH_TYPE MATH(max)(MATH_TYPE a, MATH_TYPE b)
{
    return a > b ? a : b;
}

STAGE bool MATH(is_negative)(MATH_TYPE a)
{
    return MATH_SIGNED && MATH(less)(a, 0);
}

STAGE MATH_TYPE MATH(abs)(MATH_TYPE a)
{
    return MATH(is_negative)(a) ? MATH(negate)(a) : a;
}

STAGE MATH_TYPE MATH(bitwise_and)(MATH_TYPE a, MATH_TYPE b)
{
    return a & b;
}

STAGE MATH_TYPE MATH(bitwise_or)(MATH_TYPE a, MATH_TYPE b)
{
    return a | b;
}

STAGE MATH_TYPE MATH(bitwise_xor)(MATH_TYPE a, MATH_TYPE b)
{
    return a ^ b;
}

/* A count that is negative or too large shifts every bit out. */
STAGE MATH_TYPE MATH(shift_left)(MATH_TYPE a, MATH_TYPE count)
{
    return (MATH_UNSIGNED)count < MATH_BITS ? (MATH_TYPE)((MATH_UNSIGNED)a << count) : 0;
}

STAGE MATH_TYPE MATH(shift_right)(MATH_TYPE a, MATH_TYPE count)
{
    return (MATH_UNSIGNED)count < MATH_BITS ? a >> count : MATH(negate)(MATH(is_negative)(a));
}
