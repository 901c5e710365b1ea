/* The terms that a result needs, in the order in which they are computed. */
#ifndef GPUOPS_EXPRESSION_PROGRAM_H
#define GPUOPS_EXPRESSION_PROGRAM_H

#include "schedule/expression/expression.h"
#include "schedule/expression/host.h"
#include "schedule/expression/term.h"

enum { MAX_PROGRAM_STEPS = 4096 };

struct step {
    const struct term *term;
    int argument_count;
    int arguments[MAX_ARITY]; /* Earlier steps. */

    /* For the host. */
    host_loop *loop; /* NULL for a constant, an operand or an index. */
    int bytes;       /* Of an element. */
    int offset;      /* Of its place among `element_bytes`; a multiple of `bytes`. */
};

struct program {
    int step_count;
    const struct step *steps; /* The last is the result. */
    int element_bytes;        /* To hold one element of every step. */
};

const struct expression *expression_of_term(const struct terms *terms, const struct term *result,
                                            bool weak, int operand_count,
                                            const gpuops_dtype *operand_dtypes);

#endif
