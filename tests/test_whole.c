/* Ops with launches of their own, among fused neighbours. */
#include "tests/support/harness.h"

#define MIRROR "{'op': 'mirror', 'in': {'x': '%s', 'bias': '%s'}, 'out': '%s'}"

static struct trial trial_of(const char *x, const char *bias, const char *nodes,
                             const char *outputs)
{
    return (struct trial){
        json("{'gpuops': 1, 'inputs': {'x': %s, 'bias': %s}, 'nodes': [%s], 'outputs': [%s]}", x,
             bias, nodes, outputs),
        {random_array("x", GPUOPS_F32, SHAPE(100), -1, 1),
         random_array("bias", GPUOPS_F32, SHAPE(100), -1, 1)},
        .runs = 2,
        .op_path = BUILD_DIRECTORY "/tests/whole"};
}

static struct trial lone_trial(const char *x, const char *bias)
{
    return trial_of(x, bias, json(MIRROR, "x", "bias", "y"), "'y'");
}

static void assert_launches(const struct trial *trial, int prepare, int run)
{
    const struct outcome outcome = run_trial(test_device(), trial);
    assert_close(&outcome.outputs[0], &run_trial("cpu", trial).outputs[0], 4);
    assert_int_equal(outcome.counters.prepare_launches, prepare);
    assert_int_equal(outcome.counters.launches, run * trial->runs);
    assert_int_equal(count_launches(trial), run);
}

static void inputs_are_read_in_place_unless_wanted_packed(void **state)
{
    (void)state;
    struct trial trial = lone_trial("{}", "{}");
    trial.inputs[0].strides = STRIDES(-3);
    trial.inputs[1] = random_array("bias", GPUOPS_F32, SHAPE(1), -1, 1);
    assert_launches(&trial, 0, 3);
    trial.tuning = "packed=1";
    assert_launches(&trial, 0, 4);
}

static void a_bare_number_and_a_strided_output_go_through_memory(void **state)
{
    (void)state;
    struct trial trial = lone_trial("{}", "{}");
    trial.inputs[1] = random_array("bias", GPUOPS_F32, SCALAR_SHAPE, -1, 1);
    trial.inputs[1].on_host = true;
    trial.outputs[0] = (struct array){.name = "y", .strides = STRIDES(2)};
    assert_launches(&trial, 0, 5);
}

static void neighbours_store_and_load_around_it(void **state)
{
    (void)state;
    const struct trial trial =
        trial_of("{}", "{'constant': true}",
                 json("{'op': 'map', 'expr': 'x + 1', 'out': 'a'}, "
                      "{'op': 'map', 'expr': 'bias * 3', 'out': 'b'}, " MIRROR ", " MIRROR
                      ", {'op': 'map', 'expr': 'd * x', 'out': 'y'}",
                      "a", "b", "c", "c", "a", "d"),
                 "'y', 'c'");
    assert_launches(&trial, 2, 7);
}

static void a_constant_node_runs_once(void **state)
{
    (void)state;
    const struct trial trial = lone_trial("{'constant': true}", "{'constant': true}");
    assert_launches(&trial, 3, 1);
}

static void explain_shows_queues_and_shared_kernels(void **state)
{
    (void)state;
    const struct trial trial = lone_trial("{}", "{}");
    const char *text = explain_trial(&trial, GPUOPS_EXPLAIN_TEXT);
    assert_contains(text,
                    "launch 1: mirror: gather; kernel 0, 2 groups of 64 threads; on side queue 1");
    assert_contains(text, "launch 2: mirror: gather; kernel 0");
    assert_contains(text, "launch 3: mirror: add; kernel 1");
}

static void a_side_queue_must_start_with_a_wait(void **state)
{
    (void)state;
    struct trial trial = lone_trial("{}", "{}");
    trial.tuning = "unstarted=1";
    assert_contains(try_trial(test_device(), &trial).message, "must start a side queue");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inputs_are_read_in_place_unless_wanted_packed),
        cmocka_unit_test(a_bare_number_and_a_strided_output_go_through_memory),
        cmocka_unit_test(neighbours_store_and_load_around_it),
        cmocka_unit_test(a_constant_node_runs_once),
        cmocka_unit_test(explain_shows_queues_and_shared_kernels),
        cmocka_unit_test(a_side_queue_must_start_with_a_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
