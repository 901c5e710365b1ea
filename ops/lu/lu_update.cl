/* c -= a b, with a group to each SLAB_ROWS x STRIP of c. `a` has any strides, and the one for a
 * matrix of the batch is at FACTOR_OFFSET(matrix); b and c are rows of one aligned array. */
#include "lu_number.cl"

#define A_SPACE SHARED
#define C_SPACE GLOBAL
#define QUAD_LANES 8
#include "lu_product.cl"
#include "lu_slab.cl"

STAGE void update(GLOBAL const VALUE *a, i64 a_stride, i64 row_step, i64 column_step,
                  GLOBAL const VALUE *b, GLOBAL VALUE *c, i64 pitch, i64 stride, i64 rows,
                  i64 columns, i64 depth, SHARED u8 *shared)
{
    SHARED VALUE *above = (SHARED VALUE *)shared, *slab = above + DEPTH * STRIP;
    const u32 across = (u32)((columns + STRIP - 1) / STRIP);
    const u32 down = (u32)((rows + SLAB_ROWS - 1) / SLAB_ROWS), group = (u32)GROUP_NUMBER;
    const i64 matrix = group / across / down, column = (i64)(group % across) * STRIP;
    const int row = (int)(group / across % down) * SLAB_ROWS;
    const int width = (int)LEAST(columns - column, STRIP),
              height = (int)LEAST(rows - row, SLAB_ROWS);
    const struct factor factor = {a + matrix * a_stride + FACTOR_OFFSET(matrix), row_step,
                                  column_step, row + height, (int)depth};
    b += matrix * stride + column;
    c += matrix * stride + row * pitch + column;
    for (int first = 0; first < depth; first += DEPTH) {
        VALUE coming[SLAB_HELD];
        fetch_slab(coming, factor, row, first, 0);
        UNROLL
        for (int start = 0; start < DEPTH * STRIP; start += 4 * GROUP_THREADS) {
            const int item = start + 4 * GROUP_THREAD, k = first + item / STRIP;
            QUAD quad = {0};
            if (item < DEPTH * STRIP && k < depth && item % STRIP < width)
                quad = QUAD_AT(GLOBAL const, b + k * pitch + item % STRIP);
            if (item < DEPTH * STRIP)
                QUAD_AT(SHARED, above + item) = quad;
        }
        put_slab(slab, coming);
        GROUP_BARRIER();
        subtract_product(c, pitch, slab, PITCH, above, STRIP, height, width);
        GROUP_BARRIER();
    }
}
