/* Splits a length into the passes of fft_core.cl. */
#include "ops/transform/transform.h"

#include <math.h>

enum {
    MAX_RADIX = 32,
    MAX_SLOT_BYTES = 512,
    BANK_ROW_BYTES = 128,
    SECTOR_BYTES = 32,
    GROUP_REGISTERS = 65536
};

static int64_t butterflies(const struct passes *passes, int radix)
{
    return (passes->points / radix + passes->lanes - 1) / passes->lanes;
}

static int radix_of_layout(const struct passes *passes, int pass)
{
    const int radix = passes->count ? passes->radices[pass] : 1;
    return passes->points / radix % passes->lanes ? radix : 1;
}

int first_radix(const struct passes *passes)
{
    return radix_of_layout(passes, 0);
}

int last_radix(const struct passes *passes)
{
    return radix_of_layout(passes, passes->count - 1);
}

/* Instructions for each point of a pass, with an exchange priced at what it delays. */
static double pass_cost(int radix, bool first)
{
    double cost = first ? -3 : 8.5;
    for (int64_t rest = radix; rest > 1; rest /= smallest_factor(rest))
        cost += smallest_factor(rest) == 2 ? 3 : 4.5 + (double)smallest_factor(rest);
    return cost;
}

static void price_passes(struct passes *passes)
{
    passes->cost = 0;
    passes->slots = (int)butterflies(passes, 1);
    for (int i = 0; i < passes->count; i++) {
        const int radix = passes->radices[i];
        const int64_t slots = butterflies(passes, radix) * radix;
        passes->cost +=
            pass_cost(radix, !i) * (double)(slots * passes->lanes) / (double)passes->points;
        if (slots > passes->slots)
            passes->slots = (int)slots;
    }
    /* Registers cost a little. Ties go to a large first radix, and then to even later ones. */
    if ((passes->slots * point_bytes(passes->wide) / 4 + 32) * passes->lanes > GROUP_REGISTERS)
        passes->cost += 100;
    passes->cost += 0.25 * passes->slots - 0.001 * passes->radices[0] +
                    0.0001 * passes->radices[passes->count > 1];
}

/* Tries every first radix, and then radices that do not grow. */
static void search_radices(struct passes *trial, int64_t rest, int most, int limit,
                           struct passes *best)
{
    if (rest == 1) {
        price_passes(trial);
        if (trial->cost < best->cost)
            *best = *trial;
        return;
    }
    if (trial->count == MAX_PASSES || trial->count > best->count)
        return;
    for (int radix = most; radix > 1; radix--)
        if (rest % radix == 0) {
            trial->radices[trial->count++] = radix;
            search_radices(trial, rest / radix, trial->count == 1 ? limit : radix, limit, best);
            trial->count--;
        }
}

/* Neighbouring butterflies write `done` adjacent items each, `done * radix` apart. The gap puts
 * each such run in the banks after those of the one before. */
struct scratch_padding padding_after(const struct passes *passes, int pass)
{
    const int64_t banks = BANK_ROW_BYTES / point_bytes(passes->wide) * (1 + passes->split_parts);
    int64_t done = 1;
    for (int i = 0; i < pass; i++)
        done *= passes->radices[i];
    const int64_t period = done * passes->radices[pass];
    if (done >= banks)
        return (struct scratch_padding){period, 0};
    if (!(passes->points & (passes->points - 1)))
        return (struct scratch_padding){period > banks ? period : banks, done};
    const int64_t gap = done == 1 ? period % 4 == 0 : (done - period % banks + banks) % banks;
    return (struct scratch_padding){period, 4 * gap <= period ? gap : 0};
}

int64_t scratch_points(const struct passes *passes)
{
    int64_t points = passes->lanes > 1 ? passes->points : 0;
    for (int pass = 0; pass + 1 < passes->count; pass++) {
        const struct scratch_padding padding = padding_after(passes, pass);
        const int64_t padded = passes->points + passes->points / padding.period * padding.gap;
        points = padded > points ? padded : points;
    }
    return points;
}

bool plan_passes(const gpuops_node *node, const gpuops_stage *stage, int64_t points, bool wide,
                 struct passes *passes)
{
    struct passes trial = {.points = points, .lanes = stage->lanes, .wide = wide};
    const int64_t held = butterflies(&trial, 1);
    if (held * point_bytes(wide) > MAX_SLOT_BYTES)
        return false;
    int64_t limit = points & (points - 1) ? held + held / 2 + 4 : held < 4 ? 8 : held;
    limit = node->services->tuning(node, "fft_radix", limit < MAX_RADIX ? limit : MAX_RADIX);
    limit = limit < largest_factor(points) ? largest_factor(points) : limit;
    *passes = (struct passes){.count = MAX_PASSES, .cost = INFINITY};
    search_radices(&trial, points, (int)limit, (int)limit, passes);
    const int64_t item_bytes = stage->across ? SECTOR_BYTES : point_bytes(wide);
    passes->split_parts = node->services->tuning(node, "fft_split",
                                                 (scratch_points(passes) + 1) * item_bytes >
                                                     stage->target->max_shared_bytes);
    return !isinf(passes->cost);
}
