/* Votes among the lanes of a row, and the steps of trees over them. */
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

#define ROW_VOTE(ballot, vote, tile) row_vote(ballot, vote, &SCRATCH(u32, tile, 0), tile)

/* The item of a lane in the same block of 2 `width` lanes; `prefix` is the ITEM_NAME of lanes.cl. */
#if IS_CUDA
#define FROM_BLOCK(prefix, item, source, width, tile)                   \
    ((width) < NEAR_LANES ? prefix(from_near_lane)(item, source, tile) \
                          : prefix(from_lane)(item, source, tile))
#else
#define FROM_BLOCK(prefix, item, source, width, tile) prefix(from_lane)(item, source, tile)
#endif

/* The first lane of the upper half of that block. */
STAGE int middle_lane(int width, struct tile tile)
{
    return (tile.lane | width) & -width;
}

#endif
