/* The table, options, errors and tensors of the host ABI, and the library as a file. */
#include "tests/support/job.h"
#include "tests/support/shell.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

#define API test_api()
#define HALVES                                                               \
    "{'gpuops': 1, 'inputs': {'x': {'shape': [2, 'n']}}, 'dims': {'n': 3}, " \
    "'nodes': [{'op': 'map', 'expr': 'x * 0.5', 'out': 'y'}], 'outputs': ['y']}"

static void table_is_given_only_for_versions_that_it_serves(void **state)
{
    assert_int_equal(API->size, sizeof(gpuops_api));
    assert_null(gpuops_get_api(GPUOPS_ABI_MAJOR + 1, 0));
    assert_null(gpuops_get_api(GPUOPS_ABI_MAJOR - 1, 0));
    assert_null(gpuops_get_api(GPUOPS_ABI_MAJOR, GPUOPS_ABI_MINOR + 1));
    for (size_t at = offsetof(gpuops_api, version); at < API->size; at += sizeof(void *))
        assert_non_null(*(void *const *)((const char *)API + at));
}

static void library_exports_one_symbol_and_needs_no_gpu_library(void **state)
{
    assert_string_equal(shell(0, "nm -D --defined-only -j \"$BUILD/libgpuops.so\"").output,
                        "gpuops_get_api\n");
    const char *dynamic = shell(0, "readelf -d \"$BUILD/libgpuops.so\"").output;
    assert_contains(dynamic, "[libgpuops.so.1]");
    assert_contains(dynamic, "NODELETE");
    const char *others =
        shell(1, "readelf -d \"$BUILD/libgpuops.so\" | grep NEEDED | grep -Ev "
                 "'\\[(lib(c|m|mvec|dl|pthread|cjson|asan|ubsan|tsan)\\.so|ld-linux)'")
            .output;
    assert_string_equal(others, "");
}

static void example_host_runs_on_each_device(void **state)
{
    FOR_EACH_DEVICE (device) {
        const struct reply reply =
            shell(0, "GPUOPS_DEVICE=%s \"$BUILD/examples/host\" \"$BUILD/libgpuops.so\"", device);
        assert_contains(reply.output, "1 5 14 30 (");
        assert_string_equal(reply.errors, "");
    }
}

static void null_is_an_error_and_releasing_it_does_nothing(void **state)
{
    gpuops_graph *graph;
    gpuops_plan *plan;
    gpuops_runner *runner;
    assert_fails(API->context_create(NULL, NULL), GPUOPS_INVALID, "context_create: ");
    assert_fails(API->graph_parse(NULL, "", 0, "", &graph), GPUOPS_INVALID, "NULL");
    assert_fails(API->plan_create(NULL, NULL, &plan), GPUOPS_INVALID, "NULL");
    assert_fails(API->runner_create(NULL, NULL, &runner), GPUOPS_INVALID, "NULL");
    assert_fails(API->runner_run(NULL, NULL, NULL), GPUOPS_INVALID, "NULL");
    assert_fails(API->runner_wait(NULL), GPUOPS_INVALID, "NULL");
    API->error_release(NULL);
    API->text_release(NULL);
    API->context_release(NULL);
    API->graph_release(NULL);
    API->signature_release(NULL);
    API->plan_release(NULL);
    API->runner_release(NULL);
    API->tensor_release(test_context("cpu"), NULL);
}

static void options_of_older_and_newer_hosts_are_read_by_their_size(void **state)
{
    struct {
        gpuops_context_options options;
        size_t future;
    } newer = {{sizeof newer, "cpu"}, 0};
    gpuops_context *context;
    assert_ok(API->context_create(&newer.options, &context));
    API->context_release(context);
    newer.future = 1;
    assert_fails(API->context_create(&newer.options, &context), GPUOPS_INVALID, "update");
    assert_null(context);
    newer.options.size = 0;
    assert_fails(API->context_create(&newer.options, &context), GPUOPS_INVALID, "sizeof");

    const gpuops_context_options older = {offsetof(gpuops_context_options, op_path), "cpu",
                                          "/not/read"};
    assert_ok(API->context_create(&older, &context));
    struct job *job = job_open(context, HALVES, 0);
    assert_ok(job_run(job));
    gpuops_counters counters = {.size = offsetof(gpuops_counters, launches), .launches = 77};
    API->runner_count(job->runner, &counters);
    assert_int_equal(counters.runs, 1);
    assert_int_equal(counters.launches, 77);
    job_close(job);
    API->context_release(context);
}

static void error_is_one_line_that_begins_with_its_place(void **state)
{
    gpuops_graph *graph;
    gpuops_error *error = API->graph_parse(test_context("cpu"), "[]", 2, "two\nlines", &graph);
    assert_non_null(error);
    assert_contains(error->place, "two lines");
    assert_ptr_equal(strstr(error->message, error->place), error->message);
    assert_null(strchr(error->message, '\n'));
    API->error_release(error);
}

