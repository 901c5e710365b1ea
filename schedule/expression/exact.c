#include "schedule/expression/checker.h"

#include <inttypes.h>
#include <math.h>

/* Beyond every 64-bit integer, and well within an exact_integer. */
static const double too_large = 0x1p66;

const char *integer_text(struct arena *arena, exact_integer value)
{
    return value < 0 ? arena_format(arena, "%" PRId64, (int64_t)value)
                     : arena_format(arena, "%" PRIu64, (uint64_t)value);
}

static exact_integer bounded_product(exact_integer a, exact_integer b)
{
    return fabs((double)a * (double)b) < too_large ? a * b : (exact_integer)too_large;
}

static exact_integer bounded_power(exact_integer base, exact_integer exponent)
{
    exact_integer power = 1;
    for (; exponent; exponent /= 2, base = bounded_product(base, base))
        if (exponent % 2)
            power = bounded_product(power, base);
    return power;
}

/* False for the operations that cannot overflow. */
static bool compute(enum operation operation, exact_integer a, exact_integer b,
                    exact_integer *result)
{
    switch (operation) {
    case OP_ADD:
    case OP_SUBTRACT:
        *result = operation == OP_ADD ? a + b : a - b;
        return true;
    case OP_MULTIPLY:
    case OP_ABS2:
        *result = bounded_product(a, operation == OP_ABS2 ? a : b);
        return true;
    case OP_NEGATE:
    case OP_ABS:
        *result = operation == OP_NEGATE || a < 0 ? -a : a;
        return true;
    case OP_POWER:
        *result = bounded_power(a, b);
        return b >= 0;
    case OP_SHIFT_LEFT:
        *result = bounded_product(a, bounded_power(2, b));
        return b >= 0;
    default:
        return false;
    }
}

static bool is_integer(const struct typed *typed)
{
    return kind_of(typed->term->dtype) <= GPUOPS_KIND_INTEGER;
}

gpuops_status fold_exactly(struct checker *checker, const struct typed *const arguments[MAX_ARITY],
                           const struct term **result)
{
    const enum operation operation = checker->phrase->operation;
    exact_integer values[MAX_ARITY] = {0};
    *result = NULL;
    for (int i = 0; i < MAX_ARITY && arguments[i]; i++) {
        if (!is_weak_constant(arguments[i]) || !is_integer(arguments[i]))
            return GPUOPS_OK;
        values[i] = constant_integer(arguments[i]->term);
    }
    if (checker->refuse_zero_divisors && !values[1] &&
        (operation == OP_FLOOR_DIVIDE || operation == OP_MODULO))
        return REFUSE_PHRASE(checker, "the divisor of %s is 0", checker->phrase->spelling);
    exact_integer value = 0;
    if (!compute(operation, values[0], values[1], &value))
        return GPUOPS_OK;
    if (value < INT64_MIN || value > UINT64_MAX)
        return REFUSE_PHRASE(checker,
                             "the result of %s does not fit in 64 bits; for a float, write 2.0 "
                             "and not 2",
                             checker->phrase->spelling);
    *result = term_integer(&checker->terms, value > INT64_MAX ? GPUOPS_U64 : GPUOPS_I64, value);
    return GPUOPS_OK;
}

/* The weak value that an integer is compared with is argument number `side`. */
struct comparison {
    struct terms *terms;
    enum operation operation;
    int side;
    const struct term *integer;
};

static const struct term *compare_with(const struct comparison *comparison, const struct term *weak)
{
    return term_binary(comparison->terms, comparison->operation,
                       comparison->side ? comparison->integer : weak,
                       comparison->side ? weak : comparison->integer);
}

/* The answer when the weak value is unordered, or else below or above every integer of the type. */
static const struct term *known_answer(const struct comparison *comparison, bool ordered,
                                       bool below)
{
    const bool ordering =
        comparison->operation == OP_LESS || comparison->operation == OP_LESS_EQUAL;
    const bool answer = ordering ? ordered && below == (comparison->side == 0)
                                 : comparison->operation == OP_NOT_EQUAL;
    return term_integer(comparison->terms, GPUOPS_BOOL, answer);
}

static const struct term *compare_with_constant(const struct comparison *comparison,
                                                const struct term *constant)
{
    const enum operation operation = comparison->operation;
    exact_integer bound = 0;
    if (constant->dtype == GPUOPS_F64) {
        const double real = constant->value.f64;
        const bool upwards = (operation == OP_LESS) == (comparison->side == 1);
        const double whole = upwards ? ceil(real) : floor(real);
        if (isnan(real) || (whole != real && (operation == OP_EQUAL || operation == OP_NOT_EQUAL)))
            return known_answer(comparison, false, false);
        bound = (exact_integer)fmin(fmax(whole, -too_large), too_large);
    } else {
        bound = constant_integer(constant);
    }
    const gpuops_dtype dtype = comparison->integer->dtype;
    if (bound < lowest_integer(dtype) || bound > highest_integer(dtype))
        return known_answer(comparison, true, bound < 0);
    return compare_with(comparison, term_integer(comparison->terms, dtype, bound));
}

static const struct term *compare_with_signed(const struct comparison *comparison,
                                              const struct term *weak)
{
    struct terms *terms = comparison->terms;
    return term_apply(terms, OP_SELECT,
                      term_binary(terms, OP_LESS, weak, term_integer(terms, GPUOPS_I64, 0)),
                      known_answer(comparison, true, true),
                      compare_with(comparison, term_wrap(terms, weak, GPUOPS_U64)));
}

const struct term *compare_exactly(struct checker *checker,
                                   const struct typed *const arguments[MAX_ARITY], bool single)
{
    const enum operation operation = checker->phrase->operation;
    if (operation < OP_LESS || operation > OP_NOT_EQUAL)
        return NULL;
    for (int side = 1; side >= 0; side--) {
        const struct typed *weak = arguments[side];
        const struct typed *other = arguments[!side];
        if (!weak->weak || !is_integer(other) || weak->term->dtype == GPUOPS_C128)
            continue;
        struct comparison comparison = {&checker->terms, operation, side,
                                        single ? other->single : other->term};
        if (comparison.integer->dtype == GPUOPS_BOOL)
            comparison.integer = term_cast(&checker->terms, comparison.integer, GPUOPS_I32);
        if (is_weak_constant(weak))
            return compare_with_constant(&comparison, weak->term);
        if (weak->term->dtype == GPUOPS_I64 && other->term->dtype == GPUOPS_U64)
            return compare_with_signed(&comparison, single ? weak->single : weak->term);
    }
    return NULL;
}
