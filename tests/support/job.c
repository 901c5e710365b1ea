#include "tests/support/job.h"

#include <string.h>

gpuops_graph *parse_graph(gpuops_context *context, const char *graph)
{
    const char *text = json("%s", graph);
    gpuops_graph *parsed;
    assert_ok(test_api()->graph_parse(context, text, strlen(text), "graph", &parsed));
    return parsed;
}

gpuops_tensor job_tensor(struct job *job, const gpuops_tensor *like)
{
    gpuops_tensor tensor = *like;
    if (tensor.device.type == GPUOPS_MEMORY_HOST) {
        tensor.data = array_like("", like).data;
        return tensor;
    }
    assert_ok(test_api()->tensor_allocate(job->context, &tensor));
    return job->owned[job->owned_count++] = tensor;
}

struct job *job_open(gpuops_context *context, const char *graph, uint64_t flags)
{
    struct job *job = test_allocate(sizeof *job);
    job->context = context;
    job->graph = parse_graph(context, graph);
    const gpuops_plan_options options = {.size = sizeof options, .flags = flags};
    assert_ok(test_api()->plan_create(job->graph, &options, &job->plan));
    assert_ok(test_api()->runner_create(job->plan, NULL, &job->runner));
    const gpuops_signature *signature = test_api()->plan_signature(job->plan);
    for (size_t i = 0; i < signature->input_count; i++)
        job->inputs[i] = job_tensor(job, &signature->inputs[i].tensor);
    for (size_t i = 0; i < signature->output_count; i++)
        job->outputs[i] = job_tensor(job, &signature->outputs[i].tensor);
    return job;
}

void job_close(struct job *job)
{
    test_api()->runner_release(job->runner);
    for (int i = 0; i < job->owned_count; i++)
        test_api()->tensor_release(job->context, &job->owned[i]);
    test_api()->plan_release(job->plan);
    test_api()->graph_release(job->graph);
    *job = (struct job){0};
}

void job_write(struct job *job, const gpuops_tensor *tensor, size_t count, const double *values)
{
    const struct array like = array_like("", tensor);
    const struct array array = literal_array("", like.dtype, like.shape, count, values);
    const gpuops_tensor host = host_tensor(&array);
    assert_ok(test_api()->tensor_copy(job->context, tensor, &host));
}

void job_expect(struct job *job, const gpuops_tensor *tensor, size_t count, const double *values)
{
    const struct array array = array_like("the tensor", tensor);
    const gpuops_tensor host = host_tensor(&array);
    assert_ok(test_api()->tensor_copy(job->context, &host, tensor));
    assert_values(&array, count, values, 0);
}

gpuops_error *job_run(struct job *job)
{
    gpuops_error *error = test_api()->runner_run(job->runner, job->inputs, job->outputs);
    return error ? error : test_api()->runner_wait(job->runner);
}

gpuops_counters job_counters(const struct job *job)
{
    gpuops_counters counters = {.size = sizeof counters};
    test_api()->runner_count(job->runner, &counters);
    return counters;
}
