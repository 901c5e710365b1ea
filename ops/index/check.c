/* Finds the indices that are out of range, and reports the first. A failure's code is the number of
 * that index among all of them. */
#include "ops/index/index.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

void describe_indices(gpuops_node *node)
{
    const struct indexing *indexing = node->state;
    gpuops_port *index = &node->inputs[INDEXING_INDEX];
    const bool is_narrow = index->dtype == position_dtype(indexing->length);
    batch_set_rows(&indexing->batch, index, is_narrow ? index->dtype : GPUOPS_I64, indexing->count);
    batch_set_counts(&indexing->batch, &node->outputs[INDEXING_INFO]);
}

void describe_bad_index(const gpuops_node *node, uint64_t failure, char *text, size_t bytes)
{
    const struct indexing *indexing = node->state;
    const uint64_t count = (uint64_t)indexing->count;
    snprintf(text, bytes,
             "row %" PRIu64 " of %" PRId64 " has an index out of range at position %" PRIu64
             ", for an axis of length %" PRId64
             "; take the \"info\" output to handle this yourself",
             failure / count, gpuops_row_count(node->outputs), failure % count, indexing->length);
}

/* ---- On the host. ---- */

void write_failed(const gpuops_node *node, void *y, int64_t i)
{
    static const float singles[] = {NAN, NAN};
    static const double doubles[] = {NAN, NAN}, zero = 0;
    const gpuops_dtype_info *type = port_type(node, &node->outputs[INDEXING_Y]);
    const void *value = type->real_type == GPUOPS_F32 ? (const void *)singles : doubles;
    copy_element(y, i, type->kind < GPUOPS_KIND_REAL ? &zero : value, 0, type->bytes);
}

static void note_fault(const gpuops_node *node, gpuops_rows *rows, int64_t row, int64_t fault)
{
    const struct indexing *indexing = node->state;
    if (fault && rows->failure == GPUOPS_NO_FAILURE)
        rows->failure = (uint64_t)((rows->first + row) * indexing->count + fault - 1);
}

void finish_indexed_row(const gpuops_node *node, gpuops_rows *rows, int64_t row, int64_t fault)
{
    if (rows->outputs[INDEXING_INFO]) {
        ((int64_t *)rows->outputs[INDEXING_INFO])[row] = fault;
    } else if (fault) {
        const int64_t length = gpuops_row_length(&node->outputs[INDEXING_Y]);
        note_fault(node, rows, row, fault);
        for (int64_t i = 0; i < length; i++)
            write_failed(node, rows->outputs[INDEXING_Y], row * length + i);
    }
}

/* ---- As an expansion. ---- */

const char *failed_formula(const gpuops_dtype_info *type)
{
    static const char *const formulas[] = {[GPUOPS_KIND_BOOL] = "false",
                                           [GPUOPS_KIND_INTEGER] = "0",
                                           [GPUOPS_KIND_REAL] = "nan",
                                           [GPUOPS_KIND_COMPLEX] = "complex(nan, nan)"};
    return formulas[type->kind];
}

/* Makes "faults" from "places". */
static gpuops_status expand_faults(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    const struct indexing *indexing = node->state;
    const int axis = last_based_axis(indexing);
    GPUOPS_TRY(expand_map(node,
                          services->format(node, "places < 0 ? index(%d) : size(%d)", axis, axis),
                          position_dtype(indexing->count), "bad"));
    GPUOPS_TRY(services->expand(
        node, "{'op':'reduce','combine':'min','axis':%d,'keepdims':true,%s'in':'bad','out':'bad'}",
        axis, indexing->count ? "" : "'identity':0,"));
    return expand_map(node,
                      services->format(node, "bad < %" PRId64 " ? bad + 1 : 0", indexing->count),
                      GPUOPS_I64, "faults");
}

gpuops_status expand_index_check(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    const struct indexing *indexing = node->state;
    const long long length = indexing->length;
    const char *wrapping = services->format(
        node, "index < -%lld || index >= %lld ? -1 : index < 0 ? index + %lld : index", length,
        length, length);
    GPUOPS_TRY(expand_map(node, wrapping, position_dtype(length), "places"));
    GPUOPS_TRY(expand_faults(node));
    if (node->outputs[INDEXING_INFO].bound)
        return expand_reshape(node, "faults", node->outputs[INDEXING_INFO].shape, "info");
    return services->expand(node,
                            "{'op':'require_indices','axis':%d,'count':%lld,'length':%lld,"
                            "'in':'faults','out':'failed'}",
                            last_based_axis(indexing), (long long)indexing->count, length);
}

/* ---- `require_indices`. ---- */

static gpuops_status infer(gpuops_node *node)
{
    struct indexing *indexing = node->state = node->services->allocate(node, sizeof *indexing);
    indexing->count = node->services->integer(node, "count");
    indexing->length = node->services->integer(node, "length");
    GPUOPS_TRY(batch_of_inputs(node, &indexing->batch));
    batch_set_rows(&indexing->batch, node->inputs, GPUOPS_I64, 1);
    batch_set_rows(&indexing->batch, node->outputs, GPUOPS_BOOL, 1);
    return GPUOPS_OK;
}

static void execute(const gpuops_node *node, gpuops_rows *rows)
{
    const int64_t *faults = rows->inputs[0];
    for (int64_t row = 0; row < rows->count; row++) {
        ((uint8_t *)rows->outputs[0])[row] = faults[row] != 0;
        note_fault(node, rows, row, faults[row]);
    }
}

static bool tile(const gpuops_node *node, gpuops_stage *stage)
{
    (void)node;
    stage->source = "require_indices.cl";
    stage->function = "require_indices";
    stage->inputs[0].every_lane = stage->outputs[0].every_lane = true;
    stage->registers = 4;
    stage->cost = 1;
    return true;
}

static void configure(gpuops_node *node, gpuops_stage *stage)
{
    node->services->add_number(stage, node->services->integer(node, "count"));
    node->services->add_status(stage);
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
    .describe_failure = describe_bad_index,
};
