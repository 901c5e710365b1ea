/* Loops that move a register array to or from memory, by vectors where the address allows. */
#include "schedule/emit/emitter.h"

#include <stdlib.h>

struct spread port_spread(const gpuops_port *port, gpuops_layout layout)
{
    const int64_t length = gpuops_row_length(port);
    layout.every_lane &= length == 1;
    return (struct spread){.length = length, .layout = layout};
}

int64_t spread_slots(const struct emitter *emitter, struct spread spread)
{
    const struct tiling *tiling = emitter->tiling;
    const int rows = spread.flat ? tiling->rows : 1;
    return held_slots(spread.length * rows, tiling->lanes * rows, spread.layout);
}

/* The element that a slot holds, and the guard that keeps it in its segment. */
static const struct index *slot_place(struct emitter *emitter, struct spread spread,
                                      struct placement *placement)
{
    struct algebra *algebra = emitter->algebra;
    const int run = spread.layout.run, segment = spread.layout.segment, width = placement->width;
    const int threads = emitter->tiling->lanes * (spread.flat ? emitter->tiling->rows : 1);
    const int64_t segments = segment ? divide_up(spread.length, segment) : 1;
    const struct index *parts[3]; /* The segment, the round of runs, and the stripe in the run. */
    index_unflatten(algebra, index_variable(algebra, VARIABLE_STRIPE, placement->stripes),
                    (int64_t[]){segments, placement->stripes * width / segments / run, run / width},
                    3, parts);
    const struct index *digits[] = {
        parts[1], index_variable(algebra, spread.flat ? VARIABLE_THREAD : VARIABLE_LANE, threads),
        parts[2], index_variable(algebra, VARIABLE_PART, width)};
    const struct index *place =
        index_flatten(algebra, digits, (int64_t[]){1, threads, run / width, width}, 4);
    if (segment)
        placement->guard = guard_range(algebra, NULL, place, segment);
    return index_add(algebra, place, parts[0], segment);
}

struct placement place_slots(struct emitter *emitter, struct spread spread, int width)
{
    struct algebra *algebra = emitter->algebra;
    const struct tiling *tiling = emitter->tiling;
    struct placement placement = {.stripes = spread_slots(emitter, spread) / width, .width = width};
    const struct index *place = slot_place(emitter, spread, &placement);
    const struct index **of = placement.coordinates.of;
    of[VARIABLE_POSITION] = place;
    of[VARIABLE_ROW] = tiling->row_order;
    if (!spread.layout.segment || spread.length % spread.layout.segment)
        placement.guard = guard_range(algebra, placement.guard, place,
                                      spread.length * (spread.flat ? tiling->rows : 1));
    if (!spread.flat)
        return placement;
    const struct index *in_team[2];
    index_unflatten(algebra, place, (int64_t[]){tiling->rows, spread.length}, 2, in_team);
    const int64_t teams = emitter->launch->groups * tiling->teams + 1;
    const struct index *row =
        index_add(algebra, in_team[0], index_variable(algebra, VARIABLE_TEAM, teams), tiling->rows);
    of[VARIABLE_TEAM_ROW] = in_team[0];
    of[VARIABLE_POSITION] = in_team[1];
    of[VARIABLE_ROW] = !tiling->row_order
                           ? row
                           : index_substitute(algebra, tiling->row_order,
                                              &(struct substitution){.of[VARIABLE_ROW] = row});
    placement.exists =
        guard_range(algebra, placement.guard, index_add(algebra, in_team[1], row, spread.length),
                    emitter->group->row_count * spread.length);
    return placement;
}

const char *guard_text(struct emitter *emitter, const struct guard *guard)
{
    if (!guard)
        return "true";
    const struct index *value = guard->value;
    const char *bound = value->variables & BATCH_VARIABLES
                            ? add_number(emitter, value, guard->bound)
                            : arena_format(emitter->arena, "%" PRId64, guard->bound);
    const char *outer = guard->outer ? guard_text(emitter, guard->outer) : NULL;
    return arena_format(emitter->arena, "%s%sWITHIN(%d, %s, %s)", outer ? outer : "",
                        outer ? " && " : "",
                        index_is_wide(value) || guard->bound > INT32_MAX ? 64 : 32,
                        index_text(emitter->arena, value), bound);
}

struct array declare_array(struct emitter *emitter, struct text *text, gpuops_dtype dtype,
                           struct spread spread, bool uniform)
{
    const struct array array = {arena_format(emitter->arena, "v%d", emitter->array_count++),
                                uniform};
    text_add(text, "    %s %s[%" PRId64 "] = {0};\n", device_type(emitter, dtype), array.name,
             uniform ? 1 : spread_slots(emitter, spread));
    return array;
}

static bool moves_as_vector(const struct index *address, int width)
{
    bool has_part = false;
    for (int i = 0; i < address->term_count; i++) {
        const struct term *term = &address->terms[i];
        if (!(term->atom->variables & VARIABLE_BIT(VARIABLE_PART))) {
            if (term->coefficient % width)
                return false;
        } else if (term->atom->kind != ATOM_VARIABLE || term->coefficient != 1) {
            return false;
        } else {
            has_part = true;
        }
    }
    return has_part && address->constant % width == 0;
}

int vector_width(struct emitter *emitter, const struct site *site, struct spread spread)
{
    for (int width = VECTOR_BYTES / dtype_info(site->dtype)->bytes; width > 1 && !site->rank;
         width /= 2) {
        if (spread.layout.run % width)
            continue;
        const struct placement placement = place_slots(emitter, spread, width);
        if (moves_as_vector(
                index_substitute(emitter->algebra, site->address, &placement.coordinates), width))
            return width;
    }
    return 1;
}

