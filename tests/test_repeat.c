/* `repeat`: what it computes, how many launches it takes, and what it refuses. */
#include "tests/support/harness.h"

#include <math.h>
#include <string.h>

static const char *graph_of(const char *inputs, const char *nodes, const char *outputs)
{
    return test_format("{'gpuops': 1, 'dims': {'steps': 3}, 'inputs': {%s}, 'nodes': [%s], "
                       "'outputs': [%s]}",
                       inputs, nodes, outputs);
}

/* u starts as x, is replaced by next, and ends as y. */
static const char *loop_of(const char *more, const char *body)
{
    return test_format("{'op': 'repeat', 'times': 'steps', 'in': {'u': 'x'}, 'carry': {'u': "
                       "'next'}, 'out': {'u': 'y'}, %s 'nodes': [%s]}",
                       more, body);
}

static struct trial with_steps(struct trial trial, int64_t steps)
{
    trial.dimensions[0] = (gpuops_dimension){"steps", steps};
    return trial;
}

static uint64_t launches_made(const struct trial *trial)
{
    return run_trial(test_device(), trial).counters.launches;
}

static void carried_tensors_are_replaced_together(void **state)
{
    (void)state;
    static const double fibonacci[] = {0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55};
    const struct trial trial = {
        graph_of("'a0': {}, 'b0': {}",
                 "{'op': 'repeat', 'times': 'steps', 'in': {'a': 'a0', 'b': 'b0'}, 'carry': {'a': "
                 "'b', 'b': 'sum'}, 'out': {'a': 'a'}, 'collect': {'a': 'all'}, 'nodes': [{'op': "
                 "'map', 'expr': 'a + b', 'out': 'sum'}]}",
                 "'a', 'all'"),
        {literal_array("a0", GPUOPS_I32, SHAPE(1), VALUES(0)),
         literal_array("b0", GPUOPS_I32, SHAPE(1), VALUES(1))}};
    FOR_EACH_DEVICE (device)
        for (int fuse = 0; fuse < 2; fuse++)
            for (int steps = 0; steps <= 10; steps += 1 + steps / 3) {
                struct trial counted = with_steps(trial, steps);
                counted.flags = fuse ? 0 : GPUOPS_PLAN_NO_FUSE;
                counted.runs = 2;
                const struct outcome outcome = run_trial(device, &counted);
                assert_values(output_named(&outcome, "a"), 1, fibonacci + steps, 0);
                assert_values(output_named(&outcome, "all"), steps, fibonacci, 0);
            }
}

static void loops_nest_and_count_their_own_steps(void **state)
{
    (void)state;
    const char *inner = "{'op': 'repeat', 'times': 2, 'counter': 'j', 'in': {'u': 'u'}, 'carry': "
                        "{'u': 'v'}, 'out': {'u': 'next'}, 'collect': {'v': 'both'}, 'nodes': ["
                        "{'op': 'map', 'expr': '10 * u + 2 * i + j + x', 'out': 'v'}]}";
    struct trial trial = {graph_of("'x': {}",
                                   loop_of("'counter': 'i', 'collect': {'both': 'all'},", inner),
                                   "'y', 'all'"),
                          {literal_array("x", GPUOPS_I32, SHAPE(1), VALUES(1))}};
    FOR_EACH_DEVICE (device)
        for (int fuse = 0; fuse < 2; fuse++) {
            trial.flags = fuse ? 0 : GPUOPS_PLAN_NO_FUSE;
            const struct outcome outcome = run_trial(device, &trial);
            assert_values(output_named(&outcome, "y"), VALUES(1123456), 0);
            assert_values(output_named(&outcome, "all"),
                          VALUES(11, 112, 1123, 11234, 112345, 1123456), 0);
        }
}

static struct trial rotation(int axis)
{
    const char *body =
        test_format("{'op': 'shift', 'in': 'u', 'axis': %d, 'by': 1, 'edge': 'wrap', 'out': 'v'}, "
                    "{'op': 'map', 'expr': 'v + scale * gain', 'out': 'w'}, "
                    "{'op': 'scan', 'in': 'w', 'combine': 'max', 'out': 'next'}",
                    axis);
    return (struct trial){graph_of("'x': {}, 'gain': {}, 'scale': {}", loop_of("", body), "'y'"),
                          {random_array("x", GPUOPS_F32, SHAPE(37, 100), -1, 1),
                           random_array("gain", GPUOPS_F32, SHAPE(37, 100), -1, 1),
                           weak_real("scale", 0.5)}};
}

static void a_body_that_keeps_to_its_rows_loops_inside_one_launch(void **state)
{
    (void)state;
    const struct trial trial = rotation(1);
    assert_matches_reference(&trial, 4);
    assert_int_equal(launches_made(&trial), 1);
    assert_contains(explain_trial(&trial, GPUOPS_EXPLAIN_TEXT), "makes all 3 steps");
    assert_contains(explain_trial(&trial, GPUOPS_EXPLAIN_TEXT), "workspace 0 bytes");
}

