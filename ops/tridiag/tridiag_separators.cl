/* For the methods that take the lanes' last unknowns as a tridiagonal system with a unit diagonal,
 * one relation in each lane. Such a method has a MEMO and two collective functions:
 *   SPAN sweep(RELATION own, MEMO *memo, int last_lane, tile)   the span only if IS_OPEN;
 *   VALUE finish(MEMO memo, VALUE before, VALUE after, int last_lane, tile)   the lane's unknown. */
#define VALUE_LANES(f) NAME(JOIN(value, f))
#define ITEM VALUE
#define ITEM_NAME VALUE_LANES
#include "lanes.cl"

#define RELATION_LANES(f) NAME(JOIN(relation, f))
#define ITEM RELATION
#define ITEM_NAME RELATION_LANES
#include "lanes.cl"

#if METHOD == METHOD_PCR
#include "tridiag_pcr.cl"
#else
#include "tridiag_span.cl"
#if METHOD == METHOD_WANG_MOU
#include "tridiag_wang_mou.cl"
#else
#include "tridiag_ladner_fischer.cl"
#endif
#endif

REDUCED {
    RELATION own;
    MEMO memo;
};

STAGE SPAN NAME(reduce)(SEGMENT own, REDUCED *reduced, int rows, int *zero_row, struct tile tile)
{
    const int last_lane = NAME(last_lane)(rows);
    RELATION next = NAME(relation_from_lane)(own.first, (tile.lane + 1) % LANES, tile);
    if (tile.lane >= last_lane)
        next = NAME(same_as_after)();
    const int unknown = LEAST((tile.lane + 1) * HELD, rows) - 1;
    reduced->own = NAME(separator)(own.last, next, unknown, zero_row);
    SPAN span = NAME(sweep)(reduced->own, &reduced->memo, last_lane, tile);
#if IS_OPEN
    span.first = NAME(reach_right)(NAME(relation_from_lane)(own.first, 0, tile), span.first);
#endif
    return span;
}

STAGE VALUE NAME(previous_unknown)(VALUE x, VALUE before, struct tile tile)
{
    const VALUE previous = NAME(value_from_lane)(x, GREATEST(tile.lane - 1, 0), tile);
    return tile.lane == 0 ? before : previous;
}

/* One step of iterative refinement. Elimination within a lane is stable and needs none. */
STAGE VALUE NAME(refined)(VALUE x, RELATION own, VALUE before, VALUE after, int last_lane,
                          struct tile tile)
{
    const VALUE previous = NAME(previous_unknown)(x, before, tile);
    const VALUE next = NAME(value_from_lane)(x, (tile.lane + 1) % LANES, tile);
    own.y = PLUS(NAME(evaluate)(own, previous, tile.lane < last_lane ? next : after), NEGATED(x));
    MEMO memo;
    NAME(sweep)(own, &memo, last_lane, tile);
    return PLUS(x, NAME(finish)(memo, NUMBER(0), NUMBER(0), last_lane, tile));
}

STAGE BOUNDS NAME(distribute)(REDUCED reduced, VALUE before, VALUE after, int rows, bool refine,
                              struct tile tile)
{
    const int last_lane = NAME(last_lane)(rows);
    VALUE x = NAME(finish)(reduced.memo, before, after, last_lane, tile);
#if REFINES
    if (team_any(refine, tile)) {
        const VALUE better = NAME(refined)(x, reduced.own, before, after, last_lane, tile);
        x = refine ? better : x;
    }
#endif
    const BOUNDS bounds = {NAME(previous_unknown)(x, before, tile), x};
    return bounds;
}
