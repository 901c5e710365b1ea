/* The two row ops. */
#include "ops/scan/scan.h"

#include <string.h>

static void set_rows(gpuops_port *port, const gpuops_shape *shape, int32_t axis, int32_t rank)
{
    port->shape = *shape;
    port->row_axis = axis;
    port->row_rank = rank;
}

static gpuops_status infer_scan_rows(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    GPUOPS_TRY(scan_read_operation(node, false));
    struct scan *scan = node->state;
    scan->exclusive = services->integer(node, "exclusive");
    scan->kogge_stone = strcmp(services->text(node, "method"), "kogge_stone") == 0;
    if (scan->exclusive && !scan->identity)
        return services->fail(node, "an exclusive scan starts from the identity of \"combine\"; "
                                    "give it as \"identity\"");

    gpuops_shape shape = node->inputs[INPUT_X].shape;
    for (int port = INPUT_SIDE; port <= INPUT_CARRY; port++)
        if (node->inputs[port].bound)
            GPUOPS_TRY(services->broadcast(node, &shape, &node->inputs[port].shape));
    int32_t axis;
    GPUOPS_TRY(services->resolve_axis(node, services->integer(node, "axis"), shape.rank, &axis));

    node->outputs[OUTPUT_Y].dtype = node->inputs[INPUT_X].dtype;
    set_rows(&node->outputs[OUTPUT_Y], &shape, axis, 1);
    set_rows(&node->inputs[INPUT_X], &shape, axis, 1);
    set_rows(&node->inputs[INPUT_SIDE], &shape, axis, 1);
    shape.extents[axis] = 1;
    set_rows(&node->inputs[INPUT_CARRY], &shape, axis, 1);
    return GPUOPS_OK;
}

/* The shape without its axes from `axis` to `axis + rank`, or with 1 for each of them. */
static gpuops_shape reduced_shape(const gpuops_shape *shape, int32_t axis, int32_t rank, bool keeps)
{
    gpuops_shape reduced = {0};
    for (int32_t i = 0; i < shape->rank; i++) {
        const bool is_reduced = i >= axis && i < axis + rank;
        if (keeps || !is_reduced)
            reduced.extents[reduced.rank++] = is_reduced ? 1 : shape->extents[i];
    }
    return reduced;
}

static gpuops_status expand_empty_rows(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    const struct scan *scan = node->state;
    if (scan->side == SIDE_INDEX)
        return services->fail(node, "an empty axis has no %s", services->text(node, "combine"));
    if (scan->operation > OPERATION_MUL && !services->text(node, "identity"))
        return services->fail(node, "the axis is empty; give its result as \"identity\"");
    /* The text has compiled as an expression, so there is no quote or backslash in it. */
    return services->expand(node, "{'op':'map','expr':'%s','dtype':'%s','shape':%s,'out':'y'}",
                            scan->identity_text, scan->type->name,
                            services->list_text(node, &node->outputs[OUTPUT_Y].shape));
}

static gpuops_status infer_reduce_rows(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    GPUOPS_TRY(scan_read_operation(node, true));
    struct scan *scan = node->state;
    scan->index_step = services->integer(node, "index_step");

    const int32_t axis = (int32_t)services->integer(node, "axis");
    const int32_t rank = (int32_t)services->integer(node, "axis_count");
    const bool keeps = services->integer(node, "keepdims");
    const gpuops_shape shape = node->inputs[INPUT_X].shape;
    const gpuops_shape reduced = reduced_shape(&shape, axis, rank, keeps);
    for (int port = INPUT_X; port <= INPUT_SIDE; port++) {
        set_rows(&node->inputs[port], &shape, axis, rank);
        set_rows(&node->outputs[port], &reduced, axis, keeps ? rank : 0);
        node->outputs[port].dtype = node->inputs[port].dtype;
    }
    return gpuops_row_length(&node->inputs[INPUT_X]) == 0 ? expand_empty_rows(node) : GPUOPS_OK;
}

const gpuops_op scan_rows_op = {
    .size = sizeof scan_rows_op,
    .name = "scan_rows",
    .version = 1,
    .input_count = 3,
    .output_count = 1,
    .infer = infer_scan_rows,
    .prepare = scan_prepare,
    .execute = scan_execute,
    .lower = scan_rows_lower,
    .tile = scan_tile,
    .configure = scan_configure,
};

const gpuops_op reduce_rows_op = {
    .size = sizeof reduce_rows_op,
    .name = "reduce_rows",
    .version = 1,
    .input_count = 2,
    .output_count = 2,
    .infer = infer_reduce_rows,
    .prepare = scan_prepare,
    .execute = scan_execute,
    .lower = reduce_rows_lower,
    .tile = scan_tile,
    .configure = scan_configure,
};
