/* Triangular solves of up to BLOCK rows, with a group to each strip of STRIP columns. */
#include "lu_number.cl"

#define A_SPACE SHARED
#define C_SPACE SHARED
#define QUAD_LANES (STRIP / 4)
#define SLAB_ROWS BLOCK
#include "lu_product.cl"
#include "lu_slab.cl"

/* A thread's share of a strip: quad `slot` is in row STRIP_ROW(slot), at STRIP_COLUMN. */
#define STRIP_HELD ((BLOCK * QUAD_LANES + GROUP_THREADS - 1) / GROUP_THREADS)
#define STRIP_ROW(slot) ((slot) * (GROUP_THREADS / QUAD_LANES) + GROUP_THREAD / QUAD_LANES)
#define STRIP_COLUMN (GROUP_THREAD % QUAD_LANES * 4)

/* Solves `held` with the lower triangle of `l`. Collective. */
STAGE void solve_strip(QUAD held[STRIP_HELD], struct factor l, bool unit, SHARED u8 *shared)
{
    SHARED VALUE *x = (SHARED VALUE *)shared, *slab = x + BLOCK * STRIP;
    VALUE coming[SLAB_HELD];
    fetch_slab(coming, l, 0, 0, 1);
    UNROLL
    for (int slot = 0; slot < STRIP_HELD; slot++)
        if (STRIP_ROW(slot) < BLOCK)
            QUAD_AT(SHARED, x + STRIP_ROW(slot) * STRIP + STRIP_COLUMN) = held[slot];
    for (int first = 0; first < l.rows; first += DEPTH) {
        const int next = first + DEPTH;
        put_slab(slab, coming);
        GROUP_BARRIER();
        fetch_slab(coming, l, next, next, 1);
        if (GROUP_THREAD < STRIP)
            substitute(x + first * STRIP + GROUP_THREAD, STRIP, slab, PITCH, unit);
        GROUP_BARRIER();
        subtract_product(x + next * STRIP, STRIP, slab + DEPTH * PITCH, PITCH, x + first * STRIP,
                         STRIP, GREATEST(l.rows - next, 0), STRIP);
        GROUP_BARRIER();
    }
    UNROLL
    for (int slot = 0; slot < STRIP_HELD; slot++)
        if (STRIP_ROW(slot) < BLOCK)
            held[slot] = QUAD_AT(SHARED, x + STRIP_ROW(slot) * STRIP + STRIP_COLUMN);
}

/* Writes the first `rows` of `held`; `to` is at the thread's column. */
STAGE void store_strip(GLOBAL VALUE *to, i64 pitch, const QUAD held[STRIP_HELD], int rows)
{
    UNROLL
    for (int slot = 0; slot < STRIP_HELD; slot++)
        if (STRIP_ROW(slot) < rows)
            QUAD_AT(GLOBAL, to + STRIP_ROW(slot) * pitch) = held[slot];
}
