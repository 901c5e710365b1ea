/* Hands blocks of packed rows to an op: where they lie if they can be, and otherwise in scratch. */
#include "plugin/cpu/work.h"

#include <stdlib.h>

enum {
    LINE_OF_ROWS = 16, /* Along a strided axis, this many rows share each cache line. */
    SHORT_ROW = 16,
};

/* Adjacent axes, innermost first, merged where their strides allow. There is at least one. */
struct axes {
    int count;
    int64_t extents[GPUOPS_MAX_RANK], strides[GPUOPS_MAX_RANK];
};

struct row_port {
    struct place place; /* Without a buffer if the port is not bound. */
    struct axes along, across;
    int64_t length;
    bool packed, common;
    int64_t scratch_offset;
};

struct rows_work {
    struct work work;
    const struct node *node;
    int64_t row_count, block_rows;
    struct row_port *ports; /* The inputs, then the outputs. */
    int port_count;
};

static int64_t offset_of(const struct axes *axes, int64_t position)
{
    int64_t offset = 0;
    for (int i = 0; i < axes->count; position /= axes->extents[i++])
        offset += position % axes->extents[i] * axes->strides[i];
    return offset;
}

/* `row_count` by `length` elements of a port, with constant strides, and their packed copy. */
struct patch {
    char *strided, *packed;
    int64_t row_count, length;
};

static bool is_denser_across(const struct row_port *port)
{
    return port->across.strides[0] &&
           llabs(port->across.strides[0]) < llabs(port->along.strides[0]);
}

static void copy_patch(const struct row_port *port, struct patch patch, bool inwards)
{
    const int bytes = port->place.bytes;
    const int64_t strided_steps[] = {port->along.strides[0], port->across.strides[0]};
    const int64_t packed_steps[] = {1, port->length};
    const int64_t counts[] = {patch.length, patch.row_count};
    const bool across = patch.length < SHORT_ROW
                            ? patch.row_count > patch.length
                            : is_denser_across(port) && patch.row_count >= LINE_OF_ROWS;
    for (int64_t i = 0; i < counts[!across]; i++) {
        const struct strip strided = {patch.strided + i * strided_steps[!across] * bytes,
                                      strided_steps[across]};
        const struct strip packed = {patch.packed + i * packed_steps[!across] * bytes,
                                     packed_steps[across]};
        strip_copy(inwards ? packed : strided, inwards ? strided : packed, counts[across], bytes);
    }
}

static void copy_rows(const struct row_port *port, const struct memory *memory,
                      const gpuops_rows *rows, char *packed, bool inwards)
{
    struct patch patch = {.length = port->along.extents[0]};
    for (int64_t done = 0; port->length && done < rows->count; done += patch.row_count) {
        const int64_t row = rows->first + done;
        const int64_t row_offset = offset_of(&port->across, row);
        patch.row_count =
            least(rows->count - done, port->across.extents[0] - row % port->across.extents[0]);
        for (int64_t first = 0; first < port->length; first += patch.length) {
            patch.strided =
                place_address(&port->place, memory, row_offset + offset_of(&port->along, first));
            patch.packed = packed + (done * port->length + first) * port->place.bytes;
            copy_patch(port, patch, inwards);
        }
    }
}

/* NULL unless the op can use the rows where they are. */
static char *rows_in_place(const struct row_port *port, const struct memory *memory, int64_t first)
{
    char *address = port->packed ? place_address(&port->place, memory, first * port->length) : NULL;
    return (uintptr_t)address % port->place.bytes ? NULL : address;
}

static uint64_t run_block(const struct work *work, int64_t task, const struct memory *memory,
                          char *scratch)
{
    const struct rows_work *plan = (const struct rows_work *)work;
    const int input_count = plan->node->seen.input_count;
    gpuops_rows rows = {sizeof rows, task * plan->block_rows, .scratch = scratch,
                        .failure = GPUOPS_NO_FAILURE};
    rows.count = least(plan->block_rows, plan->row_count - rows.first);
    for (int i = 0; i < plan->port_count; i++) {
        const struct row_port *port = &plan->ports[i];
        if (!port->place.buffer)
            continue;
        const gpuops_rows *own = port->common ? &(gpuops_rows){.count = 1} : &rows;
        char *const in_place = rows_in_place(port, memory, own->first);
        char *const data = in_place ? in_place : scratch + port->scratch_offset;
        if (i < input_count && !in_place)
            copy_rows(port, memory, own, data, true);
        if (i < input_count)
            rows.inputs[i] = data;
        else
            rows.outputs[i - input_count] = data;
    }
    gpuops_rows given = rows;
    plan->node->op->code->execute(&plan->node->seen, &given);
    for (int i = input_count; i < plan->port_count; i++) {
        const struct row_port *port = &plan->ports[i];
        if (port->place.buffer && !rows_in_place(port, memory, rows.first))
            copy_rows(port, memory, &rows, scratch + port->scratch_offset, false);
    }
    return given.failure;
}

