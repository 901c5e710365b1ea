/* Owns the memory and the threads that a plan's steps run with. */
#include "plugin/cpu/plan.h"
#include "plugin/cpu/pool.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

struct failure {
    const struct node *node;
    uint64_t code;
};

struct cpu_runner {
    const struct cpu_plan *plan;
    struct pool *pool;
    int worker_count;
    void *own_workspace, *workspace, *kept, *scratch;
    struct failure failure;
    struct failure constant_failure; /* Every run that uses those constants reports it. */
};

struct job {
    const struct work *work;
    struct memory memory;
    char *scratch;
    atomic_uint_fast64_t failure;
};

static int workers_for(const struct work *work, int available)
{
    return work->threaded ? (int)least(work->task_count, available) : 1;
}

static int64_t scratch_pitch(const struct work *work)
{
    return round_up(work->scratch_bytes, SCRATCH_ALIGNMENT);
}

static gpuops_status allocate(void **memory, int64_t bytes, struct error *error)
{
    if (posix_memalign(memory, PACKING_ALIGNMENT, (size_t)greatest(bytes, 1)))
        return FAIL(error, GPUOPS_OUT_OF_MEMORY, NULL,
                    "out of host memory: the plan needs a block of %" PRId64 " bytes", bytes);
    return GPUOPS_OK;
}

/* Raises the runner's workers and `scratch_bytes` to what the plan needs. */
static gpuops_status measure(struct cpu_runner *runner, const struct cpu_plan *plan,
                             int64_t *scratch_bytes, struct error *error)
{
    const int processors = usable_processors();
    for (int i = 0; i < plan->steps.count; i++) {
        const struct work *work = plan->steps.items[i].work;
        if (plan->steps.items[i].loop)
            TRY(measure(runner, plan->steps.items[i].loop->plan, scratch_bytes, error));
        if (!work)
            continue;
        const int workers = workers_for(work, processors);
        int64_t bytes = 0;
        if (__builtin_mul_overflow(scratch_pitch(work), workers, &bytes))
            return OUT_OF_HOST_MEMORY(error);
        *scratch_bytes = greatest(*scratch_bytes, bytes);
        runner->worker_count = (int)greatest(runner->worker_count, workers);
    }
    return GPUOPS_OK;
}

static gpuops_status equip(struct cpu_runner *runner, void *workspace, struct error *error)
{
    const struct cpu_plan *plan = runner->plan;
    int64_t scratch_bytes = 0;
    TRY(measure(runner, plan, &scratch_bytes, error));
    if (!workspace)
        TRY(allocate(&runner->own_workspace, plan->workspace_bytes, error));
    runner->workspace = workspace ? workspace : runner->own_workspace;
    TRY(allocate(&runner->kept, plan->kept_bytes, error));
    TRY(allocate(&runner->scratch, scratch_bytes, error));
    runner->pool = pool_create(runner->worker_count);
    return runner->pool ? GPUOPS_OK
                        : FAIL(error, GPUOPS_OUT_OF_MEMORY, NULL,
                               "cannot start %d threads; let the process use fewer processors",
                               runner->worker_count);
}

gpuops_status cpu_runner_create(const struct cpu_plan *plan, void *workspace,
                                struct cpu_runner **runner, struct error *error)
{
    struct cpu_runner *made = calloc(1, sizeof *made);
    if (!made)
        return OUT_OF_HOST_MEMORY(error);
    made->plan = plan;
    made->worker_count = 1;
    const gpuops_status status = equip(made, workspace, error);
    if (status == GPUOPS_OK)
        *runner = made;
    else
        cpu_runner_release(made);
    return status;
}

void cpu_runner_release(struct cpu_runner *runner)
{
    if (!runner)
        return;
    pool_release(runner->pool);
    free(runner->scratch);
    free(runner->kept);
    free(runner->own_workspace);
    free(runner);
}

void cpu_set_workspace(struct cpu_runner *runner, void *workspace)
{
    runner->workspace = workspace;
}

static void run_task(void *argument, int64_t task, int worker)
{
    struct job *job = argument;
    const uint64_t failure = job->work->run(job->work, task, &job->memory,
                                            job->scratch + worker * scratch_pitch(job->work));
    uint_fast64_t known = GPUOPS_NO_FAILURE;
    while (failure < known && !atomic_compare_exchange_weak(&job->failure, &known, failure))
        continue;
}

static int nesting(const struct node *node)
{
    return node->graph->owner ? 1 + nesting(node->graph->owner) : 0;
}

/* A node of a body counts as its loop does. */
static bool comes_before(const struct node *node, const struct node *other)
{
    while (node->graph != other->graph) {
        if (nesting(node) > nesting(other))
            node = node->graph->owner;
        else
            other = other->graph->owner;
    }
    return node->id < other->id;
}

static void keep_first(struct failure *kept, struct failure other)
{
    if (other.node && (!kept->node || comes_before(other.node, kept->node) ||
                       (other.node == kept->node && other.code < kept->code)))
        *kept = other;
}

static struct failure run_steps(struct cpu_runner *runner, const struct memory *memory,
                                const struct cpu_step *steps, int count)
{
    struct failure failure = {0};
    for (int i = 0; i < count; i++) {
        const struct cpu_step *step = &steps[i];
        for (int64_t number = 0; step->loop && number < step->node->loop->times; number++) {
            struct cpu_call call;
            const struct memory inner = enter_step(step->loop, memory, &number, &call);
            const struct cpu_plan *body = step->loop->plan;
            keep_first(&failure, run_steps(runner, &inner, body->steps.items, body->steps.count));
        }
        if (!step->work) {
            if (memory->call->node_done && !step->loop)
                memory->call->node_done(memory->call->user, step->node);
            continue;
        }
        struct job job = {step->work, *memory, runner->scratch, GPUOPS_NO_FAILURE};
        pool_run(runner->pool, workers_for(step->work, runner->worker_count),
                 step->work->task_count, run_task, &job);
        if (job.failure != GPUOPS_NO_FAILURE)
            keep_first(&failure, (struct failure){step->node, job.failure});
    }
    return failure;
}

void cpu_prepare(struct cpu_runner *runner, const struct cpu_call *call)
{
    const struct memory memory = {call, runner->workspace, runner->kept};
    runner->constant_failure =
        run_steps(runner, &memory, runner->plan->steps.items, runner->plan->prepare_count);
    keep_first(&runner->failure, runner->constant_failure);
}

void cpu_run(struct cpu_runner *runner, const struct cpu_call *call)
{
    const struct cpu_plan *plan = runner->plan;
    const struct memory memory = {call, runner->workspace, runner->kept};
    const int count = plan->steps.count - plan->prepare_count;
    keep_first(&runner->failure, runner->constant_failure);
    if (count)
        keep_first(&runner->failure,
                   run_steps(runner, &memory, plan->steps.items + plan->prepare_count, count));
}

const struct node *cpu_take_failure(struct cpu_runner *runner, uint64_t *failure)
{
    const struct node *node = runner->failure.node;
    *failure = node ? runner->failure.code : GPUOPS_NO_FAILURE;
    runner->failure.node = NULL;
    return node;
}
