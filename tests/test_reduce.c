/* reduce. */
#include "tests/scan_cases.h"

#include <math.h>

static struct trial reduction(const char *parameters, struct array x)
{
    return (struct trial){.graph = unary_graph("reduce", parameters), .inputs = {x}};
}

static void assert_reduction_on_cpu(const char *parameters, gpuops_dtype dtype, gpuops_shape shape,
                                    size_t count, const double *values)
{
    const struct trial trial = reduction(
        parameters, literal_array("x", GPUOPS_I32, SHAPE(2, 3), VALUES(3, 1, 5, 1, 5, 6)));
    const struct outcome outcome = run_trial("cpu", &trial);
    assert_int_equal(outcome.outputs[0].dtype, dtype);
    assert_int_equal(outcome.outputs[0].shape.rank, shape.rank);
    assert_memory_equal(outcome.outputs[0].shape.extents, shape.extents, shape.rank * 8);
    assert_values(&outcome.outputs[0], count, values, 0);
}

static void named_operators_give_known_values_types_and_shapes(void **state)
{
    (void)state;
    assert_reduction_on_cpu("", GPUOPS_I32, SHAPE(2), VALUES(9, 12));
    assert_reduction_on_cpu("'combine': 'mul', 'axis': 0, 'keepdims': true", GPUOPS_I32,
                            SHAPE(1, 3), VALUES(3, 5, 30));
    assert_reduction_on_cpu("'combine': 'max', 'axes': [1, 0]", GPUOPS_I32, SCALAR_SHAPE,
                            VALUES(6));
    assert_reduction_on_cpu("'combine': 'mean', 'axes': [0, 1], 'keepdims': true", GPUOPS_F32,
                            SHAPE(1, 1), VALUES(3.5));
    assert_reduction_on_cpu("'combine': 'argmin', 'axes': [0, 1]", GPUOPS_I64, SCALAR_SHAPE,
                            VALUES(1));
    assert_reduction_on_cpu("'axes': []", GPUOPS_I32, SHAPE(2, 3), VALUES(3, 1, 5, 1, 5, 6));
}

static void the_first_extreme_wins_and_nan_beats_all(void **state)
{
    (void)state;
    const struct trial trial =
        reduction("'combine': 'argmax'",
                  literal_array("x", GPUOPS_F32, SHAPE(3, 5),
                                VALUES(1, 7, 2, 7, 7, INFINITY, 1, NAN, NAN, 9, -INFINITY,
                                       -INFINITY, -INFINITY, -INFINITY, -INFINITY)));
    FOR_EACH_DEVICE (device)
        assert_gives(device, &trial, VALUES(1, 2, 0));
}

static void places_count_over_all_reduced_axes_and_chunks(void **state)
{
    (void)state;
    struct trial trial = reduction("'combine': 'argmin', 'axes': [0, 2]",
                                   random_array("x", GPUOPS_I32, SHAPE(3, 2, 20001), 0, 9));
    array_set(&trial.inputs[0], (1 * 2 + 0) * 20001 + 20000, -1);
    array_set(&trial.inputs[0], (2 * 2 + 0) * 20001 + 5, -1);
    array_set(&trial.inputs[0], (2 * 2 + 1) * 20001 + 9000, -1);
    FOR_EACH_DEVICE (device)
        assert_gives(device, &trial, VALUES(20001 + 20000, 2 * 20001 + 9000));
}

static void elements_combine_in_row_major_order(void **state)
{
    (void)state;
    enum { OUTER = 5, KEPT = 2, INNER = 150 * 120 };
    const struct array x = random_maps(SHAPE(OUTER, KEPT, 150, 120));
    const struct trial trial = reduction(COMPOSE ", 'axes': [3, 0, 2]", x);
    uint32_t totals[KEPT] = {65536, 65536};
    for (int i = 0; i < OUTER * KEPT * INNER; i++)
        totals[i / INNER % KEPT] = compose(totals[i / INNER % KEPT], ((const uint32_t *)x.data)[i]);
    FOR_EACH_DEVICE (device)
        assert_gives(device, &trial, VALUES(totals[0], totals[1]));
}

static void long_sums_are_accurate(void **state)
{
    (void)state;
    const struct trial ones = ones_trial("reduce", "'combine': 'add'", 1 << 25);
    FOR_EACH_DEVICE (device)
        assert_gives(device, &ones, VALUES(33554432));
    const struct trial columns = reduction("'combine': 'mean', 'axis': 0",
                                           random_array("x", GPUOPS_F32, SHAPE(50001, 5), 0, 1));
    assert_matches_reference(&columns, 2);
}

