/* Joins a chunk of a system's `length` links, one in each lane, with partial pivoting. It gives
 * their `link`, or else the `ends` of each: from the ends `around` them all, or with none, by taking
 * them as the whole system. Collective; needs LANES links of scratch. */
#include "tridiag_block.cl"
#include "tridiag_pivot.cl"
#include "tridiag_records.cl"

STAGE void NAME(tridiag_links)(const VALUE links[], const VALUE around[], VALUE link[], VALUE ends[],
                               i64 length, i64 chunks, i64 inner, struct tile tile)
{
    const int most = LINKS_LENGTH / LINK_VALUES;
    const int count = (int)LEAST(length - NAME(chunk_number)(chunks, inner, tile) * most, most);
    LINK own;
    UNROLL for (int j = 0; j < LINK_VALUES - 1; j++)
        own.equations[j / 5][j % 5] = links[j];
    const u32 own_traits = tile.lane < count ? NAME(read_traits)(links[LINK_VALUES - 1]) : 0;

    JOINT_PIVOTS pivots;
    int ignored; /* A zero pivot shows in the chunks' results. */
    const LINK all = NAME(link_up)(own, &pivots, count - 1, &ignored, tile);
#if HAS_LINK
    NAME(write_link)(link, all, ROW_VOTE(own_traits, VOTE_UNION, tile));
#else
#if HAS_AROUND
    ENDS found = NAME(read_ends)(around, tile);
#else
    const JOINT ring = NAME(close_ring)(all, count, &ignored);
    ENDS found = {ring, ring, NUMBER(ROW_VOTE(own_traits, VOTE_UNION, tile))};
#endif
    NAME(link_down)(&found.start, &found.end, pivots, count - 1, tile);
    ends[0] = found.start.left;
    ends[1] = found.start.right;
    ends[2] = found.end.left;
    ends[3] = found.end.right;
    ends[4] = found.traits;
#endif
}
