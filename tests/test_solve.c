/* solve and lu_solve. "lu_stage=0" takes small systems down the path of large ones. */
#include "tests/lu_checks.h"

#define IN_BLOCKS "lu_stage=0,lu_block=32,lu_width=8,lu_solve_block=32,lu_depth=8"

static const char *const paths[] = {NULL, IN_BLOCKS};

/* Factors of order 2: regular, with a zero pivot, overflowing, with NaN, and with a wild swap. */
static struct trial troubled_trial(const char *tuning, bool info)
{
    return (struct trial){
        json("{'gpuops': 1, 'inputs': {'lu': {}, 'pivots': {}, 'b': {}}, 'outputs': ['x'%s], "
             "'nodes': [{'op': "
             "'lu_solve', 'in': {'lu': 'lu', 'pivots': 'pivots', 'b': 'b'}, 'out': {'x': 'x'%s}}]}",
             info ? ", 'info'" : "", info ? ", 'info': 'info'" : ""),
        {literal_array(
             "lu", GPUOPS_F32, SHAPE(5, 2, 2),
             VALUES(2, 1, 0.5, 4, 0, 1, 1, 1, 1e-30, 1, 0, 1e-30, 1, NAN, 1, 1, 1, 0, 0, 1)),
         literal_array("pivots", GPUOPS_I64, SHAPE(5, 2), VALUES(1, 1, 0, 1, 0, 1, 0, 1, 0, 1e12)),
         literal_array("b", GPUOPS_F32, SHAPE(2), VALUES(10, 4))},
        .tuning = tuning};
}

static void a_failure_spoils_only_its_own_system(void **state)
{
    (void)state;
    FOR_EACH_DEVICE (device) {
        for (int path = 0; path < 2; path++) {
            struct trial trial = troubled_trial(paths[path], true);
            struct outcome outcome = run_trial(device, &trial);
            assert_values(&outcome.outputs[0], VALUES(1, 2, NAN, NAN, NAN, NAN, NAN, -6, NAN, NAN),
                          0);
            assert_values(&outcome.outputs[1], VALUES(0, 1, 2, 0, -2), 0);
        }
    }
}

static void without_info_the_run_names_the_first_failure(void **state)
{
    (void)state;
    FOR_EACH_DEVICE (device) {
        for (int path = 0; path < 2; path++) {
            struct trial trial = troubled_trial(paths[path], false);
            assert_contains(try_trial(device, &trial).message,
                            "system 1 of 5 is singular at row 0");
            array_set(trial.inputs, 4, 1);
            assert_contains(try_trial(device, &trial).message,
                            "system 2 of 5 is singular: its solution is not finite");
            array_set(&trial.inputs[1], 1, -1);
            const struct outcome outcome = try_trial(device, &trial);
            assert_int_equal(outcome.status, GPUOPS_NUMBERS_FAILED);
            assert_contains(outcome.message, "system 0 of 5 has a pivot outside 0 to 1 at row 1");
        }
    }
}

static void each_transposition_solves_its_own_system(void **state)
{
    (void)state;
    const struct array a =
        literal_array("a", GPUOPS_C128, SHAPE(2, 2), VALUES(0, 0, 0, 1, 2, 0, 0, 0));
    const struct array b = literal_array("b", GPUOPS_F64, SHAPE(2), VALUES(2, 4));
    const double expected[][4] = {{2, 0, 0, -2}, {0, -4, 1, 0}, {0, 4, 1, 0}};
    for (int form = 0; form < 3; form++) {
        const struct trial trial =
            solve_trial(a, b, test_format(", 'trans': '%c'", "ntc"[form]), false);
        FOR_EACH_DEVICE (device)
            assert_values(&run_trial(device, &trial).outputs[0], 4, expected[form], 0);
    }
}

static void columns_of_right_hand_sides_solve_on_chip(void **state)
{
    (void)state;
    const struct trial trial = solve_trial(well_conditioned(GPUOPS_F32, SHAPE(3, 19, 19)),
                                           random_array("b", GPUOPS_F32, SHAPE(3, 19, 3), -1, 1),
                                           ", 'rhs': 'matrix'", false);
    assert_matches_reference(&trial, 8);
    assert_int_equal(count_launches(&trial), 1);
}

static void large_systems_broadcast_on_both_sides(void **state)
{
    (void)state;
    for (int form = 0; form < 2; form++) {
        struct trial trial =
            solve_trial(well_conditioned(GPUOPS_F32, SHAPE(2, 1, 75, 75)),
                        random_array("b", GPUOPS_F32, SHAPE(3, 1, 5, 75, 2), -1, 1),
                        test_format(", 'rhs': 'matrix', 'trans': '%c'", "nt"[form]), true);
        trial.tuning = IN_BLOCKS;
        assert_matches_reference(&trial, 8);
        trial.inputs[1] = random_array("b", GPUOPS_F32, SHAPE(75, 3), -1, 1);
        assert_matches_reference(&trial, 8);
    }
}

