/* Splits a length into the passes of fft_core.cl, and makes their constants and twiddles. */
#include "ops/transform/transform.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { MAX_RADIX = 32, MAX_SLOT_WORDS = 128, BANK_ROW_BYTES = 128, MACRO_BYTES = 8192 };

static int64_t butterflies(const struct passes *passes, int radix)
{
    return (passes->points / radix + passes->lanes - 1) / passes->lanes;
}

/* Whether a striped row already has the points of each butterfly in one lane. */
static bool is_striped(const struct passes *passes, int radix)
{
    return passes->points / radix % passes->lanes == 0;
}

/* Instructions for each point of a pass's levels. */
static double level_cost(int radix, bool first)
{
    double cost = first ? -3 : 0.5;
    for (int64_t rest = radix; rest > 1; rest /= smallest_factor(rest))
        cost += smallest_factor(rest) == 2 ? 3 : 4.5 + (double)smallest_factor(rest);
    return cost;
}

/* Instructions for each point, idle lanes included, with an exchange priced at what it delays. */
static double passes_cost(struct passes *passes)
{
    const double exchange = 8;
    double cost = 0;
    passes->slots = (int)butterflies(passes, 1);
    for (int i = 0; i < passes->count; i++) {
        const int radix = passes->radices[i];
        const int64_t slots = butterflies(passes, radix) * radix;
        const bool regroups = i || !is_striped(passes, radix);
        cost += (level_cost(radix, !i) + regroups * exchange) * (double)(slots * passes->lanes) /
                (double)passes->points;
        if (slots > passes->slots)
            passes->slots = (int)slots;
    }
    if (passes->count && !is_striped(passes, passes->radices[passes->count - 1]))
        cost += exchange;
    /* An even first radix scatters into few banks, unless scratch can be padded. */
    if (passes->points & (passes->points - 1) && passes->radices[0] % 2 == 0)
        cost += exchange * (passes->radices[0] % 4 ? 0.25 : 1);
    return cost + 0.02 * passes->slots;
}

/* Tries every first radix, and then radices that do not grow. */
static void search_radices(struct passes *trial, int64_t rest, int most, int limit,
                           struct passes *best)
{
    if (rest == 1) {
        trial->cost = passes_cost(trial) - 0.001 * trial->radices[0] +
                      0.0001 * trial->radices[trial->count > 1];
        if (trial->cost < best->cost)
            *best = *trial;
        return;
    }
    if (trial->count == MAX_PASSES || trial->count > best->count + 1)
        return;
    for (int radix = most; radix > 1; radix--)
        if (rest % radix == 0) {
            trial->radices[trial->count++] = radix;
            search_radices(trial, rest / radix, trial->count == 1 ? limit : radix, limit, best);
            trial->count--;
        }
}

/* The period of the padding after a pass, or 0. */
static int64_t padding_period(const struct passes *passes, int radix, int64_t done)
{
    const int64_t bank_row = BANK_ROW_BYTES / (passes->wide ? 16 : 8) * (1 + passes->split_parts);
    if (passes->points & (passes->points - 1) || done >= bank_row || radix == 1)
        return 0;
    return done * radix > bank_row ? done * radix : bank_row;
}

static int64_t scratch_points(const struct passes *passes)
{
    int64_t points = 0, done = 1;
    for (int i = 0; i < passes->count; done *= passes->radices[i++]) {
        const int64_t period = padding_period(passes, passes->radices[i], done);
        const int64_t padded = passes->points + (period ? passes->points / period * done : 0);
        if ((passes->count > 1 || !is_striped(passes, passes->radices[i])) && padded > points)
            points = padded;
    }
    return points;
}

bool plan_passes(const gpuops_node *node, const gpuops_stage *stage, int64_t points, bool wide,
                 struct passes *passes)
{
    const int point_bytes = wide ? 16 : 8;
    struct passes trial = {.points = points, .lanes = stage->lanes, .wide = wide};
    const int64_t held = butterflies(&trial, 1);
    if (held * point_bytes > 4 * MAX_SLOT_WORDS || largest_factor(points) > MAX_PRIME)
        return false;
    int64_t limit = points & (points - 1) ? held + held / 2 + 4 : held < 4 ? 8 : held;
    limit = limit < largest_factor(points) ? largest_factor(points) : limit;
    limit = node->services->tuning(node, "fft_radix", limit < MAX_RADIX ? limit : MAX_RADIX);
    *passes = (struct passes){.count = MAX_PASSES, .cost = INFINITY};
    search_radices(&trial, points, (int)limit, (int)limit, passes);
    if (isinf(passes->cost))
        return false;
    const int64_t rows = stage->across ? 32 / point_bytes : 1;
    const bool too_large =
        scratch_points(passes) * point_bytes * rows + 64 > stage->target->max_shared_bytes;
    passes->split_parts = node->services->tuning(node, "fft_split", too_large);
    passes->scratch_bytes = scratch_points(passes) * point_bytes / (1 + passes->split_parts);
    return true;
}

