/* The transforms as stages. */
#include "ops/transform/transform.h"

#include <math.h>

/* Of the complex transform inside. */
static int64_t core_points(const struct transform *transform)
{
    return transform->kind == TRANSFORM_REAL ? transform->length / 2 : transform->length;
}

/* Few words to a lane leave too few loads in flight, and many leave too few threads. */
static double holding_cost(const struct passes *passes)
{
    const double words = passes->slots * (passes->wide ? 4 : 2);
    return 0.04 * pow(log2(words / (passes->wide ? 48 : 40)), 2);
}

bool tile_transform(const gpuops_node *node, gpuops_stage *stage)
{
    const struct transform *transform = node->state;
    const int point_bytes = transform->wide ? 16 : 8;
    struct passes passes;
    if (!plan_passes(node, stage, core_points(transform), transform->wide, &passes))
        return false;
    stage->source = "fft_complex.cl";
    stage->function = "fft";
    stage->scratch_bytes = passes.scratch_bytes;
    stage->scratch_element_bytes = point_bytes / (1 + passes.split_parts);
    stage->registers = passes.slots * point_bytes / 4 * 5 / 4 + 16;
    stage->cost = 1 + passes.cost / 200 + holding_cost(&passes);
    if (transform->kind == TRANSFORM_REAL) {
        const int64_t upper_bytes = stage->lanes > 1 ? (passes.points / 2 + 1) * point_bytes : 0;
        stage->source = "fft_real.cl";
        stage->function = transform->inverse ? "irfft" : "rfft";
        (transform->inverse ? stage->outputs : stage->inputs)->run = 2;
        stage->scratch_element_bytes = point_bytes;
        if (upper_bytes > stage->scratch_bytes)
            stage->scratch_bytes = upper_bytes;
    }
    return true;
}

void configure_transform(gpuops_node *node, gpuops_stage *stage)
{
    const gpuops_services *services = node->services;
    const struct transform *transform = node->state;
    struct passes passes;
    plan_passes(node, stage, core_points(transform), transform->wide, &passes);
    configure_passes(node, stage, &passes);
    const bool real = transform->kind == TRANSFORM_REAL;
    const double scale = real && !transform->inverse ? transform->scale / 2 : transform->scale;
    services->define(stage, "INVERSE", "%d", transform->inverse);
    services->define(stage, "SCALE", transform->wide ? "%a" : "%.9ef", scale);
    if (!real)
        return;
    const int64_t pairs = (passes.points + 1) / 2;
    void *factors = services->add_table(stage, transform->wide ? GPUOPS_C128 : GPUOPS_C64, pairs);
    for (int64_t k = 0; k < pairs; k++) {
        const double complex factor = unit_root(4 * k + transform->length, 4 * transform->length);
        put_complex(factors, transform->wide, k, scale * (transform->inverse ? conj(factor) : factor));
    }
}
