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

#define SEGMENT_TREE(f) NAME(JOIN(segment, f))
#define TREE SEGMENT_TREE
#define BLOCK SEGMENT
#define PIVOTS RELATION
#define SIDE VALUE
#include "tridiag_tree.cl"

REDUCED {
    RELATION pivot; /* Of the unknown before this lane's rows. */
    RELATION last;
};

STAGE SPAN NAME(reduce)(SEGMENT own, REDUCED *reduced, int rows, int *zero_row, struct tile tile)
{
    reduced->pivot = own.first;
    const SEGMENT all = NAME(segment_up)(own, &reduced->pivot, NAME(last_lane)(rows), zero_row, tile);
    reduced->last = NAME(normalise)(all.last, rows - 1, zero_row);
    const SPAN span = {NAME(reach_right)(all.first, reduced->last), reduced->last};
    return span;
}

STAGE BOUNDS NAME(distribute)(REDUCED reduced, VALUE before, VALUE after, int rows, bool refine,
                              struct tile tile)
{
    BOUNDS bounds = {before, NAME(evaluate)(reduced.last, before, after)};
    NAME(segment_down)(&bounds.before, &bounds.last, reduced.pivot, NAME(last_lane)(rows), tile);
    return bounds;
}