static void signature_has_shapes_strides_and_memory(void **state)
{
    gpuops_context *context = test_context(test_device());
    gpuops_graph *graph = parse_graph(context, HALVES);
    gpuops_plan_options options = {
        .size = sizeof options, .dimension_count = 1, .dimensions = &(gpuops_dimension){"n", 5}};
    gpuops_signature *signature;
    assert_ok(API->graph_infer(graph, &options, &signature));
    const gpuops_tensor *y = &signature->outputs[0].tensor;
    assert_string_equal(signature->outputs[0].name, "y");
    assert_memory_equal(y->shape, STRIDES(2, 5), 2 * sizeof(int64_t));
    assert_memory_equal(y->strides, STRIDES(5, 1), 2 * sizeof(int64_t));
    assert_int_equal(y->device.type, test_memory(context).type);
    API->signature_release(signature);
    options.flags = 1 << 20;
    assert_fails(API->graph_infer(graph, &options, &signature), GPUOPS_INVALID, "unknown flags");
    API->graph_release(graph);
}

static void numbers_ignore_the_hosts_decimal_comma(void **state)
{
    write_file("comma.def", "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \"\"\ngrouping -1\n"
                            "END LC_NUMERIC\n");
    shell(0, "localedef -c -i comma.def ./comma || true");
    setenv("LOCPATH", test_format("%s", getenv("SCRATCH")), 1);
    if (!setlocale(LC_NUMERIC, "comma"))
        skip();
    const struct trial trial = {HALVES,
                                {literal_array("x", GPUOPS_F32, SHAPE(2, 1), VALUES(1, 3))}};
    const struct outcome outcome = run_trial("cpu", &trial);
    const char *source = explain_trial(&trial, GPUOPS_EXPLAIN_SOURCE);
    assert_string_equal(test_format("%.1f", 0.5), "0,5");
    setlocale(LC_NUMERIC, "C");
    unsetenv("LOCPATH");
    assert_values(&outcome.outputs[0], VALUES(0.5, 1.5), 0);
    assert_string_equal(source, explain_trial(&trial, GPUOPS_EXPLAIN_SOURCE));
}

static void tensors_are_allocated_and_copied(void **state)
{
    FOR_EACH_DEVICE (device) {
        gpuops_context *context = test_context(device);
        const struct array x = random_array("x", GPUOPS_C64, SHAPE(3, 5), -1, 1);
        const struct array back = zero_array("x", GPUOPS_C64, x.shape);
        const gpuops_tensor from = host_tensor(&x), to = host_tensor(&back);
        gpuops_tensor a = from, b = from, reversed = from;
        reversed.strides = (int64_t *)STRIDES(-5, 1);
        assert_ok(API->tensor_allocate(context, &a));
        assert_ok(API->tensor_allocate(context, &b));
        assert_ok(API->tensor_allocate(context, &reversed));
        assert_int_equal(reversed.byte_offset, 10 * 8);
        assert_ok(API->tensor_copy(context, &a, &from));
        assert_ok(API->tensor_copy(context, &b, &a));
        assert_ok(API->tensor_copy(context, &to, &b));
        assert_same_bits(&back, &x);
        assert_fails(API->tensor_copy(context, &reversed, &a), GPUOPS_INVALID, "not row-major");
        a.ndim = 1;
        assert_fails(API->tensor_copy(context, &a, &b), GPUOPS_INVALID, "differ in shape");
        API->tensor_release(context, &a);
        API->tensor_release(context, &b);
        API->tensor_release(context, &reversed);
        assert_null(a.data);
    }
}

static void tensor_too_large_for_the_device_is_an_error(void **state)
{
    FOR_EACH_DEVICE (device) {
        struct array huge = {"huge", GPUOPS_F32, SHAPE(1 << 24, 1 << 24)};
        gpuops_tensor tensor = host_tensor(&huge);
        assert_fails(API->tensor_allocate(test_context(device), &tensor), GPUOPS_OUT_OF_MEMORY,
                     "memory");
        huge.shape = SHAPE(INT64_C(1) << 40, INT64_C(1) << 40);
        assert_fails(API->tensor_allocate(test_context(device), &tensor), GPUOPS_INVALID,
                     "more than any memory");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(table_is_given_only_for_versions_that_it_serves),
        cmocka_unit_test(library_exports_one_symbol_and_needs_no_gpu_library),
        cmocka_unit_test(example_host_runs_on_each_device),
        cmocka_unit_test(null_is_an_error_and_releasing_it_does_nothing),
        cmocka_unit_test(options_of_older_and_newer_hosts_are_read_by_their_size),
        cmocka_unit_test(error_is_one_line_that_begins_with_its_place),
        cmocka_unit_test(signature_has_shapes_strides_and_memory),
        cmocka_unit_test(numbers_ignore_the_hosts_decimal_comma),
        cmocka_unit_test(tensors_are_allocated_and_copied),
        cmocka_unit_test(tensor_too_large_for_the_device_is_an_error),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
