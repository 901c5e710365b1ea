/* Choosing a device, and planning for a card that is not there. */
#include "plugin/backend/devices.h"
#include "tests/support/job.h"
#include "tests/support/shell.h"

#include <stdlib.h>
#include <string.h>

#define API test_api()

static const char *chosen_for(const char *request)
{
    const gpuops_context_options options = {sizeof options, request};
    gpuops_context *context;
    char *description;
    assert_ok(API->context_create(&options, &context));
    assert_ok(API->context_describe(context, GPUOPS_TOPIC_DEVICE, &description));
    const char *kept = test_format("%s", description);
    API->text_release(description);
    API->context_release(context);
    return kept;
}

static void auto_takes_the_first_gpu_or_else_cpu(void **state)
{
    struct device_list list;
    devices_list(&list);
    int best = 0;
    while (best < list.count - 1 && !list.entries[best].is_gpu)
        best++;
    assert_string_equal(list.entries[list.count - 1].name, "cpu");
    assert_contains(chosen_for("auto"), json("'name': '%s'", list.entries[best].name));
}

static void device_is_found_by_number_or_part_of_its_name(void **state)
{
    struct device_entry entry;
    struct error error;
    assert_int_equal(devices_choose(test_device(), &entry, &error), GPUOPS_OK);
    if (!entry.backend)
        skip();
    assert_contains(chosen_for(entry.name), entry.description);
    assert_contains(chosen_for(test_format("%s:%s", entry.backend->kind, entry.description + 2)),
                    entry.description);
}

static void option_overrides_the_environment(void **state)
{
    setenv("GPUOPS_DEVICE", test_device(), 1);
    assert_string_equal(chosen_for(NULL), chosen_for(test_device()));
    assert_contains(chosen_for("cpu"), json("'kind': 'cpu'"));
}

static void absent_or_misspelt_device_is_an_error_that_lists_those_present(void **state)
{
    static const struct {
        const char *request;
        gpuops_status status;
    } cases[] = {{"cuda:99", GPUOPS_DEVICE_FAILED},
                 {"opencl:99", GPUOPS_DEVICE_FAILED},
                 {"opencl:no such name", GPUOPS_DEVICE_FAILED},
                 {"gpu", GPUOPS_INVALID},
                 {"cuda0", GPUOPS_INVALID},
                 {"opencl:", GPUOPS_INVALID}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const gpuops_context_options options = {sizeof options, cases[i].request};
        gpuops_context *context;
        assert_fails(API->context_create(&options, &context), cases[i].status, "cpu (the host");
    }
}

static void machine_without_drivers_still_has_cpu(void **state)
{
    const char *bare = "mkdir -p none; OCL_ICD_VENDORS=\"$PWD/none\" CUDA_VISIBLE_DEVICES=-1";
    assert_contains(shell(0, "%s \"$SIM\" devices --device auto", bare).output, "* cpu");
    assert_contains(shell(3, "%s \"$SIM\" devices --device opencl", bare).errors,
                    "no OpenCL driver is installed");
}

static gpuops_graph *parse_product(const char *settings)
{
    return parse_graph(
        test_context("cpu"),
        json("{'gpuops': 1, %s 'inputs': {'a': {'shape': [64]}, 'b': {'shape': [64]}},"
             " 'nodes': [{'op': 'map', 'expr': 'a * b', 'out': 't'},"
             "           {'op': 'map', 'expr': '(t + b) / a', 'out': 'y'}],"
             " 'outputs': ['y']}",
             settings));
}

static void plan_for_a_named_target_only_explains_itself(void **state)
{
    gpuops_graph *graph = parse_product("");
    gpuops_plan_options options = {
        .size = sizeof options, .flags = GPUOPS_PLAN_NO_COMPILE, .target = "sm_86"};
    gpuops_plan *plan;
    gpuops_runner *runner;
    assert_ok(API->plan_create(graph, &options, &plan));
    assert_fails(API->runner_create(plan, NULL, &runner), GPUOPS_INVALID, "only explains itself");
    API->plan_release(plan);
    options.target = "sm_9";
    assert_fails(API->plan_create(graph, &options, &plan), GPUOPS_INVALID, "sm_80, sm_86, sm_89");
    API->graph_release(graph);
}

static const char *ptx_with(const char *settings)
{
    gpuops_graph *graph = parse_product(settings);
    const gpuops_plan_options options = {
        .size = sizeof options, .flags = GPUOPS_PLAN_NO_COMPILE, .target = "sm_80"};
    gpuops_plan *plan;
    char *ptx;
    assert_ok(API->plan_create(graph, &options, &plan));
    assert_ok(API->plan_explain(plan, GPUOPS_EXPLAIN_PTX, &ptx));
    const char *kept = test_format("%s", ptx);
    API->text_release(ptx);
    API->plan_release(plan);
    API->graph_release(graph);
    return kept;
}

static void graphs_settings_reach_nvrtc(void **state)
{
    if (!HAVE_CUDA)
        skip();
    const char *usual = ptx_with("");
    assert_contains(usual, ".target sm_80");
    assert_contains(usual, "fma.rn.f32");
    assert_contains(usual, "div.rn.f32");
    const char *both = ptx_with("'fp_contract': 'off', 'fast_math': true,");
    assert_contains(both, "mul.rn.ftz.f32");
    assert_contains(both, "div.approx");
    assert_null(strstr(both, "fma."));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(auto_takes_the_first_gpu_or_else_cpu),
        cmocka_unit_test(device_is_found_by_number_or_part_of_its_name),
        cmocka_unit_test(option_overrides_the_environment),
        cmocka_unit_test(absent_or_misspelt_device_is_an_error_that_lists_those_present),
        cmocka_unit_test(machine_without_drivers_still_has_cpu),
        cmocka_unit_test(plan_for_a_named_target_only_explains_itself),
        cmocka_unit_test(graphs_settings_reach_nvrtc),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
