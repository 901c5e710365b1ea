/* Joins the CLUSTER_CHUNKS chunks of a system that the groups of a cluster hold. Every group fetches
 * all the links and solves them, in the nodes after those of its own tree. */
#include "cluster.cl"

#define CLUSTER_NODE(tile, chunk) NODE_AT(tile, LANES + (chunk))

/* Takes the link of this chunk and gives its ends, both in lane 0. `traits` are the chunk's, and
 * become the system's. Collective; `cluster_wait` must follow before scratch is reused. */
STAGE ENDS NAME(solve_in_cluster)(LINK link, u32 *traits, int chunk, struct tile tile)
{
    SHARED NODE *offered = CLUSTER_NODE(tile, CLUSTER_CHUNKS), *root = CLUSTER_NODE(tile, 0);
    if (tile.lane == 0)
        NAME(write_link)(offered->values, link, *traits);
    cluster_arrive();
    cluster_wait();
    *traits = 0;
    UNROLL for (int other = 0; other < CLUSTER_CHUNKS; other++)
        *traits |= TRAITS_OF(((const NODE *)cluster_scratch(offered, other))->values, LINK_VALUES);
    const bool pivots = *traits & NEEDS_PIVOTS;
    if (tile.lane < CLUSTER_CHUNKS) {
        const LINK fetched = ((const NODE *)cluster_scratch(offered, tile.lane))->link;
        if (pivots)
            CLUSTER_NODE(tile, tile.lane)->link = fetched;
        else
            CLUSTER_NODE(tile, tile.lane)->segment = NAME(segment_of_link)(fetched);
    }

    int ignored; /* A zero pivot shows in the results. */
    NAME(merge_levels)(LANES, CLUSTER_CHUNKS - 1, CLUSTER_LEAVES, pivots, &ignored, tile);
    cluster_arrive();
    if (tile.lane == 0) {
        link = pivots ? root->link : NAME(link_of_segment)(root->segment, 1, &ignored);
        root->ends = NAME(solve_link)(link, IS_PERIODIC || pivots, 1, &ignored);
    }
    NAME(split_levels)(LANES, CLUSTER_CHUNKS - 1, CLUSTER_LEAVES, pivots, tile);
    return CLUSTER_NODE(tile, chunk)->ends;
}
