/* rfft and irfft of 2 * POINTS reals, which are held in runs of two and taken as the core's complex
 * points. The POINTS + 1 bins are striped. Collective. */
#if INVERSE
#define COMPLEX X_TYPE
#define BINS_HELD X_HELD
#else
#define COMPLEX Y_TYPE
#define BINS_HELD Y_HELD
#endif
#define REAL X_REAL
#include "fft_core.cl"

#define PAIRS ((POINTS + 1) / 2) /* Of k and POINTS - k, with k the lesser. */

/* Between the transform of the packed row and the bins, in either direction: element k and element
 * POINTS - k of the one give the same two of the other. The lane of the lesser computes both. */
STAGE void NAME(mix_mirrored)(COMPLEX z[BINS_HELD], GLOBAL const COMPLEX *factors, struct tile tile)
{
#if LANES == 1
#define UPPER(k) z[k]
#else
#define UPPER(k) SCRATCH(COMPLEX, tile, (k)-PAIRS)
    BARRIER();
    UNROLL for (int slot = PAIRS / LANES; slot < BINS_HELD; slot++)
    {
        const int k = tile.lane + slot * LANES;
        if (k >= PAIRS && k < POINTS + INVERSE)
            UPPER(k) = z[slot];
    }
    BARRIER();
#endif
    UNROLL for (int slot = 0; slot * LANES < PAIRS; slot++)
    {
        const int k = tile.lane + slot * LANES;
        if (PAIRS % LANES && k >= PAIRS)
            continue;
        COMPLEX low = z[slot];
        COMPLEX high = !INVERSE && k == 0 ? low : UPPER(POINTS - k);
        if (INVERSE && k == 0)
            low.im = high.im = 0;
        const COMPLEX sum = COMPLEX_OF(low.re + high.re, low.im - high.im);
        const COMPLEX turned =
            JOIN(COMPLEX, multiply)(COMPLEX_OF(low.re - high.re, low.im + high.im), factors[k]);
        z[slot] = JOIN(COMPLEX, scale_add)(sum, SCALE, turned);
        UPPER(POINTS - k) = COMPLEX_OF(MULTIPLY_ADD(sum.re, SCALE, -turned.re),
                                       MULTIPLY_ADD(sum.im, -SCALE, turned.im));
    }
#if LANES > 1
    BARRIER();
    UNROLL for (int slot = PAIRS / LANES; slot < BINS_HELD; slot++)
    {
        const int k = tile.lane + slot * LANES;
        if (k >= PAIRS && k <= POINTS)
            z[slot] = UPPER(k);
    }
#endif
    const int middle = POINTS / 2 / LANES;
    if (POINTS % 2 == 0 && tile.lane == POINTS / 2 % LANES)
        z[middle] = JOIN(COMPLEX, scale)(JOIN(COMPLEX, conj)(z[middle]), 2 * SCALE);
}

#if INVERSE
STAGE void NAME(irfft)(const COMPLEX x[X_HELD], REAL y[Y_HELD], GLOBAL const COMPLEX *twiddles,
                       GLOBAL const COMPLEX *factors, struct tile tile)
{
    COMPLEX bins[X_HELD], v[SLOTS] = {0};
    UNROLL for (int slot = 0; slot < X_HELD; slot++) bins[slot] = x[slot];
    NAME(mix_mirrored)(bins, factors, tile);
    EACH_POINT(1) v[slot] = NAME(swap_if_inverse)(bins[slot]);
    NAME(change_radix)(v, 1, FIRST_RADIX, tile);
    NAME(forward)(v, twiddles, tile);
    UNROLL for (int slot = 0; slot < Y_HELD; slot++) y[slot] =
        slot % 2 ? v[slot / 2].re : v[slot / 2].im;
}
#else
STAGE void NAME(rfft)(const REAL x[X_HELD], COMPLEX y[Y_HELD], GLOBAL const COMPLEX *twiddles,
                      GLOBAL const COMPLEX *factors, struct tile tile)
{
    COMPLEX v[SLOTS] = {0};
    UNROLL for (int slot = 0; slot < X_HELD / 2; slot++) v[slot] =
        COMPLEX_OF(x[2 * slot], x[2 * slot + 1]);
    NAME(forward)(v, twiddles, tile);
    NAME(change_radix)(v, LAST_RADIX, 1, tile);
    EACH_POINT(1) y[slot] = v[slot];
    NAME(mix_mirrored)(y, factors, tile);
}
#endif
