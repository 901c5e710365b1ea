/* Any cast, as the few conversions that the host and the devices implement. */
#include "schedule/expression/term.h"

#include <limits.h>

exact_integer lowest_integer(gpuops_dtype dtype)
{
    return dtype_info(dtype)->is_signed ? -highest_integer(dtype) - 1 : 0;
}

exact_integer highest_integer(gpuops_dtype dtype)
{
    const gpuops_dtype_info *info = dtype_info(dtype);
    const int bits = dtype == GPUOPS_BOOL ? 1 : CHAR_BIT * info->bytes - info->is_signed;
    return ((exact_integer)1 << bits) - 1;
}

static bool is_storage(gpuops_dtype dtype)
{
    return dtype_info(dtype)->widened != dtype;
}

static bool holds_every(gpuops_dtype wide, gpuops_dtype narrow)
{
    if (kind_of(wide) <= GPUOPS_KIND_INTEGER && kind_of(narrow) <= GPUOPS_KIND_INTEGER)
        return lowest_integer(wide) <= lowest_integer(narrow) &&
               highest_integer(wide) >= highest_integer(narrow);
    return kind_of(wide) >= kind_of(narrow) && dtype_info(wide)->bytes > dtype_info(narrow)->bytes;
}

/* Looks through conversions that lost nothing. */
static const struct term *before_widening(const struct term *term, gpuops_dtype to)
{
    while (term->dtype != to && term->operation == OP_CONVERT) {
        const struct term *source = term->arguments[0];
        if (!holds_every(term->dtype, source->dtype) ||
            (is_storage(source->dtype) && source->dtype != to))
            break;
        term = source;
    }
    return term;
}

static const struct term *convert(struct terms *terms, const struct term *term, gpuops_dtype to)
{
    const struct term *const arguments[MAX_ARITY] = {term};
    return term->dtype == to ? term : term_plain(terms, OP_CONVERT, to, arguments);
}

static const struct term *saturate(struct terms *terms, const struct term *term, gpuops_dtype to)
{
    const gpuops_dtype from = term->dtype;
    if (lowest_integer(from) < lowest_integer(to))
        term = term_binary(terms, OP_MAX, term, term_integer(terms, from, lowest_integer(to)));
    if (highest_integer(from) > highest_integer(to))
        term = term_binary(terms, OP_MIN, term, term_integer(terms, from, highest_integer(to)));
    return convert(terms, term, to);
}

static const struct term *to_storage(struct terms *terms, const struct term *term, gpuops_dtype to)
{
    if (kind_of(to) == GPUOPS_KIND_INTEGER)
        return saturate(terms, term_cast(terms, term, GPUOPS_I32), to);
    const struct term *const arguments[MAX_ARITY] = {term};
    if (term->dtype == GPUOPS_F64)
        term = term_plain(terms, OP_ROUND_TO_ODD, GPUOPS_F32, arguments);
    return convert(terms, term_cast(terms, term, GPUOPS_F32), to);
}

static const struct term *to_complex(struct terms *terms, const struct term *term, gpuops_dtype to)
{
    const gpuops_dtype part = dtype_info(to)->real_type;
    if (kind_of(term->dtype) != GPUOPS_KIND_COMPLEX)
        return term_binary(terms, OP_COMPLEX, term_cast(terms, term, part),
                           term_real(terms, part, 0));
    if (term->operation == OP_COMPLEX)
        return term_binary(terms, OP_COMPLEX, term_cast(terms, term->arguments[0], part),
                           term_cast(terms, term->arguments[1], part));
    return convert(terms, term, to);
}

const struct term *term_cast(struct terms *terms, const struct term *term, gpuops_dtype to)
{
    term = before_widening(term, to);
    if (term->dtype != to)
        term = convert(terms, term, dtype_info(term->dtype)->widened);
    if (term->dtype == to)
        return term;
    if (to == GPUOPS_BOOL)
        return term_binary(terms, OP_NOT_EQUAL, term, term_integer(terms, term->dtype, 0));
    if (kind_of(to) == GPUOPS_KIND_COMPLEX)
        return to_complex(terms, term, to);
    if (kind_of(term->dtype) == GPUOPS_KIND_COMPLEX)
        return term_cast(terms, term_unary(terms, OP_REAL, term), to);
    if (is_storage(to))
        return to_storage(terms, term, to);
    if (kind_of(term->dtype) == GPUOPS_KIND_INTEGER && kind_of(to) == GPUOPS_KIND_INTEGER)
        return saturate(terms, term, to);
    return convert(terms, term, to);
}

const struct term *term_wrap(struct terms *terms, const struct term *term, gpuops_dtype to)
{
    if (kind_of(term->dtype) == GPUOPS_KIND_INTEGER && kind_of(to) == GPUOPS_KIND_INTEGER)
        return convert(terms, before_widening(term, to), to);
    return term_cast(terms, term, to);
}
