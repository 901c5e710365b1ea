/* Views, strides and storage types fold into the loads, exchanges and stores of one kernel. */
#include "tests/schedule_cases.h"

static void spectrogram_of_i16_samples_in_f16_is_one_launch(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {random_array("samples", GPUOPS_I16, SHAPE(1001), -999, 999),
                                     INPUT("fixed_window", F32, 64)}};
    set_graph(
        &trial,
        "{'op': 'frames', 'in': 'samples', 'length': 64, 'hop': '64 // 4 - 1', 'out': 'framed'},"
        "{'op': 'map', 'expr': 'framed * fixed_window', 'out': 'windowed'},"
        "{'op': 'rfft', 'in': 'windowed', 'out': 'spectrum'},"
        "{'op': 'map', 'expr': 'f16(log10(abs2(spectrum) + 1))', 'out': 'y'},",
        "'y'");
    assert_int_equal(assert_runs_in(1, &trial).outputs[0].dtype, GPUOPS_F16);
}

static void views_before_a_stage_fold_into_its_loads(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("x", F32, 6, 5, 20), INPUT("more", F32, 5, 7)}};
    set_graph(&trial,
              "{'op': 'transpose', 'in': 'x', 'axes': [1, 0, 2], 'out': 'turned'},"
              "{'op': 'map', 'expr': 'turned * index(1)', 'out': 'scaled'},"
              "{'op': 'reshape', 'in': 'scaled', 'shape': [5, -1], 'out': 'flat'},"
              "{'op': 'slice', 'in': 'flat', 'start': -2, 'step': -3, 'out': 'picked'},"
              "{'op': 'pad', 'in': 'picked', 'before': 3, 'after': 2, 'value': 4, 'out': 'padded'},"
              "{'op': 'concat', 'in': ['more', 'padded'], 'out': 'joined'},"
              "{'op': 'ifftshift', 'in': 'joined', 'axes': [0, 1], 'out': 'rolled'},"
              "{'op': 'scan', 'in': 'rolled', 'out': 'y'},",
              "'y'");
    assert_runs_in(1, &trial);
}

static void views_within_the_row_follow_a_stage_on_chip(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("x", C64, 9, 64)}};
    set_graph(&trial,
              "{'op': 'fft', 'in': 'x', 'out': 'spectrum'},"
              "{'op': 'fftshift', 'in': 'spectrum', 'out': 'centred'},"
              "{'op': 'shift', 'in': 'centred', 'by': 1, 'out': 'delayed'},"
              "{'op': 'map', 'expr': 'abs2(centred - delayed)', 'out': 'steps'},"
              "{'op': 'slice', 'in': 'steps', 'start': 1, 'step': 2, 'out': 'odd'},"
              "{'op': 'scan', 'in': 'odd', 'out': 'sums'},"
              "{'op': 'frames', 'in': 'sums', 'length': 5, 'hop': 3, 'out': 'y'},"
              "{'op': 'pad', 'in': 'spectrum', 'after': 9, 'out': 'padded'},",
              "'y', 'padded'");
    assert_runs_in(1, &trial);
}

static void one_to_one_views_fold_into_the_store(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("x", F32, 3, 10, 24)}};
    set_graph(&trial,
              "{'op': 'scan', 'in': 'x', 'out': 'sums'},"
              "{'op': 'transpose', 'in': 'sums', 'axes': [2, 0, 1], 'out': 'turned'},"
              "{'op': 'slice', 'in': 'sums', 'axis': 1, 'step': -1, 'out': 'upended'},"
              "{'op': 'reshape', 'in': 'sums', 'shape': [6, 5, 4, 6], 'out': 'split'},",
              "'turned', 'upended', 'split'");
    assert_runs_in(1, &trial);
}

static void a_row_and_its_beginning_are_both_stored(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("x", F32, 11, 64)},
                          .tuning = "lanes=8,store_piece=1024"};
    set_graph(&trial,
              "{'op': 'scan', 'in': 'x', 'out': 'y'},"
              "{'op': 'slice', 'in': 'y', 'stop': 60, 'out': 'start'},",
              "'y', 'start'");
    assert_runs_in(1, &trial);
}

static void stages_of_one_team_trade_rows(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("x", F32, 4, 8)}};
    set_graph(&trial,
              "{'op': 'scan', 'in': 'x', 'out': 'sums'},"
              "{'op': 'slice', 'in': 'sums', 'axis': 0, 'step': -1, 'out': 'upended'},"
              "{'op': 'map', 'expr': 'upended + x', 'out': 'mixed'},"
              "{'op': 'scan', 'in': 'mixed', 'out': 'y'},",
              "'y'");
    assert_runs_in(1, &trial);
}

static void a_stage_that_a_slice_discards_is_not_run(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("x", F32, 5, 7), INPUT("z", F32, 3, 7)}};
    set_graph(&trial,
              "{'op': 'scan', 'in': 'z', 'out': 'sums'},"
              "{'op': 'concat', 'in': ['x', 'sums'], 'axis': 0, 'out': 'joined'},"
              "{'op': 'slice', 'in': 'joined', 'axis': 0, 'stop': 5, 'out': 'y'},",
              "'y'");
    assert_runs_in(1, &trial);
}