static void building_factoring_and_solving_is_one_launch(void **state)
{
    (void)state;
    const struct trial trial = {
        json("{'gpuops': 1, 'inputs': {'s': {}, 'b': {}}, 'outputs': ['y'], 'nodes': ["
             "{'op': 'map', 'expr': 'cos(s * (index(-1) - 2 * index(-2))) + 9 * (index(-1) == "
             "index(-2))', "
             "'shape': [6, 6], 'out': 'a'}, {'op': 'solve', 'in': {'a': 'a', 'b': 'b'}, 'out': "
             "'x'}, "
             "{'op': 'map', 'expr': '2 * x', 'out': 'y'}]}"),
        {random_array("s", GPUOPS_F32, SHAPE(70000, 1, 1), -1, 1),
         random_array("b", GPUOPS_F32, SHAPE(70000, 6), -1, 1)}};
    assert_int_equal(count_launches(&trial), 1);
    assert_contains(explain_trial(&trial, GPUOPS_EXPLAIN_TEXT), "workspace 0 bytes");
    assert_matches_reference(&trial, 8);
}

static void a_constant_matrix_is_factored_once(void **state)
{
    (void)state;
    struct trial trial = {
        json("{'gpuops': 1, 'inputs': {'a': {'constant': true}, 'b': {}}, 'outputs': ['x'], "
             "'nodes': [{'op': 'solve', 'in': {'a': 'a', 'b': 'b'}, 'out': 'x'}]}"),
        {well_conditioned(GPUOPS_F32, SHAPE(30, 30)),
         random_array("b", GPUOPS_F32, SHAPE(30), -1, 1)},
        .runs = 3};
    assert_int_equal(count_launches(&trial), 1);
    trial.tuning = IN_BLOCKS;
    const struct outcome outcome = run_trial(test_device(), &trial);
    assert_close(&outcome.outputs[0], &run_reference(&trial).outputs[0], 8);
    assert_int_equal(outcome.counters.launches, 3 * 5);
}

/* The factorisation overwrites its copy of the matrix, which no run may find used. */
static void a_matrix_made_of_nothing_is_right_in_every_run(void **state)
{
    (void)state;
    const struct trial trial = {json("{'gpuops': 1, 'inputs': {'b': {}}, 'outputs': ['x'], "
                                     "'nodes': [{'op': 'map', 'dtype': 'f32', "
                                     "'expr': 'cos(index(0) * index(1)) + 20 * (index(0) == "
                                     "index(1))', 'shape': [30, 30], 'out': 'a'}, "
                                     "{'op': 'solve', 'in': {'a': 'a', 'b': 'b'}, 'out': 'x'}]}"),
                                {random_array("b", GPUOPS_F32, SHAPE(30), -1, 1)},
                                .tuning = IN_BLOCKS,
                                .runs = 2};
    assert_matches_reference(&trial, 8);
}

static void a_loop_factors_a_fresh_copy_each_time(void **state)
{
    (void)state;
    const struct trial trial = {
        json("{'gpuops': 1, 'inputs': {'a': {}, 'b': {}}, 'outputs': ['x'], 'nodes': [{'op': "
             "'repeat', 'times': 3, "
             "'in': {'u': 'b'}, 'carry': {'u': 'next'}, 'out': {'u': 'x'}, 'nodes': ["
             "{'op': 'solve', 'in': {'a': 'a', 'b': 'u'}, 'out': 'v'}, "
             "{'op': 'map', 'expr': 'a + v', 'out': 'moved'}, "
             "{'op': 'solve', 'in': {'a': 'moved', 'b': 'u'}, 'out': 'next'}]}]}"),
        {well_conditioned(GPUOPS_F32, SHAPE(30, 30)),
         random_array("b", GPUOPS_F32, SHAPE(30), -1, 1)},
        .tuning = IN_BLOCKS,
        .runs = 2};
    assert_matches_reference(&trial, 16);
}

static void shapes_that_do_not_match_are_explained(void **state)
{
    (void)state;
    struct trial trial = solve_trial(zero_array("a", GPUOPS_F32, SHAPE(3, 3)),
                                     zero_array("b", GPUOPS_F32, SHAPE(3, 2)), "", false);
    assert_refused(&trial, "for columns of right-hand sides, set 'rhs': 'matrix'");
    trial.inputs[0] = zero_array("a", GPUOPS_F32, SHAPE(3, 2));
    assert_refused(&trial, "the matrix is 3 x 2, but a solve needs a square one");
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_spoils_only_its_own_system),
        cmocka_unit_test(without_info_the_run_names_the_first_failure),
        cmocka_unit_test(each_transposition_solves_its_own_system),
        cmocka_unit_test(columns_of_right_hand_sides_solve_on_chip),
        cmocka_unit_test(large_systems_broadcast_on_both_sides),
        cmocka_unit_test(building_factoring_and_solving_is_one_launch),
        cmocka_unit_test(a_constant_matrix_is_factored_once),
        cmocka_unit_test(a_matrix_made_of_nothing_is_right_in_every_run),
        cmocka_unit_test(a_loop_factors_a_fresh_copy_each_time),
        cmocka_unit_test(shapes_that_do_not_match_are_explained),
    };
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
