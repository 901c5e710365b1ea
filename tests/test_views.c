/* Every view against values that NumPy gives. */
#include "plugin/base/types.h"
#include "tests/support/harness.h"

#include <string.h>

/* A node of x, [[1, 2, 3, 4, 5], [6, ...], [11, ...]], and of column, [[-1], [-6], [-11]]. */
struct example {
    const char *node;
    gpuops_shape shape;
    size_t count;
    const double *values;
};

static struct trial example_trial(const struct example *example, bool between_maps)
{
    const char *node =
        json("{%s%s, 'out': '%s'}", example->node,
             strstr(example->node, "'in'") ? "" : ", 'in': 'x'", between_maps ? "view" : "y");
    struct trial trial = {
        .inputs = {zero_array(between_maps ? "less" : "x", GPUOPS_I32, SHAPE(3, 5)),
                   literal_array("column", GPUOPS_I32, SHAPE(3, 1), VALUES(-1, -6, -11))}};
    for (int i = 0; i < 15; i++)
        array_set(&trial.inputs[0], i, between_maps ? i - 99 : i + 1);
    const char *maps = ", {'op': 'map', 'expr': 'less + 100', 'out': 'x'},"
                       "{'op': 'map', 'expr': 'view', 'dtype': 'f32', 'out': 'y'}";
    trial.graph =
        json("{'gpuops': 1, 'inputs': {'%s': {}, 'column': {}}, 'outputs': ['y'], 'nodes': [%s%s]}",
             trial.inputs[0].name, node, between_maps ? maps : "");
    return trial;
}

static void assert_example(const char *device, const struct trial *trial,
                           const struct example *example)
{
    const struct outcome outcome = run_trial(device, trial);
    if (!shapes_equal(&outcome.outputs[0].shape, &example->shape))
        fail_msg("wrong shape for %s", example->node);
    assert_values(&outcome.outputs[0], example->count, example->values, 0);
}

/* Each kernel takes long to build, so the device gets only the harder form. */
static void assert_alone_and_fused(const struct example *example, const int64_t *strides)
{
    const struct trial alone = example_trial(example, false);
    assert_example("cpu", &alone, example);
    struct trial fused = example_trial(example, true);
    fused.inputs[0].strides = strides;
    fused.inputs[0].offset = 1;
    FOR_EACH_DEVICE (device)
        assert_example(device, &fused, example);
    assert_int_equal(count_launches(&fused), 1);
}

static void each_view_is_right_alone_and_between_maps_at_any_strides(void **state)
{
    const struct example examples[] = {
        {"'op': 'reshape', 'shape': [5, -1]", SHAPE(5, 3),
         VALUES(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)},
        {"'op': 'transpose'", SHAPE(5, 3),
         VALUES(1, 6, 11, 2, 7, 12, 3, 8, 13, 4, 9, 14, 5, 10, 15)},
        {"'op': 'slice', 'start': 1, 'stop': -1, 'step': 2", SHAPE(3, 2),
         VALUES(2, 4, 7, 9, 12, 14)},
        {"'op': 'slice', 'axis': 0, 'step': -2", SHAPE(2, 5),
         VALUES(11, 12, 13, 14, 15, 1, 2, 3, 4, 5)},
        {"'op': 'pad', 'before': 1, 'after': 2, 'value': -7", SHAPE(3, 8),
         VALUES(-7, 1, 2, 3, 4, 5, -7, -7, -7, 6, 7, 8, 9, 10, -7, -7, -7, 11, 12, 13, 14, 15, -7,
                -7)},
        {"'op': 'shift', 'by': 2", SHAPE(3, 5),
         VALUES(0, 0, 1, 2, 3, 0, 0, 6, 7, 8, 0, 0, 11, 12, 13)},
        {"'op': 'shift', 'by': -1, 'axis': 0, 'edge': 'clamp'", SHAPE(3, 5),
         VALUES(6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 11, 12, 13, 14, 15)},
        {"'op': 'shift', 'by': 7, 'edge': 'wrap'", SHAPE(3, 5),
         VALUES(4, 5, 1, 2, 3, 9, 10, 6, 7, 8, 14, 15, 11, 12, 13)},
        {"'op': 'fftshift', 'axes': [0, 1]", SHAPE(3, 5),
         VALUES(14, 15, 11, 12, 13, 4, 5, 1, 2, 3, 9, 10, 6, 7, 8)},
        {"'op': 'ifftshift'", SHAPE(3, 5),
         VALUES(3, 4, 5, 1, 2, 8, 9, 10, 6, 7, 13, 14, 15, 11, 12)},
        {"'op': 'frames', 'length': 3, 'hop': 2", SHAPE(3, 2, 3),
         VALUES(1, 2, 3, 3, 4, 5, 6, 7, 8, 8, 9, 10, 11, 12, 13, 13, 14, 15)},
        {"'op': 'concat', 'in': ['x', 'column', 'x']", SHAPE(3, 11),
         VALUES(1, 2, 3, 4, 5, -1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, -6, 6, 7, 8, 9, 10, 11, 12, 13,
                14, 15, -11, 11, 12, 13, 14, 15)},
        {"'op': 'stack', 'in': ['x', 'column'], 'axis': 1", SHAPE(3, 2, 5),
         VALUES(1, 2, 3, 4, 5, -1, -1, -1, -1, -1, 6, 7, 8, 9, 10, -6, -6, -6, -6, -6, 11, 12, 13,
                14, 15, -11, -11, -11, -11, -11)},
    };
    static const int64_t strides[][2] = {{-7, 1}, {1, 3}, {5, 1}, {17, -3}};
    for (int i = 0; i < COUNT_OF(examples); i++)
        assert_alone_and_fused(&examples[i], strides[i % COUNT_OF(strides)]);
}

