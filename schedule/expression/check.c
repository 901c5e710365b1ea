/* Gives each phrase its term, from the leaves up. */
#include "schedule/expression/checker.h"
#include "schedule/expression/program.h"

#include <math.h>

static void set_term(struct typed *typed, const struct term *term, bool weak)
{
    typed->term = term;
    typed->single = term;
    typed->weak = weak;
}

static void check_name(struct checker *checker, struct typed *result)
{
    const struct meaning *meaning = &checker->scope->meanings[checker->phrase->name];
    struct terms *terms = &checker->terms;
    if (meaning->is_dimension) {
        set_term(result, term_integer(terms, GPUOPS_I64, meaning->dimension), true);
        return;
    }
    const struct operand_type type = {meaning->dtype, meaning->weak};
    const struct term *operand =
        term_operand(terms, meaning->operand, meaning->dtype, !meaning->weak || !meaning->uniform);
    const gpuops_dtype widened = scope_dtype(checker, promote_types(type, type).dtype);
    set_term(result, term_cast(terms, operand, widened), meaning->weak);
}

static const struct term *bin_number(struct terms *terms, int axis, int64_t extent)
{
    const struct term *index = term_index(terms, axis, extent);
    const struct term *middle = term_integer(terms, GPUOPS_I64, extent - extent / 2);
    const struct term *negative =
        term_binary(terms, OP_SUBTRACT, index, term_integer(terms, GPUOPS_I64, extent));
    return term_apply(terms, OP_SELECT, term_binary(terms, OP_LESS, index, middle), index,
                      negative);
}

static gpuops_status check_axis_function(struct checker *checker, const struct term *argument,
                                         struct typed *result)
{
    const struct phrase *phrase = checker->phrase;
    const gpuops_shape *shape = checker->scope->shape;
    struct terms *terms = &checker->terms;
    if (!shape)
        return REFUSE_PHRASE(checker, "%s() has a meaning only in a map", phrase->spelling);
    if (argument->operation != OP_CONSTANT || kind_of(argument->dtype) != GPUOPS_KIND_INTEGER)
        return REFUSE_PHRASE(checker, "%s takes the number of an axis, such as 0 or -1",
                             phrase->spelling);
    const exact_integer given = constant_integer(argument);
    if (given < -shape->rank || given >= shape->rank)
        return REFUSE_PHRASE(checker,
                             "there is no axis %s in the result's shape %s; \"shape\" or \"like\" "
                             "can add axes",
                             integer_text(terms->arena, given), shape_text(terms->arena, shape));
    const int axis = (int)(given < 0 ? given + shape->rank : given);
    const int64_t extent = shape->extents[axis];
    *result = (struct typed){.reads_index = phrase->operation != OP_SIZE};
    set_term(result,
             phrase->operation == OP_SIZE    ? term_integer(terms, GPUOPS_I64, extent)
             : phrase->operation == OP_INDEX ? term_index(terms, axis, extent)
                                             : bin_number(terms, axis, extent),
             true);
    return GPUOPS_OK;
}

/* A weak value is computed in 64 bits for a cast, unless an f32 chose it. */
static gpuops_status cast_to(struct checker *checker, const struct typed *value, gpuops_dtype dtype,
                             const struct term **result)
{
    dtype = scope_dtype(checker, dtype);
    if (kind_of(value->term->dtype) == GPUOPS_KIND_COMPLEX && dtype != GPUOPS_BOOL &&
        kind_of(dtype) != GPUOPS_KIND_COMPLEX)
        return REFUSE_PHRASE(checker,
                             "a cast to %s would lose the imaginary part; use real(), imag() or "
                             "abs()",
                             dtype_info(dtype)->name);
    const bool single =
        value->strong_real_bytes == sizeof(f32) && dtype_info(dtype)->real_type != GPUOPS_F64;
    *result = term_cast(&checker->terms, single ? value->single : value->term, dtype);
    return GPUOPS_OK;
}

static gpuops_status check_cast(struct checker *checker, const struct typed *argument,
                                struct typed *result)
{
    const struct term *term = NULL;
    TRY(cast_to(checker, argument, checker->phrase->dtype, &term));
    const gpuops_dtype widened = scope_dtype(checker, dtype_info(term->dtype)->widened);
    set_term(result, term_cast(&checker->terms, term, widened), false);
    return GPUOPS_OK;
}

/* Each argument wraps to a u64 by itself. */
static gpuops_status check_philox(struct checker *checker, const struct typed *earlier,
                                  struct typed *result)
{
    const struct term *words[MAX_ARITY];
    for (int i = 0; i < MAX_ARITY; i++) {
        const struct term *argument = earlier[checker->phrase->arguments[i]].term;
        if (kind_of(argument->dtype) != GPUOPS_KIND_INTEGER)
            return REFUSE_PHRASE(checker, "philox takes three integers, not %s",
                                 dtype_info(argument->dtype)->name);
        words[i] = term_wrap(&checker->terms, argument, GPUOPS_U64);
    }
    set_term(result, term_apply(&checker->terms, OP_PHILOX, words[0], words[1], words[2]), false);
    return GPUOPS_OK;
}

