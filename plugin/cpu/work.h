/* The two kinds of work that nodes become. Each is a number of tasks that may run at once. */
#ifndef GPUOPS_CPU_WORK_H
#define GPUOPS_CPU_WORK_H

#include "plugin/cpu/place.h"

enum {
    TASK_ELEMENTS = 16384,
    SCRATCH_ALIGNMENT = 64,
};

struct work {
    int64_t task_count;
    int64_t scratch_bytes; /* For each thread. */
    bool threaded;         /* There is enough of it to pay for waking threads. */
    /* Returns the task's least failure code, or GPUOPS_NO_FAILURE. */
    uint64_t (*run)(const struct work *work, int64_t task, const struct memory *memory,
                    char *scratch);
};

/* An axis of a view's input whose index is clamped or wrapped. */
struct edge {
    gpuops_edge kind;
    int64_t extent, stride;
    int64_t offset, steps[GPUOPS_MAX_RANK]; /* Its index, from the sweep's. */
};

/* Evaluates an expression at every index of a shape. */
struct sweep_request {
    gpuops_shape shape;
    const struct expression *expression;
    const struct place *operands; /* With strides for `shape`, as the result. */
    struct place result;
    /* These add to the offset of operand 0; the expression must then be a copy of it. */
    int edge_count;
    const struct edge *edges;
};

/* Both give NULL when there is nothing to compute. */
const struct work *plan_sweep(struct arena *arena, const struct sweep_request *request);
/* `places` is indexed by value. */
gpuops_status plan_rows(struct node *node, const struct place *places, const struct work **work);

#endif
