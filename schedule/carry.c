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

static int64_t last_position(const struct index *x)
{
    int64_t last = 0;
    for (int i = 0; i < x->term_count; i++) {
        const struct atom *atom = x->terms[i].atom;
        last =
            greatest(last, atom->kind == ATOM_VARIABLE ? atom->high : last_position(atom->operand));
    }
    return last;
}

/* What does not depend on the position alone is taken to hold. */
static bool may_hold(struct algebra *algebra, const struct guard *guard,
                     const struct substitution *known, const int64_t *values)
{
    for (; guard; guard = guard->outer) {
        const struct index *value = index_substitute(algebra, guard->value, known);
        if (value->variables == VARIABLE_BIT(VARIABLE_POSITION) &&
            (uint64_t)index_evaluate(value, values) >= (uint64_t)guard->bound)
            return false;
    }
    return true;
}

/* Whether 0 <= x < length wherever the guard holds. */
static bool stays_within(struct algebra *algebra, const struct index *x, const struct guard *guard,
                         const struct substitution *known, int64_t length)
{
    if (x->low >= 0 && x->high < length)
        return true;
    if (x->variables != VARIABLE_BIT(VARIABLE_POSITION))
        return false;
    int64_t values[VARIABLE_COUNT] = {0};
    for (int64_t last = last_position(x); values[VARIABLE_POSITION] <= last;
         values[VARIABLE_POSITION]++)
        if ((uint64_t)index_evaluate(x, values) >= (uint64_t)length &&
            may_hold(algebra, guard, known, values))
            return false;
    return true;
}

const struct index *state_position(struct scheduler *scheduler, const struct task *store,
                                   const struct read *load)
{
    struct algebra *algebra = &scheduler->algebra;
    const int64_t length = store->sinks->frame.length;
    const struct index *position = index_variable(algebra, VARIABLE_POSITION, length);
    if (!load->address || load->address == store_address(scheduler, store))
        return load->address ? position : NULL;
    const struct index *zero = index_constant(algebra, 0);
    const struct substitution known = {.of[VARIABLE_ROW] =
                                           store->group->row_count == 1 ? zero : NULL};
    const struct index *read = index_substitute(algebra, load->address, &known);
    const struct index *written =
        index_substitute(algebra, store_address(scheduler, store), &known);
    const struct index *start =
        index_substitute(algebra, written, &(struct substitution){.of[VARIABLE_POSITION] = zero});
    const int64_t stride = greatest(address_step(written, VARIABLE_POSITION), 1);
    const struct index *wanted =
        index_quotient(algebra, index_add(algebra, read, start, -1), stride);
    const bool in_row = index_add(algebra, start, position, stride) == written &&
                        index_add(algebra, start, wanted, stride) == read;
    return in_row && stays_within(algebra, wanted, load->guard, &known, length) ? wanted : NULL;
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
