/* What a group moves to and from memory, and in which direction it walks through it. */
#include "schedule/groups.h"

#include <stdlib.h>

enum { CACHED_BYTES = 65536 }; /* That stay in a multiprocessor's cache. */

const struct index *launch_address(struct scheduler *scheduler, const struct tiling *tiling,
                                   const struct index *address)
{
    const struct substitution order = {.of[VARIABLE_ROW] = tiling->row_order};
    return tiling->row_order ? index_substitute(&scheduler->algebra, address, &order) : address;
}

struct accesses list_accesses(struct scheduler *scheduler, const struct group *group)
{
    struct accesses accesses = {0};
    for (int i = 0; i < group->tasks.count; i++) {
        const struct task *task = group->tasks.items[i];
        if (!task->node && !task->by_node)
            APPEND(scheduler->arena, accesses,
                   ((struct access){task->sinks->value, store_address(scheduler, task), false}));
        for (int j = 0; j < task->loads.count; j++) {
            const struct read *load = task->loads.items[j];
            if (load->address)
                APPEND(scheduler->arena, accesses,
                       ((struct access){load->value, load->address, false}));
        }
    }
    int64_t most_bytes = 0;
    for (int i = 0; i < accesses.count; i++)
        most_bytes = greatest(most_bytes, value_bytes(accesses.items[i].value));
    /* A small tensor counts too if a warp would read it a sector to a thread, over and over. */
    for (int i = 0; i < accesses.count; i++)
        accesses.items[i].major = value_bytes(accesses.items[i].value) >= most_bytes / 8 ||
                                  (address_is_across(accesses.items[i].address) &&
                                   value_bytes(accesses.items[i].value) > CACHED_BYTES);
    return accesses;
}

/* The least of a few steps, since one may fall on an edge or a wrap. */
int64_t address_step(const struct index *address, enum variable variable)
{
    int64_t values[VARIABLE_COUNT] = {0}, shortest = 0;
    for (int sample = 0; sample < 4; sample++) {
        const int64_t before = index_evaluate(address, values);
        values[variable]++;
        const int64_t step = llabs(index_evaluate(address, values) - before);
        if (step && (!shortest || step < shortest))
            shortest = step;
    }
    return shortest;
}

bool address_is_across(const struct index *address)
{
    const int64_t row_step = address_step(address, VARIABLE_ROW);
    return row_step && row_step < address_step(address, VARIABLE_POSITION);
}

static bool loaded_before(const struct group *group, int task, int load)
{
    const struct value *value = group->tasks.items[task]->loads.items[load]->value;
    for (int i = 0; i <= task; i++)
        for (int j = 0; j < (i < task ? group->tasks.items[i]->loads.count : load); j++)
            if (group->tasks.items[i]->loads.items[j]->value == value)
                return true;
    return false;
}

int64_t group_bytes(const struct group *group)
{
    int64_t bytes = 0;
    for (int i = 0; i < group->tasks.count; i++) {
        const struct task *task = group->tasks.items[i];
        if (!task->node)
            bytes += value_bytes(task->sinks->value);
        for (int j = 0; j < task->loads.count; j++)
            if (!loaded_before(group, i, j))
                bytes += value_bytes(task->loads.items[j]->value);
    }
    return bytes;
}
