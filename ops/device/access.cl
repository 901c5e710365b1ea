/* What the emitter writes loads, stores and exchanges with. */
#ifndef GPUOPS_ACCESS
#define GPUOPS_ACCESS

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

/* A pack is the parts of a stripe, moved by one instruction. */
#define DEFINE_PACK(type, width)                     \
    typedef struct ALIGNED(sizeof(type) * (width)) { \
        type parts[width];                           \
    } type##_pack_##width
#define HOLDS_PACKS(pointer, width) ((size_t)(pointer) % (sizeof *(pointer) * (width)) == 0)

#define LOAD_PACK(space, type, width, array, pointer)                                  \
    do {                                                                               \
        const type##_pack_##width pack = *(space const type##_pack_##width *)(pointer); \
        EACH_PART(width)(array)[slot] = pack.parts[part];                              \
    } while (0)

#define STORE_PACK(space, type, width, array, pointer)    \
    do {                                                  \
        type##_pack_##width pack;                         \
        EACH_PART(width) pack.parts[part] = (array)[slot]; \
        *(space type##_pack_##width *)(pointer) = pack;   \
    } while (0)

#endif
