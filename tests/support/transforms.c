#include "tests/support/transforms.h"

#include <complex.h>
#include <math.h>
#include <string.h>

static bool is(const struct transform_case *example, const char *forward_op)
{
    return !strcmp(example->op + (example->op[0] == 'i'), forward_op);
}

static gpuops_shape shape_of(const struct transform_case *example, int64_t length)
{
    const int64_t rows = example->rows ? example->rows : 3;
    return example->strided ? SHAPE(length, rows) : SHAPE(rows, length);
}

struct trial transform_trial(const struct transform_case *example)
{
    const bool bins = !strcmp(example->op, "irfft");
    const gpuops_dtype real = example->wide ? GPUOPS_F64 : GPUOPS_F32;
    const gpuops_dtype pair = example->wide ? GPUOPS_C128 : GPUOPS_C64;
    return (struct trial){
        json(
            "{'gpuops': 1, 'inputs': {'x': {}}, 'outputs': ['y'], 'nodes': [{'op': '%s', 'in': 'x',"
            "'out': 'y', 'n': %lld, 'axis': %d, 'norm': '%s'%s}]}",
            example->op, (long long)example->length, !example->strided,
            example->norm ? example->norm : "backward",
            example->type ? test_format(", 'type': %d", example->type) : ""),
        {random_array("x", bins || is(example, "fft") ? pair : real,
                      shape_of(example, bins ? example->length / 2 + 1 : example->length), -1, 1)}};
}

/* exp(2 pi i numerator / denominator) */
static double complex turn(int64_t numerator, int64_t denominator)
{
    return (double complex)cexpl(2 * M_PIl * I * (numerator % denominator) / denominator);
}

static int64_t period_of(const struct transform_case *example)
{
    if (example->type == 1)
        return 2 * (example->length + (is(example, "dst") ? 1 : -1));
    return example->type ? 2 * example->length : example->length;
}

/* The weight of input j in output k, by SciPy's formulas. */
static double trigonometric_weight(const struct transform_case *example, int64_t k, int64_t j)
{
    const bool sine = is(example, "dst"), ortho = example->norm && !strcmp(example->norm, "ortho");
    const int type =
        example->op[0] == 'i' && example->type / 2 == 1 ? 5 - example->type : example->type;
    const int64_t last = example->length - 1, end = sine ? last : 0;
    const int64_t twice_j = 2 * j + (type % 2 ? 2 * sine : 1),
                  twice_k = 2 * k + (type < 3 ? 2 * sine : 1);
    const double complex root = turn(twice_j * twice_k, 4 * period_of(example));
    double weight = 2 * (sine ? cimag(root) : creal(root));
    const bool both_ends = type == 1 && !sine;
    if ((type == 3 && j == end) || (both_ends && (j == 0 || j == last)))
        weight /= ortho ? M_SQRT2 : 2;
    if (ortho && ((type == 2 && k == end) || (both_ends && (k == 0 || k == last))))
        weight /= M_SQRT2;
    return weight;
}

static double complex term(const struct transform_case *example, int64_t k, int64_t j,
                           double complex x)
{
    if (example->type)
        return trigonometric_weight(example, k, j) * x;
    const double complex root = turn(j * k, example->length);
    if (is(example, "dht"))
        return (creal(root) + cimag(root)) * x;
    if (!strcmp(example->op, "irfft"))
        return j == 0 || 2 * j == example->length ? creal(x) * creal(root) : 2 * creal(x * root);
    return x * (example->op[0] == 'i' ? root : conj(root));
}

static double scale_of(const struct transform_case *example)
{
    const char *norm = example->norm ? example->norm : "backward";
    if (!strcmp(norm, "ortho"))
        return 1 / sqrt((double)period_of(example));
    return !strcmp(norm, "backward") == (example->op[0] == 'i') ? 1 / (double)period_of(example)
                                                                : 1;
}

void assert_as_defined(const char *device, const struct transform_case *example, double tolerance)
{
    const struct trial trial = transform_trial(example);
    const struct outcome outcome = run_trial(device, &trial);
    const struct array *x = trial.inputs;
    const int64_t outputs =
        !strcmp(example->op, "rfft") ? example->length / 2 + 1 : example->length;
    const int64_t inputs = x->shape.extents[!example->strided];
    const int64_t rows = x->shape.extents[example->strided];
    const bool has_parts = is(example, "fft") || !strcmp(example->op, "rfft");
    struct array y =
        zero_array("y", has_parts ? GPUOPS_C128 : GPUOPS_F64, shape_of(example, outputs));
    for (int64_t row = 0; row < rows; row++)
        for (int64_t k = 0; k < outputs; k++) {
            long double complex sum = 0;
            for (int64_t j = 0; j < inputs; j++)
                sum += term(example, k, j,
                            array_get(x, example->strided ? j * rows + row : row * inputs + j));
            array_set(&y, example->strided ? k * rows + row : row * outputs + k,
                      (double complex)sum * scale_of(example));
        }
    const double error = error_in_epsilons(outcome.outputs, &y);
    if (!(error <= tolerance))
        fail_msg("%s: off by %g epsilons in %s", device, error, trial.graph);
}
