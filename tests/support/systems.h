/* Batches of tridiagonal systems, easy and hard, judged by their backward errors. */
#ifndef GPUOPS_TESTS_SYSTEMS_H
#define GPUOPS_TESTS_SYSTEMS_H

#include "tests/support/harness.h"

#include <complex.h>

enum family {
    /* Dominant. */
    RANDOM_DOMINANT,
    LAPLACIAN,          /* [-1, 2, -1] */
    SMOOTHING,          /* [1, 2, 1] */
    VARIABLE_DIFFUSION, /* Every inner row sums to zero. */
    HUGE_ENTRIES,
    TINY_ENTRIES,
    LARGE_DIAGONAL,
    LESP,
    /* The rest need pivots. */
    UNIFORM,
    ZERO_DIAGONAL,
    SMALL_DIAGONAL,
    HALF_ZERO,
    DORR,
    HELMHOLTZ,
    TOEPLITZ,
    LOPSIDED, /* [1, 0, 0.5] */
    ONE_WEAK_ROW,
    HUGE_UNIFORM,
    TINY_UNIFORM,
    FAMILIES,
};

struct batch {
    gpuops_dtype dtype;
    int64_t length;
    const char *method; /* NULL: auto. */
    bool periodic;
    bool strided;  /* Systems lie along axis 0. */
    bool unowned;  /* The graph does not take info. */
    int64_t count; /* 0: one system of each family. */
    const char *tuning;
};

struct row {
    double complex lower, diag, upper, rhs;
};

/* System s is of family s % FAMILIES. The outputs are x and info. */
struct trial make_systems(const struct batch *batch);
int64_t place_of(const struct batch *batch, int64_t system, int64_t row);
struct row get_row(const struct batch *batch, const struct trial *trial, int64_t system, int64_t i);
void set_row(const struct batch *batch, struct trial *trial, int64_t system, int64_t i,
             struct row row);

/* ||rhs - A x|| / (||A|| ||x|| + ||rhs||) in the maximum norm, in epsilons. */
double backward_error(const struct batch *batch, const struct trial *trial, const struct array *x,
                      int64_t system);

/* The test device solves what LAPACK solves: dominant systems to within `tolerance` epsilons, and
 * the rest to within ten times LAPACK's error. */
void assert_solves_every_family(const struct batch *batch, double tolerance);

#endif
