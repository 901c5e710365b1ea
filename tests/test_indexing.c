/* gather, scatter and searchsorted. */
#include "tests/support/toolbox.h"

#include <math.h>

#define GATHER "{'op': 'gather', 'in': {'x': 'x', 'index': 'index'}, "
#define SCATTER "{'op': 'scatter', 'in': {'x': 'x', 'index': 'index', 'into': 'into'}, "
#define WITH_INFO "'out': {'y': 'y', 'info': 'info'}}"

static void gather_reads_long_and_shared_tables(void **state)
{
    assert_gathers(&(struct toolbox_case){GPUOPS_F64, 2, 30000, 3, 50});
    assert_gathers(&(struct toolbox_case){GPUOPS_I32, 70, 9, 1, 3, .shares_table = true});
}

static void the_last_of_repeated_indices_wins(void **state)
{
    assert_scatters(&(struct toolbox_case){GPUOPS_F32, 2, 20000, 1, 700});
}

static void repeated_indices_combine_in_their_order(void **state)
{
    assert_scatters(&(struct toolbox_case){GPUOPS_U32, 3, 20, 1, 300, .combines = true});
}

static void searches_count_ties_on_the_chosen_side(void **state)
{
    assert_searches(&(struct toolbox_case){GPUOPS_F32, 3, 256, 1, 100, .reversed = true});
    assert_searches(&(struct toolbox_case){GPUOPS_I64, 2, 30001, 1, 5000, .shares_table = true});
}

static struct trial with_bad_indices(const char *node, const char *outputs)
{
    struct trial trial = {
        .inputs = {literal_array("x", GPUOPS_F32, SHAPE(2), VALUES(5, 6)),
                   literal_array("index", GPUOPS_I64, SHAPE(3, 2), VALUES(-2, 1, 0, 0x1p32, -3, 1)),
                   literal_array("into", GPUOPS_F32, SHAPE(2), VALUES(1, 2))}};
    set_graph(&trial, node, outputs);
    return trial;
}

static void a_bad_index_fails_its_row_alone(void **state)
{
    const char *const nodes[] = {GATHER "'out': 'y'}", SCATTER "'out': 'y'}"};
    for (int i = 0; i < 2; i++)
        FOR_EACH_DEVICE (device) {
            const struct trial trial = with_bad_indices(nodes[i], "'y'");
            const struct outcome outcome = try_trial(device, &trial);
            assert_int_equal(outcome.status, GPUOPS_NUMBERS_FAILED);
            assert_contains(outcome.message, i ? "(scatter)" : "(gather)");
            assert_contains(outcome.message, "row 1 of 3 has an index out of range at position 1");
            assert_values(outcome.outputs, VALUES(5, 6, NAN, NAN, NAN, NAN), 0);
        }
}

static void a_graph_that_takes_info_owns_the_failure(void **state)
{
    struct trial trial = with_bad_indices(GATHER WITH_INFO, "'y', 'info'");
    assert_first_output(&trial, VALUES(5, 6, 5, NAN, NAN, 6));
    trial = with_bad_indices(SCATTER "'combine': 'add', " WITH_INFO, "'y', 'info'");
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = run_trial(device, &trial);
        assert_values(&outcome.outputs[0], VALUES(6, 8, 6, 2, 1, 8), 0);
        assert_values(&outcome.outputs[1], VALUES(0, 2, 1), 0);
    }
}

static void huge_unsigned_indices_do_not_wrap(void **state)
{
    struct trial trial = {.inputs = {literal_array("x", GPUOPS_I32, SHAPE(2), VALUES(5, 6)),
                                     zero_array("index", GPUOPS_U64, SHAPE(2))}};
    ((uint64_t *)trial.inputs[1].data)[1] = UINT64_MAX;
    set_graph(&trial, GATHER "'out': 'y'}", "'y'");
    const struct outcome outcome = try_trial("cpu", &trial);
    assert_int_equal(outcome.status, GPUOPS_NUMBERS_FAILED);
    assert_values(outcome.outputs, VALUES(0, 0), 0);
}

static void empty_rows_are_right(void **state)
{
    assert_gathers(&(struct toolbox_case){GPUOPS_F32, 2, 5, 1, 0});
    assert_scatters(&(struct toolbox_case){GPUOPS_U32, 2, 5, 1, 0, .combines = true});
    assert_searches(&(struct toolbox_case){GPUOPS_F32, 2, 0, 1, 3});
    struct trial trial = {.inputs = {zero_array("x", GPUOPS_F32, SHAPE(0)),
                                     zero_array("index", GPUOPS_I32, SHAPE(1))}};
    set_graph(&trial, GATHER "'out': 'y'}", "'y'");
    assert_int_equal(try_trial("cpu", &trial).status, GPUOPS_NUMBERS_FAILED);
}

static void a_bare_number_is_searched_for_as_a_scalar(void **state)
{
    struct trial trial = {
        .inputs = {literal_array("a", GPUOPS_I32, SHAPE(3), VALUES(1, 2, 3)), weak_real("x", 2.5)}};
    set_graph(&trial, "{'op': 'searchsorted', 'in': {'sorted': 'a', 'x': 'x'}, 'out': 'y'}", "'y'");
    const struct outcome outcome = run_trial("cpu", &trial);
    assert_int_equal(outcome.outputs->shape.rank, 0);
    assert_values(outcome.outputs, VALUES(2), 0);
}

static void a_table_that_is_a_strided_output_is_still_read_rightly(void **state)
{
    struct trial trial = {.inputs = {random_array("a", GPUOPS_I32, SHAPE(50), -9, 9),
                                     random_array("index", GPUOPS_I32, SHAPE(4, 6), 0, 50)},
                          .outputs = {{"x", .strides = STRIDES(3)}}};
    set_graph(&trial, "{'op': 'map', 'expr': 'a * a', 'out': 'x'}," GATHER "'out': 'y'}",
              "'x', 'y'");
    assert_matches_reference(&trial, 0);
}

static void bad_nodes_are_refused(void **state)
{
    struct trial trial = with_bad_indices(SCATTER "'combine': 'sum', 'out': 'y'}", "'y'");
    assert_refused(&trial, "unknown name 'sum'");
    set_graph(&trial, SCATTER "'out': 'y'}", "'y'");
    trial.inputs[0] = zero_array("x", GPUOPS_F32, SHAPE(3));
    assert_refused(&trial, "give each element an index");
    trial.inputs[0] = zero_array("x", GPUOPS_C64, SHAPE(2));
    assert_refused(&trial, "would lose the imaginary part");
    trial.inputs[1] = zero_array("index", GPUOPS_F32, SHAPE(2));
    assert_refused(&trial, "port index takes i32, i64, u32, u64");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gather_reads_long_and_shared_tables),
        cmocka_unit_test(the_last_of_repeated_indices_wins),
        cmocka_unit_test(repeated_indices_combine_in_their_order),
        cmocka_unit_test(searches_count_ties_on_the_chosen_side),
        cmocka_unit_test(a_bad_index_fails_its_row_alone),
        cmocka_unit_test(a_graph_that_takes_info_owns_the_failure),
        cmocka_unit_test(huge_unsigned_indices_do_not_wrap),
        cmocka_unit_test(empty_rows_are_right),
        cmocka_unit_test(a_bare_number_is_searched_for_as_a_scalar),
        cmocka_unit_test(a_table_that_is_a_strided_output_is_still_read_rightly),
        cmocka_unit_test(bad_nodes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
