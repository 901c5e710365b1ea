/* Carries the letters of lu_sharers.cl through a cluster's network. */
#include "cluster.cl"

struct mailbox {
    struct letter letters[2][SHARERS];
    u64 arrivals[2];
};

STAGE u32 shared_address(const void *pointer)
{
    return (u32)__cvta_generic_to_shared(pointer);
}

STAGE void sharers_arrive(struct mailbox *mailbox, bool publishing)
{
    if (publishing)
        cluster_arrive_after_reads();
    else
        cluster_arrive();
}

STAGE void sharers_wait(struct mailbox *mailbox)
{
    cluster_wait();
}

STAGE void open_mailbox(struct mailbox *mailbox, u8 *office)
{
    if (GROUP_THREAD < 2)
        asm volatile(
            "mbarrier.init.shared::cta.b64 [%0], 1; fence.mbarrier_init.release.cluster;" ::"r"(
                shared_address(&mailbox->arrivals[GROUP_THREAD]))
            : "memory");
    sharers_arrive(mailbox, true);
    sharers_wait(mailbox);
}

STAGE void close_mailbox(struct mailbox *mailbox)
{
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

STAGE void deliver(struct mailbox *mailbox, CANDIDATE best, const VALUE *row, u32 pieces,
                   int column, int part)
{
    const u32 arrivals = shared_address(&mailbox->arrivals[part % 2]);
    const u32 own = shared_address(&mailbox->letters[part % 2][GROUP_NUMBER % SHARERS]);
    UNROLL
    for (u32 first = 0; first < pieces * SHARERS; first += LANES) {
        const u32 item = first + GROUP_THREAD, piece = item % pieces;
        if (item < pieces * SHARERS)
            post(piece_of(best, row, piece), own + piece * sizeof(uint4), arrivals, item / pieces);
    }
    if (GROUP_THREAD == LANES - 1)
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(arrivals),
                     "r"((u32)(pieces * SHARERS * sizeof(uint4)))
                     : "memory");
    await_letters(arrivals, part / 2);
}
