/* Joins the CLUSTER_CHUNKS chunks of a system that the groups of a cluster hold. Every group
 * fetches all the links and solves them, in the nodes after those of its own tree. */
#include "cluster.cl"

#define CLUSTER_NODE(tile, chunk) NODE_AT(tile, LANES + (chunk))

/* Value j of the record that a group offers. Adjacent systems have theirs side by side: scattered
 * reads of another group's scratch are slow. */
#define OFFERED(tile, j) \
    SCRATCH(VALUE, tile, NODE_INDEX(LANES + CLUSTER_CHUNKS) * NODE_VALUES + (j))

/* Puts every chunk's record in its node, and gives the union of their traits. */
STAGE u32 NAME(share_links)(LINK link, u32 traits, struct tile tile)
{
    VALUE record[LINK_VALUES];
    if (tile.lane == 0) {
        NAME(write_link)(record, link, traits);
        UNROLL for (int j = 0; j < LINK_VALUES; j++)
        {
            OFFERED(tile, j) = record[j];
        }
    }
    cluster_arrive();
    cluster_wait();
    if (tile.lane < CLUSTER_CHUNKS) {
        UNROLL for (int j = 0; j < LINK_VALUES; j++)
        {
            record[j] = *(const VALUE *)cluster_scratch(&OFFERED(tile, j), tile.lane);
        }
        UNROLL for (int j = 0; j < LINK_VALUES; j++)
        {
            CLUSTER_NODE(tile, tile.lane)->values[j] = record[j];
        }
    }
    BARRIER();
    cluster_arrive();
    u32 all = 0;
    UNROLL for (int chunk = 0; chunk < CLUSTER_CHUNKS; chunk++)
    {
        all |= TRAITS_OF(CLUSTER_NODE(tile, chunk)->values, LINK_VALUES);
    }
    return all;
}

/* Takes the link of this chunk and gives its ends, both in lane 0. `traits` are the chunk's, and
 * become the system's. Collective; `cluster_wait` must follow before scratch is reused. */
STAGE ENDS NAME(solve_in_cluster)(LINK link, u32 *traits, int chunk, struct tile tile)
{
    *traits = NAME(share_links)(link, *traits, tile);
    const bool pivots = *traits & NEEDS_PIVOTS;
    SHARED NODE *own = CLUSTER_NODE(tile, tile.lane);
    if (!pivots && tile.lane < CLUSTER_CHUNKS)
        own->segment = NAME(segment_of_link)(own->link);

    int ignored; /* A zero pivot shows in the results. */
    NAME(merge_levels)(LANES, CLUSTER_CHUNKS - 1, CLUSTER_LEAVES, pivots, &ignored, tile);
    if (tile.lane == 0) {
        link = pivots ? own->link : NAME(link_of_segment)(own->segment, 1, &ignored);
        own->ends = NAME(solve_link)(link, IS_PERIODIC || pivots, 1, &ignored);
    }
    NAME(split_levels)(LANES, CLUSTER_CHUNKS - 1, CLUSTER_LEAVES, pivots, tile);
    return CLUSTER_NODE(tile, chunk)->ends;
}
