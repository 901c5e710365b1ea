/* The rest of what expressions do with an integer type. Follows math_integer.cl. */
#include "math.cl"

/* Dividing by 0, or the least integer by -1, may trap. */
STAGE bool MATH(can_divide_by)(MATH_TYPE b)
{
    return b != 0 && !(MATH(is_negative)(b) && b == (MATH_TYPE)-1);
}

STAGE MATH_TYPE MATH(floor_divide)(MATH_TYPE a, MATH_TYPE b)
{
    const MATH_TYPE divisor = MATH(can_divide_by)(b) ? b : 1;
    const MATH_TYPE quotient = a / divisor - (a % divisor != 0 && MATH(is_negative)(a ^ b));
    return MATH(can_divide_by)(b) ? quotient : MATH(multiply)(a, b);
}

STAGE MATH_TYPE MATH(modulo)(MATH_TYPE a, MATH_TYPE b)
{
    const MATH_TYPE rest = a % (MATH(can_divide_by)(b) ? b : 1);
    return rest != 0 && MATH(is_negative)(rest ^ b) ? rest + b : rest;
}

STAGE MATH_TYPE MATH(power)(MATH_TYPE base, MATH_TYPE exponent)
{
    if (MATH(is_negative)(exponent))
        return MATH(abs)(base) != 1 ? 0 : exponent & 1 ? base : 1;
    MATH_TYPE result = 1;
    for (; exponent != 0; exponent >>= 1) {
        result = exponent & 1 ? MATH(multiply)(result, base) : result;
        base = MATH(multiply)(base, base);
    }
    return result;
}

STAGE MATH_TYPE MATH(sign)(MATH_TYPE a)
{
    return (MATH_TYPE)((a > 0) - MATH(is_negative)(a));
}
