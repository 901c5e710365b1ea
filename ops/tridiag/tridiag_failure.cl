/* Decides whether a solved block belongs to a singular system, and says so. */
#include "failure.cl"

/* Ballots, of which the greatest counts. A zero pivot's is ZERO_PIVOT_BALLOT less its row. */
#define SUM_NOT_ZERO_BALLOT 1U
#define OVERFLOW_BALLOT 2U
#define ZERO_PIVOT_BALLOT 0x40000000U

/* Where in a system of `length` rows the block that starts at `first_row` fails, as `enum fault`
 * counts, or -1. `traits` are those of the system, as far as they are known. Collective. */
STAGE i64 NAME(find_fault)(const WORK *work, u32 traits, const VALUE x[HELD], i64 first_row,
                           i64 length, struct tile tile)
{
    bool finite = true;
    UNROLL for (int i = 0; i < HELD; i++)
    {
        finite &= !HOLDS(i, work->partial) || NAME(is_finite)(x[i]);
    }
    u32 own = work->sum_not_zero && !(traits & SUM_NOT_ZERO) ? SUM_NOT_ZERO_BALLOT : 0;
    if (!finite && !(traits & RHS_NOT_FINITE))
        own = OVERFLOW_BALLOT;
    if (work->zero_row != NO_ROW)
        own = ZERO_PIVOT_BALLOT - work->zero_row;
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
    {
        x[i] = SCALED(NUMBER(1), not_a_number);
    }
    if (REPORTS && tile.lane == 0 && tile.active)
        report_failure(status, (u64)(system * (length + FAULT_KINDS) + fault));
}
