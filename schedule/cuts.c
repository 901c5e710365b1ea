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

const struct value *cut_point(const struct scheduler *scheduler, const struct task *task,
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
    for (const struct value *next = best; next && !facts_of(scheduler, best)->store;
         next = sole_successor(scheduler, next)) {
        if (!task->node && next == task->sinks->value)
            break;
        if (element_bytes(next) <= element_bytes(best))
            best = next;
    }
    return best;
}
