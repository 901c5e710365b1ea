/* What the files that give types to phrases share. */
#ifndef GPUOPS_EXPRESSION_CHECKER_H
#define GPUOPS_EXPRESSION_CHECKER_H

#include "schedule/expression/syntax.h"
#include "schedule/expression/term.h"

/* A checked phrase. */
struct typed {
    const struct term *term;
    /* What stands for it where it meets an f32 or a c64. If it is weak and varies, its reals are
     * f32 all through; otherwise it is `term`. */
    const struct term *single;
    bool weak;
    bool reads_index;
    bool reads_strong;     /* A weak ?: may have a strong condition. */
    int strong_real_bytes; /* Of the widest strong real that it was computed from, or 0. */
};

struct checker {
    struct terms terms;
    const struct expression_scope *scope;
    struct error *error;
    bool refuse_zero_divisors;
    const struct phrase *phrase; /* The one being checked. */
};

#define REFUSE_PHRASE(checker, ...) \
    REFUSE_AT((checker)->error, (checker)->scope->place, (checker)->phrase->column, __VA_ARGS__)

static inline bool is_weak_constant(const struct typed *typed)
{
    return typed->weak && typed->term->operation == OP_CONSTANT;
}

/* ---- combine.c ---- */

/* The type that a strong result has in this scope. */
gpuops_dtype scope_dtype(const struct checker *checker, gpuops_dtype dtype);
/* Applies an operator or a function. `result` already says what the arguments read. */
gpuops_status combine(struct checker *checker, const struct typed *const arguments[MAX_ARITY],
                      struct typed *result);

/* ---- exact.c: where an integer's value counts, whatever its type. ---- */

/* Arithmetic on weak integer constants, which never wraps. NULL for any other phrase. */
gpuops_status fold_exactly(struct checker *checker, const struct typed *const arguments[MAX_ARITY],
                           const struct term **result);
/* Compares an integer with a weak constant, or a u64 with a weak i64. NULL for any other phrase. */
const struct term *compare_exactly(struct checker *checker,
                                   const struct typed *const arguments[MAX_ARITY], bool single);
const char *integer_text(struct arena *arena, exact_integer value);

#endif
