/* `last_writer` in memory: x is [..., COUNT, INNER] and y is [..., LENGTH, INNER]. */
#if IS_CUDA
#define RAISE_TO(pointer, value) atomicMax(pointer, value)
#elif IS_WIDE
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define RAISE_TO(pointer, value) atom_max(pointer, value)
#else
#define RAISE_TO(pointer, value) atomic_max(pointer, value)
#endif

#define ELEMENT(slot) (((i64)GROUP_NUMBER * HELD + (slot)) * GROUP_THREADS + GROUP_THREAD)

STAGE void clear_writers(GLOBAL const PLACE *x, GLOBAL WRITER *y, i64 elements, SHARED u8 *shared)
{
    UNROLL for (int slot = 0; slot < HELD; slot++)
    {
        if (ELEMENT(slot) < elements)
            y[ELEMENT(slot)] = -1;
    }
}

STAGE void claim_places(GLOBAL const PLACE *x, GLOBAL WRITER *y, i64 elements, SHARED u8 *shared)
{
    PLACE places[HELD];
    UNROLL for (int slot = 0; slot < HELD; slot++)
    {
        places[slot] = ELEMENT(slot) < elements ? x[ELEMENT(slot)] : -1;
    }
    UNROLL for (int slot = 0; slot < HELD; slot++)
    {
        const u64 line = (u64)ELEMENT(slot) / INNER, inner = (u64)ELEMENT(slot) % INNER;
        if (places[slot] >= 0 && places[slot] < LENGTH)
            RAISE_TO(&y[(line / COUNT * LENGTH + places[slot]) * INNER + inner],
                     (WRITER)(line % COUNT));
    }
}
