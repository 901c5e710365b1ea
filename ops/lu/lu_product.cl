/* What a group does with a slab of DEPTH columns of a factor. Follows lu_number.cl; needs A_SPACE,
 * C_SPACE, TILE_ROWS (of a thread) and QUAD_LANES (adjacent threads along a row: 1 to 8). */

#define ROW_LANES (32 / QUAD_LANES)

/* Solves one column x, whose values are `step` apart, with the lower triangle of `l`. */
STAGE void substitute(SHARED VALUE *x, int step, SHARED const VALUE *l, int pitch, bool unit)
{
    VALUE held[DEPTH];
    UNROLL
    for (int i = 0; i < DEPTH; i++)
        held[i] = x[i * step];
    UNROLL
    for (int j = 0; j < DEPTH; j += 4) {
        UNROLL
        for (int i = 0; i < DEPTH; i++) {
            if (i < j)
                continue;
            const QUAD quad = QUAD_AT(SHARED const, l + i * pitch + j);
            UNROLL
            for (int part = 0; part < 4; part++)
                if (j + part < i)
                    held[i] = minus_product(held[i], quad.x[part], held[j + part]);
                else if (j + part == i && !unit)
                    held[i] = divided(held[i], quad.x[part]);
        }
    }
    UNROLL
    for (int i = 0; i < DEPTH; i++)
        x[i * step] = held[i];
}

STAGE void subtract_from_tile(QUAD c[TILE_ROWS], A_SPACE const VALUE *const a[TILE_ROWS],
                              SHARED const VALUE *b, int b_pitch)
{
    _Pragma("unroll 2") for (int k = 0; k < DEPTH; k += 4)
    {
        QUAD above[4];
        UNROLL
        for (int part = 0; part < 4; part++)
            above[part] = QUAD_AT(SHARED const, b + (k + part) * b_pitch);
        UNROLL
        for (int i = 0; i < TILE_ROWS; i++) {
            const QUAD left = QUAD_AT(A_SPACE const, a[i] + COLUMN_AT(k));
            UNROLL
            for (int term = 0; term < 16; term++)
                c[i].x[term % 4] =
                    minus_product(c[i].x[term % 4], left.x[term / 4], above[term / 4].x[term % 4]);
        }
    }
}

/* c -= a b, where c has `rows` and a multiple of 4 `columns`. Each 32 threads take a tile. */
STAGE void subtract_product(C_SPACE VALUE *c, i64 c_pitch, A_SPACE const VALUE *a, int a_pitch,
                            SHARED const VALUE *b, int b_pitch, int rows, int columns)
{
    /* Shared memory serves twice as many lanes at once if they want the same quads in pairs. */
    const int lane = GROUP_THREAD % 32;
    const int across = (columns + 4 * QUAD_LANES - 1) / (4 * QUAD_LANES);
    const int down = (rows + ROW_LANES * TILE_ROWS - 1) / (ROW_LANES * TILE_ROWS);
    for (int tile = GROUP_THREAD / 32; tile < across * down; tile += GROUP_THREADS / 32) {
        const int row =
            tile / across * ROW_LANES * TILE_ROWS + lane / (2 * QUAD_LANES) * 2 + lane % 2;
        const int column = (tile % across * QUAD_LANES + lane / 2 % QUAD_LANES) * 4;
        if (column >= columns)
            continue;
        QUAD held[TILE_ROWS], sums[TILE_ROWS];
        A_SPACE const VALUE *left[TILE_ROWS];
        UNROLL
        for (int i = 0; i < TILE_ROWS; i++) {
            const QUAD zeros = {0};
            const int own = row + i * ROW_LANES;
            held[i] = sums[i] = zeros;
            if (own < rows)
                held[i] = QUAD_AT(C_SPACE, c + own * c_pitch + COLUMN_AT(column));
            left[i] = a + LEAST(own, rows - 1) * a_pitch;
        }
        subtract_from_tile(sums, left, b + column, b_pitch);
        UNROLL
        for (int i = 0; i < TILE_ROWS; i++) {
            UNROLL
            for (int part = 0; part < 4; part++)
                held[i].x[part] = OP(add)(held[i].x[part], sums[i].x[part]);
            if (row + i * ROW_LANES < rows)
                QUAD_AT(C_SPACE, c + (row + i * ROW_LANES) * c_pitch + COLUMN_AT(column)) = held[i];
        }
    }
}
