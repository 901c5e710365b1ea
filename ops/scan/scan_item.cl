/* What scans and reductions combine: a value, and at most one of
 *   SEGMENTED  whether a segment starts in it;
 *   AFFINE     a factor, which makes it the map y -> factor y + value;
 *   INDEXED    where the value is.
 * With MARKS_EMPTY an item says whether it is empty, and COMBINE never meets IDENTITY. */
#include "tile.cl"

#define SCAN_ITEM struct NAME(item)

/* NVIDIA's OpenCL compiler never finishes with a struct that has three bytes of padding. So a bool
 * takes a word, and the two flags together are as wide as the value. */
SCAN_ITEM
{
#ifdef WIDENED_VALUE
    WIDENED_VALUE value;
#else
    X_TYPE value;
#endif
#if INDEXED && !HAS_SIDE
    i32 side;
#elif AFFINE || INDEXED
    SIDE_TYPE side;
#elif SEGMENTED || MARKS_EMPTY
    FLAG head, empty;
#endif
};

/* The host sizes scratch and state by ITEM_BYTES. */
typedef char NAME(item_has_its_size)[sizeof(SCAN_ITEM) == ITEM_BYTES ? 1 : -1];

STAGE SCAN_ITEM NAME(item_of)(X_TYPE value)
{
    SCAN_ITEM item = {0};
    item.value = value;
    return item;
}

/* Changes nothing that it combines with. */
STAGE SCAN_ITEM NAME(no_item)(void)
{
    SCAN_ITEM item = {0};
#if MARKS_EMPTY
    item.empty = 1;
#elif AFFINE
    item.side = IDENTITY();
#else
    item.value = IDENTITY();
#endif
#if INDEXED
    item.side = HAS_SIDE ? 0x7fffffffffffffff : 0x7fffffff;
#endif
    return item;
}

/* `a` comes first in the order of the scan. */
STAGE SCAN_ITEM NAME(combine)(SCAN_ITEM a, SCAN_ITEM b)
{
    SCAN_ITEM both = a;
#if AFFINE
    both.value = APPLY(b.side, a.value, b.value);
    both.side = COMBINE(b.side, a.side);
#elif INDEXED
    /* NaN beats every number, and the lower index wins a tie. */
    const bool a_wins = a.value BEATS b.value || (a.value != a.value && b.value == b.value);
    const bool b_wins = b.value BEATS a.value || (b.value != b.value && a.value == a.value);
    const bool takes_b = b_wins || (!a_wins && b.side < a.side);
    both.value = takes_b ? b.value : a.value;
    both.side = takes_b ? b.side : a.side;
#else
    both.value = COMBINE(a.value, b.value);
#endif
#if SEGMENTED
    if (b.head)
        both.value = b.value;
    both.head |= b.head;
#endif
#if MARKS_EMPTY
    if (a.empty)
        both.value = b.value;
    if (b.empty)
        both.value = a.value;
    both.empty &= b.empty;
#endif
    return both;
}

/* The slot that is number `step` in the order of the scan. */
#define SLOT_AT(step) (REVERSE ? X_HELD - 1 - (step) : (step))

/* The item of a slot, in a row that has `length` of them. */
STAGE SCAN_ITEM NAME(item_in)(const X_TYPE *x, const SIDE_TYPE *side, int slot, int length,
                              struct tile tile)
{
    SCAN_ITEM item = NAME(item_of)(x[slot]);
#if SEGMENTED
    item.head = side[slot];
#elif HAS_SIDE
    item.side = side[slot];
#elif INDEXED
    item.side = POSITION(tile, slot, X_RUN);
#endif
    const bool in_every_lane = (slot / X_RUN + 1) * X_RUN * LANES <= length;
    if (!in_every_lane && POSITION(tile, slot, X_RUN) >= length)
        item = NAME(no_item)();
    return item;
}

/* Where a row is, if it is a chunk of a longer one. */
struct NAME(chunk) {
    u32 index, count; /* Among the chunks of its long row, in the order of the scan. */
    u32 step;         /* Rows from one of them to the next. */
    int length;
};

#if CHUNKED
#define CHUNK_PARAMETERS i64 chunk_count, i64 chunk_step, i64 tail_length,
#define THIS_CHUNK(tile) NAME(find_chunk)((u32)chunk_count, (u32)chunk_step, (int)tail_length, tile)
#else
#define CHUNK_PARAMETERS
#define THIS_CHUNK(tile) NAME(find_chunk)(1, 1, 0, tile)
#endif

STAGE struct NAME(chunk) NAME(find_chunk)(u32 count, u32 step, int tail_length, struct tile tile)
{
    struct NAME(chunk) chunk;
    chunk.index = (u32)tile.row / step % count;
    chunk.count = count;
    chunk.step = step;
    chunk.length = RAGGED && chunk.index == (REVERSE ? 0 : count - 1) ? tail_length : X_LENGTH;
    return chunk;
}
