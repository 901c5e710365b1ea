/* Loads and stores of device memory: straight from a stage's layout where that keeps a warp's
 * accesses together, and else in whole lines, with an exchange. */
#include "schedule/emit/emitter.h"

static struct site site_of(struct emitter *emitter, const struct value *value,
                           struct argument location, bool stored)
{
    const struct key key = {KNOWN_BUFFER, value, {1 + stored, location.storage, location.index}};
    const char *pointer = recall(emitter, key);
    if (!pointer)
        pointer =
            remember(emitter, key,
                     add_buffer(emitter, location, device_type(emitter, value->dtype), stored));
    return (struct site){pointer, value->dtype, .stored = stored};
}

/* With one lane to a row all runs give the same slots, and the longest gives the widest vectors. */
static struct spread longest_runs(const struct emitter *emitter, struct spread spread)
{
    if (emitter->tiling->lanes == 1 && !spread.layout.segment)
        spread.layout.run = (int)spread_slots(emitter, spread);
    return spread;
}

/* Whether every row reads the same, which then stays in the cache. */
static bool is_cached(const struct emitter *emitter, const struct index *address)
{
    return !(address->variables & VARIABLE_BIT(VARIABLE_ROW)) && emitter->group->row_count > 1;
}

static bool needs_whole_lines(struct emitter *emitter, const struct site *site,
                              struct spread spread)
{
    const struct tiling *tiling = emitter->tiling;
    const struct typed_graph *graph = emitter->scheduler->graph;
    if (is_cached(emitter, site->address) || address_step(site->address, VARIABLE_POSITION) != 1 ||
        !(tiling->across || emitter->group->has_stage) ||
        !exchange_fits(emitter, site->dtype, spread.length))
        return false;
    const int64_t neighbours = least(
        tiling->lanes, tiling->across ? greatest(WARP_THREADS / tiling->rows, 1) : WARP_THREADS);
    const int64_t piece = least(neighbours * spread.layout.run,
                                spread.layout.segment ? spread.layout.segment : INT32_MAX);
    const int instructions = spread.layout.run / vector_width(emitter, site, spread);
    /* Measured: the cache joins two loads of half a sector each, but such stores cost a tenth. */
    if (instructions > (site->stored ? graph_tuning(graph, "store_split", 1)
                                     : graph_tuning(graph, "load_split", 2)))
        return true;
    int64_t enough = LINE_BYTES;
    for (int i = 0; i < emitter->group->tasks.count; i++)
        if (emitter->group->tasks.items[i]->stage.bound_by_scratch)
            enough = SECTOR_BYTES;
    return piece < spread.length &&
           piece * dtype_info(site->dtype)->bytes <
               graph_tuning(graph, site->stored ? "store_piece" : "load_piece", enough);
}

static struct spread whole_lines(struct emitter *emitter, const struct site *site, int64_t length)
{
    struct spread flat = {
        length, {.run = VECTOR_BYTES / dtype_info(site->dtype)->bytes}, .flat = true};
    while (flat.layout.run > 1 && (int64_t)flat.layout.run * emitter->tiling->lanes > length)
        flat.layout.run /= 2;
    flat.layout.run = vector_width(emitter, site, flat);
    return flat;
}

static void write_load(struct emitter *emitter, const struct site *site, struct spread spread,
                       struct array array)
{
    const int width = array.uniform ? 1 : vector_width(emitter, site, spread);
    if (width == 1) {
        /* Once a stage's results fill the registers, what is cached is loaded where it is used. */
        const bool late =
            is_cached(emitter, site->address) && emitter->task != emitter->group->tasks.items[0];
        write_move(emitter, late ? &emitter->work : &emitter->loads, site, spread, 1, array);
        return;
    }
    text_add(&emitter->alignments, "%sHOLDS_PACKS(%s, %d)",
             emitter->alignments.length ? " && " : "", site->pointer, width);
    write_move(emitter, &emitter->aligned_loads, site, spread, width, array);
    write_move(emitter, &emitter->unaligned_loads, site, spread, 1, array);
}

/* The length of the tensor's contiguous axis, if a row of the load picks from one line along it and
 * the whole line can pass through scratch; else 0. */
static int64_t line_length(struct emitter *emitter, const struct read *read, struct spread spread)
{
    const uint32_t position = VARIABLE_BIT(VARIABLE_POSITION);
    if (!emitter->group->has_stage || emitter->tiling->across || !read->row ||
        read->row->variables & position || (read->guard && read->guard->variables != position) ||
        index_add(emitter->algebra, read->address, read->row, -1)->variables != position)
        return 0;
    const int64_t length =
        read->value->shape.extents[contiguous_axis(emitter->scheduler, read->value)];
    const bool fits =
        length <= 2 * spread.length + 2 && exchange_fits(emitter, read->value->dtype, length);
    return fits && !is_cached(emitter, read->address) ? length : 0;
}

/* Whether the task picks from the same line in some order that a warp would not load well. */
static bool line_is_shuffled(struct emitter *emitter, const struct read *read, struct spread spread)
{
    for (int i = 0; i < emitter->task->loads.count; i++) {
        const struct read *other = emitter->task->loads.items[i];
        if (other->value != read->value || other->row != read->row)
            continue;
        const struct index *offset = index_add(emitter->algebra, other->address, other->row, -1);
        const bool forward = offset->term_count == 1 && offset->terms[0].coefficient == 1 &&
                             offset->terms[0].atom->kind != ATOM_QUOTIENT;
        const bool coalesced = address_step(offset, VARIABLE_POSITION) == 1 &&
                               spread.layout.run == 1 && emitter->tiling->lanes >= WARP_THREADS;
        if (offset->term_count && !forward && !coalesced)
            return true;
    }
    return false;
}

