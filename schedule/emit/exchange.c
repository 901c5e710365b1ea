/* Passes an array through shared memory, padded so that its two sides meet the fewest conflicts. */
#include "schedule/emit/emitter.h"

#include <math.h>

enum { BANKS = 32, BANK_BYTES = 4 };

static int64_t team_room(const struct emitter *emitter)
{
    return (emitter->scheduler->target->max_shared_bytes - VECTOR_BYTES) / emitter->tiling->teams /
           VECTOR_BYTES * VECTOR_BYTES;
}

bool exchange_fits(const struct emitter *emitter, gpuops_dtype dtype, int64_t length)
{
    return emitter->tiling->rows * length * dtype_info(dtype)->bytes <= team_room(emitter);
}

static const struct index *padded(struct emitter *emitter, const struct index *place,
                                  struct padding padding)
{
    return index_add(emitter->algebra, place,
                     index_quotient(emitter->algebra, place, padding.period), padding.extra);
}

/* Cycles for which the first warp's first instruction holds the banks. */
static int bank_cycles(const struct tiling *tiling, const struct index *address, int element_bytes,
                       int width)
{
    const int words = (int)divide_up((int64_t)element_bytes * width, BANK_BYTES);
    int cycles = 0;
    for (int first = 0; first < WARP_THREADS; first += WARP_THREADS / words) {
        int64_t seen[WARP_THREADS];
        int depths[BANKS] = {0}, deepest = 0;
        for (int i = 0; i < WARP_THREADS / words; i++) {
            const int thread = first + i;
            const int row = tiling->across ? thread % tiling->rows : thread / tiling->lanes;
            const int64_t values[VARIABLE_COUNT] = {
                [VARIABLE_ROW] = row,
                [VARIABLE_THREAD] = thread,
                [VARIABLE_LANE] = tiling->across ? thread / tiling->rows : thread % tiling->lanes,
                [VARIABLE_TEAM_ROW] = row};
            seen[i] = index_evaluate(address, values) * element_bytes / BANK_BYTES;
            bool repeated = false;
            for (int j = 0; j < i; j++)
                repeated |= seen[j] == seen[i];
            if (!repeated)
                deepest = (int)greatest(deepest, ++depths[seen[i] & (BANKS - 1)]);
        }
        cycles += deepest;
    }
    return cycles;
}

/* Bank cycles and instructions for each element of one side. */
static double side_cost(struct emitter *emitter, const struct site *site, struct spread spread)
{
    const int width = vector_width(emitter, site, spread);
    const struct placement placement =
        place_slots(emitter, spread, width > 1 ? width : spread.layout.run);
    const struct index *address =
        index_substitute(emitter->algebra, site->address, &placement.coordinates);
    double cost =
        0.5 + bank_cycles(emitter->tiling, address, dtype_info(site->dtype)->bytes, width);
    for (int i = 0; i < address->term_count; i++) {
        const uint32_t variables = address->terms[i].atom->variables;
        cost += variables & SLOT_VARIABLES && variables & ~SLOT_VARIABLES;
    }
    return cost / width;
}

static struct padding choose_padding(struct emitter *emitter, struct site writer,
                                     struct spread from, struct site reader, struct spread to)
{
    const int bytes = dtype_info(writer.dtype)->bytes;
    const int64_t elements = emitter->tiling->rows * from.length;
    const int64_t periods[] = {from.length, LINE_BYTES / bytes, from.layout.run, to.layout.run};
    const struct index *written = writer.address, *read = reader.address;
    struct padding best = {1, 0};
    double best_cost = INFINITY;
    for (int i = 0; i < COUNT_OF(periods); i++)
        for (int64_t extra = i > 0; extra * bytes <= LINE_BYTES / 2; extra += greatest(extra, 1)) {
            const struct padding padding = {periods[i], extra};
            const int64_t added = elements / padding.period * extra;
            if (2 * added > elements || (elements + added) * bytes > team_room(emitter))
                continue;
            writer.address = padded(emitter, written, padding);
            reader.address = padded(emitter, read, padding);
            const double cost = side_cost(emitter, &writer, from) +
                                side_cost(emitter, &reader, to) + (double)added / (double)elements;
            if (cost < best_cost) {
                best = padding;
                best_cost = cost;
            }
        }
    return best;
}

/* With one lane to a row, another order of the row is another naming of the lane's registers. */
static struct array rename_slots(struct emitter *emitter, gpuops_dtype dtype, struct array source,
                                 struct spread to, struct origin origin)
{
    const struct array result = declare_array(emitter, &emitter->work, dtype, to, false);
    const struct placement placement = place_slots(emitter, to, 1);
    const struct guard *guard =
        guard_substitute(emitter->algebra, placement.guard, origin.guard, &placement.coordinates);
    text_add(&emitter->work, "    EACH_SLOT(%" PRId64 ", 1) if (%s) %s[slot] = %s[%s];\n",
             placement.stripes, guard_text(emitter, guard), result.name, source.name,
             index_text(emitter->arena, index_substitute(emitter->algebra, origin.position,
                                                         &placement.coordinates)));
    return result;
}

/* The place of an element among the team's rows, laid end to end. */
static const struct index *place_of(struct emitter *emitter, struct origin origin, int64_t length)
{
    struct algebra *algebra = emitter->algebra;
    if (!origin.team_row)
        origin.team_row = index_variable(algebra, VARIABLE_TEAM_ROW, emitter->tiling->rows);
    if (!origin.position)
        origin.position = index_variable(algebra, VARIABLE_POSITION, length);
    return index_add(algebra, origin.position, origin.team_row, length);
}

struct array exchange(struct emitter *emitter, gpuops_dtype dtype, struct array source,
                      struct spread from, struct spread to, struct origin origin)
{
    if (emitter->tiling->lanes == 1 && !from.flat && !to.flat && !from.layout.segment &&
        !origin.team_row && origin.position &&
        !(origin.position->variables & VARIABLE_BIT(VARIABLE_ROW)))
        return rename_slots(emitter, dtype, source, to, origin);
    const char *pointer =
        arena_format(emitter->arena, "(SHARED %s *)tile.scratch", device_type(emitter, dtype));
    struct site writer = {pointer, dtype, .shared = true, .stored = true,
                          .address = place_of(emitter, (struct origin){0}, from.length)};
    struct site reader = {pointer,
                          dtype,
                          .shared = true,
                          .address = place_of(emitter, origin, from.length),
                          .guard = origin.guard,
                          .rank = origin.rank};
    struct text *work = &emitter->work;
    if (emitter->in_scratch != source.name || emitter->scratch_length != from.length) {
        emitter->in_scratch = source.name;
        emitter->scratch_length = from.length;
        emitter->padding = choose_padding(emitter, writer, from, reader, to);
        writer.address = padded(emitter, writer.address, emitter->padding);
        emitter->team_bytes =
            greatest(emitter->team_bytes, (writer.address->high + 1) * dtype_info(dtype)->bytes);
        text_add(work, "    BARRIER();\n");
        write_move(emitter, work, &writer, from, vector_width(emitter, &writer, from), source);
        text_add(work, "    BARRIER();\n");
    }
    reader.address = padded(emitter, reader.address, emitter->padding);
    if (origin.rank)
        text_add(work, "    cluster_arrive();\n    cluster_wait();\n");
    const struct array result = declare_array(emitter, work, dtype, to, to.layout.every_lane);
    write_move(emitter, work, &reader, to, result.uniform ? 1 : vector_width(emitter, &reader, to),
               result);
    if (origin.rank)
        text_add(work, "    cluster_arrive_after_reads();\n    cluster_wait();\n");
    return result;
}
