/* Follows what a task needs up through element nodes and views, to memory or to a stage. */
#include "schedule/groups.h"

#include <string.h>

/* An element of a value, wanted where a guard holds. */
struct request {
    const struct value *value;
    const struct guard *guard;
    const struct index *axes[GPUOPS_MAX_RANK];
};

struct tracer {
    struct scheduler *scheduler;
    struct algebra *algebra;
    struct task *task;
    bool at_home; /* It is tracing the operand of a tile. */
    struct table answered;
};

static const struct read *trace(struct tracer *tracer, const struct request *request);

static const struct read *intern(struct scheduler *scheduler, const struct read *read)
{
    struct text key = {.arena = scheduler->arena};
    const void *const fields[] = {read->value, read->guard, read->address, read->row};
    const size_t operand_bytes = (size_t)read->operand_count * sizeof(void *);
    text_add_bytes(&key, (const char *)&read->kind, sizeof read->kind);
    text_add_bytes(&key, (const char *)fields, sizeof fields);
    text_add_bytes(&key, (const char *)read->axes, sizeof read->axes);
    if (read->operands)
        text_add_bytes(&key, (const char *)read->operands, operand_bytes);
    if (read->conditions)
        text_add_bytes(&key, (const char *)read->conditions, operand_bytes);
    struct read *known = table_find(&scheduler->reads, key.characters, key.length);
    if (!known) {
        known = arena_copy(scheduler->arena, read, 1, sizeof *read);
        table_put(scheduler->arena, &scheduler->reads, key.characters, key.length, known);
    }
    return known;
}

static const struct read *trace_memory(struct tracer *tracer, const struct request *request)
{
    const struct value *value = request->value;
    struct read load = {READ_MEMORY, value, .guard = request->guard};
    load.address = index_weigh(tracer->algebra, request->axes,
                               facts_of(tracer->scheduler, value)->strides, value->shape.rank);
    /* A guard on the position alone cannot be what keeps an address without it in range. */
    while (load.guard && load.guard->value->variables == VARIABLE_BIT(VARIABLE_POSITION) &&
           !(load.address->variables & VARIABLE_BIT(VARIABLE_POSITION)))
        load.guard = load.guard->outer;
    const int axis = contiguous_axis(tracer->scheduler, value);
    if (axis >= 0)
        load.row = index_add(tracer->algebra, load.address, request->axes[axis], -1);
    const struct read *read = intern(tracer->scheduler, &load);
    APPEND(tracer->scheduler->arena, tracer->task->loads, read);
    tracer->task->index_size = greatest(tracer->task->index_size, load.address->size);
    return read;
}

/* The value is `result`, or is computed from it element by element. */
static const struct read *trace_tile(struct tracer *tracer, const struct request *request,
                                     const struct value *result)
{
    struct read tile = {READ_TILE, result, .guard = request->guard};
    port_coordinates(tracer->algebra, producer_port(result), request->axes, &tile.row,
                     &tile.address);
    if (request->value != result) {
        struct tracer inner = {tracer->scheduler, tracer->algebra, tracer->task, .at_home = true};
        struct request at_home = {.value = request->value};
        memcpy(at_home.axes, port_frame(tracer->algebra, producer_port(result)).axes,
               sizeof at_home.axes);
        const struct read *operand = trace(&inner, &at_home);
        tile.operands = arena_copy(tracer->scheduler->arena, &operand, 1, sizeof(void *));
        tile.operand_count = 1;
    }
    const struct read *read = intern(tracer->scheduler, &tile);
    if (!tracer->at_home)
        APPEND(tracer->scheduler->arena, tracer->task->tiles, read);
    tracer->task->index_size = greatest(tracer->task->index_size, tile.address->size);
    return read;
}

