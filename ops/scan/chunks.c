/* Rows that are too long for one group, as chunks that are not. */
#include "ops/scan/scan.h"

struct chunking {
    gpuops_node *node;
    gpuops_shape whole; /* The inputs' shape, with a row on one axis and room for another axis. */
    int32_t axis;
    int64_t length, chunk_length, chunk_count;
};

static struct chunking make_chunking(gpuops_node *node, int64_t chunk_length)
{
    const gpuops_port *x = &node->inputs[INPUT_X];
    const int64_t length = gpuops_row_length(x);
    struct chunking chunking = {
        .node = node,
        .whole = {3, {gpuops_extent_product(&x->shape, 0, x->row_axis), length, inner_count(x)}},
        .axis = 1,
        .length = length,
        .chunk_length = chunk_length,
        .chunk_count = divide_up(length, chunk_length),
    };
    if (x->row_rank == 1 && x->shape.rank < GPUOPS_MAX_RANK) {
        chunking.whole = x->shape;
        chunking.axis = x->row_axis;
    }
    return chunking;
}

/* The whole shape with `count` chunks of `length` in place of a row. */
static gpuops_shape chunked_shape(const struct chunking *chunking, int64_t count, int64_t length)
{
    gpuops_shape shape = chunking->whole;
    for (int32_t axis = shape.rank++; axis > chunking->axis; axis--)
        shape.extents[axis] = shape.extents[axis - 1];
    shape.extents[chunking->axis] = count;
    shape.extents[chunking->axis + 1] = length;
    return shape;
}

/* These add one node each, from the tensor NAME + `from` to NAME + `to`. */

static gpuops_status reshape(gpuops_node *node, const char *name, const char *from, const char *to,
                             gpuops_shape shape)
{
    return node->services->expand(node, "{'op':'reshape','in':'%s%s','shape':%s,'out':'%s%s'}",
                                  name, from, node->services->list_text(node, &shape), name, to);
}

/* Between the order of chunks in memory and that of the scan. */
static gpuops_status order_chunks(const struct chunking *chunking, const char *name,
                                  const char *from, const char *to)
{
    gpuops_node *node = chunking->node;
    const struct scan *scan = node->state;
    return node->services->expand(node,
                                  "{'op':'slice','in':'%s%s','axis':%d,'step':%d,'out':'%s%s'}",
                                  name, from, chunking->axis, scan->reverse ? -1 : 1, name, to);
}

/* Makes NAME_chunks from the input NAME. The stages mask the padding, so its value is unused. */
static gpuops_status split_input(const struct chunking *chunking, const char *name)
{
    gpuops_node *node = chunking->node;
    const long long padding = chunking->chunk_count * chunking->chunk_length - chunking->length;
    GPUOPS_TRY(reshape(node, name, "", "_whole", chunking->whole));
    GPUOPS_TRY(node->services->expand(
        node, "{'op':'pad','in':'%s_whole','axis':%d,'before':0,'after':%lld,'out':'%s_padded'}",
        name, chunking->axis, padding, name));
    GPUOPS_TRY(reshape(node, name, "_padded", "_split",
                       chunked_shape(chunking, chunking->chunk_count, chunking->chunk_length)));
    return order_chunks(chunking, name, "_split", "_chunks");
}

static gpuops_status split_inputs(const struct chunking *chunking)
{
    gpuops_node *node = chunking->node;
    if (gpuops_row_count(&node->inputs[INPUT_X]) > UINT32_MAX / chunking->chunk_count)
        return node->services->fail(node, "its rows make more than 2^32 chunks; split the batch");
    GPUOPS_TRY(split_input(chunking, "x"));
    if (node->inputs[INPUT_SIDE].bound)
        GPUOPS_TRY(split_input(chunking, "side"));
    if (node->input_count <= INPUT_CARRY || !node->inputs[INPUT_CARRY].bound)
        return GPUOPS_OK;
    return reshape(node, "carry", "", "_chunks", chunked_shape(chunking, 1, 1));
}

