#include "plugin/cpu/place.h"

char *place_address(const struct place *place, const struct memory *memory, int64_t offset)
{
    const struct buffer *buffer = place->buffer;
    char *start = buffer->area == AREA_INPUT    ? memory->call->inputs[buffer->terminal]
                  : buffer->area == AREA_OUTPUT ? memory->call->outputs[buffer->terminal]
                  : buffer->area == AREA_KEPT   ? memory->kept
                                                : memory->workspace;
    return start + (buffer->item.offset + (place->offset + offset) * place->bytes);
}

struct place place_broadcast(struct place place, const gpuops_shape *from, const gpuops_shape *to)
{
    for (int axis = to->rank - 1, own = from->rank - 1; axis >= 0; axis--, own--)
        place.strides[axis] = own >= 0 && from->extents[own] > 1 ? place.strides[own] : 0;
    return place;
}

bool place_is_row_major(const struct place *place, const gpuops_shape *shape)
{
    int64_t strides[GPUOPS_MAX_RANK];
    shape_row_major_strides(shape, strides);
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->extents[axis] > 1 && place->strides[axis] != strides[axis])
            return false;
    return true;
}
