/* Solves a block of rows held in a blocked tile, HELD to a lane. `condense` eliminates all but the
 * block's link, and `expand` finds the rest from the unknowns at its ends. A dominant block takes
 * METHOD between its lanes, and any other partial pivoting. All the functions here are collective;
 * none other may come between those two.
 *
 * IS_FULL says that every slot holds a row; IS_OPEN, that before and after may be other than 0. */
#include "failure.cl"
#include "tridiag_tree.cl"

#include "tridiag_lane.cl"

#define METHOD_CR 0
#define METHOD_PCR 1
#define METHOD_WANG_MOU 2
#define METHOD_LADNER_FISCHER 3
#if METHOD != METHOD_CR
#include "tridiag_separators.cl"
#endif

#define WORK struct NAME(work)
WORK {
    int rows;
    bool partial, empty; /* This lane. An empty one works on whatever its slots hold. */
    u32 traits;
    bool sum_not_zero; /* In this lane, if STARTS_WITH_ZERO_SUM. */
    int zero_row;
    FACTOR factors[HELD];
#if METHOD != METHOD_CR
    bool team_pivots;
    SEPARATOR separator;
#endif
};

STAGE bool NAME(sums_to_zero)(ROW row)
{
    return JOIN(VALUE, equal)(PLUS(row.lower, row.upper), NEGATED(row.diag));
}

/* The traits of the lane's rows. */
STAGE u32 NAME(lane_traits)(const ROW rows[HELD], bool partial)
{
    bool matrix_finite = true, rhs_finite = true, dominant = true, amply = true;
    REAL least = LARGEST_REAL, most = 0;
    UNROLL for (int i = 0; i < HELD; i++)
        if (HOLDS(i, partial)) {
            const ROW row = rows[i];
            rhs_finite &= NAME(is_finite)(row.rhs);
            dominant &= NAME(dominates)(row.diag, 1, row.lower, row.upper);
            if (METHOD != METHOD_CR)
                amply &= NAME(dominates)(row.diag, (REAL)0.99F, row.lower, row.upper);
            least = fmin(least, NAME(size)(row.diag));
            most = fmax(most, NAME(size)(row.diag));
        }
    /* Only pivoting scales rows, without which extreme ones overflow. */
    dominant &= (least >= TINY_REAL || least == 0) && most <= 1 / TINY_REAL;
    if (!dominant)
        UNROLL for (int i = 0; i < HELD; i++)
            matrix_finite &= !HOLDS(i, partial) || (NAME(is_finite)(rows[i].lower) &&
                                            NAME(is_finite)(rows[i].diag) &&
                                            NAME(is_finite)(rows[i].upper));
    return (matrix_finite ? 0 : MATRIX_NOT_FINITE) | (rhs_finite ? 0 : RHS_NOT_FINITE) |
           (dominant ? 0 : NEEDS_PIVOTS) | (amply ? 0 : BARELY_DOMINANT);
}

STAGE void NAME(examine)(WORK *work, const ROW rows[HELD], struct tile tile)
{
    const bool zero_sum = tile.lane == 0 && NAME(sums_to_zero)(rows[0]);
    const u32 traits = NAME(lane_traits)(rows, work->partial) | (zero_sum ? STARTS_WITH_ZERO_SUM : 0);
    work->traits = ROW_VOTE(work->empty ? 0 : traits, VOTE_UNION, tile);
    work->sum_not_zero = false;
    if (work->traits & STARTS_WITH_ZERO_SUM && !work->empty)
        UNROLL for (int i = 0; i < HELD; i++)
            work->sum_not_zero |= HOLDS(i, work->partial) && !NAME(sums_to_zero)(rows[i]);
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
    work->partial = rows - tile.lane * HELD == LAST_SLOT + 1;
    work->empty = !IS_FULL && tile.lane * HELD >= rows;
    NAME(examine)(work, held, tile);
}

