/* Chooses the order, the strips and the tiles of a sweep. */
#include "plugin/cpu/sweep.h"

#include <stdlib.h>

enum {
    SHORT_STRIP = 24,       /* Below this, a longer strip pays for being strided. */
    STRIDED_STRIP = 512,    /* Its cache lines last until the next strip. */
    TRANSPOSED_STRIP = 128, /* The same, with a line and perhaps a page for each element. */
    LONG_STRIP = 256,       /* Below this, strips are joined if they can be. */
    THREADED_COST = 1 << 18,
};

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

static int64_t strips_to_join(const struct sweep *sweep)
{
    const struct sweep_request *request = &sweep->request;
    const struct axis *axes = sweep->axes;
    if (sweep->axis_count == 1 || axes[0].extent >= LONG_STRIP || request->edge_count ||
        request->expression->index_axes & (1U << axes[0].number | 1U << axes[1].number) ||
        !continues(request->result.strides, &axes[0], &axes[1]))
        return 1;
    return JOINED_BYTES / dtype_info(GPUOPS_C128)->bytes / axes[0].extent;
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
    sweep->joined = denser ? 1 : strips_to_join(sweep);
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

    const int64_t scratch_bytes =
        (int64_t)sizeof(struct strip) + (sweep->joined > 1 ? JOINED_BYTES : 0);
    const int cost = request->expression->cost + operand_count + 1;
    sweep->work = (struct work){1, operand_count * scratch_bytes, elements >= THREADED_COST / cost,
                                sweep_tile};
    int64_t room = TASK_ELEMENTS;
    for (int i = 0; i < sweep->axis_count; i++) {
        struct axis *axis = &sweep->axes[i];
        axis->tile_extent = least(axis->extent, i ? room : strip_length);
        room /= axis->tile_extent;
        sweep->work.task_count *= divide_up(axis->extent, axis->tile_extent);
    }
    return &sweep->work;
}
