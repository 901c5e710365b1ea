/* How the CUDA back end treats the driver, seen through a stand-in for it. NVRTC is the real one.
 */
#include "plugin/context.h"
#include "tests/fake_cuda.h"
#include "tests/support/job.h"

#include <dlfcn.h>

#define API test_api()
#define SCALED                                                                                 \
    "{'gpuops': 1, 'inputs': {'x': {'shape': [2, 2]}, 'c': {'shape': [2], 'constant': true}}," \
    " 'nodes': [{'op': 'scan', 'in': 'c', 'out': 'sums'},"                                     \
    "           {'op': 'map', 'expr': 'x * sums', 'out': 'y'}], 'outputs': ['y']}"

static void *driver;
static struct fake_cuda absent, *fake = &absent;
static gpuops_context *context;

/* Its soname makes it the libcuda.so.1 that the library finds, even beside a real one. */
static int load_fake_driver(void **state)
{
    if (!HAVE_CUDA)
        return 0;
    driver = dlopen(BUILD_DIRECTORY "/tests/libfake_cuda.so", RTLD_NOW);
    if (!driver)
        return -1;
    fake = dlsym(driver, "fake_cuda");
    const gpuops_context_options options = {sizeof options, "auto", "", ""};
    assert_ok(API->context_create(&options, &context));
    return 0;
}

static struct job *open_job(uint64_t flags)
{
    if (!HAVE_CUDA)
        skip();
    return job_open(context, SCALED, flags);
}

static gpuops_error *enqueue(struct job *job)
{
    return API->runner_run(job->runner, job->inputs, job->outputs);
}

static void run_is_one_launch_on_the_hosts_stream_and_nothing_else(void **state)
{
    struct job *job = open_job(0);
    API->runner_release(job->runner);
    const gpuops_runner_options options = {sizeof options, .stream = &driver};
    assert_ok(API->runner_create(job->plan, &options, &job->runner));
    assert_ok(job_run(job));
    const struct fake_cuda before = *fake;
    assert_ok(enqueue(job));
    assert_int_equal(fake->launches, before.launches + 1);
    assert_int_equal(fake->creations + fake->waits, before.creations + before.waits);
    assert_ptr_equal(fake->last_stream, &driver);
    assert_ok(API->runner_wait(job->runner));
    assert_int_equal(fake->copies, before.copies);
    job_close(job);
}

static void context_is_pushed_only_when_it_is_not_current(void **state)
{
    struct job *job = open_job(0);
    assert_ok(job_run(job));
    assert_int_equal(fake->pushes, fake->pops);
    int (*push)(void *) = (int (*)(void *))dlsym(driver, "cuCtxPushCurrent_v2");
    int (*pop)(void *) = (int (*)(void *))dlsym(driver, "cuCtxPopCurrent_v2");
    push(NULL);
    const int pushes = fake->pushes;
    assert_ok(job_run(job));
    assert_int_equal(fake->pushes, pushes);
    pop(NULL);
    job_close(job);
}

static void captured_first_run_does_not_count_as_preparing(void **state)
{
    struct job *job = open_job(0);
    fake->capturing = true;
    gpuops_error *run = enqueue(job), *wait = API->runner_wait(job->runner);
    fake->capturing = false;
    assert_ok(run);
    assert_fails(wait, GPUOPS_INVALID, "being captured");
    const uint64_t captured = job_counters(job).prepare_launches;
    assert_true(captured > 0);
    assert_ok(job_run(job));
    assert_int_equal(job_counters(job).prepare_launches, 2 * captured);
    job_close(job);
}

static void plans_and_runners_can_be_made_under_capture(void **state)
{
    uint64_t before = 1, during = 0;
    struct job *job = open_job(0);
    assert_ok(API->stream_capture(context, NULL, &before));
    gpuops_plan *plan = NULL;
    gpuops_runner *runner = NULL;
    fake->capturing = true;
    assert_ok(API->stream_capture(context, NULL, &during));
    assert_ok(API->plan_create(job->graph, NULL, &plan));
    assert_ok(API->runner_create(plan, NULL, &runner));
    gpuops_tensor forbidden = job->inputs[0];
    gpuops_error *error = API->tensor_allocate(context, &forbidden);
    fake->capturing = false;
    assert_true(!before && during);
    /* The thread's mode is the host's again. */
    assert_fails(error, GPUOPS_DEVICE_FAILED, "cuMemAlloc");
    API->runner_release(runner);
    API->plan_release(plan);
    job_close(job);
}

