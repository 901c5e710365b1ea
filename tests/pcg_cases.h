/* What the suites of pcg_mcgs share. */
#ifndef GPUOPS_TESTS_PCG_CASES_H
#define GPUOPS_TESTS_PCG_CASES_H

#include "tests/support/matrices.h"

#include <math.h>

enum { B = AFTER_MATRIX, EXTRA };
enum { X, STATUS, ITERATIONS, RESIDUAL };

/* `extra` is "", "colors" or "x0". With `owns`, the graph takes every output. */
static inline const char *pcg_graph(const char *extra, const char *parameters, bool owns)
{
    return test_format(
        "{'gpuops': 1, 'inputs': {'A': {'format': 'csr'}, 'b': {}%s}, 'nodes': [{'op': 'pcg_mcgs', "
        "'in': {'a': 'A', 'b': 'b'%s}, %s%s}",
        *extra ? test_format(", '%s': {}", extra) : "",
        *extra ? test_format(", '%s': '%s'", extra, extra) : "", parameters,
        owns ? "'out': {'x': 'x', 'status': 's', 'iterations': 'i', 'residual': 'r'}}], "
               "'outputs': ['x', 's', 'i', 'r']"
             : "'out': 'x'}], 'outputs': ['x']");
}

static inline struct trial pcg_trial(const struct matrix *matrix, gpuops_dtype dtype,
                                     const char *parameters)
{
    struct trial trial = matrix_trial(pcg_graph("", parameters, true), matrix, dtype);
    trial.inputs[B] = random_array("b", dtype, SHAPE(matrix->rows), -1, 1);
    return trial;
}

/* Row i gets colour i % count. */
static inline void give_colors(struct trial *trial, int64_t count)
{
    const int64_t n = trial->inputs[INDPTR].shape.extents[0] - 1;
    trial->graph = pcg_graph("colors", "", true);
    trial->inputs[EXTRA] = zero_array("colors", GPUOPS_I64, SHAPE(n));
    for (int64_t row = 0; row < n; row++)
        array_set(&trial->inputs[EXTRA], row, (double)(row % count));
}

/* `value` in the first `count` elements, and zeros after. */
static inline void fill_b(struct trial *trial, int64_t count, double value)
{
    for (int64_t i = 0; i < array_elements(&trial->inputs[B]); i++)
        array_set(&trial->inputs[B], i, i < count ? value : 0);
}

/* The status is as given, and the residual that is reported is the true one, which it returns. */
static inline double assert_ends(const struct trial *trial, const struct outcome *outcome,
                                 int64_t problem, int status)
{
    const double residual =
        relative_residual(trial, &trial->inputs[B], &outcome->outputs[X], problem);
    assert_int_equal((int)real_of(&outcome->outputs[STATUS], problem), status);
    assert_true(fabs(real_of(&outcome->outputs[RESIDUAL], problem) - residual) <=
                1e-3 * residual + 1e-11);
    return residual;
}

/* To `tolerance` on both devices. The cpu device's iteration is the textbook's. */
static inline void assert_converges_like_the_textbook(const struct trial *trial, double tolerance)
{
    double textbook = 0;
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = run_trial(device, trial);
        const double iterations = real_of(&outcome.outputs[ITERATIONS], 0);
        assert_true(assert_ends(trial, &outcome, 0, 0) <= tolerance);
        textbook = textbook == 0 ? iterations : textbook;
        if (fabs(iterations - textbook) > fmax(0.1 * textbook, 1))
            fail_msg("%g iterations, against %g", iterations, textbook);
    }
}

#endif
