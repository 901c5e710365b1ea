/* Carries the letters of lu_sharers.cl through device memory, in a cooperative launch. Each word
 * travels with the number of its step, so no fence or flag has to follow it. */

#define LETTER_WORDS (sizeof(struct letter) / 4)

/* Lasts from launch to launch, so the counts only ever rise. */
struct post_office {
    u32 arrivals;
    u32 past_arrivals, past_steps; /* Before this launch. */
    u64 words[2][SHARERS][LETTER_WORDS];
};

struct mailbox {
    struct letter letters[2][SHARERS];
    struct post_office *office;
    u32 arrivals, past_steps;
};

STAGE void sharers_arrive(struct mailbox *mailbox, bool publishing)
{
    GROUP_BARRIER();
    if (GROUP_THREAD == 0) {
        asm volatile("red.release.gpu.add.u32 [%0], 1;" ::"l"(&mailbox->office->arrivals)
                     : "memory");
        mailbox->arrivals += SHARERS;
    }
}

STAGE void sharers_wait(struct mailbox *mailbox)
{
    for (u32 seen; GROUP_THREAD == 0;) {
        asm volatile("ld.acquire.gpu.u32 %0, [%1];"
                     : "=r"(seen)
                     : "l"(&mailbox->office->arrivals)
                     : "memory");
        if ((i32)(seen - mailbox->arrivals) >= 0)
            break;
    }
    GROUP_BARRIER();
}

STAGE void open_mailbox(struct mailbox *mailbox, u8 *office)
{
    if (GROUP_THREAD == 0) {
        mailbox->office = (struct post_office *)office;
        mailbox->arrivals = mailbox->office->past_arrivals;
        mailbox->past_steps = mailbox->office->past_steps;
    }
    GROUP_BARRIER();
}

STAGE void close_mailbox(struct mailbox *mailbox)
{
    if (GROUP_THREAD == 0 && GROUP_NUMBER % SHARERS == 0) {
        mailbox->office->past_arrivals = mailbox->arrivals;
        mailbox->office->past_steps = mailbox->past_steps + BLOCK;
    }
}

STAGE void deliver(struct mailbox *mailbox, CANDIDATE best, const VALUE *row, u32 pieces,
                   int column, int part)
{
    const u32 stamp = mailbox->past_steps + column + part + 1, count = 4 * pieces;
    volatile u64(*words)[LETTER_WORDS] = mailbox->office->words[part % 2];
    if (GROUP_THREAD < pieces) {
        const uint4 bits = piece_of(best, row, GROUP_THREAD);
        const u32 parts[] = {bits.x, bits.y, bits.z, bits.w};
        UNROLL
        for (int i = 0; i < 4; i++)
            words[GROUP_NUMBER % SHARERS][4 * GROUP_THREAD + i] = (u64)stamp << 32 | parts[i];
    }
    for (bool complete = false; !complete;) {
        u64 found[(SHARERS * LETTER_WORDS + LANES - 1) / LANES];
        complete = true;
        UNROLL
        for (int pass = 0; pass < 2; pass++) {
            UNROLL
            for (u32 i = 0; i * LANES < SHARERS * count; i++) {
                const u32 item = i * LANES + GROUP_THREAD, sender = item / count;
                if (sender < SHARERS && pass == 0)
                    found[i] = words[sender][item % count];
                if (sender < SHARERS && pass == 1) {
                    complete &= (u32)(found[i] >> 32) == stamp;
                    ((u32 *)&mailbox->letters[part % 2][sender])[item % count] = (u32)found[i];
                }
            }
        }
    }
    LANE_BARRIER();
}
