/* Tridiagonal systems. `tridiag` is a stage while a system fits one tile, and otherwise lowers to
 * `tridiag_chunks` and `tridiag_links`. */
#ifndef GPUOPS_OPS_TRIDIAG_H
#define GPUOPS_OPS_TRIDIAG_H

#include "gpuops_op.h"
#include "ops/host/integers.h"

enum { LOWER, DIAG, UPPER, RHS, COEFFICIENT_PORTS };
enum { SOLUTION, INFO };

/* The lengths of the records in tridiag_records.cl, and of the nodes in tridiag_tree.cl. */
enum { LINK_VALUES = 11, ENDS_VALUES = 5, NODE_VALUES = 11 };

/* A system of n rows fails at a place: the row of a zero pivot, or n plus one of these. The failure
 * code is the system's number times n + FAULT_KINDS, plus that place. */
enum fault { FAULT_ZERO_SUMS, FAULT_NOT_FINITE, FAULT_KINDS };

/* The state of a node of any of the three ops. */
struct systems {
    const gpuops_dtype_info *type;
    gpuops_dtype dtype;
    int32_t axis;
    int64_t length;       /* Rows in a system, or links. */
    int64_t count, inner; /* Systems: in all, and side by side after the axis. */
    int64_t chunks;       /* In a system; they lie along the axis before `axis`. */
    bool periodic;
    const struct lapack *lapack;
};

/* Makes the state, once input 0 has its final type and shape. */
struct systems *tridiag_describe(gpuops_node *node, int32_t axis, int64_t length, int64_t chunks);
/* Gives `port` the rows of input 0, with `length` values of `dtype` in each. */
void tridiag_set_rows(const gpuops_node *node, gpuops_port *port, gpuops_dtype dtype,
                      int64_t length);
void tridiag_describe_failure(const gpuops_node *node, uint64_t failure, char *text, size_t bytes);

gpuops_status tridiag_prepare(gpuops_node *node, size_t *scratch_bytes);
void tridiag_execute(const gpuops_node *node, gpuops_rows *rows);

gpuops_status tridiag_lower(gpuops_node *node, const gpuops_target *target);

/* The tiling of the coefficients, for `tridiag` and `tridiag_chunks`. */
bool tridiag_tile_rows(const gpuops_node *node, gpuops_stage *stage);
void tridiag_configure_rows(gpuops_node *node, gpuops_stage *stage, bool open, bool reports);
/* What every stage needs: scratch for the nodes of its trees, and macros for `held` rows or links
 * in a lane. */
void tridiag_ask_for_scratch(const gpuops_node *node, gpuops_stage *stage, int nodes);
void tridiag_configure_numbers(gpuops_node *node, gpuops_stage *stage, int held);

#endif
