/* Elimination over a binary tree of blocks, in scratch. Neighbouring blocks merge by eliminating
 * the unknowns where they meet, and those are then found from the top down. On segments this is
 * cyclic reduction; on links it pivots. Each level takes the lowest lanes, so that whole warps sit
 * it out.
 *
 * The functions are collective. The tree stays in scratch from `tree_up` to `tree_down`, so no
 * other collective may come between those two. */
#include "tridiag_block.cl"

#include "tridiag_pivot.cl"

/* A joint of segments: `left` relates to the merged segment's before and last, and `right` to
 * `left` and that last. `right` lies where the later segment has it. */
#define SEGMENT_PIVOTS NAME(segment_pivots)
typedef struct {
    RELATION right, left;
} SEGMENT_PIVOTS;

/* A merge leaves the merged block in its left node and the pivot rows in its right one. */
#define NODE NAME(node)
typedef union {
    SEGMENT segment;
    SEGMENT_PIVOTS segment_pivots;
    LINK link;
    JOINT_PIVOTS joint_pivots;
    ENDS ends;
    VALUE values[NODE_VALUES];
} NODE;

/* The gaps keep the nodes of a level in different banks. */
#define NODE_INDEX(place) ((place) + (int)((u32)(place) / WARP_THREADS))
#define NODE_AT(tile, place) (&SCRATCH(NODE, tile, NODE_INDEX(place)))

STAGE void NAME(merge_nodes)(SHARED NODE *left, SHARED NODE *right, bool pivots, int unknown,
                             int *zero_row)
{
    if (pivots) {
        JOINT_PIVOTS joint_pivots;
        left->link = NAME(link_merge)(left->link, right->link, &joint_pivots, unknown, zero_row);
        right->joint_pivots = joint_pivots;
    } else {
        const SEGMENT earlier = left->segment, later = right->segment;
        const RELATION pivot = NAME(separator)(earlier.last, later.first, unknown, zero_row);
        left->segment.first = NAME(reach_right)(earlier.first, pivot);
        left->segment.last = NAME(absorb)(later.last, pivot);
        right->segment_pivots.left = pivot;
    }
}

STAGE JOINT NAME(segment_split)(SEGMENT_PIVOTS pivots, ENDS ends)
{
    const VALUE left = NAME(evaluate)(pivots.left, ends.start.left, ends.end.left);
    const JOINT joint = {left, NAME(evaluate)(pivots.right, left, ends.end.left)};
    return joint;
}

STAGE void NAME(split_node)(SHARED NODE *left, SHARED NODE *right, bool pivots)
{
    const ENDS ends = left->ends;
    const JOINT joint = pivots ? NAME(link_split)(right->joint_pivots, ends)
                               : NAME(segment_split)(right->segment_pivots, ends);
    left->ends.end = joint;
    right->ends.start = joint;
    right->ends.end = ends.end;
}

/* Merges nodes `base` to `base + last`, of at most `most`, into the first. */
STAGE void NAME(merge_levels)(int base, int last, int most, bool pivots, int *zero_row,
                              struct tile tile)
{
    NO_UNROLL for (int width = 1; width < most; width *= 2)
    {
        const int left = 2 * width * tile.lane, right = left + width;
        BARRIER();
        if (right <= last)
            NAME(merge_nodes)
        (NODE_AT(tile, base + left), NODE_AT(tile, base + right), pivots, right * HELD - 1,
         zero_row);
    }
}

/* Gives each of those nodes its ends, from those that lane 0 has put in the first. */
STAGE void NAME(split_levels)(int base, int last, int most, bool pivots, struct tile tile)
{
    NO_UNROLL for (int width = most / 2; width > 0; width /= 2)
    {
        const int left = 2 * width * tile.lane, right = left + width;
        if (right <= last)
            NAME(split_node)(NODE_AT(tile, base + left), NODE_AT(tile, base + right), pivots);
        BARRIER();
    }
}

/* Merges the links, or else the segments, of lanes 0 to `last_lane` into that of lane 0. */
STAGE void NAME(tree_up)(SEGMENT *segment, LINK *link, bool pivots, int last_lane, int *zero_row,
                         struct tile tile)
{
#if LANES > 1
    SHARED NODE *own = NODE_AT(tile, tile.lane);
    BARRIER();
    if (pivots)
        own->link = *link;
    else
        own->segment = *segment;
    NAME(merge_levels)(0, last_lane, LANES, pivots, zero_row, tile);
    if (tile.lane == 0 && pivots)
        *link = own->link;
    else if (tile.lane == 0)
        *segment = own->segment;
#endif
}

/* The ends of this lane's block, from those of the whole in lane 0. */
STAGE ENDS NAME(tree_down)(ENDS ends, bool pivots, int last_lane, struct tile tile)
{
#if LANES > 1
    SHARED NODE *own = NODE_AT(tile, tile.lane);
    if (tile.lane == 0)
        own->ends = ends;
    NAME(split_levels)(0, last_lane, LANES, pivots, tile);
    ends = own->ends;
#endif
    return ends;
}
