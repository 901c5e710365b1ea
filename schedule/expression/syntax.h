/* An expression as it was written. */
#ifndef GPUOPS_EXPRESSION_SYNTAX_H
#define GPUOPS_EXPRESSION_SYNTAX_H

#include "schedule/expression/expression.h"
#include "schedule/expression/operation.h"
#include "schedule/expression/scalar.h"

enum { MAX_EXPRESSION_CHARACTERS = 65536, MAX_EXPRESSION_NESTING = 200 };

/* a > b is written down as b < a, !a as a == 0, and a && b as (a != 0) & (b != 0). */
struct phrase {
    enum operation operation; /* OP_OPERAND stands for any name. */
    int arguments[MAX_ARITY]; /* Earlier phrases. */
    const char *spelling;     /* Of the operator or function, for errors. */
    int column;
    gpuops_dtype dtype; /* Of a constant, or of a cast's result. */
    union scalar value;
    int name; /* Its position among the names. */
};

struct syntax {
    LIST(struct phrase) phrases; /* The last is the whole expression. */
    LIST(const char *) names;
};

enum token_kind { TOKEN_END, TOKEN_NUMBER, TOKEN_NAME, TOKEN_SYMBOL };

struct token {
    enum token_kind kind;
    const char *spelling;
    int column;         /* From 1. */
    gpuops_dtype dtype; /* A number is a bool, i64, u64, f64 or c128. */
    union scalar value;
};

/* The tokens of `text`, ending with a TOKEN_END. */
gpuops_status read_tokens(struct arena *arena, const char *text, const char *place,
                          const struct token **tokens, struct error *error);

#define REFUSE_AT(error, place, column, format, ...) \
    REFUSE(error, place, "column %d of the expression: " format, column, __VA_ARGS__)

#endif
