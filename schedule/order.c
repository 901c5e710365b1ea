/* The order that loads and stores put on groups. */
#include "schedule/groups.h"

bool group_feeds(struct scheduler *scheduler, struct group *from, const struct group *to)
{
    LIST(struct group *) reached = {0};
    const int visit = ++scheduler->visits;
    from->visit = visit;
    APPEND(scheduler->arena, reached, from);
    for (int i = 0; i < reached.count; i++)
        for (int j = 0; j < reached.items[i]->dependents.count; j++) {
            struct group *next = reached.items[i]->dependents.items[j]->group;
            if (next->visit != visit)
                APPEND(scheduler->arena, reached, next);
            next->visit = visit;
        }
    for (int i = 0; i < to->tasks.count; i++)
        for (int j = 0; j < to->tasks.items[i]->loads.count; j++) {
            const struct value *loaded = to->tasks.items[i]->loads.items[j]->value;
            if (loaded->producer && facts_of(scheduler, loaded)->store->group->visit == visit)
                return true;
        }
    return false;
}

static bool stores_anything(const struct group *group)
{
    for (int i = 0; i < group->tasks.count; i++)
        if (!group->tasks.items[i]->node)
            return true;
    return false;
}

/* Takes the group that became ready last, so that a value is used soon after it is stored. */
static void order_phase(struct scheduler *scheduler, struct group **groups, int count, bool early)
{
    LIST(struct group *) ready = {0};
    for (int i = count - 1; i >= 0; i--)
        if (groups[i]->early == early && !groups[i]->visit)
            APPEND(scheduler->arena, ready, groups[i]);
    while (ready.count) {
        struct group *group = ready.items[--ready.count];
        group->step = scheduler->groups.count;
        group->scheduler = scheduler;
        if (stores_anything(group))
            APPEND(scheduler->arena, scheduler->groups, group);
        for (int i = group->dependents.count - 1; i >= 0; i--) {
            struct group *next = group->dependents.items[i]->group;
            if (!--next->visit && next->early == early)
                APPEND(scheduler->arena, ready, next);
        }
    }
}

void order_groups(struct scheduler *scheduler)
{
    const int count = scheduler->groups.count;
    struct group **groups =
        arena_copy(scheduler->arena, scheduler->groups.items, (size_t)count, sizeof(void *));
    scheduler->groups.count = 0;
    /* From here `visit` counts the loads that a group still waits for. */
    for (int i = 0; i < count; i++)
        groups[i]->visit = 0;
    for (int i = 0; i < count; i++)
        for (int j = 0; j < groups[i]->dependents.count; j++)
            groups[i]->dependents.items[j]->group->visit++;
    order_phase(scheduler, groups, count, true);
    order_phase(scheduler, groups, count, false);
}
