/* Offsets in one block of memory for buffers that live for a range of steps. */
#ifndef GPUOPS_PACKING_H
#define GPUOPS_PACKING_H

#include "plugin/base/arena.h"

enum { PACKING_ALIGNMENT = 256 };

struct packed_item {
    int64_t bytes;
    int first_step, last_step; /* It lives in both, and in those between. */
    int64_t offset;            /* Set by `pack_items`. */
};

/* Gives each item an aligned offset, so that items which live in the same step share no memory.
 * Returns the size of the block, or INT64_MAX if that is too large to count. */
int64_t pack_items(struct arena *arena, struct packed_item *items, int count);

#endif
