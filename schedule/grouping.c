/* Puts tasks in groups, in the graph's order. A task joins the groups of the stages that it reads.
 * Where it cannot, a value on the way is cut: stored by the one kernel and loaded by the other. */
#include "schedule/groups.h"

#include <inttypes.h>

enum { MAX_TASKS = 32, MAX_STAGES = 12, MAX_BUFFERS = 48 };

static gpuops_status place_task(struct scheduler *scheduler, struct task *task);

/* A group that a task would make together with others, before it is accepted. */
struct proposal {
    struct group merged;
    LIST(struct group *) members;
};

static void propose_member(struct scheduler *scheduler, struct proposal *proposal,
                           struct group *group)
{
    for (int i = 0; i < proposal->members.count; i++)
        if (proposal->members.items[i] == group)
            return;
    APPEND(scheduler->arena, proposal->members, group);
    for (int i = 0; i < group->tasks.count; i++)
        APPEND(scheduler->arena, proposal->merged.tasks, group->tasks.items[i]);
    proposal->merged.has_stage |= group->has_stage;
    proposal->merged.row_count = group->row_count;
}

static void propose_task(struct scheduler *scheduler, struct proposal *proposal, struct task *task)
{
    APPEND(scheduler->arena, proposal->merged.tasks, task);
    proposal->merged.early = task->early;
    if (task->node) {
        proposal->merged.has_stage = true;
        proposal->merged.row_count = gpuops_row_count(task->node->seen.outputs);
    }
}

static bool is_too_large(const struct scheduler *scheduler, const struct group *group)
{
    int stages = 0, buffers = 0;
    for (int i = 0; i < group->tasks.count; i++) {
        stages += group->tasks.items[i]->node != NULL;
        buffers += group->tasks.items[i]->loads.count + 1;
    }
    return group->tasks.count > MAX_TASKS ||
           stages > least(graph_tuning(scheduler->graph, "most_stages", MAX_STAGES), MAX_STAGES) ||
           buffers > MAX_BUFFERS;
}

/* NULL if the proposal can be one kernel. Else why not, and the member to leave out. */
static const char *objection_to(struct scheduler *scheduler, struct proposal *proposal,
                                struct group **member)
{
    for (int i = 0; i < proposal->members.count; i++) {
        *member = proposal->members.items[i];
        if (group_feeds(scheduler, *member, &proposal->merged))
            return "another launch must run in between";
    }
    *member = proposal->members.count ? proposal->members.items[0] : NULL;
    if (*member && is_too_large(scheduler, &proposal->merged))
        return "the kernel would have too many steps";
    return proposal->merged.has_stage ? tile_rows(scheduler, &proposal->merged) : NULL;
}

static void accept(struct scheduler *scheduler, const struct proposal *proposal, struct task *task)
{
    struct group *group = NEW(scheduler->arena, struct group);
    if (proposal->members.count)
        group = proposal->members.items[0];
    else
        APPEND(scheduler->arena, scheduler->groups, group);
    struct group merged = proposal->merged;
    merged.dependents = group->dependents;
    for (int i = 1; i < proposal->members.count; i++) {
        struct group *member = proposal->members.items[i];
        for (int j = 0; j < member->dependents.count; j++)
            APPEND(scheduler->arena, merged.dependents, member->dependents.items[j]);
        *member = (struct group){0};
    }
    *group = merged;
    for (int i = 0; i < group->tasks.count; i++)
        group->tasks.items[i]->group = group;
    for (int i = 0; i < task->loads.count; i++) {
        const struct value *value = task->loads.items[i]->value;
        struct facts *facts = facts_of(scheduler, value);
        facts->last_loader = task;
        if (value->producer)
            APPEND(scheduler->arena, facts->store->group->dependents, task);
    }
}

/* ---- Tasks that read no stage. ---- */

/* Whether the two would share a load of something that differs from row to row. */
static bool share_a_row(const struct task *task, const struct task *other)
{
    for (int i = 0; i < task->loads.count; i++)
        for (int j = 0; j < other->loads.count; j++) {
            const struct read *load = task->loads.items[i];
            if (load == other->loads.items[j] && load->address &&
                (other->group->row_count == 1 ||
                 load->address->variables & VARIABLE_BIT(VARIABLE_ROW)))
                return true;
        }
    return false;
}