/* Makes y from y_chunks. */
static gpuops_status join_output(const struct chunking *chunking)
{
    gpuops_node *node = chunking->node;
    gpuops_shape padded = chunking->whole;
    padded.extents[chunking->axis] = chunking->chunk_count * chunking->chunk_length;
    GPUOPS_TRY(order_chunks(chunking, "y", "_chunks", "_split"));
    GPUOPS_TRY(reshape(node, "y", "_split", "_padded", padded));
    GPUOPS_TRY(node->services->expand(
        node, "{'op':'slice','in':'y_padded','axis':%d,'stop':%lld,'out':'y_whole'}",
        chunking->axis, (long long)chunking->length));
    return reshape(node, "y", "_whole", "", node->outputs[OUTPUT_Y].shape);
}

static const char *side_chunks(const gpuops_node *node)
{
    return node->inputs[INPUT_SIDE].bound ? ",'side':'side_chunks'" : "";
}

static const char *side_totals(const gpuops_node *node)
{
    const struct scan *scan = node->state;
    return scan->side != SIDE_NONE ? ",'side':'side_totals'" : "";
}

/* Makes x_totals and side_totals: an item for each chunk. */
static gpuops_status total_chunks(const struct chunking *chunking)
{
    gpuops_node *node = chunking->node;
    return node->services->expand(
        node,
        "{'op':'reduce_rows','inherit':true,'axis':%d,'axis_count':1,'keepdims':true,"
        "'whole_length':%lld,'in':{'x':'x_chunks'%s},"
        "'out':{'y':'x_totals','side_total':'side_totals'}}",
        chunking->axis + 1, (long long)chunking->length, side_chunks(node));
}

/* Where groups may wait for each other, each chunk looks back for what comes before it. Elsewhere
 * that comes from a scan of the chunks' totals. */
gpuops_status scan_rows_lower(gpuops_node *node, const gpuops_target *target)
{
    const int64_t chunk_length = scan_chunk_length(node, target);
    if (chunk_length == 0)
        return GPUOPS_OK;
    const struct chunking chunking = make_chunking(node, chunk_length);
    GPUOPS_TRY(split_inputs(&chunking));
    const char *carry = node->inputs[INPUT_CARRY].bound ? ",'carry':'carry_chunks'" : "";
    if (!target->groups_progress) {
        GPUOPS_TRY(total_chunks(&chunking));
        GPUOPS_TRY(node->services->expand(
            node,
            "{'op':'scan_rows','inherit':true,'axis':%d,'reverse':false,'exclusive':false,"
            "'makes_carries':true,'in':{'x':'x_totals'%s%s},'out':'carries'}",
            chunking.axis, side_totals(node), carry));
        carry = ",'carry':'carries'";
    }
    GPUOPS_TRY(node->services->expand(node,
                                      "{'op':'scan_rows','inherit':true,'axis':%d,"
                                      "'whole_length':%lld,'in':{'x':'x_chunks'%s%s},"
                                      "'out':'y_chunks'}",
                                      chunking.axis + 1, (long long)chunking.length,
                                      side_chunks(node), carry));
    return join_output(&chunking);
}

gpuops_status reduce_rows_lower(gpuops_node *node, const gpuops_target *target)
{
    bool folded;
    GPUOPS_TRY(scan_try_folding(node, &folded));
    const int64_t chunk_length = scan_chunk_length(node, target);
    if (folded || chunk_length == 0)
        return GPUOPS_OK;
    const struct scan *scan = node->state;
    const struct chunking chunking = make_chunking(node, chunk_length);
    const long long index_step = scan->side == SIDE_INDEX ? scan->index_step * chunk_length : 1;
    GPUOPS_TRY(split_inputs(&chunking));
    GPUOPS_TRY(total_chunks(&chunking));
    GPUOPS_TRY(node->services->expand(
        node,
        "{'op':'reduce_rows','inherit':true,'axis':%d,'axis_count':1,'keepdims':true,"
        "'index_step':%lld,'in':{'x':'x_totals'%s},"
        "'out':{'y':'y_kept','side_total':'side_total_kept'}}",
        chunking.axis, index_step, side_totals(node)));
    const gpuops_shape shape = node->outputs[OUTPUT_Y].shape;
    if (node->outputs[OUTPUT_SIDE_TOTAL].bound)
        GPUOPS_TRY(reshape(node, "side_total", "_kept", "", shape));
    return node->outputs[OUTPUT_Y].bound ? reshape(node, "y", "_kept", "", shape) : GPUOPS_OK;
}
