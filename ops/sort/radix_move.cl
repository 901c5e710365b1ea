/* Sorts a tile by one digit in shared memory, and writes each digit's keys where `starts` says.
 * With HAS_MOVED a payload goes along: the input, or else the keys' positions. */
#include "radix_tile.cl"

#define LANES GROUP_THREADS
#define ROWS 1
#define TEAMS 1
#define ACROSS 0
#define SCRATCH_PITCH 0
#define NAME(f) f
#define X_TYPE i32
#define X_LENGTH LANES
#define X_HELD 1
#define X_RUN 1
#define ITEM_BYTES 4
#define WANTS_TOTAL 0
#include "scan_counts.cl"

#define WARPS (GROUP_THREADS / WARP_THREADS)

struct room {
    KEY keys[TILE_KEYS];
#if HAS_MOVED
    PAYLOAD payloads[TILE_KEYS];
#endif
    PLACE distances[DIGITS]; /* From a key's place in the sorted tile to that in the tensor. */
    u32 next[WARPS][DIGITS]; /* A warp's count, and then where its next key goes in the tile. */
#if !IS_CUDA
    u32 holders[WARPS][DIGITS];
#endif
    i32 scan[LANES * 2 + WARP_THREADS + 2];
};

typedef char room_has_its_size[sizeof(struct room) <= SHARED_BYTES ? 1 : -1];

#if IS_CUDA
#define WARP_BARRIER() __syncwarp()
#define TOGGLE_BITS(word, bits) atomicXor(word, bits)
#else
#define WARP_BARRIER() GROUP_BARRIER()
#define TOGGLE_BITS(word, bits) atomic_xor(word, bits)
#endif

#if IS_CUDA
/* The lanes whose digits agree with this one in `bit`. The complement is a product with a -1 that
 * the compiler cannot foresee, so that it runs on the multiplier, which is otherwise idle. */
STAGE u32 agree_in(u32 digit, u32 bit, int minus_one)
{
    u32 lanes;
    asm volatile("{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
                 "vote.sync.ballot.b32 %0, set, -1; @!set mad.lo.s32 %0, %0, %3, %3; }"
                 : "=&r"(lanes)
                 : "r"(digit), "r"(bit), "r"(minus_one));
    return lanes;
}

/* A bit for each lane of the warp that has the same digit. */
STAGE u32 find_peers(u32 digit, int minus_one)
{
    u32 peers = ~0U;
    UNROLL for (u32 bit = 1; bit < DIGITS; bit *= 4)
    {
        asm("lop3.b32 %0, %0, %1, %2, 0x80;"
            : "+r"(peers)
            : "r"(agree_in(digit, bit, minus_one)), "r"(agree_in(digit, 2 * bit, minus_one)));
    }
    return peers;
}
#endif

/* The place in the sorted tile of the lane's next key. Collective. */
STAGE u32 take_place(SHARED struct room *room, u32 digit, int minus_one)
{
    const u32 warp = (u32)GROUP_THREAD / WARP_THREADS, own_bit = 1U << GROUP_THREAD % WARP_THREADS;
#if IS_CUDA
    const u32 peers = find_peers(digit, minus_one);
    WARP_BARRIER();
#else
    TOGGLE_BITS(&room->holders[warp][digit], own_bit);
    WARP_BARRIER();
    const u32 peers = room->holders[warp][digit];
#endif
    const u32 place = room->next[warp][digit] + COUNT_BITS(peers & (own_bit - 1));
    WARP_BARRIER();
    if (peers <= own_bit - 1 + own_bit) {
        room->next[warp][digit] = place + 1;
#if !IS_CUDA
        TOGGLE_BITS(&room->holders[warp][digit], peers);
#endif
    }
    return place;
}

STAGE void count_by_warp(SHARED struct room *room, const KEY *keys, i64 shift)
{
    const u32 warp = (u32)GROUP_THREAD / WARP_THREADS;
    UNROLL for (int first = 0; first < DIGITS; first += WARP_THREADS)
    {
        room->next[warp][first + GROUP_THREAD % WARP_THREADS] = 0;
#if !IS_CUDA
        room->holders[warp][first + GROUP_THREAD % WARP_THREADS] = 0;
#endif
    }
    WARP_BARRIER();
    UNROLL for (int slot = 0; slot < HELD; slot++)
    {
        COUNT_ONE(&room->next[warp][DIGIT_OF(keys[slot], shift)]);
    }
    GROUP_BARRIER();
}

