/* `look_up`: for each element of x, the table's element at that position (0 if there is none), or
 * with "side" the place of the element in the sorted table.
 *
 * A stage holds the table's row in scratch if it can. Otherwise the table is a common port, and the
 * input "base" says where each element's row starts in it. */
#include "ops/index/index.h"
#include "ops/sort/order.h"

#include <inttypes.h>

enum { TABLE, X, BASE };
enum { MOST_SLOTS = 33, LONGEST_ROW = 4096, CHUNK_LENGTH = 1024, SPARSEST_READING = 16 };

struct look_up {
    struct indexing indexing; /* First, for table.c. */
    bool searches, right;
};

static gpuops_status infer(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    gpuops_port *table = &node->inputs[TABLE], *x = &node->inputs[X], *base = &node->inputs[BASE];
    struct look_up *look_up = node->state = services->allocate(node, sizeof *look_up);
    struct indexing *indexing = &look_up->indexing;
    const struct batch *batch = &indexing->batch;
    const char *side = services->text(node, "side");
    look_up->searches = side != NULL;
    look_up->right = side && strcmp(side, "right") == 0;
    if (base->bound) {
        indexing->batch = (struct batch){x->shape, (int32_t)services->integer(node, "axis")};
        indexing->length = services->integer(node, "length");
        indexing->step = services->integer(node, "step");
        make_common(table);
    } else {
        GPUOPS_TRY(batch_of_inputs(node, &indexing->batch));
        describe_table(node, indexing);
    }
    indexing->count = batch_length(batch, &x->shape);
    batch_set_rows(batch, x, x->dtype, indexing->count);
    batch_set_rows(batch, base, base->bound ? base->dtype : GPUOPS_I32, indexing->count);
    batch_set_rows(batch, node->outputs, side ? GPUOPS_I64 : table->dtype, indexing->count);
    if (indexing->length > 0)
        return GPUOPS_OK;
    return services->expand(node, "{'op':'map','expr':'0','dtype':'%s','shape':%s,'out':'y'}",
                            port_type(node, node->outputs)->name,
                            services->list_text(node, &x->shape));
}

/* ---- On the host. ---- */

static int64_t search(const gpuops_node *node, struct table_row table, struct order_key key)
{
    const struct look_up *look_up = node->state;
    int64_t low = 0;
    for (int64_t size = look_up->indexing.length; size > 0;) {
        const int64_t half = size / 2;
        const struct order_key middle = order_key(node->inputs[TABLE].dtype, table.elements,
                                                  table.start + (low + half) * table.step, false);
        const bool goes_after =
            look_up->right ? !order_is_before(key, middle) : order_is_before(middle, key);
        low += goes_after ? size - half : 0;
        size = half;
    }
    return low;
}

static void execute(const gpuops_node *node, gpuops_rows *rows)
{
    static const double zero[2];
    const struct look_up *look_up = node->state;
    const gpuops_dtype dtype = node->inputs[X].dtype;
    const int64_t count = gpuops_row_length(&node->inputs[X]);
    const int bytes = port_type(node, &node->inputs[TABLE])->bytes;
    const void *x = rows->inputs[X];
    for (int64_t row = 0; row < rows->count; row++) {
        const struct table_row table = find_table_row(node, rows, row);
        for (int64_t i = row * count; i < (row + 1) * count; i++) {
            if (look_up->searches) {
                ((int64_t *)rows->outputs[0])[i] =
                    search(node, table, order_key(dtype, x, i, false));
                continue;
            }
            const int64_t place = read_position(dtype, x, i);
            if (place >= 0 && place < look_up->indexing.length)
                copy_element(rows->outputs[0], i, table.elements, table.start + place * table.step,
                             bytes);
            else
                copy_element(rows->outputs[0], i, zero, 0, bytes);
        }
    }
}

/* ---- On a device. ---- */

static bool tile(const gpuops_node *node, gpuops_stage *stage)
{
    const struct look_up *look_up = node->state;
    const gpuops_port *table = &node->inputs[TABLE], *x = &node->inputs[X];
    const gpuops_port *widest =
        port_words(node, x) > port_words(node, node->outputs) ? x : node->outputs;
    const int64_t held = hold_in_vectors(node, widest, stage, &stage->inputs[X]);
    stage->inputs[BASE] = stage->outputs[0] = stage->inputs[X];
    stage->source = "look_up.cl";
    stage->function = "look_up";
    int64_t table_held = 0;
    if (!table->common) {
        table_held = hold_in_vectors(node, table, stage, &stage->inputs[TABLE]);
        stage->scratch_element_bytes = port_type(node, table)->bytes;
        stage->scratch_bytes = (look_up->indexing.length + look_up->indexing.length / 32) *
                               stage->scratch_element_bytes;
    }
    const int64_t words = held * (port_words(node, x) + port_words(node, node->outputs)) +
                          table_held * port_words(node, table);
    stage->registers = (int32_t)words + 16;
    stage->cost = holding_cost(stage, words, table->common ? 12 : 32);
    return held <= MOST_SLOTS && table_held <= MOST_SLOTS && words < 200;
}