static void an_empty_axis_gives_the_identity(void **state)
{
    (void)state;
    const struct array x = zero_array("x", GPUOPS_F32, SHAPE(2, 0));
    const struct trial trial = {
        .graph = "{'gpuops': 1, 'inputs': {'x': {}}, 'outputs': ['s', 'p', 'm', 'top'], 'nodes': ["
                 " {'op': 'reduce', 'in': 'x', 'out': 's'},"
                 " {'op': 'reduce', 'in': 'x', 'out': 'p', 'combine': 'mul'},"
                 " {'op': 'reduce', 'in': 'x', 'out': 'm', 'combine': 'mean'},"
                 " {'op': 'reduce', 'in': 'x', 'out': 'top', 'combine': 'max', 'identity': -5}]}",
        .inputs = {x}};
    const double expected[] = {0, 1, NAN, -5};
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = run_trial(device, &trial);
        for (int i = 0; i < 4; i++)
            assert_values(&outcome.outputs[i], VALUES(expected[i], expected[i]), 0);
    }
}

static void a_softmax_is_one_launch(void **state)
{
    (void)state;
    const struct trial trial = {
        .graph = "{'gpuops': 1, 'inputs': {'x': {}}, 'outputs': ['y'], 'nodes': ["
                 " {'op': 'reduce', 'in': 'x', 'out': 'top', 'combine': 'max', 'keepdims': true},"
                 " {'op': 'map', 'expr': 'exp(x - top)', 'out': 'e'},"
                 " {'op': 'reduce', 'in': 'e', 'out': 'sum', 'keepdims': true},"
                 " {'op': 'map', 'expr': 'e / sum', 'out': 'y'}]}",
        .inputs = {random_array("x", GPUOPS_F32, SHAPE(7, 1000), -3, 3)}};
    assert_matches_reference(&trial, 8);
    assert_int_equal(count_launches(&trial), 1);
}

static void bad_reductions_are_refused(void **state)
{
    (void)state;
    const char *const refusals[][2] = {
        {"'combine': 'min'", "give its result as 'identity'"},
        {"'combine': 'argmax'", "an empty axis has no argmax"},
        {"'combine': 'mean', 'identity': 0", "has no identity"},
        {"'axes': [1, -1]", "names axis 1 twice"},
        {"'axes': [0], 'axis': 1", "keep one"},
        {"'axis': 2", "axis"},
    };
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++) {
        const struct trial trial =
            reduction(refusals[i][0], zero_array("x", GPUOPS_F32, SHAPE(2, 0)));
        assert_refused(&trial, refusals[i][1]);
    }
}

static void computed_rows_are_folded_before_they_are_reduced(void **state)
{
    (void)state;
    const struct trial trial = {
        "{'gpuops': 1, 'inputs': {'i': {}, 'z': {}}, 'nodes': ["
        "{'op': 'map', 'expr': '-i', 'out': 'j'}, {'op': 'map', 'expr': 'z * z', 'out': 'w'}, "
        "{'op': 'reduce', 'in': 'j', 'axes': [0, 1], 'combine': 'max', 'out': 'most'}, "
        "{'op': 'reduce', 'in': 'w', 'axis': 1, 'keepdims': true, 'out': 'sum'}], "
        "'outputs': ['most', 'sum']}",
        {random_array("i", GPUOPS_I32, SHAPE(7, 11, 3, 100), 1, 1e6),
         random_array("z", GPUOPS_C64, SHAPE(1, 65, 257), 0, 1)},
        .tuning = "fold_period=16"};
    assert_contains(explain_trial(&trial, GPUOPS_EXPLAIN_TEXT), "most.folded");
    assert_contains(explain_trial(&trial, GPUOPS_EXPLAIN_TEXT), "sum.folded");
    assert_matches_reference(&trial, 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(named_operators_give_known_values_types_and_shapes),
        cmocka_unit_test(the_first_extreme_wins_and_nan_beats_all),
        cmocka_unit_test(places_count_over_all_reduced_axes_and_chunks),
        cmocka_unit_test(elements_combine_in_row_major_order),
        cmocka_unit_test(long_sums_are_accurate),
        cmocka_unit_test(an_empty_axis_gives_the_identity),
        cmocka_unit_test(a_softmax_is_one_launch),
        cmocka_unit_test(bad_reductions_are_refused),
        cmocka_unit_test(computed_rows_are_folded_before_they_are_reduced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
