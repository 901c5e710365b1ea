/* What the host does with arrays of REAL beside LAPACK. Include it once for each type, with REAL
 * and TYPED(name) defined; it undefines both. */
#ifndef GPUOPS_OPS_TRIDIAG_HOST_REALS_H
#define GPUOPS_OPS_TRIDIAG_HOST_REALS_H

struct reals {
    bool (*finite)(const void *values, int64_t begin, int64_t end);
    /* The first `ignored` reals of lower, and the last of upper, count as 0. */
    bool (*sums_are_zero)(const char *const *ports, int64_t count, int64_t ignored);
    void (*add)(void *sums, const void *values, int count);
    void (*set_nan)(void *values, int64_t count);
};

#endif

static bool TYPED(finite)(const void *values, int64_t begin, int64_t end)
{
    int finite = 1;
#pragma omp simd reduction(& : finite)
    for (int64_t i = begin; i < end; i++)
        finite &= isfinite(((const REAL *)values)[i]) != 0;
    return finite;
}

static bool TYPED(sums_are_zero)(const char *const *ports, int64_t count, int64_t ignored)
{
    const REAL *lower = (const REAL *)ports[LOWER], *diag = (const REAL *)ports[DIAG],
               *upper = (const REAL *)ports[UPPER];
    for (int64_t i = 0; i < count; i++)
        if (((i < ignored ? 0 : lower[i]) + (i < count - ignored ? upper[i] : 0)) + diag[i] != 0)
            return false;
    return true;
}

static void TYPED(add)(void *sums, const void *values, int count)
{
    for (int i = 0; i < count; i++)
        ((REAL *)sums)[i] += ((const REAL *)values)[i];
}

static void TYPED(set_nan)(void *values, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        ((REAL *)values)[i] = NAN;
}

static const struct reals TYPED(reals) = {TYPED(finite), TYPED(sums_are_zero), TYPED(add),
                                          TYPED(set_nan)};

#undef REAL
#undef TYPED
