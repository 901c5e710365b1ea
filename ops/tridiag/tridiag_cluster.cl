/* Joins the CLUSTER_CHUNKS chunks of a system that the groups of a cluster hold. Every group fetches
 * all the links and solves them, in the nodes after those of its own tree. */
#include "cluster.cl"

#define CLUSTER_NODE(tile, chunk) NODE_AT(tile, LANES + (chunk))

/* Takes the link of this chunk and gives its ends, both in lane 0. `traits` are the chunk's, and
 * become a share of the system's. Collective; `cluster_wait` must follow before scratch is reused. */
STAGE ENDS NAME(solve_in_cluster)(LINK link, u32 *traits, int chunk, struct tile tile)
{
    SHARED NODE *offered = CLUSTER_NODE(tile, CLUSTER_CHUNKS), *root = CLUSTER_NODE(tile, 0);
    if (tile.lane == 0)
        NAME(write_link)(offered->values, link, *traits);
    cluster_arrive();
    cluster_wait();
    for (int other = tile.lane; other < CLUSTER_CHUNKS; other += LANES) {
        const NODE fetched = *(const NODE *)cluster_scratch(offered, other);
        *traits |= TRAITS_OF(fetched.values, LINK_VALUES);
        CLUSTER_NODE(tile, other)->link = fetched.link;
    }
    cluster_arrive();

    int ignored; /* A zero pivot shows in the results. */
    NAME(merge_levels)(LANES, CLUSTER_CHUNKS - 1, CLUSTER_LEAVES, true, &ignored, tile);
    if (tile.lane == 0)
        root->ends = NAME(close_ring)(root->link, CLUSTER_CHUNKS, &ignored);
    NAME(split_levels)(LANES, CLUSTER_CHUNKS - 1, CLUSTER_LEAVES, true, tile);
    return CLUSTER_NODE(tile, chunk)->ends;
}
