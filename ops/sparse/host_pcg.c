/* pcg_mcgs on the host: the textbook iteration, all in f64. Only what it returns, and judges, is
 * rounded to the node's type. */
#include "ops/sparse/sparse.h"

#include <float.h>
#include <string.h>

enum { DIAGONAL, B, X, BEST, R, Z, P, HOST_VECTORS };

struct solver {
    const struct sparse *sparse;
    struct csr a;
    u64 *order; /* Rows in the low halves, by colour. */
    double *vectors[HOST_VECTORS];
    int exponent; /* b and x are scaled by 2 to this. */
    double b_norm, target;
};

struct result {
    enum outcome outcome;
    int64_t iterations;
    double residual;
};

gpuops_status pcg_prepare(gpuops_node *node, size_t *scratch_bytes)
{
    const struct sparse *sparse = node->state;
    *scratch_bytes = (size_t)sparse->rows * (sizeof(u64) + HOST_VECTORS * sizeof(double));
    return GPUOPS_OK;
}

static double rounded(const struct solver *solver, double value)
{
    return solver->a.dtype == GPUOPS_F32 ? (float)value : value;
}

static u64 least_fault(u64 fault, bool found, enum fault kind, i32 row)
{
    return found && fault_code(kind, row) < fault ? fault_code(kind, row) : fault;
}

/* Also fills in the diagonal. */
static u64 check_rows(const struct solver *solver, const i32 *colors)
{
    const struct csr *a = &solver->a;
    u64 fault = NO_FAULT;
    for (i32 row = 0; row < a->rows; row++) {
        double sum = 0;
        for (i32 at = a->indptr[row]; at < a->indptr[row + 1]; at++) {
            const double value = real_at(a->values, a->dtype, at);
            const i32 column = a->indices[at];
            sum += column == row ? value : 0;
            fault = least_fault(fault, !isfinite(value), FAULT_NOT_FINITE, row);
            fault = least_fault(fault, column != row && colors[column] == colors[row] && value != 0,
                                FAULT_SAME_COLOR, row);
        }
        solver->vectors[DIAGONAL][row] = sum;
        fault = least_fault(fault, !isfinite(rounded(solver, sum)), FAULT_NOT_FINITE, row);
        fault = least_fault(fault, !(sum > 0), FAULT_DIAGONAL, row);
    }
    return fault;
}

static u64 check_values(const struct solver *solver, const i32 *colors)
{
    const struct csr *a = &solver->a;
    u64 fault = check_rows(solver, colors), *sums = solver->order;
    double *scales = solver->vectors[Z];
    for (i32 row = 0; row < a->rows; row++) {
        scales[row] = 1 / sqrt(solver->vectors[DIAGONAL][row]);
        sums[row] = 0;
    }
    for (i32 row = 0; row < a->rows; row++)
        for (i32 at = a->indptr[row]; at < a->indptr[row + 1]; at++) {
            const i32 column = a->indices[at];
            const double scaled = real_at(a->values, a->dtype, at) * (scales[row] * scales[column]);
            if (column != row)
                sums[row < column ? row : column] += symmetry_term(row, column, scaled);
        }
    for (i32 row = 0; row < a->rows; row++)
        fault = least_fault(fault, !terms_cancel(sums[row]), FAULT_UNSYMMETRIC, row);
    return fault;
}

static double dot(const struct solver *solver, int u, int v)
{
    double sum = 0;
    for (i32 i = 0; i < solver->a.rows; i++)
        sum += solver->vectors[u][i] * solver->vectors[v][i];
    return sum;
}

/* One symmetric Gauss-Seidel cycle on A z = r, from zero. */
static void precondition(const struct solver *solver)
{
    const i32 n = solver->a.rows;
    double *const *v = solver->vectors;
    memset(v[Z], 0, (size_t)n * sizeof(double));
    for (i64 step = 0; step < 2 * (i64)n; step++) {
        const i32 row = (i32)(u32)solver->order[step < n ? step : 2 * (i64)n - 1 - step];
        v[Z][row] += (v[R][row] - row_times(&solver->a, row, v[Z], GPUOPS_F64)) / v[DIAGONAL][row];
    }
}

