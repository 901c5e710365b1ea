/* `random`: maps of the expression language's `philox`. Element i takes word i of the stream, in
 * words of 32 bits, or of 64 for the types that need them. */
#include "ops/axis/axis.h"

#include <inttypes.h>
#include <math.h>

struct draw {
    gpuops_node *node;
    gpuops_dtype dtype;
    const gpuops_dtype_info *type;
    int word_bits;
};

/* An expression for the top `bits` bits of word number `place`, as an unsigned integer. The number
 * is taken apart in the type of the index, where a compiler sees that neighbours share a block. */
static const char *top_bits(const struct draw *draw, const char *place, int bits)
{
    gpuops_node *node = draw->node;
    const gpuops_services *services = node->services;
    const int halves = draw->word_bits == 32;
    const char *wide = services->format(
        node, "philox(key, %" PRId64 ", u64((%s) >> %d) * 2 + u64((%s) >> %d & 1))",
        services->integer(node, "stream"), place, halves + 1, place, halves);
    if (!halves)
        return services->format(node, "(%s >> %d)", wide, 64 - bits);
    return services->format(node,
                            "((((%s) & 1) != 0 ? u32(%s >> 32) : u32(%s & 0xffffffff)) >> %d)",
                            place, wide, wide, 32 - bits);
}

/* It has no more bits than the type holds, so that the cast never rounds it up to 1. */
static const char *uniform_real(const struct draw *draw, const char *place)
{
    const int bits = draw->word_bits == 64        ? 53
                     : draw->dtype == GPUOPS_F16  ? 11
                     : draw->dtype == GPUOPS_BF16 ? 8
                                                  : 24;
    return draw->node->services->format(draw->node, "f%d(%s) * 2.0 ** -%d", draw->word_bits,
                                        top_bits(draw, place, bits), bits);
}

static const char *uniform(const struct draw *draw)
{
    gpuops_node *node = draw->node;
    const gpuops_services *services = node->services;
    const int bits = draw->dtype == GPUOPS_BOOL ? 1 : 8 * draw->type->bytes;
    if (draw->type->kind == GPUOPS_KIND_COMPLEX)
        return services->format(node, "complex(%s, %s)", uniform_real(draw, "2 * index(0)"),
                                uniform_real(draw, "2 * index(0) + 1"));
    if (draw->type->kind == GPUOPS_KIND_REAL)
        return uniform_real(draw, "index(0)");
    const char *word = top_bits(draw, "index(0)", bits);
    if (!draw->type->is_signed)
        return word;
    /* Casts saturate, so the top bit becomes the sign by arithmetic, which wraps. */
    return services->format(node, "i64(%s >> 1) * 2 + i64(%s & 1) - (i64(%s >> %d) << %d)", word,
                            word, word, bits - 1, bits);
}

/* Box and Muller's transform of two words: one complex element, or two real ones. */
static const char *normal(const struct draw *draw)
{
    gpuops_node *node = draw->node;
    const gpuops_services *services = node->services;
    const bool is_complex = draw->type->kind == GPUOPS_KIND_COMPLEX;
    const int bits = draw->word_bits;
    const char *radius = services->format(
        node, "sqrt(-%d * log((f%d(%s) + 0.5) * 2.0 ** -%d))", is_complex ? 1 : 2, bits,
        top_bits(draw, is_complex ? "2 * index(0)" : "(index(0) >> 1) * 2", bits), bits);
    const char *angle = services->format(
        node, "(f%d(%s) * (2 * pi * 2.0 ** -%d) - pi)", bits,
        top_bits(draw, is_complex ? "2 * index(0) + 1" : "(index(0) >> 1) * 2 + 1", bits), bits);
    const char *pair = services->format(node, "(%s * exp(1j * %s))", radius, angle);
    return is_complex ? pair
                      : services->format(node, "(index(0) & 1) != 0 ? imag%s : real%s", pair, pair);
}

static gpuops_status choose_formula(struct draw draw, const char **formula)
{
    gpuops_node *node = draw.node;
    const gpuops_services *services = node->services;
    const char *distribution = services->text(node, "distribution");
    if (strcmp(distribution, "bernoulli") == 0) {
        const double p = services->number(node, "p");
        if (p < 0 || p > 1)
            return services->fail(node, "\"p\" is a probability; give a number from 0 to 1");
        draw.word_bits = 32;
        *formula = services->format(node, "%s < %lld", top_bits(&draw, "index(0)", 32),
                                    llround(ldexp(p, 32)));
        return GPUOPS_OK;
    }
    if (services->given(node, "p"))
        return services->fail(node, "\"p\" is for the distribution \"bernoulli\", not \"%s\"",
                              distribution);
    const bool is_normal = strcmp(distribution, "normal") == 0;
    if (is_normal && draw.type->kind < GPUOPS_KIND_REAL)
        return services->fail(node,
                              "normal numbers cannot be %s; draw f32, and round it with a map",
                              draw.type->name);
    *formula = is_normal ? normal(&draw) : uniform(&draw);
    return GPUOPS_OK;
}

static gpuops_status infer(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    if (!services->given(node, "shape") && !services->given(node, "like"))
        return services->fail(node, "random needs \"shape\", or \"like\" to take a tensor's");
    const gpuops_shape wanted = services->integers(node, "shape", NULL);
    const gpuops_shape like = services->integers(node, "like", NULL);
    gpuops_shape shape = node->inputs->shape;
    GPUOPS_TRY(services->broadcast(node, &shape, &wanted));
    GPUOPS_TRY(services->broadcast(node, &shape, &like));

    struct draw draw = {.node = node, .dtype = services->dtype(node, "dtype")};
    draw.type = services->dtype_info(draw.dtype);
    draw.word_bits = services->dtype_info(draw.type->real_type)->bytes == 8 ? 64 : 32;
    const char *formula = NULL;
    GPUOPS_TRY(choose_formula(draw, &formula));
    if (gpuops_extent_product(&node->inputs->shape, 0, node->inputs->shape.rank) != 1)
        node->inputs->shape = shape;
    GPUOPS_TRY(expand_reshape(node, "seed", (gpuops_shape){1, {-1}}, "key"));
    GPUOPS_TRY(services->expand(
        node, "{'op':'map','expr':'%s','dtype':'%s','shape':[%" PRId64 "],'out':'y'}", formula,
        draw.type->name, gpuops_extent_product(&shape, 0, shape.rank)));
    return expand_reshape(node, "y", shape, "y");
}

const gpuops_op random_op = {
    .size = sizeof random_op,
    .name = "random",
    .version = 1,
    .input_count = 1,
    .output_count = 1,
    .infer = infer,
};
