/* Typed terms. Equal terms are one object, and a term of constants is a constant. */
#ifndef GPUOPS_EXPRESSION_TERM_H
#define GPUOPS_EXPRESSION_TERM_H

#include "plugin/base/table.h"
#include "schedule/expression/operation.h"
#include "schedule/expression/scalar.h"

struct range {
    int64_t low, high;
};

struct term {
    /* These four say which term it is. */
    enum operation operation;
    gpuops_dtype dtype;
    const struct term *arguments[MAX_ARITY]; /* NULL after the last. */
    union scalar value; /* A constant; as an i32, an operand's number or an index's axis. */

    int id;             /* Its place in `all`, after its arguments. */
    bool varies;        /* From one element to the next. */
    struct range range; /* Of an i32. */
};

/* Starts as `{.arena = arena}`. */
struct terms {
    struct arena *arena;
    struct table known;
    LIST(const struct term *) all;
};

/* ---- term.c: terms exactly as asked for. ---- */

const struct term *term_constant(struct terms *terms, gpuops_dtype dtype, union scalar value);
/* Constants of any type that arithmetic is done in. An integer that does not fit wraps. */
const struct term *term_integer(struct terms *terms, gpuops_dtype dtype, exact_integer value);
const struct term *term_real(struct terms *terms, gpuops_dtype dtype, double value);
const struct term *term_operand(struct terms *terms, int operand, gpuops_dtype dtype, bool varies);
/* An i64. */
const struct term *term_index(struct terms *terms, int axis, int64_t extent);
const struct term *term_plain(struct terms *terms, enum operation operation, gpuops_dtype dtype,
                              const struct term *const arguments[MAX_ARITY]);

/* The value of a bool or integer constant, and of a real or complex one. */
exact_integer constant_integer(const struct term *constant);
c128 constant_complex(const struct term *constant);

/* ---- rewrite.c: the cheapest term with the same value. ---- */

/* The arguments have one type, which the operation takes; a condition is a bool. */
const struct term *term_apply(struct terms *terms, enum operation operation, const struct term *a,
                              const struct term *b, const struct term *c);

static inline const struct term *term_unary(struct terms *terms, enum operation operation,
                                            const struct term *a)
{
    return term_apply(terms, operation, a, NULL, NULL);
}

static inline const struct term *term_binary(struct terms *terms, enum operation operation,
                                             const struct term *a, const struct term *b)
{
    return term_apply(terms, operation, a, b, NULL);
}

/* ---- cast.c ---- */

/* Rounds to reals, truncates and saturates to integers, and drops an imaginary part. */
const struct term *term_cast(struct terms *terms, const struct term *term, gpuops_dtype to);
/* The same, but an integer wraps. */
const struct term *term_wrap(struct terms *terms, const struct term *term, gpuops_dtype to);
exact_integer lowest_integer(gpuops_dtype dtype);
exact_integer highest_integer(gpuops_dtype dtype);

/* ---- range.c ---- */

/* Bounds an operation on i32 arguments. False if it may overflow, or if no rule is known. */
bool range_of(enum operation operation, const struct term *const arguments[MAX_ARITY],
              struct range *range);

#endif
