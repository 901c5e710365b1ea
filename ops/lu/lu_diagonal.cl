/* Solves `size` rows of the right-hand sides with a block on the diagonal of the factors. Negative
 * steps make an upper triangle a lower one. */
#include "lu_strip.cl"

STAGE void solve_diagonal(GLOBAL const VALUE *corner, i64 row_step, i64 column_step, i64 size,
                          i64 unit, GLOBAL VALUE *sides, i64 step, i64 pitch, i64 stride,
                          SHARED u8 *shared)
{
    const u32 strips = (u32)((pitch + STRIP - 1) / STRIP);
    const i64 matrix = GROUP_NUMBER / strips;
    const i64 column = (i64)(GROUP_NUMBER % strips) * STRIP + STRIP_COLUMN;
    const int rows = column < pitch ? (int)size : 0;
    GLOBAL VALUE *own = sides + matrix * stride + column;
    QUAD held[STRIP_HELD];
    UNROLL
    for (int slot = 0; slot < STRIP_HELD; slot++) {
        const QUAD zeros = {0};
        held[slot] = zeros;
        if (STRIP_ROW(slot) < rows)
            held[slot] = QUAD_AT(GLOBAL, own + STRIP_ROW(slot) * step);
    }
    const struct factor l = {corner + FACTOR_OFFSET(matrix), row_step, column_step, (int)size,
                             (int)size};
    solve_strip(held, l, unit != 0, shared);
    store_strip(own, step, held, rows);
}
