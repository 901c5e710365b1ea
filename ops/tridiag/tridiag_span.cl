/* The associative merge of spans, under the methods of Wang & Mou and of Ladner-Fischer. */
#define SPAN_LANES(f) NAME(span_##f)
#define ITEM SPAN
#define ITEM_NAME SPAN_LANES
#include "lanes.cl"

/* The item of a lane in the same block of 2 `width` lanes; `prefix` is the ITEM_NAME of lanes.cl.
 */
#if IS_CUDA
#define FROM_BLOCK(prefix, item, source, width, tile)                  \
    ((width) < NEAR_LANES ? prefix(from_near_lane)(item, source, tile) \
                          : prefix(from_lane)(item, source, tile))
#else
#define FROM_BLOCK(prefix, item, source, width, tile) prefix(from_lane)(item, source, tile)
#endif

/* The first lane of the upper half of that block. */
#define MIDDLE_LANE(width, tile) (((tile).lane | (width)) & -(width))

/* Replaces the relation's `before` by `previous`, which shares its `after`. */
STAGE RELATION NAME(reach_left)(RELATION relation, RELATION previous)
{
    const RELATION result = {NEGATED_PRODUCT(relation.p, previous.p),
                             MINUS_PRODUCT(relation.q, relation.p, previous.q),
                             MINUS_PRODUCT(relation.y, relation.p, previous.y)};
    return result;
}

/* The two unknowns where blocks meet, in terms of the unknowns that bound both blocks. */
STAGE void NAME(solve_joint)(RELATION left, RELATION right, RELATION *u, RELATION *v)
{
    const VALUE s = NAME(reciprocal)(MINUS_PRODUCT(NUMBER(1), left.q, right.p));
    u->p = TIMES(s, left.p);
    u->q = TIMES(s, NEGATED_PRODUCT(left.q, right.q));
    u->y = TIMES(s, MINUS_PRODUCT(left.y, left.q, right.y));
    *v = NAME(reach_left)(right, *u);
}

STAGE SPAN NAME(merge_spans)(SPAN left, SPAN right, RELATION *u, RELATION *v)
{
    NAME(solve_joint)(left.last, right.first, u, v);
    const SPAN merged = {NAME(reach_right)(left.first, *v), NAME(reach_left)(right.last, *u)};
    return merged;
}
