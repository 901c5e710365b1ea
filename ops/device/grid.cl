/* A barrier between the groups of a cooperative CUDA launch, in two halves so that work can go on
 * between them. One thread calls both for its group, and synchronises with the others before and
 * after. The counter starts as zero, and each barrier leaves it ready for the next. */
#ifndef GPUOPS_GRID
#define GPUOPS_GRID

#include "prelude.cl"

#if IS_CUDA

#define GRID_FLIP 0x80000000U

/* The arrivals of groups 0 to `groups` - 1 add up to a flip of the counter's top bit. */
STAGE u32 grid_arrive(u32 *counter, int group, int groups)
{
    const u32 share = group ? 1U : GRID_FLIP - (u32)(groups - 1);
    u32 ticket;
    asm volatile("atom.add.release.gpu.global.u32 %0, [%1], %2;"
                 : "=r"(ticket)
                 : "l"(counter), "r"(share)
                 : "memory");
    return ticket;
}

/* Afterwards, all that any group wrote before it arrived can be read. */
STAGE void grid_await(u32 *counter, u32 ticket)
{
    u32 seen;
    do /* Each acquiring load empties the L1 cache, so only the last one is such. */
        asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(counter) : "memory");
    while (!((seen ^ ticket) & GRID_FLIP));
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(counter) : "memory");
}

/* Collective, over the whole launch. */
STAGE void grid_barrier(u32 *counter)
{
    GROUP_BARRIER();
    if (GROUP_THREAD == 0)
        grid_await(counter, grid_arrive(counter, GROUP_NUMBER, GROUP_COUNT));
    GROUP_BARRIER();
}

#endif
#endif