/* Gives lane 0 the block's link. */
STAGE LINK NAME(condense)(WORK *work, const ROW held[HELD], struct tile tile)
{
    const bool pivots = work->traits & NEEDS_PIVOTS;
    const int first_row = tile.lane * HELD, last_lane = NAME(last_lane)(work->rows);
    SEGMENT segment = {NAME(same_as_after)(), {NUMBER(0), NUMBER(1), NUMBER(0), NUMBER(0)}};
    LINK link = {0};
    int *zero_row = &work->zero_row;
    *zero_row = NO_ROW;
    if (pivots)
        link = NAME(eliminate_with_pivots)(held, first_row, work->partial, work->factors, zero_row);
    else
        segment = NAME(eliminate_plainly)(held, first_row, work->partial, work->factors, zero_row);
#if METHOD == METHOD_CR
    NAME(tree_up)(&segment, &link, pivots, last_lane, zero_row, tile);
    if (tile.lane == 0 && !pivots)
        link = NAME(link_of_segment)(segment, work->rows, zero_row);
#else
    /* Rows of both kinds take both steps, and keep the results of their own. */
    const LINK plain = NAME(separators_reduce)(segment, &work->separator, work->rows, zero_row, tile);
    link = pivots ? link : plain;
    work->team_pivots = WORTH_A_STEP(pivots, tile);
    if (work->team_pivots)
        NAME(tree_up)(&segment, &link, true, pivots ? last_lane : -1, zero_row, tile);
#endif
    return link;
}

/* Lane 0 has the block's ends. */
STAGE void NAME(expand)(const WORK *work, ENDS ends, VALUE x[HELD], struct tile tile)
{
    const bool pivots = work->traits & NEEDS_PIVOTS;
    const int last_lane = NAME(last_lane)(work->rows);
#if METHOD == METHOD_CR
    ends = NAME(tree_down)(ends, pivots, last_lane, tile);
#else
    if (work->team_pivots)
        ends = NAME(tree_down)(ends, true, pivots ? last_lane : -1, tile);
    const bool refine = !pivots && work->traits & BARELY_DOMINANT;
    const ENDS plain = NAME(separators_distribute)(work->separator, ends, last_lane, refine, tile);
    ends = pivots ? ends : plain;
#endif
    if (pivots)
        NAME(substitute_with_pivots)(work->factors, work->partial, ends, x);
    else
        NAME(substitute_plainly)(work->factors, work->partial, ends, x);
}

/* ---- Failure. ---- */

/* Ballots, of which the greatest counts. A zero pivot's is ZERO_PIVOT_BALLOT less its row. */
#define SUM_NOT_ZERO_BALLOT 1U
#define OVERFLOW_BALLOT 2U
#define ZERO_PIVOT_BALLOT 0x40000000U

STAGE u32 NAME(sum_ballot)(const WORK *work)
{
    return work->sum_not_zero ? SUM_NOT_ZERO_BALLOT : 0;
}

/* Where in a system of `length` rows the block that starts at `first_row` fails, as `enum fault`
 * counts, or -1. `traits` are those of the system, as far as they are known. */
STAGE i64 NAME(find_fault)(const WORK *work, u32 traits, const VALUE x[HELD], i64 first_row,
                           i64 length, struct tile tile)
{
    bool finite = true;
    UNROLL for (int i = 0; i < HELD; i++)
        finite &= !HOLDS(i, work->partial) || NAME(is_finite)(x[i]);
    const u32 own = work->zero_row != NO_ROW                 ? ZERO_PIVOT_BALLOT - work->zero_row
                    : !finite && !(traits & RHS_NOT_FINITE) ? OVERFLOW_BALLOT
                    : traits & SUM_NOT_ZERO                  ? 0
                                                             : NAME(sum_ballot)(work);
    const u32 ballot = ROW_VOTE(work->empty ? 0 : own, VOTE_GREATEST, tile);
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