/* The element of `value` that broadcasts to the one at `axes` in a tensor of rank `rank`. */
static const struct read *trace_broadcast(struct tracer *tracer, const struct value *value,
                                          const struct index *const *axes, int rank,
                                          const struct guard *guard)
{
    struct request request = {.value = value};
    for (int axis = 0; axis < value->shape.rank; axis++)
        request.axes[axis] = value->shape.extents[axis] == 1
                                 ? index_constant(tracer->algebra, 0)
                                 : axes[rank - value->shape.rank + axis];
    request.guard = shape_elements(&value->shape) > 1 ? guard : NULL;
    return trace(tracer, &request);
}

static const struct read *trace_element(struct tracer *tracer, const struct request *request)
{
    const struct node *node = request->value->producer;
    const int rank = request->value->shape.rank;
    struct read read = {READ_ELEMENT, request->value,
                        .operand_count = node->expression->operand_count};
    read.operands = NEW_ARRAY(tracer->scheduler->arena, const struct read *, read.operand_count);
    for (int i = 0; i < read.operand_count; i++)
        read.operands[i] =
            trace_broadcast(tracer, node->inputs[i], request->axes, rank, request->guard);
    for (int axis = 0; axis < rank; axis++)
        if (node->expression->index_axes >> axis & 1) {
            read.axes[axis] = request->axes[axis];
            tracer->task->index_size = greatest(tracer->task->index_size, read.axes[axis]->size);
        }
    return intern(tracer->scheduler, &read);
}

/* Reshapes each run of axes apart from the others, so that an index stays as simple as it can. */
static const struct read *trace_reshape(struct tracer *tracer, const struct request *request)
{
    struct request source = {request->value->producer->inputs[0], request->guard, {0}};
    const gpuops_shape *from = &source.value->shape, *to = &request->value->shape;
    for (int i = 0, j = 0; i < from->rank;) {
        const int first_from = i, first_to = j;
        int64_t from_elements = from->extents[i++], to_elements = 1;
        while (from_elements != to_elements) {
            if (from_elements < to_elements)
                from_elements *= from->extents[i++];
            else
                to_elements *= to->extents[j++];
        }
        const struct index *flat = index_flatten(tracer->algebra, request->axes + first_to,
                                                 to->extents + first_to, j - first_to);
        index_unflatten(tracer->algebra, flat, from->extents + first_from, i - first_from,
                        source.axes + first_from);
    }
    return trace(tracer, &source);
}

static const struct read *trace_source(struct tracer *tracer, const struct request *request,
                                       const gpuops_view_source *source, const struct guard *guard)
{
    struct algebra *algebra = tracer->algebra;
    struct request next = {request->value->producer->inputs[source->input], guard, {0}};
    for (int axis = 0; axis < next.value->shape.rank; axis++) {
        const int64_t extent = next.value->shape.extents[axis];
        const struct index *index = index_offset(
            algebra,
            index_weigh(algebra, request->axes, source->step[axis], request->value->shape.rank),
            source->offset[axis]);
        if (source->edge[axis] == GPUOPS_EDGE_CLAMP || extent == 1)
            index = index_clamp(algebra, index, extent);
        else if (source->edge[axis] == GPUOPS_EDGE_WRAP)
            index = index_remainder(algebra, index, extent);
        next.axes[axis] = index;
    }
    return trace(tracer, &next);
}

/* Another frame bounds its indices more loosely than the store's own axes do. It must not reach a
 * source that they ruled out, since the kernel may have no way to get at that. */
static bool may_reach(struct tracer *tracer, const gpuops_view_source *source)
{
    struct task *task = tracer->task;
    if (task->reframed)
        return table_find(&task->reached_sources, &source, sizeof(void *));
    table_put(tracer->scheduler->arena, &task->reached_sources, &source, sizeof(void *), task);
    return true;
}

