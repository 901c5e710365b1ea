/* Makes the row swaps of a panel that lu_panel.cl has factored, in every column of the matrix, and
 * finishes the rows of U to its right. */
#include "lu_strip.cl"

STAGE void swap_and_solve(GLOBAL VALUE *work, i64 all_rows, i64 pitch, i64 all_steps, i64 origin,
                          GLOBAL const VALUE *top, GLOBAL const i32 *moves, SHARED u8 *shared)
{
    const u32 strips = (u32)((pitch + STRIP - 1) / STRIP);
    const i64 matrix = GROUP_NUMBER / strips;
    /* Those on the right take longest, so they start first. */
    const i64 strip = (i64)(strips - 1 - GROUP_NUMBER % strips) * STRIP,
              column = strip + STRIP_COLUMN;
    const int steps = (int)LEAST(all_steps - origin, BLOCK), rows = column < pitch ? steps : 0;
    const bool right = strip >= origin + BLOCK, inside = strip >= origin && !right;
    GLOBAL VALUE *own = work + (matrix * all_rows + origin) * pitch + column;
    top += matrix * BLOCK * BLOCK;
    moves += matrix * 2 * BLOCK;

    QUAD rising[STRIP_HELD], sinking[STRIP_HELD];
    int sources[STRIP_HELD], targets[STRIP_HELD];
    UNROLL
    for (int slot = 0; slot < STRIP_HELD; slot++) {
        sources[slot] = moves[LEAST(STRIP_ROW(slot), steps - 1)];
        targets[slot] = STRIP_ROW(slot) < rows ? moves[BLOCK + STRIP_ROW(slot)] : 0;
    }
    UNROLL
    for (int slot = 0; slot < STRIP_HELD; slot++) {
        const QUAD zeros = {0};
        const int row = STRIP_ROW(slot);
        rising[slot] = sinking[slot] = zeros;
        if (row < rows)
            rising[slot] = QUAD_AT(GLOBAL const, inside ? top + row *BLOCK + (column - origin)
                                                        : own + sources[slot] * pitch);
        if (targets[slot] >= steps)
            sinking[slot] = QUAD_AT(GLOBAL, own + row * pitch);
    }
    MEMORY_BARRIER();
    UNROLL
    for (int slot = 0; slot < STRIP_HELD; slot++)
        if (targets[slot] >= steps)
            QUAD_AT(GLOBAL, own + targets[slot] * pitch) = sinking[slot];
    const struct factor l = {top, BLOCK, 1, right ? steps : 0, steps};
    solve_strip(rising, l, true, shared);
    store_strip(own, pitch, rising, rows);
}
