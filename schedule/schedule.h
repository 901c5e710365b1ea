/* What the scheduler makes of a typed graph: kernel sources, and the launches that run them. */
#ifndef GPUOPS_SCHEDULE_H
#define GPUOPS_SCHEDULE_H

#include "schedule/graph/typed.h"

#define KERNEL_ENTRY "gpuops_kernel"

struct kernel {
    const char *source; /* Complete: it includes nothing. */
    int threads;
    int64_t shared_bytes; /* On CUDA, dynamic shared memory; on OpenCL the source declares it. */
    int cluster_groups;   /* 0 for no cluster. */
    bool cooperative;
};

enum storage {
    STORAGE_INPUT,     /* The graph's input `index`. */
    STORAGE_OUTPUT,    /* The graph's output `index`. */
    STORAGE_WORKSPACE, /* The runner's, or the host's; holds nothing between runs. */
    STORAGE_KEPT,      /* The runner's; starts as zeros and lasts between runs. */
    STORAGE_TABLES,    /* The plan's copy of `tables`. */
    STORAGE_STATUS,    /* The runner's: a u64 for each of `fallible`, GPUOPS_NO_FAILURE at first. */
};

enum argument_kind {
    ARGUMENT_BUFFER, /* Two kernel parameters: the buffer, then an i64 offset in bytes. */
    ARGUMENT_NUMBER, /* An i64. */
    ARGUMENT_SCALAR, /* The value of input `index`, in its own type; see `passed_by_value`. */
};

struct argument {
    enum argument_kind kind;
    enum storage storage;
    int index;
    int64_t number; /* The number, or a buffer's offset from the start of its storage. */
    const struct rotation *rotation; /* If not NULL, it counts from what this gives instead. */
};

/* An argument that depends on the step of a loop, less `lag`. Before step 0 it is `start`. Then it
 * moves through `result` by `stride`; or, without one, takes turns with `spare` so as to end in
 * `result`. */
struct rotation {
    const struct loop *loop;
    int lag;
    int64_t stride;
    struct argument start, result, spare;
};

/* Only whole nodes have any but the first. */
enum launch_kind {
    LAUNCH_KERNEL,
    LAUNCH_GEMM, /* Its arguments are the buffers a, b and c. */
    LAUNCH_MARK,
    LAUNCH_WAIT,
    LAUNCH_UNTIL, /* Its argument is an i32; see `add_repeat`. */
    LAUNCH_AGAIN, /* Makes the `body` launches before it for each later step of `loop`. */
    LAUNCH_COPY,  /* `bytes` to its first argument from its second. */
};

struct launch {
    enum launch_kind kind;
    const char *name; /* The labels of its nodes. */
    int queue;
    int mark; /* From 1. */
    const gpuops_gemm *gemm;
    int body, times; /* LAUNCH_UNTIL makes the `body` launches before it, `times` times a look. */
    bool repeated;   /* It is one of those. */
    const struct loop *loop;
    int64_t bytes;
    double steps; /* How often loops make it; 0 outside them. */
    int kernel;
    int64_t groups; /* From 1 to 2^31 - 1. */
    LIST(struct argument) arguments;
    const struct group *group; /* For explanations. */
};

struct launches {
    struct launch *items;
    int count;
};

struct schedule {
    const struct typed_graph *graph;
    const gpuops_target *target;
    LIST(struct kernel) kernels; /* All different. */
    struct launches prepare, run;
    int mark_count;
    bool waits;   /* It has a LAUNCH_UNTIL. */
    bool repeats; /* It has that, or a LAUNCH_AGAIN. */
    int64_t workspace_bytes, kept_bytes;
    const void *tables;
    int64_t table_bytes;
    LIST(const struct node *) fallible; /* In the order in which they run. */
    const struct scheduler *scheduler;  /* For tests. */
};

/* Host inputs of rank 0 go to kernels as arguments. Other host tensors go through row-major copies
 * on the device, and the kernels address those. */
static inline bool passed_by_value(const struct terminal *input)
{
    return input->memory.type == GPUOPS_MEMORY_HOST && input->value->shape.rank == 0;
}

/* Whether kernels find the tensor's elements side by side, in order. */
bool terminal_is_row_major(const struct terminal *terminal);

static inline bool launch_repeats(const struct launch *launch)
{
    return launch->kind == LAUNCH_UNTIL || launch->kind == LAUNCH_AGAIN;
}

static inline bool launch_does_work(const struct launch *launch)
{
    return launch->kind == LAUNCH_KERNEL || launch->kind == LAUNCH_GEMM;
}

/* Lowers the graph and schedules it, in the graph's arena. `library` has the shared device code. */
gpuops_status schedule_build(struct typed_graph *graph, const gpuops_target *target,
                             const gpuops_module *library, bool fuse, struct schedule **schedule,
                             struct error *error);

/* Any format but PTX. Without a schedule, as on `cpu`, each node counts as a launch. */
void schedule_explain(const struct typed_graph *graph, const struct schedule *schedule,
                      const char *device, gpuops_format format, struct text *text);

/* The services that stages are configured with. */
void stage_define(gpuops_stage *stage, const char *macro, const char *format, ...) PRINTF_LIKE(3);
void stage_define_function(gpuops_stage *stage, const char *macro, const gpuops_function *function);
void *stage_add_table(gpuops_stage *stage, gpuops_dtype dtype, int64_t count);
void stage_add_number(gpuops_stage *stage, int64_t number);
void stage_add_state(gpuops_stage *stage, int64_t bytes);
void stage_add_status(gpuops_stage *stage);

/* The services that whole ops list their steps with. */
gpuops_argument steps_take_scratch(gpuops_steps *steps, gpuops_dtype dtype, int64_t count);
gpuops_argument steps_take_state(gpuops_steps *steps, gpuops_dtype dtype, int64_t count);
gpuops_argument steps_take_status(gpuops_steps *steps);
void steps_add_launch(gpuops_steps *steps, const gpuops_launch *launch);
void steps_add_gemm(gpuops_steps *steps, const gpuops_gemm *gemm);
int32_t steps_add_mark(gpuops_steps *steps);
void steps_add_wait(gpuops_steps *steps, int32_t mark);
void steps_add_repeat(gpuops_steps *steps, int32_t launches, int32_t times,
                      gpuops_argument remaining);

#endif
