/* Compacts a row, in any layout that x, keep and y share. Every lane gets the count. Collective. */
#define LOOKS_BACK 0
#include "select_core.cl"

STAGE void NAME(compact)(const Y_TYPE *x, const KEEP_TYPE *keep, Y_TYPE *y, COUNT_TYPE *count,
                         struct tile tile)
{
    const struct NAME(ranking) ranking = NAME(rank)(keep, tile);
    NAME(pack)(x, &ranking, tile);
    BARRIER();
    const int kept = KEPT_COUNT(tile);
    UNROLL for (int slot = 0; slot < Y_HELD; slot++)
    {
        const int place = POSITION(tile, slot, Y_RUN);
        y[slot] = place < kept ? KEPT(tile, place) : FILL();
    }
    count[0] = kept;
}
