/* Asks a whole op for its steps, and records them. */
#include "schedule/groups.h"
#include "schedule/packing.h"

#include <inttypes.h>

enum {
    MAX_CLUSTER_GROUPS = 16,
};

static struct whole *whole_of(gpuops_steps *steps)
{
    return (struct whole *)steps;
}

/* Whether listing can go on. If `condition` is false, the op has `fault`. */
static bool require(struct whole *whole, bool condition, const char *fault)
{
    if (whole->status == GPUOPS_OK && !condition)
        whole->status = REFUSE(whole->scheduler->error, whole->node->place, "%s %s",
                               whole->node->op->name, fault);
    return whole->status == GPUOPS_OK;
}

static gpuops_argument point_to(struct whole *whole, const struct argument *location,
                                gpuops_dtype dtype, int64_t offset)
{
    APPEND(whole->scheduler->arena, whole->buffers, location);
    return (gpuops_argument){whole->buffers.count, dtype, offset};
}

/* Adds room for an array to `total`, and points to it. */
static gpuops_argument take(struct whole *whole, const struct argument *location, int64_t *total,
                            gpuops_dtype dtype, int64_t count)
{
    const int64_t offset = *total, most = INT64_C(1) << 56;
    if (require(whole, count >= 0 && count < most && offset < most, "needs too much memory"))
        *total += round_up(greatest(count * dtype_info(dtype)->bytes, 1), PACKING_ALIGNMENT);
    return point_to(whole, location, dtype, offset);
}

gpuops_argument steps_take_scratch(gpuops_steps *steps, gpuops_dtype dtype, int64_t count)
{
    struct whole *whole = whole_of(steps);
    return take(whole, &whole->scratch, &whole->scratch_bytes, dtype, count);
}

gpuops_argument steps_take_state(gpuops_steps *steps, gpuops_dtype dtype, int64_t count)
{
    static const struct argument kept = {ARGUMENT_BUFFER, STORAGE_KEPT, 0, .number = 0};
    struct whole *whole = whole_of(steps);
    return take(whole, &kept, &whole->scheduler->schedule->kept_bytes, dtype, count);
}

gpuops_argument steps_take_status(gpuops_steps *steps)
{
    struct whole *whole = whole_of(steps);
    whole->fallible = true;
    return point_to(whole, &whole->failure, GPUOPS_U64, 0);
}

static void add_argument(struct whole *whole, struct launch *launch, gpuops_argument argument)
{
    if (require(whole, argument.buffer >= 0 && argument.buffer <= whole->buffers.count,
                "passed a pointer that it was not given"))
        APPEND(whole->scheduler->arena, launch->arguments,
               ((struct argument){.kind = argument.buffer ? ARGUMENT_BUFFER : ARGUMENT_NUMBER,
                                  .index = argument.buffer - 1,
                                  .number = argument.value}));
}

/* OpenCL runs everything on one queue, in the order listed. */
static void add_step(struct whole *whole, struct launch launch, const char *what)
{
    const gpuops_steps *steps = &whole->steps;
    if (!require(whole, steps->queue >= 0 && steps->queue < GPUOPS_MAX_QUEUES, "has no such queue"))
        return;
    uint32_t *started = &whole->queues[steps->prepare];
    if (launch.kind == LAUNCH_WAIT)
        *started |= 1U << steps->queue;
    if (!require(whole, !steps->queue || *started >> steps->queue & 1,
                 "must start a side queue with `add_wait`") ||
        (!steps->target->cuda && (launch.kind == LAUNCH_MARK || launch.kind == LAUNCH_WAIT)))
        return;
    launch.name = arena_format(whole->scheduler->arena, "%s: %s", whole->name, what);
    launch.queue = steps->target->cuda ? steps->queue : 0;
    launch.group = whole->group;
    APPEND(whole->scheduler->arena, whole->launches[steps->prepare], launch);
}

static bool device_allows(const gpuops_target *target, const gpuops_launch *launch)
{
    const int cluster = launch->cluster_groups;
    if (cluster && (target->architecture < FIRST_WITH_CLUSTERS || cluster < 0 ||
                    cluster > MAX_CLUSTER_GROUPS || launch->groups % cluster))
        return false;
    return launch->groups > 0 && launch->groups <= INT32_MAX && launch->threads > 0 &&
           launch->threads <= target->max_threads &&
           launch->shared_bytes <= target->max_shared_bytes &&
           (target->cuda || !launch->cooperative);
}

void steps_add_launch(gpuops_steps *steps, const gpuops_launch *launch)
{
    struct whole *whole = whole_of(steps);
    if (!launch->groups ||
        !require(whole, launch->source && launch->function,
                 "gave a launch no source or function") ||
        !require(whole, device_allows(steps->target, launch),
                 "needs a launch that this device cannot make"))
        return;
    struct launch step = {.kind = LAUNCH_KERNEL, .groups = launch->groups};
    whole->status = emit_entry(whole, launch, &step.kernel);
    for (int i = 0; i < launch->argument_count; i++)
        add_argument(whole, &step, launch->arguments[i]);
    add_step(whole, step, launch->function);
}

