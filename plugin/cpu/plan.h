/* A typed graph as a list of steps, and what builds it. */
#ifndef GPUOPS_CPU_PLAN_H
#define GPUOPS_CPU_PLAN_H

#include "plugin/cpu/work.h"

struct cpu_step {
    const struct node *node; /* NULL for the copy of an input or a constant to an output. */
    const struct work *work; /* NULL marks the end of the node. */
};

struct cpu_plan {
    LIST(struct cpu_step) steps;
    int prepare_count; /* The first steps depend on constants alone. */
    int64_t workspace_bytes, kept_bytes;
};

struct planner {
    struct arena *arena;
    struct cpu_plan *plan;
    struct place *places; /* For each value. */
    const struct node *node;
};

/* Adds work, unless it is NULL, to the current node. */
void add_work(struct planner *planner, const struct work *work);
void add_copy(struct planner *planner, const struct value *value, struct place to);

/* Gives a view's output the buffer of its input, if strides alone can say what the view does. */
bool alias_view(struct planner *planner, const struct node *node);
/* Writes any other view to its place, which for a reshape is row-major. */
void add_view(struct planner *planner, const struct node *node);

#endif
