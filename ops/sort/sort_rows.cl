/* A stable merge sort of a row. Blocked layout in and out. Collective.
 *
 * Each lane sorts its own elements. Then sorted runs are merged in pairs through scratch: a lane
 * finds by bisection where its share of the result starts in either run, and merges from there. */
#include "sort_order.cl"
#include "tile.cl"

#define SORT_ITEM struct NAME(item)

SORT_ITEM
{
    X_TYPE key;
#if HAS_ORDER
    i32 position;
#endif
}
ALIGNED(HAS_ORDER ? GREATEST(8, sizeof(X_TYPE)) : sizeof(X_TYPE));

STAGE bool NAME(is_before)(SORT_ITEM a, SORT_ITEM b)
{
    return JOIN(X_TYPE, is_before)(a.key, b.key, DESCENDING);
}

/* Odd-even transposition, which is stable since it swaps only neighbours. */
STAGE void NAME(sort_lane)(SORT_ITEM *items)
{
    UNROLL for (int round = 0; round < X_HELD; round++)
    {
        UNROLL for (int pair = 0; pair < X_HELD / 2; pair++)
        {
            const int slot = 2 * pair + round % 2;
            if (slot + 1 == X_HELD)
                continue;
            const SORT_ITEM a = items[slot], b = items[slot + 1];
            const bool swaps = NAME(is_before)(b, a);
            items[slot] = swaps ? b : a;
            items[slot + 1] = swaps ? a : b;
        }
    }
}

/* How many of the first `count` items of a merge come from the run at `left`. The other run follows
 * it, and both have `length` items. */
STAGE int NAME(taken_from_left)(int left, int length, int count, struct tile tile)
{
    int low = GREATEST(count - length, 0), high = LEAST(count, length);
    const int mirror = left + length + count - 1;
    while (low < high) {
        const int middle = (low + high) >> 1;
        if (NAME(is_before)(SCRATCH(SORT_ITEM, tile, mirror - middle),
                            SCRATCH(SORT_ITEM, tile, left + middle)))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Merges runs of `width` lanes. It may read one item past the last. */
STAGE void NAME(merge)(SORT_ITEM *items, int width, struct tile tile)
{
    BARRIER();
    UNROLL for (int slot = 0; slot < X_HELD; slot++)
    {
        SCRATCH(SORT_ITEM, tile, tile.lane * X_HELD + slot) = items[slot];
    }
    BARRIER();
    const int length = width * X_HELD, count = (tile.lane & (2 * width - 1)) * X_HELD;
    const int left = tile.lane * X_HELD - count, right = left + length, end = right + length;
    int i = left + NAME(taken_from_left)(left, length, count, tile), j = right + left + count - i;
    SORT_ITEM a = SCRATCH(SORT_ITEM, tile, i), b = SCRATCH(SORT_ITEM, tile, j);
    UNROLL for (int slot = 0; slot < X_HELD; slot++)
    {
        const bool takes_right = (i >= right) | ((j < end) & NAME(is_before)(b, a));
        items[slot] = takes_right ? b : a;
        i += !takes_right;
        j += takes_right;
        const SORT_ITEM next = SCRATCH(SORT_ITEM, tile, takes_right ? j : i);
        a = takes_right ? a : next;
        b = takes_right ? next : b;
    }
}

/* The node has no values here: they are looked up by the order. */
STAGE void NAME(sort)(const X_TYPE *x, const VALUES_TYPE *values, Y_TYPE *y, ORDER_TYPE *order,
                      SORTED_VALUES_TYPE *sorted_values, struct tile tile)
{
    SORT_ITEM items[X_HELD];
    UNROLL for (int slot = 0; slot < X_HELD; slot++)
    {
        const int position = tile.lane * X_HELD + slot;
        items[slot].key = position < X_LENGTH ? x[slot] : JOIN(X_TYPE, last)(DESCENDING);
#if HAS_ORDER
        items[slot].position = position;
#endif
    }
    NAME(sort_lane)(items);
    NO_UNROLL for (int width = 1; width < LANES; width *= 2) NAME(merge)(items, width, tile);
    UNROLL for (int slot = 0; slot < X_HELD; slot++)
    {
        y[slot] = items[slot].key;
#if HAS_ORDER
        order[slot] = items[slot].position;
#endif
    }
}
