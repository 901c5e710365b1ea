/* A tile of a long row: HELD keys for each thread of a group. A warp holds adjacent keys, striped.
 * There are at least DIGITS threads. */
#include "sort_order.cl"

#define DIGITS 256
#define TILE_KEYS (GROUP_THREADS * HELD)
#define DIGIT_OF(key, shift) JOIN(KEY, digit)(key, (int)(shift), DESCENDING)
/* Where the thread's key `slot` is in the tile. */
#define PLACE_IN_TILE(slot) ((GROUP_THREAD & -32) * HELD + (slot)*32 + (GROUP_THREAD & 31))

#if IS_CUDA
#define COUNT_ONE(counter) atomicAdd(counter, 1U)
#else
#define COUNT_ONE(counter) atomic_inc(counter)
#endif

struct place {
    i64 row_start; /* In the tensor. */
    i64 start;     /* In the row. */
    int length;
    /* Of the entry for this thread's digit. A row has one for each digit and tile, in that order.
     */
    i64 count_index;
};

STAGE struct place find_tile(u32 number, i64 row_length)
{
    const u32 tiles = (u32)((row_length + TILE_KEYS - 1) / TILE_KEYS);
    const u32 row = number / tiles, tile = number % tiles;
    struct place place;
    place.row_start = row * row_length;
    place.start = (i64)tile * TILE_KEYS;
    place.length = (int)LEAST(row_length - place.start, TILE_KEYS);
    place.count_index = ((i64)row * DIGITS + GROUP_THREAD) * tiles + tile;
    return place;
}

/* Past the end of the row are keys that sort last. */
STAGE void load_keys(KEY *keys, GLOBAL const KEY *x, struct place place)
{
    x += place.row_start + place.start + PLACE_IN_TILE(0);
    if (place.length == TILE_KEYS) {
        UNROLL for (int slot = 0; slot < HELD; slot++) keys[slot] = x[slot * 32];
    } else {
        UNROLL for (int slot = 0; slot < HELD; slot++)
        {
            keys[slot] =
                PLACE_IN_TILE(slot) < place.length ? x[slot * 32] : JOIN(KEY, last)(DESCENDING);
        }
    }
}
