/* Finds the pivot among the candidates of LANES threads. Follows lu_number.cl; needs TAG_BITS.
 *
 * Rows never move while they are eliminated. A row's tag has its position, the place that LAPACK's
 * swaps would have taken it to, above its own number; a row that does not exist has -1. */
#include "tile.cl"

#if TAG_BITS == 32
#define TAG i32
#define TAG_SHIFT 15
#else
#define TAG i64
#define TAG_SHIFT 31
#endif
#define TAG_AT(position) ((TAG)(position) << TAG_SHIFT)
#define NO_TAG TAG_AT(TAG_AT(1))
#define POSITION_OF(tag) ((int)((tag) >> TAG_SHIFT))
#define ROW_OF(tag) ((int)((tag) & (TAG_AT(1) - 1)))

#define CANDIDATE NAME(pivot_candidate)
typedef struct ALIGNED(VALUE_BITS == 32 && TAG_BITS == 32 ? 8 : 16) {
    KEY key; /* Odd, and in the order of sizes with NaN last; 0 for no row. */
    TAG tag;
#if VALUE_BITS > TAG_BITS
    u32 unused; /* NVIDIA's OpenCL compiler can hang on padding. */
#endif
} CANDIDATE;

/* LAPACK takes the first of equal sizes. */
STAGE CANDIDATE NAME(better)(CANDIDATE a, CANDIDATE b)
{
    const bool second = (b.key > a.key) | ((b.key == a.key) & (b.tag < a.tag));
    a.key = second ? b.key : a.key;
    a.tag = second ? b.tag : a.tag;
    return a;
}

STAGE CANDIDATE NAME(best_of)(SHARED const CANDIDATE *slots, int count, int step)
{
    CANDIDATE best = slots[0];
    UNROLL
    for (int i = 1; i < count; i++)
        best = NAME(better)(best, slots[i * step]);
    return best;
}

#if NVIDIA_GENERATION >= 7

#if NVIDIA_GENERATION >= 8
STAGE u32 NAME(greatest_word)(u32 word)
{
    asm volatile("redux.sync.max.u32 %0, %0, -1;" : "+r"(word));
    return word;
}
#endif

STAGE u32 NAME(word_across)(u32 word, int distance)
{
    asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;" : "+r"(word) : "r"(distance));
    return word;
}

STAGE u64 NAME(across)(u64 bits, int bit_count, int distance)
{
    const u64 high = bit_count > 32 ? NAME(word_across)((u32)(bits >> 32), distance) : 0;
    return high << 32 | NAME(word_across)((u32)bits, distance);
}

/* These two work among each `span` adjacent threads of the warp. */
STAGE KEY NAME(greatest_key)(KEY key, int span)
{
#if NVIDIA_GENERATION >= 8
    if (span == WARP_THREADS) {
        const u32 high = (u32)(key >> (VALUE_BITS - 32)), highest = NAME(greatest_word)(high);
        const u32 low = VALUE_BITS > 32 ? NAME(greatest_word)(high == highest ? (u32)key : 0) : 0;
        return (KEY)highest << (VALUE_BITS - 32) | low;
    }
#endif
    UNROLL
    for (int distance = 1; distance < span; distance *= 2)
        key = max(key, (KEY)NAME(across)(key, VALUE_BITS, distance));
    return key;
}

STAGE TAG NAME(least_tag)(TAG tag, int span)
{
#if NVIDIA_GENERATION >= 8 && TAG_BITS == 32
    if (span == WARP_THREADS) {
        asm volatile("redux.sync.min.s32 %0, %0, -1;" : "+r"(tag));
        return tag;
    }
#endif
    UNROLL
    for (int distance = 1; distance < span; distance *= 2)
        tag = min(tag, (TAG)NAME(across)(tag, TAG_BITS, distance));
    return tag;
}

STAGE CANDIDATE NAME(best_in_warp)(CANDIDATE own, int span)
{
    CANDIDATE best = {NAME(greatest_key)(own.key, span), 0};
    best.tag = NAME(least_tag)(own.key == best.key ? own.tag : NO_TAG, span);
    return best;
}

/* The best of all, given each warp's. Collective; a barrier must come before the next call. */
STAGE CANDIDATE NAME(best_of_lanes)(CANDIDATE own, SHARED CANDIDATE *slots, int lane)
{
#if LANES > WARP_THREADS
    const int warps = LANES / WARP_THREADS;
    if (lane % WARP_THREADS == 0)
        slots[lane / WARP_THREADS] = own;
    LANE_BARRIER();
    own = warps <= 4 ? NAME(best_of)(slots, warps, 1)
                     : NAME(best_in_warp)(slots[(u32)lane % warps], WARP_THREADS);
#endif
    return own;
}

#else

STAGE KEY NAME(greatest_key)(KEY key, int span)
{
    return key;
}

STAGE TAG NAME(least_tag)(TAG tag, int span)
{
    return tag;
}

STAGE CANDIDATE NAME(best_of_lanes)(CANDIDATE own, SHARED CANDIDATE *slots, int lane)
{
#if LANES > 1
    const int fan = LEAST(LANES, 16);
    slots[lane] = own;
    LANE_BARRIER();
#if LANES > 16
    if (lane < fan)
        slots[lane] = NAME(best_of)(slots + lane, LANES / fan, fan);
    LANE_BARRIER();
#endif
    own = NAME(best_of)(slots, fan, 1);
#endif
    return own;
}

#endif