static void a_body_that_reads_other_rows_is_launched_for_each_step(void **state)
{
    (void)state;
    for (int steps = 0; steps < 5; steps++) {
        const struct trial trial = with_steps(rotation(0), steps);
        assert_matches_reference(&trial, 4);
        assert_int_equal(launches_made(&trial), steps);
    }
    const struct trial trial = rotation(0);
    assert_contains(explain_trial(&trial, GPUOPS_EXPLAIN_TEXT), ": 3 launches");
    assert_contains(explain_trial(&trial, GPUOPS_EXPLAIN_JSON), "\"times\": 3");
    assert_contains(explain_trial(&trial, GPUOPS_EXPLAIN_DOT), "input_0 -> node_");
}

static void a_row_may_be_read_in_any_order(void **state)
{
    (void)state;
    const char *stencil = "{'op': 'shift', 'in': 'u', 'by': 1, 'edge': 'clamp', 'out': 'left'}, "
                          "{'op': 'shift', 'in': 'u', 'by': -1, 'out': 'right'}, "
                          "{'op': 'map', 'expr': 'left + right', 'out': 'next'}";
    const struct {
        const char *body;
        gpuops_shape shape;
        int launches;
    } cases[] = {
        {stencil, SHAPE(5, 1024), 1},
        {stencil, SHAPE(300), 1},
        {stencil, SHAPE(3000), 3},
        {"{'op': 'dct', 'in': 'u', 'norm': 'ortho', 'out': 'next'}", SHAPE(4, 32), 1},
        {"{'op': 'scan', 'in': 'u', 'axis': 0, 'reverse': true, 'out': 'next'}", SHAPE(20, 50), 1},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct trial trial = {graph_of("'x': {}", loop_of("", cases[i].body), "'y'"),
                                    {random_array("x", GPUOPS_F32, cases[i].shape, -1, 1)}};
        assert_matches_reference(&trial, 8);
        assert_int_equal(launches_made(&trial), cases[i].launches);
    }
}

static void a_new_count_compiles_nothing(void **state)
{
    (void)state;
    for (int axis = 0; axis < 2; axis++) {
        const struct trial few = with_steps(rotation(axis), 1), many = with_steps(few, 1000001);
        const struct trial none = with_steps(few, 0);
        assert_string_equal(explain_trial(&few, GPUOPS_EXPLAIN_SOURCE),
                            explain_trial(&many, GPUOPS_EXPLAIN_SOURCE));
        assert_string_equal(explain_trial(&none, GPUOPS_EXPLAIN_SOURCE), "");
    }
}

static void the_start_and_the_result_may_have_any_strides(void **state)
{
    (void)state;
    struct trial trial = rotation(1);
    trial.inputs[0].strides = trial.inputs[1].strides = STRIDES(1, -37);
    trial.outputs[0] = (struct array){"y", .strides = STRIDES(-101, 1)};
    assert_matches_reference(&trial, 4);
}

static void work_that_stays_the_same_leaves_the_loop(void **state)
{
    (void)state;
    const char *body = "{'op': 'scan', 'in': 'w', 'out': 'sums'}, "
                       "{'op': 'shift', 'in': 'u', 'axis': 0, 'by': 1, 'out': 'v'}, "
                       "{'op': 'map', 'expr': 'v * sums', 'out': 'next'}";
    for (int constant = 0; constant < 2; constant++) {
        const struct trial trial = {
            graph_of(constant ? "'x': {}, 'w': {'constant': true}" : "'x': {}, 'w': {}",
                     loop_of("", body), "'y'"),
            {random_array("x", GPUOPS_F32, SHAPE(9, 1000), -1, 1),
             random_array("w", GPUOPS_F32, SHAPE(1000), 0, 1)}};
        assert_matches_reference(&trial, 8);
        assert_int_equal(launches_made(&trial), 3 + !constant);
    }
}

static void a_loop_on_constants_runs_once(void **state)
{
    (void)state;
    struct trial trial = rotation(0);
    const char *nodes = strstr(trial.graph, "'nodes'");
    trial.graph = test_format("{'gpuops': 1, 'dims': {'steps': 3}, 'inputs': {'x': {'constant': "
                              "true}, 'gain': {'constant': true}, 'scale': {'constant': true}}, %s",
                              nodes);
    trial.runs = 2;
    assert_matches_reference(&trial, 4);
    assert_int_equal(run_trial(test_device(), &trial).counters.prepare_launches, 3);
}

static void what_nothing_reads_is_not_computed(void **state)
{
    (void)state;
    const char *body = "{'op': 'map', 'expr': 'u / 2', 'out': 'next'}, "
                       "{'op': 'reduce', 'in': 'u', 'axes': [0, 1], 'out': 'total'}";
    const struct trial trial = {
        graph_of("'x': {}", loop_of("'collect': {'total': 'totals'},", body), "'y'"),
        {zero_array("x", GPUOPS_F32, SHAPE(300, 3000))}};
    assert_int_equal(count_launches(&trial), 1);
}

