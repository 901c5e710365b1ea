/* Transforms straight from their definitions, and the trials that are compared with them. */
#ifndef GPUOPS_TESTS_TRANSFORMS_H
#define GPUOPS_TESTS_TRANSFORMS_H

#include "tests/support/harness.h"

struct transform_case {
    const char *op;
    int type; /* Of a cosine or sine transform; else 0. */
    int64_t length;
    const char *norm; /* NULL: backward. */
    bool wide;
    bool strided; /* Along axis 0. */
    int64_t rows; /* 0 means 3. */
};

/* On random input. The graph's output is "y". */
struct trial transform_trial(const struct transform_case *example);
/* Compares with the definition's sums, in O(length^2). */
void assert_as_defined(const char *device, const struct transform_case *example, double tolerance);

#endif
