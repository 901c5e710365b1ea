/* select. */
#include "tests/support/toolbox.h"

#include <math.h>

static void rows_keep_their_order_and_are_filled(void **state)
{
    assert_selects(&(struct toolbox_case){GPUOPS_F64, 5, 1001, 1});
    assert_selects(&(struct toolbox_case){GPUOPS_I32, 3, 0, 1});
}

static void long_strided_rows_keep_their_order_across_chunks(void **state)
{
    assert_selects(&(struct toolbox_case){GPUOPS_F32, 2, 9001, 3});
}

static void fill_is_exact_and_max_is_the_greatest_value(void **state)
{
    struct trial trial = {
        .inputs = {zero_array("x", GPUOPS_U64, SHAPE(1)), zero_array("r", GPUOPS_F32, SHAPE(1))}};
    set_graph(
        &trial,
        "{'op': 'select', 'in': {'x': 'x', 'keep': 'x'}, 'fill': 'max', 'out': 'most'},"
        "{'op': 'select', 'in': {'x': 'x', 'keep': 'x'}, 'fill': '2 ** 63 + 1', 'out': 'odd'},"
        "{'op': 'select', 'in': {'x': 'r', 'keep': 'x'}, 'fill': 'max', 'out': 'real'}",
        "'most', 'odd', 'real'");
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = run_trial(device, &trial);
        assert_true(*(uint64_t *)outcome.outputs[0].data == UINT64_MAX);
        assert_true(*(uint64_t *)outcome.outputs[1].data == (UINT64_C(1) << 63) + 1);
        assert_values(&outcome.outputs[2], VALUES(INFINITY), 0);
    }
}

static void a_long_row_and_its_condition_are_one_launch_on_cuda(void **state)
{
    struct trial trial = {.inputs = {{"x", GPUOPS_F32, SHAPE(10000019)}}};
    set_graph(&trial,
              "{'op': 'map', 'expr': 'x > 0', 'out': 'keep'},"
              "{'op': 'select', 'in': {'x': 'x', 'keep': 'keep'}, 'out': {'y': 'y', 'count': 'n'}}",
              "'y', 'n'");
    assert_int_equal(count_launches(&trial), 1);
    assert_contains(explain_trial(&trial, GPUOPS_EXPLAIN_TEXT), "workspace 0 bytes");
}

static void a_long_result_may_be_strided_and_read_again(void **state)
{
    struct trial trial = {.inputs = {random_array("x", GPUOPS_I32, SHAPE(20000), -9, 9)},
                          .outputs = {{"y", .strides = STRIDES(-2)}}};
    set_graph(&trial,
              "{'op': 'select', 'in': {'x': 'x', 'keep': 'x'}, 'out': {'y': 'y', 'count': 'n'}},"
              "{'op': 'map', 'expr': 'y + n', 'out': 'z'}",
              "'y', 'z'");
    assert_matches_reference(&trial, 0);
}

static void a_bad_fill_is_refused(void **state)
{
    struct trial trial = {.inputs = {zero_array("x", GPUOPS_F32, SHAPE(4))}};
    set_graph(&trial, "{'op': 'select', 'in': {'x': 'x', 'keep': 'x'}, 'fill': '2j', 'out': 'y'}",
              "'y'");
    assert_refused(&trial, "imaginary part");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_keep_their_order_and_are_filled),
        cmocka_unit_test(long_strided_rows_keep_their_order_across_chunks),
        cmocka_unit_test(fill_is_exact_and_max_is_the_greatest_value),
        cmocka_unit_test(a_long_row_and_its_condition_are_one_launch_on_cuda),
        cmocka_unit_test(a_long_result_may_be_strided_and_read_again),
        cmocka_unit_test(a_bad_fill_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
