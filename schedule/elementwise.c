/* Tiles kernels that have no stage. Their rows are only pieces of the output: runs of its memory
 * as a rule, and rectangles when a load walks another axis or reads its neighbours. */
#include "schedule/groups.h"

#include <stdlib.h>

/* The output's axes, from the slowest in memory to the fastest. */
struct walk {
    int rank;
    int axes[GPUOPS_MAX_RANK];
    int64_t extents[GPUOPS_MAX_RANK];
};

static struct walk walk_of(const gpuops_shape *shape, const struct index *address)
{
    struct walk walk = {0};
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->extents[axis] == 1)
            continue;
        const int64_t step = address_step(address, VARIABLE_AXIS + axis);
        int place = walk.rank++;
        for (; place && address_step(address, VARIABLE_AXIS + walk.axes[place - 1]) < step; place--)
            walk.axes[place] = walk.axes[place - 1];
        walk.axes[place] = axis;
    }
    for (int place = 0; place < walk.rank; place++)
        walk.extents[place] = shape->extents[walk.axes[place]];
    return walk;
}

/* The place in the walk of an axis along which a load is much closer than along the last, or -1. */
static int transposed_place(const struct walk *walk, struct accesses accesses)
{
    for (int i = 0; i < accesses.count && walk->rank > 1; i++) {
        const struct access *access = &accesses.items[i];
        int finest = -1;
        int64_t finest_step =
            address_step(access->address, VARIABLE_AXIS + walk->axes[walk->rank - 1]);
        for (int place = 0; access->major && place < walk->rank - 1; place++) {
            const int64_t step = address_step(access->address, VARIABLE_AXIS + walk->axes[place]);
            if (step && step < finest_step) {
                finest = place;
                finest_step = step;
            }
        }
        if (finest >= 0)
            return finest;
    }
    return -1;
}

/* Whether a tensor is loaded twice at addresses that are far apart. */
static bool is_stencil(struct accesses accesses)
{
    const int64_t origin[VARIABLE_COUNT] = {0};
    for (int i = 0; i < accesses.count; i++)
        for (int j = 0; j < i; j++)
            if (accesses.items[i].major && accesses.items[i].value == accesses.items[j].value &&
                llabs(index_evaluate(accesses.items[i].address, origin) -
                      index_evaluate(accesses.items[j].address, origin)) >= LINE_BYTES)
                return true;
    return false;
}

static struct frame frame_of_walk(struct algebra *algebra, const struct walk *walk,
                                  const struct index *const *indices, int64_t length)
{
    struct frame frame = {.length = length};
    for (int axis = 0; axis < GPUOPS_MAX_RANK; axis++)
        frame.axes[axis] = index_constant(algebra, 0);
    for (int place = 0; place < walk->rank; place++)
        frame.axes[walk->axes[place]] = indices[place];
    return frame;
}

static struct frame run_frame(struct algebra *algebra, struct group *group, const struct walk *walk,
                              int64_t length)
{
    const int64_t elements = shape_elements(&group->tasks.items[0]->sinks->shape);
    group->row_count = divide_up(elements, length);
    /* With a row to spare the guard always stays, and so another size needs no other kernel. */
    const struct index *flat =
        index_add(algebra, index_variable(algebra, VARIABLE_POSITION, length),
                  index_variable(algebra, VARIABLE_ROW, group->row_count + 1), length);
    const struct index *indices[GPUOPS_MAX_RANK];
    index_unflatten(algebra, flat, walk->extents, walk->rank, indices);
    struct frame frame = frame_of_walk(algebra, walk, indices, length);
    frame.guard = guard_range(algebra, NULL, flat, elements);
    return frame;
}

/* Rectangles of `length` along the walk's last axis, and `height` rows along the one at `place`. */
static struct frame rectangle_frame(struct algebra *algebra, struct group *group,
                                    const struct walk *walk, int place, int64_t height,
                                    int64_t length)
{
    const int last = walk->rank - 1;
    int64_t counts[GPUOPS_MAX_RANK + 1];
    group->row_count = counts[walk->rank] = height;
    for (int i = 0; i < walk->rank; i++) {
        counts[i] = divide_up(walk->extents[i], i == last ? length : i == place ? height : 1);
        group->row_count *= counts[i];
    }
    const struct index *indices[GPUOPS_MAX_RANK + 1];
    index_unflatten(algebra, index_variable(algebra, VARIABLE_ROW, group->row_count), counts,
                    walk->rank + 1, indices);
    indices[place] = index_add(algebra, indices[walk->rank], indices[place], height);
    indices[last] = index_add(algebra, index_variable(algebra, VARIABLE_POSITION, length),
                              indices[last], length);
    struct frame frame = frame_of_walk(algebra, walk, indices, length);
    frame.guard = guard_range(algebra, NULL, indices[place], walk->extents[place]);
    frame.guard = guard_range(algebra, frame.guard, indices[last], walk->extents[last]);
    return frame;
}

