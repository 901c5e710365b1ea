/* What `scan`, `linear_scan` and `reduce` share.
 *
 * Those three expand into two internal row ops, `scan_rows` and `reduce_rows`, which combine items.
 * An item is a value from the port "x" and, for some kinds, a second part from the port "side". */
#ifndef GPUOPS_OPS_SCAN_H
#define GPUOPS_OPS_SCAN_H

#include "gpuops_op.h"
#include "ops/host/integers.h"

enum { INPUT_X, INPUT_SIDE, INPUT_CARRY };
enum { OUTPUT_Y, OUTPUT_SIDE_TOTAL };

enum operation {
    OPERATION_ADD,
    OPERATION_MUL,
    OPERATION_MIN,
    OPERATION_MAX,
    OPERATION_ARGMIN,
    OPERATION_ARGMAX,
    OPERATION_EXPRESSION,
    OPERATION_AFFINE, /* Composes the maps y -> side y + x. */
};

enum side { SIDE_NONE, SIDE_HEAD, SIDE_FACTOR, SIDE_INDEX };

/* The state of either row op. */
struct scan {
    enum operation operation;
    enum side side;
    const gpuops_dtype_info *type;
    /* For affine maps these two are of the factors, and `step` applies a map. */
    const gpuops_function *combine, *identity, *step;
    const char *identity_text; /* NULL, like `identity`, if there is none. */
    /* Whether `identity` may stand in for missing items. If not, items say that they are empty. */
    bool pads_with_identity;
    bool commutes;

    bool reduces, exclusive, reverse, kogge_stone;
    /* If not 0, the rows are chunks of longer ones of this length. The axis before the row's counts
     * the chunks, in the order of the scan. */
    int64_t whole_length;
    int64_t index_step; /* An item's index is its side, if bound, plus its position times this. */
};

/* The product of the extents after the row's. */
static inline int64_t inner_count(const gpuops_port *port)
{
    return gpuops_extent_product(&port->shape, port->row_axis + port->row_rank, port->shape.rank);
}

/* operation.c: reads the parameters that both row ops have into a new `node->state`, and sets the
 * types of the inputs. */
gpuops_status scan_read_operation(gpuops_node *node, bool reduces);
enum operation scan_find_operation(const char *name);

/* tiling.c */
bool scan_tile(const gpuops_node *node, gpuops_stage *stage);
void scan_configure(gpuops_node *node, gpuops_stage *stage);
/* The length of the chunks to cut the node's rows into, or 0 if they stay whole. */
int64_t scan_chunk_length(const gpuops_node *node, const gpuops_target *target);
/* For any stage that includes scan_core.cl: the run for elements of `bytes`, the items of scratch,
 * and the macro and argument that scan_look_back.cl needs for items of `bytes`. */
int64_t scan_choose_run(int bytes, int64_t length, const gpuops_stage *stage);
int64_t scan_scratch_items(const gpuops_stage *stage, int64_t rounds);
void scan_add_look_back(const gpuops_node *node, gpuops_stage *stage, int bytes);

/* chunks.c */
gpuops_status scan_rows_lower(gpuops_node *node, const gpuops_target *target);
gpuops_status reduce_rows_lower(gpuops_node *node, const gpuops_target *target);

/* fold.c: expands a `reduce_rows` that can start in its neighbour's kernel. */
gpuops_status scan_try_folding(gpuops_node *node, bool *folded);

/* host.c */
gpuops_status scan_prepare(gpuops_node *node, size_t *scratch_bytes);
void scan_execute(const gpuops_node *node, gpuops_rows *rows);

#endif
