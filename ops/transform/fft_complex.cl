/* fft and ifft. Striped in and out. Collective. */
#define COMPLEX X_TYPE
#define REAL X_REAL
#include "fft_core.cl"

STAGE void NAME(fft)(const COMPLEX x[X_HELD], COMPLEX y[Y_HELD], GLOBAL const COMPLEX *twiddles,
                     struct tile tile)
{
    COMPLEX v[SLOTS] = {0};
    UNROLL for (int slot = 0; slot < X_HELD; slot++)
        v[slot] = NAME(swap_if_inverse)(x[slot]);
    NAME(forward)(v, twiddles, tile);
    UNROLL for (int slot = 0; slot < Y_HELD; slot++)
        y[slot] = JOIN(COMPLEX, scale)(NAME(swap_if_inverse)(v[slot]), SCALE);
}
