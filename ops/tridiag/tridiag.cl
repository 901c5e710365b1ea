/* Solves a system that fits one tile. Blocked layout in and out. */
#include "tridiag_rows.cl"

#include "tridiag_failure.cl"

STAGE void NAME(tridiag)(const VALUE lower[], const VALUE diag[], const VALUE upper[],
                         const VALUE rhs[], VALUE x[], i64 info[], GLOBAL u64 *status,
                         struct tile tile)
{
    WORK work;
    ROW held[HELD];
    NAME(take_rows)(&work, held, lower, diag, upper, rhs, RHS_LENGTH, IS_OPEN, IS_OPEN, tile);
    const LINK link = NAME(condense)(&work, held, tile);
    ENDS ends = {0};
    if (tile.lane == 0)
        ends = NAME(solve_link)(link, IS_OPEN || work.traits & NEEDS_PIVOTS, RHS_LENGTH,
                                &work.zero_row);
    NAME(expand)(&work, ends, x, tile);
    const i64 fault = NAME(find_fault)(&work, work.traits, x, 0, RHS_LENGTH, tile);
    NAME(conclude)(fault, tile.row, RHS_LENGTH, x, info, status, tile);
}
