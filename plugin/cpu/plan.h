/* A typed graph as a list of steps, and what builds it. */
#ifndef GPUOPS_CPU_PLAN_H
#define GPUOPS_CPU_PLAN_H

#include "plugin/cpu/work.h"

struct cpu_step {
    const struct node *node; /* NULL for the copy of an input or a constant to an output. */
    const struct work *work; /* With neither of these, it marks the end of the node. */
    const struct cpu_loop *loop;
};

struct cpu_loop {
    const struct node *node;
    const struct cpu_plan *plan;             /* Of the body, which has no work on constants. */
    struct place *inputs, *results, *spares; /* By port. */
    struct place workspace, addresses;       /* The body's, and room for those of its terminals. */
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

/* Row-major, in the workspace, from the current node on. */
struct place new_place(struct planner *planner, const struct value *value);

/* The node's outputs have row-major places. */
gpuops_status add_loop(struct planner *planner, const struct node *node);
/* The memory of the body in one step. It points to `step` and `call`. */
struct memory enter_step(const struct cpu_loop *loop, const struct memory *outer, int64_t *step,
                         struct cpu_call *call);

/* Gives a view's output the buffer of its input, if strides alone can say what the view does. */
bool alias_view(struct planner *planner, const struct node *node);
/* Writes any other view to its place, which for a reshape is row-major. */
void add_view(struct planner *planner, const struct node *node);

#endif
