/* Checks a plan without running it. */
#include "tests/support/random_graph.h"

#include "plugin/plan.h"
#include "schedule/groups.h"

struct memory {
    const struct schedule *schedule;
    bool *intact; /* By value: it has been stored, and nothing has been written over it. */
};

static struct argument location_of(const struct memory *memory, const struct value *value)
{
    return facts_of(memory->schedule->scheduler, value)->location;
}

static bool is_passed(const struct launch *launch, struct argument location)
{
    for (int i = 0; i < launch->arguments.count; i++) {
        const struct argument *argument = &launch->arguments.items[i];
        if (argument->kind == ARGUMENT_BUFFER && argument->storage == location.storage &&
            argument->index == location.index && argument->number == location.number)
            return true;
    }
    return false;
}

static void overwrite(struct memory *memory, struct argument location, int64_t bytes)
{
    const struct schedule *schedule = memory->schedule;
    if (location.storage == STORAGE_OUTPUT || !bytes)
        return;
    assert_in_range(location.number + bytes, bytes,
                    location.storage == STORAGE_KEPT ? schedule->kept_bytes
                                                     : schedule->workspace_bytes);
    for (int i = 0; i < schedule->graph->values.count; i++) {
        const struct value *value = schedule->graph->values.items[i];
        const struct argument other = location_of(memory, value);
        if (other.storage == location.storage && other.number < location.number + bytes &&
            location.number < other.number + value_bytes(value))
            memory->intact[i] = false;
    }
}

/* A launch may store before it has finished loading. */
static void replay(struct memory *memory, const struct launch *launch, bool prepare)
{
    const struct group *group = launch->group;
    /* The prepare steps of a whole op that runs later store nothing, and load only constants. */
    const bool ahead = prepare && !group->early;
    for (int i = 0; !ahead && i < group->tasks.count; i++) {
        const struct task *task = group->tasks.items[i];
        const struct value *value = task->node ? NULL : task->sinks->value;
        if (!value || facts_of(memory->schedule->scheduler, value)->store != task)
            continue;
        assert_true(group->whole || is_passed(launch, location_of(memory, value)));
        overwrite(memory, location_of(memory, value), value_bytes(value));
        memory->intact[value->id] = true;
    }
    if (group->whole)
        overwrite(memory, group->whole->scratch, group->whole->scratch_bytes);
    for (int i = 0; i < group->tasks.count; i++)
        for (int j = 0; j < group->tasks.items[i]->loads.count; j++) {
            const struct value *value = group->tasks.items[i]->loads.items[j]->value;
            const struct facts *facts = facts_of(memory->schedule->scheduler, value);
            if (!value->producer || (ahead && !facts->fixed))
                continue;
            assert_true(group->whole ||
                        (is_passed(launch, facts->location) && facts->store->group != group));
            if (!memory->intact[value->id])
                fail_msg("%s loads \"%s\", which is not in memory then", launch->name, value->name);
        }
}

static void assert_buffers_are_disjoint(const struct schedule *schedule)
{
    const int value_count = schedule->graph->values.count;
    struct memory memory = {schedule, test_allocate(value_count * sizeof(bool))};
    for (int i = 0; i < schedule->prepare.count; i++)
        replay(&memory, &schedule->prepare.items[i], true);
    for (int run = 0; run < 2; run++) {
        for (int i = 0; i < value_count; i++)
            memory.intact[i] &=
                location_of(&memory, schedule->graph->values.items[i]).storage == STORAGE_KEPT;
        for (int i = 0; i < schedule->run.count; i++)
            replay(&memory, &schedule->run.items[i], false);
    }
}

/* OpenCL promises 1024 bytes of parameters, and a buffer is two parameters. */
static void assert_launch_fits(const struct schedule *schedule, const struct launch *launch)
{
    const struct kernel *kernel = &schedule->kernels.items[launch->kernel];
    assert_in_range(kernel->threads, 1, schedule->target->max_threads);
    assert_in_range(kernel->shared_bytes, 0, schedule->target->max_shared_bytes);
    int parameter_bytes = 0;
    for (int i = 0; i < launch->arguments.count; i++)
        parameter_bytes += launch->arguments.items[i].kind == ARGUMENT_BUFFER ? 16 : 8;
    assert_in_range(parameter_bytes, 1, 1024);
}

void assert_plan_is_sound(const gpuops_plan *plan, void *unused)
{
    (void)unused;
    const struct schedule *schedule = plan->schedule;
    assert_buffers_are_disjoint(schedule);
    for (int i = 0; i < schedule->prepare.count + schedule->run.count; i++)
        if (nth_launch(schedule, i)->kind == LAUNCH_KERNEL)
            assert_launch_fits(schedule, nth_launch(schedule, i));
    for (gpuops_format format = GPUOPS_EXPLAIN_TEXT; format <= GPUOPS_EXPLAIN_DOT; format++) {
        char *text;
        assert_ok(test_api()->plan_explain(plan, format, &text));
        test_api()->text_release(text);
    }
}
