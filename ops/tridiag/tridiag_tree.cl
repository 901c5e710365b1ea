/* Elimination over a binary tree of lanes: neighbouring blocks merge by eliminating the unknowns
 * where they meet, and those are then found from the top down. Every lane of a block computes its
 * merge, and the lane after the boundary keeps the pivot rows.
 *
 * Include it once for each kind of block, with these defined; it undefines them:
 *   TREE(f)   a name; TREE(merge) and TREE(split) exist;
 *   BLOCK     what is left of a block; PIVOTS, what a merge removes; SIDE, the unknowns of a boundary.
 * Its functions are collective, and need LANES blocks of scratch. */
#define BLOCK_LANES(f) TREE(block_##f)
#define SIDE_LANES(f) TREE(side_##f)

#define ITEM BLOCK
#define ITEM_NAME BLOCK_LANES
#include "lanes.cl"
#define ITEM SIDE
#define ITEM_NAME SIDE_LANES
#include "lanes.cl"

/* Merges the blocks of lanes 0 to `last_lane`. Every lane gets the result. */
STAGE BLOCK TREE(up)(BLOCK block, PIVOTS *kept, int last_lane, int *zero_row, struct tile tile)
{
    NO_UNROLL for (int width = 1; width < LANES; width *= 2) {
        const BLOCK other = FROM_BLOCK(BLOCK_LANES, block, tile.lane ^ width, width, tile);
        const int middle = middle_lane(width, tile);
        const BLOCK right = tile.lane < middle ? other : block;
        block = tile.lane < middle ? block : other;
        if (IS_FULL || middle <= last_lane) {
            PIVOTS pivots;
            block = TREE(merge)(block, right, &pivots, middle * HELD - 1, zero_row);
            if (tile.lane == middle)
                *kept = pivots;
        }
    }
    return block;
}

/* Narrows the boundaries of the whole to those of this lane's block. */
STAGE void TREE(down)(SIDE *left, SIDE *right, PIVOTS kept, int last_lane, struct tile tile)
{
    NO_UNROLL for (int width = LANES / 2; width > 0; width /= 2) {
        const int middle = middle_lane(width, tile);
        const SIDE found =
            FROM_BLOCK(SIDE_LANES, TREE(split)(kept, *left, *right), middle, width, tile);
        if (tile.lane >= middle)
            *left = found;
        else if (IS_FULL || middle <= last_lane)
            *right = found;
    }
}

#undef BLOCK_LANES
#undef SIDE_LANES
#undef TREE
#undef BLOCK
#undef PIVOTS
#undef SIDE
