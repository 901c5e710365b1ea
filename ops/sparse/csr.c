/* CSR matrices at an op's ports: their shapes, their checks and what is said of their faults. */
#include "ops/sparse/sparse.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Offsets are i32, and the layout counts a few things besides entries. */
#define MOST_ENTRIES ((INT64_C(1) << 31) - (INT64_C(1) << 24))

struct sparse *sparse_describe(gpuops_node *node, int64_t rows, int64_t entries)
{
    struct sparse *sparse = node->services->allocate(node, sizeof *sparse);
    *sparse = (struct sparse){.rows = rows, .columns = rows, .entries = entries, .batch = 1};
    node->state = sparse;
    return sparse;
}

void sparse_set_array(gpuops_port *port, gpuops_dtype dtype, int64_t length)
{
    port->dtype = dtype;
    port->shape = (gpuops_shape){1, {length}};
    port->row_rank = 1;
    port->common = true;
}

void sparse_set_vectors(gpuops_port *port, gpuops_dtype dtype)
{
    port->dtype = dtype;
    port->row_axis = port->shape.rank - 1;
    port->row_rank = 1;
}

gpuops_status csr_infer(gpuops_node *node, bool has_values)
{
    static const char *const names[] = {"indptr", "indices", "values"};
    const gpuops_services *services = node->services;
    int64_t lengths[VALUES + 1] = {0};
    for (int part = INDPTR; part <= (has_values ? VALUES : INDICES); part++) {
        gpuops_port *port = &node->inputs[part];
        if (port->shape.rank != 1)
            return services->fail(node, "the matrix's %s has shape %s; it must have one axis",
                                  names[part], services->list_text(node, &port->shape));
        lengths[part] = port->shape.extents[0];
        if (lengths[part] > MOST_ENTRIES)
            return services->fail(node,
                                  "the matrix's %s has %" PRId64 " elements; the limit is %" PRId64,
                                  names[part], lengths[part], MOST_ENTRIES);
        sparse_set_array(port, part == VALUES ? port->dtype : GPUOPS_I32, lengths[part]);
    }
    if (!lengths[INDPTR])
        return services->fail(node, "the matrix's indptr is empty; n rows need n + 1 elements");
    if (has_values && lengths[VALUES] != lengths[INDICES])
        return services->fail(node,
                              "the matrix has %" PRId64 " indices but %" PRId64
                              " values; give one of each for every entry",
                              lengths[INDICES], lengths[VALUES]);
    sparse_describe(node, lengths[INDPTR] - 1, lengths[INDICES]);
    return GPUOPS_OK;
}

static void describe_solve(const struct sparse *sparse, int64_t place, char *text, size_t bytes)
{
    static const char *const causes[] = {
        [CONVERGED] = "failed",
        [OUT_OF_ITERATIONS] = "did not converge within max_iterations",
        [STALLED] = "stalled short of its tolerance, which this precision cannot reach",
        [INDEFINITE] = "showed that the matrix is not positive definite",
        [NOT_FINITE] = "has a right-hand side, a start or a result that is not finite",
    };
    snprintf(text, bytes,
             "system %" PRId64 " of %" PRId64
             " %s; take the \"status\" output to handle this yourself",
             place / OUTCOMES, sparse->batch, causes[place % OUTCOMES]);
}

