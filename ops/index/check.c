/* Finds the indices that are out of range, and reports the first. */
#include "ops/index/index.h"

#include <inttypes.h>
#include <stdio.h>

enum { OUTPUT_INFO = 1 };

static const char *position_type(const gpuops_node *node, int64_t most)
{
    return node->services->dtype_info(position_dtype(most))->name;
}

/* Makes "first_bad", which is `count` for a good row. */
static gpuops_status find_first_bad(const struct indexing *indexing)
{
    gpuops_node *node = indexing->node;
    GPUOPS_TRY(node->services->expand(
        node, "{'op':'map','expr':'places < 0 ? index(%d) : %" PRId64 "','dtype':'%s','out':'bad'}",
        indexing->axis, indexing->count, position_type(node, indexing->count)));
    return node->services->expand(
        node,
        "{'op':'reduce','combine':'min','axis':%d,'keepdims':true,%s'in':'bad','out':'first_bad'}",
        indexing->axis, indexing->count ? "" : "'identity':0,");
}

gpuops_status check_indices(const struct indexing *indexing, gpuops_port *index)
{
    gpuops_node *node = indexing->node;
    const gpuops_services *services = node->services;
    const int64_t length = indexing->length;
    index->shape = batch_shape(&indexing->batch, indexing->count);
    if (index->dtype != position_dtype(length))
        index->dtype = GPUOPS_I64;
    GPUOPS_TRY(services->expand(node,
                                "{'op':'map','expr':'index < -%" PRId64 " || index >= %" PRId64
                                " ? -1 : index < 0 ? index + %" PRId64
                                " : index','dtype':'%s','out':'places'}",
                                length, length, length, position_type(node, length)));
    GPUOPS_TRY(find_first_bad(indexing));
    GPUOPS_TRY(services->expand(node,
                                "{'op':'map','expr':'first_bad < %" PRId64
                                " ? first_bad + 1 : 0','dtype':'i64','out':'faults'}",
                                indexing->count));
    gpuops_port *info = &node->outputs[OUTPUT_INFO];
    batch_set_counts(&indexing->batch, info);
    if (info->bound)
        return expand_reshape(node, "faults", info->shape, "info");
    return services->expand(node,
                            "{'op':'require_indices','axis':%d,'count':%" PRId64
                            ",'length':%" PRId64 ",'in':'faults','out':'failed'}",
                            indexing->axis, indexing->count, length);
}

const char *failed_value(const gpuops_dtype_info *type)
{
    static const char *const values[] = {[GPUOPS_KIND_BOOL] = "false",
                                         [GPUOPS_KIND_INTEGER] = "0",
                                         [GPUOPS_KIND_REAL] = "nan",
                                         [GPUOPS_KIND_COMPLEX] = "complex(nan, nan)"};
    return values[type->kind];
}

/* ---- `require_indices`. A failure's code is the number of the index among all of them. ---- */

static gpuops_status infer(gpuops_node *node)
{
    struct batch batch;
    GPUOPS_TRY(batch_of_inputs(node, &batch));
    batch_set_rows(&batch, node->inputs, GPUOPS_I64, 1);
    batch_set_rows(&batch, node->outputs, GPUOPS_BOOL, 1);
    return GPUOPS_OK;
}

static void execute(const gpuops_node *node, gpuops_rows *rows)
{
    const int64_t *faults = rows->inputs[0];
    const int64_t count = node->services->integer(node, "count");
    for (int64_t row = rows->count - 1; row >= 0; row--) {
        ((uint8_t *)rows->outputs[0])[row] = faults[row] != 0;
        if (faults[row])
            rows->failure = (uint64_t)((rows->first + row) * count + faults[row] - 1);
    }
}

static bool tile(const gpuops_node *node, gpuops_stage *stage)
{
    (void)node;
    stage->source = "require_indices.cl";
    stage->function = "require_indices";
    stage->inputs[0].every_lane = stage->outputs[0].every_lane = true;
    stage->registers = 4;
    stage->cost = 1 + 1e-6 * stage->lanes;
    return true;
}

static void configure(gpuops_node *node, gpuops_stage *stage)
{
    node->services->add_number(stage, node->services->integer(node, "count"));
    node->services->add_status(stage);
}

static void describe_failure(const gpuops_node *node, uint64_t failure, char *text, size_t bytes)
{
    const uint64_t count = (uint64_t)node->services->integer(node, "count");
    snprintf(text, bytes,
             "row %" PRIu64 " of %" PRId64 " has an index out of range at position %" PRIu64
             ", for an axis of length %" PRId64
             "; take the \"info\" output to handle this yourself",
             failure / count, gpuops_row_count(node->inputs), failure % count,
             node->services->integer(node, "length"));
}

const gpuops_op require_indices_op = {
    .size = sizeof require_indices_op,
    .name = "require_indices",
    .version = 1,
    .input_count = 1,
    .output_count = 1,
    .infer = infer,
    .execute = execute,
    .tile = tile,
    .configure = configure,
    .describe_failure = describe_failure,
};