static void a_figure_of_each_row_is_collected_inside_the_launch(void **state)
{
    (void)state;
    const char *body = "{'op': 'map', 'expr': 'abs2(u)', 'out': 'squares'}, "
                       "{'op': 'reduce', 'in': 'squares', 'keepdims': true, 'out': 'norm'}, "
                       "{'op': 'map', 'expr': 'u / sqrt(norm) + k', 'out': 'next'}";
    const struct trial trial = {
        graph_of("'x': {}", loop_of("'counter': 'k', 'collect': {'norm': 'norms'},", body),
                 "'y', 'norms'"),
        {random_array("x", GPUOPS_F32, SHAPE(5, 300), -1, 1)}};
    assert_matches_reference(&trial, 8);
    assert_int_equal(launches_made(&trial), 1);
}

static void a_failure_in_a_later_step_names_its_node_and_spares_the_others(void **state)
{
    (void)state;
    const char *body =
        "{'op': 'map', 'expr': 'd - k', 'out': 'pivot'}, "
        "{'op': 'map', 'expr': '0', 'out': 'zero'}, {'op': 'tridiag', 'in': {'lower':"
        " 'zero', 'diag': 'pivot', 'upper': 'zero', 'rhs': 'u'}, 'out': 'next'}";
    const struct trial trial = {
        graph_of("'x': {}, 'd': {}", loop_of("'counter': 'k',", body), "'y'"),
        {literal_array("x", GPUOPS_F32, SHAPE(2, 2), VALUES(6, 12, 1, 1)),
         literal_array("d", GPUOPS_F32, SHAPE(2, 1), VALUES(3, 1))}};
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = try_trial(device, &trial);
        assert_int_equal(outcome.status, GPUOPS_NUMBERS_FAILED);
        assert_contains(outcome.message, "nodes[0] (repeat): nodes[2] (tridiag): system 1 of 2");
        assert_values(output_named(&outcome, "y"), VALUES(1, 2, NAN, NAN), 2);
    }
}

static void refuses(const char *node, const char *part)
{
    const struct trial trial = {graph_of("'x': {}", node, "'y'"),
                                {zero_array("x", GPUOPS_F32, SHAPE(4))}};
    assert_refused(&trial, part);
}

static void mistakes_are_refused_with_their_place(void **state)
{
    (void)state;
    const char *copy = "{'op': 'map', 'expr': 'u', 'out': 'next'}";
    refuses(loop_of("", "{'op': 'map', 'expr': 'f64(u)', 'out': 'next'}"),
            "'u' starts as f32 [4], but 'next', which replaces it, is f64 [4]");
    refuses(loop_of("", "{'op': 'pad', 'in': 'u', 'after': 1, 'out': 'next'}"), "is f32 [5]");
    refuses(loop_of("", "{'op': 'map', 'expr': 'y', 'out': 'next'}"), "'y' depends on itself");
    refuses(loop_of("", "{'op': 'fft', 'in': 'uu', 'out': 'next'}"),
            "nodes[0] (repeat): nodes[0] (fft): unknown tensor 'uu'");
    refuses(loop_of("", ""), "unknown tensor 'next'");
    refuses(loop_of("'counter': 'u',", copy), "'u' is already");
    refuses(loop_of("'countr': 'k',", copy), "did you mean 'counter'");
    refuses(test_format("%s, {'op': 'map', 'expr': 'next', 'out': 'z'}", loop_of("", copy)),
            "unknown name 'next'");
    refuses("{'op': 'repeat', 'times': '1 - steps', 'collect': {'x': 'y'}, 'nodes': []}",
            "'times' is -2");
    refuses("{'op': 'repeat', 'times': 1, 'in': {'u': 'x'}, 'out': {'u': 'y'}, 'nodes': []}",
            "'carry' does not say what replaces 'u'");
    refuses("{'op': 'repeat', 'times': 1, 'out': {'u': 'y'}, 'nodes': []}",
            "unknown carried tensor 'u'");
    refuses("{'op': 'repeat', 'times': 1, 'nodes': []}", "it has no result");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(carried_tensors_are_replaced_together),
        cmocka_unit_test(loops_nest_and_count_their_own_steps),
        cmocka_unit_test(a_body_that_keeps_to_its_rows_loops_inside_one_launch),
        cmocka_unit_test(a_body_that_reads_other_rows_is_launched_for_each_step),
        cmocka_unit_test(a_row_may_be_read_in_any_order),
        cmocka_unit_test(a_new_count_compiles_nothing),
        cmocka_unit_test(the_start_and_the_result_may_have_any_strides),
        cmocka_unit_test(work_that_stays_the_same_leaves_the_loop),
        cmocka_unit_test(a_loop_on_constants_runs_once),
        cmocka_unit_test(what_nothing_reads_is_not_computed),
        cmocka_unit_test(a_figure_of_each_row_is_collected_inside_the_launch),
        cmocka_unit_test(a_failure_in_a_later_step_names_its_node_and_spares_the_others),
        cmocka_unit_test(mistakes_are_refused_with_their_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