/* Iterates from x and its residual r until the recurrence reaches `aim`, or something stops it. */
static void iterate(const struct solver *solver, double aim, struct result *result)
{
    double *const *v = solver->vectors;
    double rho = INFINITY;
    memset(v[P], 0, (size_t)solver->a.rows * sizeof(double));
    do {
        precondition(solver);
        const double next_rho = dot(solver, R, Z), beta = next_rho / rho;
        rho = next_rho;
        for (i32 i = 0; i < solver->a.rows; i++)
            v[P][i] = v[Z][i] + beta * v[P][i];
        for (i32 i = 0; i < solver->a.rows; i++)
            v[Z][i] = row_times(&solver->a, i, v[P], GPUOPS_F64);
        const double curvature = dot(solver, P, Z), alpha = rho / curvature;
        if (!(curvature > 0) || !isfinite(alpha)) {
            result->outcome = curvature < -16 * DBL_EPSILON * rho ? INDEFINITE : STALLED;
            return;
        }
        for (i32 i = 0; i < solver->a.rows; i++) {
            v[X][i] += alpha * v[P][i];
            v[R][i] -= alpha * v[Z][i];
        }
    } while (++result->iterations < solver->sparse->max_iterations &&
             sqrt(dot(solver, R, R)) > aim);
}

/* Rounds x as it will be returned, and leaves its residual in r. */
static double true_residual(const struct solver *solver)
{
    double *const *v = solver->vectors;
    for (i32 i = 0; i < solver->a.rows; i++)
        v[X][i] = ldexp(rounded(solver, ldexp(v[X][i], -solver->exponent)), solver->exponent);
    for (i32 i = 0; i < solver->a.rows; i++)
        v[R][i] = v[B][i] - row_times(&solver->a, i, v[X], GPUOPS_F64);
    return sqrt(dot(solver, R, R));
}

static bool is_as_good_as_the_type_allows(const struct solver *solver, double residual)
{
    const struct csr *a = &solver->a;
    double *const *v = solver->vectors;
    for (i32 row = 0; row < a->rows; row++) {
        v[Z][row] = fabs(v[B][row]);
        for (i32 at = a->indptr[row]; at < a->indptr[row + 1]; at++)
            v[Z][row] += fabs(real_at(a->values, a->dtype, at) * v[X][a->indices[at]]);
    }
    const double epsilon = a->dtype == GPUOPS_F32 ? FLT_EPSILON : DBL_EPSILON;
    return residual <= fmin(epsilon * sqrt(dot(solver, Z, Z)), 0.1 * solver->b_norm);
}

/* Restarts for as long as that halves the true residual. */
static struct result converge(const struct solver *solver)
{
    const size_t bytes = (size_t)solver->a.rows * sizeof(double);
    struct result result = {CONVERGED, 0, true_residual(solver)};
    double aim = fmax(solver->target, DBL_EPSILON * result.residual);
    for (bool restarted = false; !(result.residual <= solver->target); restarted = true) {
        if (result.outcome == CONVERGED && result.iterations >= solver->sparse->max_iterations)
            result.outcome = OUT_OF_ITERATIONS;
        if (result.outcome != CONVERGED)
            return result;
        const double before = result.residual;
        memcpy(solver->vectors[BEST], solver->vectors[X], bytes);
        iterate(solver, aim, &result);
        result.residual = true_residual(solver);
        const bool cut_short = result.iterations >= solver->sparse->max_iterations;
        if (result.outcome == CONVERGED && !cut_short && !(result.residual <= before / 2) &&
            (restarted || !isfinite(result.residual)))
            result.outcome = STALLED;
        if (!(result.residual <= before) && (restarted || result.outcome != CONVERGED)) {
            memcpy(solver->vectors[X], solver->vectors[BEST], bytes);
            result.residual = before;
        }
        aim = fmax(fmin(solver->target, result.residual / 10), result.residual / 100);
    }
    result.outcome = CONVERGED;
    return result;
}

