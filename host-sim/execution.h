/* A graph, planned for some arrays and ready to run on them. */
#ifndef SIM_EXECUTION_H
#define SIM_EXECUTION_H

#include "host-sim/array.h"

struct request {
    const gpuops_graph *graph;
    gpuops_plan_options options; /* But for its size and bindings. */
    struct arrays inputs;        /* Borrowed. */
};

struct execution {
    gpuops_plan *plan;
    gpuops_runner *runner;
    struct arrays results;           /* The outputs, if `execution_on_host` made them. */
    gpuops_tensor *inputs, *outputs; /* In the signature's order. */
};

enum status infer_signature(const struct request *request, gpuops_signature **signature);
/* `outputs` may be empty. */
enum status create_plan(const struct request *request, struct arrays outputs, gpuops_plan **plan);

/* Every input and output needs an array, which must outlive the execution. */
enum status execution_create(struct execution *execution, const struct request *request,
                             struct arrays outputs);
/* The same, with outputs of its own on the host. */
enum status execution_on_host(struct execution *execution, const struct request *request);
/* Runs once and waits. */
enum status execution_run(struct execution *execution);
/* Computes the f64 reference into `results`. */
enum status execution_of_reference(struct execution *execution, const struct request *request);
/* Safe on a zeroed or half-built execution. */
void execution_release(struct execution *execution);

/* Zeroed arrays for a signature's outputs, which borrow its names. */
enum status allocate_outputs(const gpuops_signature *signature, enum layout layout,
                             struct arrays *outputs);

#endif