static void add_outer_axis(struct axes *axes, int64_t extent, int64_t stride)
{
    int last = axes->count - 1;
    if (extent == 1)
        return;
    if (axes->extents[last] > 1 && stride == axes->strides[last] * axes->extents[last]) {
        axes->extents[last] *= extent;
        return;
    }
    if (axes->extents[last] > 1)
        last = axes->count++;
    axes->extents[last] = extent;
    axes->strides[last] = stride;
}

static bool has_stride(const struct axes *axes, int64_t stride)
{
    return axes->count == 1 && (axes->extents[0] == 1 || axes->strides[0] == stride);
}

static struct row_port describe_port(const gpuops_port *seen, const struct value *value,
                                     const struct place *places)
{
    struct row_port port = {place_broadcast(places[value->id], &value->shape, &seen->shape),
                            .along = {1, {1}, {0}}, .across = {1, {1}, {0}},
                            .length = gpuops_row_length(seen), .common = seen->common};
    for (int axis = seen->shape.rank - 1; axis >= 0; axis--) {
        const bool in_row = axis >= seen->row_axis && axis < seen->row_axis + seen->row_rank;
        add_outer_axis(in_row ? &port.along : &port.across, seen->shape.extents[axis],
                       port.place.strides[axis]);
    }
    port.packed =
        port.length && has_stride(&port.along, 1) && has_stride(&port.across, port.length);
    return port;
}

/* Returns the length of the longest row. */
static int64_t describe_ports(struct rows_work *plan, const struct place *places)
{
    const struct node *node = plan->node;
    int64_t longest = 1;
    for (int i = 0; i < plan->port_count; i++) {
        const int output = i - node->seen.input_count;
        const struct value *value = output < 0 ? node->inputs[i] : node->outputs[output];
        const gpuops_port *seen = output < 0 ? &node->seen.inputs[i] : &node->seen.outputs[output];
        if (!value)
            continue;
        plan->ports[i] = describe_port(seen, value, places);
        plan->row_count = gpuops_row_count(node->seen.outputs);
        if (!seen->common)
            longest = greatest(longest, plan->ports[i].length);
    }
    return longest;
}

static int64_t choose_block_rows(const struct rows_work *plan, int64_t longest)
{
    int64_t rows = divide_up(TASK_ELEMENTS, longest);
    /* Each block copies a common port that is not packed, so it must have as much other work. */
    for (int i = 0; i < plan->port_count; i++)
        if (plan->ports[i].common && !plan->ports[i].packed)
            rows = greatest(rows, plan->ports[i].length / longest);
    for (int i = 0; i < plan->port_count; i++)
        if (is_denser_across(&plan->ports[i]) && longest <= TASK_ELEMENTS)
            rows = round_up(rows, LINE_OF_ROWS);
    return least(rows, plan->row_count);
}

/* The host's tensors may turn out to be unaligned, so they have room even when they are packed. */
static int64_t place_in_scratch(struct rows_work *plan, int64_t bytes)
{
    for (int i = 0; i < plan->port_count; i++) {
        struct row_port *port = &plan->ports[i];
        if (!port->place.buffer || (port->packed && port->place.buffer->area >= AREA_WORKSPACE))
            continue;
        port->scratch_offset = round_up(bytes, SCRATCH_ALIGNMENT);
        const int64_t rows = port->common ? 1 : plan->block_rows;
        bytes = port->scratch_offset + rows * port->length * port->place.bytes;
    }
    return bytes;
}

gpuops_status plan_rows(struct node *node, const struct place *places, const struct work **work)
{
    const gpuops_op *code = node->op->code;
    struct arena *arena = node->graph->arena;
    *work = NULL;
    if (!code->execute)
        return REFUSE(node->graph->error, node->place, "%s has no host code; choose a GPU device",
                      node->op->name);
    struct rows_work *plan = NEW(arena, struct rows_work);
    plan->node = node;
    plan->port_count = node->seen.input_count + node->seen.output_count;
    plan->ports = NEW_ARRAY(arena, struct row_port, plan->port_count);
    const int64_t longest = describe_ports(plan, places);
    if (!plan->row_count)
        return GPUOPS_OK;
    size_t scratch_bytes = 0;
    if (code->prepare)
        TRY(code->prepare(&node->seen, &scratch_bytes));
    plan->block_rows = choose_block_rows(plan, longest);
    plan->work = (struct work){divide_up(plan->row_count, plan->block_rows),
                               place_in_scratch(plan, (int64_t)scratch_bytes),
                               plan->row_count >= 4 * TASK_ELEMENTS / longest, run_block};
    *work = &plan->work;
    return GPUOPS_OK;
}
