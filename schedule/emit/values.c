/* Turns reads into register arrays. */
#include "schedule/emit/emitter.h"

enum { ANY_RUN = 0, NO_RUN = -1 };

static struct spread result_spread(const struct emitter *emitter, const struct value *value)
{
    const gpuops_layout layout =
        facts_of(emitter->scheduler, value)->stage->stage.outputs[value->port];
    const int64_t length = gpuops_row_length(producer_port(value));
    return (struct spread){length, layout.run, layout.every_lane && length == 1, false};
}

static int run_of_tiles(struct emitter *emitter, const struct read *read)
{
    const struct key key = {KNOWN_NATIVE_RUN, read, {0}};
    const int *known = recall(emitter, key);
    if (known)
        return *known;
    int run = ANY_RUN;
    if (read->kind == READ_TILE && !result_spread(emitter, read->value).every_lane)
        run = read_is_in_place(read) ? result_spread(emitter, read->value).run : NO_RUN;
    for (int i = 0; i < read->operand_count; i++) {
        const int other = run_of_tiles(emitter, read->operands[i]);
        if (other != ANY_RUN)
            run = run == ANY_RUN || run == other ? other : NO_RUN;
    }
    remember(emitter, key, arena_copy(emitter->arena, &run, 1, sizeof run));
    return run;
}

int native_run(struct emitter *emitter, const struct read *read)
{
    return (int)greatest(run_of_tiles(emitter, read), 0);
}

static struct array take_tile(struct emitter *emitter, const struct read *read, struct spread spread)
{
    const struct array *result = recall(emitter, (struct key){KNOWN_RESULT, read->value, {0}});
    const struct spread from = result_spread(emitter, read->value);
    const int lanes = emitter->tiling->lanes;
    const bool same_slots =
        (from.run == spread.run || lanes == 1) &&
        held_slots(spread.length, lanes, spread.run) <= held_slots(from.length, lanes, from.run);
    const bool in_place =
        read_is_in_place(read) || (from.length == 1 && spread.length == 1 && !spread.every_lane);
    if (result->uniform || (in_place && same_slots))
        return *result;
    return exchange(emitter, read->value->dtype, *result, from, spread, read->address, read->guard);
}

static const char *slot_text(struct emitter *emitter, struct array array)
{
    return arena_format(emitter->arena, "%s[%s]", array.name, array.uniform ? "0" : "slot");
}

static const char *element_text(struct emitter *emitter, const struct read *read,
                                const struct array *operands, const struct placement *placement)
{
    struct text call = {.arena = emitter->arena};
    const char *separator = "";
    text_add(&call, "%s(", add_function(emitter, read->value->producer->expression));
    for (int i = 0; i < read->operand_count; i++, separator = ", ")
        text_add(&call, "%s%s", separator, slot_text(emitter, operands[i]));
    for (int axis = 0; axis < GPUOPS_MAX_RANK; axis++) {
        if (!read->axes[axis])
            continue;
        text_add(&call, "%s%s", separator,
                 index_text(emitter->arena, index_substitute(emitter->algebra, read->axes[axis],
                                                             &placement->coordinates)));
        separator = ", ";
    }
    text_add(&call, ")");
    return text_string(&call);
}

static const char *choice_text(struct emitter *emitter, const struct read *read,
                               const struct array *operands, const struct placement *placement)
{
    const struct expression *fill = read->value->producer->expression;
    struct text choice = {.arena = emitter->arena};
    for (int i = 0; i < read->operand_count; i++)
        text_add(&choice, "%s ? %s : ",
                 guard_text(emitter, guard_substitute(emitter->algebra, NULL, read->conditions[i],
                                                      &placement->coordinates)),
                 slot_text(emitter, operands[i]));
    if (fill)
        text_add(&choice, "%s()", add_function(emitter, fill));
    else
        text_add(&choice, "%s",
                 slot_text(emitter, declare_array(emitter, &emitter->work, read->value->dtype,
                                                  (struct spread){0}, true)));
    return text_string(&choice);
}

static bool varies_along_row(const struct read *read, const struct array *operands)
{
    uint32_t variables = 0;
    for (int i = 0; i < read->operand_count; i++) {
        if (!operands[i].uniform)
            return true;
        variables |= read->conditions ? read->conditions[i]->variables : 0;
    }
    for (int axis = 0; axis < GPUOPS_MAX_RANK; axis++)
        variables |= read->axes[axis] ? read->axes[axis]->variables : 0;
    return variables & VARIABLE_BIT(VARIABLE_POSITION);
}

static struct array combine_operands(struct emitter *emitter, const struct read *read,
                                     struct spread spread)
{
    struct array *operands = NEW_ARRAY(emitter->arena, struct array, read->operand_count);
    for (int i = 0; i < read->operand_count; i++)
        operands[i] = compute_read(emitter, read->operands[i], spread);
    const struct placement placement = place_slots(emitter, spread, spread.run);
    const char *value = read->kind == READ_ELEMENT
                            ? element_text(emitter, read, operands, &placement)
                            : choice_text(emitter, read, operands, &placement);
    const struct array result = declare_array(emitter, &emitter->work, read->value->dtype, spread,
                                              !varies_along_row(read, operands));
    if (result.uniform)
        text_add(&emitter->work, "    %s[0] = %s;\n", result.name, value);
    else
        text_add(&emitter->work, "    EACH_SLOT(%" PRId64 ", %d) %s[slot] = %s;\n",
                 placement.stripes, placement.width, result.name, value);
    return result;
}

/* Whether to compute in the layout of the read's stages, and exchange the result, not them. */
static bool narrows(struct emitter *emitter, const struct read *read, struct spread spread)
{
    const int run = native_run(emitter, read);
    if (!run || run == spread.run || emitter->tiling->lanes == 1 ||
        !exchange_fits(emitter, read->value->dtype, spread.length))
        return false;
    int operand_bytes = 0;
    for (int i = 0; i < read->operand_count; i++)
        if (native_run(emitter, read->operands[i]))
            operand_bytes += element_bytes(read->operands[i]->value);
    return element_bytes(read->value) <= operand_bytes;
}

static struct array compute_anew(struct emitter *emitter, const struct read *read,
                                 struct spread spread)
{
    if (read->kind == READ_MEMORY)
        return load_array(emitter, read, spread);
    if (read->kind == READ_TILE)
        return take_tile(emitter, read, spread);
    if (!narrows(emitter, read, spread))
        return combine_operands(emitter, read, spread);
    const struct spread native = {.length = spread.length, .run = native_run(emitter, read)};
    return exchange(emitter, read->value->dtype, compute_read(emitter, read, native), native, spread,
                    NULL, NULL);
}

struct array compute_read(struct emitter *emitter, const struct read *read, struct spread spread)
{
    const struct key key = {KNOWN_ARRAY, read, {spread.length, spread.run, spread.every_lane}};
    const struct array *known = recall(emitter, key);
    if (known)
        return *known;
    const struct array array = compute_anew(emitter, read, spread);
    remember(emitter, key, arena_copy(emitter->arena, &array, 1, sizeof array));
    return array;
}

struct array compute_slots(struct emitter *emitter, const struct read *read, struct spread spread)
{
    const struct array array = compute_read(emitter, read, spread);
    if (!array.uniform)
        return array;
    const struct array slots =
        declare_array(emitter, &emitter->work, read->value->dtype, spread, false);
    text_add(&emitter->work, "    EACH_SLOT(%" PRId64 ", 1) %s[slot] = %s[0];\n",
             place_slots(emitter, spread, 1).stripes, slots.name, array.name);
    return slots;
}
