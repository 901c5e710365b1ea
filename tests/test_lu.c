/* lu, lup and lu_factor. "lu_stage=0" takes small matrices down the path of large ones. */
#include "tests/lu_checks.h"

#include <stdio.h>
#include <string.h>

#define IN_BLOCKS "lu_stage=0,lu_block=32,lu_width=8"
#define EACH_PATH(tuning) \
    for (const char *(tuning) = ""; (tuning); (tuning) = *(tuning) ? NULL : IN_BLOCKS)

static struct outcome factor_literal(const char *device, const char *tuning, const double *values)
{
    const struct trial trial =
        factor_trial(literal_array("a", GPUOPS_F32, SHAPE(3, 3, 3), 27, values), tuning);
    return run_trial(device, &trial);
}

static void pivots_are_lapacks_and_a_singular_matrix_is_no_failure(void **state)
{
    (void)state;
    static const double a[] = {1, 2, 4, 4, 0, 0, 2, 4, 2, 2, 2, 2, 2, 2,
                               2, 2, 2, 2, 1, 0, 0, 0, 1, 0, 0, 0, 1};
    FOR_EACH_DEVICE (device) {
        EACH_PATH (tuning) {
            const struct outcome outcome = factor_literal(device, tuning, a);
            assert_values(&outcome.outputs[0],
                          VALUES(4, 0, 0, 0.5, 4, 2, 0.25, 0.5, 3, 2, 2, 2, 1, 0, 0, 1, 0, 0, 1, 0,
                                 0, 0, 1, 0, 0, 0, 1),
                          0);
            assert_values(&outcome.outputs[1], VALUES(1, 2, 2, 0, 1, 2, 0, 1, 2), 0);
            assert_values(&outcome.outputs[2], VALUES(0, 2, 0), 0);
        }
    }
}

/* After the first swap, the first row is the last: the tie goes to the row that is now above it. */
static void ties_go_by_position_and_nan_stays_in_its_matrix(void **state)
{
    (void)state;
    static const double a[] = {0, 1, 5, 0, -1, 1, 2, 0, 0, 4, 1, 0, NAN, 3,
                               0, 0, 0, 1, 0,  0, 1, 0, 1, 0, 1, 0, 0};
    FOR_EACH_DEVICE (device) {
        EACH_PATH (tuning) {
            const struct outcome outcome = factor_literal(device, tuning, a);
            bool has_nan[3] = {false};
            for (int i = 0; i < 27; i++)
                has_nan[i / 9] |= isnan(creal(array_get(&outcome.outputs[0], i)));
            assert_true(!has_nan[0] && has_nan[1] && !has_nan[2]);
            for (int i = 0; i < 9; i++)
                assert_in_range(creal(array_get(&outcome.outputs[1], i)), i % 3, 2);
            assert_true(array_get(&outcome.outputs[1], 1) == 1 &&
                        array_get(&outcome.outputs[0], 8) == 6);
        }
    }
}

static void pivots_whose_reciprocals_do_not_fit_still_divide(void **state)
{
    (void)state;
    static const double scales[] = {0x1p-140, 0x1p125, 1}, a[] = {1, 2, 4, 4, 0, 0, 2, 4, 2};
    double scaled[27];
    for (int i = 0; i < 27; i++)
        scaled[i] = scales[i / 9] * a[i % 9];
    FOR_EACH_DEVICE (device) {
        const struct array lu = factor_literal(device, "", scaled).outputs[0];
        for (int matrix = 0; matrix < 3; matrix++) {
            assert_true(array_get(&lu, 9 * matrix + 6) == 0.25 &&
                        array_get(&lu, 9 * matrix + 7) == 0.5);
            assert_true(array_get(&lu, 9 * matrix + 8) == 3 * scales[matrix]);
        }
    }
}

static struct trial forms_trial(struct array a, const char *tuning)
{
    return (struct trial){
        json("{'gpuops': 1, 'inputs': {'a': {}}, 'outputs': ['l', 'u', 'p', 'perm', 'moved'], "
             "'nodes': ["
             "{'op': 'lup', 'in': 'a', 'out': {'l': 'l', 'u': 'u', 'p': 'p', 'perm': 'perm'}}, "
             "{'op': 'lu', 'in': 'a', 'out': {'l': 'moved', 'u': 'unused'}}]}"),
        {a},
        .tuning = tuning};
}

static void lup_gives_p_and_not_its_transpose(void **state)
{
    (void)state;
    const struct trial trial = forms_trial(
        literal_array("a", GPUOPS_I32, SHAPE(3, 3), VALUES(1, 2, 4, 4, 0, 0, 2, 4, 2)), NULL);
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = run_trial(device, &trial);
        assert_values(&outcome.outputs[0], VALUES(1, 0, 0, 0.5, 1, 0, 0.25, 0.5, 1), 0);
        assert_values(&outcome.outputs[1], VALUES(4, 0, 0, 0, 4, 2, 0, 0, 3), 0);
        assert_values(&outcome.outputs[2], VALUES(0, 1, 0, 0, 0, 1, 1, 0, 0), 0);
        assert_values(&outcome.outputs[3], VALUES(1, 2, 0), 0);
        assert_values(&outcome.outputs[4], VALUES(0.25, 0.5, 1, 1, 0, 0, 0.5, 1, 0), 0);
    }
}

static void tall_and_wide_matrices_unpack_from_blocks(void **state)
{
    (void)state;
    struct trial trial =
        forms_trial(random_array("a", GPUOPS_F32, SHAPE(2, 75, 41), -1, 1), IN_BLOCKS);
    trial.inputs[0].strides = STRIDES(75 * 41, 1, 75);
    assert_matches_reference(&trial, 100);
    trial.inputs[0] = random_array("a", GPUOPS_F32, SHAPE(2, 37, 90), -1, 1);
    assert_matches_reference(&trial, 100);
}

