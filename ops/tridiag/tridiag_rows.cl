/* Solves a block of rows held in a blocked tile, HELD to a lane. `condense` eliminates all but the
 * block's link, and `expand` finds the rest from the unknowns at its ends. A dominant block takes
 * METHOD between its lanes, and any other partial pivoting. All the functions here are collective;
 * they need LANES links of scratch.
 *
 * IS_FULL says that every slot holds a row; IS_OPEN, that before and after may be other than 0. */
#include "failure.cl"
#include "tridiag_block.cl"
#include "tridiag_pivot.cl"

#include "tridiag_lane.cl"

/* A dominant block's first and last unknowns, each related to before and after. */
#define SPAN struct NAME(span)
SPAN {
    RELATION first, last;
};

/* The unknowns from which a lane's dominant rows follow. */
#define BOUNDS struct NAME(bounds)
BOUNDS {
    VALUE before, last;
};

#include "tridiag_cr.cl"

/* A method is REDUCED, what a lane keeps, and two functions:
 *   SPAN REDUCE(SEGMENT own, REDUCED *, int rows, int *zero_row, tile)   the span only if IS_OPEN;
 *   BOUNDS DISTRIBUTE(REDUCED, VALUE before, VALUE after, int rows, bool refine, tile). */
#define METHOD_CR 0
#define METHOD_PCR 1
#define METHOD_WANG_MOU 2
#define METHOD_LADNER_FISCHER 3
#define REFINES (METHOD != METHOD_CR)
#if METHOD == METHOD_CR
#define REDUCED CR_PIVOTS
#define REDUCE NAME(cr_reduce)
#define DISTRIBUTE NAME(cr_distribute)
#else
#include "tridiag_separators.cl"
#define REDUCED SEPARATOR
#define REDUCE NAME(separators_reduce)
#define DISTRIBUTE NAME(separators_distribute)
#endif

/* Traits that a block has if any of its rows does. */
#define MATRIX_NOT_FINITE 1U
#define RHS_NOT_FINITE 2U
#define SUM_NOT_ZERO 4U
#define NEEDS_PIVOTS 8U
#define BARELY_DOMINANT 16U
#define STARTS_WITH_ZERO_SUM 32U /* Only then is SUM_NOT_ZERO worth a vote. */

#define WORK struct NAME(work)
WORK {
    int rows, count; /* In the block, and in this lane. */
    u32 traits;
    bool sum_not_zero; /* In this lane. */
    bool team_pivots;
    int zero_row;
    FACTOR factors[HELD];
    REDUCED reduced;
    JOINT_PIVOTS joint_pivots;
};

STAGE void NAME(examine)(WORK *work, const ROW rows[HELD], struct tile tile)
{
    bool matrix_finite = true, rhs_finite = true, sums_zero = true, dominant = true, amply = true;
    REAL least = LARGEST_REAL, most = 0;
    UNROLL for (int i = 0; i < HELD; i++)
        if (i < work->count) {
            const ROW row = rows[i];
            matrix_finite &= NAME(is_finite)(row.lower) & NAME(is_finite)(row.diag) &
                             NAME(is_finite)(row.upper);
            rhs_finite &= NAME(is_finite)(row.rhs);
            sums_zero &= JOIN(VALUE, equal)(PLUS(row.lower, row.upper), NEGATED(row.diag));
            dominant &= NAME(dominates)(row.diag, 1, row.lower, row.upper);
            amply &= !REFINES || NAME(dominates)(row.diag, (REAL)0.99F, row.lower, row.upper);
            least = fmin(least, NAME(size)(row.diag));
            most = fmax(most, NAME(size)(row.diag));
        }
    /* Only pivoting scales rows, without which extreme ones overflow. */
    dominant &= (least >= TINY_REAL || least == 0) && most <= 1 / TINY_REAL;
    const u32 traits = (matrix_finite ? 0 : MATRIX_NOT_FINITE) | (rhs_finite ? 0 : RHS_NOT_FINITE) |
                       (dominant ? 0 : NEEDS_PIVOTS) | (amply ? 0 : BARELY_DOMINANT) |
                       (sums_zero && tile.lane == 0 ? STARTS_WITH_ZERO_SUM : 0);
    work->sum_not_zero = !sums_zero;
    work->traits = ROW_VOTE(traits, VOTE_UNION, tile);
    work->team_pivots = LANES > 1 && team_any(work->traits & NEEDS_PIVOTS, tile);
}

/* Takes `rows` rows from the ports. Unless `joined_before`, the first lower counts as 0, and unless
 * `joined_after` the last upper, which is in LAST_SLOT. */
STAGE void NAME(take_rows)(WORK *work, ROW held[HELD], const VALUE lower[], const VALUE diag[],
                           const VALUE upper[], const VALUE rhs[], int rows, bool joined_before,
                           bool joined_after, struct tile tile)
{
    UNROLL for (int i = 0; i < HELD; i++) {
        const ROW row = {lower[i], diag[i], upper[i], rhs[i]};
        held[i] = row;
    }
    if (!joined_before && tile.lane == 0)
        held[0].lower = NUMBER(0);
    if (!joined_after && tile.lane == NAME(last_lane)(rows))
        held[LAST_SLOT].upper = NUMBER(0);
    work->rows = rows;
    work->count = IS_FULL ? HELD : rows - tile.lane * HELD;
    NAME(examine)(work, held, tile);
}