/* Gives a store the frame of a sink of its shape, if `other` has one. */
static bool borrow_frame(struct scheduler *scheduler, struct task *store, const struct task *other)
{
    for (int i = 0; i < other->sink_count; i++)
        if (other->sinks[i].value && shapes_equal(&other->sinks[i].shape, &store->sinks->shape)) {
            trace_store(scheduler, store, &other->sinks[i].frame);
            return true;
        }
    return false;
}

static bool join_neighbour(struct scheduler *scheduler, struct task *task, const struct task *other)
{
    if (!other || other->early != task->early)
        return false;
    if (task->node ? !other->group->has_stage || !share_a_row(task, other) ||
                         other->group->row_count != gpuops_row_count(task->node->seen.outputs)
                   : !borrow_frame(scheduler, task, other))
        return false;
    struct proposal proposal = {0};
    struct group *member;
    propose_member(scheduler, &proposal, other->group);
    propose_task(scheduler, &proposal, task);
    if (objection_to(scheduler, &proposal, &member))
        return false;
    accept(scheduler, &proposal, task);
    return true;
}

/* Joins a kernel that loads the same tensor, or the last one if that has a store's shape. */
static gpuops_status place_unattached(struct scheduler *scheduler, struct task *task)
{
    for (int i = 0; scheduler->fuse && i < task->loads.count; i++)
        if (join_neighbour(scheduler, task,
                           facts_of(scheduler, task->loads.items[i]->value)->last_loader))
            return GPUOPS_OK;
    const struct group *last =
        scheduler->groups.count ? scheduler->groups.items[scheduler->groups.count - 1] : NULL;
    if (scheduler->fuse && last && last->tasks.count && !last->has_stage &&
        join_neighbour(scheduler, task, last->tasks.items[0]))
        return GPUOPS_OK;
    if (!task->node)
        trace_store(scheduler, task, NULL);
    struct proposal proposal = {0};
    struct group *member;
    propose_task(scheduler, &proposal, task);
    const char *objection = objection_to(scheduler, &proposal, &member);
    if (objection && task->node)
        return REFUSE(scheduler->error, task->node->place,
                      "a row of %" PRId64 " elements does not fit this device: %s",
                      gpuops_row_length(task->node->seen.outputs), objection);
    accept(scheduler, &proposal, task);
    return GPUOPS_OK;
}

/* ---- Cuts. ---- */

static gpuops_status store_value(struct scheduler *scheduler, const struct value *value, int output)
{
    struct facts *facts = facts_of(scheduler, value);
    struct task *store = new_store(scheduler, value, output);
    if (value->producer && !facts->store && store->early == facts->early) {
        facts->store = store;
        if (output >= 0)
            terminal_strides(&scheduler->graph->outputs.items[output], facts->strides);
    }
    return place_task(scheduler, store);
}

static gpuops_status cut(struct scheduler *scheduler, struct task *task, const struct read *tile,
                         const char *reason)
{
    const struct value *value = cut_point(scheduler, task, tile);
    APPEND(scheduler->arena, task->cuts, ((struct cut){value, reason}));
    return facts_of(scheduler, value)->store ? GPUOPS_OK : store_value(scheduler, value, -1);
}

/* ---- Tasks that read stages. ---- */

/* Gives a store the frame in which the latest stage that it reads is in the same row. */
static const char *fit_frame(struct scheduler *scheduler, struct task *store,
                             const struct read **tile)
{
    *tile = store->tiles.items[0];
    for (int i = 1; i < store->tiles.count; i++)
        if (store->tiles.items[i]->value->id > (*tile)->value->id)
            *tile = store->tiles.items[i];
    struct frame frame;
    if (!solve_frame(&scheduler->algebra, &store->sinks->shape, (*tile)->row,
                     group_of_tile(scheduler, *tile)->row_count, &frame))
        return "its view mixes or repeats rows";
    trace_store(scheduler, store, &frame);
    return NULL;
}

