/* `gather`, `scatter` and `searchsorted` expand into maps, other public ops, and three internal
 * ones: `look_up`, `last_writer` and `require_indices`. */
#ifndef GPUOPS_OPS_INDEX_H
#define GPUOPS_OPS_INDEX_H

#include "ops/axis/axis.h"

/* A node whose input "index" has rows of `count` positions in rows of `length`. */
struct indexing {
    gpuops_node *node;
    struct batch batch;
    int32_t axis; /* From the end, so that it suits tensors of any rank. */
    int64_t count, length;
};

/* check.c: makes "places", which are the indices wrapped, and -1 where they are out of range. Makes
 * the output "info" if it is bound, and else the tensor "failed", which is not 0 for a bad row. */
gpuops_status check_indices(const struct indexing *indexing, gpuops_port *index);
/* check.c: an expression for the results of a problem that failed. */
const char *failed_value(const gpuops_dtype_info *type);

#endif
