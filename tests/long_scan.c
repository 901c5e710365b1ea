/* Sweeps of scan, linear_scan and reduce over lengths, tilings and types. */
#include "tests/scan_cases.h"

static const gpuops_dtype dtypes[] = {GPUOPS_BOOL, GPUOPS_I32, GPUOPS_I64, GPUOPS_U32, GPUOPS_U64,
                                      GPUOPS_F32,  GPUOPS_F64, GPUOPS_C64, GPUOPS_C128};

/* Successive calls go through the combinations of options. */
static void scan_with_next_options(int64_t length, int64_t inner, const char *tuning)
{
    static unsigned turn;
    const unsigned options = turn++ * 7;
    const int spacing = options & 8 ? (int)(length / 3 + 2) : 0;
    assert_scans_in_order(&(struct order_case){3, length, inner, options & 1, options & 2,
                                               options & 4, spacing, tuning});
}

static void lengths_around_powers_of_two_are_right(void **state)
{
    (void)state;
    for (int64_t power = 2; power <= 1 << 17; power *= 2)
        for (int64_t length = power - 1; length <= power + 1; length++)
            scan_with_next_options(length, 1, NULL);
}

static void strided_lengths_around_powers_of_two_are_right(void **state)
{
    (void)state;
    for (int64_t power = 2; power <= 1 << 13; power *= 4)
        for (int64_t length = power - 1; length <= power + 1; length++)
            scan_with_next_options(length, 2 + length % 41, NULL);
}

static void every_count_of_lanes_is_right(void **state)
{
    (void)state;
    for (int lanes = 1; lanes <= 1024; lanes *= 2) {
        scan_with_next_options(lanes * 12 - 4, 1, json("lanes=%d", lanes));
        scan_with_next_options(lanes / 2 + 1, 1, json("lanes=%d", lanes));
    }
}

static void totals_of_chunks_may_be_chunked_in_turn(void **state)
{
    (void)state;
    for (int i = 0; i < 4; i++)
        scan_with_next_options(5003, 1 + i / 2, "scan_longest=32,scan_chunk=32");
}

static void the_highest_rank_has_room_for_chunks(void **state)
{
    (void)state;
    const gpuops_shape shape = SHAPE(2, 1, 1, 1, 1, 1, 1, 1, 2, 1, 3000, 3);
    const char *const ops[] = {"scan", "reduce"};
    for (int i = 0; i < 2; i++) {
        const struct trial trial = {.graph = unary_graph(ops[i], COMPOSE ", 'axis': 10"),
                                    .inputs = {random_maps(shape)}};
        assert_matches_reference(&trial, 0);
    }
}

static void every_type_takes_long_rows_on_both_axes(void **state)
{
    (void)state;
    for (size_t i = 0; i < sizeof dtypes / sizeof *dtypes; i++) {
        const double high = dtypes[i] < GPUOPS_F32 ? 1000 : 0.6;
        const gpuops_shape shape = i % 2 ? SHAPE(2, 40003, 1) : SHAPE(1, 3001, 9);
        struct trial trial = {.graph = unary_graph("scan", "'axis': 1"),
                              .inputs = {random_array("x", dtypes[i], shape, 0, high)}};
        assert_matches_reference(&trial, 4);
        trial.graph = unary_graph("reduce", "'axis': 1");
        assert_matches_reference(&trial, 4);
        trial = (struct trial){.graph = linear_graph(true, "'axis': 1"),
                               .inputs = {random_array("a", dtypes[i], shape, 0, high),
                                          random_array("b", dtypes[i], shape, 0, high),
                                          random_array("init", dtypes[i], SHAPE(1), 0, high)}};
        assert_matches_reference(&trial, 4);
    }
}

static void every_type_takes_heads_and_expressions(void **state)
{
    (void)state;
    for (size_t i = 0; i < sizeof dtypes / sizeof *dtypes; i++) {
        const gpuops_shape shape = SHAPE(3, 333);
        const struct trial trial = {
            .graph = json("{'gpuops': 1, 'inputs': {'x': {}, 'heads': {}}, 'outputs': ['y', 'z'],"
                          " 'nodes': [{'op': 'scan', 'in': {'x': 'x', 'heads': 'heads'},"
                          "            'out': 'y', 'combine': '%s', 'reverse': true},"
                          " {'op': 'scan', 'in': 'x', 'out': 'z', 'combine': 'b != 0 ? b : a'}]}",
                          dtypes[i] == GPUOPS_BOOL ? "min" : "add"),
            .inputs = {random_array("x", dtypes[i], shape, 0, 2), random_heads(shape, 40)}};
        assert_matches_reference(&trial, 4);
    }
}

static void every_ordered_type_has_extremes(void **state)
{
    (void)state;
    for (size_t i = 0; dtypes[i] != GPUOPS_C64; i++) {
        const struct trial trial = {
            .graph = "{'gpuops': 1, 'inputs': {'x': {}}, 'outputs': ['p', 'q', 'r', 's'], 'nodes':"
                     " [{'op': 'reduce', 'in': 'x', 'out': 'p', 'combine': 'argmin'},"
                     "  {'op': 'reduce', 'in': 'x', 'out': 'q', 'combine': 'argmax'},"
                     "  {'op': 'reduce', 'in': 'x', 'out': 'r', 'combine': 'min'},"
                     "  {'op': 'scan', 'in': 'x', 'out': 's', 'combine': 'max',"
                     "   'exclusive': true, 'reverse': true}]}",
            .inputs = {random_array("x", dtypes[i], SHAPE(5, 333), 1, 100)}};
        assert_matches_reference(&trial, 0);
    }
}

static void an_expression_adds_a_long_row_of_ones_exactly(void **state)
{
    (void)state;
    const struct trial trial = ones_trial("reduce", "'combine': 'a + b'", 1 << 25);
    FOR_EACH_DEVICE (device)
        assert_gives(device, &trial, VALUES(33554432));
}

static void a_row_may_have_more_than_two_billion_elements(void **state)
{
    (void)state;
    require_cuda();
    const struct trial trial = {
        .graph = "{'gpuops': 1, 'inputs': {'x': {}}, 'outputs': ['y'], 'nodes': ["
                 " {'op': 'map', 'expr': 'x', 'shape': [2147484672], 'out': 'ones'},"
                 " {'op': 'scan', 'in': 'ones', 'out': 'counts'},"
                 " {'op': 'reduce', 'in': 'counts', 'out': 'y', 'combine': 'argmax'}]}",
        .inputs = {literal_array("x", GPUOPS_U32, SHAPE(1), VALUES(1))}};
    assert_gives(test_device(), &trial, VALUES(2147484671));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lengths_around_powers_of_two_are_right),
        cmocka_unit_test(strided_lengths_around_powers_of_two_are_right),
        cmocka_unit_test(every_count_of_lanes_is_right),
        cmocka_unit_test(totals_of_chunks_may_be_chunked_in_turn),
        cmocka_unit_test(the_highest_rank_has_room_for_chunks),
        cmocka_unit_test(every_type_takes_long_rows_on_both_axes),
        cmocka_unit_test(every_type_takes_heads_and_expressions),
        cmocka_unit_test(every_ordered_type_has_extremes),
        cmocka_unit_test(an_expression_adds_a_long_row_of_ones_exactly),
        cmocka_unit_test(a_row_may_have_more_than_two_billion_elements),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
