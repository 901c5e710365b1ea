/* Runners: checks of tensors, staging, constants, failures, timing and threads. */
#include "tests/support/job.h"

#include <pthread.h>

#define API test_api()
#define GRAPH(inputs, nodes, outputs) \
    "{'gpuops': 1, 'inputs': {" inputs "}, 'nodes': [" nodes "], 'outputs': [" outputs "]}"
#define X "'x': {'shape': [2, 2]}"
#define SUM_AND_DIFFERENCE                               \
    GRAPH(X ", 'c': {'shape': [2, 2]}",                  \
          "{'op': 'map', 'expr': 'x + c', 'out': 'y'}, " \
          "{'op': 'map', 'expr': 'x - c', 'out': 'z'}",  \
          "'y', 'z'")
/* Unfused, it has a prepare step and an intermediate. */
#define SCALED                                              \
    GRAPH(X ", 'c': {'shape': [2], 'constant': true}",      \
          "{'op': 'scan', 'in': 'c', 'out': 'sums'}, "      \
          "{'op': 'map', 'expr': 'x * sums', 'out': 't'}, " \
          "{'op': 'map', 'expr': 't + 1', 'out': 'y'}",     \
          "'y'")
#define SOLVE(constant)                                                                         \
    GRAPH("'off': {'shape': [2], 'constant': " constant "}, "                                   \
          "'d': {'shape': [2, 2], 'constant': " constant "}",                                   \
          "{'op': 'tridiag', 'in': {'lower': 'off', 'diag': 'd', 'upper': 'off', 'rhs': 'd'}, " \
          "'out': 'y'}",                                                                        \
          "'y'")

static void assert_run_refuses(struct job *job, gpuops_tensor x, const char *part)
{
    const gpuops_tensor inputs[] = {x, job->inputs[1]};
    assert_fails(API->runner_run(job->runner, inputs, job->outputs), GPUOPS_INVALID, part);
}

static void tensor_that_differs_from_the_plan_is_refused(void **state)
{
    FOR_EACH_DEVICE (device) {
        struct job *job = job_open(test_context(device), SUM_AND_DIFFERENCE, 0);
        gpuops_tensor x[7];
        for (int i = 0; i < 7; i++)
            x[i] = job->inputs[0];
        x[0].shape = (int64_t *)STRIDES(2, 3);
        x[1].strides = (int64_t *)STRIDES(1, 2);
        x[2].ndim = 1;
        x[3].dtype.bits = 64;
        x[4].data = NULL;
        x[5].device = (gpuops_memory){GPUOPS_MEMORY_CUDA, 63};
        x[6].strides = NULL;
        assert_run_refuses(job, x[0], "graph: input 'x': axis 1 has size 3, and the plan is for 2");
        assert_run_refuses(job, x[1], "axis 0 has stride 1");
        assert_run_refuses(job, x[2], "it has 1 axes");
        assert_run_refuses(job, x[3], "its type is f64, and the plan is for f32");
        assert_run_refuses(job, x[4], "its data is NULL");
        assert_run_refuses(job, x[5], "it is on cuda:63");
        assert_int_equal(job_counters(job).launches, 0);
        job->inputs[0] = x[6];
        assert_ok(job_run(job));
        job_close(job);
    }
}

static void outputs_may_adjoin_other_tensors_but_not_overlap_them(void **state)
{
    FOR_EACH_DEVICE (device) {
        struct job *job = job_open(test_context(device), SUM_AND_DIFFERENCE, 0);
        gpuops_tensor all = job->inputs[0];
        all.shape = (int64_t *)STRIDES(6, 2);
        all = job_tensor(job, &all);
        job_write(job, &all, VALUES(1, 2, 3, 4, 9, 9, 9, 9, 9, 9, 9, 9));
        job->inputs[0].data = job->inputs[1].data = all.data;
        job->outputs[0].data = job->outputs[1].data = all.data;
        job->outputs[1].byte_offset = 32;
        assert_fails(job_run(job), GPUOPS_INVALID, "output 'y': it overlaps 'x'");
        job->outputs[0].byte_offset = 12;
        assert_fails(job_run(job), GPUOPS_INVALID, "output 'y': it overlaps 'x'");
        job->outputs[0].byte_offset = 20;
        assert_fails(job_run(job), GPUOPS_INVALID, "output 'z': it overlaps 'y'");
        job->outputs[0].byte_offset = 18;
        if (all.device.type != GPUOPS_MEMORY_HOST)
            assert_fails(job_run(job), GPUOPS_INVALID, "not aligned to 4 bytes");
        job->outputs[0].byte_offset = 36;
        if (all.device.type == GPUOPS_MEMORY_OPENCL)
            assert_fails(job_run(job), GPUOPS_INVALID, "outside its buffer of 48 bytes");
        job->outputs[0].byte_offset = 16;
        assert_ok(job_run(job));
        job_expect(job, &all, VALUES(1, 2, 3, 4, 2, 4, 6, 8, 0, 0, 0, 0));
        job_close(job);
    }
}

