/* A `repeat` is a whole node whose body has a scheduler of its own. If that makes one kernel which
 * can carry the state itself, it is launched once. Otherwise its launches are made once a step, and
 * each carried tensor goes back and forth between the loop's result and a spare. */
#include "schedule/groups.h"
#include "schedule/packing.h"

#include <math.h>

/* The two share their kernels and tables. */
static void hand_over(struct scheduler *to, const struct scheduler *from)
{
    to->kernel_numbers = from->kernel_numbers;
    to->draft = from->draft;
    to->tables = from->tables;
    to->table_offsets = from->table_offsets;
}

gpuops_status plan_loop(struct whole *whole)
{
    struct scheduler *outer = whole->scheduler;
    const struct node *node = whole->node;
    const struct loop *loop = node->loop;
    for (int i = loop->carry_count; i < node->seen.input_count; i++)
        loop->body->inputs.items[i].constant = facts_of(outer, node->inputs[i])->fixed;
    struct scheduler *body = whole->body = NEW(outer->arena, struct scheduler);
    *body = (struct scheduler){outer->arena,
                               outer->error,
                               loop->body,
                               outer->target,
                               outer->library,
                               outer->fuse,
                               .algebra.arena = outer->arena,
                               .schedule = outer->schedule};
    hand_over(body, outer);
    TRY(plan_groups(body));
    hand_over(outer, body);
    body->looping = find_looping_group(body);

    whole->scratch.storage = STORAGE_WORKSPACE;
    whole->scratch_bytes = round_up(outer->schedule->workspace_bytes, PACKING_ALIGNMENT);
    whole->spares = NEW_ARRAY(outer->arena, int64_t, loop->carry_count);
    for (int i = 0; !body->looping && loop->times > 1 && i < loop->carry_count; i++) {
        whole->spares[i] = whole->scratch_bytes;
        whole->scratch_bytes += round_up(value_bytes(node->outputs[i]), PACKING_ALIGNMENT);
    }
    if (!body->looping)
        whole->scratch_bytes = greatest(whole->scratch_bytes, PACKING_ALIGNMENT);
    return GPUOPS_OK;
}

static struct argument location_of(const struct whole *whole, const struct value *value)
{
    return facts_of(whole->scheduler, value)->location;
}

static struct argument rotating(const struct whole *whole, enum argument_kind kind,
                                struct rotation rotation)
{
    rotation.loop = whole->node->loop;
    return (struct argument){
        .kind = kind,
        .rotation = arena_copy(whole->scheduler->arena, &rotation, 1, sizeof rotation)};
}

/* Where a step finds a carried tensor, or with a `lag` of 0 leaves it. */
static struct argument state_location(const struct whole *whole, int tensor, int lag)
{
    struct rotation rotation = {.lag = lag,
                                .start = location_of(whole, whole->node->inputs[tensor]),
                                .result = location_of(whole, whole->node->outputs[tensor]),
                                .spare = whole->scratch};
    rotation.spare.number += whole->spares[tensor];
    if (whole->body->looping)
        return lag ? rotation.start : rotation.result;
    return rotating(whole, ARGUMENT_BUFFER, rotation);
}

static struct argument input_location(const struct whole *whole, struct argument argument)
{
    const struct node *node = whole->node;
    if (argument.index < node->loop->carry_count)
        return state_location(whole, argument.index, 1);
    if (argument.index == node->seen.input_count)
        return rotating(whole, ARGUMENT_NUMBER,
                        (struct rotation){.stride = 1, .result.kind = ARGUMENT_NUMBER});
    struct argument location = location_of(whole, node->inputs[argument.index]);
    location.kind = argument.kind;
    return location;
}

static struct argument output_location(const struct whole *whole, int output)
{
    const struct loop *loop = whole->node->loop;
    if (output < loop->carry_count)
        return state_location(whole, output, 0);
    const struct rotation rotation = {.stride =
                                          value_bytes(loop->body->outputs.items[output].value),
                                      .result = location_of(whole, whole->node->outputs[output])};
    return whole->body->looping ? rotation.result : rotating(whole, ARGUMENT_BUFFER, rotation);
}

/* From the body's inputs, outputs and workspace to those of the graph around it. */
static struct argument relocate(const struct whole *whole, struct argument argument)
{
    struct argument moved = argument;
    if (argument.rotation) {
        struct rotation *inner =
            arena_copy(whole->scheduler->arena, argument.rotation, 1, sizeof *inner);
        inner->start = relocate(whole, inner->start);
        inner->result = relocate(whole, inner->result);
        inner->spare = relocate(whole, inner->spare);
        moved.rotation = inner;
        return moved;
    }
    if (argument.kind == ARGUMENT_NUMBER)
        return argument;
    if (argument.kind == ARGUMENT_SCALAR || argument.storage == STORAGE_INPUT)
        moved = input_location(whole, argument);
    else if (argument.storage == STORAGE_OUTPUT)
        moved = output_location(whole, argument.index);
    else if (argument.storage == STORAGE_WORKSPACE)
        moved = whole->scratch;
    else
        return argument;
    moved.number += argument.number;
    return moved;
}

static void add_relocated(const struct whole *whole, struct launches from, struct launches *to)
{
    for (int i = 0; i < from.count; i++) {
        for (int j = 0; j < from.items[i].arguments.count; j++)
            from.items[i].arguments.items[j] = relocate(whole, from.items[i].arguments.items[j]);
        APPEND(whole->scheduler->arena, *to, from.items[i]);
    }
}

/* With no steps the results are the starts, and a copy needs no kernel. */
static void add_copies(const struct whole *whole, struct launches *launches)
{
    const struct node *node = whole->node;
    struct arena *arena = whole->scheduler->arena;
    for (int i = 0; i < node->loop->carry_count; i++) {
        struct launch copy = {LAUNCH_COPY, node->label, .bytes = value_bytes(node->inputs[i]),
                              .group = whole->group};
        APPEND(arena, copy.arguments, location_of(whole, node->outputs[i]));
        APPEND(arena, copy.arguments, location_of(whole, node->inputs[i]));
        if (copy.bytes)
            APPEND(arena, *launches, copy);
    }
}

gpuops_status emit_loop(struct whole *whole)
{
    struct schedule *schedule = whole->scheduler->schedule;
    struct arena *arena = whole->scheduler->arena;
    const struct loop *loop = whole->node->loop;
    const struct schedule outer = *schedule;
    schedule->prepare = schedule->run = (struct launches){0};
    hand_over(whole->body, whole->scheduler);
    TRY(emit_groups(whole->body));
    hand_over(whole->scheduler, whole->body);
    const struct schedule body = *schedule;
    schedule->prepare = outer.prepare;
    schedule->run = outer.run;

    struct launches *launches = whole->group->early ? &schedule->prepare : &schedule->run;
    add_relocated(whole, body.prepare, &schedule->prepare);
    for (int i = 0; !whole->body->looping && i < body.run.count; i++)
        body.run.items[i].steps = fmax(body.run.items[i].steps, 1) * (double)loop->times;
    add_relocated(whole, body.run, launches);
    if (!loop->times)
        add_copies(whole, launches);
    if (loop->times < 2 || !body.run.count || whole->body->looping)
        return GPUOPS_OK;
    struct launch again = {LAUNCH_AGAIN, arena_format(arena, "%s: later steps", whole->node->label),
                           .body = body.run.count, .loop = loop, .group = whole->group};
    APPEND(arena, again.arguments, whole->scratch);
    APPEND(arena, *launches, again);
    schedule->repeats = true;
    return GPUOPS_OK;
}
