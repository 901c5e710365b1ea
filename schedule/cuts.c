/* Chooses the value at which a path from a stage to its reader passes through memory. */
#include "schedule/groups.h"

/* An op may end with maps and views after its stage. Its own result is in the order that readers
 * expect, so it is taken if the task reads it and it is no larger. */
static const struct value *finished_result(const struct scheduler *scheduler,
                                           const struct task *task, const struct value *result)
{
    const struct value *best = result;
    for (int i = 0; i < task->nodes.count; i++) {
        const struct node *node = task->nodes.items[i];
        if (node == task->node || node->origin != result->producer->origin)
            continue;
        const struct value *value = node->outputs[0];
        const struct facts *facts = facts_of(scheduler, value);
        if (value->ends_expansion && facts->only_stage == result->producer &&
            value->id > best->id && facts->early == facts_of(scheduler, result)->early &&
            value_bytes(value) <= value_bytes(result) &&
            (task->node || value != task->sinks->value))
            best = value;
    }
    return best;
}

/* The result of the one node that reads `value`, if that needs no other stage and no other size. */
static const struct value *sole_successor(const struct scheduler *scheduler,
                                          const struct value *value)
{
    const struct facts *facts = facts_of(scheduler, value);
    const struct node *node = facts->last_reader;
    if (facts->reader_count != 1 || node->kind != NODE_ELEMENT ||
        facts_of(scheduler, node->outputs[0])->early != facts->early)
        return NULL;
    if (!shapes_equal(&node->outputs[0]->shape, &value->shape))
        return NULL;
    for (int i = 0; i < node->seen.input_count; i++) {
        const struct value *other = node->inputs[i];
        const struct facts *source = facts_of(scheduler, other);
        if (other != value && !source->barrier && (source->staged || source->stage))
            return NULL;
    }
    return node->outputs[0];
}

/* The loads of `value` that the task would make in place of its reads of the group; INT32_MAX if it
 * would still have some of those. */
static int loads_after_cut(struct scheduler *scheduler, const struct task *task,
                           const struct group *group, const struct value *value)
{
    struct task trial = {.node = task->node, .sink_count = task->sink_count};
    trial.sinks = arena_copy(scheduler->arena, task->sinks, task->sink_count, sizeof *task->sinks);
    for (int i = 0; i < task->cuts.count; i++)
        APPEND(scheduler->arena, trial.cuts, task->cuts.items[i]);
    APPEND(scheduler->arena, trial.cuts, ((struct cut){.value = value}));
    trace_task(scheduler, &trial);
    for (int i = 0; i < trial.tiles.count; i++)
        if (group_of_tile(scheduler, trial.tiles.items[i]) == group)
            return INT32_MAX;
    int loads = 0;
    for (int i = 0; i < trial.loads.count; i++)
        loads += trial.loads.items[i]->value == value;
    return loads;
}

/* Whether the group can go on to store the value, each row by itself and with no large load. */
static bool is_within_reach(struct scheduler *scheduler, const struct group *group,
                            const struct value *value)
{
    struct task *store = new_store(scheduler, value, -1);
    trace_store(scheduler, store, NULL);
    bool near = store_would_join(scheduler, store);
    for (int i = 0; i < store->tiles.count; i++)
        near &= group_of_tile(scheduler, store->tiles.items[i]) == group &&
                read_keeps_row(store->tiles.items[i]);
    for (int i = 0; i < store->loads.count; i++)
        near &= value_bytes(store->loads.items[i]->value) <= value_bytes(value) / 8;
    return near;
}

/* A stage that would load `usual` several times, as for a stencil, does better with a later value
 * in which those loads have met. */
static const struct value *after_meeting(struct scheduler *scheduler, const struct task *task,
                                         const struct group *group, const struct value *usual)
{
    const struct value *best = usual;
    int fewest = loads_after_cut(scheduler, task, group, usual);
    if (fewest == 1)
        return usual;
    for (int i = 0; i < task->nodes.count; i++) {
        const struct node *node = task->nodes.items[i];
        const struct value *value = node == task->node ? usual : node->outputs[0];
        if (value->id <= usual->id || value_bytes(value) > value_bytes(usual) ||
            !facts_of(scheduler, value)->staged || facts_of(scheduler, value)->store)
            continue;
        const int loads = loads_after_cut(scheduler, task, group, value);
        const bool better = loads < fewest || (loads == fewest && value->id < best->id);
        if (better && is_within_reach(scheduler, group, value)) {
            best = value;
            fewest = loads;
        }
    }
    return best;
}

const struct value *cut_point(struct scheduler *scheduler, const struct task *task,
                              const struct read *tile)
{
    for (int i = 0; i < task->nodes.count; i++) {
        const struct node *node = task->nodes.items[i];
        const struct task *store =
            node == task->node ? NULL : facts_of(scheduler, node->outputs[0])->store;
        if (store && store != task && store->group == group_of_tile(scheduler, tile))
            return node->outputs[0];
    }
    const struct value *best = finished_result(scheduler, task, tile->value);
    for (const struct value *next = sole_successor(scheduler, best);
         next && !facts_of(scheduler, best)->store; next = sole_successor(scheduler, next)) {
        if (!task->node && (best == task->sinks->value || next == task->sinks->value))
            break;
        if (element_bytes(next) <= element_bytes(best))
            best = next;
    }
    return task->node && !facts_of(scheduler, best)->store
               ? after_meeting(scheduler, task, group_of_tile(scheduler, tile), best)
               : best;
}
