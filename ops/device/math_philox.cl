/* Philox4x32-10 (Salmon, Moraes, Dror and Shaw), as schedule/expression/philox.c has it. */
#include "prelude.cl"

STAGE u32 high_product(u32 a, u32 b)
{
#if IS_CUDA
    return __umulhi(a, b);
#else
    return mul_hi(a, b);
#endif
}

/* Calls for the two words of one block share all but their last step, once they are inlined. */
STAGE u64 u64_philox(u64 seed, u64 stream, u64 word)
{
    u32 x[4] = {(u32)(word >> 1), (u32)(word >> 33), (u32)stream, (u32)(stream >> 32)};
    UNROLL for (u32 round = 0; round < 10; round++)
    {
        const u32 first = x[0], third = x[2];
        x[0] = high_product(0xcd9e8d57U, third) ^ x[1] ^ ((u32)seed + round * 0x9e3779b9U);
        x[1] = 0xcd9e8d57U * third;
        x[2] = high_product(0xd2511f53U, first) ^ x[3] ^ ((u32)(seed >> 32) + round * 0xbb67ae85U);
        x[3] = 0xd2511f53U * first;
    }
    return word & 1 ? (u64)x[3] << 32 | x[2] : (u64)x[1] << 32 | x[0];
}
