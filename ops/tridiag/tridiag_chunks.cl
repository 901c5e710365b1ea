/* One chunk of a system of `length` rows. In a cluster it gives the unknowns. Otherwise a first
 * pass gives the chunk's link, and a second, given its `ends`, repeats that elimination and goes on
 * to the unknowns. Blocked layout in and out. */
#include "tridiag_rows.cl"

#include "tridiag_failure.cl"
#include "tridiag_records.cl"
#if CLUSTER_CHUNKS
#include "tridiag_cluster.cl"
#endif

/* The traits of the chunk, with SUM_NOT_ZERO settled. Collective. */
STAGE u32 NAME(chunk_traits)(const WORK *work, struct tile tile)
{
    const bool later_sum = ROW_VOTE(work->sum_not_zero, VOTE_UNION, tile);
    const bool sum_not_zero = later_sum || !(work->traits & STARTS_WITH_ZERO_SUM);
    return work->traits | (sum_not_zero ? SUM_NOT_ZERO : 0);
}

STAGE void NAME(tridiag_chunks)(const VALUE lower[], const VALUE diag[], const VALUE upper[],
                                const VALUE rhs[], const VALUE ends[], VALUE link[], VALUE x[],
                                i64 info[], i64 length, i64 chunks, i64 inner, GLOBAL u64 *status,
                                struct tile tile)
{
#if CLUSTER_CHUNKS
    const i64 chunk = GROUP_NUMBER % CLUSTER_CHUNKS;
#else
    const i64 chunk = NAME(chunk_number)(chunks, inner, tile);
#endif
    const i64 first_row = chunk * RHS_LENGTH;
    const int rows = IS_FULL ? RHS_LENGTH : (int)LEAST(length - first_row, RHS_LENGTH);
    WORK work;
    ROW held[HELD];
    const bool follows = IS_PERIODIC || chunk > 0, precedes = IS_PERIODIC || chunk < chunks - 1;
    NAME(take_rows)(&work, held, lower, diag, upper, rhs, rows, follows, precedes, tile);
    u32 traits = !HAS_ENDS        ? NAME(chunk_traits)(&work, tile)
                 : tile.lane == 0 ? TRAITS_OF(ends, ENDS_VALUES)
                                  : 0;
    const LINK condensed = NAME(condense)(&work, held, tile);
#if HAS_LINK
    NAME(write_link)(link, condensed, traits);
#else
#if CLUSTER_CHUNKS
    NAME(expand)(&work, NAME(solve_in_cluster)(condensed, &traits, (int)chunk, tile), x, tile);
    cluster_wait();
#else
    (void)condensed; /* The first pass wrote it; only `work` is needed here. */
    NAME(expand)(&work, NAME(read_ends)(ends), x, tile);
    traits = ROW_VOTE(traits, VOTE_UNION, tile);
#endif
    const i64 fault = NAME(find_fault)(&work, traits, x, first_row, length, tile);
    const i64 system = fault < 0 ? 0 : tile.row / inner / chunks * inner + tile.row % inner;
    NAME(conclude)(fault, system, length, x, info, status, tile);
#endif
}