static void extreme_parameters_are_right(void **state)
{
    const struct example examples[] = {
        {"'op': 'slice', 'start': -9, 'stop': 9223372036854775807, 'step': 3", SHAPE(3, 2),
         VALUES(1, 4, 6, 9, 11, 14)},
        {"'op': 'slice', 'start': 9, 'stop': -9, 'step': -3", SHAPE(3, 2),
         VALUES(5, 2, 10, 7, 15, 12)},
        {"'op': 'slice', 'step': -9223372036854775808", SHAPE(3, 1), VALUES(5, 10, 15)},
        {"'op': 'slice', 'start': 3, 'stop': 1", SHAPE(3, 0), 0, NULL},
        {"'op': 'pad', 'axis': 0, 'after': 1, 'value': 2.75", SHAPE(4, 5),
         VALUES(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 2, 2, 2, 2, 2)},
        {"'op': 'shift', 'by': -2", SHAPE(3, 5),
         VALUES(3, 4, 5, 0, 0, 8, 9, 10, 0, 0, 13, 14, 15, 0, 0)},
        {"'op': 'shift', 'by': 9223372036854775807", SHAPE(3, 5),
         VALUES(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)},
        {"'op': 'shift', 'by': -9223372036854775808, 'edge': 'clamp'", SHAPE(3, 5),
         VALUES(5, 5, 5, 5, 5, 10, 10, 10, 10, 10, 15, 15, 15, 15, 15)},
        {"'op': 'shift', 'by': -9223372036854775808, 'edge': 'wrap'", SHAPE(3, 5),
         VALUES(4, 5, 1, 2, 3, 9, 10, 6, 7, 8, 14, 15, 11, 12, 13)},
        {"'op': 'fftshift'", SHAPE(3, 5),
         VALUES(4, 5, 1, 2, 3, 9, 10, 6, 7, 8, 14, 15, 11, 12, 13)},
        {"'op': 'frames', 'axis': 0, 'length': 2", SHAPE(2, 2, 5),
         VALUES(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)},
        {"'op': 'frames', 'length': 4, 'hop': 9223372036854775807", SHAPE(3, 1, 4),
         VALUES(1, 2, 3, 4, 6, 7, 8, 9, 11, 12, 13, 14)},
        {"'op': 'concat', 'in': ['column', 'x'], 'axis': 0", SHAPE(6, 5),
         VALUES(-1, -1, -1, -1, -1, -6, -6, -6, -6, -6, -11, -11, -11, -11, -11, 1, 2, 3, 4, 5, 6,
                7, 8, 9, 10, 11, 12, 13, 14, 15)},
        {"'op': 'concat', 'in': ['column', 'column', 'column', 'column', 'column', 'column', "
         "'column', 'column', 'x']",
         SHAPE(3, 13),
         VALUES(-1, -1, -1, -1, -1, -1, -1, -1, 1, 2, 3, 4, 5, -6, -6, -6, -6, -6, -6, -6, -6, 6, 7,
                8, 9, 10, -11, -11, -11, -11, -11, -11, -11, -11, 11, 12, 13, 14, 15)},
    };
    for (int i = 0; i < COUNT_OF(examples); i++) {
        const struct trial trial = example_trial(&examples[i], false);
        FOR_EACH_DEVICE (device)
            assert_example(device, &trial, &examples[i]);
    }
}

