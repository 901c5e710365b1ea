/* What the files of the LU ops share.
 *
 * The public factorisations expand to `lu_rows`. That is a stage for matrices that fit on chip, and
 * otherwise lowers to `lu_blocks`, a whole op. `lu_solve` is a stage or whole in the same way. */
#ifndef GPUOPS_OPS_LU_H
#define GPUOPS_OPS_LU_H

#include "gpuops_op.h"
#include "ops/host/integers.h"

enum factor_output {
    PACKED,
    PIVOTS,
    INFO,
    LOWER,
    UPPER,
    MOVED_LOWER,
    PERMUTATION,
    ORDER,
    FACTOR_OUTPUTS
};
enum solve_input { SOLVE_LU, SOLVE_PIVOTS, SOLVE_B, SOLVE_INPUTS };
enum solve_output { SOLVE_X, SOLVE_INFO, SOLVE_OUTPUTS };

enum {
    QUAD = 4, /* Columns that device code moves together. */
    WARP = 32,
    GROUP_THREADS = 256,
    STAGE_WORDS = 128, /* Of matrix in a thread's registers. */
};

/* The state of every node here. For a solve, `columns` counts the right-hand sides. */
struct matrices {
    gpuops_dtype dtype;
    const gpuops_dtype_info *type;
    gpuops_shape batch;
    int64_t count, rows, columns, steps;
    bool transposed, conjugated;
    void *routine;         /* LAPACK's, on the host. */
    void *careful_routine; /* For factors with a subnormal pivot. */
};

static inline int64_t value_words(const struct matrices *matrices)
{
    return matrices->type->bytes / 4;
}

/* Between rows in shared memory: an odd number of 16 bytes, so that rows start in other banks. */
static inline int64_t tile_pitch(const struct matrices *matrices, int64_t width)
{
    return (width * value_words(matrices) / 4 | 1) * 4 / value_words(matrices);
}

/* ---- shapes.c ---- */

/* Makes the node's state from input 0, a batch of matrices. */
gpuops_status lu_describe(gpuops_node *node, gpuops_dtype dtype, struct matrices **matrices);
/* The batch's shape, then a row of `rank` of the two extents. */
void lu_set_port(gpuops_port *port, const struct matrices *matrices, gpuops_dtype dtype,
                 int32_t rank, int64_t rows, int64_t columns);
/* Lowers a node without matrix elements: each bound output is `formulas[port]`. */
gpuops_status lu_expand_empty(gpuops_node *node, const char *const *names,
                              const char *const *formulas);

/* ---- stages.c ---- */

/* Against the fastest lanes, for rows of that many columns. */
double lu_lanes_cost(const struct matrices *matrices, const gpuops_stage *stage, int64_t columns);
/* Whether `tile` accepts some lanes that the device has room for. */
bool lu_fits_on_chip(const gpuops_node *node, const gpuops_target *target,
                     bool (*tile)(const gpuops_node *, gpuops_stage *));
/* Whether a lane of `lu_solve` keeps whole rows of the factors, at the price of unrolled code. */
bool lu_solves_in_registers(const struct matrices *matrices, const gpuops_target *target);
/* Columns that lu_eliminate.cl takes in one loop. */
int64_t lu_phase(const gpuops_node *node, int64_t width);
void lu_define_type(gpuops_node *node, gpuops_stage *stage);

/* ---- launches.c ---- */

/* A whole op's steps as they are being listed. */
struct listing {
    gpuops_node *node;
    gpuops_steps *steps;
    const struct matrices *matrices;
    const char *macros; /* For every kernel. */
    int64_t block;      /* The order of the blocks on the diagonal. */
    int64_t depth;      /* Of the slabs in which kernels read a factor. */
    int64_t strip;      /* The columns that a group solves. */
    int64_t count;      /* Matrices in the launches. */
};

/* c -= a b for each matrix. Strides are in elements. */
struct product {
    gpuops_argument a, b, c;
    int64_t a_stride, a_row_step, a_column_step;
    int64_t pitch, stride; /* Of b and c. */
    int64_t rows, columns, depth;
    bool by_library;
};

/* The block shrinks if the device has no room for it. */
struct listing lu_start_listing(gpuops_node *node, gpuops_steps *steps, int64_t block);
struct macro {
    const char *name;
    int64_t value;
};
/* "#define" lines for a list that ends with a NULL name. */
const char *lu_macros(const struct listing *listing, const struct macro *macros);
/* Fills in the size, the common macros, and the usual threads. */
void lu_launch(const struct listing *listing, gpuops_launch launch);
/* A launch of a kernel that includes lu_strip.cl, for arrays `pitch` wide. */
void lu_launch_strips(const struct listing *listing, int64_t pitch, gpuops_launch launch);
void lu_subtract_product(const struct listing *listing, const struct product *product);
/* Gives each matrix the row that the swaps bring to each position. */
void lu_find_order(const struct listing *listing, gpuops_argument pivots, int64_t stride,
                   int64_t step, gpuops_argument order);

/* ---- panels.c ---- */

/* Room for the largest `struct post_office` of lu_grid.cl. */
enum { OFFICE_BYTES = 16 + 2 * 128 * 68 * 8 };

/* How one launch of lu_panel.cl holds a panel. */
struct panel {
    int64_t groups, threads, lanes, held, width;
    bool tile_on_chip, spilled;
    bool cooperative;                  /* Else its groups, if more than one, are a cluster. */
    int64_t shared_bytes, spill_bytes; /* The second is for each matrix. */
    const char *macros;
};
struct panel lu_choose_panel(const struct listing *listing, int64_t height);

/* ---- The ops' callbacks that have files of their own. ---- */

gpuops_status lu_list_blocks(gpuops_node *node, gpuops_steps *steps);
gpuops_status lu_list_solve(gpuops_node *node, gpuops_steps *steps);
gpuops_status lu_prepare_factor(gpuops_node *node, size_t *scratch_bytes);
void lu_execute_factor(const gpuops_node *node, gpuops_rows *rows);
gpuops_status lu_prepare_solve(gpuops_node *node, size_t *scratch_bytes);
void lu_execute_solve(const gpuops_node *node, gpuops_rows *rows);

#endif