static void configure(gpuops_node *node, gpuops_stage *stage)
{
    const gpuops_services *services = node->services;
    const struct look_up *look_up = node->state;
    services->define(stage, "SEARCHES", "%d", look_up->searches);
    services->define(stage, "RIGHT", "%d", look_up->right);
    if (node->inputs[BASE].bound) {
        services->add_number(stage, look_up->indexing.length);
        services->add_number(stage, look_up->indexing.step);
    }
}

static gpuops_status expand_base(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    const struct indexing *indexing = node->state;
    const gpuops_shape *table = &node->inputs[TABLE].shape;
    const char *sum = "0";
    for (int32_t axis = 0; axis < indexing->batch.shape.rank; axis++)
        if (indexing->strides[axis])
            sum = services->format(node, "%s + index(%d) * %" PRId64, sum, axis,
                                   indexing->strides[axis]);
    const gpuops_dtype dtype = position_dtype(gpuops_extent_product(table, 0, table->rank));
    return services->expand(node, "{'op':'map','expr':'%s','dtype':'%s','like':'x','out':'base'}",
                            sum, services->dtype_info(dtype)->name);
}

static gpuops_status expand_reading(gpuops_node *node, int32_t axis, const char *x)
{
    const struct indexing *indexing = node->state;
    return node->services->expand(node,
                                  "{'op':'look_up','inherit':true,'axis':%d,'length':%" PRId64
                                  ",'step':%" PRId64
                                  ",'in':{'table':'table','x':'%s','base':'base'},"
                                  "'out':'y'}",
                                  axis, indexing->length, indexing->step, x);
}

/* Elements no longer depend on their rows, so long rows are dealt out in chunks of all elements. */
static gpuops_status expand_in_chunks(gpuops_node *node)
{
    const gpuops_shape shape = node->outputs->shape;
    const gpuops_shape flat = {1, {gpuops_extent_product(&shape, 0, shape.rank)}};
    GPUOPS_TRY(expand_chunks(node, "x", flat, 0, CHUNK_LENGTH, "chunks"));
    GPUOPS_TRY(expand_chunks(node, "base", flat, 0, CHUNK_LENGTH, "base"));
    GPUOPS_TRY(expand_reading(node, 1, "chunks"));
    GPUOPS_TRY(expand_reshape(node, "y", (gpuops_shape){1, {-1}}, "y"));
    GPUOPS_TRY(node->services->expand(node, "{'op':'slice','stop':%" PRId64 ",'in':'y','out':'y'}",
                                      flat.extents[0]));
    return expand_reshape(node, "y", shape, "y");
}

static gpuops_status lower(gpuops_node *node, const gpuops_target *target)
{
    const struct indexing *indexing = node->state;
    const gpuops_port *table = &node->inputs[TABLE];
    const int64_t count = gpuops_row_length(&node->inputs[X]);
    if (node->inputs[BASE].bound || gpuops_row_count(node->outputs) == 0)
        return GPUOPS_OK;
    const bool is_sparse = table->given && indexing->length > SPARSEST_READING * count;
    if (!table->common && !is_sparse && stage_fits(node, target, tile))
        return GPUOPS_OK;
    GPUOPS_TRY(expand_base(node));
    const bool is_strided = indexing->batch.axis + 1 < indexing->batch.shape.rank;
    if (count > 0 && (is_strided || count * port_words(node, &node->inputs[X]) > LONGEST_ROW ||
                      count * port_words(node, node->outputs) > LONGEST_ROW))
        return expand_in_chunks(node);
    return expand_reading(node, indexing->batch.axis, "x");
}

const gpuops_op look_up_op = {
    .size = sizeof look_up_op,
    .name = "look_up",
    .version = 1,
    .input_count = 3,
    .output_count = 1,
    .infer = infer,
    .execute = execute,
    .lower = lower,
    .tile = tile,
    .configure = configure,
};
