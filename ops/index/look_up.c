/* `look_up`: for each element of x, the table's element at that position (0 if there is none), or
 * with "side" the place of the element in the sorted table.
 *
 * A stage holds the table's row in scratch if it can. Otherwise the table is a common port, and the
 * input "base" says where each element's row starts in it. */
#include "ops/axis/axis.h"
#include "ops/sort/order.h"

#include <inttypes.h>

enum { TABLE, X, BASE };
enum { MOST_SLOTS = 33, LONGEST_ROW = 4096, CHUNK_LENGTH = 1024, SPARSEST_READING = 16 };

struct look_up {
    struct batch batch;
    int64_t length, step; /* Of a row of the table. */
    /* In the table, for each batch axis; 0 where it broadcasts. */
    int64_t strides[GPUOPS_MAX_RANK];
    bool searches, right;
};

static void find_strides(struct look_up *look_up, const gpuops_shape *table)
{
    int64_t stride = 1;
    for (int32_t from_end = 1; from_end <= table->rank; from_end++) {
        const int64_t extent = table->extents[table->rank - from_end];
        look_up->strides[look_up->batch.shape.rank - from_end] = extent == 1 ? 0 : stride;
        stride *= extent;
    }
    look_up->length = batch_length(&look_up->batch, table);
    look_up->step = look_up->strides[look_up->batch.axis];
    look_up->strides[look_up->batch.axis] = 0;
}

static bool is_broadcast(const struct look_up *look_up, const gpuops_shape *table)
{
    const gpuops_shape full = batch_shape(&look_up->batch, look_up->length);
    return table->rank != full.rank || gpuops_extent_product(table, 0, table->rank) !=
                                           gpuops_extent_product(&full, 0, full.rank);
}

static gpuops_status infer(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    gpuops_port *table = &node->inputs[TABLE], *x = &node->inputs[X], *base = &node->inputs[BASE];
    struct look_up *look_up = node->state = services->allocate(node, sizeof *look_up);
    const char *side = services->text(node, "side");
    look_up->searches = side != NULL;
    look_up->right = side && strcmp(side, "right") == 0;
    if (base->bound) {
        look_up->batch = (struct batch){x->shape, (int32_t)services->integer(node, "axis")};
        look_up->length = services->integer(node, "length");
        look_up->step = services->integer(node, "step");
    } else {
        GPUOPS_TRY(batch_of_inputs(node, &look_up->batch));
        find_strides(look_up, &table->shape);
    }
    const int64_t count = batch_length(&look_up->batch, &x->shape);
    batch_set_rows(&look_up->batch, x, x->dtype, count);
    batch_set_rows(&look_up->batch, base, base->bound ? base->dtype : GPUOPS_I32, count);
    batch_set_rows(&look_up->batch, node->outputs, side ? GPUOPS_I64 : table->dtype, count);
    table->common = base->bound || is_broadcast(look_up, &table->shape);
    table->row_axis = table->common ? 0 : look_up->batch.axis;
    table->row_rank = table->common ? table->shape.rank : 1;
    if (look_up->length > 0)
        return GPUOPS_OK;
    return services->expand(node, "{'op':'map','expr':'0','dtype':'%s','shape':%s,'out':'y'}",
                            port_type(node, node->outputs)->name,
                            services->list_text(node, &x->shape));
}

/* ---- On the host. ---- */

/* The table's element i is at start + i step. */
struct table_row {
    const void *elements;
    int64_t start, step;
};

static struct table_row find_row(const gpuops_node *node, const gpuops_rows *rows, int64_t row)
{
    const struct look_up *look_up = node->state;
    if (!node->inputs[TABLE].common)
        return (struct table_row){rows->inputs[TABLE], row * look_up->length, 1};
    struct table_row table = {rows->inputs[TABLE], 0, look_up->step};
    row += rows->first;
    for (int32_t axis = look_up->batch.shape.rank - 1; axis >= 0; axis--) {
        table.start += row % look_up->batch.shape.extents[axis] * look_up->strides[axis];
        row /= look_up->batch.shape.extents[axis];
    }
    return table;
}

static int64_t search(const gpuops_node *node, struct table_row table, struct order_key key)
{
    const struct look_up *look_up = node->state;
    int64_t low = 0;
    for (int64_t size = look_up->length; size > 0;) {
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
        const struct table_row table = find_row(node, rows, row);
        for (int64_t i = row * count; i < (row + 1) * count; i++) {
            if (look_up->searches) {
                ((int64_t *)rows->outputs[0])[i] =
                    search(node, table, order_key(dtype, x, i, false));
                continue;
            }
            const int64_t place = read_position(dtype, x, i);
            if (place >= 0 && place < look_up->length)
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
        stage->scratch_bytes =
            (look_up->length + look_up->length / 32) * stage->scratch_element_bytes;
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
        services->add_number(stage, look_up->length);
        services->add_number(stage, look_up->step);
    }
}

static gpuops_status expand_base(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    const struct look_up *look_up = node->state;
    const gpuops_shape *table = &node->inputs[TABLE].shape;
    const char *sum = "0";
    for (int32_t axis = 0; axis < look_up->batch.shape.rank; axis++)
        if (look_up->strides[axis])
            sum = services->format(node, "%s + index(%d) * %" PRId64, sum, axis,
                                   look_up->strides[axis]);
    const gpuops_dtype dtype = position_dtype(gpuops_extent_product(table, 0, table->rank));
    return services->expand(node, "{'op':'map','expr':'%s','dtype':'%s','like':'x','out':'base'}",
                            sum, services->dtype_info(dtype)->name);
}

static gpuops_status expand_reading(gpuops_node *node, int32_t axis, const char *x)
{
    const struct look_up *look_up = node->state;
    return node->services->expand(node,
                                  "{'op':'look_up','inherit':true,'axis':%d,'length':%" PRId64
                                  ",'step':%" PRId64
                                  ",'in':{'table':'table','x':'%s','base':'base'},"
                                  "'out':'y'}",
                                  axis, look_up->length, look_up->step, x);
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
    const struct look_up *look_up = node->state;
    const gpuops_port *table = &node->inputs[TABLE];
    const int64_t count = gpuops_row_length(&node->inputs[X]);
    if (node->inputs[BASE].bound || gpuops_row_count(node->outputs) == 0)
        return GPUOPS_OK;
    const bool is_sparse = table->given && look_up->length > SPARSEST_READING * count;
    if (!table->common && !is_sparse && stage_fits(node, target, tile))
        return GPUOPS_OK;
    GPUOPS_TRY(expand_base(node));
    const bool is_strided = look_up->batch.axis + 1 < look_up->batch.shape.rank;
    if (count > 0 && (is_strided || count * port_words(node, &node->inputs[X]) > LONGEST_ROW ||
                      count * port_words(node, node->outputs) > LONGEST_ROW))
        return expand_in_chunks(node);
    return expand_reading(node, look_up->batch.axis, "x");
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
