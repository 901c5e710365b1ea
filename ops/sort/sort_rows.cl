/* A stable merge sort of a row. Blocked layout in and out. Collective.
 *
 * Each lane sorts its own elements. Then sorted runs are merged in pairs through scratch: a lane
 * finds by bisection where its share of the result starts in either run, and merges from there.
 * With HAS_ORDER, each key's position goes along. */
#include "sort_order.cl"
#include "tile.cl"

#define IS_BEFORE(a, b) JOIN(X_TYPE, is_before)(a, b, DESCENDING)
/* Scratch has KEYS_BYTES of keys, with one to spare, and then their positions. */
#define KEY_AT(i) SCRATCH(X_TYPE, tile, i)
#define POSITION_AT(i) SCRATCH(i32, tile, KEYS_BYTES / 4 + (i))

/* Odd-even transposition, which is stable since it swaps only neighbours. */
STAGE void NAME(sort_lane)(X_TYPE *keys, i32 *positions)
{
    UNROLL for (int round = 0; round < X_HELD; round++)
    {
        UNROLL for (int pair = 0; pair < X_HELD / 2; pair++)
        {
            const int slot = 2 * pair + round % 2;
            if (slot + 1 == X_HELD)
                continue;
            const X_TYPE a = keys[slot], b = keys[slot + 1];
            const i32 from_a = positions[slot], from_b = positions[slot + 1];
            const bool swaps = IS_BEFORE(b, a);
            keys[slot] = swaps ? b : a;
            keys[slot + 1] = swaps ? a : b;
            positions[slot] = swaps ? from_b : from_a;
            positions[slot + 1] = swaps ? from_a : from_b;
        }
    }
}

/* How many of the first `count` keys of a merge come from the run at `left`. The other run follows
 * it, and both have `length` keys. */
STAGE int NAME(taken_from_left)(int left, int length, int count, struct tile tile)
{
    int low = GREATEST(count - length, 0), high = LEAST(count, length);
    const int mirror = left + length + count - 1;
    while (low < high) {
        const int middle = (low + high) >> 1;
        if (IS_BEFORE(KEY_AT(mirror - middle), KEY_AT(left + middle)))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Merges runs of `width` lanes. */
STAGE void NAME(merge)(X_TYPE *keys, i32 *positions, int width, struct tile tile)
{
    BARRIER();
    UNROLL for (int slot = 0; slot < X_HELD; slot++)
    {
        KEY_AT(tile.lane * X_HELD + slot) = keys[slot];
        if (HAS_ORDER)
            POSITION_AT(tile.lane * X_HELD + slot) = positions[slot];
    }
    BARRIER();
    const int length = width * X_HELD, count = (tile.lane & (2 * width - 1)) * X_HELD;
    const int left = tile.lane * X_HELD - count, right = left + length, end = right + length;
    int i = left + NAME(taken_from_left)(left, length, count, tile), j = right + left + count - i;
    X_TYPE a = KEY_AT(i), b = KEY_AT(j);
    UNROLL for (int slot = 0; slot < X_HELD; slot++)
    {
        const bool takes_right = (i >= right) | ((j < end) & IS_BEFORE(b, a));
        const int source = takes_right ? j : i;
        keys[slot] = takes_right ? b : a;
        if (HAS_ORDER)
            positions[slot] = POSITION_AT(source);
        i += !takes_right;
        j += takes_right;
        const X_TYPE next = KEY_AT(source + 1);
        a = takes_right ? a : next;
        b = takes_right ? next : b;
    }
}

/* The node has no values here: they are looked up by the order. */
STAGE void NAME(sort)(const X_TYPE *x, const VALUES_TYPE *values, Y_TYPE *y, ORDER_TYPE *order,
                      SORTED_VALUES_TYPE *sorted_values, struct tile tile)
{
    i32 positions[X_HELD];
    UNROLL for (int slot = 0; slot < X_HELD; slot++)
    {
        positions[slot] = tile.lane * X_HELD + slot;
        y[slot] = positions[slot] < X_LENGTH ? x[slot] : JOIN(X_TYPE, last)(DESCENDING);
    }
    NAME(sort_lane)(y, positions);
    NO_UNROLL for (int width = 1; width < LANES; width *= 2) NAME(merge)(y, positions, width, tile);
    UNROLL for (int slot = 0; slot < X_HELD; slot++) order[slot] = positions[slot];
}
