/* Compacts one chunk of a long row into memory. Its kept elements follow those of earlier chunks,
 * and for each of the others it writes a fill, counting back from the end of the row: so no chunk
 * needs to know the total. Collective. */
#define LOOKS_BACK (!HAS_BEFORE)
#include "select_core.cl"

/* Writes `count` elements from place `first` of the row on, in whole lines where the row has them.
 */
STAGE void NAME(write)(GLOBAL Y_TYPE *row, i64 step, COUNTER first, int count, bool fills,
                       struct tile tile)
{
    const int skipped =
        IS_STRIDED ? 0 : (int)((size_t)(row + first) / sizeof(Y_TYPE) % LEAST(LANES, 32));
    GLOBAL Y_TYPE *to = row + first * step;
    _Pragma("unroll 4") for (int i = tile.lane - skipped; i < count; i += LANES)
    {
        if (i >= 0)
            to[i * step] = fills ? FILL() : KEPT(tile, i);
    }
}

STAGE void NAME(compact)(const Y_TYPE *x, const KEEP_TYPE *keep, const BEFORE_TYPE *given_before,
                         CHUNKS_TYPE *chunks, GLOBAL Y_TYPE *y, GLOBAL COUNT_TYPE *count,
                         i64 chunk_count, i64 inner_count, i64 whole_length,
#if LOOKS_BACK
                         GLOBAL u8 *state,
#endif
                         struct tile tile)
{
#if LOOKS_BACK
    NAME(prefetch_post)(state, tile);
#endif
    const u32 step = IS_STRIDED ? (u32)inner_count : 1;
    const struct NAME(chunk) chunk = NAME(find_chunk)((u32)chunk_count, step, 0, tile);
    const struct NAME(ranking) ranking = NAME(rank)(keep, tile);
#if LOOKS_BACK
    NAME(post_leaf)(ranking.total, chunk, state, tile);
#endif
    NAME(pack)(x, &ranking, tile);
    if (WITH_RAKERS(tile)) {
#if LOOKS_BACK
        const COUNTER found = NAME(look_back)(ranking.total, chunk, state, tile).value;
#else
        const COUNTER found = given_before[0];
#endif
        if (tile.lane == 0)
            KEPT_BEFORE(tile) = found;
    }
    BARRIER();
    if (!tile.active)
        return;

    const i64 inner = (u32)tile.row % step, outer = (u32)tile.row / step / chunk.count;
    GLOBAL Y_TYPE *row = y + outer * whole_length * step + inner;
    const COUNTER before = KEPT_BEFORE(tile),
                  left = (COUNTER)(whole_length - (i64)chunk.index * X_LENGTH);
    const int kept = (int)KEPT_COUNT(tile), dropped = (int)LEAST(left, X_LENGTH) - kept;
    NAME(write)(row, step, before, kept, false, tile);
    NAME(write)(row, step, before + left - dropped, dropped, true, tile);
    if (HAS_COUNT && left <= X_LENGTH && tile.lane == 0)
        count[outer * step + inner] = before + kept;
}
