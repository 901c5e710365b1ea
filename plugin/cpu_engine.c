/* Runs a plan on `cpu`, where a run is over when it returns. */
#include "plugin/runner.h"

#include <time.h>

struct host_runner {
    gpuops_runner common;
    struct cpu_runner *cpu;
    void **addresses; /* For each slot. */
    double started_microseconds;
};

static void lay_out(gpuops_runner *common)
{
    const gpuops_plan *plan = common->plan;
    ((struct host_runner *)common)->addresses = NEW_ARRAY(&common->arena, void *, plan->slot_count);
    common->spans = NEW_ARRAY(&common->arena, gpuops_span, plan->signature.typed->nodes.count);
}

static gpuops_status open_runner(gpuops_runner *common, struct error *error)
{
    return cpu_runner_create(common->plan->cpu, common->options.workspace,
                             &((struct host_runner *)common)->cpu, error);
}

static void close_runner(gpuops_runner *common)
{
    struct host_runner *runner = (struct host_runner *)common;
    if (runner->cpu)
        cpu_runner_release(runner->cpu);
}

static double now_microseconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e6 * (double)time.tv_sec + 1e-3 * (double)time.tv_nsec;
}

static void count_prepared_node(void *user, const struct node *node)
{
    (void)node;
    ((gpuops_runner *)user)->counters.prepare_launches++;
}

static void count_node(void *user, const struct node *node)
{
    gpuops_runner *common = user;
    common->counters.launches++;
    if (!common->timing || common->span_count == node->graph->nodes.count)
        return;
    gpuops_span *span = &common->spans[common->span_count++];
    *span = (gpuops_span){node->label, GPUOPS_SPAN_LAUNCH,
                          span > common->spans ? span[-1].end_microseconds : 0,
                          now_microseconds() - ((struct host_runner *)user)->started_microseconds};
}

static struct cpu_call bind(struct host_runner *runner, const gpuops_tensor *inputs,
                            const gpuops_tensor *outputs)
{
    const gpuops_plan *plan = runner->common.plan;
    const int input_count = plan->input_count;
    for (int i = 0; i < (outputs ? plan->slot_count : input_count); i++)
        runner->addresses[i] =
            tensor_first_element(i < input_count ? &inputs[i] : &outputs[i - input_count]);
    return (struct cpu_call){.inputs = runner->addresses,
                             .outputs = runner->addresses + input_count,
                             .node_done = outputs ? count_node : count_prepared_node,
                             .user = runner};
}

static gpuops_status prepare(gpuops_runner *common, const gpuops_tensor *inputs,
                             struct error *error)
{
    (void)error;
    struct host_runner *runner = (struct host_runner *)common;
    const struct cpu_call call = bind(runner, inputs, NULL);
    cpu_prepare(runner->cpu, &call);
    return GPUOPS_OK;
}

static gpuops_status run(gpuops_runner *common, const gpuops_tensor *inputs,
                         const gpuops_tensor *outputs, struct error *error)
{
    (void)error;
    struct host_runner *runner = (struct host_runner *)common;
    const struct cpu_call call = bind(runner, inputs, outputs);
    if (common->timing)
        runner->started_microseconds = now_microseconds();
    cpu_run(runner->cpu, &call);
    return GPUOPS_OK;
}

static gpuops_status wait_for(gpuops_runner *common, struct failure *failure, struct error *error)
{
    (void)error;
    failure->node = cpu_take_failure(((struct host_runner *)common)->cpu, &failure->code);
    return GPUOPS_OK;
}

static void set_workspace(gpuops_runner *common)
{
    cpu_set_workspace(((struct host_runner *)common)->cpu, common->options.workspace);
}

const struct engine cpu_engine = {sizeof(struct host_runner),
                                  lay_out,
                                  open_runner,
                                  close_runner,
                                  prepare,
                                  run,
                                  wait_for,
                                  set_workspace};
