#include "ops/axis/axis.h"

#include <math.h>

enum {
    WARP_THREADS = 32,
    VECTOR_BYTES = 16,
    GROUP_REGISTERS = 65536,
    KERNEL_REGISTERS = 8, /* What the kernel around a stage needs. */
};

/* The place of the batch's axis in a shape that is aligned with it at the end; maybe negative. */
static int32_t own_axis(const struct batch *batch, const gpuops_shape *shape)
{
    return batch->axis - batch->shape.rank + shape->rank;
}

gpuops_status batch_of_inputs(gpuops_node *node, struct batch *batch)
{
    const gpuops_services *services = node->services;
    *batch = (struct batch){0};
    for (int32_t i = 0; i < node->input_count; i++)
        while (node->inputs[i].bound && batch->shape.rank < node->inputs[i].shape.rank)
            batch->shape.extents[batch->shape.rank++] = 1;
    GPUOPS_TRY(services->resolve_axis(node, services->integer(node, "axis"), batch->shape.rank,
                                      &batch->axis));
    for (int32_t i = 0; i < node->input_count; i++) {
        gpuops_shape shape = node->inputs[i].shape;
        if (own_axis(batch, &shape) >= 0)
            shape.extents[own_axis(batch, &shape)] = 1;
        if (node->inputs[i].bound)
            GPUOPS_TRY(services->broadcast(node, &batch->shape, &shape));
    }
    return GPUOPS_OK;
}

gpuops_status batch_of_equal_inputs(gpuops_node *node, struct batch *batch, int64_t *length)
{
    gpuops_shape shape = {0};
    for (int32_t i = 0; i < node->input_count; i++)
        if (node->inputs[i].bound)
            GPUOPS_TRY(node->services->broadcast(node, &shape, &node->inputs[i].shape));
    GPUOPS_TRY(batch_of_inputs(node, batch));
    *length = shape.extents[batch->axis];
    return GPUOPS_OK;
}

int64_t batch_length(const struct batch *batch, const gpuops_shape *shape)
{
    return own_axis(batch, shape) >= 0 ? shape->extents[own_axis(batch, shape)] : 1;
}

gpuops_shape batch_shape(const struct batch *batch, int64_t length)
{
    gpuops_shape shape = batch->shape;
    shape.extents[batch->axis] = length;
    return shape;
}

void batch_set_rows(const struct batch *batch, gpuops_port *port, gpuops_dtype dtype,
                    int64_t length)
{
    port->dtype = dtype;
    port->shape = batch_shape(batch, length);
    port->row_axis = batch->axis;
    port->row_rank = 1;
}

void batch_set_counts(const struct batch *batch, gpuops_port *port)
{
    batch_set_rows(batch, port, GPUOPS_I64, 1);
    port->row_rank = 0;
    port->shape.rank--;
    for (int32_t axis = batch->axis; axis < port->shape.rank; axis++)
        port->shape.extents[axis] = port->shape.extents[axis + 1];
}

gpuops_status expand_map(gpuops_node *node, const char *formula, gpuops_dtype dtype, const char *to)
{
    return node->services->expand(node, "{'op':'map','expr':'%s','dtype':'%s','out':'%s'}", formula,
                                  node->services->dtype_info(dtype)->name, to);
}

gpuops_status expand_reshape(gpuops_node *node, const char *from, gpuops_shape shape,
                             const char *to)
{
    return node->services->expand(node, "{'op':'reshape','in':'%s','shape':%s,'out':'%s'}", from,
                                  node->services->list_text(node, &shape), to);
}

gpuops_status expand_chunks(gpuops_node *node, const char *from, gpuops_shape shape, int32_t axis,
                            int64_t length, const char *to)
{
    const int64_t count = divide_up(shape.extents[axis], length);
    GPUOPS_TRY(expand_reshape(node, from, shape, to));
    GPUOPS_TRY(node->services->expand(
        node, "{'op':'pad','in':'%s','axis':%d,'before':0,'after':%lld,'out':'%s'}", to, axis,
        (long long)(count * length - shape.extents[axis]), to));
    for (int32_t i = shape.rank++; i > axis; i--)
        shape.extents[i] = shape.extents[i - 1];
    shape.extents[axis] = count;
    shape.extents[axis + 1] = length;
    return expand_reshape(node, to, shape, to);
}

int64_t hold_in_vectors(const gpuops_node *node, const gpuops_port *port, const gpuops_stage *stage,
                        gpuops_layout *layout)
{
    const int64_t length = gpuops_row_length(port), lanes = stage->lanes;
    const int vector = VECTOR_BYTES / 4 / port_words(node, port);
    layout->run = !stage->across && length % vector == 0 && length >= lanes * vector ? vector : 1;
    return divide_up(length > 0 ? length : 1, lanes * layout->run) * layout->run;
}

double holding_cost(const gpuops_stage *stage, int64_t words, int64_t best_words)
{
    const double excess = log2((double)words / (double)best_words);
    const double narrowness =
        stage->across ? 0 : fmax(log2((double)WARP_THREADS / stage->lanes), 0);
    return 1 + (excess > 0 ? 0.1 : -0.05) * excess + 0.01 * narrowness;
}

static int64_t longest_row_bytes(const gpuops_node *node)
{
    int64_t most = 0;
    for (int32_t i = 0; i < node->input_count + node->output_count; i++) {
        const gpuops_port *port =
            i < node->input_count ? &node->inputs[i] : &node->outputs[i - node->input_count];
        if (port->bound && !port->common)
            most = (int64_t)fmax((double)most,
                                 (double)gpuops_row_length(port) * port_type(node, port)->bytes);
    }
    return most;
}

bool stage_fits(const gpuops_node *node, const gpuops_target *target,
                bool (*tile)(const gpuops_node *, gpuops_stage *))
{
    const int64_t shared_bytes = target->max_shared_bytes * 7 / 8;
    if (longest_row_bytes(node) > shared_bytes)
        return false;
    for (int32_t lanes = WARP_THREADS; lanes <= target->max_threads; lanes *= 2) {
        gpuops_stage stage = {.size = sizeof stage, .target = target, .lanes = lanes};
        if (tile(node, &stage) && stage.scratch_bytes <= shared_bytes &&
            (stage.registers + KERNEL_REGISTERS) * lanes <= GROUP_REGISTERS)
            return true;
    }
    return false;
}
