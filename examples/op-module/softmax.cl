/* Softmax of a row. Striped layout in and out. Collective; needs LANES values of scratch. */
#define ITEM X_TYPE
#define ITEM_NAME(f) NAME(f)
#include "lanes.cl"

STAGE bool NAME(in_row)(int slot, struct tile tile)
{
    return POSITION(tile, slot, X_RUN) < X_LENGTH;
}

STAGE X_TYPE NAME(greatest)(const X_TYPE x[X_HELD], struct tile tile)
{
    X_TYPE greatest = (X_TYPE)F32_FROM_BITS(0xFF800000U); /* Minus infinity. */
    UNROLL for (int slot = 0; slot < X_HELD; slot++) greatest =
        NAME(in_row)(slot, tile) ? fmax(greatest, x[slot]) : greatest;
    UNROLL for (int step = 1; step < LANES; step *= 2) greatest =
        fmax(greatest, NAME(from_lane)(greatest, tile.lane ^ step, tile));
    return greatest;
}

STAGE void NAME(softmax)(const X_TYPE x[X_HELD], Y_TYPE y[Y_HELD], struct tile tile)
{
    const X_TYPE greatest = NAME(greatest)(x, tile);
    X_TYPE sum = 0;
    UNROLL for (int slot = 0; slot < X_HELD; slot++)
    {
        y[slot] = NAME(in_row)(slot, tile) ? exp(x[slot] - greatest) : 0;
        sum += y[slot];
    }
    UNROLL for (int step = 1; step < LANES; step *= 2) sum +=
        NAME(from_lane)(sum, tile.lane ^ step, tile);
    const X_TYPE scale = 1 / sum;
    UNROLL for (int slot = 0; slot < X_HELD; slot++) y[slot] *= scale;
}
