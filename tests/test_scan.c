/* scan and linear_scan. */
#include "tests/scan_cases.h"

#include <math.h>

static void assert_scan_on_cpu(const char *parameters, size_t count, const double *values)
{
    const struct trial trial = {
        .graph = unary_graph("scan", parameters),
        .inputs = {literal_array("x", GPUOPS_I32, SHAPE(4), VALUES(3, 1, 4, 2))}};
    assert_gives("cpu", &trial, count, values);
}

static void named_operators_give_known_values(void **state)
{
    (void)state;
    assert_scan_on_cpu("", VALUES(3, 4, 8, 10));
    assert_scan_on_cpu("'exclusive': true", VALUES(0, 3, 4, 8));
    assert_scan_on_cpu("'reverse': true", VALUES(10, 7, 6, 2));
    assert_scan_on_cpu("'combine': 'mul', 'exclusive': true, 'reverse': true", VALUES(8, 8, 2, 1));
    assert_scan_on_cpu("'combine': 'min', 'exclusive': true", VALUES(INT32_MAX, 3, 1, 1));
    assert_scan_on_cpu("'combine': 'max', 'exclusive': true, 'identity': 0", VALUES(0, 3, 3, 4));
}

static void a_head_restarts_the_scan_in_its_own_direction(void **state)
{
    (void)state;
    struct trial trial = {
        .graph = segmented_graph("'reverse': false"),
        .inputs = {literal_array("x", GPUOPS_F32, SHAPE(5), VALUES(1, 2, 3, 4, 5)),
                   literal_array("heads", GPUOPS_BOOL, SHAPE(5), VALUES(0, 0, 1, 0, 0))}};
    assert_gives("cpu", &trial, VALUES(1, 3, 3, 7, 12));
    trial.graph = segmented_graph("'reverse': true, 'exclusive': true");
    FOR_EACH_DEVICE (device)
        assert_gives(device, &trial, VALUES(5, 3, 0, 5, 0));
}

static void operators_need_not_commute(void **state)
{
    (void)state;
    const struct order_case cases[] = {
        {70, 1, 1, .exclusive = true},
        {9, 200, 1, .kogge_stone = true, .head_spacing = 50},
        {3, 513, 1, .reverse = true, .exclusive = true},
        {2, 3000, 1, .reverse = true, .kogge_stone = true, .tuning = "lanes=128"},
        {5, 300, 3, .reverse = true},
        {2, 100, 37, .exclusive = true, .head_spacing = 30},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_scans_in_order(&cases[i]);
}

static void long_rows_keep_their_order_across_chunks(void **state)
{
    (void)state;
    assert_scans_in_order(&(struct order_case){2, 50001, 1, .reverse = true, .exclusive = true,
                                               .head_spacing = 9000});
    assert_scans_in_order(&(struct order_case){2, 1500, 11, .kogge_stone = true});
}

/* The sum of logarithms gives NaN for two of its identity, and "a" has none. */
static void an_expression_never_meets_its_identity(void **state)
{
    (void)state;
    const struct trial trial = {
        .graph = "{'gpuops': 1, 'inputs': {'x': {}}, 'outputs': ['logs', 'first'], 'nodes': ["
                 " {'op': 'scan', 'in': 'x', 'out': 'logs', 'reverse': true, 'identity': '-inf',"
                 "  'combine': 'max(a, b) + log1p(exp(-abs(a - b)))'},"
                 " {'op': 'scan', 'in': 'x', 'out': 'first', 'combine': 'a'}]}",
        .inputs = {random_array("x", GPUOPS_F32, SHAPE(3, 77), 0, 1)}};
    assert_matches_reference(&trial, 8);
}

static void wide_integers_are_exact_and_bools_count(void **state)
{
    (void)state;
    const struct trial trial = {
        .graph = "{'gpuops': 1, 'inputs': {'x': {}, 'p': {}}, 'outputs': ['y', 'n', 'any'],"
                 " 'nodes': [{'op': 'scan', 'in': 'x', 'out': 'y'},"
                 " {'op': 'scan', 'in': 'p', 'out': 'n'},"
                 " {'op': 'scan', 'in': 'p', 'out': 'any', 'combine': 'max'}]}",
        .inputs = {literal_array("x", GPUOPS_I64, SHAPE(3), VALUES(0x1p62, 1, 0x1p62)),
                   literal_array("p", GPUOPS_BOOL, SHAPE(3), VALUES(0, 1, 1))}};
    const int64_t sums[] = {INT64_C(1) << 62, (INT64_C(1) << 62) + 1, INT64_MIN + 1};
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = run_trial(device, &trial);
        assert_memory_equal(outcome.outputs[0].data, sums, sizeof sums);
        assert_int_equal(outcome.outputs[1].dtype, GPUOPS_I64);
        assert_values(&outcome.outputs[1], VALUES(0, 1, 2), 0);
        assert_int_equal(outcome.outputs[2].dtype, GPUOPS_BOOL);
        assert_values(&outcome.outputs[2], VALUES(0, 1, 1), 0);
    }
}

