/* What the groups of a cluster do together, for a stage that asked for one. */
#ifndef GPUOPS_CLUSTER
#define GPUOPS_CLUSTER

#include "prelude.cl"

#if IS_CUDA && __CUDA_ARCH__ >= 900

/* The two halves of a barrier, which every thread of the cluster takes in turn. What a thread wrote
 * to its own group's scratch before it arrived, others can read once they have waited. */
STAGE void cluster_arrive(void)
{
#if __CUDACC_VER_MAJOR__ >= 13
    /* The plain form waits for a fence over all of the device's memory. */
    asm volatile("fence.release.sync_restrict::shared::cta.cluster;\n"
                 "barrier.cluster.arrive.relaxed;" ::
                     : "memory");
#else
    asm volatile("barrier.cluster.arrive;" ::: "memory");
#endif
}

/* The same, and what the thread has read from other groups' scratch, they may then overwrite. */
STAGE void cluster_arrive_after_reads(void)
{
    asm volatile("barrier.cluster.arrive;" ::: "memory");
}

STAGE void cluster_wait(void)
{
    asm volatile("barrier.cluster.wait;" ::: "memory");
}

/* The same place in the scratch of group `rank`. That group must not reuse it, or end, until it has
 * waited for those that read it. */
STAGE void *cluster_scratch(void *own, int rank)
{
    asm("mapa.u64 %0, %0, %1;" : "+l"(own) : "r"(rank));
    return own;
}

#endif
#endif
