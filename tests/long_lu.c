/* LU and solves over the sizes and types at which their kernels change. */
#include "tests/lu_checks.h"

static void factors(void **state)
{
    const int64_t *shape = *state;
    assert_as_accurate_as_lapack((gpuops_dtype)shape[3], SHAPE(shape[0], shape[1], shape[2]), NULL);
}

/* What cards without clusters run. */
static void factors_in_a_grid(void **state)
{
    const int64_t *shape = *state;
    assert_as_accurate_as_lapack((gpuops_dtype)shape[3], SHAPE(shape[0], shape[1], shape[2]),
                                 "lu_cluster=1");
}

static void solves(void **state)
{
    static const char *const forms[] = {", 'rhs': 'matrix'", ", 'rhs': 'matrix', 'trans': 't'",
                                        ", 'rhs': 'matrix', 'trans': 'c'", ", 'rhs': 'matrix'"};
    const int64_t *shape = *state;
    const gpuops_dtype dtype = (gpuops_dtype)shape[3];
    const struct trial trial =
        solve_trial(well_conditioned(dtype, SHAPE(shape[0], shape[1], shape[1])),
                    random_array("b", dtype, SHAPE(shape[0], shape[1], shape[2]), -1, 1),
                    forms[dtype - GPUOPS_F32], true);
    assert_matches_reference(&trial, 32);
}

#define TYPED_CASE(function, type, ...)                                         \
    {                                                                           \
#function " " #__VA_ARGS__ " " #type, function, NULL, NULL, (int64_t[]) \
        {                                                                       \
            __VA_ARGS__, GPUOPS_##type                                          \
        }                                                                       \
    }
#define CASE(function, ...)                                                         \
    TYPED_CASE(function, F32, __VA_ARGS__), TYPED_CASE(function, F64, __VA_ARGS__), \
        TYPED_CASE(function, C64, __VA_ARGS__), TYPED_CASE(function, C128, __VA_ARGS__)

/* An argument picks the cases whose names match it. */
int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        CASE(factors, 40000, 3, 3),
        CASE(factors, 9000, 16, 16),
        CASE(factors, 50, 31, 33),
        CASE(factors, 9, 64, 64),
        CASE(factors, 9, 128, 127),
        CASE(factors, 9, 500, 7),
        CASE(factors, 150, 130, 130),
        CASE(factors, 3, 301, 700),
        CASE(factors, 1, 1301, 1299),
        CASE(factors, 2, 5001, 290),
        CASE(factors, 1, 17000, 70),
        CASE(factors, 1, 70000, 37),
        CASE(factors_in_a_grid, 3, 1500, 290),
        CASE(solves, 5000, 7, 2),
        CASE(solves, 9, 60, 5),
        CASE(solves, 3, 300, 1),
        CASE(solves, 1, 601, 70),
    };
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
