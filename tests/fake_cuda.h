/* What tests see of the stand-in for libcuda.so.1. */
#ifndef GPUOPS_TESTS_FAKE_CUDA_H
#define GPUOPS_TESTS_FAKE_CUDA_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

struct fake_cuda {
    /* Set by the test. */
    bool capturing;
    atomic_int calls_until_failure; /* Among those that create something; 0 for never. */

    atomic_int objects; /* Buffers, modules, streams, events and retained contexts now alive. */
    atomic_int pushes, pops, creations, waits, launches, copies;
    void *last_stream;
    size_t last_shared_bytes;
};

#endif
