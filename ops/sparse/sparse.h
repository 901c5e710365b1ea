/* What the sparse ops share on the host. */
#ifndef GPUOPS_SPARSE_H
#define GPUOPS_SPARSE_H

#include "gpuops_op.h"
#include "ops/host/integers.h"

#include <math.h>

typedef int32_t i32;
typedef int64_t i64;
typedef uint32_t u32;
typedef uint64_t u64;
typedef double f64;
#define STAGE static inline
#define GLOBAL
#define HAS_F64 1
#include "ops/sparse/sparse_rules.cl"

/* A matrix is an op's first ports. */
enum { INDPTR, INDICES, VALUES };
enum { PCG_B = VALUES + 1, PCG_COLORS, PCG_X0, PCG_INPUTS };
enum { PCG_X, PCG_STATUS, PCG_ITERATIONS, PCG_RESIDUAL, PCG_OUTPUTS };

enum { SPARSE_THREADS = 256 };
#define ALL_PACKED UINT32_MAX

/* The state of every sparse node. */
struct sparse {
    int64_t rows, columns, entries;
    int64_t batch;
    gpuops_dtype dtype;
    /* Of a solve. */
    double rtol, atol;
    int64_t max_iterations;
    int32_t flags; /* HAS_... */
};

/* ---- csr.c ---- */

/* Checks the shapes of the matrix, whose pattern then arrives as i32, and makes the node's state.
 * It is taken to be square. */
gpuops_status csr_infer(gpuops_node *node, bool has_values);
struct sparse *sparse_describe(gpuops_node *node, int64_t rows, int64_t entries);
/* Makes the port one row of `length`, which as an input goes with every problem of the batch. */
void sparse_set_array(gpuops_port *port, gpuops_dtype dtype, int64_t length);
/* Makes the port's last axis its rows. */
void sparse_set_vectors(gpuops_port *port, gpuops_dtype dtype);
void sparse_describe_failure(const gpuops_node *node, uint64_t failure, char *text, size_t bytes);
gpuops_status sparse_lower_whole(gpuops_node *node, const gpuops_target *target);

/* Fills in the rest of a launch of SPARSE_THREADS a group, and adds it. */
void sparse_launch(gpuops_node *node, gpuops_steps *steps, int64_t threads, gpuops_launch launch);
/* "#define REAL f32\n" */
const char *sparse_real_macro(gpuops_node *node);
/* The steps of csr_check.cl. `entry_rows` may be NULL. */
void csr_add_check(gpuops_node *node, gpuops_steps *steps, gpuops_argument fault,
                   const gpuops_argument *entry_rows);

/* ---- The host code. ---- */

struct csr {
    i32 rows;
    const i32 *indptr, *indices;
    const void *values;
    gpuops_dtype dtype;
};

static inline double real_at(const void *array, gpuops_dtype dtype, int64_t index)
{
    return dtype == GPUOPS_F32 ? ((const float *)array)[index] : ((const double *)array)[index];
}

static inline void set_real(void *array, gpuops_dtype dtype, int64_t index, double value)
{
    if (dtype == GPUOPS_F32)
        ((float *)array)[index] = (float)value;
    else
        ((double *)array)[index] = value;
}

static inline double row_times(const struct csr *a, i32 row, const void *x, gpuops_dtype x_dtype)
{
    double sum = 0;
    const i32 begin = a->indptr[row], end = a->indptr[row + 1];
    /* A loop for each pair of types, so that none tests them. x is never the narrower. */
    for (i32 at = begin; x_dtype == GPUOPS_F32 && at < end; at++)
        sum += real_at(a->values, GPUOPS_F32, at) * real_at(x, GPUOPS_F32, a->indices[at]);
    for (i32 at = begin; x_dtype != a->dtype && at < end; at++)
        sum += real_at(a->values, GPUOPS_F32, at) * real_at(x, GPUOPS_F64, a->indices[at]);
    for (i32 at = begin; a->dtype == GPUOPS_F64 && at < end; at++)
        sum += real_at(a->values, GPUOPS_F64, at) * real_at(x, GPUOPS_F64, a->indices[at]);
    return sum;
}

/* Returns the pattern's least fault, or NO_FAULT. */
u64 csr_open(const gpuops_node *node, const gpuops_rows *rows, struct csr *matrix);
/* Sorts the rows by a key. Each item is the key in its high half, and the row in its low half. */
void sort_keyed_rows(u64 *items, i32 count);

gpuops_status color_prepare(gpuops_node *node, size_t *scratch_bytes);
void color_execute(const gpuops_node *node, gpuops_rows *rows);
gpuops_status pcg_prepare(gpuops_node *node, size_t *scratch_bytes);
void pcg_execute(const gpuops_node *node, gpuops_rows *rows);

/* ---- pcg.c and pcg_solve.c ---- */

struct pcg_tiling {
    int32_t threads, rows, packs, fresh_packs;
    int64_t crews, groups; /* Groups in each crew. */
    int64_t slots;         /* See `struct run`. */
    int64_t shared_bytes;
};

struct pcg_tiling pcg_choose_tiling(const gpuops_node *node, const gpuops_target *target);

/* Reads a solve's parameters, and describes its outputs, for right-hand sides like `b`. */
gpuops_status pcg_describe(gpuops_node *node, const gpuops_port *b, bool has_x0);

#endif
