/* Replaces an operation by a cheaper one, and by those that its type implements. Each rule gives
 * NULL where it does not apply. */
#include "schedule/expression/term.h"

#include <math.h>

/* Powers up to these become products. Each product rounds, so reals stop early. */
enum { REAL_POWER_LIMIT = 8, POWER_LIMIT = 100 };

static bool is_constant(const struct term *term)
{
    return term->operation == OP_CONSTANT;
}

static bool is_zero(const struct term *term)
{
    if (!is_constant(term))
        return false;
    if (kind_of(term->dtype) <= GPUOPS_KIND_INTEGER)
        return constant_integer(term) == 0;
    return constant_complex(term).re == 0 && constant_complex(term).im == 0;
}

/* NaN unless the term is a constant on the real line. */
static double real_constant(const struct term *term)
{
    if (!is_constant(term))
        return NAN;
    if (kind_of(term->dtype) <= GPUOPS_KIND_INTEGER)
        return (double)constant_integer(term);
    return constant_complex(term).im == 0 ? constant_complex(term).re : NAN;
}

static const struct term *plain(struct terms *terms, enum operation operation,
                                const struct term *const arguments[MAX_ARITY])
{
    const gpuops_dtype dtype = (arguments[2] ? arguments[2] : arguments[0])->dtype;
    const gpuops_dtype results[] = {[RESULT_SAME] = dtype,
                                    [RESULT_BOOL] = GPUOPS_BOOL,
                                    [RESULT_REAL] = dtype_info(dtype)->real_type,
                                    [RESULT_COMPLEX] = dtype_info(dtype)->complex_type};
    return term_plain(terms, operation, results[operation_info(operation)->result], arguments);
}

static const struct term *product_of(struct terms *terms, const struct term *base, int count)
{
    if (count <= 1)
        return count ? base : term_integer(terms, base->dtype, 1);
    const struct term *root = product_of(terms, base, count / 2);
    const struct term *square = term_binary(terms, OP_MULTIPLY, root, root);
    return count % 2 ? term_binary(terms, OP_MULTIPLY, square, base) : square;
}

static const struct term *rewrite_power(struct terms *terms, const struct term *base,
                                        const struct term *exponent)
{
    const double power = real_constant(exponent);
    const gpuops_kind kind = kind_of(base->dtype);
    if (power == 0.5)
        return term_unary(terms, OP_SQRT, base);
    if (power != floor(power) || (kind == GPUOPS_KIND_REAL && is_constant(base)) ||
        (kind == GPUOPS_KIND_INTEGER && power < 0) ||
        fabs(power) > (kind == GPUOPS_KIND_REAL ? REAL_POWER_LIMIT : POWER_LIMIT))
        return NULL;
    const struct term *product = product_of(terms, base, (int)fabs(power));
    return power < 0 ? term_binary(terms, OP_DIVIDE, term_integer(terms, base->dtype, 1), product)
                     : product;
}

static const struct term *exact_reciprocal(struct terms *terms, const struct term *divisor)
{
    int exponent = 0;
    const double value = real_constant(divisor);
    const int limit = dtype_info(divisor->dtype)->real_type == GPUOPS_F32 ? 126 : 1022;
    if (fabs(frexp(value, &exponent)) != 0.5 || exponent < -limit || exponent > limit)
        return NULL;
    return term_real(terms, divisor->dtype, 1 / value);
}

/* The OP_REAL or OP_IMAG part of a complex term whose other part is known to be zero. */
static const struct term *only_part(struct terms *terms, const struct term *term,
                                    enum operation part)
{
    if (!is_constant(term) && term->operation != OP_COMPLEX)
        return NULL;
    const struct term *other = term_unary(terms, part == OP_REAL ? OP_IMAG : OP_REAL, term);
    return is_zero(other) ? term_unary(terms, part, term) : NULL;
}

/* Multiplies or divides each part of `z` by a real. */
static const struct term *rewrite_scaling(struct terms *terms, enum operation operation,
                                          const struct term *z, const struct term *real)
{
    const struct term *re = term_unary(terms, OP_REAL, z);
    const struct term *im = term_unary(terms, OP_IMAG, z);
    if (is_zero(re) && !is_zero(im))
        return term_binary(terms, OP_COMPLEX, re, term_binary(terms, operation, im, real));
    if (operation == OP_MULTIPLY)
        return term_binary(terms, OP_SCALE, z, real);
    return term_binary(terms, OP_COMPLEX, term_binary(terms, operation, re, real),
                       term_binary(terms, operation, im, real));
}