/* Loads the line once for all the reads that pick from it. */
static struct array load_shuffled(struct emitter *emitter, struct site site,
                                  const struct read *read, int64_t length, struct spread spread)
{
    struct algebra *algebra = emitter->algebra;
    site.address =
        index_add(algebra, read->row, index_variable(algebra, VARIABLE_POSITION, length), 1);
    site.guard = NULL;
    const struct spread flat = whole_lines(emitter, &site, length);
    const struct key key = {KNOWN_LINE, read->value, {(intptr_t)read->row}};
    const struct array *line = recall(emitter, key);
    if (!line) {
        const struct array array = declare_array(emitter, &emitter->loads, site.dtype, flat, false);
        write_load(emitter, &site, flat, array);
        line = remember(emitter, key, arena_copy(emitter->arena, &array, 1, sizeof array));
    }
    const struct origin origin = {.position = index_add(algebra, read->address, read->row, -1),
                                  .guard = read->guard};
    return exchange(emitter, site.dtype, *line, flat, spread, origin);
}

struct array load_array(struct emitter *emitter, const struct read *read, struct spread spread)
{
    const struct value *value = read->value;
    if (!value->producer &&
        passed_by_value(&emitter->scheduler->graph->inputs.items[value->port])) {
        const struct array scalar =
            declare_array(emitter, &emitter->loads, value->dtype, spread, true);
        text_add(&emitter->loads, "    %s[0] = %s;\n", scalar.name, add_scalar(emitter, value));
        return scalar;
    }
    struct site site =
        site_of(emitter, value, facts_of(emitter->scheduler, value)->location, false);
    site.address = read->address;
    site.guard = read->guard;
    const uint32_t variables =
        read->address->variables | (read->guard ? read->guard->variables : 0);
    const bool uniform = !(variables & VARIABLE_BIT(VARIABLE_POSITION));
    spread = longest_runs(emitter, spread);
    const int64_t line = uniform ? 0 : line_length(emitter, read, spread);
    if (line && line_is_shuffled(emitter, read, spread))
        return load_shuffled(emitter, site, read, line, spread);
    write_prefetch(emitter, &site, spread.length);
    site.whole_lines = emitter->tiling->across && !uniform && !is_cached(emitter, site.address) &&
                       emitter->tiling->rows * element_bytes(value) < LINE_BYTES;
    const struct spread loaded = !uniform && needs_whole_lines(emitter, &site, spread)
                                     ? whole_lines(emitter, &site, spread.length)
                                     : spread;
    const struct array array =
        declare_array(emitter, &emitter->loads, value->dtype, loaded, uniform);
    write_load(emitter, &site, loaded, array);
    return loaded.flat ? exchange(emitter, value->dtype, array, loaded, spread, (struct origin){0})
                       : array;
}

static void write_either(struct text *text, const char *alignments, const struct text *aligned,
                         const struct text *unaligned)
{
    text_add(text, "    if (%s) {\n%s    } else {\n%s    }\n", alignments, text_string(aligned),
             text_string(unaligned));
}

void store_array(struct emitter *emitter, const struct task *store, struct array array,
                 struct spread spread)
{
    const struct value *value = store->sinks->value;
    const struct argument output = {ARGUMENT_BUFFER, STORAGE_OUTPUT, store->output, .number = 0};
    struct site site =
        site_of(emitter, value,
                store->output < 0 ? facts_of(emitter->scheduler, value)->location : output, true);
    if (emitter->stepper) /* It collects the steps. */
        site.pointer = arena_format(emitter->arena, "(%s + step_number * %s)", site.pointer,
                                    add_number(emitter, NULL, shape_elements(&value->shape)));
    site.address = store_address(emitter->scheduler, store);
    site.guard = store->sinks->frame.guard;
    spread = longest_runs(emitter, spread);
    if (needs_whole_lines(emitter, &site, spread)) {
        const struct spread flat = whole_lines(emitter, &site, spread.length);
        array = exchange(emitter, value->dtype, array, spread, flat, (struct origin){0});
        spread = flat;
    }
    const int width = vector_width(emitter, &site, spread);
    if (width == 1) {
        write_move(emitter, &emitter->work, &site, spread, 1, array);
        return;
    }
    struct text aligned = {.arena = emitter->arena}, unaligned = {.arena = emitter->arena};
    write_move(emitter, &aligned, &site, spread, width, array);
    write_move(emitter, &unaligned, &site, spread, 1, array);
    write_either(&emitter->work,
                 arena_format(emitter->arena, "HOLDS_PACKS(%s, %d)", site.pointer, width), &aligned,
                 &unaligned);
}

void finish_task(struct emitter *emitter)
{
    text_add(&emitter->body, "\n%s", text_string(&emitter->loads));
    if (emitter->alignments.length)
        write_either(&emitter->body, text_string(&emitter->alignments), &emitter->aligned_loads,
                     &emitter->unaligned_loads);
    text_add(&emitter->body, "%s", text_string(&emitter->work));
    emitter->loads = emitter->alignments = emitter->aligned_loads = emitter->unaligned_loads =
        emitter->work = (struct text){.arena = emitter->arena};
}
