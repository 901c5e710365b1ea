/* Counts the keys of a tile that have each digit. The filler of a row's last tile counts too, but
 * comes after every key. Groups take the tiles backwards, so that each launch of the sort begins
 * with what the one before it left in the cache. */
#include "radix_tile.cl"

STAGE void count_digits(GLOBAL const KEY *x, GLOBAL PLACE *counts, i64 row_length, i64 shift,
                        SHARED u8 *shared)
{
    const struct place place = find_tile((u32)(GROUP_COUNT - 1 - GROUP_NUMBER), row_length);
    SHARED u32 *totals = (SHARED u32 *)shared;
    KEY keys[HELD];
    load_keys(keys, x, place);
    if (GROUP_THREAD < DIGITS)
        totals[GROUP_THREAD] = 0;
    GROUP_BARRIER();
    UNROLL for (int slot = 0; slot < HELD; slot++) COUNT_ONE(&totals[DIGIT_OF(keys[slot], shift)]);
    GROUP_BARRIER();
    if (GROUP_THREAD < DIGITS)
        counts[place.count_index] = totals[GROUP_THREAD];
}
