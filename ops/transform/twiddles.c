/* Writes a plan of passes as the macros and the table of fft_core.cl. */
#include "ops/transform/transform.h"

#include <inttypes.h>

#define ADD(writer, macro, pattern, ...)                                              \
    ((writer)->macro = (writer)->node->services->format((writer)->node, "%s" pattern, \
                                                        (writer)->macro, __VA_ARGS__))

struct writer {
    const struct passes *passes;
    gpuops_node *node;
    const char *steps, *roots;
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
            ADD(writer, roots, "%a, %a, ", creal(root), cimag(root));
        else
            ADD(writer, roots, "%.9ef, %.9ef, ", creal(root), cimag(root));
    }
    writer->root_count += n;
    return writer->root_count - n;
}

static void add_level(struct writer *writer, int radix, int64_t done, int span, int prime)
{
    if (prime > 2 && !writer->prime_roots[prime])
        writer->prime_roots[prime] = add_roots(writer, prime);
    if (prime > 2)
        ADD(writer, steps, "ODD_LEVEL(%d, %" PRId64 ", %d, %d, %d, %" PRId64 ") ", radix, done,
            span, prime, writer->prime_roots[prime], writer->twiddle_count);
    else
        ADD(writer, steps, "LEVEL_OF_TWO(%d, %" PRId64 ", %d, %" PRId64 ") ", radix, done, span,
            writer->twiddle_count);
    const int entries = prime == 2 && span % 2 == 0 ? span / 2 : span;
    for (int k = 0; done > 1 && k < entries; k++)
        for (int q = 1; q < prime; q++)
            for (int64_t j = 0; j < done; j++)
                put_complex(writer->twiddles, writer->passes->wide, writer->twiddle_count++,
                            unit_root(q * (j + done * k), done * span * prime));
}

static void add_pass(struct writer *writer, int pass, int64_t done)
{
    const struct passes *passes = writer->passes;
    const int radix = passes->radices[pass];
    for (int span = 1; span < radix; span *= (int)largest_factor(radix / span))
        add_level(writer, radix, done, span, (int)largest_factor(radix / span));
    if (pass + 1 == passes->count)
        return;
    const struct scratch_padding padding = padding_after(passes, pass);
    ADD(writer, steps, "REGROUP(%d, %" PRId64 ", %d, %" PRId64 ", %" PRId64 ") ", radix, done,
        passes->radices[pass + 1], padding.period, padding.gap);
}

void configure_passes(gpuops_node *node, gpuops_stage *stage, const struct passes *passes)
{
    const gpuops_services *services = node->services;
    struct writer writer = {
        passes, node, "", "",
        .twiddles = services->add_table(stage, point_dtype(passes->wide), passes->points)};
    add_roots(&writer, passes->count ? passes->radices[0] : 1);
    int64_t done = 1;
    for (int pass = 0; pass < passes->count; done *= passes->radices[pass++])
        add_pass(&writer, pass, done);
    services->define(stage, "POINTS", "%" PRId64, passes->points);
    services->define(stage, "SLOTS", "%d", passes->slots);
    services->define(stage, "FIRST_RADIX", "%d", first_radix(passes));
    services->define(stage, "LAST_RADIX", "%d", last_radix(passes));
    services->define(stage, "LARGEST_PRIME", "%" PRId64, largest_factor(passes->points));
    services->define(stage, "SPLIT_PARTS", "%d", passes->split_parts);
    services->define(stage, "CONSTANT_ROOTS", "%s", writer.roots);
    services->define(stage, "PASSES", "%s", writer.steps);
}