static void empty_matrices_have_empty_factors_and_no_swaps(void **state)
{
    (void)state;
    const struct trial flat = forms_trial(zero_array("a", GPUOPS_F32, SHAPE(2, 0)), NULL);
    const struct trial none = factor_trial(zero_array("a", GPUOPS_F32, SHAPE(2, 0, 3)), NULL);
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = run_trial(device, &flat);
        assert_values(&outcome.outputs[2], VALUES(1, 0, 0, 1), 0);
        assert_values(&outcome.outputs[3], VALUES(0, 1), 0);
        assert_values(&run_trial(device, &none).outputs[2], VALUES(0, 0), 0);
    }
}

static void residuals_are_within_twice_openblass(void **state)
{
    (void)state;
    assert_as_accurate_as_lapack(GPUOPS_F32, SHAPE(20, 45, 45), NULL);
    assert_as_accurate_as_lapack(GPUOPS_C64, SHAPE(8, 70, 70), "lu_stage=0");
}

static void panels_too_tall_for_the_chip_are_as_accurate(void **state)
{
    (void)state;
    assert_as_accurate_as_lapack(GPUOPS_F32, SHAPE(8, 700, 21), IN_BLOCKS ",lu_tile=0");
    assert_as_accurate_as_lapack(GPUOPS_F32, SHAPE(8, 700, 21), IN_BLOCKS ",lu_spill=1");
}

/* These files list general real entries. */
static struct array read_matrix(const char *path)
{
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    struct array a = {0};
    for (char line[1024], *next; fgets(line, sizeof line, file);) {
        const long i = strtol(line, &next, 10), j = strtol(next, &next, 10);
        if (i && a.data)
            array_set(&a, (i - 1) * a.shape.extents[1] + j - 1, strtod(next, NULL));
        else if (i)
            a = zero_array("a", GPUOPS_F64, SHAPE(i, j));
    }
    fclose(file);
    return a;
}

static void public_matrices_are_within_twice_openblass(void **state)
{
    (void)state;
    static const char *const names[] = {"bp___200", "pores_1", "west0067"};
    double ours = 0, lapack = 0;
    if (!test_data_path("unsym")) {
        puts("The public matrices are not here.");
        skip();
    }
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const struct trial trial =
            factor_trial(read_matrix(test_data_path(test_format("unsym/%s.mtx", names[i]))),
                         "lu_stage=0,lu_block=32,lu_tile=0");
        ours += mean_residual(test_device(), &trial);
        lapack += mean_residual("cpu", &trial);
    }
    assert_true(ours <= 2 * lapack);
}

static void only_large_matrices_take_launches_of_their_own(void **state)
{
    (void)state;
    struct trial trial = factor_trial((struct array){"a", GPUOPS_F32, SHAPE(1024, 128, 128)}, NULL);
    assert_int_equal(count_launches(&trial), 1);
    trial.inputs[0].shape = SHAPE(5000, 5000);
    const char *plan = explain_trial(&trial, GPUOPS_EXPLAIN_TEXT);
    assert_contains(plan, "16 groups of 256 threads; on side queue 1");
    assert_contains(plan, "gemm");
    assert_null(strstr(plan, "find_order"));
    trial.inputs[0] = zero_array("a", GPUOPS_F32, SHAPE(5));
    assert_refused(&trial, "a matrix needs two axes");
}

static void every_card_has_room_for_every_type(void **state)
{
    (void)state;
    static const char *const targets[] = {"sm_75", "sm_80", "sm_86", "sm_90", "sm_120"};
    static const char *const types[] = {"f32", "f64", "c64", "c128"};
    static const int orders[] = {30, 64, 100, 128, 9000};
    for (size_t i = 0; i < 4 * sizeof orders / sizeof *orders; i++) {
        const char *text = json("{'gpuops': 1, 'inputs': {'a': {'dtype': '%1$s', 'shape': [%2$d, "
                                "%2$d]}, 'b': {'dtype': 'f32', "
                                "'shape': [%2$d]}}, 'outputs': ['x'], 'nodes': [{'op': 'solve', "
                                "'in': {'a': 'a', 'b': 'b'}, 'out': 'x'}]}",
                                types[i % 4], orders[i / 4]);
        gpuops_graph *graph;
        assert_ok(
            test_api()->graph_parse(test_context("cpu"), text, strlen(text), "graph", &graph));
        for (size_t card = 0; card < sizeof targets / sizeof *targets; card++) {
            const gpuops_plan_options options = {sizeof options, .flags = GPUOPS_PLAN_NO_COMPILE,
                                                 .target = targets[card]};
            gpuops_plan *plan;
            assert_ok(test_api()->plan_create(graph, &options, &plan));
            test_api()->plan_release(plan);
        }
        test_api()->graph_release(graph);
    }
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pivots_are_lapacks_and_a_singular_matrix_is_no_failure),
        cmocka_unit_test(ties_go_by_position_and_nan_stays_in_its_matrix),
        cmocka_unit_test(pivots_whose_reciprocals_do_not_fit_still_divide),
        cmocka_unit_test(lup_gives_p_and_not_its_transpose),
        cmocka_unit_test(tall_and_wide_matrices_unpack_from_blocks),
        cmocka_unit_test(empty_matrices_have_empty_factors_and_no_swaps),
        cmocka_unit_test(residuals_are_within_twice_openblass),
        cmocka_unit_test(panels_too_tall_for_the_chip_are_as_accurate),
        cmocka_unit_test(public_matrices_are_within_twice_openblass),
        cmocka_unit_test(every_card_has_room_for_every_type),
        cmocka_unit_test(only_large_matrices_take_launches_of_their_own),
    };
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
