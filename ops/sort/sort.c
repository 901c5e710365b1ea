/* The op, and its stage. */
#include "ops/sort/sort.h"

enum { MOST_SLOTS = 33, BEST_SLOTS = 17 };

static gpuops_status infer(gpuops_node *node)
{
    const gpuops_dtype dtype = node->inputs[SORT_X].dtype;
    gpuops_port *values = &node->inputs[SORT_VALUES];
    if (node->outputs[SORT_SORTED_VALUES].bound && !values->bound)
        return node->services->fail(node, "\"sorted_values\" needs the input \"values\"");
    struct batch batch;
    int64_t length;
    GPUOPS_TRY(batch_of_equal_inputs(node, &batch, &length));
    batch_set_rows(&batch, &node->inputs[SORT_X], dtype, length);
    batch_set_rows(&batch, values, values->bound ? values->dtype : dtype, length);
    batch_set_rows(&batch, &node->outputs[SORT_Y], dtype, length);
    batch_set_rows(&batch, &node->outputs[SORT_ORDER], GPUOPS_I64, length);
    batch_set_rows(&batch, &node->outputs[SORT_SORTED_VALUES], values->dtype, length);
    return GPUOPS_OK;
}

/* Of scratch, in whole words. */
static int64_t keys_bytes(const gpuops_node *node, const gpuops_stage *stage)
{
    const int64_t keys = (int64_t)stage->lanes * stage->inputs[SORT_X].run + 1;
    return divide_up(keys * port_type(node, &node->inputs[SORT_X])->bytes, 4) * 4;
}

/* Lanes hold odd numbers of adjacent elements, so that they write to different banks. */
static bool tile(const gpuops_node *node, gpuops_stage *stage)
{
    const gpuops_port *x = &node->inputs[SORT_X];
    const int64_t length = gpuops_row_length(x) > 0 ? gpuops_row_length(x) : 1;
    const int64_t held = divide_up(length, stage->lanes) | (stage->lanes > 1 && !stage->across);
    if (held > MOST_SLOTS)
        return false;
    stage->source = "sort_rows.cl";
    stage->function = "sort";
    stage->inputs[SORT_X].run = (int32_t)held;
    stage->outputs[SORT_Y].run = stage->outputs[SORT_ORDER].run = (int32_t)held;
    stage->scratch_element_bytes = 4 * port_words(node, x);
    if (stage->lanes > 1)
        stage->scratch_bytes = keys_bytes(node, stage) +
                               (node->outputs[SORT_ORDER].bound ? stage->lanes * held * 4 : 0);
    const int words = port_words(node, x) + node->outputs[SORT_ORDER].bound;
    stage->registers = (int32_t)(held + 4) * words + 12;
    const double idle = (double)(stage->lanes * held) / (double)length - 1;
    stage->cost = holding_cost(stage, held, BEST_SLOTS) + 0.3 * idle;
    return true;
}

static void configure(gpuops_node *node, gpuops_stage *stage)
{
    node->services->define(stage, "DESCENDING", "%d",
                           (int)node->services->integer(node, "descending"));
    node->services->define(stage, "KEYS_BYTES", "%d", (int)keys_bytes(node, stage));
}

/* Values follow their keys by way of the order. */
static gpuops_status fetch_values(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    const bool is_wanted = node->outputs[SORT_SORTED_VALUES].bound;
    const char *order = is_wanted && !node->outputs[SORT_ORDER].bound ? "own_order" : "order";
    GPUOPS_TRY(services->expand(
        node, "{'op':'sort','inherit':true,'in':'x','out':{'y':'y','order':'%s'}}", order));
    if (!is_wanted)
        return GPUOPS_OK;
    return services->expand(node,
                            "{'op':'look_up','axis':%d,'in':{'table':'values','x':'%s'},"
                            "'out':'sorted_values'}",
                            node->inputs[SORT_X].row_axis, order);
}

static gpuops_status lower(gpuops_node *node, const gpuops_target *target)
{
    const gpuops_port *x = &node->inputs[SORT_X];
    const bool is_short =
        gpuops_row_count(x) == 0 ||
        (gpuops_row_length(x) <= node->services->tuning(node, "sort_longest", INT32_MAX) &&
         stage_fits(node, target, tile));
    if (!node->inputs[SORT_VALUES].bound)
        return is_short ? GPUOPS_OK : sort_by_radix(node, target);
    const bool carries_values = node->outputs[SORT_SORTED_VALUES].bound &&
                                !node->outputs[SORT_ORDER].bound &&
                                port_words(node, &node->inputs[SORT_VALUES]) <= 2;
    return !is_short && carries_values ? sort_by_radix(node, target) : fetch_values(node);
}

const gpuops_op sort_op = {
    .size = sizeof sort_op,
    .name = "sort",
    .version = 1,
    .input_count = 2,
    .output_count = 3,
    .infer = infer,
    .prepare = sort_prepare,
    .execute = sort_execute,
    .lower = lower,
    .tile = tile,
    .configure = configure,
};
