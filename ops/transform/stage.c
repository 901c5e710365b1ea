/* The Fourier transforms as stages. */
#include "ops/transform/transform.h"

#include <inttypes.h>
#include <math.h>

enum {
    MAX_RADER_FACTOR = 13, /* Past this, Bluestein's longer convolution is the cheaper. */
    MAX_TILE_BYTES = 160 << 10,
    SECTOR_BYTES = 32,
};

static bool uses_rader(const struct transform *transform)
{
    return transform->kind == TRANSFORM_COMPLEX && largest_factor(transform->length) > MAX_PRIME;
}

/* Of the complex transform inside. */
static int64_t core_points(const struct transform *transform)
{
    return transform->kind == TRANSFORM_REAL ? transform->length / 2
                                             : transform->length - uses_rader(transform);
}

bool is_one_stage(const struct transform *transform, const gpuops_target *target, bool strided)
{
    const int64_t points = core_points(transform);
    const int64_t bytes = points * (strided ? SECTOR_BYTES : point_bytes(transform->wide));
    const int64_t padded = bytes + bytes / 4 + 64;
    if (bytes > MAX_TILE_BYTES || bytes > (int64_t)target->max_threads * 256)
        return false;
    if (uses_rader(transform))
        return smallest_factor(transform->length) == transform->length &&
               largest_factor(points) <= MAX_RADER_FACTOR && padded <= target->max_shared_bytes;
    return (transform->kind == TRANSFORM_COMPLEX || transform->length % 2 == 0) &&
           largest_factor(points) <= MAX_PRIME && padded / 2 <= target->max_shared_bytes;
}

/* Measured on an H100. Few points to a lane leave few loads in flight, and many leave few threads;
 * along a strided axis, many let a group be wider. */
static double best_slots(const struct transform *transform, const gpuops_stage *stage,
                         int64_t points)
{
    const double slots = stage->across ? 32 : points > 512 ? 16 : 8;
    if (transform->wide && transform->kind == TRANSFORM_REAL && points > 64)
        return 8;
    return transform->wide && (points > 8 || stage->across) ? slots / 2 : slots;
}

/* How the core holds a row whose points are each `parts` elements. */
static gpuops_layout layout_of(const struct passes *passes, int radix, int parts)
{
    return (gpuops_layout){.run = parts,
                           .segment = radix > 1 ? (int32_t)(passes->points / radix * parts) : 0};
}

static void need_scratch(gpuops_stage *stage, int64_t points, bool wide)
{
    stage->scratch_element_bytes = point_bytes(wide);
    if (points * point_bytes(wide) > stage->scratch_bytes)
        stage->scratch_bytes = points * point_bytes(wide);
}

bool tile_transform(const gpuops_node *node, gpuops_stage *stage)
{
    const struct transform *transform = node->state;
    const int bytes = point_bytes(transform->wide);
    struct passes passes;
    if (!plan_passes(node, stage, core_points(transform), transform->wide, &passes))
        return false;
    stage->scratch_element_bytes = bytes / (1 + passes.split_parts);
    stage->scratch_bytes = scratch_points(&passes) * stage->scratch_element_bytes;
    const int words = passes.slots * bytes / 4; /* The rest is twiddles and addresses. */
    stage->registers = words + (words > 64 ? 32 : words > 24 ? 36 : words + 4);
    const double mismatch = log2(passes.slots / best_slots(transform, stage, passes.points));
    stage->cost = 1 + passes.cost / 300 + 0.06 * mismatch * mismatch;
    if (uses_rader(transform)) {
        stage->source = "fft_rader.cl";
        stage->function = "prime_fft";
        stage->bound_by_scratch = true;
        stage->cost = 1 + passes.cost / 200 +
                      0.2 * pow(log2(passes.slots / (transform->wide ? 8.0 : 14.0)), 2);
        need_scratch(stage, transform->length, transform->wide);
    } else if (transform->kind == TRANSFORM_COMPLEX) {
        stage->source = "fft_complex.cl";
        stage->function = "fft";
        stage->inputs[0] = layout_of(&passes, first_radix(&passes), 1);
        stage->outputs[0] = layout_of(&passes, last_radix(&passes), 1);
    } else {
        stage->source = "fft_real.cl";
        stage->function = transform->inverse ? "irfft" : "rfft";
        if (transform->inverse)
            stage->outputs[0] = layout_of(&passes, last_radix(&passes), 2);
        else
            stage->inputs[0] = layout_of(&passes, first_radix(&passes), 2);
        need_scratch(stage, stage->lanes > 1 ? passes.points / 2 + 1 : 0, transform->wide);
    }
    return true;
}

static void define_real(gpuops_node *node, gpuops_stage *stage, const char *macro, double value)
{
    const struct transform *transform = node->state;
    node->services->define(stage, macro, transform->wide ? "%a" : "%.9ef", value);
}

static void configure_real(gpuops_node *node, gpuops_stage *stage, double scale)
{
    const struct transform *transform = node->state;
    const int64_t n = transform->length, pairs = (n / 2 + 1) / 2;
    void *factors = node->services->add_table(stage, point_dtype(transform->wide), pairs);
    for (int64_t k = 0; k < pairs; k++) {
        const double complex factor = unit_root(4 * k + n, 4 * n);
        put_complex(factors, transform->wide, k,
                    scale * (transform->inverse ? conj(factor) : factor));
    }
}

static void configure_rader(gpuops_node *node, gpuops_stage *stage)
{
    const gpuops_services *services = node->services;
    const struct transform *transform = node->state;
    const int64_t prime = transform->length, points = prime - 1, generator = generator_of(prime);
    uint16_t *powers = services->add_table(stage, GPUOPS_U16, points);
    void *filter = services->add_table(stage, point_dtype(transform->wide), points);
    double complex *roots = services->allocate(node, 2 * (size_t)points * sizeof *roots);
    for (int64_t q = 0, power = 1; q < points; q++, power = power * generator % prime) {
        powers[q] = (uint16_t)power;
        roots[(points - q) % points] = unit_root(power, prime);
    }
    host_fft_run(host_fft_plan(node, points), roots, roots + points);
    for (int64_t q = 0; q < points; q++)
        put_complex(filter, transform->wide, q, roots[q] * transform->scale / (double)points);
}

static void configure_twist(gpuops_node *node, gpuops_stage *stage)
{
    const struct transform *transform = node->state;
    const gpuops_shape *shape = &node->inputs->shape;
    node->services->define(stage, "TWIST", "%" PRId64, transform->twist);
    if (!transform->twist)
        return;
    node->services->define(stage, "TWIST_ROWS", "%" PRId64,
                           gpuops_extent_product(shape, transform->axis + 2, shape->rank));
    define_real(node, stage, "HALF_PER_LENGTH",
                0.5 / (double)(transform->length * transform->twist));
}

void configure_transform(gpuops_node *node, gpuops_stage *stage)
{
    const struct transform *transform = node->state;
    struct passes passes;
    plan_passes(node, stage, core_points(transform), transform->wide, &passes);
    configure_passes(node, stage, &passes);
    const bool real = transform->kind == TRANSFORM_REAL;
    const double scale = real && !transform->inverse ? transform->scale / 2 : transform->scale;
    node->services->define(stage, "INVERSE", "%d", transform->inverse);
    define_real(node, stage, "SCALE", scale);
    if (real)
        configure_real(node, stage, scale);
    else if (uses_rader(transform))
        configure_rader(node, stage);
    else
        configure_twist(node, stage);
}