static void five_point_stencil_is_one_launch(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("u", F32, 19, 516)}};
    set_graph(&trial,
              "{'op': 'shift', 'in': 'u', 'axis': 0, 'by': 1, 'edge': 'clamp', 'out': 'north'},"
              "{'op': 'shift', 'in': 'u', 'axis': 0, 'by': -1, 'edge': 'wrap', 'out': 'south'},"
              "{'op': 'shift', 'in': 'u', 'by': 1, 'out': 'west'},"
              "{'op': 'shift', 'in': 'u', 'by': -1, 'edge': 'clamp', 'out': 'east'},"
              "{'op': 'map', 'expr': 'north + south + west + east - 4 * u', 'out': 'y'},",
              "'y'");
    assert_runs_in(1, &trial);
}

static void transpose_with_a_map_is_one_launch_along_both_axes(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("x", F32, 70, 131), INPUT("z", F32, 131, 70)}};
    set_graph(&trial,
              "{'op': 'transpose', 'in': 'x', 'out': 'turned'},"
              "{'op': 'map', 'expr': 'turned * 2 + z', 'out': 'y'},",
              "'y'");
    assert_runs_in(1, &trial);
    assert_explains(&trial, "(strided)");
}

static void negative_zero_and_odd_strides_cost_no_launch(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {with_strides(INPUT("a", F32, 7, 48), STRIDES(-49, -1)),
                                     with_strides(INPUT("b", F32, 7, 48), STRIDES(0, 3)),
                                     with_strides(INPUT("c", F32, 7, 48), STRIDES(5, 0))},
                          .outputs = {{"y", .strides = STRIDES(97, -2)}}};
    set_graph(&trial,
              "{'op': 'map', 'expr': 'a * b + c', 'out': 'mixed'},"
              "{'op': 'scan', 'in': 'mixed', 'out': 'y'},",
              "'y'");
    assert_runs_in(1, &trial);
}

static void one_kernel_takes_pointers_of_any_alignment(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("x", F32, 5, 256), INPUT("z", F16, 5, 256)}};
    set_graph(&trial,
              "{'op': 'map', 'expr': 'x + z', 'out': 'sum'},"
              "{'op': 'scan', 'in': 'sum', 'out': 'y'},",
              "'y'");
    for (int offsets = 0; offsets < 8; offsets++) {
        trial.inputs[0].offset = offsets & 1;
        trial.inputs[1].offset = offsets & 2;
        trial.outputs[0] = (struct array){"y", .offset = offsets & 4 ? 3 : 0};
        assert_runs_in(1, &trial);
    }
}

static void a_stage_runs_along_any_axis_of_a_fortran_array(void **state)
{
    (void)state;
    struct trial trial = {
        .inputs = {with_strides(INPUT("x", C64, 16, 12, 8), STRIDES(1, 16, 192))}};
    for (int axis = 0; axis < 3; axis++) {
        trial.outputs[0] = (struct array){"y", .strides = axis ? trial.inputs[0].strides : NULL};
        set_graph(&trial, json("{'op': 'fft', 'in': 'x', 'axis': %d, 'out': 'y'},", axis), "'y'");
        assert_runs_in(1, &trial);
    }
    assert_explains(&trial, "(strided)");
}

static void stages_fuse_along_the_first_axis(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("x", F32, 64, 37)}};
    set_graph(&trial,
              "{'op': 'rfft', 'in': 'x', 'axis': 0, 'out': 'spectrum'},"
              "{'op': 'map', 'expr': 'abs2(spectrum)', 'out': 'power'},"
              "{'op': 'scan', 'in': 'power', 'axis': 0, 'out': 'y'},",
              "'y'");
    assert_runs_in(1, &trial);
    assert_explains(&trial, "(strided)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spectrogram_of_i16_samples_in_f16_is_one_launch),
        cmocka_unit_test(views_before_a_stage_fold_into_its_loads),
        cmocka_unit_test(views_within_the_row_follow_a_stage_on_chip),
        cmocka_unit_test(one_to_one_views_fold_into_the_store),
        cmocka_unit_test(a_row_and_its_beginning_are_both_stored),
        cmocka_unit_test(stages_of_one_team_trade_rows),
        cmocka_unit_test(a_stage_that_a_slice_discards_is_not_run),
        cmocka_unit_test(five_point_stencil_is_one_launch),
        cmocka_unit_test(transpose_with_a_map_is_one_launch_along_both_axes),
        cmocka_unit_test(negative_zero_and_odd_strides_cost_no_launch),
        cmocka_unit_test(one_kernel_takes_pointers_of_any_alignment),
        cmocka_unit_test(a_stage_runs_along_any_axis_of_a_fortran_array),
        cmocka_unit_test(stages_fuse_along_the_first_axis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
