/* Votes among the lanes of a row. */
#ifndef GPUOPS_TRIDIAG_VOTE
#define GPUOPS_TRIDIAG_VOTE

#include "tile.cl"

enum vote { VOTE_UNION, VOTE_GREATEST };

/* Combines the lanes' ballots. Quickest when all are 0. Collective; needs a u32 of scratch. */
STAGE u32 row_vote(u32 ballot, enum vote vote, SHARED u32 *tally, struct tile tile)
{
#if LANES == 1
    return ballot;
#else
#if IS_CUDA
    if (!team_any(ballot != 0, tile))
        return 0;
#endif
    BARRIER();
    if (tile.lane == 0)
        *tally = 0;
    BARRIER();
#if IS_CUDA
    if (ballot != 0)
        vote == VOTE_UNION ? atomicOr(tally, ballot) : atomicMax(tally, ballot);
#else
    if (ballot != 0)
        vote == VOTE_UNION ? atomic_or(tally, ballot) : atomic_max(tally, ballot);
#endif
    BARRIER();
    return *tally;
#endif
}

/* Whether the team should take a collective step that only flagged rows need. PoCL takes several
 * times as long to build a branch around barriers as to build the step. */
#define WORTH_A_STEP(flag, tile) (!IS_CUDA || team_any(flag, tile))

#define ROW_VOTE(ballot, vote, tile) row_vote(ballot, vote, &SCRATCH(u32, tile, 0), tile)

#endif
