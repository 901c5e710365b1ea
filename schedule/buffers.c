/* Gives each stored value its place: an output, the workspace, or memory kept between runs. */
#include "schedule/groups.h"
#include "schedule/packing.h"

static bool loads_value(const struct task *task, const struct value *value)
{
    for (int i = 0; i < task->loads.count; i++)
        if (task->loads.items[i]->value == value)
            return true;
    return false;
}

/* The last step that loads what `store` stores, and whether that is in another phase. */
static int last_use(const struct task *store, bool *outlives_phase)
{
    const struct group *group = store->group;
    int last = group->step;
    for (int i = 0; i < group->dependents.count; i++) {
        const struct task *reader = group->dependents.items[i];
        if (loads_value(reader, store->sinks->value)) {
            last = (int)greatest(last, reader->group->step);
            *outlives_phase |= reader->early != store->early;
        }
    }
    return last;
}

void assign_buffers(struct scheduler *scheduler)
{
    const struct typed_graph *graph = scheduler->graph;
    struct schedule *schedule = scheduler->schedule;
    LIST(struct packed_item) items = {0};
    LIST(struct argument *) locations = {0};
    for (int i = 0; i < graph->values.count; i++) {
        const struct value *value = graph->values.items[i];
        struct facts *facts = facts_of(scheduler, value);
        const struct task *store = facts->store;
        if (!value->producer) {
            facts->location =
                (struct argument){ARGUMENT_BUFFER, STORAGE_INPUT, value->port, .number = 0};
        } else if (store && store->output >= 0) {
            facts->location =
                (struct argument){ARGUMENT_BUFFER, STORAGE_OUTPUT, store->output, .number = 0};
        } else if (store) {
            bool kept = false;
            const struct packed_item item = {value_bytes(value), store->group->step,
                                             last_use(store, &kept), 0};
            facts->location.storage = kept ? STORAGE_KEPT : STORAGE_WORKSPACE;
            if (kept) {
                facts->location.number = schedule->kept_bytes;
                schedule->kept_bytes += round_up(item.bytes, PACKING_ALIGNMENT);
            } else {
                APPEND(scheduler->arena, items, item);
                APPEND(scheduler->arena, locations, &facts->location);
            }
        }
    }
    for (int i = 0; i < scheduler->groups.count; i++) {
        struct whole *whole = scheduler->groups.items[i]->whole;
        if (whole && whole->scratch_bytes) {
            APPEND(scheduler->arena, items, ((struct packed_item){whole->scratch_bytes, i, i, 0}));
            APPEND(scheduler->arena, locations, &whole->scratch);
        }
    }
    schedule->workspace_bytes = pack_items(scheduler->arena, items.items, items.count);
    for (int i = 0; i < items.count; i++)
        locations.items[i]->number = items.items[i].offset;
}