/* Leaves the scaled solution in x, and gives the residual relative to b. */
static struct result solve(struct solver *solver, const gpuops_rows *rows, int64_t first)
{
    const struct sparse *sparse = solver->sparse;
    double *const *v = solver->vectors;
    double most_b = 0, most_diagonal = 0;
    for (i32 i = 0; i < solver->a.rows; i++) {
        v[B][i] = real_at(rows->inputs[PCG_B], sparse->dtype, first + i);
        v[X][i] = 0;
        most_b = fmax(most_b, isnan(v[B][i]) ? INFINITY : fabs(v[B][i]));
        most_diagonal = fmax(most_diagonal, v[DIAGONAL][i]);
    }
    if (most_b == 0 || !isfinite(most_b))
        return (struct result){most_b == 0 ? CONVERGED : NOT_FINITE, 0, 0};
    solver->exponent = ilogb(most_diagonal) / 2 - ilogb(most_b);
    for (i32 i = 0; i < solver->a.rows; i++) {
        v[B][i] = ldexp(v[B][i], solver->exponent);
        if (rows->inputs[PCG_X0])
            v[X][i] =
                ldexp(real_at(rows->inputs[PCG_X0], sparse->dtype, first + i), solver->exponent);
    }
    solver->b_norm = sqrt(dot(solver, B, B));
    solver->target = fmax(sparse->rtol * solver->b_norm, ldexp(sparse->atol, solver->exponent));
    struct result result = converge(solver);
    if (result.outcome == STALLED && !(sparse->flags & HAS_RTOL) &&
        is_as_good_as_the_type_allows(solver, result.residual))
        result.outcome = CONVERGED;
    if (!isfinite(result.residual) || !isfinite(solver->b_norm))
        result.outcome = NOT_FINITE;
    result.residual /= solver->b_norm;
    return result;
}

static void deliver(const struct solver *solver, gpuops_rows *rows, int64_t problem,
                    struct result result, u64 fault)
{
    const bool takes_status = rows->outputs[PCG_STATUS], failed = result.outcome != CONVERGED;
    const bool spoiled =
        fault != NO_FAULT || result.outcome == NOT_FINITE || (failed && !takes_status);
    const gpuops_dtype dtype = solver->a.dtype;
    for (i32 i = 0; i < solver->a.rows; i++)
        set_real(rows->outputs[PCG_X], dtype, problem * solver->a.rows + i,
                 spoiled ? NAN : ldexp(solver->vectors[X][i], -solver->exponent));
    if (takes_status)
        ((i64 *)rows->outputs[PCG_STATUS])[problem] =
            result.outcome == NOT_FINITE ? STALLED : result.outcome;
    if (rows->outputs[PCG_ITERATIONS])
        ((i64 *)rows->outputs[PCG_ITERATIONS])[problem] = spoiled ? 0 : result.iterations;
    if (rows->outputs[PCG_RESIDUAL])
        set_real(rows->outputs[PCG_RESIDUAL], dtype, problem, spoiled ? NAN : result.residual);
    if (fault == NO_FAULT)
        fault = fault_code(FAULT_SOLVE, (rows->first + problem) * OUTCOMES + result.outcome);
    if (failed && fault_fails_run(fault, takes_status) && fault < rows->failure)
        rows->failure = fault;
}

void pcg_execute(const gpuops_node *node, gpuops_rows *rows)
{
    const i32 *colors = rows->inputs[PCG_COLORS];
    struct solver solver = {.sparse = node->state, .order = rows->scratch};
    u64 fault = csr_open(node, rows, &solver.a);
    const i32 n = solver.a.rows;
    for (int i = 0; i < HOST_VECTORS; i++)
        solver.vectors[i] = (double *)(solver.order + n) + (i64)i * n;
    if (fault == NO_FAULT)
        fault = check_values(&solver, colors);
    for (i32 row = 0; row < n; row++)
        solver.order[row] = (u64)((i64)colors[row] - INT32_MIN) << 32 | (u32)row;
    sort_keyed_rows(solver.order, n);
    for (int64_t problem = 0; problem < rows->count; problem++)
        deliver(&solver, rows, problem,
                fault == NO_FAULT ? solve(&solver, rows, problem * n)
                                  : (struct result){.outcome = INDEFINITE},
                fault);
}
