/* The launches that large factorisations and large solves have in common. */
#include "ops/lu/lu.h"

#include <inttypes.h>

enum { UPDATE_COLUMNS = 64, UPDATE_ROWS = 4 /* Of a thread. */ };

static int64_t strip_bytes(const struct listing *listing)
{
    const struct matrices *matrices = listing->matrices;
    return listing->block * (listing->strip + tile_pitch(matrices, listing->depth)) *
           matrices->type->bytes;
}

struct listing lu_start_listing(gpuops_node *node, gpuops_steps *steps, int64_t block)
{
    const struct matrices *matrices = node->state;
    const int64_t words = value_words(matrices);
    struct listing listing = {node, steps, matrices, .block = block, .count = matrices->count};
    listing.depth = node->services->tuning(node, "lu_depth", words == 1 ? 32 : 16);
    listing.strip = words < 4 ? 32 : 16;
    while (listing.block > WARP && strip_bytes(&listing) > steps->target->max_shared_bytes)
        listing.block = round_up(listing.block / 2, WARP);
    listing.macros = node->services->format(
        node,
        "#define NAME(f) f\n#define VALUE %s\n#define VALUE_BITS %d\n#define IS_COMPLEX "
        "%d\n#define CONJUGATE %d\n",
        matrices->type->name, matrices->type->real_type == GPUOPS_F32 ? 32 : 64,
        matrices->type->kind == GPUOPS_KIND_COMPLEX, matrices->conjugated);
    return listing;
}

const char *lu_macros(const struct listing *listing, const struct macro *macros)
{
    const char *text = "";
    for (; macros->name; macros++)
        text = listing->node->services->format(listing->node, "%s#define %s %" PRId64 "\n", text,
                                               macros->name, macros->value);
    return text;
}

void lu_launch(const struct listing *listing, gpuops_launch launch)
{
    const gpuops_services *services = listing->node->services;
    launch.size = sizeof launch;
    launch.macros = services->format(listing->node, "%s%s", listing->macros,
                                     launch.macros ? launch.macros : "");
    launch.threads = launch.threads ? launch.threads : GROUP_THREADS;
    launch.shared_bytes = greater(launch.shared_bytes, (int64_t)sizeof(int32_t) * GROUP_THREADS);
    services->add_launch(listing->steps, &launch);
}

/* For a kernel that takes slabs `rows` high out of `strip` columns. */
static const char *slab_macros(const struct listing *listing, int64_t strip, int64_t tile_rows,
                               const char *height, int64_t rows)
{
    const struct macro macros[] = {{"DEPTH", listing->depth},
                                   {"PITCH", tile_pitch(listing->matrices, listing->depth)},
                                   {"STRIP", strip},
                                   {"TILE_ROWS", tile_rows},
                                   {height, rows},
                                   {0}};
    return lu_macros(listing, macros);
}

void lu_launch_strips(const struct listing *listing, int64_t pitch, gpuops_launch launch)
{
    const struct matrices *matrices = listing->matrices;
    launch.macros =
        slab_macros(listing, listing->strip, divide_up(listing->strip, 8), "BLOCK", listing->block);
    launch.groups = listing->count * divide_up(pitch, listing->strip);
    launch.resident = listing->block * value_words(matrices) <= 128 ? 2 : 1;
    launch.shared_bytes = strip_bytes(listing);
    lu_launch(listing, launch);
}

static void multiply_by_library(const struct listing *listing, const struct product *product)
{
    const bool transposed = product->a_column_step != 1;
    const gpuops_gemm gemm = {sizeof gemm,
                              product->rows,
                              product->columns,
                              product->depth,
                              listing->count,
                              -1,
                              1,
                              {product->a,
                               transposed ? product->a_column_step : product->a_row_step,
                               product->a_stride, transposed},
                              {product->b, product->pitch, product->stride, false},
                              {product->c, product->pitch, product->stride, false}};
    listing->node->services->add_gemm(listing->steps, &gemm);
}

void lu_subtract_product(const struct listing *listing, const struct product *product)
{
    const struct matrices *matrices = listing->matrices;
    if (product->rows <= 0 || product->columns <= 0)
        return;
    if (product->by_library) {
        multiply_by_library(listing, product);
        return;
    }
    const int64_t strip = UPDATE_COLUMNS, tile_rows = UPDATE_ROWS;
    const int64_t rows = GROUP_THREADS / (strip / QUAD) * tile_rows;
    lu_launch(
        listing,
        (gpuops_launch){
            .source = "lu_update.cl",
            .function = "update",
            .macros = slab_macros(listing, strip, tile_rows, "SLAB_ROWS", rows),
            .groups = listing->count * divide_up(product->rows, rows) *
                      divide_up(product->columns, strip),
            .resident = 2,
            .shared_bytes = (listing->depth * strip + rows * tile_pitch(matrices, listing->depth)) *
                            matrices->type->bytes,
            GPUOPS_ARGUMENTS(product->a, gpuops_number(product->a_stride),
                             gpuops_number(product->a_row_step),
                             gpuops_number(product->a_column_step), product->b, product->c,
                             gpuops_number(product->pitch), gpuops_number(product->stride),
                             gpuops_number(product->rows), gpuops_number(product->columns),
                             gpuops_number(product->depth))});
}

void lu_find_order(const struct listing *listing, gpuops_argument pivots, int64_t stride,
                   int64_t step, gpuops_argument order)
{
    const struct matrices *matrices = listing->matrices;
    lu_launch(listing,
              (gpuops_launch){.source = "lu_survey.cl",
                              .function = "find_order",
                              .groups = listing->count * divide_up(matrices->rows, GROUP_THREADS),
                              GPUOPS_ARGUMENTS(pivots, gpuops_number(stride), gpuops_number(step),
                                               gpuops_number(matrices->steps),
                                               gpuops_number(matrices->rows), order)});
}