void put_complex(void *table, bool wide, int64_t index, double complex value)
{
    if (wide)
        ((double complex *)table)[index] = value;
    else
        ((float complex *)table)[index] = (float complex)value;
}

struct macro {
    char text[MACRO_BYTES];
    size_t length;
};

#define ADD(macro, ...)                                                                    \
    ((macro)->length += (size_t)snprintf((macro)->text + (macro)->length,                  \
                                         MACRO_BYTES - (macro)->length, __VA_ARGS__))

struct writer {
    const struct passes *passes;
    struct macro steps, roots;
    int root_count;
    int prime_roots[MAX_PRIME + 1]; /* Where each odd prime's are among the constants. */
    void *twiddles;
    int64_t twiddle_count;
};

/* Returns where the n-th roots of unity start among the constants. */
static int add_roots(struct writer *writer, int n)
{
    for (int k = 0; k < n; k++) {
        const double complex root = unit_root(k, n);
        if (writer->passes->wide)
            ADD(&writer->roots, "%a, %a, ", creal(root), cimag(root));
        else
            ADD(&writer->roots, "%.9ef, %.9ef, ", creal(root), cimag(root));
    }
    writer->root_count += n;
    return writer->root_count - n;
}

static void add_level(struct writer *writer, int radix, int64_t done, int span, int prime)
{
    if (prime > 2 && !writer->prime_roots[prime])
        writer->prime_roots[prime] = add_roots(writer, prime);
    if (prime > 2)
        ADD(&writer->steps, "ODD_LEVEL(%d, %" PRId64 ", %d, %d, %d, %" PRId64 ") ", radix, done,
            span, prime, writer->prime_roots[prime], writer->twiddle_count);
    else
        ADD(&writer->steps, "LEVEL_OF_TWO(%d, %" PRId64 ", %d, %" PRId64 ") ", radix, done, span,
            writer->twiddle_count);
    const int entries = prime == 2 && span % 2 == 0 ? span / 2 : span;
    for (int k = 0; done > 1 && k < entries; k++)
        for (int q = 1; q < prime; q++)
            for (int64_t j = 0; j < done; j++)
                put_complex(writer->twiddles, writer->passes->wide, writer->twiddle_count++,
                            unit_root(q * (j + done * k), done * span * prime));
}

static void add_regroup(struct writer *writer, int radix, int64_t done, int next_radix)
{
    ADD(&writer->steps, "REGROUP(%d, %" PRId64 ", %d, %" PRId64 ") ", radix, done, next_radix,
        padding_period(writer->passes, radix, done));
}

void configure_passes(gpuops_node *node, gpuops_stage *stage, const struct passes *passes)
{
    const gpuops_services *services = node->services;
    struct writer *writer = services->allocate(node, sizeof *writer);
    writer->passes = passes;
    writer->twiddles =
        services->add_table(stage, passes->wide ? GPUOPS_C128 : GPUOPS_C64, passes->points);
    add_roots(writer, passes->count ? passes->radices[0] : 1);
    int64_t done = 1;
    for (int i = 0; i < passes->count; done *= passes->radices[i++]) {
        const int radix = passes->radices[i];
        if (!i && !is_striped(passes, radix))
            add_regroup(writer, 1, 1, radix);
        for (int span = 1; span < radix; span *= (int)largest_factor(radix / span))
            add_level(writer, radix, done, span, (int)largest_factor(radix / span));
        if (i + 1 < passes->count || !is_striped(passes, radix))
            add_regroup(writer, radix, done, i + 1 < passes->count ? passes->radices[i + 1] : 1);
    }
    services->define(stage, "POINTS", "%" PRId64, passes->points);
    services->define(stage, "SLOTS", "%d", passes->slots);
    services->define(stage, "LARGEST_PRIME", "%" PRId64, largest_factor(passes->points));
    services->define(stage, "SPLIT_PARTS", "%d", passes->split_parts);
    services->define(stage, "CONSTANT_ROOTS", "%s", writer->roots.text);
    services->define(stage, "PASSES", "%s", writer->steps.text);
}
