/* `lu_solve` on the host. BLAS sees row-major matrices transposed, so trsm solves from the right.
 */
#include "ops/host/lapack.h"
#include "ops/lu/host.h"

#include <string.h>

typedef void trsm(const char *side, const char *triangle, const char *transposition,
                  const char *diagonal, const int *m, const int *n, const void *alpha,
                  const void *a, const int *lda, void *b, const int *ldb);

struct system {
    const struct matrices *all;
    const char *lu, *b;
    const int64_t *pivots;
    char *x, *spare_row;
    size_t row_bytes;
};

gpuops_status lu_prepare_solve(gpuops_node *node, size_t *scratch_bytes)
{
    struct matrices *all = node->state;
    if (all->columns > INT32_MAX)
        return node->services->fail(node, "BLAS takes fewer than 2^31 right-hand sides; split b");
    const int64_t rows = node->outputs[SOLVE_X].bound ? 1 : 1 + all->rows;
    *scratch_bytes = (size_t)(rows * all->columns * all->type->bytes);
    return lapack_find(node, all->dtype, "trsm", &all->routine);
}

static void swap_rows(const struct system *system, bool backwards)
{
    const int64_t n = system->all->rows;
    for (int64_t i = 0; i < n; i++) {
        const int64_t k = backwards ? n - 1 - i : i;
        char *row = system->x + k * system->row_bytes,
             *other = system->x + system->pivots[k] * system->row_bytes;
        memcpy(system->spare_row, row, system->row_bytes);
        memmove(row, other, system->row_bytes);
        memcpy(other, system->spare_row, system->row_bytes);
    }
}

static void substitute(const struct system *system, bool with_l)
{
    static const float narrow_one[] = {1, 0};
    static const double wide_one[] = {1, 0};
    const struct matrices *all = system->all;
    const int n = (int)all->rows, k = (int)all->columns;
    ((trsm *)all->routine)("R", with_l ? "U" : "L",
                           all->conjugated   ? "C"
                           : all->transposed ? "T"
                                             : "N",
                           with_l ? "U" : "N", &k, &n,
                           all->type->real_type == GPUOPS_F32 ? (const void *)narrow_one : wide_one,
                           system->lu, &n, system->x, &k);
}

static bool all_finite(const gpuops_dtype_info *type, const void *values, int64_t count)
{
    for (int64_t i = 0; i < count * parts_in_value(type); i++)
        if (!isfinite(get_part(type, values, i)))
            return false;
    return true;
}

/* Gives a fault, as in lu_verdict.cl, or -1. */
static int64_t solve(const struct system *system)
{
    const struct matrices *all = system->all;
    const int64_t n = all->rows, count = n * all->columns;
    for (int64_t i = 0; i < n; i++)
        if (system->pivots[i] < 0 || system->pivots[i] >= n)
            return i;
    for (int64_t i = 0; i < n; i++) {
        const char *pivot = system->lu + i * (n + 1) * all->type->bytes;
        if (get_part(all->type, pivot, 0) == 0 &&
            get_part(all->type, pivot, parts_in_value(all->type) - 1) == 0)
            return n + i;
    }
    memcpy(system->x, system->b, n * system->row_bytes);
    if (!all->transposed)
        swap_rows(system, false);
    substitute(system, !all->transposed);
    substitute(system, all->transposed);
    if (all->transposed)
        swap_rows(system, true);
    const bool excused = all_finite(all->type, system->x, count) ||
                         !all_finite(all->type, system->b, count) ||
                         !all_finite(all->type, system->lu, n * n);
    return excused ? -1 : 2 * n;
}

static int64_t solve_problem(const struct matrices *all, const gpuops_rows *rows, int64_t problem)
{
    const int64_t n = all->rows;
    const size_t row_bytes = (size_t)(all->columns * all->type->bytes);
    char *scratch = rows->scratch, *x = rows->outputs[SOLVE_X];
    const struct system system = {all,
                                  (const char *)rows->inputs[SOLVE_LU] +
                                      problem * n * n * all->type->bytes,
                                  (const char *)rows->inputs[SOLVE_B] + problem * n * row_bytes,
                                  (const int64_t *)rows->inputs[SOLVE_PIVOTS] + problem * n,
                                  x ? x + problem * n * row_bytes : scratch + row_bytes,
                                  scratch,
                                  row_bytes};
    const int64_t fault = solve(&system);
    for (int64_t i = 0; fault >= 0 && i < n * all->columns * parts_in_value(all->type); i++)
        set_part(all->type, system.x, i, NAN);
    return fault;
}

void lu_execute_solve(const gpuops_node *node, gpuops_rows *rows)
{
    const struct matrices *all = node->state;
    const int64_t n = all->rows;
    int64_t *info = rows->outputs[SOLVE_INFO];
    for (int64_t problem = rows->count - 1; problem >= 0; problem--) {
        const int64_t fault = n && all->columns ? solve_problem(all, rows, problem) : -1;
        if (info)
            info[problem] = fault < n ? -1 - fault : lesser(fault - n + 1, n);
        else if (fault >= 0)
            rows->failure = (uint64_t)((rows->first + problem) * (2 * n + 1) + fault);
    }
}