STAGE LINK NAME(link_of_span)(SPAN span)
{
    const LINK link = {{{span.first.p, NUMBER(1), NUMBER(0), span.first.q, span.first.y},
                        {span.last.p, NUMBER(0), NUMBER(1), span.last.q, span.last.y}}};
    return link;
}

/* Lanes of both kinds go through both kinds of tree, and keep only the results of their own. */
STAGE LINK NAME(condense)(WORK *work, const ROW held[HELD], struct tile tile)
{
    const bool pivots = work->traits & NEEDS_PIVOTS;
    const int first_row = tile.lane * HELD;
    int plain_zero = NO_ROW, pivoted_zero = NO_ROW;
    SEGMENT segment = {NAME(same_as_after)(), {NUMBER(0), NUMBER(1), NUMBER(0), NUMBER(0)}};
    const SPAN apart = {segment.first, segment.first};
    LINK link = NAME(link_of_span)(apart);
    if (pivots)
        link = NAME(eliminate_with_pivots)(held, first_row, work->count, work->factors,
                                           &pivoted_zero);
    else
        segment = NAME(eliminate_plainly)(held, first_row, work->count, work->factors, &plain_zero);

    const SPAN span = REDUCE(segment, &work->reduced, work->rows, &plain_zero, tile);
    if (work->team_pivots)
        link = NAME(link_up)(link, &work->joint_pivots, NAME(last_lane)(work->rows), &pivoted_zero,
                             tile);
    work->zero_row = work->count <= 0 ? NO_ROW : pivots ? pivoted_zero : plain_zero;
    return pivots || !IS_OPEN ? link : NAME(link_of_span)(span);
}

STAGE void NAME(expand)(const WORK *work, JOINT start, JOINT end, VALUE x[HELD], struct tile tile)
{
    const bool pivots = work->traits & NEEDS_PIVOTS;
    const bool refine = !pivots && work->traits & BARELY_DOMINANT;
    const BOUNDS bounds = DISTRIBUTE(work->reduced, IS_OPEN ? start.left : NUMBER(0),
                                           IS_OPEN ? end.right : NUMBER(0), work->rows, refine, tile);
    if (work->team_pivots)
        NAME(link_down)(&start, &end, work->joint_pivots, NAME(last_lane)(work->rows), tile);
    if (pivots)
        NAME(substitute_with_pivots)(work->factors, work->count, start, end, x);
    else
        NAME(substitute_plainly)(work->factors, work->count, bounds.before, bounds.last, x);
}

/* ---- Failure. ---- */

/* Ballots, of which the greatest counts. A zero pivot's is ZERO_PIVOT_BALLOT less its row. */
#define SUM_NOT_ZERO_BALLOT 1U
#define OVERFLOW_BALLOT 2U
#define ZERO_PIVOT_BALLOT 0x40000000U

STAGE u32 NAME(sum_ballot)(const WORK *work)
{
    return work->traits & STARTS_WITH_ZERO_SUM && work->sum_not_zero ? SUM_NOT_ZERO_BALLOT : 0;
}

/* Where in a system of `length` rows the block that starts at `first_row` fails, as `enum fault`
 * counts, or -1. `traits` are those of the system, as far as they are known. */
STAGE i64 NAME(find_fault)(const WORK *work, u32 traits, const VALUE x[HELD], i64 first_row,
                           i64 length, struct tile tile)
{
    bool finite = true;
    UNROLL for (int i = 0; i < HELD; i++)
        finite &= i >= work->count || NAME(is_finite)(x[i]);
    const u32 own = work->zero_row != NO_ROW                 ? ZERO_PIVOT_BALLOT - work->zero_row
                    : !finite && !(traits & RHS_NOT_FINITE) ? OVERFLOW_BALLOT
                    : traits & SUM_NOT_ZERO                  ? 0
                                                             : NAME(sum_ballot)(work);
    const u32 ballot = ROW_VOTE(own, VOTE_GREATEST, tile);
    if (traits & MATRIX_NOT_FINITE)
        return -1;
    if (ballot > OVERFLOW_BALLOT)
        return first_row + (ZERO_PIVOT_BALLOT - ballot);
    if (ballot == OVERFLOW_BALLOT)
        return length + FAULT_NOT_FINITE;
    const bool sums_zero = work->traits & STARTS_WITH_ZERO_SUM && !(traits & SUM_NOT_ZERO);
    return sums_zero && ballot == 0 ? length + FAULT_ZERO_SUMS : -1;
}

/* Makes the results of a failed block NaN, and reports it or sets `info`. */
STAGE void NAME(conclude)(i64 fault, i64 system, i64 length, VALUE x[HELD], i64 info[],
                          GLOBAL u64 *status, struct tile tile)
{
    info[0] = LEAST(fault + 1, length);
    if (fault < 0)
        return;
    const REAL not_a_number = F32_FROM_BITS(0x7fc00000U);
    UNROLL for (int i = 0; i < HELD; i++)
        x[i] = SCALED(NUMBER(1), not_a_number);
    if (REPORTS && tile.lane == 0 && tile.active)
        report_failure(status, (u64)(system * (length + FAULT_KINDS) + fault));
}
