/* The method of Ladner-Fischer: a prefix scan of spans relates each unknown to the next, and a
 * suffix scan of those affine maps gives the unknowns. */
#define MEMO RELATION

/* x = y - q next */
#define AFFINE NAME(affine)
typedef struct {
    VALUE q, y;
} AFFINE;

#define AFFINE_LANES(f) NAME(affine_##f)
#define ITEM AFFINE
#define ITEM_NAME AFFINE_LANES
#include "lanes.cl"

STAGE SPAN NAME(sweep)(RELATION own, MEMO *memo, int last_lane, struct tile tile)
{
    SPAN prefix = {own, own};
    UNROLL for (int width = 1; width < LANES; width *= 2)
    {
        const int middle = MIDDLE_LANE(width, tile);
        const SPAN earlier = FROM_BLOCK(SPAN_LANES, prefix, middle - 1, width, tile);
        RELATION u, v;
        if (tile.lane >= middle)
            prefix = NAME(merge_spans)(earlier, prefix, &u, &v);
    }
    *memo = prefix.last;
#if IS_OPEN
    prefix = NAME(span_from_lane)(prefix, last_lane, tile);
#endif
    return prefix;
}

STAGE VALUE NAME(finish)(MEMO memo, VALUE before, VALUE after, int last_lane, struct tile tile)
{
    AFFINE suffix = {memo.q, MINUS_PRODUCT(memo.y, memo.p, before)};
    UNROLL for (int width = 1; width < LANES; width *= 2)
    {
        const int middle = MIDDLE_LANE(width, tile);
        const AFFINE later = FROM_BLOCK(AFFINE_LANES, suffix, middle, width, tile);
        if (tile.lane < middle && middle <= last_lane) {
            suffix.y = MINUS_PRODUCT(suffix.y, suffix.q, later.y);
            suffix.q = NEGATED_PRODUCT(suffix.q, later.q);
        }
    }
    return MINUS_PRODUCT(suffix.y, suffix.q, after);
}
