/* Checks of sort, select, gather, scatter and searchsorted against plain loops, on both devices. */
#ifndef GPUOPS_TESTS_TOOLBOX_H
#define GPUOPS_TESTS_TOOLBOX_H

#include "tests/support/harness.h"

/* Tensors are [outer, length, inner], and the ops work along the middle axis. */
struct toolbox_case {
    gpuops_dtype dtype;
    int64_t outer, length, inner;
    int64_t count;     /* Indices or keys in a row, where an op has them. */
    bool reversed;     /* sort is descending, and searchsorted takes the right side. */
    bool shares_table; /* gather's x, or searchsorted's table, is one row for all. */
    bool omits_order;  /* sort gives only y and sorted_values. */
    bool combines;     /* scatter composes affine maps of bytes, which do not commute; u32 only. */
    const char *tuning;
};

/* A graph of the trial's inputs. `outputs` is the inside of a list. */
void set_graph(struct trial *trial, const char *nodes, const char *outputs);
/* On both devices, output 0 has these values. */
void assert_first_output(const struct trial *trial, size_t count, const double *values);

void assert_sorts(const struct toolbox_case *shape);
void assert_selects(const struct toolbox_case *shape);
void assert_gathers(const struct toolbox_case *shape);
void assert_scatters(const struct toolbox_case *shape);
void assert_searches(const struct toolbox_case *shape);

#endif
