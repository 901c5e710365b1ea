/* Combines the items of a row, in any layout that x and side share. Every lane gets the total.
 * Collective. */
#define FOLDED (COMMUTES ? X_HELD : X_RUN) /* Slots that a lane may combine by itself. */
#define ROUNDS (X_HELD / FOLDED)
#define WANTS_PREFIXES 0
#define WANTS_TOTAL 1
#include "scan_core.cl"

STAGE void NAME(reduce)(const X_TYPE *x, const SIDE_TYPE *side, Y_TYPE *y,
                        SIDE_TOTAL_TYPE *side_total,
                        CHUNK_PARAMETERS
#if INDEXED && HAS_SIDE
                            i64 index_step,
#endif
                        struct tile tile)
{
    const int length = THIS_CHUNK(tile).length;
    SCAN_ITEM runs[ROUNDS];
    UNROLL for (int step = 0; step < X_HELD; step++)
    {
        SCAN_ITEM item = NAME(item_in)(x, side, SLOT_AT(step), length, tile);
#if INDEXED && HAS_SIDE
        if (POSITION(tile, step, X_RUN) < length)
            item.side += POSITION(tile, step, X_RUN) * index_step;
#endif
        runs[step / FOLDED] = step % FOLDED ? NAME(combine)(runs[step / FOLDED], item) : item;
    }
    const SCAN_ITEM total = NAME(share_total)(NAME(begin_scan)(runs, tile), tile);
    y[0] = total.value;
#if SEGMENTED
    side_total[0] = (boolean)total.head;
#elif AFFINE || INDEXED
    side_total[0] = total.side;
#endif
}
