#include "plugin/staging.h"

#include <stdbool.h>
#include <string.h>

struct copying {
    const gpuops_tensor *layout;
    bool packing;
    int outer_rank;      /* The axes after these are contiguous, */
    int64_t block_bytes; /* and hold this much. */
};

static inline void copy_blocks(char *to, int64_t to_step, const char *from, int64_t from_step,
                               int64_t count, size_t bytes)
{
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_step, from + i * from_step, bytes);
}

/* With a constant size, memcpy is one move. */
static void copy_line(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count,
                      size_t bytes)
{
    if (bytes == 4)
        copy_blocks(to, to_step, from, from_step, count, 4);
    else if (bytes == 8)
        copy_blocks(to, to_step, from, from_step, count, 8);
    else
        copy_blocks(to, to_step, from, from_step, count, bytes);
}

/* Returns the end of what it has copied in the packed image. */
static char *copy_axis(const struct copying *copying, int axis, char *strided, char *packed)
{
    const gpuops_tensor *layout = copying->layout;
    const int64_t bytes = copying->block_bytes;
    const int64_t count = axis < copying->outer_rank ? layout->shape[axis] : 1;
    const int64_t step = count > 1 ? layout->strides[axis] * (layout->dtype.bits / 8) : 0;
    if (axis + 1 < copying->outer_rank) {
        for (int64_t i = 0; i < count; i++)
            packed = copy_axis(copying, axis + 1, strided + i * step, packed);
        return packed;
    }
    if (copying->packing)
        copy_line(packed, bytes, strided, step, count, bytes);
    else
        copy_line(strided, step, packed, bytes, count, bytes);
    return packed + count * bytes;
}

static void copy(const gpuops_tensor *layout, bool packing, char *strided, char *packed)
{
    int rank = layout->ndim;
    int64_t elements = 1;
    while (rank > 0 && (layout->shape[rank - 1] == 1 || layout->strides[rank - 1] == elements))
        elements *= layout->shape[--rank];
    const struct copying copying = {layout, packing, rank, elements * (layout->dtype.bits / 8)};
    copy_axis(&copying, 0, strided, packed);
}

void staging_pack(const gpuops_tensor *layout, const char *strided, char *packed)
{
    copy(layout, true, (char *)strided, packed);
}

void staging_unpack(const gpuops_tensor *layout, char *strided, const char *packed)
{
    copy(layout, false, strided, (char *)packed);
}
