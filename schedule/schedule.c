/* Runs the scheduler's passes. */
#include "schedule/groups.h"

static void start_facts(struct scheduler *scheduler)
{
    const struct typed_graph *graph = scheduler->graph;
    scheduler->facts = NEW_ARRAY(scheduler->arena, struct facts, graph->values.count);
    for (int i = 0; i < graph->values.count; i++)
        shape_row_major_strides(&graph->values.items[i]->shape, scheduler->facts[i].strides);
    for (int i = 0; i < graph->inputs.count; i++)
        terminal_strides(&graph->inputs.items[i],
                         facts_of(scheduler, graph->inputs.items[i].value)->strides);
}

static gpuops_status tile_groups(struct scheduler *scheduler)
{
    for (int i = 0; i < scheduler->groups.count; i++) {
        struct group *group = scheduler->groups.items[i];
        const char *objection = NULL;
        if (group->whole)
            TRY((group->whole->node->loop ? plan_loop : list_steps)(group->whole));
        else if (group->has_stage)
            objection = tile_rows(scheduler, group);
        else
            tile_elements(scheduler, group);
        /* A stage's own store joins unasked, and may have changed the tilings that suit. */
        group->may_spill = objection;
        if (objection)
            objection = tile_rows(scheduler, group);
        if (objection)
            return REFUSE(scheduler->error, scheduler->graph->name,
                          "a kernel does not fit this device: %s", objection);
    }
    return GPUOPS_OK;
}

int number_kernel(struct scheduler *scheduler, const struct kernel *kernel)
{
    struct schedule *schedule = scheduler->schedule;
    int *number = table_find_name(&scheduler->kernel_numbers, kernel->source);
    if (!number) {
        number = arena_copy(scheduler->arena, &schedule->kernels.count, 1, sizeof *number);
        table_put_name(scheduler->arena, &scheduler->kernel_numbers, kernel->source, number);
        APPEND(scheduler->arena, schedule->kernels, *kernel);
        schedule->kernels.items[*number].source =
            arena_format(scheduler->arena, "%s", kernel->source);
    }
    return *number;
}

gpuops_status plan_groups(struct scheduler *scheduler)
{
    graph_outline(scheduler->graph, scheduler->fuse);
    start_facts(scheduler);
    place_barriers(scheduler);
    TRY(group_tasks(scheduler));
    order_groups(scheduler);
    TRY(tile_groups(scheduler));
    assign_buffers(scheduler);
    return GPUOPS_OK;
}

gpuops_status emit_groups(struct scheduler *scheduler)
{
    struct schedule *schedule = scheduler->schedule;
    for (int i = 0; i < scheduler->groups.count; i++) {
        const struct group *group = scheduler->groups.items[i];
        if (group->whole && group->whole->body)
            TRY(emit_loop(group->whole));
        else if (group->whole)
            emit_whole(group->whole);
        if (group->whole)
            continue;
        struct kernel kernel = {0};
        struct launch launch = {.group = group, .name = group_name(scheduler->arena, group)};
        TRY(emit_launch(scheduler, group, &kernel, &launch));
        launch.kernel = number_kernel(scheduler, &kernel);
        if (group->early)
            APPEND(scheduler->arena, schedule->prepare, launch);
        else
            APPEND(scheduler->arena, schedule->run, launch);
    }
    schedule->tables = scheduler->tables.characters;
    schedule->table_bytes = (int64_t)scheduler->tables.length;
    return GPUOPS_OK;
}

gpuops_status schedule_build(struct typed_graph *graph, const gpuops_target *target,
                             const gpuops_module *library, bool fuse, struct schedule **schedule,
                             struct error *error)
{
    TRY(graph_lower(graph, target, error));
    *schedule = NEW(graph->arena, struct schedule);
    struct scheduler *scheduler = NEW(graph->arena, struct scheduler);
    *scheduler = (struct scheduler){.arena = graph->arena,
                                    .error = error,
                                    .graph = graph,
                                    .target = arena_copy(graph->arena, target, 1, sizeof *target),
                                    .library = library,
                                    .fuse = fuse,
                                    .algebra.arena = graph->arena,
                                    .schedule = *schedule,
                                    .draft.arena = graph->arena,
                                    .tables.arena = graph->arena};
    **schedule =
        (struct schedule){.graph = graph, .target = scheduler->target, .scheduler = scheduler};
    TRY(plan_groups(scheduler));
    return emit_groups(scheduler);
}
