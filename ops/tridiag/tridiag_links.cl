/* Joins a chunk of a system's `length` links, one in each lane, pivoting if need be. It gives
 * their `link`, or else the `ends` of each: from the ends `around` them all, or with none, by
 * taking them as the whole system. Collective. */
#include "tridiag_tree.cl"

#include "tridiag_records.cl"

STAGE void NAME(tridiag_links)(const VALUE links[], const VALUE around[], VALUE link[],
                               VALUE ends[], i64 length, i64 chunks, i64 inner, struct tile tile)
{
    const int most = LINKS_LENGTH / LINK_VALUES;
    const int count = (int)LEAST(length - NAME(chunk_number)(chunks, inner, tile) * most, most);
    LINK own;
    UNROLL for (int j = 0; j < LINK_VALUES - 1; j++)
    {
        own.equations[j / 5][j % 5] = links[j];
    }
    u32 traits = tile.lane < count ? TRAITS_OF(links, LINK_VALUES) : 0;
    if (HAS_AROUND && tile.lane == 0)
        traits |= TRAITS_OF(around, ENDS_VALUES) & ~NEEDS_PIVOTS;
    traits = ROW_VOTE(traits, VOTE_UNION, tile);
    const bool pivots = traits & NEEDS_PIVOTS;
    SEGMENT segment = NAME(segment_of_link)(own);
    int ignored; /* A zero pivot shows in the chunks' results. */
    NAME(tree_up)(&segment, &own, pivots, count - 1, &ignored, tile);
    if (!pivots)
        own = NAME(link_of_segment)(segment, count, &ignored);
#if HAS_LINK
    NAME(write_link)(link, own, traits);
#else
    ENDS found = HAS_AROUND ? NAME(read_ends)(around) : NAME(close_ring)(own, count, &ignored);
    found = NAME(tree_down)(found, pivots, count - 1, tile);
    ends[0] = found.start.left;
    ends[1] = found.start.right;
    ends[2] = found.end.left;
    ends[3] = found.end.right;
    ends[4] = NUMBER(traits);
#endif
}