static gpuops_status check_compound(struct checker *checker, const struct typed *earlier,
                                    struct typed *result)
{
    const struct phrase *phrase = checker->phrase;
    const struct typed *arguments[MAX_ARITY] = {&earlier[phrase->arguments[0]]};
    for (int i = 0; i < operation_info(phrase->operation)->arity; i++) {
        arguments[i] = &earlier[phrase->arguments[i]];
        result->reads_index |= arguments[i]->reads_index;
        result->reads_strong |= arguments[i]->reads_strong;
        result->strong_real_bytes =
            (int)greatest(result->strong_real_bytes, arguments[i]->strong_real_bytes);
    }
    switch (phrase->operation) {
    case OP_INDEX:
    case OP_SIZE:
    case OP_FFTFREQ:
        return check_axis_function(checker, arguments[0]->term, result);
    case OP_CONVERT:
        return check_cast(checker, arguments[0], result);
    case OP_PHILOX:
        return check_philox(checker, earlier, result);
    default:
        return combine(checker, arguments, result);
    }
}

static gpuops_status check_phrases(struct checker *checker, const struct syntax *syntax,
                                   const struct typed **whole)
{
    struct typed *all = NEW_ARRAY(checker->terms.arena, struct typed, syntax->phrases.count);
    int i = 0;
    do {
        const struct phrase *phrase = checker->phrase = &syntax->phrases.items[i];
        if (phrase->operation == OP_CONSTANT)
            set_term(&all[i], term_constant(&checker->terms, phrase->dtype, phrase->value), true);
        else if (phrase->operation == OP_OPERAND)
            check_name(checker, &all[i]);
        else
            TRY(check_compound(checker, all, &all[i]));
        const gpuops_dtype_info *info = dtype_info(all[i].term->dtype);
        all[i].reads_strong |= !all[i].weak;
        if (!all[i].weak && info->kind >= GPUOPS_KIND_REAL)
            all[i].strong_real_bytes = dtype_info(info->real_type)->bytes;
    } while (++i < syntax->phrases.count);
    *whole = &all[i - 1];
    return GPUOPS_OK;
}

/* The type of a result such as `x > 0 ? 1.5 : 2`, which is weak but comes from a tensor. */
static gpuops_dtype strengthened(const struct typed *value)
{
    const struct term *term = value->term;
    if (kind_of(term->dtype) >= GPUOPS_KIND_REAL) {
        const gpuops_dtype real = value->strong_real_bytes == sizeof(f64) ? GPUOPS_F64 : GPUOPS_F32;
        return term->dtype == GPUOPS_F64 ? real : dtype_info(real)->complex_type;
    }
    const bool small = term->operation == OP_CONVERT && term->arguments[0]->dtype == GPUOPS_I32;
    return small && !value->reads_index ? GPUOPS_I32 : term->dtype;
}

static gpuops_dtype result_dtype(const struct checker *checker, const struct typed *whole)
{
    if (checker->scope->cast)
        return checker->scope->cast;
    if (checker->phrase->operation == OP_CONVERT)
        return checker->phrase->dtype;
    return whole->weak && whole->reads_strong ? strengthened(whole) : whole->term->dtype;
}

gpuops_status expression_check(struct arena *arena, const struct syntax *syntax,
                               const struct expression_scope *scope,
                               const struct expression **expression, struct error *error)
{
    struct checker checker = {{.arena = arena}, scope, .error = error};
    const struct typed *whole = NULL;
    const struct term *result = NULL;
    TRY(check_phrases(&checker, syntax, &whole));
    TRY(cast_to(&checker, whole, result_dtype(&checker, whole), &result));
    *expression = expression_of_term(&checker.terms, result, !whole->reads_strong && !scope->cast,
                                     scope->operand_count, scope->operand_dtypes);
    if ((*expression)->program->step_count > MAX_PROGRAM_STEPS)
        return REFUSE(error, scope->place, "the expression has more than %d terms; split it",
                      MAX_PROGRAM_STEPS);
    return GPUOPS_OK;
}

const struct expression *expression_cast(struct arena *arena, gpuops_dtype from, gpuops_dtype to)
{
    struct terms terms = {.arena = arena};
    const struct term *result = term_cast(&terms, term_operand(&terms, 0, from, true), to);
    return expression_of_term(&terms, result, false, 1, &from);
}

gpuops_status syntax_integer(struct arena *arena, const struct syntax *syntax,
                             const struct meaning *meanings, const char *place, int64_t *value,
                             struct error *error)
{
    const struct expression_scope scope = {meanings, .place = place};
    struct checker checker = {{.arena = arena}, &scope, error, .refuse_zero_divisors = true};
    const struct typed *whole = NULL;
    TRY(check_phrases(&checker, syntax, &whole));
    const struct term *term = whole->term;
    if (term->operation != OP_CONSTANT || kind_of(term->dtype) == GPUOPS_KIND_COMPLEX)
        return REFUSE(error, place, "expected an integer expression of dimension names");
    const double real = term_cast(&checker.terms, term, GPUOPS_F64)->value.f64;
    if (real != floor(real))
        return REFUSE(error, place, "the expression is not a whole number; // divides and floors");
    if (term->dtype != GPUOPS_I64 && fabs(real) >= 0x1p63)
        return REFUSE(error, place, "the expression's value does not fit in 64 bits");
    *value = term_cast(&checker.terms, term, GPUOPS_I64)->value.i64;
    return GPUOPS_OK;
}
