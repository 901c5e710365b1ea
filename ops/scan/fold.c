/* A reduction down many rows that a neighbour makes starts in that neighbour's kernel: each thread
 * takes rows `period` apart in turn, and combines them in its registers. */
#include "ops/scan/scan.h"

#include <math.h>

enum { PERIOD = 2048, SHORTEST_ROW = 256, LONGEST_ROW_BYTES = 32768 };
enum { WARP_THREADS = 32, MOST_SLOTS = 40 };
enum { OUTPUT_RUNNING, OUTPUT_FOLDED };

gpuops_status scan_try_folding(gpuops_node *node, bool *folded)
{
    const gpuops_services *services = node->services;
    const struct scan *scan = node->state;
    const gpuops_port *x = &node->inputs[INPUT_X];
    const long long length = gpuops_row_length(x), inner = inner_count(x);
    const long long period = services->tuning(node, "fold_period", PERIOD);
    *folded = !x->given && scan->commutes && scan->side == SIDE_NONE && scan->whole_length == 0 &&
              scan->type->kind != GPUOPS_KIND_BOOL && gpuops_row_count(x) == inner && period > 0 &&
              length / 2 > period && inner >= SHORTEST_ROW &&
              inner * scan->type->bytes <= LONGEST_ROW_BYTES;
    if (!*folded)
        return GPUOPS_OK;
    GPUOPS_TRY(services->expand(node, "{'op':'reshape','in':'x','shape':[%lld,%lld],'out':'rows'}",
                                length, inner));
    GPUOPS_TRY(services->expand(node,
                                "{'op':'fold_rows','inherit':true,'period':%lld,'in':'rows',"
                                "'out':{'y':'folded'}}",
                                period));
    GPUOPS_TRY(services->expand(
        node,
        "{'op':'reduce_rows','inherit':true,'axis':0,'axis_count':1,'in':'folded','out':'y'}"));
    return services->expand(node, "{'op':'reshape','in':'y','shape':%s,'out':'y'}",
                            services->list_text(node, &node->outputs[OUTPUT_Y].shape));
}

static gpuops_status infer(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    gpuops_port *x = node->inputs, *y = &node->outputs[OUTPUT_FOLDED];
    GPUOPS_TRY(scan_read_operation(node, true));
    x->row_axis = x->row_rank = 1;
    node->outputs[OUTPUT_RUNNING] = *y = *x;
    y->shape.extents[0] = services->integer(node, "period");
    y->row_axis = 0;
    y->row_rank = 2;
    y->common = true;
    return GPUOPS_OK;
}

static bool tile(const gpuops_node *node, gpuops_stage *stage)
{
    const struct scan *scan = node->state;
    const int64_t held = divide_up(gpuops_row_length(node->inputs), stage->lanes);
    stage->source = "fold_rows.cl";
    stage->function = "fold";
    stage->period = node->outputs[OUTPUT_FOLDED].shape.extents[0];
    stage->registers = (int32_t)(held * divide_up(scan->type->bytes, 4));
    /* With little to store its kernel is bound by arithmetic, where a warp needs no barriers. */
    const bool suits_a_warp = stage->lanes == WARP_THREADS && stage->registers <= MOST_SLOTS / 2;
    stage->cost = (suits_a_warp ? 1 : 1.15) + 0.01 * fabs(log2((double)held / 8));
    return held <= MOST_SLOTS;
}

static void configure(gpuops_node *node, gpuops_stage *stage)
{
    const struct scan *scan = node->state;
    node->services->define_function(stage, "COMBINE", scan->combine);
    node->services->add_number(stage, stage->period);
    node->services->add_number(stage, gpuops_row_count(node->inputs));
}

const gpuops_op fold_rows_op = {
    .size = sizeof fold_rows_op,
    .name = "fold_rows",
    .version = 1,
    .input_count = 2,
    .output_count = 2,
    .infer = infer,
    .tile = tile,
    .configure = configure,
};
