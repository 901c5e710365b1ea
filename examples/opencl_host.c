/* A host with its own OpenCL context, queue and buffers. Nothing is copied for gpuops, and its
 * launches are ordered with the host's own commands.
 * cc opencl_host.c $(pkg-config --cflags --libs gpuops) -lOpenCL */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <gpuops.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char text[] =
    "{\"gpuops\": 1, \"inputs\": {\"x\": {\"dtype\": \"f32\", \"shape\": [4]}},"
    " \"nodes\": [{\"op\": \"scan\", \"in\": \"x\", \"out\": \"sums\"}], \"outputs\": [\"sums\"]}";

static void require(int succeeded, const char *message)
{
    if (!succeeded) {
        fprintf(stderr, "opencl_host: %s\n", message);
        exit(1);
    }
}

static void check(const gpuops_error *error)
{
    require(!error, error ? error->message : "");
}

static void add_up(cl_command_queue queue, cl_mem x, cl_mem sums)
{
    const gpuops_api *api = gpuops_get_api(GPUOPS_ABI_MAJOR, GPUOPS_ABI_MINOR);
    require(api != NULL, "libgpuops.so is too old");
    const gpuops_context_options on = {.size = sizeof on, .opencl_queue = queue};
    gpuops_context *context;
    gpuops_graph *graph;
    gpuops_plan *plan;
    gpuops_runner *runner;
    check(api->context_create(&on, &context));
    check(api->graph_parse(context, text, strlen(text), "sums", &graph));
    check(api->plan_create(graph, NULL, &plan));
    check(api->runner_create(plan, NULL, &runner));

    gpuops_tensor input = api->plan_signature(plan)->inputs[0].tensor;
    gpuops_tensor output = api->plan_signature(plan)->outputs[0].tensor;
    input.data = x;
    output.data = sums;
    check(api->runner_run(runner, &input, &output));

    api->runner_release(runner);
    api->plan_release(plan);
    api->graph_release(graph);
    api->context_release(context);
}

int main(void)
{
    cl_platform_id platform;
    cl_device_id device = NULL;
    require(!clGetPlatformIDs(1, &platform, NULL) &&
                !clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL),
            "there is no OpenCL device");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    float values[4] = {1, 2, 3, 4};
    cl_mem x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    cl_mem sums = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof values, NULL, NULL);
    require(queue && x && sums, "OpenCL failed");

    add_up(queue, x, sums);
    require(!clEnqueueReadBuffer(queue, sums, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL),
            "OpenCL failed");
    printf("%g %g %g %g\n", values[0], values[1], values[2], values[3]);

    clReleaseMemObject(sums);
    clReleaseMemObject(x);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}
