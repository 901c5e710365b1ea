/* For the methods that take the lanes' last unknowns as a tridiagonal system with a unit diagonal,
 * one relation in each lane. Such a method has a MEMO and two collective functions:
 *   SPAN sweep(RELATION own, MEMO *memo, int last_lane, tile)   the span only if IS_OPEN;
 *   VALUE finish(MEMO memo, VALUE before, VALUE after, int last_lane, tile)   the lane's unknown. */
#define VALUE_LANES(f) NAME(value_##f)
#define ITEM VALUE
#define ITEM_NAME VALUE_LANES
#include "lanes.cl"

#define RELATION_LANES(f) NAME(relation_##f)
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

#define SEPARATOR struct NAME(separator_memo)
SEPARATOR {
    RELATION own;
    MEMO memo;
};

STAGE SPAN NAME(separators_reduce)(SEGMENT own, SEPARATOR *reduced, int rows, int *zero_row, struct tile tile)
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

/* One step of iterative refinement; elimination within a lane is stable and needs none. Cyclic
 * reduction finds the correction, as it alone stays stable however ill-conditioned the system. */
STAGE BOUNDS NAME(refined)(BOUNDS bounds, RELATION own, VALUE after, int rows, struct tile tile)
{
    const VALUE next = NAME(value_from_lane)(bounds.last, (tile.lane + 1) % LANES, tile);
    const VALUE due =
        NAME(evaluate)(own, bounds.before, tile.lane < NAME(last_lane)(rows) ? next : after);
    const SEGMENT residual = {NAME(same_as_after)(),
                              {own.p, NUMBER(1), own.q, PLUS(due, NEGATED(bounds.last))}};
    CR_PIVOTS pivots;
    int ignored; /* A zero pivot shows in the result. */
    NAME(cr_reduce)(residual, &pivots, rows, &ignored, tile);
    const BOUNDS change = NAME(cr_distribute)(pivots, NUMBER(0), NUMBER(0), rows, false, tile);
    const BOUNDS better = {PLUS(bounds.before, change.before), PLUS(bounds.last, change.last)};
    return better;
}

STAGE BOUNDS NAME(separators_distribute)(SEPARATOR reduced, VALUE before, VALUE after, int rows,
                                         bool refine, struct tile tile)
{
    const VALUE x = NAME(finish)(reduced.memo, before, after, NAME(last_lane)(rows), tile);
    const VALUE previous = NAME(value_from_lane)(x, GREATEST(tile.lane - 1, 0), tile);
    const BOUNDS bounds = {tile.lane == 0 ? before : previous, x};
    /* PoCL takes three times as long to build this branch as the step itself. */
    if (LANES == 1 || (IS_CUDA && !team_any(refine, tile)))
        return bounds;
    const BOUNDS better = NAME(refined)(bounds, reduced.own, after, rows, tile);
    return refine ? better : bounds;
}
