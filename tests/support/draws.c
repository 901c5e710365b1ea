/* Random shapes, layouts and parameters, weighted towards the edges of tiles and vectors. */
#include "tests/support/random_graph.h"

#include "plugin/base/types.h"

#include <inttypes.h>
#include <string.h>

int64_t draw_below(struct dice *dice, int64_t bound)
{
    dice->state++;
    uint64_t bits = dice->state * 0x9e3779b97f4a7c15U;
    for (int round = 0; round < 2; round++)
        bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9U;
    return (int64_t)((bits >> 16) % (uint64_t)greatest(bound, 1));
}

bool one_in(struct dice *dice, int chances)
{
    return !draw_below(dice, chances);
}

const cJSON *draw_item(struct dice *dice, const cJSON *list)
{
    return cJSON_GetArrayItem(list, (int)draw_below(dice, cJSON_GetArraySize(list)));
}

static int64_t draw_extent(struct dice *dice)
{
    static const int64_t usual[] = {1,  2,  2,  3,  4,  4,  5,  6,  7,   8,   8,   9,  12,
                                    16, 16, 17, 31, 32, 33, 64, 65, 100, 128, 256, 513};
    static const int64_t rare[] = {0, 1000, 1024, 2048, 4096, 9000, 20001, 70000, 1 << 20};
    return one_in(dice, 12) ? DRAW_FROM(dice, rare) : DRAW_FROM(dice, usual);
}

gpuops_shape draw_shape(struct dice *dice, int64_t most_elements)
{
    static const int ranks[] = {1, 2, 2, 2, 2, 3, 3, 3, 4, 5};
    gpuops_shape shape = {DRAW_FROM(dice, ranks), {0}};
    for (int axis = shape.rank - 1; axis >= 0; axis--) {
        do
            shape.extents[axis] = draw_extent(dice);
        while (shape.extents[axis] > most_elements);
        most_elements /= greatest(shape.extents[axis], 1);
    }
    return shape;
}

static gpuops_shape draw_permutation(struct dice *dice, int rank)
{
    gpuops_shape order = {rank, {0}};
    for (int i = 0; i < rank; i++) {
        const int64_t place = draw_below(dice, i + 1);
        order.extents[i] = order.extents[place];
        order.extents[place] = i;
    }
    return order;
}

void draw_layout(struct dice *dice, struct array *array, bool is_input)
{
    array->offset = one_in(dice, 4) ? draw_below(dice, 4) : 0;
    array->on_host = one_in(dice, array->shape.rank ? 16 : 2);
    if (!one_in(dice, 3))
        return;
    const int rank = array->shape.rank;
    const gpuops_shape order = draw_permutation(dice, rank);
    const bool permuted = one_in(dice, 2);
    int64_t *strides = NEW_ARRAY(dice->arena, int64_t, GPUOPS_MAX_RANK), stride = 1;
    for (int place = rank - 1; place >= 0; place--) {
        const int64_t axis = permuted ? order.extents[place] : place;
        stride += one_in(dice, 4) ? 1 + draw_below(dice, 4) : 0;
        strides[axis] = is_input && one_in(dice, 8) ? 0 : one_in(dice, 4) ? -stride : stride;
        stride *= greatest(array->shape.extents[axis], 1);
    }
    array->strides = strides;
}

/* The same number of elements, in other axes. */
static gpuops_shape draw_reshape(struct dice *dice, const gpuops_shape *shape)
{
    gpuops_shape result = *shape;
    if (!result.rank || (result.rank < 5 && one_in(dice, 2))) {
        const int64_t axis = draw_below(dice, ++result.rank);
        for (int later = result.rank - 1; later > axis; later--)
            result.extents[later] = result.extents[later - 1];
        result.extents[axis] = 1;
    }
    for (int move = 0; move < 3; move++) {
        int64_t *from = &result.extents[draw_below(dice, result.rank)];
        const int64_t factor = one_in(dice, 3) ? *from : draw_extent(dice);
        if (factor && *from % factor == 0) {
            *from /= factor;
            result.extents[draw_below(dice, result.rank)] *= factor;
        }
    }
    result.rank -= result.extents[result.rank - 1] == 1;
    return result;
}

static int64_t draw_integer(struct dice *dice, const gpuops_shape *shape)
{
    const int64_t extent = shape->extents[draw_below(dice, shape->rank)];
    const int64_t integers[] = {1, -1, draw_below(dice, 12) - 4, extent, extent / 2, extent - 1};
    return one_in(dice, 6) ? draw_extent(dice) : DRAW_FROM(dice, integers);
}

const char *draw_parameter(struct dice *dice, const cJSON *parameter, const gpuops_shape *shape)
{
    const char *name = member(parameter, "name")->valuestring;
    const char *type = member(parameter, "type")->valuestring;
    if (!strcmp(name, "axis"))
        return arena_format(dice->arena, "%" PRId64, draw_below(dice, shape->rank + 1) - 1);
    if (!strcmp(name, "axes")) {
        gpuops_shape axes = draw_permutation(dice, shape->rank);
        axes.rank -= (int)draw_below(dice, one_in(dice, 2) ? axes.rank : 1);
        return shape_text(dice->arena, &axes);
    }
    if (!strcmp(type, "integer") || !strcmp(type, "integers") || !strcmp(type, "constant"))
        return arena_format(dice->arena, "%" PRId64, draw_integer(dice, shape));
    if (!strcmp(type, "shape")) {
        const gpuops_shape other = draw_reshape(dice, shape);
        return shape_text(dice->arena, &other);
    }
    if (!strcmp(type, "boolean"))
        return one_in(dice, 2) ? "true" : "false";
    if (!strcmp(type, "choice"))
        return arena_format(dice->arena, "\"%s\"",
                            draw_item(dice, member(parameter, "choices"))->valuestring);
    if (!strcmp(type, "dtype"))
        return arena_format(dice->arena, "\"%s\"",
                            dtype_info(GPUOPS_BOOL + draw_below(dice, GPUOPS_BF16))->name);
    return NULL;
}
