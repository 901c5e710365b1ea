/* A graph with its plan, a runner and tensors, for tests that call the runner themselves. */
#ifndef GPUOPS_TESTS_JOB_H
#define GPUOPS_TESTS_JOB_H

#include "tests/support/harness.h"

struct job {
    gpuops_context *context;
    gpuops_graph *graph;
    gpuops_plan *plan;
    gpuops_runner *runner;
    /* As the plan wants them, not yet filled in. */
    gpuops_tensor inputs[MAX_TRIAL_ARRAYS], outputs[MAX_TRIAL_ARRAYS];
    gpuops_tensor owned[2 * MAX_TRIAL_ARRAYS];
    int owned_count;
};

gpuops_graph *parse_graph(gpuops_context *context, const char *graph);
/* The graph declares its inputs' shapes. `flags` are GPUOPS_PLAN_... */
struct job *job_open(gpuops_context *context, const char *graph, uint64_t flags);
void job_close(struct job *job);

/* Another tensor like this one, which lasts as long as the job. */
gpuops_tensor job_tensor(struct job *job, const gpuops_tensor *like);
/* job_write(job, &job->inputs[0], VALUES(1, 2, 3)) */
void job_write(struct job *job, const gpuops_tensor *tensor, size_t count, const double *values);
void job_expect(struct job *job, const gpuops_tensor *tensor, size_t count, const double *values);
/* Runs on the job's tensors and waits. */
gpuops_error *job_run(struct job *job);
gpuops_counters job_counters(const struct job *job);

#endif
