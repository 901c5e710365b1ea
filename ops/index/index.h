/* On a device, `gather`, `scatter` and `searchsorted` expand into maps, other public ops, and three
 * internal ones: `look_up`, `last_writer` and `require_indices`. */
#ifndef GPUOPS_OPS_INDEX_H
#define GPUOPS_OPS_INDEX_H

#include "ops/axis/axis.h"

enum { INDEXING_X, INDEXING_INDEX, INDEXING_INTO };
enum { INDEXING_Y, INDEXING_INFO };

/* The state of a node that has rows of `count` positions in rows of `length`. */
struct indexing {
    struct batch batch;
    int64_t count, length;
    /* If input 0 is a table: its strides along the axis and along the batch's, 0 to broadcast. */
    int64_t step, strides[GPUOPS_MAX_RANK];
};

/* The node's axis, from the end, so that it suits tensors of any rank. */
static inline int last_based_axis(const struct indexing *indexing)
{
    return indexing->batch.axis - indexing->batch.shape.rank;
}

/* ---- table.c ---- */

/* The table's element i is at start + i step. */
struct table_row {
    const void *elements;
    int64_t start, step;
};

/* Describes input 0 as a table for the batch, and sets `length`. One that broadcasts is common. */
void describe_table(gpuops_node *node, struct indexing *indexing);
struct table_row find_table_row(const gpuops_node *node, const gpuops_rows *rows, int64_t row);

/* ---- check.c ---- */

/* Describes the ports "index" and "info". */
void describe_indices(gpuops_node *node);
/* Makes "places", which are the indices wrapped, and -1 where they are out of range. Makes the
 * output "info" if it is bound, and else "failed", which is true for a bad row. */
gpuops_status expand_index_check(gpuops_node *node);
/* An expression for the results of a problem that failed, and one of those results. */
const char *failed_formula(const gpuops_dtype_info *type);
void write_failed(const gpuops_node *node, void *y, int64_t i);
/* Ends a row on the host. `fault` is one more than the position of its first bad index, or 0. */
void finish_indexed_row(const gpuops_node *node, gpuops_rows *rows, int64_t row, int64_t fault);
void describe_bad_index(const gpuops_node *node, uint64_t failure, char *text, size_t bytes);

/* The place that index number `i` of the rows names, or -1. */
static inline int64_t read_place(const gpuops_node *node, const gpuops_rows *rows, int64_t i,
                                 int64_t length)
{
    const int64_t index =
        read_position(node->inputs[INDEXING_INDEX].dtype, rows->inputs[INDEXING_INDEX], i);
    const int64_t place = index + (index < 0 ? length : 0);
    return (uint64_t)place < (uint64_t)length ? place : -1;
}

#endif
