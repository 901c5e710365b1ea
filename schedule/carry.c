/* Whether a kernel can carry a loop's state in its registers: it can if each row reads only those
 * elements of the state that the same row writes. */
#include "schedule/groups.h"

const struct task *state_store(const struct scheduler *scheduler, const struct group *group,
                               const struct value *value)
{
    if (value->producer || value->port >= scheduler->graph->owner->loop->carry_count)
        return NULL;
    for (int i = 0; i < group->tasks.count; i++)
        if (!group->tasks.items[i]->node && group->tasks.items[i]->output == value->port)
            return group->tasks.items[i];
    return NULL;
}

/* Whether 0 <= x < length wherever the guard holds. */
static bool stays_within(struct algebra *algebra, const struct index *x, const struct guard *guard,
                         int64_t length)
{
    for (; guard; guard = guard->outer) {
        const struct index *rest = index_add(algebra, x, guard->value, -1);
        if (rest->low >= 0 && rest->high + guard->bound <= length)
            return true;
    }
    return x->low >= 0 && x->high < length;
}

const struct index *state_position(struct scheduler *scheduler, const struct task *store,
                                   const struct read *load)
{
    struct algebra *algebra = &scheduler->algebra;
    const int64_t length = store->sinks->frame.length;
    const struct index *written = store_address(scheduler, store);
    const struct index *position = index_variable(algebra, VARIABLE_POSITION, length);
    if (!load->address || load->address == written)
        return load->address ? position : NULL;
    const struct substitution first = {.of[VARIABLE_POSITION] = index_constant(algebra, 0)};
    const struct index *start = index_substitute(algebra, written, &first);
    const int64_t stride = greatest(address_step(written, VARIABLE_POSITION), 1);
    const struct index *wanted =
        index_quotient(algebra, index_add(algebra, load->address, start, -1), stride);
    const bool in_row = index_add(algebra, start, position, stride) == written &&
                        index_add(algebra, start, wanted, stride) == load->address;
    /* Where the last row is ragged, its guard is the load's too. */
    return in_row && stays_within(algebra, wanted, load->guard, length) ? wanted : NULL;
}

static bool keeps_to_its_rows(struct scheduler *scheduler, const struct group *group,
                              const struct task *task)
{
    const struct tiling *tiling = &group->tiling;
    if (task->by_node || (task->node ? task->stage.ordered : task->output < 0))
        return false;
    for (int i = 0; i < task->loads.count; i++) {
        const struct read *load = task->loads.items[i];
        const struct task *store = state_store(scheduler, group, load->value);
        if (!store)
            continue;
        const int64_t exchange_bytes =
            tiling->rows * store->sinks->frame.length * element_bytes(load->value);
        if (!state_position(scheduler, store, load) ||
            tiling->teams * round_up(exchange_bytes, VECTOR_BYTES) + VECTOR_BYTES >
                scheduler->target->max_shared_bytes)
            return false;
    }
    return true;
}

const struct group *find_looping_group(struct scheduler *scheduler)
{
    const int count = scheduler->groups.count;
    const struct group *group = count ? scheduler->groups.items[count - 1] : NULL;
    if (!group || !scheduler->fuse || group->whole || group->tiling.cluster.groups ||
        group->tiling.period || (count > 1 && !scheduler->groups.items[count - 2]->early))
        return NULL;
    for (int i = 0; i < group->tasks.count; i++)
        if (!keeps_to_its_rows(scheduler, group, group->tasks.items[i]))
            return NULL;
    return group;
}
