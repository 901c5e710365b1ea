/* fft and ifft of a prime length, POINTS + 1, by Rader's method: in the order of the powers of a
 * generator, all but element 0 are a cyclic convolution. Striped in and out. Collective. */
#define COMPLEX X_TYPE
#define REAL X_REAL
#include "fft_core.cl"

/* `powers` are the generator's. `filter` is the scaled spectrum of the roots at its inverse powers.
 * A second forward transform undoes the first but for the order, which inverts the powers again. */
STAGE void NAME(prime_fft)(const COMPLEX x[X_HELD], COMPLEX y[Y_HELD],
                           GLOBAL const COMPLEX *twiddles, GLOBAL const u16 *powers,
                           GLOBAL const COMPLEX *filter, struct tile tile)
{
    BARRIER();
    UNROLL for (int slot = 0; slot < X_HELD; slot++) if (POSITION(tile, slot, 1) <= POINTS)
        SCRATCH(COMPLEX, tile, POSITION(tile, slot, 1)) = NAME(swap_if_inverse)(x[slot]);
    BARRIER();
    const COMPLEX first = JOIN(COMPLEX, scale)(SCRATCH(COMPLEX, tile, 0), SCALE);
    COMPLEX v[SLOTS] = {0};
    EACH_POINT(FIRST_RADIX)
    {
        const int j = BUTTERFLY(FIRST_RADIX, tile, slot);
        if (IS_BUTTERFLY(FIRST_RADIX, j))
            v[slot] = SCRATCH(COMPLEX, tile, powers[j + POINT_OFFSET(FIRST_RADIX, slot)]);
    }
    NAME(forward)(v, twiddles, tile);

    const COMPLEX total = JOIN(COMPLEX, scale_add)(v[0], SCALE, first); /* In lane 0. */
    EACH_POINT(LAST_RADIX)
    {
        const int j = BUTTERFLY(LAST_RADIX, tile, slot);
        if (IS_BUTTERFLY(LAST_RADIX, j))
            v[slot] = JOIN(COMPLEX, multiply)(v[slot], filter[j + POINT_OFFSET(LAST_RADIX, slot)]);
    }
    if (tile.lane == 0)
        v[0] = JOIN(COMPLEX, add)(v[0], first);
    NAME(change_radix)(v, LAST_RADIX, FIRST_RADIX, tile);
    NAME(forward)(v, twiddles, tile);

    BARRIER();
    EACH_POINT(LAST_RADIX)
    {
        const int j = BUTTERFLY(LAST_RADIX, tile, slot);
        if (IS_BUTTERFLY(LAST_RADIX, j))
            SCRATCH(COMPLEX, tile, powers[j + POINT_OFFSET(LAST_RADIX, slot)]) = v[slot];
    }
    if (tile.lane == 0)
        SCRATCH(COMPLEX, tile, 0) = total;
    BARRIER();
    UNROLL for (int slot = 0; slot < Y_HELD; slot++) if (POSITION(tile, slot, 1) <= POINTS)
        y[slot] = NAME(swap_if_inverse)(SCRATCH(COMPLEX, tile, POSITION(tile, slot, 1)));
}
