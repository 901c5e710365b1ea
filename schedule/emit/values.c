/* Turns reads into register arrays. */
#include "schedule/emit/emitter.h"

static const gpuops_layout *result_layout(const struct emitter *emitter, const struct value *value)
{
    return &facts_of(emitter->scheduler, value)->stage->stage.outputs[value->port];
}

const gpuops_layout *native_layout(struct emitter *emitter, const struct read *read)
{
    if (read->kind == READ_TILE)
        return read_is_in_place(read) ? result_layout(emitter, read->value) : NULL;
    const struct key plain = {KNOWN_PLAIN, read, {0}};
    for (int i = 0; !recall(emitter, plain) && i < read->operand_count; i++) {
        const gpuops_layout *layout = native_layout(emitter, read->operands[i]);
        if (layout)
            return layout;
    }
    remember(emitter, plain, read);
    return NULL;
}

/* The same slots, and zeros after them. */
static struct array lengthen(struct emitter *emitter, gpuops_dtype dtype, struct array source,
                             int64_t slots, struct spread spread)
{
    const struct array result = declare_array(emitter, &emitter->work, dtype, spread, false);
    text_add(&emitter->work, "    EACH_SLOT(%" PRId64 ", 1) %s[slot] = %s[slot];\n", slots,
             result.name, source.name);
    return result;
}

/* `rows_to_share` has put the row that a tile read takes from in the same team or cluster. */
static struct origin origin_of(struct emitter *emitter, const struct read *read)
{
    struct algebra *algebra = emitter->algebra;
    const struct tiling *tiling = emitter->tiling;
    struct origin origin = {.position = read->address, .guard = read->guard};
    if (!read_keeps_row(read))
        origin.team_row = index_remainder(algebra, read->row, tiling->rows);
    if (rows_to_share(algebra, read, emitter->group->row_count) > tiling->rows)
        origin.rank = index_remainder(algebra, index_quotient(algebra, read->row, tiling->rows),
                                      tiling->cluster.groups);
    return origin;
}

/* Whether its guard lets a read reach only positions that it takes in place: the middle of a row
 * that it mirrors, say. */
static bool stays_where_guarded(const struct read *read, int64_t length)
{
    const uint32_t position = VARIABLE_BIT(VARIABLE_POSITION);
    int64_t values[VARIABLE_COUNT] = {0};
    for (; read->address->variables == position && values[VARIABLE_POSITION] < length;
         values[VARIABLE_POSITION]++) {
        bool moves = index_evaluate(read->address, values) != values[VARIABLE_POSITION];
        for (const struct guard *guard = read->guard; moves && guard; guard = guard->outer)
            moves = guard->value->variables != position ||
                    (uint64_t)index_evaluate(guard->value, values) < (uint64_t)guard->bound;
        if (moves)
            return false;
    }
    return read->address->variables == position;
}

struct array move_tile(struct emitter *emitter, const struct read *read, struct array source,
                       struct spread from, struct spread spread)
{
    const gpuops_dtype dtype = read_result(read)->dtype;
    const int lanes = emitter->tiling->lanes;
    const bool keeps_row = read_keeps_row(read);
    const bool lone = from.length == 1 && spread.length == 1 && !spread.layout.every_lane;
    if (keeps_row && source.uniform)
        return source;
    const bool in_place =
        read_is_in_place(read) || (keeps_row && stays_where_guarded(read, spread.length));
    if ((keeps_row && lone) || (in_place && layouts_agree(from.layout, spread.layout, lanes))) {
        const int64_t slots = spread_slots(emitter, from);
        return slots < spread_slots(emitter, spread)
                   ? lengthen(emitter, dtype, source, slots, spread)
                   : source;
    }
    return exchange(emitter, dtype, source, from, spread, origin_of(emitter, read));
}

static struct array take_tile(struct emitter *emitter, const struct read *read,
                              struct spread spread)
{
    const struct spread from =
        port_spread(producer_port(read->value), *result_layout(emitter, read->value));
    const struct array source =
        read->operand_count
            ? compute_read(emitter, read->operands[0], from)
            : *(const struct array *)recall(emitter, (struct key){KNOWN_RESULT, read->value, {0}});
    return move_tile(emitter, read, source, from, spread);
}

