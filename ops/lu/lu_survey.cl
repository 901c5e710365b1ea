/* Passes over the pivots and the diagonal of factors in memory. */
#include "lu_number.cl"

/* The least of the group's values. Collective. */
STAGE int least_in_group(int own, SHARED u8 *shared)
{
    SHARED int *values = (SHARED int *)shared;
    GROUP_BARRIER();
    values[GROUP_THREAD] = own;
    GROUP_BARRIER();
    for (int i = 0; i < GROUP_THREADS; i++)
        own = LEAST(own, values[i]);
    return own;
}

/* The row of the first zero on the diagonal, or `count`. Collective. */
STAGE int first_zero(GLOBAL const VALUE *diagonal, i64 step, int count, SHARED u8 *shared)
{
    int found = count;
    for (int i = GROUP_THREAD; i < count; i += GROUP_THREADS)
        found = size_of(diagonal[i * step]) == 0 ? LEAST(found, i) : found;
    return least_in_group(found, shared);
}

/* A group to a matrix. */
STAGE void find_info(GLOBAL const VALUE *work, i64 rows, i64 pitch, i64 steps, GLOBAL i64 *info,
                     SHARED u8 *shared)
{
    const int row = first_zero(work + GROUP_NUMBER * rows * pitch, pitch + 1, (int)steps, shared);
    if (GROUP_THREAD == 0)
        info[GROUP_NUMBER] = row < steps ? row + 1 : 0;
}

/* Finds the row that the swaps bring to each position, with a thread to each. Pivots that are out
 * of range swap nothing. */
STAGE void find_order(GLOBAL const i64 *pivots, i64 stride, i64 step, i64 steps, i64 rows,
                      GLOBAL i64 *order, SHARED u8 *shared)
{
    SHARED int *others = (SHARED int *)shared;
    const u32 groups = (u32)((rows + GROUP_THREADS - 1) / GROUP_THREADS);
    const i64 matrix = GROUP_NUMBER / groups;
    const int position = (int)(GROUP_NUMBER % groups) * GROUP_THREADS + GROUP_THREAD;
    pivots += matrix * stride + PIVOTS_OFFSET(matrix);
    int row = position;
    for (int first = (int)(steps - 1) / GROUP_THREADS * GROUP_THREADS; first >= 0;
         first -= GROUP_THREADS) {
        const int k = first + GROUP_THREAD;
        const i64 other = k < steps ? pivots[k * step] : k;
        others[GROUP_THREAD] = other >= 0 && other < rows ? (int)other : k;
        GROUP_BARRIER();
        _Pragma("unroll 16") for (int i = GROUP_THREADS - 1; i >= 0; i--) row =
            before_swap(row, first + i, others[i]);
        GROUP_BARRIER();
    }
    if (position < rows)
        order[matrix * rows + position] = row;
}