static int tuned(const struct scheduler *scheduler, const char *name, int64_t usual)
{
    return (int)power_of_two_above(least(graph_tuning(scheduler->graph, name, usual), 1024));
}

static struct frame transposing_frame(struct scheduler *scheduler, struct group *group,
                                      const struct walk *walk, int place, int widest_bytes)
{
    struct tiling *tiling = &group->tiling;
    const int64_t side = widest_bytes > 4 ? 32 : 64, width = walk->extents[walk->rank - 1];
    const int64_t height = least(power_of_two_above(walk->extents[place]), side);
    const int64_t length = least(width, tuned(scheduler, "length", side * side / height));
    tiling->across = true;
    tiling->rows = tuned(scheduler, "rows", height * greatest(side / power_of_two_above(width), 1));
    tiling->rows = (int)least(tiling->rows, 256);
    tiling->lanes = tuned(scheduler, "lanes", 256 / tiling->rows);
    tiling->store_run = 1;
    return rectangle_frame(&scheduler->algebra, group, walk, place, height, length);
}

/* Whether the load or store steps by one along the last axis from starts that a vector fits. */
static bool suits_vectors(const struct index *address, const struct walk *walk, int width)
{
    bool single_run = true;
    for (int place = walk->rank - 1; place >= 0; place--) {
        const int64_t step = address_step(address, VARIABLE_AXIS + walk->axes[place]);
        if (place == walk->rank - 1 ? step != 1 : step % width && !single_run)
            return false;
        int64_t run_step = 1;
        for (int later = place + 1; later < walk->rank; later++)
            run_step *= walk->extents[later];
        if (step != run_step && run_step % width)
            return false;
        single_run &= step == run_step;
    }
    return true;
}

void tile_elements(struct scheduler *scheduler, struct group *group)
{
    const gpuops_shape *shape = &group->tasks.items[0]->sinks->shape;
    const struct accesses accesses = list_accesses(scheduler, group);
    const struct walk walk = walk_of(shape, accesses.items[0].address);
    int widest_bytes = 1;
    for (int i = 0; i < accesses.count; i++)
        if (accesses.items[i].major)
            widest_bytes = (int)greatest(widest_bytes, element_bytes(accesses.items[i].value));
    int run = (int)least(VECTOR_BYTES / widest_bytes, 8);
    if (!suits_vectors(accesses.items[0].address, &walk, run))
        run = 1;
    const int stripes = tuned(scheduler, "stripes", run > 2 ? 2 : 4);
    struct tiling *tiling = &group->tiling;
    *tiling = (struct tiling){.rows = 1, .teams = 1, .resident = 1, .store_run = run};

    const int place = transposed_place(&walk, accesses);
    const int64_t strip = (int64_t)WARP_THREADS * run * stripes;
    struct frame frame;
    if (place >= 0) {
        frame = transposing_frame(scheduler, group, &walk, place, widest_bytes);
    } else if (walk.rank > 1 && walk.extents[walk.rank - 1] >= 2 * strip &&
               walk.extents[walk.rank - 2] >= 16 && is_stencil(accesses)) {
        tiling->lanes = WARP_THREADS;
        tiling->teams = tuned(scheduler, "teams", 8);
        frame =
            rectangle_frame(&scheduler->algebra, group, &walk, walk.rank - 2, tiling->teams, strip);
    } else {
        tiling->lanes = (int)greatest(tuned(scheduler, "lanes", 256), WARP_THREADS);
        frame = run_frame(&scheduler->algebra, group, &walk, strip / WARP_THREADS * tiling->lanes);
    }
    tiling->resident = tuned(scheduler, "resident", 1);
    for (int i = 0; i < group->tasks.count; i++)
        trace_store(scheduler, group->tasks.items[i], &frame);
}
