/* A runner: what every device shares, and the engine that does the work on one kind of them. */
#ifndef GPUOPS_RUNNER_H
#define GPUOPS_RUNNER_H

#include "plugin/plan.h"

/* What tells one constant from another: its address or, for a scalar, its value. */
struct identity {
    uint64_t words[2];
};

/* Each engine's runner begins with this. */
struct gpuops_runner {
    struct arena arena;
    const gpuops_plan *plan;
    const struct engine *engine;
    gpuops_runner_options options;
    gpuops_counters counters;

    bool prepared;
    /* A captured graph holds the prepare steps, and may repeat them unseen at any time. */
    bool prepares_were_captured;
    struct identity *constants; /* For each input, as last prepared. */

    bool timing;
    int span_count;
    gpuops_span *spans; /* The engine makes room for a whole run. */
};

struct failure {
    const struct node *node; /* NULL if none. */
    uint64_t code;
};

/* The tensors that it is given have been checked. */
struct engine {
    size_t runner_bytes;
    /* Takes what it needs from the runner's arena, and nothing else. */
    void (*lay_out)(gpuops_runner *runner);
    gpuops_status (*open)(gpuops_runner *runner, struct error *error);
    /* Waits first. Safe after a failure in either of those. */
    void (*close)(gpuops_runner *runner);
    /* Only the constant inputs are valid. */
    gpuops_status (*prepare)(gpuops_runner *runner, const gpuops_tensor *inputs,
                             struct error *error);
    /* While `timing`, adds spans; their times are there after `wait`. */
    gpuops_status (*run)(gpuops_runner *runner, const gpuops_tensor *inputs,
                         const gpuops_tensor *outputs, struct error *error);
    gpuops_status (*wait)(gpuops_runner *runner, struct failure *failure, struct error *error);
    /* `options.workspace` has changed. */
    void (*set_workspace)(gpuops_runner *runner);
};

extern const struct engine cpu_engine, device_engine;

#endif
