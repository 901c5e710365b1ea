/* Solves a block of rows held in a blocked tile, HELD to a lane. `condense` eliminates all but the
 * block's link, and `expand` finds the rest from the unknowns at its ends. A dominant block takes
 * METHOD between its lanes, and any other partial pivoting. Those two are collective, and no other
 * collective may come between them.
 *
 * IS_FULL says that every slot holds a row; IS_OPEN, that before and after may be other than 0. */
#include "tridiag_tree.cl"

#include "tridiag_lane.cl"

#define METHOD_CR 0
#define METHOD_PCR 1
#define METHOD_WANG_MOU 2
#define METHOD_LADNER_FISCHER 3
#if METHOD != METHOD_CR
#include "tridiag_separators.cl"
#endif

#define WORK NAME(work)
typedef struct {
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
} WORK;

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
    {
        if (HOLDS(i, partial)) {
            const ROW row = rows[i];
            rhs_finite &= NAME(is_finite)(row.rhs);
            dominant &= NAME(dominates)(row.diag, 1, row.lower, row.upper);
            if (METHOD != METHOD_CR)
                amply &= NAME(dominates)(row.diag, (REAL)0.99F, row.lower, row.upper);
            least = fmin(least, NAME(size)(row.diag));
            most = fmax(most, NAME(size)(row.diag));
        }
    }
    /* Only pivoting scales rows, without which extreme ones overflow. */
    dominant &= (least >= TINY_REAL || least == 0) && most <= 1 / TINY_REAL;
    if (!dominant) {
        UNROLL for (int i = 0; i < HELD; i++)
        {
            matrix_finite &= !HOLDS(i, partial) ||
                             (NAME(is_finite)(rows[i].lower) && NAME(is_finite)(rows[i].diag) &&
                              NAME(is_finite)(rows[i].upper));
        }
    }
    return (matrix_finite ? 0 : MATRIX_NOT_FINITE) | (rhs_finite ? 0 : RHS_NOT_FINITE) |
           (dominant ? 0 : NEEDS_PIVOTS) | (amply ? 0 : BARELY_DOMINANT);
}

STAGE void NAME(examine)(WORK *work, const ROW rows[HELD], struct tile tile)
{
    const bool zero_sum = tile.lane == 0 && NAME(sums_to_zero)(rows[0]);
    const u32 traits =
        NAME(lane_traits)(rows, work->partial) | (zero_sum ? STARTS_WITH_ZERO_SUM : 0);
    work->traits = ROW_VOTE(work->empty ? 0 : traits, VOTE_UNION, tile);
    work->sum_not_zero = false;
    if (work->traits & STARTS_WITH_ZERO_SUM && !work->empty) {
        UNROLL for (int i = 0; i < HELD; i++)
        {
            work->sum_not_zero |= HOLDS(i, work->partial) && !NAME(sums_to_zero)(rows[i]);
        }
    }
}

/* Takes `rows` rows from the ports. Unless `joined_before`, the first lower counts as 0, and unless
 * `joined_after` the last upper, which is in LAST_SLOT. */
STAGE void NAME(take_rows)(WORK *work, ROW held[HELD], const VALUE lower[], const VALUE diag[],
                           const VALUE upper[], const VALUE rhs[], int rows, bool joined_before,
                           bool joined_after, struct tile tile)
{
    UNROLL for (int i = 0; i < HELD; i++)
    {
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
    const LINK plain =
        NAME(separators_reduce)(segment, &work->separator, work->rows, zero_row, tile);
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
