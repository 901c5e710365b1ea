/* What the emitter writes loads, stores and exchanges with. */
#ifndef GPUOPS_ACCESS
#define GPUOPS_ACCESS

#include "cluster.cl"
#include "tile.cl"

/* Of a value that is not negative, in 32 or 64 bits. */
#define QUOTIENT(bits, x, divisor) ((i##bits)((u##bits)(x) / (divisor)))
#define REMAINDER(bits, x, divisor) ((i##bits)((u##bits)(x) % (divisor)))
#define CLAMP(type, x, last) min(max((type)(x), (type)0), (type)(last))
#define WITHIN(bits, x, bound) ((u##bits)(x) < (u##bits)(bound))

/* A lane's slots, as stripes of `width` parts. */
#define EACH_STRIPE(stripes) UNROLL for (int stripe = 0; stripe < (stripes); stripe++)
#define EACH_PART(width) \
    UNROLL for (int part = 0, slot = stripe * (width); part < (width); part++, slot++)
#define EACH_SLOT(stripes, width) EACH_STRIPE(stripes) EACH_PART(width)

/* The steps of a loop. A compiler that cannot tell that the lane stays the same does not fill the
 * registers with all the addresses and table entries of a step. */
#define EACH_STEP(step, times) NO_UNROLL for (i64 step = 0; step < (times); step++)
#define EACH_TURN(turn, turns) \
    NO_UNROLL for (i64 turn = GROUP_NUMBER; turn < (turns); turn += GROUP_COUNT)
#if IS_CUDA
#define FORGET_LANE(tile)                     \
    do {                                      \
        asm volatile("" : "+r"((tile).lane)); \
        (tile).lane &= LANES - 1;             \
    } while (0)
#else
#define FORGET_LANE(tile)
#endif

/* A load that also brings the rest of its line into the L2, for the groups beside this one. */
#if IS_CUDA && __CUDA_ARCH__ >= 800
STAGE void load_with_line(void *to, const void *from, const int bytes)
{
    u32 words[4];
    if (bytes == 4)
        asm volatile("ld.global.nc.L2::128B.b32 %0, [%1];" : "=r"(words[0]) : "l"(from));
    else if (bytes == 8)
        asm volatile("ld.global.nc.L2::128B.v2.b32 {%0, %1}, [%2];"
                     : "=r"(words[0]), "=r"(words[1])
                     : "l"(from));
    else
        asm volatile("ld.global.nc.L2::128B.v4.b32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                     : "l"(from));
    memcpy(to, words, bytes);
}
#define LOAD_WITH_LINE(to, from) \
    (sizeof(to) < 4 ? (void)((to) = (from)) : load_with_line(&(to), &(from), sizeof(to)))
#else
#define LOAD_WITH_LINE(to, from) ((to) = (from))
#endif

#if IS_CUDA && __CUDA_ARCH__ >= 900
/* Brings the whole vectors among these bytes into the L2. */
STAGE void prefetch(const void *from, int bytes)
{
    const u64 begin = ((u64)from + 15) & ~15ULL;
    const u32 count = (u32)((((u64)from + bytes) & ~15ULL) - begin);
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(begin), "r"(count));
}
#endif

/* A pack is the parts of a stripe, moved by one instruction. */
#define DEFINE_PACK(type, width)                     \
    typedef struct ALIGNED(sizeof(type) * (width)) { \
        type parts[width];                           \
    } type##_pack_##width
#define HOLDS_PACKS(pointer, width) ((size_t)(pointer) % (sizeof *(pointer) * (width)) == 0)

#define LOAD_PACK(space, type, width, array, pointer)                                   \
    do {                                                                                \
        const type##_pack_##width pack = *(space const type##_pack_##width *)(pointer); \
        EACH_PART(width)(array)[slot] = pack.parts[part];                               \
    } while (0)

#define STORE_PACK(space, type, width, array, pointer)     \
    do {                                                   \
        type##_pack_##width pack;                          \
        EACH_PART(width) pack.parts[part] = (array)[slot]; \
        *(space type##_pack_##width *)(pointer) = pack;    \
    } while (0)

#endif
