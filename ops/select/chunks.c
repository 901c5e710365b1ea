/* Long rows. The inputs of `select_chunks` are [outer, chunks, chunk length, inner], and its
 * results are common ports: a chunk writes its elements wherever in the long row they belong. */
#include "ops/scan/scan.h"
#include "ops/select/select.h"

enum { CHUNKS, Y, COUNT };
enum { CHUNK_AXIS = 1, ROW_AXIS = 2, CHUNK_WORDS = 8192, MOST_ADJACENT_ROWS = 32 };

static int64_t choose_chunk_length(const gpuops_node *node, const gpuops_target *target)
{
    const gpuops_port *x = &node->inputs[SELECT_X];
    int64_t length = CHUNK_WORDS / port_words(node, x);
    for (int64_t rows = 1; rows < inner_count(x) && rows < MOST_ADJACENT_ROWS; rows *= 2)
        length /= 2;
    while (length > 16 * (int64_t)target->max_threads ||
           2 * length * port_type(node, x)->bytes > target->max_shared_bytes)
        length /= 2;
    return node->services->tuning(node, "select_chunk", length);
}

/* Makes "before" without waiting: how many elements the earlier chunks of each row keep. */
static gpuops_status count_ahead(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    const gpuops_dtype dtype = position_dtype(gpuops_row_length(&node->inputs[SELECT_X]));
    GPUOPS_TRY(expand_map(node, "flags", dtype, "ones"));
    GPUOPS_TRY(services->expand(
        node, "{'op':'reduce','axis':%d,'keepdims':true,'in':'ones','out':'totals'}", ROW_AXIS));
    return services->expand(
        node, "{'op':'scan','axis':%d,'exclusive':true,'in':'totals','out':'before'}", CHUNK_AXIS);
}

gpuops_status select_in_chunks(gpuops_node *node, const gpuops_target *target)
{
    const gpuops_services *services = node->services;
    const gpuops_port *x = &node->inputs[SELECT_X];
    const gpuops_shape whole = {
        3,
        {gpuops_extent_product(&x->shape, 0, x->row_axis), gpuops_row_length(x), inner_count(x)}};
    const int64_t length = choose_chunk_length(node, target);
    GPUOPS_TRY(expand_chunks(node, "x", whole, CHUNK_AXIS, length, "elements"));
    GPUOPS_TRY(expand_chunks(node, "keep", whole, CHUNK_AXIS, length, "flags"));
    if (!target->groups_progress)
        GPUOPS_TRY(count_ahead(node));
    return services->expand(
        node,
        "{'op':'select_chunks','inherit':true,'axis':%d,'shape':%s,"
        "'in':{'x':'elements','keep':'flags'%s},'out':{'y':'y','count':'count'}}",
        x->row_axis, services->list_text(node, &x->shape),
        target->groups_progress ? "" : ",'before':'before'");
}

static gpuops_status infer(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    gpuops_port *x = &node->inputs[SELECT_X];
    const struct batch chunks = {x->shape, ROW_AXIS};
    const struct batch whole = {services->integers(node, "shape", NULL),
                                (int32_t)services->integer(node, "axis")};
    GPUOPS_TRY(select_read_fill(node));
    struct select *select = node->state;
    select->whole_length = whole.shape.extents[whole.axis];
    batch_set_rows(&chunks, x, x->dtype, x->shape.extents[ROW_AXIS]);
    batch_set_rows(&chunks, &node->inputs[SELECT_KEEP], GPUOPS_BOOL, gpuops_row_length(x));
    batch_set_rows(&chunks, &node->inputs[SELECT_BEFORE], position_dtype(select->whole_length), 1);
    batch_set_rows(&chunks, &node->outputs[CHUNKS], GPUOPS_I32, 1);
    batch_set_rows(&whole, &node->outputs[Y], x->dtype, select->whole_length);
    batch_set_counts(&whole, &node->outputs[COUNT]);
    make_common(&node->outputs[Y]);
    make_common(&node->outputs[COUNT]);
    return GPUOPS_OK;
}

static void configure(gpuops_node *node, gpuops_stage *stage)
{
    const gpuops_services *services = node->services;
    const struct select *select = node->state;
    const gpuops_port *x = &node->inputs[SELECT_X];
    select_configure(node, stage);
    services->define(stage, "IS_STRIDED", "%d", inner_count(x) > 1);
    services->add_number(stage, x->shape.extents[CHUNK_AXIS]);
    services->add_number(stage, inner_count(x));
    services->add_number(stage, select->whole_length);
    if (stage->ordered)
        scan_add_look_back(node, stage,
                           services->dtype_info(node->inputs[SELECT_BEFORE].dtype)->bytes);
}

const gpuops_op select_chunks_op = {
    .size = sizeof select_chunks_op,
    .name = "select_chunks",
    .version = 1,
    .input_count = 3,
    .output_count = 3,
    .infer = infer,
    .tile = select_tile,
    .configure = configure,
};