/* Terms go from those that all slots share to those that are constants once loops are unrolled.
 * Strides that come from the batch are arguments, so that another batch needs no other kernel. */
const char *pointer_text(struct emitter *emitter, const struct site *site,
                         const struct index *address)
{
    const bool across =
        !site->shared &&
        address_is_across(launch_address(emitter->scheduler, emitter->tiling, site->address));
    struct text text = {.arena = emitter->arena};
    text_add(&text, "%s", site->pointer);
    for (int by_slot = 0; by_slot < 2; by_slot++)
        for (int i = 0; i < address->term_count; i++) {
            const struct term *term = &address->terms[i];
            const int64_t reach = llabs(term->coefficient) * term->atom->high;
            if (((term->atom->variables & SLOT_VARIABLES) != 0) != by_slot)
                continue;
            text_add(&text, " + %s", atom_text(emitter->arena, term->atom));
            if (llabs(term->coefficient) > 1 && (across || term->atom->variables & BATCH_VARIABLES))
                text_add(&text, " * %s", add_number(emitter, term->atom, term->coefficient));
            else if (term->coefficient != 1)
                text_add(&text, " * %s%" PRId64, reach > INT32_MAX ? "(i64)" : "",
                         term->coefficient);
        }
    if (address->constant)
        text_add(&text, " + %" PRId64, address->constant);
    return text_string(&text);
}

/* One move, as text: of a slot, or of the stripe's pack. */
struct move {
    const char *condition; /* NULL if it always happens. */
    const char *of_slot, *of_pack;
    bool ragged; /* The condition may differ within a pack. */
};

static const char *pack_text(struct emitter *emitter, const struct site *site, int width,
                             struct array array, const struct index *address)
{
    const char *type = device_type(emitter, site->dtype);
    const struct key key = {KNOWN_PACK, type, {width}};
    if (!recall(emitter, key))
        text_add(&emitter->functions, "DEFINE_PACK(%s, %d);\n",
                 (const char *)remember(emitter, key, type), width);
    const struct substitution first = {.of[VARIABLE_PART] = index_constant(emitter->algebra, 0)};
    return arena_format(
        emitter->arena, "%s_PACK(%s, %s, %d, %s, %s);", site->stored ? "STORE" : "LOAD",
        site->shared ? "SHARED" : "GLOBAL", type, width, array.name,
        pointer_text(emitter, site, index_substitute(emitter->algebra, address, &first)));
}

static struct move describe_move(struct emitter *emitter, const struct site *site,
                                 struct spread spread, const struct placement *placement,
                                 struct array array, bool packed)
{
    const struct index *address =
        index_substitute(emitter->algebra, site->address, &placement->coordinates);
    const struct guard *in_use =
        spread.flat && !site->shared ? placement->exists : placement->guard;
    if (array.uniform && !site->stored)
        in_use = NULL;
    const struct guard *guard =
        guard_substitute(emitter->algebra, in_use, site->guard, &placement->coordinates);
    struct move move = {.ragged = guard && guard->variables & VARIABLE_BIT(VARIABLE_PART)};
    if (guard)
        move.condition = guard_text(emitter, guard);
    if (site->stored && !site->shared && !spread.flat)
        move.condition = arena_format(emitter->arena, "tile.active%s%s", guard ? " && " : "",
                                      guard ? move.condition : "");
    const char *slot =
        arena_format(emitter->arena, "%s[%s]", array.name, array.uniform ? "0" : "slot");
    const char *memory =
        arena_format(emitter->arena, "*(%s)", pointer_text(emitter, site, address));
    move.of_slot = arena_format(emitter->arena, "%s = %s;", site->stored ? memory : slot,
                                site->stored ? slot : memory);
    if (site->whole_lines)
        move.of_slot = arena_format(emitter->arena, "LOAD_WITH_LINE(%s, %s);", slot, memory);
    if (packed)
        move.of_pack = pack_text(emitter, site, placement->width, array, address);
    return move;
}

void write_move(struct emitter *emitter, struct text *text, const struct site *site,
                struct spread spread, int width, struct array array)
{
    struct placement placement =
        place_slots(emitter, spread, width > 1 ? width : spread.layout.run);
    struct site placed = *site;
    if (site->rank)
        placed.pointer =
            arena_format(emitter->arena, "(%s *)cluster_scratch(tile.scratch, %s)",
                         dtype_device_name(site->dtype),
                         index_text(emitter->arena, index_substitute(emitter->algebra, site->rank,
                                                                     &placement.coordinates)));
    const struct move move = describe_move(emitter, &placed, spread, &placement, array, width > 1);
    const char *test =
        move.condition ? arena_format(emitter->arena, "if (%s) ", move.condition) : "";
    if (array.uniform && !site->stored)
        text_add(text, "    %s%s\n", test, move.of_slot);
    else if (width == 1)
        text_add(text, "    EACH_SLOT(%" PRId64 ", %d) %s%s\n", placement.stripes, placement.width,
                 test, move.of_slot);
    else if (!move.ragged)
        text_add(text, "    EACH_STRIPE(%" PRId64 ") %s%s\n", placement.stripes, test,
                 move.of_pack);
    else
        text_add(text,
                 "    EACH_STRIPE(%" PRId64 ") {\n"
                 "        bool whole = true;\n"
                 "        EACH_PART(%d) whole &= %s;\n"
                 "        if (whole) %s\n"
                 "        else EACH_PART(%d) %s%s\n"
                 "    }\n",
                 placement.stripes, width, move.condition, move.of_pack, width, test, move.of_slot);
}
