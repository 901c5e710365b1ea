/* Expressions: text -> syntax -> typed expression -> host values or device code. */
#ifndef GPUOPS_EXPRESSION_H
#define GPUOPS_EXPRESSION_H

#include "plugin/base/text.h"
#include "plugin/base/types.h"

struct syntax; /* Immutable, so plans on many threads may share it. */

/* Errors give `place` and the column. */
gpuops_status syntax_parse(struct arena *arena, const char *text, const char *place,
                           const struct syntax **syntax, struct error *error);
/* The distinct tensor and dimension names in it, in order of appearance. */
int syntax_name_count(const struct syntax *syntax);
const char *syntax_name(const struct syntax *syntax, int position);
/* Whether an expression reads `name` as something else: "pi", say. */
bool syntax_reserves(const char *name);

/* What a name stands for: a dimension, or else operand number `operand`. */
struct meaning {
    bool is_dimension;
    int64_t dimension;
    int operand;
    gpuops_dtype dtype;
    bool weak;
    bool uniform; /* One value for all elements. */
};

/* The value of an integer expression whose names, `meanings[position]`, are all dimensions. */
gpuops_status syntax_integer(struct arena *arena, const struct syntax *syntax,
                             const struct meaning *meanings, const char *place, int64_t *value,
                             struct error *error);

/* The type in which two values combine, or GPUOPS_NO_DTYPE if there is none (i64 with u64). */
struct operand_type {
    gpuops_dtype dtype;
    bool weak;
};
struct operand_type promote_types(struct operand_type a, struct operand_type b);

struct expression_scope {
    const struct meaning *meanings; /* For each name of the syntax. */
    int operand_count;
    const gpuops_dtype *operand_dtypes; /* An operand need not be named. */
    const gpuops_shape *shape;          /* For index, size and fftfreq; NULL forbids them. */
    gpuops_dtype cast;                  /* Of the result, or GPUOPS_NO_DTYPE. */
    bool reference;                     /* Every f32 and c64 result becomes f64 and c128. */
    const char *place;
};

/* A gpuops_function is one of these. */
struct expression {
    gpuops_dtype dtype;
    bool weak;
    int operand_count;
    const gpuops_dtype *operand_dtypes;
    uint32_t index_axes; /* A bit for each axis whose index it reads. */
    int cost;            /* Roughly, device instructions for an element. */
    /* Equal for expressions that compute the same from the same operands. */
    const char *fingerprint;
    const struct program *program;
};

gpuops_status expression_check(struct arena *arena, const struct syntax *syntax,
                               const struct expression_scope *scope,
                               const struct expression **expression, struct error *error);
/* The cast of one operand. From complex to real it keeps the real part. */
const struct expression *expression_cast(struct arena *arena, gpuops_dtype from, gpuops_dtype to);

/* Elements `step` apart; a step of 0 repeats one. */
struct strip {
    void *data;
    int64_t step;
};

/* Neither needs to be aligned. */
void strip_copy(struct strip to, struct strip from, int64_t count, int bytes);

/* Computes `count` elements, allocating nothing. Element i has index `first_index[axis]` on each
 * axis, plus i on `moving_axis`. `first_index` may be NULL if the expression reads no index. */
void expression_evaluate(const struct expression *expression, int64_t count,
                         const struct strip *operands, const int64_t *first_index, int moving_axis,
                         struct strip result);

/* For a multiply-add whose two halves are different expressions. */
bool expression_is_product(const struct expression *expression);
bool expression_adds_operand(const struct expression *expression, int operand);
struct factoring {
    uint32_t operands; /* A bit for each operand that arrives as its two factors. */
    int result;        /* 1 or 2: the function gives that factor of its product. Else 0. */
};

/* Writes `STAGE type name(operands..., i64 for each bit of index_axes, lowest first)`. It calls the
 * device functions of the types whose bits (1 << dtype) it adds to `dtypes`; the bits from 16 up
 * stand for rarer functions. A multiply-add inside it is written with MULTIPLY_ADD. Nothing of the
 * user's text is in it. */
void expression_emit(const struct expression *expression, struct factoring factoring,
                     const char *name, struct text *source, uint32_t *dtypes);
/* Writes the #include lines that define the device functions of those types. */
void expression_emit_includes(uint32_t dtypes, struct text *source);

#endif
