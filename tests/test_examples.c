/* The graphs of examples/applications. Its run.py checks them against NumPy and SciPy. */
#include "tests/support/shell.h"

/* Without the apostrophes of its comments, which the harness would take for quotes. */
static const char *example(const char *name)
{
    char *text =
        test_format("%s", read_file(test_format("examples/applications/%s.json", name), NULL));
    for (char *at = text; *at; at++)
        if (*at == '\'')
            *at = ' ';
    return text;
}

/* A launch that is made in each step counts once. */
static void each_takes_its_number_of_launches(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        int launches;
        const char *loop;
    } examples[] = {
        {"welch", 2, ""},
        {"overlap_save", 1, ""},
        {"matched_filter", 1, ""},
        {"block_dct", 1, ""},
        {"poisson", 3, ""},
        {"poisson_tridiag", 3, ""},
        {"adi_heat", 2, "sm_90: 20 launches"},
        {"crank_nicolson", 1, "makes all 1000 steps"},
        {"split_step", 1, "makes all 1000 steps"},
        {"newton", 1, "makes all 8 steps"},
    };
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        const struct trial trial = {.graph = example(examples[i].name)};
        if (count_launches(&trial) != examples[i].launches)
            fail_msg("%s", explain_trial(&trial, GPUOPS_EXPLAIN_TEXT));
        assert_contains(explain_trial(&trial, GPUOPS_EXPLAIN_TEXT), examples[i].loop);
    }
}

static void welch_sums_its_frames_in_the_kernel_that_transforms_them(void **state)
{
    (void)state;
    struct trial trial = {example("welch"),
                          {random_array("samples", GPUOPS_F32, SHAPE(42 * 512), -1, 1)},
                          .tuning = "fold_period=8"};
    assert_matches_reference(&trial, 8);
    assert_contains(explain_trial(&trial, GPUOPS_EXPLAIN_TEXT), "rfft [3], map [4], reduce [5]");
    trial.tuning = "fold_period=8,lanes=16";
    assert_matches_reference(&trial, 8);
}

static void rods_cool_as_in_the_reference(void **state)
{
    (void)state;
    const struct trial trial = {example("crank_nicolson"),
                                {random_array("start", GPUOPS_F32, SHAPE(3, 1024), -1, 1),
                                 random_array("r", GPUOPS_F32, SHAPE(3, 1), 0.1, 2)},
                                .dimensions = {{"steps", 20}}};
    assert_matches_reference(&trial, 64);
}

static void newton_steps_as_in_the_reference(void **state)
{
    (void)state;
    struct trial trial = {example("newton"),
                          {random_array("a", GPUOPS_F32, SHAPE(70, 8, 8), -1, 1),
                           random_array("b", GPUOPS_F32, SHAPE(70, 8), -16, 16),
                           random_array("guess", GPUOPS_F32, SHAPE(70, 8), -1, 1)}};
    for (int i = 0; i < 70 * 8; i++)
        array_set(&trial.inputs[0], i * 8 + i % 8, 8);
    assert_matches_reference(&trial, 8);
}

/* On a ring, where each vertex has an edge to the next. */
static void diffusion_on_a_graph_takes_one_launch_a_step(void **state)
{
    (void)state;
    enum { VERTICES = 300, ENTRIES = 3 * VERTICES };
    struct trial trial = {example("graph_diffusion"),
                          {zero_array("system.indptr", GPUOPS_I32, SHAPE(VERTICES + 1)),
                           zero_array("system.indices", GPUOPS_I32, SHAPE(ENTRIES)),
                           zero_array("system.values", GPUOPS_F32, SHAPE(ENTRIES)),
                           random_array("start", GPUOPS_F32, SHAPE(VERTICES), 0, 1)}};
    for (int entry = 0; entry < ENTRIES; entry++) {
        const int vertex = entry / 3;
        array_set(&trial.inputs[0], vertex + 1, entry + 1);
        array_set(&trial.inputs[1], entry, (vertex + entry % 3 - 1 + VERTICES) % VERTICES);
        array_set(&trial.inputs[2], entry, entry % 3 == 1 ? 3 : -1);
    }
    assert_contains(explain_trial(&trial, GPUOPS_EXPLAIN_TEXT), "sm_90: 5 launches");
    assert_matches_reference(&trial, 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_takes_its_number_of_launches),
        cmocka_unit_test(welch_sums_its_frames_in_the_kernel_that_transforms_them),
        cmocka_unit_test(rods_cool_as_in_the_reference),
        cmocka_unit_test(newton_steps_as_in_the_reference),
        cmocka_unit_test(diffusion_on_a_graph_takes_one_launch_a_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
