/* A shape cut into tiles, one for each task, and each tile into strips along one axis. */
#ifndef GPUOPS_CPU_SWEEP_H
#define GPUOPS_CPU_SWEEP_H

#include "plugin/cpu/work.h"

struct axis {
    int number; /* In the shape; of the innermost, if several were merged. */
    int64_t extent;
    int64_t tile_extent;
};

struct sweep {
    struct work work;
    struct sweep_request request;
    int axis_count;
    struct axis axes[GPUOPS_MAX_RANK]; /* Strips run along the first. */
    /* This many strips, adjacent on the second axis, are evaluated as one. An operand whose strips
     * do not follow each other is first packed in scratch, JOINED_BYTES for each. */
    int64_t joined;
};

enum { JOINED_BYTES = 16384 };

static inline bool continues(const int64_t *strides, const struct axis *inner,
                             const struct axis *outer)
{
    return strides[outer->number] == strides[inner->number] * inner->extent;
}

uint64_t sweep_tile(const struct work *work, int64_t task, const struct memory *memory,
                    char *scratch);

#endif
