/* `sort`: a merge sort in a stage for rows that fit on chip, and a radix sort for the others. */
#ifndef GPUOPS_OPS_SORT_H
#define GPUOPS_OPS_SORT_H

#include "ops/axis/axis.h"

enum { SORT_X, SORT_VALUES };
enum { SORT_Y, SORT_ORDER, SORT_SORTED_VALUES };

/* radix.c: expands the node into passes over the digits of its keys. */
gpuops_status sort_by_radix(gpuops_node *node, const gpuops_target *target);

/* host.c */
gpuops_status sort_prepare(gpuops_node *node, size_t *scratch_bytes);
void sort_execute(const gpuops_node *node, gpuops_rows *rows);

#endif
