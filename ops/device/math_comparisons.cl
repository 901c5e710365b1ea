/* The part that math_integer.cl and math_real.cl have in common. */
#include "math.cl"

STAGE bool MATH(less)(MATH_TYPE a, MATH_TYPE b)
{
    return a < b;
}

STAGE bool MATH(less_equal)(MATH_TYPE a, MATH_TYPE b)
{
    return a <= b;
}

STAGE bool MATH(equal)(MATH_TYPE a, MATH_TYPE b)
{
    return a == b;
}

STAGE bool MATH(not_equal)(MATH_TYPE a, MATH_TYPE b)
{
    return a != b;
}
