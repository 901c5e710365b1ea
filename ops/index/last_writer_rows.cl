/* For each place of y, the last position at which x names it, or -1. Any layouts. Collective. */
#include "tile.cl"

STAGE void NAME(last_writer)(const X_TYPE *x, Y_TYPE *y, struct tile tile)
{
    BARRIER();
    for (int place = tile.lane; place < Y_LENGTH; place += LANES)
        SCRATCH(i32, tile, place) = -1;
    BARRIER();
    UNROLL for (int slot = 0; slot < X_HELD; slot++)
    {
        const int position = POSITION(tile, slot, X_RUN);
        if (position >= X_LENGTH || x[slot] < 0 || x[slot] >= Y_LENGTH)
            continue;
#if IS_CUDA
        atomicMax(&SCRATCH(i32, tile, x[slot]), position);
#else
        atomic_max(&SCRATCH(i32, tile, x[slot]), position);
#endif
    }
    BARRIER();
    UNROLL for (int slot = 0; slot < Y_HELD; slot++)
    {
        const int place = POSITION(tile, slot, Y_RUN);
        y[slot] = place < Y_LENGTH ? SCRATCH(i32, tile, place) : -1;
    }
}
