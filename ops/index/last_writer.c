/* `last_writer`: for each of "length" places, the last position at which x names it, or -1. That is
 * a maximum, so atomics find it, and give the same result in whatever order they land. */
#include "ops/axis/axis.h"

#include <inttypes.h>

enum { MOST_SLOTS = 33, THREADS = 256, ELEMENTS_PER_THREAD = 4 };

static gpuops_status infer(gpuops_node *node)
{
    struct batch batch;
    int64_t count;
    GPUOPS_TRY(batch_of_equal_inputs(node, &batch, &count));
    batch_set_rows(&batch, node->inputs, node->inputs->dtype, count);
    batch_set_rows(&batch, node->outputs, position_dtype(count),
                   node->services->integer(node, "length"));
    return GPUOPS_OK;
}

static void execute(const gpuops_node *node, gpuops_rows *rows)
{
    const int64_t count = gpuops_row_length(node->inputs),
                  length = gpuops_row_length(node->outputs);
    const int bytes = port_type(node, node->outputs)->bytes;
    if (length == 0)
        return;
    memset(rows->outputs[0], -1, (size_t)(rows->count * length * bytes));
    for (int64_t row = 0; row < rows->count; row++)
        for (int64_t i = 0; i < count; i++) {
            const int64_t place =
                read_position(node->inputs->dtype, rows->inputs[0], row * count + i);
            if (place >= 0 && bytes == sizeof(int32_t))
                ((int32_t *)rows->outputs[0])[row * length + place] = (int32_t)i;
            else if (place >= 0)
                ((int64_t *)rows->outputs[0])[row * length + place] = i;
        }
}

static bool tile(const gpuops_node *node, gpuops_stage *stage)
{
    const int64_t x_held = hold_in_vectors(node, node->inputs, stage, stage->inputs);
    const int64_t y_held = hold_in_vectors(node, node->outputs, stage, stage->outputs);
    const int64_t held = x_held > y_held ? x_held : y_held;
    stage->source = "last_writer_rows.cl";
    stage->function = "last_writer";
    stage->scratch_element_bytes = sizeof(int32_t);
    stage->scratch_bytes = gpuops_row_length(node->outputs) * stage->scratch_element_bytes;
    stage->registers = (int32_t)held + 16;
    stage->cost = holding_cost(stage, held, 16);
    return held <= MOST_SLOTS;
}

static gpuops_status lower(gpuops_node *node, const gpuops_target *target)
{
    return stage_fits(node, target, tile) ? GPUOPS_OK : node->services->define_whole(node, 1);
}

static void add_sweep(gpuops_node *node, gpuops_steps *steps, const char *function,
                      const gpuops_port *port)
{
    const gpuops_shape *shape = &port->shape;
    const int64_t elements = gpuops_extent_product(shape, 0, shape->rank);
    const char *macros = node->services->format(
        node,
        "#define PLACE %s\n#define WRITER %s\n#define IS_WIDE %d\n#define HELD %d\n"
        "#define COUNT %" PRId64 "\n#define LENGTH %" PRId64 "\n#define INNER %" PRId64 "\n",
        port_type(node, node->inputs)->name, port_type(node, node->outputs)->name,
        node->outputs->dtype == GPUOPS_I64, ELEMENTS_PER_THREAD,
        gpuops_row_length(node->inputs) > 0 ? gpuops_row_length(node->inputs) : 1,
        gpuops_row_length(node->outputs),
        gpuops_extent_product(shape, port->row_axis + 1, shape->rank));
    node->services->add_launch(
        steps,
        &(gpuops_launch){.size = sizeof(gpuops_launch),
                         .source = "last_writer_long.cl",
                         .function = function,
                         .macros = macros,
                         .groups = divide_up(elements, (int64_t)THREADS * ELEMENTS_PER_THREAD),
                         .threads = THREADS,
                         GPUOPS_ARGUMENTS(steps->inputs[0].data, steps->outputs[0].data,
                                          gpuops_number(elements))});
}

static gpuops_status list_steps(gpuops_node *node, gpuops_steps *steps)
{
    add_sweep(node, steps, "clear_writers", node->outputs);
    add_sweep(node, steps, "claim_places", node->inputs);
    return GPUOPS_OK;
}

const gpuops_op last_writer_op = {
    .size = sizeof last_writer_op,
    .name = "last_writer",
    .version = 1,
    .input_count = 1,
    .output_count = 1,
    .infer = infer,
    .execute = execute,
    .lower = lower,
    .tile = tile,
    .list_steps = list_steps,
};
