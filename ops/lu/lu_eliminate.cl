/* Gaussian elimination with partial pivoting of WIDTH columns, each row in one thread's registers.
 *
 * A lane holds HELD rows: its r-th is row r * LANES + lane of a tile in TILE_SPACE, where rows
 * are PITCH apart, and which receives the factors. The SHARERS groups of a panel take turns with
 * the rows of the matrix.
 *
 * Registers cannot be indexed at run time, so after every four columns the rest move down by four.
 * One loop then serves for PHASE columns, and the next loop works on that many fewer.
 * With SPILLED the rows are in device memory instead, for panels too tall for registers. */
#include "lu_number.cl"
#include "lu_pivot.cl"
#if SHARERS > 1
#include "lu_sharers.cl"
#endif

/* PoCL's vectoriser has turned several such loops in a row into wrong code. */
#ifdef POCL_DEVICE_ADDRESS_BITS
#undef PHASE
#define PHASE WIDTH
#endif

#define ROW NAME(held_row)
typedef struct {
    VALUE x[WIDTH];
    TAG tag;
} ROW;

#if SPILLED
#define ROW_SPACE GLOBAL
#define EACH_ROW() for (int r = 0; r < HELD; r++)
#define HELD_ROW rows[r * LANES]
#else
#define ROW_SPACE
#define EACH_ROW() UNROLL for (int r = 0; r < HELD; r++)
#define HELD_ROW rows[r]
#endif

#define SWEEP NAME(elimination)
typedef struct {
    TILE_SPACE VALUE *tile;
    SHARED CANDIDATE *slots;
    SHARED TAG *chosen; /* For each column, the pivot row's tag before its swap. */
#if SHARERS > 1
    struct mailbox *mailbox;
#endif
    int lane;
    int first; /* The position of the first pivot. */
    int count; /* Columns up to the next multiple of 4 are eliminated too, without swaps. */
    int info;  /* One more than the first column with a zero pivot, or 0. */
} SWEEP;

/* Copies the first `width` values of a row to the tile, from `column` on. */
STAGE void NAME(put_row)(const SWEEP *sweep, ROW_SPACE const ROW *row, int r, int column, int width)
{
    TILE_SPACE VALUE *to = sweep->tile + (r * LANES + sweep->lane) * PITCH + COLUMN_AT(column);
    UNROLL
    for (int j = 0; j < WIDTH; j += 4) {
        QUAD quad;
        UNROLL
        for (int part = 0; part < 4; part++)
            quad.x[part] = row->x[j + part];
        if (j < width && (j == 0 || j + PHASE <= width || column + j < WIDTH))
            QUAD_AT(TILE_SPACE, to + COLUMN_AT(j)) = quad;
    }
}

STAGE KEY NAME(key_of)(ROW_SPACE const ROW *row, const SWEEP *sweep, int column, int part)
{
#if IS_COMPLEX
    const KEY bits = REAL_BITS(NAME(size_of)(row->x[part]));
#else
    const KEY bits = REAL_BITS(row->x[part]);
#endif
    const KEY doubling = column + part < sweep->count ? 2 : 0;
    return row->tag >= TAG_AT(sweep->first + column + part) ? bits * doubling + 1 : 0;
}

/* The best row of the tile. Collective. */
STAGE CANDIDATE NAME(search)(ROW_SPACE const ROW *rows, const SWEEP *sweep, int column, int part)
{
    CANDIDATE best = {0, NO_TAG};
    EACH_ROW ()
        best.key = max(best.key, NAME(key_of)(&HELD_ROW, sweep, column, part));
    best.key = NAME(greatest_key)(best.key, LEAST(LANES, WARP_THREADS));
    EACH_ROW ()
        if (NAME(key_of)(&HELD_ROW, sweep, column, part) == (best.key | 1))
            best.tag = r ? min(best.tag, HELD_ROW.tag) : HELD_ROW.tag;
    best.tag = NAME(least_tag)(best.tag, LEAST(LANES, WARP_THREADS));
    return NAME(best_of_lanes)(best, sweep->slots, sweep->lane);
}

