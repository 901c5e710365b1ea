/* The registers and shared memory that a tiling would take. */
#include "schedule/tiling.h"

int64_t scratch_pitch(const gpuops_stage *stage, const struct tiling *tiling)
{
    const int64_t item = greatest(stage->scratch_element_bytes, 4);
    if (item & (item - 1) || item > VECTOR_BYTES)
        return round_up(stage->scratch_bytes, VECTOR_BYTES);
    const int64_t bytes = round_up(stage->scratch_bytes, item);
    if (!bytes || tiling->across || tiling->rows == 1 || tiling->lanes * item >= LINE_BYTES)
        return bytes;
    /* Each row starts in the bank after the last lane of the row before it. */
    const int64_t period = 2 * item * tiling->lanes;
    return round_up(bytes - period / 2, period) + period / 2;
}

int64_t row_registers(int64_t length, const struct value *value, int lanes)
{
    return divide_up(length, lanes) * divide_up(element_bytes(value), 4);
}

static int task_position(const struct group *group, const struct task *task)
{
    int position = 0;
    while (group->tasks.items[position] != task)
        position++;
    return position;
}

static bool reads_tile(const struct task *task, const struct value *value)
{
    for (int i = 0; i < task->tiles.count; i++)
        if (task->tiles.items[i]->value == value)
            return true;
    return false;
}

int64_t waiting_registers(const struct group *group, int running, int lanes)
{
    int64_t registers = 0;
    for (int i = 0; i < running; i++) {
        const struct node *node = group->tasks.items[i]->node;
        for (int port = 0; node && port < node->seen.output_count; port++) {
            const struct value *value = node->outputs[port];
            bool needed = false;
            for (int j = running + 1; value && j < group->tasks.count; j++)
                needed |= reads_tile(group->tasks.items[j], value);
            if (needed)
                registers += row_registers(gpuops_row_length(producer_port(value)), value, lanes);
        }
    }
    return registers;
}

/* The largest row that might have to change layout on its way to the task. */
static int64_t exchange_bytes(const struct scheduler *scheduler, const struct group *group,
                              const struct candidate *candidate, int position)
{
    const struct task *task = group->tasks.items[position];
    int64_t bytes = 0;
    for (int i = 0; i < task->tiles.count; i++) {
        const struct read *tile = task->tiles.items[i];
        const int64_t length = gpuops_row_length(producer_port(tile->value));
        const int maker = task_position(group, facts_of(scheduler, tile->value)->stage);
        const gpuops_layout layout = candidate->stages[maker].outputs[tile->value->port];
        bool stays = read_is_in_place(tile) && (task->node || task->tiles.count == 1);
        for (int port = 0; task->node && port < task->sink_count; port++)
            stays &=
                !task->sinks[port].value || layouts_agree(candidate->stages[position].inputs[port],
                                                          layout, candidate->tiling.lanes);
        if (!stays)
            bytes = greatest(bytes, length * element_bytes(read_result(tile)));
    }
    return bytes;
}

int64_t team_bytes(const struct scheduler *scheduler, const struct group *group,
                   const struct candidate *candidate)
{
    int64_t row_bytes = 0;
    for (int i = 0; i < group->tasks.count; i++) {
        row_bytes = greatest(row_bytes, exchange_bytes(scheduler, group, candidate, i));
        if (group->tasks.items[i]->node)
            row_bytes =
                greatest(row_bytes, scratch_pitch(&candidate->stages[i], &candidate->tiling));
    }
    return round_up(row_bytes * candidate->tiling.rows, VECTOR_BYTES);
}