static void host_tensors_are_refused_under_capture_without_spoiling_it(void **state)
{
    struct job *job = open_job(GPUOPS_PLAN_HOST_TENSORS);
    const struct fake_cuda before = *fake;
    fake->capturing = true;
    gpuops_error *error = enqueue(job);
    fake->capturing = false;
    assert_fails(error, GPUOPS_INVALID, "bind device tensors");
    assert_int_equal(fake->waits + fake->launches, before.waits + before.launches);
    job_close(job);
}

static void spans_follow_the_events(void **state)
{
    struct job *job = open_job(GPUOPS_PLAN_HOST_TENSORS);
    const gpuops_span *spans;
    size_t count;
    assert_ok(API->runner_time(job->runner, job->inputs, job->outputs, &spans, &count));
    assert_int_equal(count, 3);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(spans[i].start_microseconds, 1000 * i);
        assert_int_equal(spans[i].end_microseconds, 1000 * (i + 1));
    }
    job_close(job);
}

static void kernel_may_ask_for_more_than_48_kibibytes(void **state)
{
    if (!HAVE_CUDA)
        skip();
    const struct recipe recipe = {"extern \"C\" __global__ void f() {}", "f", 200 * 1024};
    struct program *program = NULL;
    struct error error;
    struct device *device = context->cache.device;
    const struct backend *cuda = device->backend;
    struct dispatch dispatch = {.groups = 1, .threads = 32, .shared_bytes = recipe.shared_bytes};
    bool switched;
    assert_false(cache_build(&context->cache, &(struct build){1, &recipe, &program}, &error));
    assert_false(cuda->enter(device, &switched, &error));
    assert_false(cuda->kernel_create(device, program->handle, "f", &dispatch.kernel, &error));
    assert_false(cuda->launch(&(struct queue){device}, &dispatch, &error));
    cuda->leave(device, switched);
    assert_int_equal(fake->last_shared_bytes, recipe.shared_bytes);
    cache_drop(&context->cache, program);
}

static void runner_that_runs_out_of_memory_frees_what_it_had(void **state)
{
    struct job *job = open_job(GPUOPS_PLAN_HOST_TENSORS);
    const int objects = fake->objects;
    gpuops_runner *runner = NULL;
    int failures = 0;
    while (!runner) {
        assert_int_equal(fake->objects, objects);
        fake->calls_until_failure = failures + 1;
        gpuops_error *error = API->runner_create(job->plan, NULL, &runner);
        if (error) {
            assert_fails(error, GPUOPS_OUT_OF_MEMORY, "CUDA is out of memory");
            failures++;
        }
    }
    fake->calls_until_failure = 0;
    assert_true(failures >= 6);
    API->runner_release(runner);
    job_close(job);
}

static void released_context_leaves_nothing_in_the_driver(void **state)
{
    if (!HAVE_CUDA)
        skip();
    API->context_release(context);
    assert_int_equal(fake->objects, 0);
    assert_int_equal(fake->pushes, fake->pops);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(run_is_one_launch_on_the_hosts_stream_and_nothing_else),
        cmocka_unit_test(context_is_pushed_only_when_it_is_not_current),
        cmocka_unit_test(captured_first_run_does_not_count_as_preparing),
        cmocka_unit_test(plans_and_runners_can_be_made_under_capture),
        cmocka_unit_test(host_tensors_are_refused_under_capture_without_spoiling_it),
        cmocka_unit_test(spans_follow_the_events),
        cmocka_unit_test(kernel_may_ask_for_more_than_48_kibibytes),
        cmocka_unit_test(runner_that_runs_out_of_memory_frees_what_it_had),
        cmocka_unit_test(released_context_leaves_nothing_in_the_driver),
    };
    return cmocka_run_group_tests(tests, load_fake_driver, NULL);
}
