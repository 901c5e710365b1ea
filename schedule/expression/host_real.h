/* The loops of a real type. Included once for each, with TYPE, COMPLEX_TYPE, and LIBM(name) for the
 * C library's function of that type. */

static inline TYPE NAME(floored_remainder)(TYPE a, TYPE b)
{
    const TYPE remainder = LIBM(fmod)(a, b);
    if (remainder == 0)
        return LIBM(copysign)(0, b);
    return (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

/* From the exact remainder, since a / b may round up to a whole number. */
static inline TYPE NAME(floored_quotient)(TYPE a, TYPE b)
{
    if (b == 0)
        return a / b;
    const TYPE remainder = LIBM(fmod)(a, b);
    const TYPE near = (a - remainder) / b - (TYPE)(remainder != 0 && (remainder < 0) != (b < 0));
    const TYPE whole = LIBM(floor)(near);
    return near == 0 ? LIBM(copysign)(0, a / b) : whole + (TYPE)(2 * (near - whole) > 1);
}

VECTORIZED BINARY(add, TYPE, a + b);
VECTORIZED BINARY(subtract, TYPE, a - b);
VECTORIZED BINARY(multiply, TYPE, (a * b));
VECTORIZED BINARY(divide, TYPE, a / b);
BINARY(floor_divide, TYPE, NAME(floored_quotient)(a, b));
BINARY(modulo, TYPE, NAME(floored_remainder)(a, b));
BINARY(power, TYPE, LIBM(pow)(a, b));
UNARY(negate, TYPE, -a);
VECTORIZED BINARY(less, boolean, a < b);
VECTORIZED BINARY(less_equal, boolean, a <= b);
VECTORIZED BINARY(equal, boolean, a == b);
VECTORIZED BINARY(not_equal, boolean, a != b);
UNARY(cis, COMPLEX_TYPE, ((COMPLEX_TYPE){LIBM(cos)(a), LIBM(sin)(a)}));
UNARY(abs, TYPE, LIBM(fabs)(a));
VECTORIZED UNARY(sqrt, TYPE, LIBM(sqrt)(a));
UNARY(exp, TYPE, LIBM(exp)(a));
UNARY(expm1, TYPE, LIBM(expm1)(a));
UNARY(log, TYPE, LIBM(log)(a));
UNARY(log2, TYPE, LIBM(log2)(a));
UNARY(log10, TYPE, LIBM(log10)(a));
UNARY(log1p, TYPE, LIBM(log1p)(a));
UNARY(sin, TYPE, LIBM(sin)(a));
UNARY(cos, TYPE, LIBM(cos)(a));
UNARY(tan, TYPE, LIBM(tan)(a));
UNARY(tanh, TYPE, LIBM(tanh)(a));
BINARY(atan2, TYPE, LIBM(atan2)(a, b));
VECTORIZED BINARY(hypot, TYPE, (TYPE)hypotenuse(a, b, sizeof(TYPE)));
UNARY(erf, TYPE, LIBM(erf)(a));
VECTORIZED BINARY(min, TYPE, ((a < b) | isnan(a)) ? a : b);
VECTORIZED BINARY(max, TYPE, ((a > b) | isnan(a)) ? a : b);
UNARY(sign, TYPE, a == 0 ? 0 : isnan(a) ? a : LIBM(copysign)(1, a));
VECTORIZED UNARY(floor, TYPE, LIBM(floor)(a));
VECTORIZED UNARY(ceil, TYPE, LIBM(ceil)(a));
VECTORIZED UNARY(round, TYPE, LIBM(rint)(a));
UNARY(isnan, boolean, isnan(a) != 0);
BINARY(make, COMPLEX_TYPE, ((COMPLEX_TYPE){a, b}));

host_loops NAME(loops) = {
    [OP_ADD] = NAME(add),
    [OP_SUBTRACT] = NAME(subtract),
    [OP_MULTIPLY] = NAME(multiply),
    [OP_DIVIDE] = NAME(divide),
    [OP_FLOOR_DIVIDE] = NAME(floor_divide),
    [OP_MODULO] = NAME(modulo),
    [OP_POWER] = NAME(power),
    [OP_NEGATE] = NAME(negate),
    [OP_LESS] = NAME(less),
    [OP_LESS_EQUAL] = NAME(less_equal),
    [OP_EQUAL] = NAME(equal),
    [OP_NOT_EQUAL] = NAME(not_equal),
    [OP_CIS] = NAME(cis),
    [OP_ABS] = NAME(abs),
    [OP_SQRT] = NAME(sqrt),
    [OP_EXP] = NAME(exp),
    [OP_EXPM1] = NAME(expm1),
    [OP_LOG] = NAME(log),
    [OP_LOG2] = NAME(log2),
    [OP_LOG10] = NAME(log10),
    [OP_LOG1P] = NAME(log1p),
    [OP_SIN] = NAME(sin),
    [OP_COS] = NAME(cos),
    [OP_TAN] = NAME(tan),
    [OP_TANH] = NAME(tanh),
    [OP_ATAN2] = NAME(atan2),
    [OP_HYPOT] = NAME(hypot),
    [OP_ERF] = NAME(erf),
    [OP_MIN] = NAME(min),
    [OP_MAX] = NAME(max),
    [OP_SIGN] = NAME(sign),
    [OP_FLOOR] = NAME(floor),
    [OP_CEIL] = NAME(ceil),
    [OP_ROUND] = NAME(round),
    [OP_ISNAN] = NAME(isnan),
    [OP_COMPLEX] = NAME(make),
};

#undef TYPE
#undef COMPLEX_TYPE
#undef LIBM
