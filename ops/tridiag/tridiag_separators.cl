/* For the methods that take the lanes' last unknowns as a tridiagonal system with a unit diagonal,
 * one relation in each lane. Such a method has a MEMO and two collective functions:
 *   SPAN sweep(RELATION own, MEMO *memo, int last_lane, tile)   lane 0's span, if IS_OPEN;
 *   VALUE finish(MEMO memo, VALUE before, VALUE after, int last_lane, tile)   the lane's unknown.
 */

/* A dominant block's first and last unknowns, each related to before and after. */
#define SPAN NAME(span)
typedef struct {
    RELATION first, last;
} SPAN;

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

#define SEPARATOR NAME(separator_memo)
typedef struct {
    RELATION own;
    MEMO memo;
} SEPARATOR;

/* Gives lane 0 the block's link, if IS_OPEN. */
STAGE LINK NAME(separators_reduce)(SEGMENT own, SEPARATOR *reduced, int rows, int *zero_row,
                                   struct tile tile)
{
    const int last_lane = NAME(last_lane)(rows);
    RELATION next = NAME(relation_from_lane)(own.first, (tile.lane + 1) % LANES, tile);
    if (tile.lane >= last_lane)
        next = NAME(same_as_after)();
    const int unknown = LEAST((tile.lane + 1) * HELD, rows) - 1;
    reduced->own = NAME(separator)(own.last, next, unknown, zero_row);
    const SPAN span = NAME(sweep)(reduced->own, &reduced->memo, last_lane, tile);
    const RELATION first = NAME(reach_right)(own.first, span.first), last = span.last;
    const LINK link = {{{first.p, NUMBER(1), NUMBER(0), first.q, first.y},
                        {last.p, NUMBER(0), NUMBER(1), last.q, last.y}}};
    return link;
}

/* One step of iterative refinement; elimination within a lane is stable and needs none. Cyclic
 * reduction finds the correction, as it alone stays stable however ill-conditioned the system. */
STAGE ENDS NAME(refined)(ENDS ends, RELATION own, VALUE after, int last_lane, struct tile tile)
{
    const VALUE x = ends.end.left;
    const VALUE next = NAME(value_from_lane)(x, (tile.lane + 1) % LANES, tile);
    const VALUE due = NAME(evaluate)(own, ends.start.left, tile.lane < last_lane ? next : after);
    SEGMENT residual = {NAME(same_as_after)(), {own.p, NUMBER(1), own.q, PLUS(due, NEGATED(x))}};
    LINK unused;
    int ignored; /* A zero pivot shows in the result. */
    NAME(tree_up)(&residual, &unused, false, last_lane, &ignored, tile);
    ENDS change =
        NAME(solve_link)(NAME(link_of_segment)(residual, 1, &ignored), false, 1, &ignored);
    change = NAME(tree_down)(change, false, last_lane, tile);
    ends.start.left = PLUS(ends.start.left, change.start.left);
    ends.end.left = PLUS(x, change.end.left);
    return ends;
}

/* The ends of this lane's segment, from those of the whole in lane 0. */
STAGE ENDS NAME(separators_distribute)(SEPARATOR reduced, ENDS ends, int last_lane, bool refine,
                                       struct tile tile)
{
    const VALUE before = IS_OPEN ? NAME(value_from_lane)(ends.start.left, 0, tile) : NUMBER(0);
    const VALUE after = IS_OPEN ? NAME(value_from_lane)(ends.end.right, 0, tile) : NUMBER(0);
    ends.end.left = NAME(finish)(reduced.memo, before, after, last_lane, tile);
    const VALUE previous = NAME(value_from_lane)(ends.end.left, GREATEST(tile.lane - 1, 0), tile);
    ends.start.left = tile.lane == 0 ? before : previous;
    if (LANES == 1 || !WORTH_A_STEP(refine, tile))
        return ends;
    const ENDS better = NAME(refined)(ends, reduced.own, after, last_lane, tile);
    return refine ? better : ends;
}
