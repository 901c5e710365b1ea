/* Which nodes share a kernel, which run once, and which never run. */
#include "tests/schedule_cases.h"

#include "tests/support/random_graph.h"

static void stages_of_different_lengths_and_types_share_a_kernel(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("x", F32, 5, 64)}};
    set_graph(&trial,
              "{'op': 'rfft', 'in': 'x', 'out': 'spectrum'},"
              "{'op': 'map', 'expr': 'f64(abs2(spectrum))', 'out': 'power'},"
              "{'op': 'map', 'expr': 'f64(4)', 'out': 'four'},"
              "{'op': 'map', 'expr': 'f64(-1)', 'out': 'side'},"
              "{'op': 'tridiag', 'in': {'lower': 'side', 'diag': 'four', 'upper': 'side', "
              "'rhs': 'power'}, 'out': 'smooth'},"
              "{'op': 'scan', 'in': 'smooth', 'out': 'sums'},"
              "{'op': 'map', 'expr': 'spectrum * f32(sums)', 'out': 'weighted'},"
              "{'op': 'irfft', 'in': 'weighted', 'out': 'y'},",
              "'y'");
    assert_runs_in(1, &trial);
}

static void branches_with_several_inputs_and_outputs_share_a_kernel(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("a", F32, 7, 50), INPUT("b", F32, 7, 50),
                                     INPUT("gain", F32, 7, 1), weak_real("bias", 0.5)}};
    set_graph(&trial,
              "{'op': 'scan', 'in': 'a', 'out': 'left'},"
              "{'op': 'scan', 'in': 'b', 'reverse': true, 'out': 'right'},"
              "{'op': 'reduce', 'in': 'left', 'combine': 'max', 'keepdims': true, 'out': 'peak'},"
              "{'op': 'map', 'expr': '(left - peak) * right * gain + bias', 'out': 'y'},"
              "{'op': 'map', 'expr': 'a - b', 'out': 'difference'},",
              "'y', 'left', 'peak', 'difference', 'a'");
    assert_runs_in(1, &trial);
}

static void dead_and_repeated_nodes_leave_no_trace_in_the_kernel(void **state)
{
    (void)state;
    struct trial wasteful = {.inputs = {UNFILLED("x", F32, 100, 256)}};
    set_graph(&wasteful,
              "{'op': 'scan', 'in': 'x', 'out': 'a'},"
              "{'op': 'scan', 'in': 'x', 'out': 'b'},"
              "{'op': 'rfft', 'in': 'b', 'out': 'dead'},"
              "{'op': 'map', 'expr': 'a * b', 'out': 'y'},",
              "'y'");
    assert_int_equal(count_launches(&wasteful), 1);
    const char *source = explain_trial(&wasteful, GPUOPS_EXPLAIN_SOURCE);
    assert_contains(source, "f##_0");
    assert_null(strstr(source, "f##_1"));
}

static void what_depends_on_constants_alone_runs_once(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("x", F32, 6, 32), INPUT("fixed_taps", F32, 9)},
                          .runs = 3};
    set_graph(&trial,
              "{'op': 'rfft', 'in': 'fixed_taps', 'n': 32, 'out': 'response'},"
              "{'op': 'rfft', 'in': 'x', 'out': 'spectrum'},"
              "{'op': 'map', 'expr': 'spectrum * response', 'out': 'product'},"
              "{'op': 'irfft', 'in': 'product', 'out': 'y'},",
              "'y'");
    const gpuops_counters counters = assert_runs_in(1, &trial).counters;
    assert_int_equal(counters.prepare_launches, 1);
    assert_int_equal(counters.launches, 3);
    assert_explains(&trial, "cut at \"response\": it depends on constants alone");
}

static void a_constant_output_is_written_in_every_run(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("fixed", F32, 3, 9)}, .runs = 2};
    set_graph(&trial, "{'op': 'scan', 'in': 'fixed', 'out': 'y'},", "'y'");
    const gpuops_counters counters = assert_runs_in(1, &trial).counters;
    assert_int_equal(counters.prepare_launches, 1);
    assert_int_equal(counters.launches, 2);
}

static void fft_over_large_axes_takes_at_most_a_launch_for_each(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("x", C64, 128, 256)}};
    set_graph(&trial,
              "{'op': 'fft', 'in': 'x', 'axes': [0, 1], 'out': 'spectrum'},"
              "{'op': 'map', 'expr': 'abs2(spectrum)', 'out': 'y'},",
              "'y'");
    assert_runs_in(2, &trial);
    trial.inputs[0] = UNFILLED("x", C64, 256, 256, 256);
    set_graph(&trial, "{'op': 'fft', 'in': 'x', 'axes': [0, 1, 2], 'out': 'y'},", "'y'");
    assert_in_range(count_launches(&trial), 1, 3);
}

