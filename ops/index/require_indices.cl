/* Reports a row whose `x`, one more than the position of its first bad index, is not 0. */
#include "failure.cl"
#include "tile.cl"

STAGE void NAME(require_indices)(const X_TYPE *x, Y_TYPE *y, i64 count, GLOBAL u64 *status,
                                 struct tile tile)
{
    y[0] = x[0] != 0;
    if (y[0] && tile.lane == 0 && tile.active)
        report_failure(status, (u64)(tile.row * count + x[0] - 1));
}
