/* The ends of a large solve. The `sharing` problems of one matrix, each n x k, lie side by side in
 * `sides`, whose rows are `pitch` long. */
#include "lu_survey.cl"
#include "lu_verdict.cl"

/* A thread to each element of `sides`. Fills it from b, or with `outwards` empties it into x and
 * marks the problems whose solutions are not finite. The swaps apply if `permuted`. Also clears
 * the counters of lu_narrow.cl, four to a matrix. */
STAGE void move_sides(GLOBAL VALUE *sides, i64 count, i64 n, i64 pitch, i64 k, i64 sharing,
                      GLOBAL VALUE *tensor, GLOBAL const i64 *order, i64 permuted, i64 outwards,
                      GLOBAL i32 *doubts, GLOBAL u32 *counters, SHARED u8 *shared)
{
    const i64 element = (i64)GROUP_NUMBER * GROUP_THREADS + GROUP_THREAD;
    if (element >= count)
        return;
    if (element < count / n / pitch * 4)
        counters[element] = 0;
    const i64 row = element / pitch, column = element % pitch;
    if (column >= k * sharing) {
        sides[element] = OP(from_i32)(0);
        return;
    }
    const i64 problem = row / n * sharing + column / k;
    GLOBAL VALUE *own = tensor + (problem * n + (permuted ? order[row] : row % n)) * k + column % k;
    if (outwards)
        *own = sides[element];
    else
        sides[element] = *own;
    if (outwards ? !is_finite(sides[element]) : row % n == 0 && column % k == 0)
        doubts[problem] = (i32)outwards;
}

STAGE bool all_finite(GLOBAL const VALUE *matrix, i64 row_step, i64 column_step, i64 rows,
                      i64 columns)
{
    bool finite = true;
    for (i64 i = GROUP_THREAD; finite && i < rows * columns; i += GROUP_THREADS)
        finite = is_finite(matrix[i / columns * row_step + i % columns * column_step]);
    return finite;
}

/* A group to a problem. */
STAGE void judge(GLOBAL const VALUE *lu, i64 row_step, i64 column_step, GLOBAL const i64 *pivots,
                 i64 pivot_step, GLOBAL const VALUE *b, GLOBAL VALUE *x, i64 order, i64 k,
                 i64 sharing, GLOBAL const i32 *doubts, GLOBAL i64 *info, GLOBAL u64 *status,
                 SHARED u8 *shared)
{
    const i64 problem = GROUP_NUMBER;
    const int n = (int)order;
    lu += FACTOR_OFFSET(problem / sharing);
    pivots += PIVOTS_OFFSET(problem / sharing);
    int fault = n + first_zero(lu, row_step + column_step, n, shared);
    /* -1 says that some input is not finite, which excuses the solution. */
    const bool excused = fault == 2 * n && doubts[problem] &&
                         !(all_finite(b + problem * n * k, k, 1, n, k) &&
                           all_finite(lu, row_step, column_step, n, n));
    if (least_in_group(-(int)excused, shared) || (fault == 2 * n && !doubts[problem]))
        fault = NO_FAULT(n);
    for (int i = GROUP_THREAD; i < n; i += GROUP_THREADS)
        if (pivots[i * pivot_step] < 0 || pivots[i * pivot_step] >= n)
            fault = LEAST(fault, i);
    fault = least_in_group(fault, shared);
    for (i64 i = GROUP_THREAD; fault != NO_FAULT(n) && i < n * k; i += GROUP_THREADS)
        x[problem * n * k + i] = not_a_number();
    if (GROUP_THREAD == 0 && !REPORTS)
        info[problem] = info_of(fault, n);
    if (GROUP_THREAD == 0)
        report(status, problem, fault, n);
}