static const struct term *rewrite_complex(struct terms *terms, enum operation operation,
                                          const struct term *a, const struct term *b)
{
    switch (operation) {
    case OP_REAL:
    case OP_IMAG:
        return a->operation == OP_COMPLEX ? a->arguments[operation == OP_IMAG] : NULL;
    case OP_ANGLE:
        return term_binary(terms, OP_ATAN2, term_unary(terms, OP_IMAG, a),
                           term_unary(terms, OP_REAL, a));
    case OP_EXP:
        return only_part(terms, a, OP_IMAG)
                   ? term_unary(terms, OP_CIS, term_unary(terms, OP_IMAG, a))
                   : NULL;
    case OP_MULTIPLY:
    case OP_DIVIDE:
        if (only_part(terms, b, OP_REAL))
            return rewrite_scaling(terms, operation, a, term_unary(terms, OP_REAL, b));
        if (operation == OP_MULTIPLY && only_part(terms, a, OP_REAL))
            return rewrite_scaling(terms, operation, b, term_unary(terms, OP_REAL, a));
        return NULL;
    default:
        return NULL;
    }
}

static const struct term *rewrite_real_or_integer(struct terms *terms, enum operation operation,
                                                  const struct term *a)
{
    const bool integer = kind_of(a->dtype) == GPUOPS_KIND_INTEGER;
    switch (operation) {
    case OP_REAL:
    case OP_CONJ:
        return a;
    case OP_IMAG:
        return term_integer(terms, a->dtype, 0);
    case OP_ABS2:
        return term_binary(terms, OP_MULTIPLY, a, a);
    case OP_ANGLE:
        return term_binary(terms, OP_ATAN2, term_integer(terms, a->dtype, 0), a);
    case OP_FLOOR:
    case OP_CEIL:
    case OP_ROUND:
        return integer ? a : NULL;
    case OP_ISNAN:
        return integer ? term_integer(terms, GPUOPS_BOOL, false) : NULL;
    case OP_INVERT:
        return term_binary(terms, OP_XOR, a, term_integer(terms, a->dtype, -1));
    default:
        return NULL;
    }
}

static const struct term *rewrite_bool(struct terms *terms, enum operation operation,
                                       const struct term *a, const struct term *b)
{
    if (operation == OP_MIN || operation == OP_MAX)
        return term_binary(terms, operation == OP_MIN ? OP_AND : OP_OR, a, b);
    if (operation == OP_INVERT)
        return term_binary(terms, OP_XOR, a, term_integer(terms, GPUOPS_BOOL, true));
    return NULL;
}

/* The i32 with the value of an i64 term. */
static const struct term *as_i32(struct terms *terms, const struct term *term)
{
    if (is_constant(term) && term->value.i64 >= INT32_MIN && term->value.i64 <= INT32_MAX)
        return term_integer(terms, GPUOPS_I32, term->value.i64);
    const bool widened = term->operation == OP_CONVERT && term->arguments[0]->dtype == GPUOPS_I32;
    return widened ? term->arguments[0] : NULL;
}

static const struct term *rewrite_in_32_bits(struct terms *terms, enum operation operation,
                                             const struct term *const arguments[MAX_ARITY])
{
    const struct term *small[MAX_ARITY] = {0};
    for (int i = 0; i < MAX_ARITY && arguments[i]; i++) {
        small[i] = arguments[i]->dtype == GPUOPS_BOOL ? arguments[i] : as_i32(terms, arguments[i]);
        if (!small[i])
            return NULL;
    }
    struct range range;
    if (!range_of(operation, small, &range))
        return NULL;
    const struct term *result = term_apply(terms, operation, small[0], small[1], small[2]);
    return result->dtype == GPUOPS_BOOL ? result : term_cast(terms, result, GPUOPS_I64);
}

static const struct term *rewrite(struct terms *terms, enum operation operation,
                                  const struct term *a, const struct term *b, const struct term *c)
{
    if (operation == OP_SELECT)
        return is_constant(a) ? (is_zero(a) ? c : b) : NULL;
    if (operation == OP_POWER)
        return rewrite_power(terms, a, b);
    if (operation == OP_DIVIDE && exact_reciprocal(terms, b))
        return term_binary(terms, OP_MULTIPLY, a, exact_reciprocal(terms, b));
    if (operation == OP_NOT_EQUAL && is_zero(b) && a->operation == OP_CONVERT &&
        a->arguments[0]->dtype == GPUOPS_BOOL)
        return a->arguments[0];
    if (kind_of(a->dtype) == GPUOPS_KIND_COMPLEX)
        return rewrite_complex(terms, operation, a, b);
    if (a->dtype == GPUOPS_BOOL)
        return rewrite_bool(terms, operation, a, b);
    return rewrite_real_or_integer(terms, operation, a);
}

const struct term *term_apply(struct terms *terms, enum operation operation, const struct term *a,
                              const struct term *b, const struct term *c)
{
    if ((operation == OP_ADD || operation == OP_MULTIPLY) && a->id > b->id)
        return term_binary(terms, operation, b, a);
    const struct term *const arguments[MAX_ARITY] = {a, b, c};
    const struct term *term = rewrite(terms, operation, a, b, c);
    if (!term && (c ? c : a)->dtype == GPUOPS_I64)
        term = rewrite_in_32_bits(terms, operation, arguments);
    return term ? term : plain(terms, operation, arguments);
}
