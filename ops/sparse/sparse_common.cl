/* What the sparse kernels share. */
#ifndef GPUOPS_SPARSE_COMMON
#define GPUOPS_SPARSE_COMMON

#include "failure.cl"
#include "sparse_rules.cl"

#define THREAD_NUMBER ((i64)GROUP_NUMBER * GROUP_THREADS + GROUP_THREAD)
#define QUIET_NAN(type) ((type)F32_FROM_BITS(0x7fc00000U))

#if IS_CUDA
#define ADD_ATOMICALLY(pointer, value) atomicAdd(pointer, value)
#define ADD_64_ATOMICALLY(pointer, value) atomicAdd(pointer, value)
#define RAISE_ATOMICALLY(pointer, value) atomicMax(pointer, value)
#else
#define ADD_ATOMICALLY(pointer, value) atomic_add(pointer, value)
#define ADD_64_ATOMICALLY(pointer, value) atom_add(pointer, value)
#define RAISE_ATOMICALLY(pointer, value) atomic_max(pointer, value)
#endif

/* How many of indptr[0] to indptr[rows - 1] are below `entry`. */
STAGE i32 rows_before(GLOBAL const i32 *indptr, i32 rows, i64 entry)
{
    i32 low = 0;
    for (i32 high = rows; low < high;) {
        const i32 middle = low + (high - low) / 2;
        if (indptr[middle] < entry)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#endif
