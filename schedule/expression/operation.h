/* What an expression can do, and to which types. */
#ifndef GPUOPS_EXPRESSION_OPERATION_H
#define GPUOPS_EXPRESSION_OPERATION_H

#include "plugin/base/types.h"

enum operation {
    OP_CONSTANT,
    OP_OPERAND,
    OP_INDEX,
    OP_CONVERT, /* Integers wrap; reals round, or truncate and saturate. */
    OP_SELECT,

    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_FLOOR_DIVIDE,
    OP_MODULO,
    OP_POWER,
    OP_NEGATE,
    OP_AND,
    OP_OR,
    OP_XOR,
    OP_INVERT,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_EQUAL,
    OP_NOT_EQUAL,

    /* Only rewriting makes these three. */
    OP_SCALE,        /* A complex times a real. */
    OP_CIS,          /* exp(1j * a) of a real. */
    OP_ROUND_TO_ODD, /* f64 to f32, such that rounding again to 16 bits is as good as once. */

    /* The rest are called by name. */
    OP_ABS,
    OP_ABS2,
    OP_SQRT,
    OP_EXP,
    OP_EXPM1,
    OP_LOG,
    OP_LOG2,
    OP_LOG10,
    OP_LOG1P,
    OP_SIN,
    OP_COS,
    OP_TAN,
    OP_TANH,
    OP_ATAN2,
    OP_HYPOT,
    OP_ERF,
    OP_MIN,
    OP_MAX,
    OP_SIGN,
    OP_FLOOR,
    OP_CEIL,
    OP_ROUND,
    OP_ISNAN,
    OP_REAL,
    OP_IMAG,
    OP_CONJ,
    OP_COMPLEX,
    OP_ANGLE,
    OP_PHILOX,

    /* These never outlive the checker. */
    OP_CLIP,
    OP_SIZE,
    OP_FFTFREQ,
    OPERATION_COUNT,
};

enum { MAX_ARITY = 3 };

enum result_rule { RESULT_SAME, RESULT_BOOL, RESULT_REAL, RESULT_COMPLEX };

struct operation_info {
    const char *name; /* Of the function: in device code, and for users if they may call it. */
    int arity;
    gpuops_kind least, most; /* Lower kinds are raised to `least`; higher ones are refused. */
    enum result_rule result;
    int cost;    /* Roughly, device instructions for an f32 or an i32. */
    bool common; /* Its real and complex forms are in the device files that every stage gets. */
};

const struct operation_info *operation_info(enum operation operation);
bool operation_is_callable(enum operation operation);

static inline gpuops_kind kind_of(gpuops_dtype dtype)
{
    return dtype_info(dtype)->kind;
}

#endif
