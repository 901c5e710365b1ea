/* sort. */
#include "tests/support/toolbox.h"

#include <math.h>

static void nan_is_last_in_both_directions(void **state)
{
    struct trial trial = {.inputs = {literal_array("x", GPUOPS_F32, SHAPE(6),
                                                   VALUES(0, NAN, -0.0, 2, -INFINITY, 2))}};
    set_graph(&trial,
              "{'op': 'sort', 'in': 'x', 'out': {'y': 'y', 'order': 'up'}},"
              "{'op': 'sort', 'in': 'x', 'descending': true, 'out': {'y': 'z', 'order': 'down'}},"
              "{'op': 'concat', 'in': ['up', 'down'], 'out': 'both'}",
              "'both'");
    assert_first_output(&trial, VALUES(4, 0, 2, 3, 5, 1, 3, 5, 0, 2, 4, 1));
}

static void rows_on_chip_are_stable_and_keep_their_bits(void **state)
{
    assert_sorts(&(struct toolbox_case){GPUOPS_F32, 3, 1000, 1, .reversed = true});
    assert_sorts(&(struct toolbox_case){GPUOPS_C64, 2, 37, 11, .omits_order = true});
}

static void long_rows_are_stable_and_keep_their_bits(void **state)
{
    assert_sorts(
        &(struct toolbox_case){GPUOPS_F32, 2, 20011, 1, .reversed = true, .omits_order = true});
}

static void one_element_or_none_is_sorted(void **state)
{
    assert_sorts(&(struct toolbox_case){GPUOPS_I64, 3, 1, 1});
    assert_sorts(&(struct toolbox_case){GPUOPS_I64, 3, 0, 1});
    assert_sorts(&(struct toolbox_case){GPUOPS_I64, 0, 100000, 1});
}

static void the_strongest_bins_are_one_launch(void **state)
{
    struct trial trial = {.inputs = {{"x", GPUOPS_F32, SHAPE(4096, 1024)}}};
    set_graph(
        &trial,
        "{'op': 'rfft', 'in': 'x', 'out': 'spectrum'},"
        "{'op': 'map', 'expr': 'abs2(spectrum)', 'out': 'power'},"
        "{'op': 'sort', 'in': 'power', 'descending': true, 'out': {'y': 'y', 'order': 'order'}},"
        "{'op': 'slice', 'in': 'order', 'stop': 8, 'out': 'bins'},"
        "{'op': 'gather', 'in': {'x': 'spectrum', 'index': 'bins'}, 'out': 'peaks'}",
        "'bins', 'peaks'");
    assert_int_equal(count_launches(&trial), 1);
}

static void a_long_row_takes_three_launches_for_each_byte(void **state)
{
    struct trial trial = {.inputs = {{"x", GPUOPS_F32, SHAPE(1 << 24)}}};
    set_graph(&trial, "{'op': 'sort', 'in': 'x', 'out': 'y'}", "'y'");
    assert_int_equal(count_launches(&trial), 12);
    trial.inputs[0].dtype = GPUOPS_BOOL;
    assert_int_equal(count_launches(&trial), 3);
}

static void bad_sorts_are_refused(void **state)
{
    struct trial trial = {
        .inputs = {zero_array("x", GPUOPS_F32, SHAPE(4)), zero_array("v", GPUOPS_F32, SHAPE(5))}};
    set_graph(&trial, "{'op': 'sort', 'in': 'x', 'out': {'y': 'y', 'sorted_values': 'w'}}", "'w'");
    assert_refused(&trial, "'sorted_values' needs the input 'values'");
    set_graph(&trial, "{'op': 'sort', 'in': {'x': 'x', 'values': 'v'}, 'out': 'y'}", "'y'");
    assert_refused(&trial, "do not broadcast");
    set_graph(&trial, "{'op': 'sort', 'in': 'x', 'axis': 1, 'out': 'y'}", "'y'");
    assert_refused(&trial, "no axis 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nan_is_last_in_both_directions),
        cmocka_unit_test(rows_on_chip_are_stable_and_keep_their_bits),
        cmocka_unit_test(long_rows_are_stable_and_keep_their_bits),
        cmocka_unit_test(one_element_or_none_is_sorted),
        cmocka_unit_test(the_strongest_bins_are_one_launch),
        cmocka_unit_test(a_long_row_takes_three_launches_for_each_byte),
        cmocka_unit_test(bad_sorts_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
