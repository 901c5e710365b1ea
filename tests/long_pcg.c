/* pcg_mcgs on large systems, and on the public matrices. */
#include "tests/pcg_cases.h"
#include "tests/sparse_files.h"

static void public_matrices_converge_in_f64(void **state)
{
    (void)state;
    assert_public_matrices_converge(test_device());
}

static void a_million_point_grid_succeeds_in_f32(void **state)
{
    (void)state;
    struct matrix matrix = empty_matrix(1000000, 5000000);
    add_poisson(&matrix, 1000);
    struct trial trial = pcg_trial(&matrix, GPUOPS_F32, "");
    fill_b(&trial, matrix.rows, 1);
    const struct outcome outcome = run_trial(test_device(), &trial);
    assert_true(assert_ends(&trial, &outcome, 0, 0) < 0.05);
}

static void an_arrow_of_a_million_rows_converges(void **state)
{
    (void)state;
    struct matrix matrix = empty_matrix(1000000, 4000000);
    for (int64_t row = 1; row < matrix.rows; row++)
        add_edge(&matrix, 0, row, 1, 1.5);
    const struct trial trial = pcg_trial(&matrix, GPUOPS_F64, "");
    assert_converges_like_the_textbook(&trial, 1e-8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(public_matrices_converge_in_f64),
        cmocka_unit_test(a_million_point_grid_succeeds_in_f32),
        cmocka_unit_test(an_arrow_of_a_million_rows_converges),
    };
    return cmocka_run_group_tests(tests, set_up, leave_scratch_folder);
}