/* Each of the first threads turns the counts of one digit into places. */
STAGE void place_digits(SHARED struct room *room, PLACE start)
{
    const int digit = GROUP_THREAD;
    const struct tile tile = make_tile(0, 1, (SHARED u8 *)room->scan, 0);
    SCAN_ITEM before = no_item();
    UNROLL for (int warp = 0; warp < WARPS; warp++)
    {
        before.value += digit < DIGITS ? room->next[warp][digit] : 0;
    }
    finish_scan(&before, begin_scan(&before, tile), false, before, tile);
    if (digit < DIGITS) {
        room->distances[digit] = start - before.value;
        UNROLL for (int warp = 0; warp < WARPS; warp++)
        {
            const u32 count = room->next[warp][digit];
            room->next[warp][digit] = before.value;
            before.value += count;
        }
    }
    GROUP_BARRIER();
}

STAGE void store_tile(SHARED struct room *room, GLOBAL KEY *y, GLOBAL MOVED *moved, int length,
                      i64 shift)
{
    UNROLL for (int slot = 0; slot < HELD; slot++)
    {
        const int sorted = slot * GROUP_THREADS + GROUP_THREAD;
        const KEY key = room->keys[sorted];
        const PLACE place = room->distances[DIGIT_OF(key, shift)] + sorted;
        if (length == TILE_KEYS || sorted < length) {
            y[place] = key;
#if HAS_MOVED
            moved[place] = room->payloads[sorted];
#endif
        }
    }
}

/* Brings a tile's payload into the L2, for the loads that follow the counting. */
STAGE void prefetch_payload(GLOBAL const PAYLOAD *payload, int length)
{
#if IS_CUDA && HAS_PAYLOAD
    const int line = 128 / sizeof *payload;
    for (int i = GROUP_THREAD * line; i < length; i += GROUP_THREADS * line)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(payload + i));
#endif
}

STAGE void move_keys(GLOBAL const KEY *x, GLOBAL const PLACE *starts, GLOBAL const PAYLOAD *payload,
                     GLOBAL KEY *y, GLOBAL MOVED *moved, i64 row_length, i64 shift,
                     SHARED u8 *shared)
{
    SHARED struct room *room = (SHARED struct room *)shared;
    const struct place tile = find_tile((u32)GROUP_NUMBER, row_length);
    KEY keys[HELD];
    load_keys(keys, x, tile);
    const PLACE start =
        GROUP_THREAD < DIGITS ? starts[tile.count_index] + (PLACE)tile.row_start : 0;
    payload += HAS_PAYLOAD ? tile.row_start + tile.start : 0;
    prefetch_payload(payload, tile.length);
    count_by_warp(room, keys, shift);
    /* Again, from the cache: otherwise the compiler keeps each key's digit in registers too. */
    load_keys(keys, x, tile);
#if HAS_PAYLOAD
    PAYLOAD payloads[HELD];
    UNROLL for (int slot = 0; slot < HELD; slot++)
    {
        payloads[slot] = payload[LEAST(PLACE_IN_TILE(slot), tile.length - 1)];
    }
#endif
    place_digits(room, start);
    UNROLL for (int slot = 0; slot < HELD; slot++)
    {
        const u32 sorted = take_place(room, DIGIT_OF(keys[slot], shift), (int)(-row_length >> 63));
        room->keys[sorted] = keys[slot];
#if HAS_PAYLOAD
        room->payloads[sorted] = payloads[slot];
#elif HAS_MOVED
        room->payloads[sorted] = (PAYLOAD)tile.start + PLACE_IN_TILE(slot);
#endif
    }
    GROUP_BARRIER();
    if (tile.length == TILE_KEYS)
        store_tile(room, y, moved, TILE_KEYS, shift);
    else
        store_tile(room, y, moved, tile.length, shift);
}
