/* One row on the host. */
#ifndef GPUOPS_OPS_SCAN_HOST_H
#define GPUOPS_OPS_SCAN_HOST_H

#include "ops/scan/scan.h"

struct host_row {
    const gpuops_node *node;
    const struct scan *scan;
    int64_t length;
    int64_t first, step; /* The order of the scan. */
    const void *x, *side, *carry;
    const void *identity;
    void *y;
    int64_t *index;
    void *scratch;
};

/* host_expression.c: for OPERATION_EXPRESSION. It needs an element and a byte of scratch for each
 * element of the row. */
void combine_row_by_expression(const struct host_row *row);

#endif
