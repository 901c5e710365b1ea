/* A table: an input of which each problem may read any element of its row. */
#include "ops/index/index.h"

void describe_table(gpuops_node *node, struct indexing *indexing)
{
    gpuops_port *table = node->inputs;
    const struct batch *batch = &indexing->batch;
    int64_t elements = 1;
    for (int32_t from_end = 1; from_end <= table->shape.rank; from_end++) {
        const int64_t extent = table->shape.extents[table->shape.rank - from_end];
        indexing->strides[batch->shape.rank - from_end] = extent == 1 ? 0 : elements;
        elements *= extent;
    }
    indexing->length = batch_length(batch, &table->shape);
    indexing->step = indexing->strides[batch->axis];
    indexing->strides[batch->axis] = 0;

    const gpuops_shape full = batch_shape(batch, indexing->length);
    if (table->shape.rank == full.rank &&
        memcmp(table->shape.extents, full.extents, (size_t)full.rank * sizeof *full.extents) == 0)
        batch_set_rows(batch, table, table->dtype, indexing->length);
    else
        make_common(table);
}

struct table_row find_table_row(const gpuops_node *node, const gpuops_rows *rows, int64_t row)
{
    const struct indexing *indexing = node->state;
    if (!node->inputs->common)
        return (struct table_row){rows->inputs[0], row * indexing->length, 1};
    struct table_row table = {rows->inputs[0], 0, indexing->step};
    row += rows->first;
    for (int32_t axis = indexing->batch.shape.rank - 1; axis >= 0; axis--) {
        table.start += row % indexing->batch.shape.extents[axis] * indexing->strides[axis];
        row /= indexing->batch.shape.extents[axis];
    }
    return table;
}
