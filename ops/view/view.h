/* What the views share. */
#ifndef GPUOPS_OPS_VIEW_H
#define GPUOPS_OPS_VIEW_H

#include "gpuops_op.h"
#include "ops/host/integers.h"

#define VIEW_OP(op, function)                                                    \
    {                                                                            \
        .size = sizeof(gpuops_op), .name = (op), .version = 1, .input_count = 1, \
        .output_count = 1, .infer = (function)                                   \
    }

/* Makes the output like input 0, and returns the map that copies one to the other. */
gpuops_view_source view_begin(gpuops_node *node);
/* The same, and resolves the parameter "axis". */
gpuops_status view_begin_along_axis(gpuops_node *node, gpuops_view_source *source, int32_t *axis);
/* Resolves a list of axes of input 0 in place, refusing one that is repeated. */
gpuops_status view_resolve_axes(gpuops_node *node, gpuops_shape *axes);
/* Inserts an axis into `shape`, unless that makes too many. */
gpuops_status view_insert_axis(gpuops_node *node, gpuops_shape *shape, int32_t axis,
                               int64_t extent);
/* Defines a view whose one source applies everywhere. */
gpuops_status view_define(gpuops_node *node, const gpuops_view_source *source);
/* Defines a view that is the input moved `by` places along `axis`, and `fill` elsewhere. */
gpuops_status view_define_moved(gpuops_node *node, gpuops_view_source *source, int32_t axis,
                                int64_t by, const char *fill);

#endif
