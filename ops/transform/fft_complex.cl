/* fft and ifft, in by the core's first radix and out by its last. Collective.
 *
 * With TWIST, the row is column c of a POINTS x TWIST matrix that holds one long signal, and bin k
 * is multiplied by root c * k of the long transform: after a forward transform, or before an
 * inverse one. TWIST_ROWS rows lie between one column and the next. */
#define COMPLEX X_TYPE
#define REAL X_REAL
#include "fft_core.cl"

#if TWIST
#define TWIST_GROUP 4 /* Points of a butterfly whose roots come from one by a product. */

/* Computed, since the lanes of a warp would each fetch another line of a table. */
STAGE COMPLEX NAME(long_root)(u32 k)
{
    const u32 length = (u32)POINTS * TWIST;
    const u32 quarters = (u32)((f32)k * (4.0f / (f32)length) + 0.5f);
    const REAL half_turns = (REAL)(i32)(4 * k - quarters * length) * HALF_PER_LENGTH;
    COMPLEX root = COMPLEX_OF(cospi(half_turns), -sinpi(half_turns));
    root = quarters & 1 ? NAME(times_minus_i)(root) : root;
    return quarters & 2 ? JOIN(COMPLEX, negate)(root) : root;
}

STAGE void NAME(twist)(COMPLEX v[SLOTS], const int radix, struct tile tile)
{
    const u32 column = (u32)((u64)tile.row / TWIST_ROWS % TWIST);
    const int count = radix > 1 ? BUTTERFLIES(radix) : 1;
    const int points = radix > 1 ? radix : BUTTERFLIES(1),
              step = radix > 1 ? POINTS / radix : LANES;
    COMPLEX steps[TWIST_GROUP];
    UNROLL for (int i = 1; i < TWIST_GROUP; i++) steps[i] = NAME(long_root)(column * (i * step));
    UNROLL for (int b = 0; b < count; b++)
    {
        COMPLEX root = steps[1];
        UNROLL for (int r = 0; r < points; r++)
        {
            COMPLEX *point = &v[b + r * count];
            if (r % TWIST_GROUP)
                *point = JOIN(COMPLEX, multiply)(*point, steps[r % TWIST_GROUP]);
            else
                root = NAME(long_root)(column * (tile.lane + b * LANES + r * step));
            *point = JOIN(COMPLEX, multiply)(*point, root);
        }
    }
}
#endif

STAGE void NAME(fft)(const COMPLEX x[X_HELD], COMPLEX y[Y_HELD], GLOBAL const COMPLEX *twiddles,
                     struct tile tile)
{
    COMPLEX v[SLOTS] = {0};
    EACH_POINT(FIRST_RADIX) v[slot] = NAME(swap_if_inverse)(x[slot]);
#if TWIST && INVERSE
    NAME(twist)(v, FIRST_RADIX, tile);
#endif
    NAME(forward)(v, twiddles, tile);
#if TWIST && !INVERSE
    NAME(twist)(v, LAST_RADIX, tile);
#endif
    EACH_POINT(LAST_RADIX) y[slot] = JOIN(COMPLEX, scale)(NAME(swap_if_inverse)(v[slot]), SCALE);
}
