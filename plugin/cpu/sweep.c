/* Runs one tile of a sweep. */
#include "plugin/cpu/sweep.h"

#include <stdlib.h>

static int64_t offset_at(const struct sweep *sweep, const int64_t *strides, const int64_t *index)
{
    int64_t offset = 0;
    for (int i = 0; i < sweep->axis_count; i++)
        offset += strides[sweep->axes[i].number] * index[sweep->axes[i].number];
    return offset;
}

static struct strip strip_at(const struct sweep *sweep, const struct place *place,
                             const struct memory *memory, const int64_t *index)
{
    return (struct strip){place_address(place, memory, offset_at(sweep, place->strides, index)),
                          place->strides[sweep->axes[0].number]};
}

/* Moves `from` by an edge's index, and shortens `count` to where that index stops being linear. */
static void apply_edge(const struct sweep *sweep, const struct edge *edge, const int64_t *index,
                       struct strip *from, int64_t *count)
{
    const int64_t last = edge->extent - 1;
    const int64_t step = edge->steps[sweep->axes[0].number];
    int64_t position = edge->offset + offset_at(sweep, edge->steps, index);
    if (edge->kind == GPUOPS_EDGE_WRAP)
        position = position % edge->extent + (position % edge->extent < 0 ? edge->extent : 0);
    const int64_t clamped = least(greatest(position, 0), last);
    if (clamped == position) {
        from->step += step * edge->stride;
        if (step)
            *count = least(*count, (step > 0 ? last - position : position) / llabs(step) + 1);
    } else if (step && (step > 0) == (position < 0)) {
        *count = least(*count, (llabs(position - clamped) - 1) / llabs(step) + 1);
    }
    from->data = (char *)from->data + clamped * edge->stride * sweep->request.result.bytes;
}

static void copy_across_edges(const struct sweep *sweep, const struct memory *memory,
                              int64_t *index, int64_t count)
{
    const struct sweep_request *request = &sweep->request;
    for (int64_t piece; count; count -= piece, index[sweep->axes[0].number] += piece) {
        struct strip from = strip_at(sweep, request->operands, memory, index);
        piece = count;
        for (int i = 0; i < request->edge_count; i++)
            apply_edge(sweep, &request->edges[i], index, &from, &piece);
        strip_copy(strip_at(sweep, &request->result, memory, index), from, piece,
                   request->result.bytes);
    }
}

static struct strip pack_strips(const struct sweep *sweep, const struct place *place,
                                struct strip from, int64_t strips, char *packed)
{
    const int64_t length = sweep->axes[0].extent;
    const int64_t pitch = place->strides[sweep->axes[1].number] * place->bytes;
    for (int64_t i = 0; i < strips; i++)
        strip_copy((struct strip){packed + i * length * place->bytes, 1},
                   (struct strip){(char *)from.data + i * pitch, from.step}, length, place->bytes);
    return (struct strip){packed, 1};
}

static void evaluate_strips(const struct sweep *sweep, const struct memory *memory,
                            const int64_t *index, int64_t length, int64_t strips, char *scratch)
{
    const struct sweep_request *request = &sweep->request;
    const int count = request->expression->operand_count;
    struct strip *operands = (struct strip *)scratch;
    char *packed = (char *)(operands + count);
    for (int i = 0; i < count; i++) {
        const struct place *place = &request->operands[i];
        operands[i] = strip_at(sweep, place, memory, index);
        if (strips > 1 && !continues(place->strides, &sweep->axes[0], &sweep->axes[1]))
            operands[i] = pack_strips(sweep, place, operands[i], strips, packed + i * JOINED_BYTES);
    }
    expression_evaluate(request->expression, length * strips, operands, index,
                        sweep->axes[0].number, strip_at(sweep, &request->result, memory, index));
}

uint64_t sweep_tile(const struct work *work, int64_t task, const struct memory *memory,
                    char *scratch)
{
    const struct sweep *sweep = (const struct sweep *)work;
    int64_t index[GPUOPS_MAX_RANK] = {0};
    int64_t begin[GPUOPS_MAX_RANK] = {0};
    int64_t end[GPUOPS_MAX_RANK] = {0};
    for (int i = 0; i < sweep->axis_count; i++) {
        const struct axis *axis = &sweep->axes[i];
        const int64_t tiles = divide_up(axis->extent, axis->tile_extent);
        index[axis->number] = begin[i] = task % tiles * axis->tile_extent;
        end[i] = least(begin[i] + axis->tile_extent, axis->extent);
        task /= tiles;
    }
    for (int i = 0; i < sweep->axis_count;) {
        index[sweep->axes[0].number] = begin[0];
        int64_t *const second = &index[sweep->axes[1].number];
        const int64_t strips = sweep->joined > 1 ? least(sweep->joined, end[1] - *second) : 1;
        if (sweep->request.edge_count)
            copy_across_edges(sweep, memory, index, end[0] - begin[0]);
        else
            evaluate_strips(sweep, memory, index, end[0] - begin[0], strips, scratch);
        *second += strips - 1;
        for (i = 1; i < sweep->axis_count && ++index[sweep->axes[i].number] == end[i]; i++)
            index[sweep->axes[i].number] = begin[i];
    }
    return GPUOPS_NO_FAILURE;
}