static void host_tensors_of_any_strides_are_copied_once_each_way(void **state)
{
    struct trial trial = {
        GRAPH("'x': {}, 'c': {}, 's': {}", "{'op': 'map', 'expr': 'x * s + c', 'out': 'y'}", "'y'"),
        {with_strides(random_array("x", GPUOPS_I16, SHAPE(3, 1, 4, 5), -99, 99),
                      STRIDES(-50, 7, 10, 2)),
         with_strides(random_array("c", GPUOPS_I32, SHAPE(4, 5), -99, 99), STRIDES(1, -4)),
         weak_integer("s", 3)},
        {{.name = "y", .strides = STRIDES(1, 0, -31, 3)}},
        .flags = GPUOPS_PLAN_HOST_TENSORS};
    const struct outcome expected = run_reference(&trial);
    const struct outcome found = run_trial(test_device(), &trial);
    assert_same_bits(&found.outputs[0], &expected.outputs[0]);
    assert_int_equal(found.counters.uploads, 2);
    assert_int_equal(found.counters.uploaded_bytes, 60 * 2 + 20 * 4);
    assert_int_equal(found.counters.downloads, 1);
    assert_int_equal(found.counters.downloaded_bytes, 60 * 4);
}

static void each_run_before_a_wait_fills_its_own_host_outputs(void **state)
{
    struct job *job =
        job_open(test_context(test_device()), SUM_AND_DIFFERENCE, GPUOPS_PLAN_HOST_TENSORS);
    const gpuops_tensor later[] = {job_tensor(job, job->outputs), job_tensor(job, job->outputs)};
    job_write(job, &job->inputs[0], VALUES(1, 2, 3, 4));
    assert_ok(API->runner_run(job->runner, job->inputs, job->outputs));
    job_write(job, &job->inputs[0], VALUES(5, 6, 7, 8));
    assert_ok(API->runner_run(job->runner, job->inputs, later));
    job_write(job, &job->inputs[0], VALUES(0, 0, 0, 0));
    assert_ok(API->runner_wait(job->runner));
    job_expect(job, &job->outputs[0], VALUES(1, 2, 3, 4));
    job_expect(job, &later[0], VALUES(5, 6, 7, 8));
    job_close(job);
}

static struct job *open_scaled(const char *device, uint64_t flags)
{
    struct job *job = job_open(test_context(device), SCALED, GPUOPS_PLAN_NO_FUSE | flags);
    job_write(job, &job->inputs[0], VALUES(1, 2, 3, 4));
    job_write(job, &job->inputs[1], VALUES(1, 2));
    return job;
}

static void constants_are_prepared_again_only_when_moved_or_asked(void **state)
{
    FOR_EACH_DEVICE (device) {
        struct job *job = open_scaled(device, 0);
        assert_ok(job_run(job));
        const uint64_t once = job_counters(job).prepare_launches;
        assert_true(once > 0);
        assert_ok(job_run(job));
        assert_int_equal(job_counters(job).prepare_launches, once);
        job_expect(job, job->outputs, VALUES(2, 7, 4, 13));

        job->inputs[1] = job_tensor(job, &job->inputs[1]);
        job_write(job, &job->inputs[1], VALUES(2, 2));
        assert_ok(job_run(job));
        job_expect(job, job->outputs, VALUES(3, 9, 7, 17));

        job_write(job, &job->inputs[1], VALUES(0, 1));
        assert_ok(API->runner_prepare(job->runner, (gpuops_tensor[]){{0}, job->inputs[1]}));
        assert_ok(job_run(job));
        job_expect(job, job->outputs, VALUES(1, 3, 1, 5));
        assert_int_equal(job_counters(job).prepare_launches, 3 * once);
        assert_int_equal(job_counters(job).runs, 4);
        job_close(job);
    }
}

static void timed_run_has_a_span_for_each_step_and_uploads_no_constant(void **state)
{
    static const gpuops_span_kind kinds[] = {GPUOPS_SPAN_UPLOAD, GPUOPS_SPAN_LAUNCH,
                                             GPUOPS_SPAN_LAUNCH, GPUOPS_SPAN_DOWNLOAD};
    struct job *job = open_scaled(test_device(), GPUOPS_PLAN_HOST_TENSORS);
    const gpuops_span *spans;
    size_t count;
    for (int run = 0; run < 2; run++)
        assert_ok(API->runner_time(job->runner, job->inputs, job->outputs, &spans, &count));
    assert_int_equal(count, 4);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(spans[i].kind, kinds[i]);
        assert_true(spans[i].start_microseconds >= (i ? spans[i - 1].start_microseconds : 0));
        assert_true(spans[i].end_microseconds >= spans[i].start_microseconds);
    }
    assert_string_equal(spans[0].name, "x");
    assert_int_equal(job_counters(job).uploads, 3);
    job_expect(job, job->outputs, VALUES(2, 7, 4, 13));
    job_close(job);
}

