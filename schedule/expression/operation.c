#include "schedule/expression/operation.h"

#define KINDS(least, most) GPUOPS_KIND_##least, GPUOPS_KIND_##most

static const struct operation_info operations[OPERATION_COUNT] = {
    [OP_CONSTANT] = {"constant", 0, KINDS(BOOL, COMPLEX), RESULT_SAME, 0, true},
    [OP_OPERAND] = {"operand", 0, KINDS(BOOL, COMPLEX), RESULT_SAME, 0, true},
    [OP_INDEX] = {"index", 1, KINDS(INTEGER, INTEGER), RESULT_SAME, 1, true},
    [OP_CONVERT] = {"convert", 1, KINDS(BOOL, COMPLEX), RESULT_SAME, 1, true},
    [OP_SELECT] = {"select", 3, KINDS(BOOL, COMPLEX), RESULT_SAME, 1, true},

    [OP_ADD] = {"add", 2, KINDS(INTEGER, COMPLEX), RESULT_SAME, 1, true},
    [OP_SUBTRACT] = {"subtract", 2, KINDS(INTEGER, COMPLEX), RESULT_SAME, 1, true},
    [OP_MULTIPLY] = {"multiply", 2, KINDS(INTEGER, COMPLEX), RESULT_SAME, 1, true},
    [OP_DIVIDE] = {"divide", 2, KINDS(REAL, COMPLEX), RESULT_SAME, 8, true},
    [OP_FLOOR_DIVIDE] = {"floor_divide", 2, KINDS(INTEGER, REAL), RESULT_SAME, 20, false},
    [OP_MODULO] = {"modulo", 2, KINDS(INTEGER, REAL), RESULT_SAME, 20, false},
    [OP_POWER] = {"power", 2, KINDS(INTEGER, COMPLEX), RESULT_SAME, 60, false},
    [OP_NEGATE] = {"negate", 1, KINDS(INTEGER, COMPLEX), RESULT_SAME, 0, true},
    [OP_AND] = {"bitwise_and", 2, KINDS(BOOL, INTEGER), RESULT_SAME, 1, true},
    [OP_OR] = {"bitwise_or", 2, KINDS(BOOL, INTEGER), RESULT_SAME, 1, true},
    [OP_XOR] = {"bitwise_xor", 2, KINDS(BOOL, INTEGER), RESULT_SAME, 1, true},
    [OP_INVERT] = {"invert", 1, KINDS(BOOL, INTEGER), RESULT_SAME, 1, true},
    [OP_SHIFT_LEFT] = {"shift_left", 2, KINDS(INTEGER, INTEGER), RESULT_SAME, 2, true},
    [OP_SHIFT_RIGHT] = {"shift_right", 2, KINDS(INTEGER, INTEGER), RESULT_SAME, 2, true},
    [OP_LESS] = {"less", 2, KINDS(INTEGER, COMPLEX), RESULT_BOOL, 1, true},
    [OP_LESS_EQUAL] = {"less_equal", 2, KINDS(INTEGER, COMPLEX), RESULT_BOOL, 1, true},
    [OP_EQUAL] = {"equal", 2, KINDS(INTEGER, COMPLEX), RESULT_BOOL, 1, true},
    [OP_NOT_EQUAL] = {"not_equal", 2, KINDS(INTEGER, COMPLEX), RESULT_BOOL, 1, true},

    [OP_SCALE] = {"scale", 2, KINDS(COMPLEX, COMPLEX), RESULT_SAME, 1, true},
    [OP_CIS] = {"cis", 1, KINDS(REAL, REAL), RESULT_COMPLEX, 25, false},
    [OP_ROUND_TO_ODD] = {"round_to_odd", 1, KINDS(REAL, REAL), RESULT_SAME, 6, true},

    [OP_ABS] = {"abs", 1, KINDS(INTEGER, COMPLEX), RESULT_REAL, 2, true},
    [OP_ABS2] = {"abs2", 1, KINDS(INTEGER, COMPLEX), RESULT_REAL, 1, true},
    [OP_SQRT] = {"sqrt", 1, KINDS(REAL, COMPLEX), RESULT_SAME, 8, false},
    [OP_EXP] = {"exp", 1, KINDS(REAL, COMPLEX), RESULT_SAME, 10, false},
    [OP_EXPM1] = {"expm1", 1, KINDS(REAL, COMPLEX), RESULT_SAME, 25, false},
    [OP_LOG] = {"log", 1, KINDS(REAL, COMPLEX), RESULT_SAME, 25, false},
    [OP_LOG2] = {"log2", 1, KINDS(REAL, COMPLEX), RESULT_SAME, 25, false},
    [OP_LOG10] = {"log10", 1, KINDS(REAL, COMPLEX), RESULT_SAME, 25, false},
    [OP_LOG1P] = {"log1p", 1, KINDS(REAL, COMPLEX), RESULT_SAME, 30, false},
    [OP_SIN] = {"sin", 1, KINDS(REAL, COMPLEX), RESULT_SAME, 22, false},
    [OP_COS] = {"cos", 1, KINDS(REAL, COMPLEX), RESULT_SAME, 22, false},
    [OP_TAN] = {"tan", 1, KINDS(REAL, COMPLEX), RESULT_SAME, 30, false},
    [OP_TANH] = {"tanh", 1, KINDS(REAL, COMPLEX), RESULT_SAME, 20, false},
    [OP_ATAN2] = {"atan2", 2, KINDS(REAL, REAL), RESULT_SAME, 45, false},
    [OP_HYPOT] = {"hypot", 2, KINDS(REAL, REAL), RESULT_SAME, 20, false},
    [OP_ERF] = {"erf", 1, KINDS(REAL, REAL), RESULT_SAME, 25, false},
    [OP_MIN] = {"min", 2, KINDS(BOOL, COMPLEX), RESULT_SAME, 2, true},
    [OP_MAX] = {"max", 2, KINDS(BOOL, COMPLEX), RESULT_SAME, 2, true},
    [OP_SIGN] = {"sign", 1, KINDS(INTEGER, COMPLEX), RESULT_SAME, 4, false},
    [OP_FLOOR] = {"floor", 1, KINDS(INTEGER, REAL), RESULT_SAME, 1, false},
    [OP_CEIL] = {"ceil", 1, KINDS(INTEGER, REAL), RESULT_SAME, 1, false},
    [OP_ROUND] = {"round", 1, KINDS(INTEGER, COMPLEX), RESULT_SAME, 1, false},
    [OP_ISNAN] = {"isnan", 1, KINDS(INTEGER, COMPLEX), RESULT_BOOL, 1, true},
    [OP_REAL] = {"real", 1, KINDS(INTEGER, COMPLEX), RESULT_REAL, 0, true},
    [OP_IMAG] = {"imag", 1, KINDS(INTEGER, COMPLEX), RESULT_REAL, 0, true},
    [OP_CONJ] = {"conj", 1, KINDS(INTEGER, COMPLEX), RESULT_SAME, 0, true},
    [OP_COMPLEX] = {"complex", 2, KINDS(REAL, REAL), RESULT_COMPLEX, 0, true},
    [OP_ANGLE] = {"angle", 1, KINDS(REAL, COMPLEX), RESULT_REAL, 45, false},
    [OP_PHILOX] = {"philox", 3, KINDS(INTEGER, INTEGER), RESULT_SAME, 20, false},

    [OP_CLIP] = {.name = "clip", .arity = 3},
    [OP_SIZE] = {.name = "size", .arity = 1},
    [OP_FFTFREQ] = {.name = "fftfreq", .arity = 1},
};

const struct operation_info *operation_info(enum operation operation)
{
    return &operations[operation];
}

bool operation_is_callable(enum operation operation)
{
    return operation >= OP_ABS || operation == OP_INDEX;
}
