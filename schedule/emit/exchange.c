/* Passes an array through shared memory, padded so that its two sides meet the fewest conflicts. */
#include "schedule/emit/emitter.h"

#include <math.h>

enum { BANKS = 32, BANK_BYTES = 4 };

/* `extra` unused elements follow every `period`. */
struct padding {
    int64_t period, extra;
};

static int64_t team_room(const struct emitter *emitter)
{
    return (emitter->scheduler->target->max_shared_bytes - VECTOR_BYTES) / emitter->tiling->teams /
           VECTOR_BYTES * VECTOR_BYTES;
}

bool exchange_fits(const struct emitter *emitter, gpuops_dtype dtype, int64_t length)
{
    return emitter->tiling->rows * length * dtype_info(dtype)->bytes <= team_room(emitter);
}

static const struct index *padded(struct emitter *emitter, const struct index *position,
                                  int64_t length, struct padding padding)
{
    struct algebra *algebra = emitter->algebra;
    const struct index *place = index_add(
        algebra, position, index_variable(algebra, VARIABLE_TEAM_ROW, emitter->tiling->rows), length);
    return index_add(algebra, place, index_quotient(algebra, place, padding.period), padding.extra);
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
            const int64_t values[VARIABLE_COUNT] = {
                [VARIABLE_THREAD] = thread,
                [VARIABLE_LANE] = tiling->across ? thread / tiling->rows : thread % tiling->lanes,
                [VARIABLE_TEAM_ROW] = tiling->across ? thread % tiling->rows : thread / tiling->lanes};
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
    const struct placement placement = place_slots(emitter, spread, width > 1 ? width : spread.run);
    const struct index *address =
        index_substitute(emitter->algebra, site->address, &placement.coordinates);
    double cost = 0.5 + bank_cycles(emitter->tiling, address, dtype_info(site->dtype)->bytes, width);
    for (int i = 0; i < address->term_count; i++) {
        const uint32_t variables = address->terms[i].atom->variables;
        cost += variables & SLOT_VARIABLES && variables & ~SLOT_VARIABLES;
    }
    return cost / width;
}

static struct padding choose_padding(struct emitter *emitter, struct site writer, struct spread from,
                                     struct site reader, struct spread to)
{
    const int bytes = dtype_info(writer.dtype)->bytes;
    const int64_t elements = emitter->tiling->rows * from.length;
    const int64_t periods[] = {from.length, LINE_BYTES / bytes, from.run, to.run};
    const struct index *written = writer.address, *read = reader.address;
    struct padding best = {1, 0};
    double best_cost = INFINITY;
    for (int i = 0; i < COUNT_OF(periods); i++)
        for (int64_t extra = i > 0; extra * bytes <= LINE_BYTES / 2; extra += greatest(extra, 1)) {
            const struct padding padding = {periods[i], extra};
            const int64_t added = elements / padding.period * extra;
            if (2 * added > elements || (elements + added) * bytes > team_room(emitter))
                continue;
            writer.address = padded(emitter, written, from.length, padding);
            reader.address = padded(emitter, read, from.length, padding);
            const double cost = side_cost(emitter, &writer, from) + side_cost(emitter, &reader, to) +
                                (double)added / (double)elements;
            if (cost < best_cost) {
                best = padding;
                best_cost = cost;
            }
        }
    return best;
}

struct array exchange(struct emitter *emitter, gpuops_dtype dtype, struct array source,
                      struct spread from, struct spread to, const struct index *position,
                      const struct guard *guard)
{
    const struct index *own = index_variable(emitter->algebra, VARIABLE_POSITION, from.length);
    const char *pointer =
        arena_format(emitter->arena, "(SHARED %s *)tile.scratch", device_type(emitter, dtype));
    struct site writer = {pointer, dtype, .shared = true, .stored = true, .address = own};
    struct site reader = {pointer, dtype, .shared = true, .address = position ? position : own,
                          .guard = guard};
    const struct padding padding = choose_padding(emitter, writer, from, reader, to);
    writer.address = padded(emitter, writer.address, from.length, padding);
    reader.address = padded(emitter, reader.address, from.length, padding);
    emitter->team_bytes =
        greatest(emitter->team_bytes, (writer.address->high + 1) * dtype_info(dtype)->bytes);

    struct text *work = &emitter->work;
    const struct array result = declare_array(emitter, work, dtype, to, to.every_lane);
    text_add(work, "    BARRIER();\n");
    write_move(emitter, work, &writer, from, source.uniform ? 1 : vector_width(emitter, &writer, from),
               source);
    text_add(work, "    BARRIER();\n");
    write_move(emitter, work, &reader, to, result.uniform ? 1 : vector_width(emitter, &reader, to),
               result);
    return result;
}
