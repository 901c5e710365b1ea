/* The cpu device is every other test's reference, so here it is checked against plain loops. */
#include "tests/support/harness.h"

#include <string.h>

static const char *graph_of(const char *inputs, const char *nodes, const char *outputs)
{
    return json("{'gpuops': 1, 'inputs': {%s}, 'nodes': [%s], 'outputs': [%s]}", inputs, nodes,
                outputs);
}

/* Element i is i. */
static struct array ramp(const char *name, gpuops_shape shape)
{
    struct array array = zero_array(name, GPUOPS_I64, shape);
    for (int64_t i = 0; i < array_elements(&array); i++)
        ((int64_t *)array.data)[i] = i;
    return array;
}

static int64_t at(const struct array *array, int64_t index)
{
    return ((const int64_t *)array->data)[index];
}

/* Long and short rows, with enough elements for several tasks and threads. */
static const int64_t extents[][2] = {{3, 40001}, {40001, 3}, {301, 407}, {2003, 37}, {1, 1}};
enum { EXTENTS_COUNT = sizeof extents / sizeof *extents, LAYOUT_COUNT = 4 };

/* Row-major, column-major, reversed, and with gaps. */
static const int64_t *layout(int number, int64_t rows, int64_t columns)
{
    const int64_t all[][2] = {{columns, 1}, {1, rows}, {-columns, -1}, {2 * columns + 1, 2}};
    return memcpy(test_allocate(sizeof *all), all[number % LAYOUT_COUNT], sizeof *all);
}

/* Runs nodes from "x", a ramp, to "y" in each shape and layout. */
static void check_layouts(const char *nodes, int64_t (*expected)(int64_t row, int64_t column,
                                                                 int64_t rows, int64_t columns))
{
    for (int i = 0; i < EXTENTS_COUNT * LAYOUT_COUNT; i++) {
        const int64_t rows = extents[i / LAYOUT_COUNT][0];
        const int64_t columns = extents[i / LAYOUT_COUNT][1];
        const struct trial trial = {
            graph_of("'x': {}", nodes, "'y'"),
            {with_strides(ramp("x", SHAPE(rows, columns)), layout(i, rows, columns))},
            {{"y", .strides = layout(i + i / LAYOUT_COUNT, rows, columns)}}};
        const struct array y = run_trial("cpu", &trial).outputs[0];
        for (int64_t j = 0; j < rows * columns; j++)
            assert_int_equal(at(&y, j), expected(j / columns, j % columns, rows, columns));
    }
}

static int64_t indexed(int64_t row, int64_t column, int64_t rows, int64_t columns)
{
    (void)rows;
    return 3 * (row * columns + column) + row - 7 * column + row * columns;
}

static void maps_follow_strides_broadcasts_and_indices(void **state)
{
    (void)state;
    check_layouts("{'op': 'slice', 'in': 'x', 'stop': 1, 'out': 'first'},"
                  "{'op': 'map', 'expr': '3 * x + first', 'out': 'sum'},"
                  "{'op': 'map', 'expr': 'sum + index(0) - 7 * index(1)', 'out': 'y'}",
                  indexed);
}

static int64_t shifted(int64_t row, int64_t column, int64_t rows, int64_t columns)
{
    const int64_t wrapped = (row + 2) % rows * columns + column;
    const int64_t clamped = row * columns + (column < 2 ? 0 : column - 2);
    const int64_t zeroed = column + 1 < columns ? row * columns + column + 1 : 0;
    return wrapped + 1000000 * clamped + 1000000000000 * zeroed;
}

static void views_wrap_clamp_and_fill(void **state)
{
    (void)state;
    check_layouts("{'op': 'shift', 'in': 'x', 'axis': 0, 'by': -2, 'edge': 'wrap', 'out': 'a'},"
                  "{'op': 'shift', 'in': 'x', 'by': 2, 'edge': 'clamp', 'out': 'b'},"
                  "{'op': 'shift', 'in': 'x', 'by': -1, 'out': 'c'},"
                  "{'op': 'map', 'expr': 'a + 10**6 * b + 10**12 * c', 'out': 'y'}",
                  shifted);
}

static int64_t summed_down(int64_t row, int64_t column, int64_t rows, int64_t columns)
{
    (void)rows;
    return (row + 1) * column + row * (row + 1) / 2 * columns;
}

