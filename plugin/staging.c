#include "plugin/staging.h"

#include "schedule/expression/expression.h"

struct copying {
    const gpuops_tensor *layout;
    bool packing;
    int outer_rank;         /* The axes after these make one line, */
    int64_t length, stride; /* which is like this. */
};

/* Returns the end of what it has copied in the packed image. */
static char *copy_axis(const struct copying *copying, int axis, char *strided, char *packed)
{
    const gpuops_tensor *layout = copying->layout;
    const int bytes = layout->dtype.bits / 8;
    if (axis == copying->outer_rank) {
        const struct strip line = {strided, copying->stride}, image = {packed, 1};
        strip_copy(copying->packing ? image : line, copying->packing ? line : image,
                   copying->length, bytes);
        return packed + copying->length * bytes;
    }
    for (int64_t i = 0; i < layout->shape[axis]; i++)
        packed = copy_axis(copying, axis + 1, strided + i * layout->strides[axis] * bytes, packed);
    return packed;
}

static void copy(const gpuops_tensor *layout, bool packing, char *strided, char *packed)
{
    struct copying copying = {layout, packing, layout->ndim, 1, 1};
    for (int axis = layout->ndim - 1; axis >= 0; copying.outer_rank = axis--) {
        if (copying.length == 1)
            copying.stride = layout->strides[axis];
        else if (layout->shape[axis] > 1 &&
                 layout->strides[axis] != copying.stride * copying.length)
            break;
        copying.length *= layout->shape[axis];
    }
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