static const char *slot_text(struct emitter *emitter, struct array array)
{
    return arena_format(emitter->arena, "%s[%s]", array.name, array.uniform ? "0" : "slot");
}

/* NVIDIA's OpenCL compiler does not fuse across nodes, even with -cl-mad-enable. So on OpenCL a
 * product that another node adds is handed over as its factors. */
static uint32_t factored_operands(const struct emitter *emitter, const struct read *read)
{
    uint32_t factored = 0;
    if (emitter->scheduler->target->cuda || emitter->scheduler->graph->contraction != CONTRACT_FAST)
        return 0;
    for (int i = 0; i < read->operand_count; i++)
        if (read->operands[i]->kind == READ_ELEMENT &&
            expression_is_product(read->operands[i]->value->producer->expression) &&
            expression_adds_operand(read->value->producer->expression, i))
            factored |= 1U << i;
    return factored;
}

/* Its operands have been computed. */
static const char *element_text(struct emitter *emitter, const struct read *read,
                                struct spread spread, const struct placement *placement,
                                struct factoring factoring)
{
    struct text call = {.arena = emitter->arena};
    const char *separator = "";
    text_add(&call, "%s(",
             add_factored_function(emitter, read->value->producer->expression, factoring));
    for (int i = 0; i < read->operand_count; i++) {
        const bool factored = i < 32 && factoring.operands >> i & 1;
        for (int factor = factored; factor <= 2 * factored; factor++, separator = ", ")
            text_add(&call, "%s%s", separator,
                     factor ? element_text(emitter, read->operands[i], spread, placement,
                                           (struct factoring){.result = factor})
                            : slot_text(emitter, compute_read(emitter, read->operands[i], spread)));
    }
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
    const struct placement placement = place_slots(emitter, spread, spread.layout.run);
    const char *value =
        read->kind == READ_ELEMENT
            ? element_text(emitter, read, spread, &placement,
                           (struct factoring){.operands = factored_operands(emitter, read)})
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

/* A load that is guarded to the front of the row, as under padding, is one of a shorter row. */
static struct array take_memory(struct emitter *emitter, const struct read *read,
                                struct spread spread)
{
    struct spread front = spread;
    for (const struct guard *guard = read->guard; guard; guard = guard->outer)
        if (index_is_variable(guard->value, VARIABLE_POSITION) &&
            4 * guard->bound <= 3 * front.length)
            front.length = guard->bound;
    const struct array array = load_array(emitter, read, front);
    if (array.uniform || front.length == spread.length)
        return array;
    return lengthen(emitter, read->value->dtype, array, spread_slots(emitter, front), spread);
}

struct array compute_read(struct emitter *emitter, const struct read *read, struct spread spread)
{
    const struct key key = {
        KNOWN_ARRAY,
        read,
        {spread.length, spread.layout.run, spread.layout.every_lane, spread.layout.segment}};
    const struct array *known = recall(emitter, key);
    if (known)
        return *known;
    struct array array;
    if (!take_from_loop(emitter, read, spread, &array))
        array = read->kind == READ_MEMORY ? take_memory(emitter, read, spread)
                : read->kind == READ_TILE ? take_tile(emitter, read, spread)
                                          : combine_operands(emitter, read, spread);
    remember(emitter, key, arena_copy(emitter->arena, &array, 1, sizeof array));
    return array;
}

struct array compute_slots(struct emitter *emitter, const struct read *read, struct spread spread)
{
    const struct array array = compute_read(emitter, read, spread);
    if (!array.uniform)
        return array;
    const struct array slots =
        declare_array(emitter, &emitter->work, read_result(read)->dtype, spread, false);
    text_add(&emitter->work, "    EACH_SLOT(%" PRId64 ", 1) %s[slot] = %s[0];\n",
             place_slots(emitter, spread, 1).stripes, slots.name, array.name);
    return slots;
}
