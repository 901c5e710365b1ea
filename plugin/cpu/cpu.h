/* The `cpu` device: interprets a typed graph, a node at a time, on a pool of threads. */
#ifndef GPUOPS_CPU_H
#define GPUOPS_CPU_H

#include "schedule/graph/typed.h"

struct cpu_plan;
struct cpu_runner;

/* In the graph's arena. */
gpuops_status cpu_plan_build(struct typed_graph *graph, const struct cpu_plan **plan,
                             struct error *error);
int64_t cpu_plan_workspace_bytes(const struct cpu_plan *plan);

/* `workspace` may be NULL. */
gpuops_status cpu_runner_create(const struct cpu_plan *plan, void *workspace,
                                struct cpu_runner **runner, struct error *error);
void cpu_runner_release(struct cpu_runner *runner);
void cpu_set_workspace(struct cpu_runner *runner, void *workspace);

struct cpu_call {
    void *const *inputs, *const *outputs; /* The address of element 0 of each terminal. */
    /* If not NULL, called after each node. */
    void (*node_done)(void *user, const struct node *node);
    void *user;
};

/* Computes what depends on constant inputs alone. `outputs` is not used. */
void cpu_prepare(struct cpu_runner *runner, const struct cpu_call *call);
/* Computes the rest, and returns when it is done. */
void cpu_run(struct cpu_runner *runner, const struct cpu_call *call);
/* The first node that failed since the last call, with its least code, or NULL. */
const struct node *cpu_take_failure(struct cpu_runner *runner, uint64_t *failure);

#endif
