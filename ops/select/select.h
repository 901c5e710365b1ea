/* `select` is a stage for rows that fit on chip. It cuts longer rows into chunks for
 * `select_chunks`, which finds where each chunk's elements go as a long scan does. */
#ifndef GPUOPS_OPS_SELECT_H
#define GPUOPS_OPS_SELECT_H

#include "ops/axis/axis.h"

enum { SELECT_X, SELECT_KEEP, SELECT_BEFORE };

/* The state of either op. */
struct select {
    const gpuops_function *fill;
    int64_t whole_length; /* 0 unless the rows are chunks. */
};

/* select.c */
gpuops_status select_read_fill(gpuops_node *node);
bool select_tile(const gpuops_node *node, gpuops_stage *stage);
void select_configure(gpuops_node *node, gpuops_stage *stage);

/* chunks.c */
gpuops_status select_in_chunks(gpuops_node *node, const gpuops_target *target);

#endif
