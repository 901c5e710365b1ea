/* Lets the groups of a cluster agree on a pivot. Each posts its best row to all, so one trip
 * through the network settles the pivot and delivers its row. Follows lu_pivot.cl. */
#include "cluster.cl"

struct letter {
    __align__(16) CANDIDATE candidate;
    __align__(16) VALUE row[WIDTH];
};

/* Steps alternate between two boxes: a group cannot be two steps ahead of another. */
struct mailbox {
    struct letter letters[2][CLUSTER_GROUPS];
    u64 arrivals[2];
};

STAGE u32 shared_address(const void *pointer)
{
    return (u32)__cvta_generic_to_shared(pointer);
}

/* Orders the cluster's accesses to memory, too. */
STAGE void cluster_barrier(void)
{
    cluster_arrive_after_reads();
    cluster_wait();
}

STAGE void open_mailbox(struct mailbox *mailbox)
{
    if (GROUP_THREAD < 2)
        asm volatile(
            "mbarrier.init.shared::cta.b64 [%0], 1; fence.mbarrier_init.release.cluster;" ::"r"(
                shared_address(&mailbox->arrivals[GROUP_THREAD]))
            : "memory");
    cluster_barrier();
}

STAGE void post(uint4 piece, u32 address, u32 arrivals, u32 group)
{
    asm volatile("{ .reg .b32 to, counter;"
                 "mapa.shared::cluster.u32 to, %0, %2; mapa.shared::cluster.u32 counter, %1, %2;"
                 "st.async.shared::cluster.mbarrier::complete_tx::bytes.v4.b32"
                 " [to], {%3, %4, %5, %6}, [counter]; }" ::"r"(address),
                 "r"(arrivals), "r"(group), "r"(piece.x), "r"(piece.y), "r"(piece.z), "r"(piece.w)
                 : "memory");
}

STAGE void await_letters(u32 arrivals, u32 parity)
{
    asm volatile(
        "{ .reg .pred done; again:"
        "mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @!done bra again; }" ::"r"(
            arrivals),
        "r"(parity)
        : "memory");
}

/* Replaces the group's best candidate by the cluster's, and gives `width` values of its row. `part`
 * is the step modulo 4. */
STAGE const VALUE *share_pivot(struct mailbox *mailbox, CANDIDATE *best, const VALUE *row,
                               int width, int part)
{
    const u32 pieces = 1 + width * sizeof(VALUE) / sizeof(uint4);
    struct letter *letters = mailbox->letters[part % 2];
    const u32 arrivals = shared_address(&mailbox->arrivals[part % 2]);
    const u32 own = shared_address(&letters[GROUP_NUMBER % CLUSTER_GROUPS]);
    UNROLL
    for (u32 first = 0; first < pieces * CLUSTER_GROUPS; first += LANES) {
        const u32 item = first + GROUP_THREAD, piece = item % pieces;
        uint4 bits = {};
        memcpy(&bits, best, sizeof *best);
        if (item >= pieces * CLUSTER_GROUPS)
            continue;
        if (piece)
            bits = ((const uint4 *)row)[piece - 1];
        post(bits, own + piece * sizeof(uint4), arrivals, item / pieces);
    }
    if (GROUP_THREAD == LANES - 1)
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(arrivals),
                     "r"((u32)(pieces * CLUSTER_GROUPS * sizeof(uint4)))
                     : "memory");
    await_letters(arrivals, part / 2);
    *best = best_in_warp(letters[(u32)GROUP_THREAD % CLUSTER_GROUPS].candidate, WARP_THREADS);
    return letters[(u32)ROW_OF(best->tag) % CLUSTER_GROUPS].row;
}
