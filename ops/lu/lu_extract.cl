/* Writes the factors in each form that the node has bound. A group takes TILE_COLUMNS columns of as
 * many rows as it has warps; `reach` is the length of the longest output row. */
#include "lu_number.cl"

#define TILE_HEIGHT (GROUP_THREADS / 32)

STAGE void extract(GLOBAL const VALUE *work, i64 rows, i64 pitch, i64 columns, i64 reach,
                   GLOBAL const i64 *order, GLOBAL VALUE *lu, GLOBAL VALUE *l, GLOBAL VALUE *u,
                   GLOBAL VALUE *moved_l, GLOBAL VALUE *p, SHARED u8 *shared)
{
    const u32 across = (u32)((reach + TILE_COLUMNS - 1) / TILE_COLUMNS);
    const u32 down = (u32)((rows + TILE_HEIGHT - 1) / TILE_HEIGHT), group = (u32)GROUP_NUMBER;
    const i64 matrix = group / across / down, steps = LEAST(rows, columns);
    const int i = (int)(group / across % down) * TILE_HEIGHT + GROUP_THREAD / 32;
    const int first = (int)(group % across) * TILE_COLUMNS + GROUP_THREAD % 32;
    if (i >= rows)
        return;
    const i64 row = matrix * rows + i, origin = HAS_MOVED_L || HAS_P ? order[row] : 0;
    VALUE held[TILE_COLUMNS / 32];
    UNROLL
    for (int slot = 0; slot < TILE_COLUMNS / 32; slot++)
        held[slot] = work[row * pitch + LEAST(first + slot * 32, columns - 1)];
    UNROLL
    for (int slot = 0; slot < TILE_COLUMNS / 32; slot++) {
        const int j = first + slot * 32;
        if (HAS_LU && j < columns)
            lu[row * columns + j] = held[slot];
        if (HAS_L && j < steps)
            l[row * steps + j] = of_lower(held[slot], i, j);
        if (HAS_U && i < steps && j < columns)
            u[(matrix * steps + i) * columns + j] = of_upper(held[slot], i, j);
        if (HAS_MOVED_L && j < steps)
            moved_l[(matrix * rows + origin) * steps + j] = of_lower(held[slot], i, j);
        if (HAS_P && j < rows)
            p[row * rows + j] = OP(from_i32)(j == origin);
    }
}