static int64_t summed_along(int64_t row, int64_t column, int64_t rows, int64_t columns)
{
    (void)rows;
    return (column + 1) * row * columns + column * (column + 1) / 2;
}

static void rows_are_packed_from_any_axis_and_layout(void **state)
{
    (void)state;
    check_layouts("{'op': 'scan', 'in': 'x', 'axis': 0, 'out': 'y'}", summed_down);
    check_layouts("{'op': 'scan', 'in': 'x', 'out': 'y'}", summed_along);
}

static void outputs_may_be_inputs_constants_views_or_twins(void **state)
{
    (void)state;
    const struct trial trial = {
        graph_of("'x': {}, 'k': {'constant': true}",
                 "{'op': 'map', 'expr': 'x + 1', 'out': 'a'},"
                 "{'op': 'map', 'expr': 'x + 1', 'out': 'twin'},"
                 "{'op': 'transpose', 'in': 'a', 'axes': [1, 0], 'out': 'turned'},"
                 "{'op': 'reshape', 'in': 'turned', 'shape': [6], 'out': 'flat'},"
                 "{'op': 'map', 'expr': 'k * 2', 'out': 'doubled'}",
                 "'x', 'a', 'twin', 'flat', 'doubled'"),
        {ramp("x", SHAPE(2, 3)), ramp("k", SHAPE(3))},
        {{"flat", .strides = STRIDES(-2)}},
        .runs = 2};
    const struct outcome outcome = run_trial("cpu", &trial);
    assert_values(&outcome.outputs[0], VALUES(0, 1, 2, 3, 4, 5), 0);
    assert_values(&outcome.outputs[1], VALUES(1, 2, 3, 4, 5, 6), 0);
    assert_values(&outcome.outputs[2], VALUES(1, 2, 3, 4, 5, 6), 0);
    assert_values(&outcome.outputs[3], VALUES(1, 4, 2, 5, 3, 6), 0);
    assert_values(&outcome.outputs[4], VALUES(0, 2, 4), 0);
}

static void constants_are_worked_on_once_and_outlive_the_workspace(void **state)
{
    (void)state;
    const struct trial trial = {graph_of("'x': {}, 'k': {'constant': true}",
                                         "{'op': 'map', 'expr': 'x * 10', 'out': 'a'},"
                                         "{'op': 'map', 'expr': 'k + 1', 'out': 'b'},"
                                         "{'op': 'map', 'expr': 'b * b', 'out': 'c'},"
                                         "{'op': 'slice', 'in': 'c', 'step': -1, 'out': 'd'},"
                                         "{'op': 'map', 'expr': 'a + d', 'out': 'e'},"
                                         "{'op': 'map', 'expr': 'e * 2', 'out': 'f'},"
                                         "{'op': 'map', 'expr': 'f - a', 'out': 'y'}",
                                         "'y'"),
                                {ramp("x", SHAPE(3)), ramp("k", SHAPE(3))},
                                .runs = 3};
    const struct outcome outcome = run_trial("cpu", &trial);
    assert_values(&outcome.outputs[0], VALUES(18, 18, 22), 0);
    assert_int_equal(outcome.counters.prepare_launches, 3);
    assert_int_equal(outcome.counters.launches, 3 * 4);
}

static void intermediates_share_memory_but_not_with_a_live_view(void **state)
{
    (void)state;
    const char *nodes = "{'op': 'map', 'expr': 'x + 1', 'out': 't0'},"
                        "{'op': 'slice', 'in': 't0', 'step': -1, 'out': 'mirror'},"
                        "{'op': 'map', 'expr': 't20 + mirror', 'out': 'y'}";
    for (int i = 0; i < 20; i++)
        nodes = json("%s, {'op': 'map', 'expr': 't%d + 1', 'out': 't%d'}", nodes, i, i + 1);
    const struct trial trial = {graph_of("'x': {}", nodes, "'y'"), {ramp("x", SHAPE(1024))}};
    const struct outcome outcome = run_trial("cpu", &trial);
    for (int i = 0; i < 1024; i++)
        assert_int_equal(at(&outcome.outputs[0], i), 1045);
    assert_int_equal(outcome.counters.workspace_bytes, 3 * 1024 * sizeof(int64_t));
}

