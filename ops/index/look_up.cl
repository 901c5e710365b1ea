/* Reads or searches a table for each element of x, in any layout that x, base and y share. With
 * HAS_BASE the table is in memory. Without, it is a row, and this is collective. */
#include "sort_order.cl"
#include "tile.cl"

#if HAS_BASE
#define TABLE_SPACE GLOBAL
#define ENTRY(slot, i) table[base[slot] + (i) * (BASE_TYPE)step]
#else
#define TABLE_SPACE
/* A search takes steps that are often multiples of the number of banks. */
#define SPREAD(i) ((i) + (SEARCHES ? (i) >> 5 : 0))
#define ENTRY(slot, i) SCRATCH(TABLE_TYPE, tile, SPREAD(i))
#endif

/* Slots past the end of the row may have any base. */
#define IS_IN_ROW(slot) (POSITION(tile, slot, X_RUN) < X_LENGTH)

STAGE void NAME(look_up)(TABLE_SPACE const TABLE_TYPE *table, const X_TYPE *x,
                         const BASE_TYPE *base, Y_TYPE *y,
#if HAS_BASE
                         i64 length, i64 step,
#endif
                         struct tile tile)
{
#if !HAS_BASE
    const int length = TABLE_LENGTH;
    BARRIER();
    UNROLL for (int slot = 0; slot < TABLE_HELD; slot++)
    {
        if (POSITION(tile, slot, TABLE_RUN) < length)
            ENTRY(slot, POSITION(tile, slot, TABLE_RUN)) = table[slot];
    }
    BARRIER();
#endif
#if SEARCHES
    /* All of a lane's searches take each step together, so that their loads overlap. */
    BASE_TYPE low[X_HELD] = {0};
    NO_UNROLL for (BASE_TYPE size = (BASE_TYPE)length; size > 0; size >>= 1)
    {
        UNROLL for (int slot = 0; slot < X_HELD; slot++)
        {
            const TABLE_TYPE middle =
                IS_IN_ROW(slot) ? ENTRY(slot, low[slot] + (size >> 1)) : x[slot];
            const bool goes_after = RIGHT ? !JOIN(X_TYPE, is_before)(x[slot], middle, false)
                                          : JOIN(X_TYPE, is_before)(middle, x[slot], false);
            low[slot] += goes_after ? size - (size >> 1) : 0;
        }
    }
    UNROLL for (int slot = 0; slot < X_HELD; slot++) y[slot] = low[slot];
#else
    UNROLL for (int slot = 0; slot < X_HELD; slot++)
    {
        const Y_TYPE zero = {0};
        const bool exists = IS_IN_ROW(slot) && x[slot] >= 0 && x[slot] < (X_TYPE)length;
        y[slot] = exists ? ENTRY(slot, (BASE_TYPE)x[slot]) : zero;
    }
#endif
}