/* Joins the groups of the task's tiles, unless it is a trial; or says which tile to cut and why. */
static const char *join_stages(struct scheduler *scheduler, struct task *task, bool trial,
                               const struct read **tile)
{
    const char *objection = task->node ? NULL : fit_frame(scheduler, task, tile);
    if (objection)
        return objection;
    const int64_t row_count = task->node ? gpuops_row_count(task->node->seen.outputs)
                                         : group_of_tile(scheduler, *tile)->row_count;
    struct proposal proposal = {0};
    for (int i = 0; i < task->tiles.count; i++) {
        *tile = task->tiles.items[i];
        struct group *group = group_of_tile(scheduler, *tile);
        if (group->early != task->early)
            return "it is computed once, in the prepare steps";
        if (group->row_count != row_count || !rows_to_share(&scheduler->algebra, *tile, row_count))
            return "its reader needs other rows than the ones that it is made in";
        propose_member(scheduler, &proposal, group);
    }
    propose_task(scheduler, &proposal, task);
    /* A stage's own result has nowhere else to be stored from. */
    struct group *member = NULL;
    if (task->node || task->sinks->read->kind != READ_TILE ||
        facts_of(scheduler, task->sinks->read->value)->store != task)
        objection = objection_to(scheduler, &proposal, &member);
    if (!objection && !trial)
        accept(scheduler, &proposal, task);
    for (int i = 0; objection && i < task->tiles.count; i++)
        if (group_of_tile(scheduler, task->tiles.items[i]) == member)
            *tile = task->tiles.items[i];
    return objection;
}

bool store_would_join(struct scheduler *scheduler, struct task *store)
{
    const struct read *tile = NULL;
    return store->tiles.count && !join_stages(scheduler, store, true, &tile);
}

static gpuops_status place_task(struct scheduler *scheduler, struct task *task)
{
    for (;;) {
        if (task->node)
            trace_task(scheduler, task);
        else
            trace_store(scheduler, task, NULL);
        if (!task->tiles.count)
            return place_unattached(scheduler, task);
        const struct read *tile = NULL;
        const char *objection = join_stages(scheduler, task, false, &tile);
        if (!objection)
            return GPUOPS_OK;
        TRY(cut(scheduler, task, tile, objection));
    }
}

/* ---- The pass. ---- */

/* Outputs that need no stage wait until the end, when all the kernels that they might join exist.
 */
static bool can_wait(const struct scheduler *scheduler, const struct value *value)
{
    const struct facts *facts = facts_of(scheduler, value);
    return facts->early || !(facts->barrier || facts->staged || facts->stage);
}

static gpuops_status place_node(struct scheduler *scheduler, const struct node *node,
                                const int *first_output)
{
    if (node->whole) {
        place_whole(scheduler, node, first_output);
        return GPUOPS_OK;
    }
    if (node->kind == NODE_ROW && gpuops_row_count(node->seen.outputs))
        TRY(place_task(scheduler, new_stage(scheduler, node)));
    for (int i = 0; i < node->seen.output_count; i++) {
        const struct value *value = node->outputs[i];
        if (!value || !shape_elements(&value->shape))
            continue;
        const struct facts *facts = facts_of(scheduler, value);
        const int output = first_output[value->id] - 1;
        if (node->seen.outputs[i].common)
            place_own_store(scheduler, facts->stage->group, value, output);
        else if (output >= 0 && !can_wait(scheduler, value) &&
                 (!facts->packed ||
                  terminal_is_row_major(&scheduler->graph->outputs.items[output])))
            TRY(store_value(scheduler, value, output));
        else if (facts->barrier)
            TRY(store_value(scheduler, value, -1));
    }
    return GPUOPS_OK;
}

gpuops_status group_tasks(struct scheduler *scheduler)
{
    const struct typed_graph *graph = scheduler->graph;
    int *first_output = NEW_ARRAY(scheduler->arena, int, graph->values.count); /* From 1. */
    for (int i = graph->outputs.count - 1; i >= 0; i--)
        first_output[graph->outputs.items[i].value->id] = i + 1;
    for (int i = 0; i < graph->nodes.count; i++)
        TRY(place_node(scheduler, graph->nodes.items[i], first_output));
    for (int i = 0; i < graph->outputs.count; i++) {
        const struct value *value = graph->outputs.items[i].value;
        const struct task *store = facts_of(scheduler, value)->store;
        if (shape_elements(&value->shape) && !(store && store->output == i))
            TRY(store_value(scheduler, value, i));
    }
    return GPUOPS_OK;
}
