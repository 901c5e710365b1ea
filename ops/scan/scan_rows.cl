/* Scans a row, in any layout that x, side and y share. Collective. */
#define ROUNDS (X_HELD / X_RUN)
#define WANTS_PREFIXES 1
#define WANTS_TOTAL LOOKS_BACK
#include "scan_core.cl"
#include "scan_look_back.cl"

/* The item that the carry port stands for, for the rakers. */
STAGE SCAN_ITEM NAME(given_carry)(const CARRY_TYPE *carry, struct NAME(chunk) chunk,
                                  struct tile tile)
{
    SCAN_ITEM item = NAME(no_item)();
#if HAS_CARRY
    /* Only affine maps have anything before their first chunk. */
    if (AFFINE || chunk.index > 0)
        item = NAME(item_of)(carry[0]);
    item = NAME(from_place)(item, 0, tile.lane & (RAKERS - 1), RAKERS, tile);
#endif
    return item;
}

/* The result at a slot, from the items before it and those through it. A carry is what is before,
 * even at a head: its chunk may have elements before that head. */
STAGE Y_TYPE NAME(result)(SCAN_ITEM before, SCAN_ITEM through, const SIDE_TYPE *side, int slot)
{
#if EXCLUSIVE
    bool starts = false;
#if MARKS_EMPTY
    starts |= before.empty;
#endif
#if SEGMENTED
    starts |= side[slot];
#endif
    if (starts)
        return IDENTITY();
#endif
    return EXCLUSIVE || MAKES_CARRIES ? before.value : through.value;
}

STAGE void NAME(scan)(const X_TYPE *x, const SIDE_TYPE *side, const CARRY_TYPE *carry, Y_TYPE *y,
                      CHUNK_PARAMETERS
#if LOOKS_BACK
                      GLOBAL u8 *state,
#endif
                      struct tile tile)
{
#if LOOKS_BACK
    NAME(prefetch_post)(state, tile);
#endif
    const struct NAME(chunk) chunk = THIS_CHUNK(tile);
    /* Going forward, what is past the end of the row comes after every result. */
    const int length = REVERSE ? chunk.length : X_HELD * LANES;
    SCAN_ITEM items[X_HELD];
    SCAN_ITEM runs[ROUNDS];
    UNROLL for (int step = 0; step < X_HELD; step++)
    {
        items[step] = NAME(item_in)(x, side, SLOT_AT(step), length, tile);
        if (step % X_RUN != 0)
            items[step] = NAME(combine)(items[step - 1], items[step]);
        runs[step / X_RUN] = items[step];
    }

    const struct NAME(raking) raking = NAME(begin_scan)(runs, tile);
    SCAN_ITEM start = NAME(no_item)();
    if (WITH_RAKERS(tile)) {
        start = NAME(given_carry)(carry, chunk, tile);
#if LOOKS_BACK
        const SCAN_ITEM earlier = NAME(look_back)(raking.total, chunk, state, tile);
        start = HAS_CARRY ? NAME(combine)(start, earlier) : earlier;
#endif
    }
    NAME(finish_scan)(runs, raking, HAS_CARRY || LOOKS_BACK, start, tile);

    /* Each result takes the prefix last, so that small terms add up before they meet a large one.
     */
    SCAN_ITEM before = runs[0];
    UNROLL for (int step = 0; step < X_HELD; step++)
    {
        if (step % X_RUN == 0)
            before = runs[step / X_RUN];
        const SCAN_ITEM through = NAME(combine)(runs[step / X_RUN], items[step]);
        y[SLOT_AT(step)] = NAME(result)(before, through, side, SLOT_AT(step));
        before = through;
    }
}
