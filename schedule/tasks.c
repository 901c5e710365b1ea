/* Makes tasks, and answers questions about their reads and their memory. */
#include "schedule/groups.h"

#include <string.h>

enum { MAX_SHARED_ROWS = 256 };

struct task *new_store(struct scheduler *scheduler, const struct value *value, int output)
{
    struct task *task = NEW(scheduler->arena, struct task);
    *task = (struct task){.output = output,
                          .early = output < 0 && facts_of(scheduler, value)->early,
                          .sink_count = 1,
                          .sinks = NEW(scheduler->arena, struct sink)};
    task->sinks[0] =
        (struct sink){value, value->shape, axis_frame(&scheduler->algebra, &value->shape), NULL};
    return task;
}

struct task *new_stage(struct scheduler *scheduler, const struct node *node)
{
    struct task *task = NEW(scheduler->arena, struct task);
    *task = (struct task){.node = node, .output = -1, .sink_count = node->seen.input_count};
    task->sinks = NEW_ARRAY(scheduler->arena, struct sink, task->sink_count);
    for (int i = 0; i < task->sink_count; i++) {
        const gpuops_port *port = &node->seen.inputs[i];
        if (node->inputs[i] && shape_elements(&port->shape) && !port->common)
            task->sinks[i] = (struct sink){node->inputs[i], port->shape,
                                           port_frame(&scheduler->algebra, port), NULL};
    }
    for (int i = 0; i < node->seen.output_count; i++)
        if (node->outputs[i]) {
            facts_of(scheduler, node->outputs[i])->stage = task;
            task->early |= facts_of(scheduler, node->outputs[i])->early;
        }
    return task;
}

void terminal_strides(const struct terminal *terminal, int64_t strides[GPUOPS_MAX_RANK])
{
    if (terminal->memory.type == GPUOPS_MEMORY_HOST)
        shape_row_major_strides(&terminal->value->shape, strides);
    else
        memcpy(strides, terminal->strides, sizeof terminal->strides);
}

bool terminal_is_row_major(const struct terminal *terminal)
{
    const gpuops_shape *shape = &terminal->value->shape;
    int64_t strides[GPUOPS_MAX_RANK], packed[GPUOPS_MAX_RANK];
    terminal_strides(terminal, strides);
    shape_row_major_strides(shape, packed);
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->extents[axis] > 1 && strides[axis] != packed[axis])
            return false;
    return true;
}

const struct index *store_address(struct scheduler *scheduler, const struct task *store)
{
    const struct sink *sink = store->sinks;
    int64_t strides[GPUOPS_MAX_RANK];
    if (store->output < 0)
        shape_row_major_strides(&sink->shape, strides);
    else
        terminal_strides(&scheduler->graph->outputs.items[store->output], strides);
    return index_weigh(&scheduler->algebra, sink->frame.axes, strides, sink->shape.rank);
}

int contiguous_axis(const struct scheduler *scheduler, const struct value *value)
{
    int axis = value->shape.rank - 1;
    while (axis >= 0 &&
           (facts_of(scheduler, value)->strides[axis] != 1 || value->shape.extents[axis] == 1))
        axis--;
    return axis;
}

bool read_keeps_row(const struct read *read)
{
    return index_is_variable(read->row, VARIABLE_ROW) ||
           gpuops_row_count(producer_port(read->value)) == 1;
}

bool read_is_in_place(const struct read *read)
{
    return read_keeps_row(read) && index_is_variable(read->address, VARIABLE_POSITION);
}

int64_t rows_to_share(struct algebra *algebra, const struct read *read, int64_t row_count)
{
    const struct index *row = index_variable(algebra, VARIABLE_ROW, row_count);
    for (int64_t rows = 1; rows <= MAX_SHARED_ROWS && row_count % rows == 0; rows *= 2)
        if (index_quotient(algebra, read->row, rows) == index_quotient(algebra, row, rows))
            return rows;
    return 0;
}