void steps_add_gemm(gpuops_steps *steps, const gpuops_gemm *gemm)
{
    struct whole *whole = whole_of(steps);
    if (!gemm->rows || !gemm->columns || !gemm->batch ||
        !require(whole, steps->target->cuda, "needs `add_gemm`, which only CUDA has"))
        return;
    struct launch step = {.kind = LAUNCH_GEMM,
                          .gemm = arena_copy(whole->scheduler->arena, gemm, 1, sizeof *gemm)};
    add_argument(whole, &step, gemm->a.data);
    add_argument(whole, &step, gemm->b.data);
    add_argument(whole, &step, gemm->c.data);
    add_step(whole, step, "gemm");
}

int32_t steps_add_mark(gpuops_steps *steps)
{
    struct whole *whole = whole_of(steps);
    const int mark = ++whole->scheduler->schedule->mark_count;
    add_step(whole, (struct launch){.kind = LAUNCH_MARK, .mark = mark}, "mark");
    return mark;
}

void steps_add_wait(gpuops_steps *steps, int32_t mark)
{
    struct whole *whole = whole_of(steps);
    if (mark && require(whole, mark > 0 && mark <= whole->scheduler->schedule->mark_count,
                        "waits for a mark that it has not set"))
        add_step(whole, (struct launch){.kind = LAUNCH_WAIT, .mark = mark}, "wait");
}

void steps_add_repeat(gpuops_steps *steps, int32_t launches, int32_t times,
                      gpuops_argument remaining)
{
    struct whole *whole = whole_of(steps);
    const int listed = whole->launches[steps->prepare].count;
    if (!require(whole, !steps->target->cuda, "needs `add_repeat`, which only OpenCL has") ||
        !require(whole, launches > 0 && launches <= listed && times > 0 && remaining.buffer,
                 "repeats launches that it has not listed, or has no count to look at"))
        return;
    for (int i = listed - launches; i < listed; i++) {
        struct launch *launch = &whole->launches[steps->prepare].items[i];
        require(whole, launch->kind == LAUNCH_KERNEL, "nests its repeats");
        launch->repeated = true;
    }
    struct launch step = {.kind = LAUNCH_UNTIL, .body = launches, .times = times};
    add_argument(whole, &step, remaining);
    add_step(whole, step, "repeat");
    whole->scheduler->schedule->waits = whole->scheduler->schedule->repeats = true;
}

static void join_queues(struct whole *whole, bool prepare)
{
    gpuops_steps *steps = &whole->steps;
    steps->prepare = prepare;
    for (int queue = 1; queue < GPUOPS_MAX_QUEUES; queue++) {
        if (!(whole->queues[prepare] >> queue & 1))
            continue;
        steps->queue = queue;
        const int32_t mark = steps_add_mark(steps);
        steps->queue = 0;
        steps_add_wait(steps, mark);
    }
}

static gpuops_operand describe(struct whole *whole, const gpuops_port *port,
                               const struct value *value)
{
    static const struct argument nowhere = {ARGUMENT_BUFFER, STORAGE_TABLES, 0, .number = 0};
    const gpuops_dtype dtype = port->dtype ? port->dtype : GPUOPS_U8;
    const struct facts *facts = value ? facts_of(whole->scheduler, value) : NULL;
    const bool exists = value && shape_elements(&value->shape);
    gpuops_operand operand = {point_to(whole, exists ? &facts->location : &nowhere, dtype, 0),
                              .constant = value && facts->fixed};
    for (int axis = 0; exists && axis < value->shape.rank; axis++) {
        const int port_axis = port->shape.rank - value->shape.rank + axis;
        if (value->shape.extents[axis] == port->shape.extents[port_axis])
            operand.strides[port_axis] = facts->strides[axis];
    }
    return operand;
}

gpuops_status list_steps(struct whole *whole)
{
    const struct node *node = whole->node;
    struct error *error = whole->scheduler->error;
    whole->name = group_name(whole->scheduler->arena, whole->group);
    whole->scratch.storage = STORAGE_WORKSPACE;
    whole->failure.storage = STORAGE_STATUS;
    whole->steps = (gpuops_steps){.size = sizeof whole->steps, .target = whole->scheduler->target};
    for (int i = 0; i < node->seen.input_count; i++)
        whole->steps.inputs[i] = describe(whole, &node->seen.inputs[i], node->inputs[i]);
    for (int i = 0; i < node->seen.output_count; i++)
        whole->steps.outputs[i] = describe(whole, &node->seen.outputs[i], node->outputs[i]);
    error->status = GPUOPS_OK;
    if (node->op->code->list_steps((gpuops_node *)&node->seen, &whole->steps) != GPUOPS_OK) {
        require(whole, error->status != GPUOPS_OK, "refused the node without saying why");
        return error->status;
    }
    join_queues(whole, true);
    join_queues(whole, false);
    return whole->status;
}
