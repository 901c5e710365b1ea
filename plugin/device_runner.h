/* A runner on a GPU. device_runner.c gets and frees what it owns; device_engine.c runs it. */
#ifndef GPUOPS_DEVICE_RUNNER_H
#define GPUOPS_DEVICE_RUNNER_H

#include "plugin/runner.h"

/* A tensor or a storage, as kernels now see it. Their parameters point into it. */
struct binding {
    void *buffer;
    int64_t offset;
    uint64_t value[2];    /* A scalar's. */
    struct pinned pinned; /* A staged tensor's. Then `buffer` is the runner's too. */
    char *destination;    /* Where a staged output still has to go. */
};

/* A launch, with all worked out but the offsets of its buffers. */
struct step {
    const struct launch *launch;
    struct dispatch dispatch;
    const struct binding **bindings; /* For each argument; a number's is all zeros. */
    struct binding *rotated;         /* For each argument: its binding, if it has a rotation. */
    int64_t *numbers;                /* For each argument: its number plus its binding's offset. */
};

struct device_runner {
    gpuops_runner common;
    struct queue queue;
    bool queue_is_open;
    struct queue sides[GPUOPS_MAX_QUEUES - 1]; /* Without a handle if no step uses it. */
    void **marks;
    struct binding *tensors; /* For each slot. */
    struct binding workspace, kept, tables, status;
    struct binding remaining; /* Only pinned memory: where LAUNCH_UNTIL reads its count. */
    int step_count, stamp_count;
    struct step *steps; /* The prepare steps come first. */
    struct stamp *stamps;
    int64_t loop_steps[LOOP_MAX_DEPTH]; /* Of the loops that are being enqueued; else 0. */
    bool stages_in_prepare, stages_in_run;
    bool pinned_in_use; /* Copies that were enqueued may not have ended. */
};

static inline size_t status_bytes(const struct schedule *schedule)
{
    return schedule->fallible.count * sizeof(uint64_t);
}

static inline struct queue *queue_of(struct device_runner *runner, const struct launch *launch)
{
    return launch->queue ? &runner->sides[launch->queue - 1] : &runner->queue;
}

/* Points the arguments that have rotations to where they are in the present steps. */
void rotate_arguments(const struct device_runner *runner, const struct step *step);
void device_runner_lay_out(gpuops_runner *common);
gpuops_status device_runner_open(gpuops_runner *common, struct error *error);
void device_runner_close(gpuops_runner *common);

#endif
