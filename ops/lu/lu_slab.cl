/* Reads a factor of any strides in slabs of SLAB_ROWS x DEPTH, by way of registers, so that the
 * next slab can be on its way while one is used. Follows lu_number.cl; needs CONJUGATE. */

#define SLAB_HELD ((SLAB_ROWS * DEPTH + GROUP_THREADS - 1) / GROUP_THREADS)

struct factor {
    GLOBAL const VALUE *corner;
    i64 row_step, column_step;
    int rows, columns;
};

/* From (row, column) on. Beyond the factor's edges, it is `filler` times the identity. */
STAGE void fetch_slab(VALUE held[SLAB_HELD], struct factor factor, int row, int column, int filler)
{
    const int j = column + GROUP_THREAD % DEPTH;
    row += GROUP_THREAD / DEPTH;
    GLOBAL const VALUE *from = factor.corner + row * factor.row_step + j * factor.column_step;
    UNROLL
    for (int slot = 0; slot < SLAB_HELD; slot++) {
        const int down = slot * (GROUP_THREADS / DEPTH);
        held[slot] = OP(from_i32)(row + down == j ? filler : 0);
        if (row + down < factor.rows && j < factor.columns)
            held[slot] = from[down * factor.row_step];
    }
}

STAGE void put_slab(SHARED VALUE *slab, const VALUE held[SLAB_HELD])
{
    UNROLL
    for (int slot = 0; slot < SLAB_HELD; slot++) {
        const int row = slot * (GROUP_THREADS / DEPTH) + GROUP_THREAD / DEPTH;
        if (row < SLAB_ROWS)
            slab[row * PITCH + GROUP_THREAD % DEPTH] =
                CONJUGATE ? OP(conj)(held[slot]) : held[slot];
    }
}
