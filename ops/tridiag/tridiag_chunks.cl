/* One chunk of a system of `length` rows. Without `ends` it gives the chunk's link; with them it
 * repeats that elimination and gives the unknowns. Blocked layout in and out. */
#include "tridiag_rows.cl"

#include "tridiag_records.cl"

STAGE void NAME(tridiag_chunks)(const VALUE lower[], const VALUE diag[], const VALUE upper[],
                                const VALUE rhs[], const VALUE ends[], VALUE link[], VALUE x[],
                                i64 info[], i64 length, i64 chunks, i64 inner, GLOBAL u64 *status,
                                struct tile tile)
{
    const i64 chunk = NAME(chunk_number)(chunks, inner, tile);
    const i64 first_row = chunk * RHS_LENGTH;
    const int rows = IS_FULL ? RHS_LENGTH : (int)LEAST(length - first_row, RHS_LENGTH);
    WORK work;
    ROW held[HELD];
    NAME(take_rows)(&work, held, lower, diag, upper, rhs, rows, IS_PERIODIC || chunk > 0,
                    IS_PERIODIC || chunk < chunks - 1, tile);
    const LINK condensed = NAME(condense)(&work, held, tile);
#if HAS_ENDS
    NAME(expand)(&work, NAME(read_ends)(ends), x, tile);
    const u32 traits = NAME(read_traits)(ends[ENDS_VALUES - 1], 1, tile);
    const i64 fault = NAME(find_fault)(&work, traits, x, first_row, length, tile);
    const i64 system = fault < 0 ? 0 : tile.row / inner / chunks * inner + tile.row % inner;
    NAME(conclude)(fault, system, length, x, info, status, tile);
#else
    const bool later_sum = ROW_VOTE(NAME(sum_ballot)(&work), VOTE_GREATEST, tile) != 0;
    const bool sum_not_zero = later_sum || !(work.traits & STARTS_WITH_ZERO_SUM);
    NAME(write_link)(link, condensed, work.traits | (sum_not_zero ? SUM_NOT_ZERO : 0));
#endif
}
