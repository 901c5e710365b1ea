/* How a stage reports that a problem has no answer. */
#ifndef GPUOPS_FAILURE
#define GPUOPS_FAILURE

#include "prelude.cl"

#if !IS_CUDA
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

/* The least code of all those reported goes to the op's `describe_failure`. */
STAGE void report_failure(GLOBAL u64 *status, u64 code)
{
#if IS_CUDA
    atomicMin(status, code);
#else
    u64 expected = ~(u64)0;
    while (code < expected) {
        const u64 found = atom_cmpxchg(status, expected, code);
        expected = found == expected ? code : found;
    }
#endif
}

#endif