static void chain_of_views_reads_through_a_zero_stride(void **state)
{
    const struct trial trial = {
        "{'gpuops': 1, 'inputs': {'x': {}}, 'outputs': ['y'], 'nodes': ["
        "{'op': 'pad', 'in': 'x', 'before': 1, 'value': 9, 'out': 'padded'},"
        "{'op': 'transpose', 'in': 'padded', 'out': 'turned'},"
        "{'op': 'reshape', 'in': 'turned', 'shape': [-1], 'out': 'flat'},"
        "{'op': 'shift', 'in': 'flat', 'by': 1, 'edge': 'wrap', 'out': 'rolled'},"
        "{'op': 'frames', 'in': 'rolled', 'length': 4, 'hop': 2, 'out': 'y'}]}",
        {with_strides(literal_array("x", GPUOPS_F16, SHAPE(2, 3), VALUES(1, 2, 3, 1, 2, 3)),
                      STRIDES(0, -1))}};
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = run_trial(device, &trial);
        assert_int_equal(outcome.outputs[0].dtype, GPUOPS_F16);
        assert_values(&outcome.outputs[0], VALUES(3, 9, 9, 1, 9, 1, 1, 2, 1, 2, 2, 3), 0);
    }
}

static void long_stack_promotes_types_and_keeps_the_order(void **state)
{
    enum { COUNT = 70 };
    const char *nodes = "";
    const char *names = "'x'";
    double expected[2 * COUNT] = {1, 2};
    for (int i = 1; i < COUNT; i++) {
        nodes = json("%s{'op': 'map', 'expr': '%d.5', 'out': 'c%d'},", nodes, i, i);
        names = json("%s, 'c%d'", names, i);
        expected[2 * i] = expected[2 * i + 1] = i + 0.5;
    }
    const struct trial trial = {
        json("{'gpuops': 1, 'inputs': {'x': {}}, 'outputs': ['y'], 'nodes': [%s"
             "{'op': 'stack', 'axis': 0, 'in': [%s], 'out': 'y'}]}",
             nodes, names),
        {literal_array("x", GPUOPS_U8, SHAPE(2), VALUES(1, 2))}};
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = run_trial(device, &trial);
        assert_int_equal(outcome.outputs[0].dtype, GPUOPS_F32);
        assert_true(shapes_equal(&outcome.outputs[0].shape, &SHAPE(COUNT, 2)));
        assert_values(&outcome.outputs[0], COUNT_OF(expected), expected, 0);
    }
}

static void padding_an_empty_tensor_gives_the_value(void **state)
{
    const struct trial trial = {
        "{'gpuops': 1, 'inputs': {'x': {'shape': ['n']}}, 'outputs': ['y'], 'nodes': ["
        "{'op': 'pad', 'in': 'x', 'after': 2, 'value': 'n + 3 - 1j', 'out': 'y'}]}",
        {zero_array("x", GPUOPS_C64, SHAPE(0))}};
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = run_trial(device, &trial);
        assert_values(&outcome.outputs[0], VALUES(3, -1, 3, -1), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_view_is_right_alone_and_between_maps_at_any_strides),
        cmocka_unit_test(extreme_parameters_are_right),
        cmocka_unit_test(chain_of_views_reads_through_a_zero_stride),
        cmocka_unit_test(long_stack_promotes_types_and_keeps_the_order),
        cmocka_unit_test(padding_an_empty_tensor_gives_the_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
