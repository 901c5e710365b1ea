/* Views, strides and storage types fold into the loads, exchanges and stores of one kernel. */
#include "tests/schedule_cases.h"

static void spectrogram_of_i16_samples_in_f16_is_one_launch(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {random_array("samples", GPUOPS_I16, SHAPE(1001), -999, 999),
                                     INPUT("fixed_window", F32, 64)}};
    set_graph(&trial,
              NODE("frames", "samples", "framed", ", 'length': 64, 'hop': '64 // 4 - 1'")
              MAP("framed * fixed_window", "windowed")
              NODE("rfft", "windowed", "spectrum")
              MAP("f16(log10(abs2(spectrum) + 1))", "y"),
              "'y'");
    assert_int_equal(assert_runs_in(1, &trial).outputs[0].dtype, GPUOPS_F16);
}

static void views_before_a_stage_fold_into_its_loads(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("x", F32, 6, 5, 20), INPUT("more", F32, 5, 7)}};
    set_graph(&trial,
              NODE("transpose", "x", "turned", ", 'axes': [1, 0, 2]")
              MAP("turned * index(1)", "scaled")
              NODE("reshape", "scaled", "flat", ", 'shape': [5, -1]")
              NODE("slice", "flat", "picked", ", 'start': -2, 'step': -3")
              NODE("pad", "picked", "padded", ", 'before': 3, 'after': 2, 'value': 4")
              "{'op': 'concat', 'in': ['more', 'padded'], 'out': 'joined'},"
              NODE("ifftshift", "joined", "rolled", ", 'axes': [0, 1]")
              NODE("scan", "rolled", "y"),
              "'y'");
    assert_runs_in(1, &trial);
}

static void views_within_the_row_follow_a_stage_on_chip(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("x", C64, 9, 64)}};
    set_graph(&trial,
              NODE("fft", "x", "spectrum")
              NODE("fftshift", "spectrum", "centred")
              NODE("shift", "centred", "delayed", ", 'by': 1")
              MAP("abs2(centred - delayed)", "steps")
              NODE("slice", "steps", "odd", ", 'start': 1, 'step': 2")
              NODE("scan", "odd", "sums")
              NODE("frames", "sums", "y", ", 'length': 5, 'hop': 3")
              NODE("pad", "spectrum", "padded", ", 'after': 9"),
              "'y', 'padded'");
    assert_runs_in(1, &trial);
}

static void one_to_one_views_fold_into_the_store(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("x", F32, 3, 10, 24)}};
    set_graph(&trial,
              NODE("scan", "x", "sums")
              NODE("transpose", "sums", "turned", ", 'axes': [2, 0, 1]")
              NODE("slice", "sums", "upended", ", 'axis': 1, 'step': -1")
              NODE("reshape", "sums", "split", ", 'shape': [6, 5, 4, 6]"),
              "'turned', 'upended', 'split'");
    assert_runs_in(1, &trial);
}

static void a_row_and_its_beginning_are_both_stored(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("x", F32, 11, 64)}, .tuning = "lanes=8"};
    set_graph(&trial, NODE("scan", "x", "y") NODE("slice", "y", "start", ", 'stop': 60"),
              "'y', 'start'");
    assert_runs_in(1, &trial);
}

static void stages_of_one_team_trade_rows(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("x", F32, 4, 8)}};
    set_graph(&trial,
              NODE("scan", "x", "sums")
              NODE("slice", "sums", "upended", ", 'axis': 0, 'step': -1")
              MAP("upended + x", "mixed")
              NODE("scan", "mixed", "y"),
              "'y'");
    assert_runs_in(1, &trial);
}

static void a_stage_that_a_slice_discards_is_not_run(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("x", F32, 5, 7)}};
    set_graph(&trial,
              NODE("scan", "x", "sums")
              "{'op': 'concat', 'in': ['x', 'sums'], 'axis': 0, 'out': 'joined'},"
              NODE("transpose", "joined", "turned")
              NODE("slice", "turned", "kept", ", 'stop': 5")
              NODE("transpose", "kept", "back")
              MAP("back + 1", "y"),
              "'y'");
    trial.outputs[0] = (struct array){"y", .strides = STRIDES(8, 1)};
    assert_runs_in(1, &trial);
}

static void five_point_stencil_is_one_launch(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("u", F32, 19, 516)}};
    set_graph(&trial,
              NODE("shift", "u", "north", ", 'axis': 0, 'by': 1, 'edge': 'clamp'")
              NODE("shift", "u", "south", ", 'axis': 0, 'by': -1, 'edge': 'wrap'")
              NODE("shift", "u", "west", ", 'by': 1")
              NODE("shift", "u", "east", ", 'by': -1, 'edge': 'clamp'")
              MAP("north + south + west + east - 4 * u", "y"),
              "'y'");
    assert_runs_in(1, &trial);
}

static void transpose_with_a_map_is_one_launch_along_both_axes(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("x", F32, 70, 131), INPUT("z", F32, 131, 70)}};
    set_graph(&trial, NODE("transpose", "x", "turned") MAP("turned * 2 + z", "y"), "'y'");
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
    set_graph(&trial, MAP("a * b + c", "mixed") NODE("scan", "mixed", "y"), "'y'");
    assert_runs_in(1, &trial);
}

static void one_kernel_takes_pointers_of_any_alignment(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("x", F32, 5, 256), INPUT("z", F16, 5, 256)}};
    set_graph(&trial, MAP("x + z", "sum") NODE("scan", "sum", "y"), "'y'");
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
    struct trial trial = {.inputs = {with_strides(INPUT("x", C64, 16, 12, 8), STRIDES(1, 16, 192))}};
    for (int axis = 0; axis < 3; axis++) {
        trial.outputs[0] = (struct array){"y", .strides = axis ? trial.inputs[0].strides : NULL};
        set_graph(&trial, json(NODE("fft", "x", "y", ", 'axis': %d"), axis), "'y'");
        assert_runs_in(1, &trial);
    }
    assert_explains(&trial, "(strided)");
}

static void stages_fuse_along_the_first_axis(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("x", F32, 64, 37)}};
    set_graph(&trial,
              NODE("rfft", "x", "spectrum", ", 'axis': 0")
              MAP("abs2(spectrum)", "power")
              NODE("scan", "power", "y", ", 'axis': 0"),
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
