/* Cuts a shape into tiles, one for each task, and a tile into strips along one axis. */
#include "plugin/cpu/work.h"

#include <stdlib.h>

enum {
    SHORT_STRIP = 24,       /* Below this, a longer strip pays for being strided. */
    STRIDED_STRIP = 512,    /* Its cache lines last until the next strip. */
    TRANSPOSED_STRIP = 128, /* The same, with a line and perhaps a page for each element. */
    THREADED_COST = 1 << 18,
};

struct axis {
    int number; /* In the shape; of the innermost, if several were merged. */
    int64_t extent;
    int64_t tile_extent;
};

struct sweep {
    struct work work;
    struct sweep_request request;
    int axis_count;
    struct axis axes[GPUOPS_MAX_RANK]; /* Strips run along the first. */
};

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

static void evaluate_strip(const struct sweep *sweep, const struct memory *memory,
                           const int64_t *index, int64_t count, struct strip *operands)
{
    const struct sweep_request *request = &sweep->request;
    for (int i = 0; i < request->expression->operand_count; i++)
        operands[i] = strip_at(sweep, &request->operands[i], memory, index);
    expression_evaluate(request->expression, count, operands, index, sweep->axes[0].number,
                        strip_at(sweep, &request->result, memory, index));
}

static uint64_t run_tile(const struct work *work, int64_t task, const struct memory *memory,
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
        if (sweep->request.edge_count)
            copy_across_edges(sweep, memory, index, end[0] - begin[0]);
        else
            evaluate_strip(sweep, memory, index, end[0] - begin[0], (struct strip *)scratch);
        for (i = 1; i < sweep->axis_count && ++index[sweep->axes[i].number] == end[i]; i++)
            index[sweep->axes[i].number] = begin[i];
    }
    return GPUOPS_NO_FAILURE;
}

static void move_axis(struct sweep *sweep, int from, int to)
{
    const struct axis moved = sweep->axes[from];
    for (; from > to; from--)
        sweep->axes[from] = sweep->axes[from - 1];
    sweep->axes[to] = moved;
}

/* Puts the axes in the order of the result's strides, least first. */
static void list_axes(struct sweep *sweep)
{
    const gpuops_shape *shape = &sweep->request.shape;
    const int64_t *strides = sweep->request.result.strides;
    for (int number = shape->rank - 1; number >= 0; number--) {
        if (shape->extents[number] == 1)
            continue;
        int to = sweep->axis_count;
        while (to && llabs(strides[sweep->axes[to - 1].number]) > llabs(strides[number]))
            to--;
        sweep->axes[sweep->axis_count] = (struct axis){number, shape->extents[number], 1};
        move_axis(sweep, sweep->axis_count++, to);
    }
    if (!sweep->axis_count)
        sweep->axes[sweep->axis_count++] = (struct axis){0, 1, 1};
}

static bool continues(const int64_t *strides, const struct axis *inner, const struct axis *outer)
{
    return strides[outer->number] == strides[inner->number] * inner->extent;
}

static bool can_merge(const struct sweep_request *request, const struct axis *inner,
                      const struct axis *outer)
{
    bool can = !(request->expression->index_axes & (1U << inner->number | 1U << outer->number)) &&
               continues(request->result.strides, inner, outer);
    for (int i = 0; i < request->expression->operand_count; i++)
        can = can && continues(request->operands[i].strides, inner, outer);
    for (int i = 0; i < request->edge_count; i++)
        can = can && continues(request->edges[i].steps, inner, outer);
    return can;
}

static void merge_axes(struct sweep *sweep)
{
    int kept = 0;
    for (int i = 1; i < sweep->axis_count; i++) {
        if (can_merge(&sweep->request, &sweep->axes[kept], &sweep->axes[i]))
            sweep->axes[kept].extent *= sweep->axes[i].extent;
        else
            sweep->axes[++kept] = sweep->axes[i];
    }
    sweep->axis_count = kept + 1;
}

/* An axis along which some operand is denser than along the strips, or 0. */
static int denser_axis(const struct sweep *sweep)
{
    int densest = 0;
    for (int operand = 0; !densest && operand < sweep->request.expression->operand_count;
         operand++) {
        const int64_t *strides = sweep->request.operands[operand].strides;
        for (int i = 1; i < sweep->axis_count; i++) {
            const int64_t stride = llabs(strides[sweep->axes[i].number]);
            if (stride && stride < llabs(strides[sweep->axes[densest].number]))
                densest = i;
        }
    }
    return densest;
}

/* Puts the axis of the strips first, and returns their greatest length. */
static int64_t choose_strips(struct sweep *sweep)
{
    int longest = 0;
    for (int i = 1; i < sweep->axis_count && sweep->axes[longest].extent < SHORT_STRIP; i++)
        if (sweep->axes[i].extent > sweep->axes[longest].extent)
            longest = i;
    if (longest) {
        move_axis(sweep, longest, 0);
        return STRIDED_STRIP;
    }
    const int denser = denser_axis(sweep);
    if (denser)
        move_axis(sweep, denser, 1);
    return denser ? TRANSPOSED_STRIP : TASK_ELEMENTS;
}

const struct work *plan_sweep(struct arena *arena, const struct sweep_request *request)
{
    const int64_t elements = shape_elements(&request->shape);
    if (!elements)
        return NULL;
    const int operand_count = request->expression->operand_count;
    struct sweep *sweep = NEW(arena, struct sweep);
    sweep->request = *request;
    sweep->request.operands =
        arena_copy(arena, request->operands, operand_count, sizeof *request->operands);
    list_axes(sweep);
    merge_axes(sweep);
    const int64_t strip_length = choose_strips(sweep);

    const int cost = request->expression->cost + operand_count + 1;
    sweep->work = (struct work){1, operand_count * (int64_t)sizeof(struct strip),
                                elements >= THREADED_COST / cost, run_tile};
    int64_t room = TASK_ELEMENTS;
    for (int i = 0; i < sweep->axis_count; i++) {
        struct axis *axis = &sweep->axes[i];
        axis->tile_extent = least(axis->extent, i ? room : strip_length);
        room /= axis->tile_extent;
        sweep->work.task_count *= divide_up(axis->extent, axis->tile_extent);
    }
    return &sweep->work;
}