static const struct read *trace_view(struct tracer *tracer, const struct request *request)
{
    const gpuops_view *view = &request->value->producer->view;
    if (view->reshape)
        return trace_reshape(tracer, request);
    if (view->split_axis < 0)
        return trace_source(tracer, request, view->sources, request->guard);
    struct arena *arena = tracer->scheduler->arena;
    struct read choice = {READ_CHOICE, request->value,
                          .operands = NEW_ARRAY(arena, const struct read *, view->source_count),
                          .conditions = NEW_ARRAY(arena, const struct guard *, view->source_count)};
    for (int i = 0; i < view->source_count; i++) {
        const gpuops_view_source *source = &view->sources[i];
        const struct index *inside =
            index_offset(tracer->algebra, request->axes[view->split_axis], -source->begin);
        const int64_t extent = source->end - source->begin;
        const struct guard *condition = guard_range(tracer->algebra, NULL, inside, extent);
        const struct guard *guard = guard_range(tracer->algebra, request->guard, inside, extent);
        if ((guard && guard->never) || !may_reach(tracer, source))
            continue;
        if (guard == request->guard)
            return trace_source(tracer, request, source, guard);
        choice.conditions[choice.operand_count] = condition;
        choice.operands[choice.operand_count++] = trace_source(tracer, request, source, guard);
    }
    return intern(tracer->scheduler, &choice);
}

static bool is_loaded(const struct tracer *tracer, const struct value *value)
{
    const struct task *task = tracer->task;
    const struct facts *facts = facts_of(tracer->scheduler, value);
    for (int i = 0; i < task->cuts.count; i++)
        if (task->cuts.items[i].value == value)
            return true;
    return !value->producer || (facts->barrier && facts->store != task);
}

/* Whether to compute the value in its stage's layout, so that any exchange moves no more bytes. */
static bool is_computed_at_home(const struct tracer *tracer, const struct value *value)
{
    const struct value *home = facts_of(tracer->scheduler, value)->home;
    if (!home || tracer->at_home || element_bytes(value) > element_bytes(home))
        return false;
    for (int i = 0; i < tracer->task->cuts.count; i++)
        if (facts_of(tracer->scheduler, tracer->task->cuts.items[i].value)->home == home)
            return false;
    return true;
}

static const struct read *trace_producer(struct tracer *tracer, const struct request *request)
{
    const struct node *node = request->value->producer;
    if (is_loaded(tracer, request->value))
        return trace_memory(tracer, request);
    if (node->kind == NODE_ROW)
        return trace_tile(tracer, request, request->value);
    if (is_computed_at_home(tracer, request->value))
        return trace_tile(tracer, request, facts_of(tracer->scheduler, request->value)->home);
    APPEND(tracer->scheduler->arena, tracer->task->nodes, node);
    return node->kind == NODE_VIEW ? trace_view(tracer, request) : trace_element(tracer, request);
}

static const struct read *trace(struct tracer *tracer, const struct request *request)
{
    const struct read *read = table_find(&tracer->answered, request, sizeof *request);
    if (!read) {
        read = trace_producer(tracer, request);
        table_put(tracer->scheduler->arena, &tracer->answered, request, sizeof *request,
                  (void *)read);
        tracer->task->read_count++;
    }
    return read;
}

void trace_task(struct scheduler *scheduler, struct task *task)
{
    struct tracer tracer = {.scheduler = scheduler, .algebra = &scheduler->algebra, .task = task};
    task->tiles.count = task->loads.count = task->nodes.count = task->read_count = 0;
    task->index_size = 0;
    for (int i = 0; i < task->sink_count; i++) {
        struct sink *sink = &task->sinks[i];
        if (sink->value)
            sink->read = trace_broadcast(&tracer, sink->value, sink->frame.axes, sink->shape.rank,
                                         sink->frame.guard);
        else if (task->node->inputs[i] && task->node->seen.inputs[i].common)
            APPEND(scheduler->arena, task->loads,
                   intern(scheduler, &(struct read){READ_MEMORY, .value = task->node->inputs[i]}));
    }
    if (task->node)
        APPEND(scheduler->arena, task->nodes, task->node);
}

void trace_store(struct scheduler *scheduler, struct task *store, const struct frame *frame)
{
    store->reframed = frame;
    if (!frame)
        store->reached_sources = (struct table){0};
    store->sinks->frame = frame ? *frame : axis_frame(&scheduler->algebra, &store->sinks->shape);
    trace_task(scheduler, store);
}