static void empty_batches_and_empty_rows_succeed(void **state)
{
    (void)state;
    const struct trial trial = {graph_of("'x': {}",
                                         "{'op': 'map', 'expr': 'x + 1', 'out': 'a'},"
                                         "{'op': 'scan', 'in': 'a', 'out': 'b'},"
                                         "{'op': 'reduce', 'in': 'b', 'axis': 0, 'out': 'y'}",
                                         "'y', 'b', 'x'"),
                                {ramp("x", SHAPE(0, 3))}};
    const struct outcome outcome = run_trial("cpu", &trial);
    assert_values(&outcome.outputs[0], VALUES(0, 0, 0), 0);
    assert_int_equal(array_elements(&outcome.outputs[1]), 0);
}

static void the_least_failure_among_all_threads_is_reported(void **state)
{
    (void)state;
    enum { SYSTEMS = 20000, LENGTH = 8 };
    struct array diagonal = random_array("d", GPUOPS_F32, SHAPE(SYSTEMS, LENGTH), 1, 2);
    for (int64_t system = 7001; system < SYSTEMS; system += 1000)
        array_set(&diagonal, system * LENGTH + 3, 0);
    for (int constant = 0; constant < 2; constant++) {
        const struct trial trial = {
            graph_of(json("'d': {'constant': %s}", constant ? "true" : "false"),
                     "{'op': 'map', 'expr': 'f32(0)', 'out': 'zero'},"
                     "{'op': 'tridiag', 'out': 'x',"
                     " 'in': {'lower': 'zero', 'diag': 'd', 'upper': 'zero', 'rhs': 'd'}}",
                     "'x'"),
            {diagonal}};
        const struct outcome outcome = try_trial("cpu", &trial);
        assert_int_equal(outcome.status, GPUOPS_NUMBERS_FAILED);
        assert_contains(outcome.message, "system 7001 ");
    }
}

static void tensors_need_no_alignment(void **state)
{
    (void)state;
    const char *text = graph_of("'x': {'dtype': 'f64', 'shape': [2, 2]}",
                                "{'op': 'map', 'expr': 'x * x', 'out': 'a'},"
                                "{'op': 'scan', 'in': 'x', 'out': 'b'}",
                                "'a', 'b'");
    const gpuops_api *api = test_api();
    gpuops_graph *graph = NULL;
    gpuops_plan *plan = NULL;
    gpuops_runner *runner = NULL;
    assert_ok(api->graph_parse(test_context("cpu"), text, strlen(text), "odd", &graph));
    assert_ok(api->plan_create(graph, NULL, &plan));
    assert_ok(api->runner_create(plan, NULL, &runner));

    const double values[3][4] = {{1, 2, 3, 4}, {1, 4, 9, 16}, {1, 3, 3, 7}};
    char *memory = (char *)test_allocate(sizeof values + 1) + 1;
    memcpy(memory, values[0], sizeof *values);
    const gpuops_signature *signature = api->plan_signature(plan);
    gpuops_tensor tensors[] = {signature->inputs[0].tensor, signature->outputs[0].tensor,
                               signature->outputs[1].tensor};
    for (int i = 0; i < 3; i++)
        tensors[i].data = memory + i * sizeof *values;
    assert_ok(api->runner_run(runner, &tensors[0], &tensors[1]));
    assert_ok(api->runner_wait(runner));
    assert_memory_equal(memory, values, sizeof values);

    api->runner_release(runner);
    api->plan_release(plan);
    api->graph_release(graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(maps_follow_strides_broadcasts_and_indices),
        cmocka_unit_test(views_wrap_clamp_and_fill),
        cmocka_unit_test(rows_are_packed_from_any_axis_and_layout),
        cmocka_unit_test(outputs_may_be_inputs_constants_views_or_twins),
        cmocka_unit_test(constants_are_worked_on_once_and_outlive_the_workspace),
        cmocka_unit_test(intermediates_share_memory_but_not_with_a_live_view),
        cmocka_unit_test(empty_batches_and_empty_rows_succeed),
        cmocka_unit_test(the_least_failure_among_all_threads_is_reported),
        cmocka_unit_test(tensors_need_no_alignment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
