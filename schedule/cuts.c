/* Chooses the value at which a path from a stage to its reader passes through memory. */
#include "schedule/groups.h"

/* Whether it is a view with which an op puts its own stage's result in order, to be read as such.
 */
static bool finishes_op(const struct scheduler *scheduler, const struct node *view)
{
    const struct value *before = view->inputs[0], *after = view->outputs[0];
    const struct node *reader = facts_of(scheduler, after)->last_reader;
    return view->seen.input_count == 1 && view->origin == before->producer->origin &&
           shape_elements(&after->shape) == shape_elements(&before->shape) &&
           !(reader && reader->kind == NODE_ROW && reader->origin == view->origin);
}

/* The result of the one node that reads `value`, if that needs no other stage and no other size. */
static const struct value *sole_successor(const struct scheduler *scheduler,
                                          const struct value *value)
{
    const struct facts *facts = facts_of(scheduler, value);
    const struct node *node = facts->last_reader;
    if (facts->reader_count != 1 || (node->kind != NODE_ELEMENT && node->kind != NODE_VIEW) ||
        facts_of(scheduler, node->outputs[0])->early != facts->early)
        return NULL;
    if (node->kind == NODE_VIEW)
        return finishes_op(scheduler, node) ? node->outputs[0] : NULL;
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
    const struct value *best = tile->value;
    for (const struct value *next = best; next && !facts_of(scheduler, best)->store;
         next = sole_successor(scheduler, next)) {
        if (!task->node && next == task->sinks->value)
            break;
        if (element_bytes(next) <= element_bytes(best))
            best = next;
    }
    return best;
}
