/* Lets the SHARERS groups of a panel agree on a pivot. Each posts its best row to all, so one trip
 * settles the pivot and delivers its row. CUDA only; follows lu_pivot.cl.
 *
 * The two carriers define the same things. Steps alternate between two boxes, as a group cannot be
 * two steps ahead of another. `sharers_arrive` and `sharers_wait` are the halves of a barrier,
 * which orders the groups' writes to device memory if `publishing`. */

struct letter {
    __align__(16) CANDIDATE candidate;
    __align__(16) VALUE row[WIDTH];
};

/* The first piece of a letter is its candidate, and the rest are its row. */
STAGE uint4 piece_of(CANDIDATE candidate, const VALUE *row, u32 piece)
{
    uint4 bits = {};
    memcpy(&bits, &candidate, sizeof candidate);
    if (piece)
        bits = ((const uint4 *)row)[piece - 1];
    return bits;
}

#if CLUSTER_GROUPS > 1
#include "lu_cluster.cl"
#else
#include "lu_grid.cl"
#endif

/* Replaces the group's best candidate by the best of all, and gives `width` values of its row. The
 * step is `column` + `part` of the panel, where `column` is a multiple of 4. */
STAGE const VALUE *share_pivot(struct mailbox *mailbox, CANDIDATE *best, const VALUE *row,
                               int width, int column, int part)
{
    const struct letter *letters = mailbox->letters[part % 2];
    deliver(mailbox, *best, row, 1 + width * sizeof(VALUE) / sizeof(uint4), column, part);
    const u32 first = (u32)GROUP_THREAD % LEAST(SHARERS, WARP_THREADS);
    CANDIDATE own = letters[first].candidate;
    UNROLL
    for (int further = WARP_THREADS; further < SHARERS; further += WARP_THREADS)
        own = better(own, letters[first + further].candidate);
    *best = best_in_warp(own, WARP_THREADS);
    return letters[(u32)ROW_OF(best->tag) % SHARERS].row;
}