/* Turns a column into multipliers. The key arrives before the pivot does. */
STAGE void NAME(divide_column)(ROW_SPACE ROW *rows, int part, VALUE pivot, KEY key)
{
    const REAL size = REAL_FROM_BITS(key >> 1);
    if (__builtin_expect(NAME(is_extreme)(size), 0)) {
        const REAL factor = NAME(tame)(&pivot, size);
        EACH_ROW ()
            HELD_ROW.x[part] = OP(scale)(HELD_ROW.x[part], factor);
    }
    const VALUE reciprocal = NAME(reciprocal_of)(pivot);
    EACH_ROW ()
        HELD_ROW.x[part] = NAME(quotient)(HELD_ROW.x[part], pivot, reciprocal);
}

STAGE void NAME(subtract_row)(ROW_SPACE ROW *rows, TILE_SPACE const VALUE *pivot_row, KEY key,
                              int column, int part, int width)
{
    QUAD quad = QUAD_AT(TILE_SPACE const, pivot_row);
    NAME(divide_column)(rows, part, quad.x[part], key);
    UNROLL
    for (int j = 0; j < WIDTH; j += 4) {
        if (j > 0 && j < width && (j + PHASE <= width || SHARERS > 1 || column + j < WIDTH))
            quad = QUAD_AT(TILE_SPACE const, pivot_row + COLUMN_AT(j));
        EACH_ROW () {
            UNROLL
            for (int i = 0; i < 4; i++)
                if (j + i > part && j < width)
                    HELD_ROW.x[j + i] =
                        NAME(minus_product)(HELD_ROW.x[j + i], HELD_ROW.x[part], quad.x[i]);
        }
    }
}

/* Eliminates column `column + part`, which is in slot `part` of `width`. */
STAGE void NAME(step)(ROW_SPACE ROW *rows, SWEEP *sweep, int column, int part, int width)
{
    CANDIDATE best = NAME(search)(rows, sweep, column, part);
    EACH_ROW ()
        if (HELD_ROW.tag == best.tag)
            NAME(put_row)(sweep, &HELD_ROW, r, column, width);
    LANE_BARRIER();
    TILE_SPACE const VALUE *pivot_row =
        sweep->tile + (int)((u32)ROW_OF(best.tag) / SHARERS) * PITCH + COLUMN_AT(column);
#if SHARERS > 1
    pivot_row = share_pivot(sweep->mailbox, &best, pivot_row, width, sweep->first + column, part);
#endif
    NAME(subtract_row)(rows, pivot_row, best.key, column, part, width);

    const int position = sweep->first + column + part;
    const TAG distance = best.tag - ROW_OF(best.tag) - TAG_AT(position);
    EACH_ROW () {
        const bool won = HELD_ROW.tag == best.tag;
        if (POSITION_OF(HELD_ROW.tag) == position)
            HELD_ROW.tag += distance;
        if (won)
            HELD_ROW.tag = TAG_AT(position) + ROW_OF(best.tag);
    }
    if (sweep->lane == 0)
        sweep->chosen[column + part] = best.tag;
    if (best.key == 1 && !sweep->info && column + part < sweep->count)
        sweep->info = column + part + 1;
}

/* Collective. A barrier must follow before the tile or `chosen` is read. */
STAGE void NAME(eliminate)(ROW_SPACE ROW *rows, SWEEP *sweep)
{
    UNROLL
    for (int start = 0; start < WIDTH; start += PHASE) {
        NO_UNROLL
        for (int column = start; column < LEAST(start + PHASE, sweep->count); column += 4) {
            UNROLL
            for (int part = 0; part < 4; part++)
                NAME(step)(rows, sweep, column, part, WIDTH - start);
            EACH_ROW () {
                if (HELD_ROW.tag >= TAG_AT(sweep->first + column + 4))
                    NAME(put_row)(sweep, &HELD_ROW, r, column, 4);
                UNROLL
                for (int j = 4; j < WIDTH; j++)
                    if (j < WIDTH - start)
                        HELD_ROW.x[j - 4] = HELD_ROW.x[j];
            }
        }
    }
}
