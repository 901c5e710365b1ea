/* Cyclic reduction: each level eliminates every other one of the lanes' last unknowns. */

STAGE SEGMENT NAME(segment_merge)(SEGMENT left, SEGMENT right, RELATION *pivot, int row,
                                  int *zero_row)
{
    *pivot = NAME(separator)(left.last, right.first, row, zero_row);
    const SEGMENT merged = {NAME(reach_right)(left.first, *pivot), NAME(absorb)(right.last, *pivot)};
    return merged;
}

STAGE VALUE NAME(segment_split)(RELATION pivot, VALUE before, VALUE last)
{
    return NAME(evaluate)(pivot, before, last);
}

#define SEGMENT_TREE(f) NAME(segment_##f)
#define TREE SEGMENT_TREE
#define BLOCK SEGMENT
#define PIVOTS RELATION
#define SIDE VALUE
#include "tridiag_tree.cl"

/* What a lane keeps: the pivot rows of the unknown before its rows, and of the block's last. */
#define CR_PIVOTS struct NAME(cr_pivots)
CR_PIVOTS {
    RELATION own, last;
};

STAGE SPAN NAME(cr_reduce)(SEGMENT own, CR_PIVOTS *pivots, int rows, int *zero_row, struct tile tile)
{
    pivots->own = own.first;
    const SEGMENT all = NAME(segment_up)(own, &pivots->own, NAME(last_lane)(rows), zero_row, tile);
    pivots->last = NAME(normalise)(all.last, rows - 1, zero_row);
    const SPAN span = {NAME(reach_right)(all.first, pivots->last), pivots->last};
    return span;
}

STAGE BOUNDS NAME(cr_distribute)(CR_PIVOTS pivots, VALUE before, VALUE after, int rows, bool refine,
                                 struct tile tile)
{
    BOUNDS bounds = {before, NAME(evaluate)(pivots.last, before, after)};
    NAME(segment_down)(&bounds.before, &bounds.last, pivots.own, NAME(last_lane)(rows), tile);
    return bounds;
}
