/* A host: it opens the library, plans a graph and runs it. Built with -DHAVE_CUDA=1 and the CUDA
 * runtime, and given a card, it uses its own stream and device memory; otherwise host tensors.
 * Usage: host [PATH/libgpuops.so] */
#include <gpuops.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#if HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

static const char text[] =
    "{\"gpuops\": 1, \"inputs\": {\"x\": {\"dtype\": \"f32\", \"shape\": [4]}},"
    " \"nodes\": [{\"op\": \"map\", \"expr\": \"x * x\", \"out\": \"squares\"},"
    "             {\"op\": \"scan\", \"in\": \"squares\", \"out\": \"sums\"}],"
    " \"outputs\": [\"sums\"]}";

static void require(int succeeded, const char *message)
{
    if (!succeeded) {
        fprintf(stderr, "host: %s\n", message);
        exit(1);
    }
}

static void check(const gpuops_error *error)
{
    require(!error, error ? error->message : "");
}

int main(int argc, char **argv)
{
    void *library = dlopen(argc > 1 ? argv[1] : "libgpuops.so.1", RTLD_NOW);
    require(library != NULL, dlerror());
    gpuops_get_api_function *get_api = (gpuops_get_api_function *)dlsym(library, "gpuops_get_api");
    const gpuops_api *api = get_api ? get_api(GPUOPS_ABI_MAJOR, GPUOPS_ABI_MINOR) : NULL;
    require(api != NULL, "that is not a libgpuops.so of this version");

    float x[4] = {1, 2, 3, 4}, sums[4] = {0};
    void *x_data = x, *sums_data = sums, *stream = NULL;
#if HAVE_CUDA
    if (cudaStreamCreate((cudaStream_t *)&stream) == cudaSuccess)
        require(!cudaMalloc(&x_data, sizeof x) && !cudaMalloc(&sums_data, sizeof sums) &&
                    !cudaMemcpyAsync(x_data, x, sizeof x, cudaMemcpyHostToDevice, stream),
                "CUDA failed");
#endif
    const gpuops_context_options on = {.size = sizeof on, .device = stream ? "cuda:0" : NULL};
    const gpuops_plan_options how = {.size = sizeof how,
                                     .flags = stream ? 0 : GPUOPS_PLAN_HOST_TENSORS};
    const gpuops_runner_options where = {.size = sizeof where, .stream = stream};
    gpuops_context *context;
    gpuops_graph *graph;
    gpuops_plan *plan;
    gpuops_runner *runner;
    check(api->context_create(&on, &context));
    check(api->graph_parse(context, text, strlen(text), "sums", &graph));
    check(api->plan_create(graph, &how, &plan));
    check(api->runner_create(plan, &where, &runner));

    gpuops_tensor input = api->plan_signature(plan)->inputs[0].tensor;
    gpuops_tensor output = api->plan_signature(plan)->outputs[0].tensor;
    input.data = x_data;
    output.data = sums_data;
    check(api->runner_run(runner, &input, &output));
    check(api->runner_wait(runner));
#if HAVE_CUDA
    if (stream)
        require(!cudaMemcpy(sums, sums_data, sizeof sums, cudaMemcpyDeviceToHost) &&
                    !cudaFree(x_data) && !cudaFree(sums_data),
                "CUDA failed");
#endif
    printf("%g %g %g %g (%s)\n", sums[0], sums[1], sums[2], sums[3],
           stream ? "on its own CUDA stream" : "with host tensors");

    api->runner_release(runner);
    api->plan_release(plan);
    api->graph_release(graph);
    api->context_release(context);
    return 0;
}
