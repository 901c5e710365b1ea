/* The row ops on the host. Running values are wider than the elements, which keeps long sums
 * accurate, or unsigned, which makes integers wrap. */
#include "ops/scan/host.h"

#include <math.h>

#define IS_LESS(a, b) ((a) < (b))
#define IS_NAN(a) isnan((double)(a))

#define VALUE uint8_t
#define WIDE uint32_t
#define TYPED(f) boolean_##f
#include "ops/scan/host_typed.h"

#define VALUE int32_t
#define WIDE uint32_t
#define TYPED(f) i32_##f
#include "ops/scan/host_typed.h"

#define VALUE int64_t
#define WIDE uint64_t
#define TYPED(f) i64_##f
#include "ops/scan/host_typed.h"

#define VALUE uint32_t
#define WIDE uint32_t
#define TYPED(f) u32_##f
#include "ops/scan/host_typed.h"

#define VALUE uint64_t
#define WIDE uint64_t
#define TYPED(f) u64_##f
#include "ops/scan/host_typed.h"

#define VALUE float
#define WIDE double
#define TYPED(f) f32_##f
#include "ops/scan/host_typed.h"

#define VALUE double
#define WIDE long double
#define TYPED(f) f64_##f
#include "ops/scan/host_typed.h"

/* Inference refuses to order complex numbers, so nothing calls this. */
#undef IS_LESS
#define IS_LESS(a, b) ((double)(a) < (double)(b))

#define VALUE float _Complex
#define WIDE double _Complex
#define TYPED(f) c64_##f
#include "ops/scan/host_typed.h"

#define VALUE double _Complex
#define WIDE long double _Complex
#define TYPED(f) c128_##f
#include "ops/scan/host_typed.h"

static void (*const typed_rows[])(const struct host_row *) = {
    [GPUOPS_BOOL] = boolean_combine_row, [GPUOPS_I32] = i32_combine_row,
    [GPUOPS_I64] = i64_combine_row,      [GPUOPS_U32] = u32_combine_row,
    [GPUOPS_U64] = u64_combine_row,      [GPUOPS_F32] = f32_combine_row,
    [GPUOPS_F64] = f64_combine_row,      [GPUOPS_C64] = c64_combine_row,
    [GPUOPS_C128] = c128_combine_row,
};

gpuops_status scan_prepare(gpuops_node *node, size_t *scratch_bytes)
{
    const struct scan *scan = node->state;
    const int64_t bytes = gpuops_row_length(&node->inputs[INPUT_X]) * (scan->type->bytes + 1);
    *scratch_bytes = scan->operation == OPERATION_EXPRESSION ? (size_t)bytes : 0;
    return GPUOPS_OK;
}

static void *row_at(const void *rows, int64_t row, int64_t row_bytes)
{
    return rows ? (char *)rows + row * row_bytes : NULL;
}

void scan_execute(const gpuops_node *node, gpuops_rows *rows)
{
    const struct scan *scan = node->state;
    const int64_t length = gpuops_row_length(&node->inputs[INPUT_X]);
    const int64_t bytes = scan->type->bytes;
    const int64_t side_bytes = node->services->dtype_info(node->inputs[INPUT_SIDE].dtype)->bytes;
    _Alignas(16) char identity[16];
    if (scan->exclusive)
        node->services->evaluate(scan->identity, 1, NULL, identity);
    void (*const combine_row)(const struct host_row *) =
        scan->operation == OPERATION_EXPRESSION ? combine_row_by_expression
                                                : typed_rows[node->inputs[INPUT_X].dtype];
    struct host_row row = {
        .node = node,
        .scan = scan,
        .length = length,
        .first = scan->reverse ? length - 1 : 0,
        .step = scan->reverse ? -1 : 1,
        .identity = identity,
        .scratch = rows->scratch,
    };
    for (int64_t i = 0; length > 0 && i < rows->count; i++) {
        row.x = row_at(rows->inputs[INPUT_X], i, length * bytes);
        row.side = row_at(rows->inputs[INPUT_SIDE], i, length * side_bytes);
        row.y = row_at(rows->outputs[OUTPUT_Y], i, scan->reduces ? bytes : length * bytes);
        if (scan->reduces)
            row.index = row_at(rows->outputs[OUTPUT_SIDE_TOTAL], i, sizeof *row.index);
        else
            row.carry = row_at(rows->inputs[INPUT_CARRY], i, bytes);
        combine_row(&row);
    }
}