static void hosts_workspace_holds_the_intermediates(void **state)
{
    FOR_EACH_DEVICE (device) {
        struct job *job = open_scaled(device, 0);
        const struct array bytes = {"", GPUOPS_U8, SHAPE(API->plan_workspace_bytes(job->plan))};
        gpuops_tensor workspace = host_tensor(&bytes);
        assert_true(bytes.shape.extents[0] >= 16);
        assert_ok(API->tensor_allocate(job->context, &workspace));
        API->runner_release(job->runner);
        const gpuops_runner_options options = {sizeof options, .workspace = workspace.data};
        assert_ok(API->runner_create(job->plan, &options, &job->runner));
        assert_ok(job_run(job));
        job_expect(job, job->outputs, VALUES(2, 7, 4, 13));
        gpuops_tensor intermediate = job->inputs[0];
        intermediate.data = workspace.data;
        job_expect(job, &intermediate, VALUES(1, 6, 3, 12));
        job_close(job);
        API->tensor_release(test_context(device), &workspace);
    }
}

static struct job *open_singular(const char *device, const char *graph)
{
    struct job *job = job_open(test_context(device), graph, 0);
    job_write(job, &job->inputs[0], VALUES(0, 0));
    job_write(job, &job->inputs[1], VALUES(1, 1, 0, 0));
    return job;
}

static void failure_lasts_until_a_wait_reports_it(void **state)
{
    FOR_EACH_DEVICE (device) {
        struct job *job = open_singular(device, SOLVE("false"));
        assert_ok(API->runner_run(job->runner, job->inputs, job->outputs));
        job->inputs[1] = job_tensor(job, &job->inputs[1]);
        job_write(job, &job->inputs[1], VALUES(1, 1, 2, 2));
        assert_fails(job_run(job), GPUOPS_NUMBERS_FAILED, "graph: nodes[0] (tridiag): system 1 of");
        assert_ok(API->runner_wait(job->runner));
        assert_ok(job_run(job));
        job_close(job);
    }
}

static void failure_among_constants_is_reported_for_every_run(void **state)
{
    FOR_EACH_DEVICE (device) {
        struct job *job = open_singular(device, SOLVE("true"));
        assert_fails(job_run(job), GPUOPS_NUMBERS_FAILED, "singular");
        assert_fails(job_run(job), GPUOPS_NUMBERS_FAILED, "singular");
        job_close(job);
    }
}

static void *run_often(void *argument)
{
    struct job *job = argument;
    gpuops_error *error = API->runner_create(job->plan, NULL, &job->runner);
    for (int i = 0; !error && i < 200; i++)
        error = job_run(job);
    API->runner_release(job->runner);
    return error;
}

static void two_threads_share_a_plan(void **state)
{
    FOR_EACH_DEVICE (device) {
        struct job *job = open_scaled(device, 0);
        struct job copies[2] = {*job, *job};
        copies[1].inputs[1] = job_tensor(job, &job->inputs[1]);
        copies[1].outputs[0] = job_tensor(job, job->outputs);
        job_write(job, &copies[1].inputs[1], VALUES(2, 2));
        pthread_t other;
        void *others_error;
        assert_int_equal(pthread_create(&other, NULL, run_often, &copies[1]), 0);
        gpuops_error *error = run_often(&copies[0]);
        pthread_join(other, &others_error);
        assert_ok(error);
        assert_ok(others_error);
        job_expect(job, copies[0].outputs, VALUES(2, 7, 4, 13));
        job_expect(job, copies[1].outputs, VALUES(3, 9, 7, 17));
        job_close(job);
    }
}

static void empty_batch_needs_no_memory_and_no_launch(void **state)
{
    struct job *job = job_open(
        test_context(test_device()),
        GRAPH("'x': {'shape': [0, 4]}", "{'op': 'scan', 'in': 'x', 'out': 'y'}", "'y'"), 0);
    job->inputs[0].data = job->outputs[0].data = NULL;
    assert_ok(job_run(job));
    assert_int_equal(job_counters(job).launches, 0);
    job_close(job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tensor_that_differs_from_the_plan_is_refused),
        cmocka_unit_test(outputs_may_adjoin_other_tensors_but_not_overlap_them),
        cmocka_unit_test(host_tensors_of_any_strides_are_copied_once_each_way),
        cmocka_unit_test(each_run_before_a_wait_fills_its_own_host_outputs),
        cmocka_unit_test(constants_are_prepared_again_only_when_moved_or_asked),
        cmocka_unit_test(timed_run_has_a_span_for_each_step_and_uploads_no_constant),
        cmocka_unit_test(hosts_workspace_holds_the_intermediates),
        cmocka_unit_test(failure_lasts_until_a_wait_reports_it),
        cmocka_unit_test(failure_among_constants_is_reported_for_every_run),
        cmocka_unit_test(two_threads_share_a_plan),
        cmocka_unit_test(empty_batch_needs_no_memory_and_no_launch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
