#include "host-sim/values.h"

#include "host-sim/execution.h"

#include <math.h>
#include <stdio.h>

static enum status run_cast(struct execution *execution, const gpuops_graph *graph,
                            const struct array *to, const struct array *from)
{
    struct array x = *from, y = *to;
    x.name = "x";
    x.weak = false;
    x.context = NULL;
    y.name = "y";
    const struct request request = {.graph = graph, .inputs = {&x, 1}};
    TRY(execution_create(execution, &request, (struct arrays){&y, 1}));
    return execution_run(execution);
}

enum status array_cast(struct array *to, struct array *from, const struct dtype *dtype)
{
    *to = array_like(from);
    to->dtype = dtype;
    TRY(array_allocate(to, ROW_MAJOR));
    gpuops_graph *graph = NULL;
    TRY(parse_map_graph(cast_context(), "x", dtype->name, &graph));
    struct execution execution = {0};
    const enum status status = run_cast(&execution, graph, to, from);
    execution_release(&execution);
    api->graph_release(graph);
    return status;
}

enum status array_widen(struct array *to, struct array *from)
{
    static const char *const widest[] = {
        [KIND_BOOL] = "i64", [KIND_INTEGER] = "i64", [KIND_REAL] = "f64", [KIND_COMPLEX] = "c128"};
    const bool is_unsigned = from->dtype->code == GPUOPS_CODE_UINT;
    return array_cast(to, from, dtype_named(is_unsigned ? "u64" : widest[from->dtype->kind]));
}

struct value value_at(const struct array *wide, int64_t index)
{
    const void *element = wide->memory + index * wide->dtype->bytes;
    const double *parts = element;
    switch (wide->dtype->code) {
    case GPUOPS_CODE_INT:
        return (struct value){(long double)*(const int64_t *)element, 0};
    case GPUOPS_CODE_UINT:
        return (struct value){(long double)*(const uint64_t *)element, 0};
    case GPUOPS_CODE_COMPLEX:
        return (struct value){parts[0], parts[1]};
    default:
        return (struct value){parts[0], 0};
    }
}

bool value_is_finite(struct value value)
{
    return isfinite(value.real) && isfinite(value.imaginary);
}

static long double without_nan_sign(long double number)
{
    return isnan(number) ? fabsl(number) : number;
}

struct label value_label(struct value value, const struct dtype *dtype)
{
    struct label label;
    const long double real = without_nan_sign(value.real);
    if (dtype->kind == KIND_BOOL)
        snprintf(label.text, sizeof label.text, "%s", real != 0 ? "true" : "false");
    else if (dtype->kind == KIND_INTEGER)
        snprintf(label.text, sizeof label.text, "%.0Lf", real);
    else if (dtype->kind == KIND_REAL)
        snprintf(label.text, sizeof label.text, "%.7Lg", real);
    else
        snprintf(label.text, sizeof label.text, "%.7Lg%+.7Lgj", real,
                 without_nan_sign(value.imaginary));
    return label;
}

struct range usual_range(const struct dtype *dtype)
{
    if (dtype->kind != KIND_INTEGER)
        return (struct range){-1, 1};
    return (struct range){dtype->code == GPUOPS_CODE_UINT ? 0 : -100, 100};
}

/* On [0, 1): the high bits of Knuth's linear congruential generator. */
static double next_uniform(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (double)(*state >> 11) * 0x1p-53;
}

static void fill_uniform(const struct array *wide, enum kind kind, struct range range,
                         uint64_t seed)
{
    uint64_t state = seed * 0x9E3779B97F4A7C15U;
    double *numbers = (double *)wide->memory;
    const int64_t count = array_count(wide) * (kind == KIND_COMPLEX ? 2 : 1);
    const double width = range.high - range.low + (kind == KIND_INTEGER);
    for (int64_t i = 0; i < count; i++) {
        const double number = range.low + next_uniform(&state) * width;
        numbers[i] = kind == KIND_BOOL ? number > 0 : kind == KIND_INTEGER ? floor(number) : number;
    }
}

enum status array_randomize(struct array *array, struct range range, uint64_t seed)
{
    const struct dtype *dtype = array->dtype;
    struct array wide = array_like(array);
    wide.dtype = dtype_named(dtype->kind == KIND_COMPLEX ? "c128" : "f64");
    TRY(array_allocate(&wide, ROW_MAJOR));
    fill_uniform(&wide, dtype->kind, range, seed);
    const enum status status = array_cast(array, &wide, dtype);
    array_release(&wide);
    return status;
}
