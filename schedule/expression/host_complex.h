/* The loops of a complex type. Included once for each, with TYPE and REAL_TYPE. Division and the
 * library's functions work in 64 bits and round once. */

#define PAIR(re, im) ((TYPE){(REAL_TYPE)(re), (REAL_TYPE)(im)})
#define WIDE(z) complex_of((z).re, (z).im)
#define HAS_NAN(z) (isnan((z).re) || isnan((z).im))
/* By real parts, then by imaginary parts. */
#define ORDERED(a, b, tie) \
    (!HAS_NAN(a) && !HAS_NAN(b) && ((a).re < (b).re || ((a).re == (b).re && (tie))))

static inline TYPE NAME(rounded)(double complex z)
{
    return PAIR(creal(z), cimag(z));
}

static inline TYPE NAME(product)(TYPE a, TYPE b)
{
    return PAIR(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

VECTORIZED BINARY(add, TYPE, PAIR(a.re + b.re, a.im + b.im));
VECTORIZED BINARY(subtract, TYPE, PAIR(a.re - b.re, a.im - b.im));
VECTORIZED BINARY(multiply, TYPE, NAME(product)(a, b));
VECTORIZED BINARY(divide, TYPE, NAME(rounded)(complex_quotient(a.re, a.im, b.re, b.im)));
BINARY(power, TYPE, NAME(rounded)(complex_power(WIDE(a), WIDE(b))));
UNARY(negate, TYPE, PAIR(-a.re, -a.im));
BINARY(less, boolean, ORDERED(a, b, a.im < b.im));
BINARY(less_equal, boolean, ORDERED(a, b, a.im <= b.im));
BINARY(equal, boolean, (a.re == b.re) & (a.im == b.im));
BINARY(not_equal, boolean, (a.re != b.re) | (a.im != b.im));
VECTORIZED LOOP(NAME(scale), TYPE, TYPE, REAL_TYPE, 2, PAIR((a.re * b), (a.im * b)));
VECTORIZED UNARY(abs, REAL_TYPE, (REAL_TYPE)hypotenuse(a.re, a.im, sizeof(REAL_TYPE)));
VECTORIZED UNARY(abs2, REAL_TYPE, (a.re * a.re) + (a.im * a.im));
UNARY(sqrt, TYPE, NAME(rounded)(csqrt(WIDE(a))));
UNARY(exp, TYPE, NAME(rounded)(cexp(WIDE(a))));
UNARY(expm1, TYPE, NAME(rounded)(complex_expm1(a.re, a.im)));
UNARY(log, TYPE, NAME(rounded)(clog(WIDE(a))));
UNARY(log2, TYPE, NAME(rounded)(clog(WIDE(a)) * M_LOG2E));
UNARY(log10, TYPE, NAME(rounded)(clog(WIDE(a)) * M_LOG10E));
UNARY(log1p, TYPE, NAME(rounded)(complex_log1p(a.re, a.im)));
UNARY(sin, TYPE, NAME(rounded)(csin(WIDE(a))));
UNARY(cos, TYPE, NAME(rounded)(ccos(WIDE(a))));
UNARY(tan, TYPE, NAME(rounded)(ctan(WIDE(a))));
UNARY(tanh, TYPE, NAME(rounded)(ctanh(WIDE(a))));
BINARY(min, TYPE, HAS_NAN(a) || ORDERED(a, b, a.im < b.im) ? a : b);
BINARY(max, TYPE, HAS_NAN(a) || ORDERED(b, a, b.im < a.im) ? a : b);
UNARY(sign, TYPE, NAME(rounded)(complex_sign(WIDE(a))));
UNARY(round, TYPE, PAIR(rint((double)a.re), rint((double)a.im)));
UNARY(isnan, boolean, HAS_NAN(a));
UNARY(real, REAL_TYPE, a.re);
UNARY(imag, REAL_TYPE, a.im);
UNARY(conj, TYPE, PAIR(a.re, -a.im));

host_loops NAME(loops) = {
    [OP_ADD] = NAME(add),           [OP_SUBTRACT] = NAME(subtract),
    [OP_MULTIPLY] = NAME(multiply), [OP_DIVIDE] = NAME(divide),
    [OP_POWER] = NAME(power),       [OP_NEGATE] = NAME(negate),
    [OP_LESS] = NAME(less),         [OP_LESS_EQUAL] = NAME(less_equal),
    [OP_EQUAL] = NAME(equal),       [OP_NOT_EQUAL] = NAME(not_equal),
    [OP_SCALE] = NAME(scale),       [OP_ABS] = NAME(abs),
    [OP_ABS2] = NAME(abs2),         [OP_SQRT] = NAME(sqrt),
    [OP_EXP] = NAME(exp),           [OP_EXPM1] = NAME(expm1),
    [OP_LOG] = NAME(log),           [OP_LOG2] = NAME(log2),
    [OP_LOG10] = NAME(log10),       [OP_LOG1P] = NAME(log1p),
    [OP_SIN] = NAME(sin),           [OP_COS] = NAME(cos),
    [OP_TAN] = NAME(tan),           [OP_TANH] = NAME(tanh),
    [OP_MIN] = NAME(min),           [OP_MAX] = NAME(max),
    [OP_SIGN] = NAME(sign),         [OP_ROUND] = NAME(round),
    [OP_ISNAN] = NAME(isnan),       [OP_REAL] = NAME(real),
    [OP_IMAG] = NAME(imag),         [OP_CONJ] = NAME(conj),
};

#undef PAIR
#undef WIDE
#undef HAS_NAN
#undef ORDERED
#undef TYPE
#undef REAL_TYPE
