/* Judges factorisations and solves by their residuals, since rounding may change a pivot. */
#ifndef GPUOPS_TESTS_LU_CHECKS_H
#define GPUOPS_TESTS_LU_CHECKS_H

#include "tests/support/harness.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

typedef long double complex number;

static inline double epsilon_of(const struct array *array)
{
    return array->dtype == GPUOPS_F32 || array->dtype == GPUOPS_C64 ? FLT_EPSILON : DBL_EPSILON;
}

static inline int64_t extent_from_end(const struct array *array, int place)
{
    return array->shape.extents[array->shape.rank - place];
}

static inline long double squared(number z)
{
    return creall(z) * creall(z) + cimagl(z) * cimagl(z);
}

static inline const char *factor_graph(const char *op, const char *ports, const char *outputs)
{
    return json("{'gpuops': 1, 'inputs': {'a': {}}, 'outputs': [%s], "
                "'nodes': [{'op': '%s', 'in': 'a', 'out': {%s}}]}",
                outputs, op, ports);
}

static inline struct trial factor_trial(struct array a, const char *tuning)
{
    return (struct trial){factor_graph("lu_factor",
                                       "'lu': 'lu', 'pivots': 'pivots', 'info': 'info'",
                                       "'lu', 'pivots', 'info'"),
                          {a},
                          .tuning = tuning};
}

/* ||(P A - L U) v|| / (k ||A|| epsilon) for a vector of random signs. Checks the multipliers too.
 */
static inline double factor_residual(const struct array *a, const struct outcome *outcome,
                                     int64_t matrix)
{
    const int64_t m = extent_from_end(a, 2), n = extent_from_end(a, 1), k = m < n ? m : n;
    const struct array *lu = &outcome->outputs[0];
    const struct array signs = random_array("signs", GPUOPS_F64, SHAPE(n), -1, 1);
    number *image = test_allocate(m * sizeof *image), *upper = test_allocate(m * sizeof *upper);
    long double size = 0, miss = 0;
    for (int64_t i = 0; i < m * n; i++) {
        const double sign = copysign(1, creal(array_get(&signs, i % n)));
        const number entry = array_get(a, matrix * m * n + i);
        image[i / n] += sign * entry;
        upper[i / n] += i / n <= i % n ? sign * array_get(lu, matrix * m * n + i) : 0;
        size += squared(entry);
    }
    for (int64_t i = 0; i < m; i++) {
        const int64_t other =
            i < k ? (int64_t)creal(array_get(&outcome->outputs[1], matrix * k + i)) : i;
        assert_in_range(other, i, m - 1);
        number difference = upper[i] - image[other];
        image[other] = image[i];
        for (int64_t j = 0; j < i && j < k; j++) {
            const number multiplier = array_get(lu, (matrix * m + i) * n + j);
            assert_true(squared(multiplier) <=
                        (cimagl(multiplier) == 0 && a->dtype < GPUOPS_C64 ? 1 : 2.001));
            difference += multiplier * upper[j];
        }
        miss += squared(difference);
    }
    return (double)sqrtl(miss / size) / ((double)k * epsilon_of(a));
}

/* The mean over the batch. */
static inline double mean_residual(const char *device, const struct trial *trial)
{
    const struct array *a = trial->inputs;
    const struct outcome outcome = run_trial(device, trial);
    const int64_t count = gpuops_extent_product(&a->shape, 0, a->shape.rank - 2);
    double sum = 0;
    for (int64_t matrix = 0; matrix < count; matrix++) {
        const double residual = factor_residual(a, &outcome, matrix);
        if (!(residual < 1))
            fail_msg("%s: matrix %d has a residual of %g", device, (int)matrix, residual);
        sum += residual;
    }
    return sum / (double)count;
}

static inline void assert_as_accurate_as_lapack(gpuops_dtype dtype, gpuops_shape shape,
                                                const char *tuning)
{
    const struct trial trial = factor_trial(random_array("a", dtype, shape, -1, 1), tuning);
    const double ours = mean_residual(test_device(), &trial), lapack = mean_residual("cpu", &trial);
    if (!(ours <= 2 * lapack))
        fail_msg("%d x %d of type %d: a residual of %g, against OpenBLAS's %g",
                 (int)extent_from_end(trial.inputs, 2), (int)extent_from_end(trial.inputs, 1),
                 dtype, ours, lapack);
}

/* `a` is a random matrix whose rows, in a scrambled order, are strongly dominant. */
static inline struct array well_conditioned(gpuops_dtype dtype, gpuops_shape shape)
{
    struct array a = random_array("a", dtype, shape, -1, 1);
    const int64_t n = extent_from_end(&a, 1);
    for (int64_t row = 0; row < array_elements(&a) / n; row++)
        array_set(&a, row * n + (row % n * 10007 + 1) % n, 4 * sqrt((double)n));
    return a;
}

static inline struct trial solve_trial(struct array a, struct array b, const char *parameters,
                                       bool info)
{
    return (struct trial){
        json("{'gpuops': 1, 'inputs': {'a': {}, 'b': {}}, 'outputs': ['x'%s], 'nodes': "
             "[{'op': 'solve', 'in': {'a': 'a', 'b': 'b'}, 'out': {'x': 'x'%s}%s}]}",
             info ? ", 'info'" : "", info ? ", 'info': 'info'" : "", parameters),
        {a, b}};
}

#endif
