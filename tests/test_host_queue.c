/* A host's own OpenCL context, queues and buffers, and its own workspace. */
#include "plugin/backend/devices.h"
#include "plugin/backend/opencl_driver.h"
#include "tests/support/job.h"
#include "tests/support/shell.h"

#include <stdlib.h>
#include <string.h>

#define API test_api()
#define DOUBLED                                      \
    "{'gpuops': 1, 'inputs': {'x': {'shape': [4]}}," \
    " 'nodes': [{'op': 'map', 'expr': '2 * x', 'out': 'y'}], 'outputs': ['y']}"

static cl_device_id id;
static cl_context own;
static cl_command_queue queue;
static gpuops_context *context;

static gpuops_error *open_on(cl_command_queue on, gpuops_context **opened)
{
    const gpuops_context_options options = {sizeof options, .opencl_queue = on};
    return API->context_create(&options, opened);
}

static int open_opencl(void **state)
{
    struct device_entry entry;
    struct error error;
    if (devices_choose("opencl", &entry, &error) != GPUOPS_OK)
        return -1;
    id = entry.handle;
    own = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
    queue = clCreateCommandQueue(own, id, 0, NULL);
    assert_ok(open_on(queue, &context));
    return 0;
}

static int close_opencl(void **state)
{
    API->context_release(context);
    return clReleaseCommandQueue(queue) || clReleaseContext(own);
}

/* The write is held back until the run has been enqueued, so only the queue can order them. */
static void expect_order(struct job *job, cl_command_queue on)
{
    float values[8] = {0, 0, 0, 0, 1, 2, 3, 4}, doubled[4];
    cl_mem buffer = clCreateBuffer(own, CL_MEM_READ_WRITE, sizeof values, NULL, NULL);
    cl_event gate = clCreateUserEvent(own, NULL);
    gpuops_tensor x = job->inputs[0], y = job->outputs[0];
    x.data = y.data = buffer;
    x.byte_offset = sizeof doubled;
    assert_false(
        clEnqueueWriteBuffer(on, buffer, CL_FALSE, 0, sizeof values, values, 1, &gate, NULL));
    gpuops_error *error = API->runner_run(job->runner, &x, &y);
    clSetUserEventStatus(gate, CL_COMPLETE);
    assert_ok(error);
    assert_false(
        clEnqueueReadBuffer(on, buffer, CL_TRUE, 0, sizeof doubled, doubled, 0, NULL, NULL));
    assert_memory_equal(doubled, ((float[]){2, 4, 6, 8}), sizeof doubled);
    clReleaseEvent(gate);
    clReleaseMemObject(buffer);
}

static void runs_are_ordered_with_the_hosts_commands(void **state)
{
    struct job *job = job_open(context, DOUBLED, 0);
    expect_order(job, queue);
    cl_command_queue second = clCreateCommandQueue(own, id, 0, NULL);
    const gpuops_runner_options options = {sizeof options, .stream = second};
    API->runner_release(job->runner);
    assert_ok(API->runner_create(job->plan, &options, &job->runner));
    clReleaseCommandQueue(second); /* The runner has retained it. */
    expect_order(job, second);
    job_close(job);
}

static void queues_and_buffers_of_another_context_are_refused(void **state)
{
    struct job *job = job_open(context, DOUBLED, 0);
    cl_context other = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
    const gpuops_runner_options options = {sizeof options,
                                           .stream = clCreateCommandQueue(other, id, 0, NULL)};
    gpuops_runner *runner;
    assert_fails(API->runner_create(job->plan, &options, &runner), GPUOPS_INVALID,
                 "another OpenCL context");
    gpuops_tensor x = job->inputs[0];
    x.data = clCreateBuffer(other, CL_MEM_READ_WRITE, 16, NULL, NULL);
    assert_fails(API->runner_run(job->runner, &x, job->outputs), GPUOPS_INVALID, "opencl_queue");
    clReleaseMemObject(x.data);
    clReleaseCommandQueue(options.stream);
    clReleaseContext(other);
    job_close(job);
}

static void queue_must_be_in_order_and_the_only_choice_of_device(void **state)
{
    gpuops_context *refused;
    const gpuops_context_options both = {sizeof both, "cpu", .opencl_queue = queue};
    assert_fails(API->context_create(&both, &refused), GPUOPS_INVALID, "not both");
    cl_command_queue unordered =
        clCreateCommandQueue(own, id, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    if (!unordered)
        skip();
    assert_fails(open_on(unordered, &refused), GPUOPS_INVALID, "out of order");
    clReleaseCommandQueue(unordered);
}

static void workspace_can_change_between_runs(void **state)
{
    struct job *job = job_open(
        context,
        "{'gpuops': 1, 'inputs': {'x': {'shape': [4]}}, 'outputs': ['y'], 'nodes': ["
        " {'op': 'map', 'expr': '2 * x', 'out': 't'}, {'op': 'scan', 'in': 't', 'out': 'y'}]}",
        GPUOPS_PLAN_NO_FUSE);
    const size_t bytes = API->plan_workspace_bytes(job->plan);
    cl_mem first = clCreateBuffer(own, CL_MEM_READ_WRITE, bytes, NULL, NULL);
    cl_mem second = clCreateBuffer(own, CL_MEM_READ_WRITE, bytes, NULL, NULL);
    assert_fails(API->runner_set_workspace(job->runner, first), GPUOPS_INVALID, "of its own");
    const gpuops_runner_options options = {sizeof options, .workspace = first};
    API->runner_release(job->runner);
    assert_ok(API->runner_create(job->plan, &options, &job->runner));
    assert_ok(API->runner_set_workspace(job->runner, second));
    clReleaseMemObject(first);
    job_write(job, &job->inputs[0], VALUES(1, 2, 3, 4));
    assert_ok(job_run(job));
    job_expect(job, &job->outputs[0], VALUES(2, 6, 12, 20));
    float kept[4];
    assert_false(clEnqueueReadBuffer(queue, second, CL_TRUE, 0, sizeof kept, kept, 0, NULL, NULL));
    assert_memory_equal(kept, ((float[]){2, 4, 6, 8}), sizeof kept);
    job_close(job);
    clReleaseMemObject(second);
}

static void example_runs(void **state)
{
    assert_string_equal(shell(0, "\"$BUILD/examples/opencl_host\"").output, "1 3 6 10\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_are_ordered_with_the_hosts_commands),
        cmocka_unit_test(queues_and_buffers_of_another_context_are_refused),
        cmocka_unit_test(queue_must_be_in_order_and_the_only_choice_of_device),
        cmocka_unit_test(workspace_can_change_between_runs),
        cmocka_unit_test_setup_teardown(example_runs, enter_scratch_folder, leave_scratch_folder),
    };
    return cmocka_run_group_tests(tests, open_opencl, close_opencl);
}
