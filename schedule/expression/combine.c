/* Finds the type in which an operator's arguments meet, and brings them to it. */
#include "schedule/expression/checker.h"

gpuops_dtype scope_dtype(const struct checker *checker, gpuops_dtype dtype)
{
    if (!checker->scope->reference)
        return dtype;
    return dtype == GPUOPS_F32 ? GPUOPS_F64 : dtype == GPUOPS_C64 ? GPUOPS_C128 : dtype;
}

static gpuops_dtype in_single_precision(gpuops_dtype dtype)
{
    return dtype == GPUOPS_F64 ? GPUOPS_F32 : dtype == GPUOPS_C128 ? GPUOPS_C64 : dtype;
}

/* A condition takes no part in the choice of a type. */
static int first_value(const struct checker *checker)
{
    return checker->phrase->operation == OP_SELECT;
}

static struct operand_type type_of(const struct typed *typed)
{
    return (struct operand_type){typed->term->dtype, typed->weak};
}

static gpuops_kind least_kind(enum operation operation, const struct typed *const arguments[])
{
    const struct term *exponent = operation == OP_POWER ? arguments[1]->term : NULL;
    if (exponent && exponent->operation == OP_CONSTANT &&
        kind_of(exponent->dtype) == GPUOPS_KIND_INTEGER && constant_integer(exponent) < 0)
        return GPUOPS_KIND_REAL;
    return operation_info(operation)->least;
}

static gpuops_status find_type(struct checker *checker, const struct typed *const arguments[],
                               struct operand_type *type)
{
    const struct phrase *phrase = checker->phrase;
    const struct operation_info *info = operation_info(phrase->operation);
    const gpuops_dtype of_kind[] = {GPUOPS_BOOL, GPUOPS_I64, GPUOPS_F64, GPUOPS_C128};
    const struct operand_type lowest = {of_kind[least_kind(phrase->operation, arguments)], true};
    const struct operand_type first = type_of(arguments[first_value(checker)]);
    const struct operand_type second = type_of(arguments[info->arity - 1]);
    *type = promote_types(first, second);
    if (!type->dtype && lowest.dtype != GPUOPS_F64)
        return REFUSE_PHRASE(checker, "%s has no type that holds both %s and %s; cast one of them",
                             phrase->spelling, dtype_info(first.dtype)->name,
                             dtype_info(second.dtype)->name);
    *type = promote_types(type->dtype ? *type : first, lowest);
    if (kind_of(type->dtype) > info->most)
        return REFUSE_PHRASE(
            checker, "%s does not take %s; %s", phrase->spelling, dtype_info(type->dtype)->name,
            info->most == GPUOPS_KIND_INTEGER ? "cast to an integer type (a power is written **)"
                                              : "use real(), imag() or abs()");
    type->dtype = scope_dtype(checker, type->dtype);
    return GPUOPS_OK;
}

static gpuops_status check_constants_fit(struct checker *checker,
                                         const struct typed *const arguments[], gpuops_dtype dtype)
{
    for (int i = first_value(checker); i < MAX_ARITY && arguments[i]; i++) {
        if (kind_of(dtype) != GPUOPS_KIND_INTEGER || !is_weak_constant(arguments[i]))
            continue;
        const exact_integer value = constant_integer(arguments[i]->term);
        if (value < lowest_integer(dtype) || value > highest_integer(dtype))
            return REFUSE_PHRASE(checker,
                                 "%s does not fit in %s, which it meets at %s; cast the other "
                                 "side to a type that holds it",
                                 integer_text(checker->terms.arena, value), dtype_info(dtype)->name,
                                 checker->phrase->spelling);
    }
    return GPUOPS_OK;
}

/* Whether the low bits of the result follow from the low bits of the arguments. */
static bool commutes_with_wrapping(enum operation operation)
{
    return operation == OP_ADD || operation == OP_SUBTRACT || operation == OP_MULTIPLY ||
           operation == OP_AND || operation == OP_OR || operation == OP_XOR ||
           operation == OP_SELECT;
}

/* A weak i64 whose value is unknown keeps all its bits where they matter. */
static gpuops_dtype working_type(const struct checker *checker,
                                 const struct typed *const arguments[], gpuops_dtype dtype)
{
    if ((dtype != GPUOPS_I32 && dtype != GPUOPS_U32) ||
        commutes_with_wrapping(checker->phrase->operation))
        return dtype;
    for (int i = 0; i < MAX_ARITY && arguments[i]; i++)
        if (arguments[i]->weak && !is_weak_constant(arguments[i]) &&
            arguments[i]->term->dtype != GPUOPS_BOOL)
            return GPUOPS_I64;
    return dtype;
}

static gpuops_status build(struct checker *checker, const struct typed *const arguments[],
                           gpuops_dtype dtype, bool single, const struct term **result)
{
    *result = compare_exactly(checker, arguments, single);
    if (*result)
        return GPUOPS_OK;
    TRY(check_constants_fit(checker, arguments, dtype));
    const gpuops_dtype working = working_type(checker, arguments, dtype);
    const struct term *terms[MAX_ARITY] = {0};
    for (int i = 0; i < MAX_ARITY && arguments[i]; i++) {
        terms[i] = single ? arguments[i]->single : arguments[i]->term;
        if (i >= first_value(checker))
            terms[i] = term_wrap(&checker->terms, terms[i], working);
    }
    *result = term_apply(&checker->terms, checker->phrase->operation, terms[0], terms[1], terms[2]);
    if (working != dtype && (*result)->dtype == working)
        *result = term_wrap(&checker->terms, *result, dtype);
    return GPUOPS_OK;
}

static gpuops_status combine_weak(struct checker *checker, const struct typed *const arguments[],
                                  gpuops_dtype dtype, struct typed *result)
{
    TRY(fold_exactly(checker, arguments, &result->term));
    if (!result->term)
        TRY(build(checker, arguments, dtype, false, &result->term));
    const struct term *term = result->term;
    if (term->operation == OP_CONSTANT && term->dtype == GPUOPS_U64 && term->value.u64 <= INT64_MAX)
        result->term = term_wrap(&checker->terms, term, GPUOPS_I64);
    result->single = result->term;
    if (term->varies)
        TRY(build(checker, arguments, in_single_precision(dtype), true, &result->single));
    return GPUOPS_OK;
}

gpuops_status combine(struct checker *checker, const struct typed *const arguments[MAX_ARITY],
                      struct typed *result)
{
    struct operand_type type;
    TRY(find_type(checker, arguments, &type));
    result->weak = type.weak;
    if (type.weak)
        return combine_weak(checker, arguments, type.dtype, result);
    const bool single = kind_of(type.dtype) >= GPUOPS_KIND_REAL
                            ? dtype_info(type.dtype)->real_type == GPUOPS_F32
                            : result->strong_real_bytes == sizeof(f32);
    TRY(build(checker, arguments, type.dtype, single, &result->term));
    result->single = result->term;
    return GPUOPS_OK;
}