static void nan_spreads_forward_to_the_end_of_its_segment(void **state)
{
    (void)state;
    const struct trial trial = {
        .graph = segmented_graph("'combine': 'min'"),
        .inputs = {literal_array("x", GPUOPS_F32, SHAPE(5), VALUES(2, NAN, 1, 4, 3)),
                   literal_array("heads", GPUOPS_BOOL, SHAPE(5), VALUES(0, 0, 0, 1, 0))}};
    FOR_EACH_DEVICE (device)
        assert_gives(device, &trial, VALUES(2, NAN, NAN, 4, 3));
}

static void a_long_sum_of_ones_is_exact(void **state)
{
    (void)state;
    const int64_t length = 1 << 25;
    const struct trial trial = ones_trial("scan", "'axis': 0", length);
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = run_trial(device, &trial);
        assert_true(array_get(&outcome.outputs[0], length - 1) == 33554432);
    }
}

static void empty_rows_and_batches_succeed(void **state)
{
    (void)state;
    const gpuops_shape shapes[] = {SHAPE(3, 0), SHAPE(0, 5), SHAPE(0, 100000)};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        const struct trial trial = {.graph = unary_graph("scan", ""),
                                    .inputs = {zero_array("x", GPUOPS_F32, shapes[i])}};
        FOR_EACH_DEVICE (device) {
            const struct outcome outcome = run_trial(device, &trial);
            assert_int_equal(outcome.outputs[0].shape.extents[1], shapes[i].extents[1]);
        }
    }
}

static void scans_are_one_launch_on_cuda_at_any_length(void **state)
{
    (void)state;
    const gpuops_shape shapes[] = {SHAPE(4096, 4096), SHAPE(3, 1000003), SHAPE(70000, 3)};
    const char *const parameters[] = {"'axis': 1", "'axis': 0", "'reverse': true"};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        for (size_t j = 0; j < sizeof parameters / sizeof *parameters; j++) {
            const struct trial trial = {
                .graph = unary_graph("scan", parameters[j]),
                .inputs = {{.name = "x", .dtype = GPUOPS_F32, .shape = shapes[i]}}};
            assert_int_equal(count_launches(&trial), 1);
        }
}

static void long_rows_may_be_column_major(void **state)
{
    (void)state;
    const struct trial trial = {
        .graph = unary_graph("scan", COMPOSE),
        .inputs = {with_strides(random_maps(SHAPE(3, 2, 20000)), STRIDES(1, 3, 6))}};
    assert_matches_reference(&trial, 0);
    assert_int_equal(count_launches(&trial), 1);
}

static void a_long_strided_row_stays_whole_to_fuse(void **state)
{
    (void)state;
    const struct trial trial = {
        .graph = "{'gpuops': 1, 'inputs': {'x': {}}, 'outputs': ['y'], 'nodes': ["
                 " {'op': 'rfft', 'in': 'x', 'out': 'spectrum', 'axis': 0},"
                 " {'op': 'map', 'expr': 'abs2(spectrum)', 'out': 'power'},"
                 " {'op': 'scan', 'in': 'power', 'out': 'y', 'axis': 0}]}",
        .inputs = {{.name = "x", .dtype = GPUOPS_F32, .shape = SHAPE(1024, 4096)}}};
    assert_int_equal(count_launches(&trial), 1);
}

static void bad_scans_are_refused(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {zero_array("x", GPUOPS_C64, SHAPE(4))}};
    const char *const refusals[][2] = {
        {"'combine': 'max'", "c64 has none"},
        {"'combine': 'argmin'", "is for reduce"},
        {"'combine': 'a + b', 'exclusive': true", "give it as 'identity'"},
        {"'combine': 'a + total'", "total"},
        {"'axis': 1", "axis"},
    };
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++) {
        trial.graph = unary_graph("scan", refusals[i][0]);
        assert_refused(&trial, refusals[i][1]);
    }
}

