/* Puts a whole node in a group of its own, and later its steps in the schedule. */
#include "schedule/groups.h"

static struct task *load_inputs(struct scheduler *scheduler, const struct node *node,
                                struct group *group)
{
    struct task *task = NEW(scheduler->arena, struct task);
    *task = (struct task){.node = node, .output = -1, .early = group->early, .group = group};
    APPEND(scheduler->arena, task->nodes, node);
    for (int i = 0; i < node->seen.input_count; i++) {
        const struct value *value = node->inputs[i];
        if (!value || !shape_elements(&value->shape))
            continue;
        struct read *load = NEW(scheduler->arena, struct read);
        *load = (struct read){.kind = READ_MEMORY, .value = value};
        APPEND(scheduler->arena, task->loads, load);
        if (value->producer)
            APPEND(scheduler->arena, facts_of(scheduler, value)->store->group->dependents, task);
    }
    return task;
}

void place_own_store(struct scheduler *scheduler, struct group *group, const struct value *value,
                     int output)
{
    const bool direct = output >= 0 && !group->early &&
                        terminal_is_row_major(&scheduler->graph->outputs.items[output]);
    struct task *store = new_store(scheduler, value, direct ? output : -1);
    store->group = group;
    store->by_node = true;
    facts_of(scheduler, value)->store = store;
    APPEND(scheduler->arena, group->tasks, store);
}

void place_whole(struct scheduler *scheduler, const struct node *node, const int *first_output)
{
    struct group *group = NEW(scheduler->arena, struct group);
    group->has_stage = true;
    group->whole = NEW(scheduler->arena, struct whole);
    *group->whole = (struct whole){.scheduler = scheduler, .node = node, .group = group};
    for (int i = 0; i < node->seen.output_count; i++)
        group->early |= node->outputs[i] && facts_of(scheduler, node->outputs[i])->early;
    APPEND(scheduler->arena, group->tasks, load_inputs(scheduler, node, group));
    for (int i = 0; i < node->seen.output_count; i++) {
        const struct value *value = node->outputs[i];
        if (!value || !shape_elements(&value->shape))
            continue;
        place_own_store(scheduler, group, value, first_output[value->id] - 1);
    }
    APPEND(scheduler->arena, scheduler->groups, group);
}

static struct launch with_locations(const struct whole *whole, struct launch launch)
{
    for (int i = 0; i < launch.arguments.count; i++) {
        struct argument *argument = &launch.arguments.items[i];
        if (argument->kind != ARGUMENT_BUFFER)
            continue;
        const int64_t offset = argument->number;
        *argument = *whole->buffers.items[argument->index];
        argument->number += offset;
    }
    return launch;
}

void emit_whole(struct whole *whole)
{
    struct arena *arena = whole->scheduler->arena;
    struct schedule *schedule = whole->scheduler->schedule;
    if (whole->fallible) {
        whole->failure.number = schedule->fallible.count * (int64_t)sizeof(uint64_t);
        APPEND(arena, schedule->fallible, whole->node);
    }
    for (int prepare = 1; prepare >= 0; prepare--)
        for (int i = 0; i < whole->launches[prepare].count; i++) {
            const struct launch launch = with_locations(whole, whole->launches[prepare].items[i]);
            if (prepare || whole->group->early)
                APPEND(arena, schedule->prepare, launch);
            else
                APPEND(arena, schedule->run, launch);
        }
}