static void fft_over_small_trailing_axes_is_one_launch(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("x", C64, 13, 8, 8)}};
    set_graph(&trial, "{'op': 'fft', 'in': 'x', 'axes': [1, 2], 'out': 'y'},", "'y'");
    assert_runs_in(1, &trial);
}

static void unfused_nodes_take_a_launch_each_and_reuse_buffers(void **state)
{
    (void)state;
    enum { BUFFER_BYTES = 4 * 1024 };
    struct trial trial = {.inputs = {INPUT("x", F32, 1024)}, .flags = GPUOPS_PLAN_NO_FUSE};
    set_graph(&trial,
              "{'op': 'map', 'expr': 'x * 3', 'out': 'a'},"
              "{'op': 'map', 'expr': 'a * 3', 'out': 'b'},"
              "{'op': 'map', 'expr': 'b * 3', 'out': 'c'},"
              "{'op': 'map', 'expr': 'c * 3', 'out': 'd'},"
              "{'op': 'map', 'expr': 'd * 3', 'out': 'y'},",
              "'y'");
    assert_int_equal(assert_runs_in(5, &trial).counters.workspace_bytes, 2 * BUFFER_BYTES);
    assert_ok(inspect_trial("sm_90", &trial, assert_plan_is_sound, NULL));
    assert_explains(&trial, "cut at \"c\": fusion is off");
}

static void a_value_passes_through_memory_and_on_chip_at_once(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("x", F32, 100)}};
    set_graph(&trial,
              "{'op': 'scan', 'in': 'x', 'out': 'sums'},"
              "{'op': 'reshape', 'in': 'sums', 'shape': [20, 5], 'out': 'grid'},"
              "{'op': 'scan', 'in': 'grid', 'out': 'again'},"
              "{'op': 'reshape', 'in': 'again', 'shape': [100], 'out': 'line'},"
              "{'op': 'map', 'expr': 'line + sums', 'out': 'both'},"
              "{'op': 'scan', 'in': 'both', 'out': 'y'},",
              "'y', 'sums'");
    assert_runs_in(3, &trial);
}

static void a_new_batch_size_needs_no_new_kernel(void **state)
{
    (void)state;
    static const char *const graphs[] = {
        "{'op': 'map', 'expr': 'x * x + 1', 'out': 'y'},",
        "{'op': 'rfft', 'in': 'x', 'out': 'spectrum'},"
        "{'op': 'map', 'expr': 'abs2(spectrum)', 'out': 'power'},"
        "{'op': 'scan', 'in': 'power', 'out': 'y'},",
        "{'op': 'transpose', 'in': 'x', 'out': 'turned'},"
        "{'op': 'scan', 'in': 'turned', 'axis': 0, 'out': 'y'},",
        "{'op': 'shift', 'in': 'x', 'by': 1, 'out': 'late'},"
        "{'op': 'map', 'expr': 'x - late', 'out': 'y'},",
    };
    for (size_t i = 0; i < sizeof graphs / sizeof *graphs; i++) {
        struct trial trial = {.inputs = {UNFILLED("x", F32, 4096, 256)}};
        set_graph(&trial, graphs[i], "'y'");
        const char *source = explain_trial(&trial, GPUOPS_EXPLAIN_SOURCE);
        trial.inputs[0] = UNFILLED("x", F32, 70008, 256);
        if (strcmp(source, explain_trial(&trial, GPUOPS_EXPLAIN_SOURCE)) != 0)
            fail_msg("the batch size changes the kernel of %s", graphs[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stages_of_different_lengths_and_types_share_a_kernel),
        cmocka_unit_test(branches_with_several_inputs_and_outputs_share_a_kernel),
        cmocka_unit_test(dead_and_repeated_nodes_leave_no_trace_in_the_kernel),
        cmocka_unit_test(what_depends_on_constants_alone_runs_once),
        cmocka_unit_test(a_constant_output_is_written_in_every_run),
        cmocka_unit_test(fft_over_large_axes_takes_at_most_a_launch_for_each),
        cmocka_unit_test(fft_over_small_trailing_axes_is_one_launch),
        cmocka_unit_test(unfused_nodes_take_a_launch_each_and_reuse_buffers),
        cmocka_unit_test(a_value_passes_through_memory_and_on_chip_at_once),
        cmocka_unit_test(a_new_batch_size_needs_no_new_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