static void init_may_have_the_axis_or_lack_it(void **state)
{
    (void)state;
    struct trial trial = {
        .graph = linear_graph(true, "'axis': -1"),
        .inputs = {weak_real("a", 2),
                   literal_array("b", GPUOPS_F32, SHAPE(2, 3), VALUES(1, 0, 1, 0, 0, 5)),
                   literal_array("init", GPUOPS_F32, SHAPE(2), VALUES(1, 10))}};
    FOR_EACH_DEVICE (device)
        assert_gives(device, &trial, VALUES(3, 6, 13, 20, 40, 85));
    trial.inputs[2].shape = SHAPE(2, 1);
    assert_gives("cpu", &trial, VALUES(3, 6, 13, 20, 40, 85));
    trial.inputs[2].shape = SHAPE(1, 2);
    assert_refused(&trial, "'init' has 2 values along axis 1");
    trial.graph = linear_graph(false, "'reverse': true");
    trial.inputs[2].name = NULL;
    assert_gives("cpu", &trial, VALUES(5, 2, 1, 20, 10, 5));
}

static void recurrences_match_the_reference(void **state)
{
    (void)state;
    const struct trial strided = {.graph = linear_graph(false, "'axis': 0, 'reverse': true"),
                                  .inputs = {random_array("a", GPUOPS_C64, SHAPE(90, 1), -0.7, 0.7),
                                             random_array("b", GPUOPS_F32, SHAPE(90, 13), -1, 1)}};
    assert_matches_reference(&strided, 8);

    /* Odd factors never forget, and wrapping integers show every slip. */
    const struct array a = random_array("a", GPUOPS_I32, SHAPE(30001), -99, 99);
    for (int i = 0; i < 30001; i++)
        ((int32_t *)a.data)[i] |= 1;
    const struct trial chunked = {
        .graph = linear_graph(true, "'reverse': true"),
        .inputs = {a, random_array("b", GPUOPS_I32, SHAPE(2, 30001), -99, 99),
                   random_array("init", GPUOPS_I32, SHAPE(2), 1, 99)}};
    assert_matches_reference(&chunked, 0);
}

static void looking_back_keeps_the_order_at_every_depth(void **state)
{
    (void)state;
    require_cuda();
    const struct order_case cases[] = {
        {2, 2200000, 1, .tuning = "scan_chunk=64"},
        {3, 1100001, 1, .reverse = true, .head_spacing = 300000, .tuning = "scan_chunk=2048"},
        {1, 9000001, 1, .exclusive = true, .kogge_stone = true},
        {2, 70001, 3, .reverse = true},
        {2, 20000, 100, .head_spacing = 5000},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_scans_in_order(&cases[i]);
}

static void looking_back_gives_the_same_bits_on_every_run(void **state)
{
    (void)state;
    require_cuda();
    struct trial trial = {.graph = unary_graph("scan", ""),
                          .inputs = {random_array("x", GPUOPS_F32, SHAPE(1 << 24), -1, 1)}};
    const struct outcome first = run_trial(test_device(), &trial);
    for (trial.runs = 2; trial.runs <= 100; trial.runs += 49) {
        const struct outcome later = run_trial(test_device(), &trial);
        assert_same_bits(&later.outputs[0], &first.outputs[0]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(named_operators_give_known_values),
        cmocka_unit_test(a_head_restarts_the_scan_in_its_own_direction),
        cmocka_unit_test(operators_need_not_commute),
        cmocka_unit_test(long_rows_keep_their_order_across_chunks),
        cmocka_unit_test(an_expression_never_meets_its_identity),
        cmocka_unit_test(wide_integers_are_exact_and_bools_count),
        cmocka_unit_test(nan_spreads_forward_to_the_end_of_its_segment),
        cmocka_unit_test(a_long_sum_of_ones_is_exact),
        cmocka_unit_test(empty_rows_and_batches_succeed),
        cmocka_unit_test(scans_are_one_launch_on_cuda_at_any_length),
        cmocka_unit_test(long_rows_may_be_column_major),
        cmocka_unit_test(a_long_strided_row_stays_whole_to_fuse),
        cmocka_unit_test(bad_scans_are_refused),
        cmocka_unit_test(init_may_have_the_axis_or_lack_it),
        cmocka_unit_test(recurrences_match_the_reference),
        cmocka_unit_test(looking_back_keeps_the_order_at_every_depth),
        cmocka_unit_test(looking_back_gives_the_same_bits_on_every_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
