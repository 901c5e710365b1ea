/* A plan: immutable once made. */
#ifndef GPUOPS_PLAN_H
#define GPUOPS_PLAN_H

#include "plugin/cpu/cpu.h"
#include "plugin/signature.h"
#include "plugin/tensor.h"
#include "schedule/schedule.h"

/* What the plan expects of an input or an output. */
struct slot {
    const char *name, *place;
    const gpuops_tensor *tensor;
    struct footprint footprint;
    uint64_t alignment; /* Of its elements, in bytes. */
    bool constant;
    bool scalar; /* An input on the host, of rank 0. */
    bool staged; /* On the host, and copied to or from the device. */
};

struct gpuops_plan {
    struct signature signature;
    gpuops_context *context;
    const char *device_name;
    bool runnable;
    int input_count, slot_count;
    struct slot *slots; /* The inputs, then the outputs. */

    const struct cpu_plan *cpu; /* Or else all of the rest. */
    struct schedule *schedule;
    struct device *device; /* NULL for a named target. */
    struct recipe *recipes;
    struct program **programs;
    void *tables;
};

/* Counts the prepare launches first. */
static inline const struct launch *nth_launch(const struct schedule *schedule, int position)
{
    const int prepares = schedule->prepare.count;
    return position < prepares ? &schedule->prepare.items[position]
                               : &schedule->run.items[position - prepares];
}

/* Fills in the slots from the signature, in its arena. */
gpuops_status slots_describe(gpuops_plan *plan, struct error *error);
/* Checks the tensors of a call against them. `outputs` is NULL when only preparing. */
gpuops_status slots_check(const gpuops_plan *plan, const gpuops_tensor *inputs,
                          const gpuops_tensor *outputs, struct error *error);

#endif
