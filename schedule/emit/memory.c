/* Loads and stores of device memory: straight from a stage's layout where that keeps a warp's
 * accesses together, and else in whole lines, with an exchange. */
#include "schedule/emit/emitter.h"

static struct site site_of(struct emitter *emitter, const struct value *value,
                           struct argument location, bool stored)
{
    const struct key key = {KNOWN_BUFFER, value, {1 + stored, location.storage, location.index}};
    const char *pointer = recall(emitter, key);
    if (!pointer)
        pointer = remember(emitter, key,
                           add_buffer(emitter, location, device_type(emitter, value->dtype), stored));
    return (struct site){pointer, value->dtype, .stored = stored};
}

/* With one lane to a row all runs give the same slots, and the longest gives the widest vectors. */
static struct spread longest_runs(const struct emitter *emitter, struct spread spread)
{
    if (emitter->tiling->lanes == 1)
        spread.run = (int)held_slots(spread.length, 1, spread.run);
    return spread;
}

static bool needs_whole_lines(struct emitter *emitter, const struct site *site, struct spread spread)
{
    const struct tiling *tiling = emitter->tiling;
    const struct typed_graph *graph = emitter->scheduler->graph;
    const bool cached =
        !(site->address->variables & VARIABLE_BIT(VARIABLE_ROW)) && emitter->group->row_count > 1;
    if (cached || address_step(site->address, VARIABLE_POSITION) != 1 ||
        !(tiling->across || emitter->group->has_stage) ||
        !exchange_fits(emitter, site->dtype, spread.length))
        return false;
    const int64_t neighbours =
        least(tiling->lanes, tiling->across ? greatest(WARP_THREADS / tiling->rows, 1) : WARP_THREADS);
    const int64_t piece = neighbours * spread.run;
    const int instructions = spread.run / vector_width(emitter, site, spread);
    if (instructions > graph_tuning(graph, site->stored ? "store_split" : "load_split", 2))
        return true;
    return piece < spread.length &&
           piece * dtype_info(site->dtype)->bytes <
               graph_tuning(graph, site->stored ? "store_piece" : "load_piece", 2 * SECTOR_BYTES);
}

static struct spread whole_lines(struct emitter *emitter, const struct site *site, int64_t length)
{
    struct spread flat = {length, VECTOR_BYTES / dtype_info(site->dtype)->bytes, .flat = true};
    while (flat.run > 1 && (int64_t)flat.run * emitter->tiling->lanes > length)
        flat.run /= 2;
    flat.run = vector_width(emitter, site, flat);
    return flat;
}

static void write_load(struct emitter *emitter, const struct site *site, struct spread spread,
                       struct array array)
{
    const int width = array.uniform ? 1 : vector_width(emitter, site, spread);
    if (width == 1) {
        write_move(emitter, &emitter->loads, site, spread, 1, array);
        return;
    }
    text_add(&emitter->alignments, "%sHOLDS_PACKS(%s, %d)", emitter->alignments.length ? " && " : "",
             site->pointer, width);
    write_move(emitter, &emitter->aligned_loads, site, spread, width, array);
    write_move(emitter, &emitter->unaligned_loads, site, spread, 1, array);
}

struct array load_array(struct emitter *emitter, const struct read *read, struct spread spread)
{
    const struct value *value = read->value;
    if (!value->producer && passed_by_value(&emitter->scheduler->graph->inputs.items[value->port])) {
        const struct array scalar = declare_array(emitter, &emitter->loads, value->dtype, spread, true);
        text_add(&emitter->loads, "    %s[0] = %s;\n", scalar.name, add_scalar(emitter, value));
        return scalar;
    }
    struct site site = site_of(emitter, value, facts_of(emitter->scheduler, value)->location, false);
    site.address = read->address;
    site.guard = read->guard;
    const uint32_t variables = read->address->variables | (read->guard ? read->guard->variables : 0);
    const bool uniform = !(variables & VARIABLE_BIT(VARIABLE_POSITION));
    spread = longest_runs(emitter, spread);
    const struct spread loaded = !uniform && needs_whole_lines(emitter, &site, spread)
                                     ? whole_lines(emitter, &site, spread.length)
                                     : spread;
    const struct array array = declare_array(emitter, &emitter->loads, value->dtype, loaded, uniform);
    write_load(emitter, &site, loaded, array);
    return loaded.flat ? exchange(emitter, value->dtype, array, loaded, spread, NULL, NULL) : array;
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
    const struct argument output = {ARGUMENT_BUFFER, STORAGE_OUTPUT, store->output, 0};
    struct site site = site_of(
        emitter, value, store->output < 0 ? facts_of(emitter->scheduler, value)->location : output,
        true);
    site.address = store_address(emitter->scheduler, store);
    site.guard = store->sinks->frame.guard;
    spread = longest_runs(emitter, spread);
    if (needs_whole_lines(emitter, &site, spread)) {
        const struct spread flat = whole_lines(emitter, &site, spread.length);
        array = exchange(emitter, value->dtype, array, spread, flat, NULL, NULL);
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
