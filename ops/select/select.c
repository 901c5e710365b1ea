/* The public op, and how both stages hold a row. */
#include "ops/select/select.h"
#include "ops/scan/scan.h"

enum { Y, COUNT };
enum { MOST_SLOTS = 32, SHARED_COUNTS = 2, VECTOR_BYTES = 16 };

gpuops_status select_read_fill(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    struct select *select = node->state = services->allocate(node, sizeof *select);
    const gpuops_port *x = &node->inputs[SELECT_X];
    const char *fill = services->text(node, "fill");
    /* Casts saturate, so an infinity is also the greatest of each integer type. */
    if (strcmp(fill, "max") == 0)
        fill = port_type(node, x)->kind == GPUOPS_KIND_COMPLEX ? "complex(inf, inf)" : "inf";
    return services->compile(node, fill, "", x->dtype, &select->fill);
}

static gpuops_status infer(gpuops_node *node)
{
    const gpuops_dtype dtype = node->inputs[SELECT_X].dtype;
    struct batch batch;
    int64_t length;
    GPUOPS_TRY(select_read_fill(node));
    GPUOPS_TRY(batch_of_equal_inputs(node, &batch, &length));
    batch_set_rows(&batch, &node->inputs[SELECT_X], dtype, length);
    batch_set_rows(&batch, &node->inputs[SELECT_KEEP], GPUOPS_BOOL, length);
    batch_set_rows(&batch, &node->outputs[Y], dtype, length);
    batch_set_counts(&batch, &node->outputs[COUNT]);
    return GPUOPS_OK;
}

static void execute(const gpuops_node *node, gpuops_rows *rows)
{
    const struct select *select = node->state;
    const int64_t length = gpuops_row_length(&node->inputs[SELECT_X]);
    const int bytes = port_type(node, &node->inputs[SELECT_X])->bytes;
    const uint8_t *keep = rows->inputs[SELECT_KEEP];
    double fill[2];
    node->services->evaluate(select->fill, 1, NULL, fill);
    for (int64_t row = 0; row < rows->count; row++) {
        const int64_t first = row * length;
        int64_t next = first;
        for (int64_t i = first; i < first + length; i++) {
            copy_element(rows->outputs[Y], next, rows->inputs[SELECT_X], i, bytes);
            next += keep[i] != 0;
        }
        if (rows->outputs[COUNT])
            ((int64_t *)rows->outputs[COUNT])[row] = next - first;
        for (; next < first + length; next++)
            copy_element(rows->outputs[Y], next, fill, 0, bytes);
    }
}

static const gpuops_dtype_info *counter_type(const gpuops_node *node)
{
    const struct select *select = node->state;
    return node->services->dtype_info(position_dtype(select->whole_length));
}

/* Scratch has the counts that select_core.cl shares, and then the elements. */
static int64_t counts_bytes(const gpuops_node *node, const gpuops_stage *stage)
{
    const int64_t run = stage->inputs[SELECT_X].run;
    const int64_t rounds =
        divide_up(gpuops_row_length(&node->inputs[SELECT_X]), stage->lanes * run);
    const int64_t counts = scan_scratch_items(stage, rounds > 0 ? rounds : 1) + SHARED_COUNTS;
    return divide_up(counts * counter_type(node)->bytes, VECTOR_BYTES) * VECTOR_BYTES;
}

bool select_tile(const gpuops_node *node, gpuops_stage *stage)
{
    const struct select *select = node->state;
    const gpuops_port *x = &node->inputs[SELECT_X];
    const int bytes = port_type(node, x)->bytes;
    const int64_t length = gpuops_row_length(x) > 0 ? gpuops_row_length(x) : 1;
    const int64_t run = scan_choose_run(bytes, length, stage);
    const int64_t held = divide_up(length, stage->lanes * run) * run;
    if (held > MOST_SLOTS)
        return false;
    stage->source = select->whole_length ? "select_chunks.cl" : "select_rows.cl";
    stage->function = "compact";
    stage->inputs[SELECT_X].run = stage->inputs[SELECT_KEEP].run = (int32_t)run;
    if (select->whole_length) {
        stage->ordered = !node->inputs[SELECT_BEFORE].bound;
    } else {
        stage->outputs[Y].run = (int32_t)run;
        stage->outputs[COUNT].every_lane = true;
    }
    stage->scratch_element_bytes =
        bytes > counter_type(node)->bytes ? bytes : counter_type(node)->bytes;
    stage->scratch_bytes = counts_bytes(node, stage) + length * bytes;
    const int64_t words = held * port_words(node, x);
    stage->registers = (int32_t)(words + held / run * counter_type(node)->bytes / 4 + 12);
    stage->cost = holding_cost(stage, words, select->whole_length ? 32 : 16);
    return true;
}

void select_configure(gpuops_node *node, gpuops_stage *stage)
{
    const gpuops_services *services = node->services;
    const struct select *select = node->state;
    services->define_function(stage, "FILL", select->fill);
    services->define(stage, "COUNTER", "%s", counter_type(node)->name);
    services->define(stage, "ITEM_BYTES", "%d", counter_type(node)->bytes);
    services->define(stage, "COUNTS_BYTES", "%d", (int)counts_bytes(node, stage));
}

static gpuops_status lower(gpuops_node *node, const gpuops_target *target)
{
    const gpuops_port *x = &node->inputs[SELECT_X];
    const bool is_strided = inner_count(x) > 1;
    const int64_t longest =
        node->services->tuning(node, "select_longest", is_strided ? 2048 : 16384);
    if (gpuops_row_count(x) == 0 ||
        (gpuops_row_length(x) <= longest && stage_fits(node, target, select_tile)))
        return GPUOPS_OK;
    return select_in_chunks(node, target);
}

const gpuops_op select_op = {
    .size = sizeof select_op,
    .name = "select",
    .version = 1,
    .input_count = 2,
    .output_count = 2,
    .infer = infer,
    .execute = execute,
    .lower = lower,
    .tile = select_tile,
    .configure = select_configure,
};
