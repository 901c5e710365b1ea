/* The loops of an integer type. Included once for each, with TYPE, UNSIGNED and SIGNED (0 or 1). */

#define BITS (8 * sizeof(TYPE))
#define WRAPPED(value) ((TYPE)(UNSIGNED)(value))
#if SIGNED
#define IS_NEGATIVE(value) ((value) < 0)
#else
#define IS_NEGATIVE(value) false
#endif

/* The least integer divided by -1 would trap. For 32 bits, f64 division is exact and vectorizes. */
static inline TYPE NAME(floored_quotient)(TYPE a, TYPE b)
{
    const bool special = (b == 0) | (SIGNED && b == (TYPE)-1);
    const TYPE divisor = special ? 1 : b;
    const TYPE quotient = BITS == 32 ? (TYPE)floor((double)a / (double)divisor)
                                     : a / divisor - (a % divisor && IS_NEGATIVE(a ^ b));
    return special ? WRAPPED((UNSIGNED)a * (UNSIGNED)b) : quotient;
}

static inline TYPE NAME(floored_remainder)(TYPE a, TYPE b)
{
    const UNSIGNED multiple = (UNSIGNED)NAME(floored_quotient)(a, b) * (UNSIGNED)b;
    return b ? WRAPPED((UNSIGNED)a - multiple) : 0;
}

static inline TYPE NAME(raised)(TYPE base, TYPE exponent)
{
    if (IS_NEGATIVE(exponent) && base != 1 && base != (TYPE)-1)
        return 0;
    UNSIGNED power = 1;
    for (UNSIGNED square = base, left = exponent; left; left /= 2, square *= square)
        power *= left % 2 ? square : 1;
    return WRAPPED(power);
}

VECTORIZED BINARY(add, TYPE, WRAPPED((UNSIGNED)a + (UNSIGNED)b));
VECTORIZED BINARY(subtract, TYPE, WRAPPED((UNSIGNED)a - (UNSIGNED)b));
VECTORIZED BINARY(multiply, TYPE, WRAPPED((UNSIGNED)a *(UNSIGNED)b));
VECTORIZED BINARY(floor_divide, TYPE, NAME(floored_quotient)(a, b));
VECTORIZED BINARY(modulo, TYPE, NAME(floored_remainder)(a, b));
BINARY(power, TYPE, NAME(raised)(a, b));
UNARY(negate, TYPE, WRAPPED(-(UNSIGNED)a));
BINARY(bitwise_and, TYPE, (a & b));
BINARY(bitwise_or, TYPE, a | b);
BINARY(bitwise_xor, TYPE, a ^ b);
VECTORIZED BINARY(shift_left, TYPE, (UNSIGNED)b < BITS ? WRAPPED((UNSIGNED)a << b) : 0);
VECTORIZED BINARY(shift_right, TYPE, (UNSIGNED)b < BITS ? a >> b : WRAPPED(-IS_NEGATIVE(a)));
VECTORIZED BINARY(less, boolean, a < b);
VECTORIZED BINARY(less_equal, boolean, a <= b);
VECTORIZED BINARY(equal, boolean, a == b);
VECTORIZED BINARY(not_equal, boolean, a != b);
UNARY(abs, TYPE, IS_NEGATIVE(a) ? WRAPPED(-(UNSIGNED)a) : a);
VECTORIZED BINARY(min, TYPE, a < b ? a : b);
VECTORIZED BINARY(max, TYPE, a > b ? a : b);
UNARY(sign, TYPE, (TYPE)((a > 0) - IS_NEGATIVE(a)));

host_loops NAME(loops) = {
    [OP_ADD] = NAME(add),
    [OP_SUBTRACT] = NAME(subtract),
    [OP_MULTIPLY] = NAME(multiply),
    [OP_FLOOR_DIVIDE] = NAME(floor_divide),
    [OP_MODULO] = NAME(modulo),
    [OP_POWER] = NAME(power),
    [OP_NEGATE] = NAME(negate),
    [OP_AND] = NAME(bitwise_and),
    [OP_OR] = NAME(bitwise_or),
    [OP_XOR] = NAME(bitwise_xor),
    [OP_SHIFT_LEFT] = NAME(shift_left),
    [OP_SHIFT_RIGHT] = NAME(shift_right),
    [OP_LESS] = NAME(less),
    [OP_LESS_EQUAL] = NAME(less_equal),
    [OP_EQUAL] = NAME(equal),
    [OP_NOT_EQUAL] = NAME(not_equal),
    [OP_ABS] = NAME(abs),
    [OP_MIN] = NAME(min),
    [OP_MAX] = NAME(max),
    [OP_SIGN] = NAME(sign),
};

#undef BITS
#undef WRAPPED
#undef IS_NEGATIVE
#undef TYPE
#undef UNSIGNED
#undef SIGNED