void sparse_describe_failure(const gpuops_node *node, uint64_t failure, char *text, size_t bytes)
{
    static const char *const facts[] = {
        [FAULT_INDPTR_START] = "does not start at entry 0; indptr and indices count from 0",
        [FAULT_INDPTR_FALLS] = "ends before it begins; indptr must never fall",
        [FAULT_INDPTR_OVERRUNS] = "ends past the last entry; indptr must not exceed the length of "
                                  "indices",
        [FAULT_COLUMN] = "has a column index out of range",
        [FAULT_ONE_SIDED_EDGE] = "lists a neighbour that does not list it; store both triangles",
        [FAULT_NOT_FINITE] = "has a value that is not finite",
        [FAULT_DIAGONAL] = "has a diagonal that is missing, zero or negative, so the matrix is not "
                           "positive definite",
        [FAULT_UNSYMMETRIC] = "differs from its column, so the matrix is not symmetric; store both "
                              "triangles",
        [FAULT_SAME_COLOR] = "has a neighbour of its own colour; mend \"colors\", or leave it out",
    };
    const struct sparse *sparse = node->state;
    const uint64_t fault = failure >> FAULT_SHIFT;
    const int64_t place = (int64_t)(failure - (fault << FAULT_SHIFT));
    char range[64] = "";
    if (fault == FAULT_COLUMN)
        snprintf(range, sizeof range, "; it must be at least 0 and below %" PRId64,
                 sparse->columns);
    if (fault < FAULT_SOLVE)
        snprintf(text, bytes, "row %" PRId64 " of the matrix %s%s", place, facts[fault], range);
    else
        describe_solve(sparse, place, text, bytes);
}

gpuops_status sparse_lower_whole(gpuops_node *node, const gpuops_target *target)
{
    (void)target;
    return node->services->define_whole(node, ALL_PACKED);
}

void sparse_launch(gpuops_node *node, gpuops_steps *steps, int64_t threads, gpuops_launch launch)
{
    launch.size = sizeof launch;
    launch.threads = SPARSE_THREADS;
    launch.groups = divide_up(threads, SPARSE_THREADS);
    node->services->add_launch(steps, &launch);
}

const char *sparse_real_macro(gpuops_node *node)
{
    const struct sparse *sparse = node->state;
    return sparse->dtype == GPUOPS_F32 ? "#define REAL f32\n" : "#define REAL f64\n";
}

void csr_add_check(gpuops_node *node, gpuops_steps *steps, gpuops_argument fault,
                   const gpuops_argument *entry_rows)
{
    const struct sparse *sparse = node->state;
    const gpuops_argument indptr = steps->inputs[INDPTR].data;
    for (int clears = 1; clears >= 0; clears--)
        sparse_launch(
            node, steps, clears ? 1 : greater(sparse->entries, sparse->rows),
            (gpuops_launch){
                .source = "csr_check.cl",
                .function = "check_pattern",
                GPUOPS_ARGUMENTS(fault, entry_rows ? *entry_rows : indptr, indptr,
                                 steps->inputs[INDICES].data, gpuops_number(sparse->rows),
                                 gpuops_number(sparse->columns), gpuops_number(sparse->entries),
                                 gpuops_number(clears), gpuops_number(entry_rows != NULL))});
}

u64 csr_open(const gpuops_node *node, const gpuops_rows *rows, struct csr *matrix)
{
    const struct sparse *sparse = node->state;
    const i32 *indptr = rows->inputs[INDPTR], *indices = rows->inputs[INDICES];
    *matrix = (struct csr){(i32)sparse->rows, indptr, indices, rows->inputs[VALUES], sparse->dtype};
    u64 fault = NO_FAULT;
    for (i32 row = 0; row < matrix->rows; row++) {
        const u64 code = check_row_span(row, indptr[row], indptr[row + 1], sparse->entries);
        fault = code < fault ? code : fault;
    }
    const i32 used = fault == NO_FAULT && matrix->rows ? indptr[matrix->rows] : 0;
    u32 any_bad = 0;
#pragma omp simd reduction(| : any_bad)
    for (i32 at = 0; at < used; at++)
        any_bad |= (u32)indices[at] >= (u32)sparse->columns;
    for (i32 row = 0; any_bad && row < matrix->rows; row++)
        for (i32 at = indptr[row]; at < indptr[row + 1]; at++)
            if (indices[at] < 0 || indices[at] >= sparse->columns)
                return fault_code(FAULT_COLUMN, row);
    return fault;
}

static int by_item(const void *a, const void *b)
{
    return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

void sort_keyed_rows(u64 *items, i32 count)
{
    qsort(items, (size_t)count, sizeof *items, by_item);
}
