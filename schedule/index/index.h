/* Integer expressions of a kernel's coordinates: sums of variables, quotients and remainders.
 * They are simplified as they are built and each is stored once, so that equal pointers mean equal
 * values, and a reshape followed by its inverse leaves nothing behind. Division rounds down. */
#ifndef GPUOPS_INDEX_H
#define GPUOPS_INDEX_H

#include "plugin/base/table.h"
#include "plugin/base/text.h"
#include "plugin/base/types.h"

enum variable {
    VARIABLE_ROW,
    VARIABLE_TEAM,
    VARIABLE_POSITION, /* In the row. */
    VARIABLE_THREAD,
    VARIABLE_LANE,
    VARIABLE_TEAM_ROW,
    VARIABLE_STRIPE, /* A slot is stripe * width + part, where a vector access has `width` parts. */
    VARIABLE_PART,
    VARIABLE_AXIS, /* The first of one for each axis of a tensor. */
    VARIABLE_COUNT = VARIABLE_AXIS + GPUOPS_MAX_RANK,
};

#define VARIABLE_BIT(variable) (1U << (variable))
#define BATCH_VARIABLES (VARIABLE_BIT(VARIABLE_ROW) | VARIABLE_BIT(VARIABLE_TEAM))
#define SLOT_VARIABLES (VARIABLE_BIT(VARIABLE_STRIPE) | VARIABLE_BIT(VARIABLE_PART))

enum atom_kind { ATOM_VARIABLE, ATOM_QUOTIENT, ATOM_REMAINDER, ATOM_CLAMP };

/* Never negative; nor is the operand of a quotient or a remainder. */
struct atom {
    enum atom_kind kind;
    enum variable variable;
    const struct index *operand;
    int64_t bound; /* The divisor, or else the value is in [0, bound). */
    int id;
    int64_t low, high;
    uint32_t variables;
};

struct term {
    int64_t coefficient;
    const struct atom *atom;
};

struct index {
    int64_t constant;
    int term_count;
    const struct term *terms;
    int64_t low, high;
    uint32_t variables;
    int64_t size; /* Atoms in its printed form. */
};

/* 0 <= value < bound, and the outer guard holds. NULL always holds. */
struct guard {
    const struct guard *outer;
    const struct index *value;
    int64_t bound;
    uint32_t variables;
    bool never;
};

struct algebra {
    struct arena *arena;
    struct table atoms, sums, guards;
    struct term *draft; /* Of a sum that may turn out to be known. */
    int draft_capacity;
};

const struct index *index_constant(struct algebra *algebra, int64_t constant);
/* A value in [0, extent). */
const struct index *index_variable(struct algebra *algebra, enum variable variable, int64_t extent);
/* a + b * scale */
const struct index *index_add(struct algebra *algebra, const struct index *a, const struct index *b,
                              int64_t scale);
const struct index *index_offset(struct algebra *algebra, const struct index *x, int64_t constant);
const struct index *index_quotient(struct algebra *algebra, const struct index *x, int64_t divisor);
const struct index *index_remainder(struct algebra *algebra, const struct index *x,
                                    int64_t divisor);
const struct index *index_clamp(struct algebra *algebra, const struct index *x, int64_t extent);

/* If x = factor * high + low with 0 <= low < factor, for a factor above 1 that divides `multiple`,
 * returns the factor; else 1. */
int64_t index_factor(struct algebra *algebra, const struct index *x, int64_t multiple,
                     const struct index **high, const struct index **low);

/* The sum of each axis times its weight: an address, if those are strides. */
const struct index *index_weigh(struct algebra *algebra, const struct index *const *axes,
                                const int64_t *weights, int count);
/* Between indices along `count` axes and their place in row-major order. */
const struct index *index_flatten(struct algebra *algebra, const struct index *const *axes,
                                  const int64_t *extents, int count);
void index_unflatten(struct algebra *algebra, const struct index *flat, const int64_t *extents,
                     int count, const struct index **axes);

/* What replaces each variable; NULL keeps it. */
struct substitution {
    const struct index *of[VARIABLE_COUNT];
};
const struct index *index_substitute(struct algebra *algebra, const struct index *x,
                                     const struct substitution *substitution);
int64_t index_evaluate(const struct index *x, const int64_t values[VARIABLE_COUNT]);

bool index_is_variable(const struct index *x, enum variable variable);

/* An atom of the form variable / unit % radix; the radix is 0 if there is no remainder. */
struct digit {
    enum variable variable;
    int64_t unit, radix;
};
bool atom_as_digit(const struct atom *atom, struct digit *digit);

const struct guard *guard_range(struct algebra *algebra, const struct guard *outer,
                                const struct index *value, int64_t bound);
/* `outer`, and `guard` after the substitution. */
const struct guard *guard_substitute(struct algebra *algebra, const struct guard *outer,
                                     const struct guard *guard,
                                     const struct substitution *substitution);

/* Device code for a value, in 32 bits where that is enough. */
const char *index_text(struct arena *arena, const struct index *x);
const char *atom_text(struct arena *arena, const struct atom *atom);
bool index_is_wide(const struct index *x);

#endif
