/* Passes an item between the lanes of a row: by shuffles where they reach, else through scratch.
 * Include it once for each item type, with ITEM and ITEM_NAME(f) defined; it undefines both.
 * Its functions are collective, and need LANES items of scratch. */
#include "tile.cl"

/* The item of lane `source`, which must be among this lane's NEAR_LANES. */
STAGE ITEM ITEM_NAME(from_near_lane)(ITEM item, int source, struct tile tile);

/* The item of lane `source`. */
STAGE ITEM ITEM_NAME(from_lane)(ITEM item, int source, struct tile tile)
{
#if LANES == 1
    return item;
#elif IS_CUDA && NEAR_LANES == LANES
    return ITEM_NAME(from_near_lane)(item, source, tile);
#else
    BARRIER();
    SCRATCH(ITEM, tile, tile.lane) = item;
    BARRIER();
    return SCRATCH(ITEM, tile, source);
#endif
}

STAGE ITEM ITEM_NAME(from_near_lane)(ITEM item, int source, struct tile tile)
{
#if NEAR_LANES == 1
    return item;
#elif IS_CUDA
    u32 words[(sizeof(ITEM) + 3) / 4] = {0};
    memcpy(words, &item, sizeof(ITEM));
    const int thread = tile.thread + (source - tile.lane) * LANE_STEP;
    UNROLL for (int i = 0; i < (int)(sizeof(ITEM) + 3) / 4; i++) words[i] =
        __shfl_sync(~0U, words[i], thread);
    memcpy(&item, words, sizeof(ITEM));
    return item;
#else
    return ITEM_NAME(from_lane)(item, source, tile);
#endif
}

#undef ITEM
#undef ITEM_NAME
