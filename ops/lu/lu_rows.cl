/* Factors a HEIGHT x COLUMNS matrix that fits on chip. A lane takes whole rows of it; the factors
 * come out of scratch in any layout. */
#include "tile.cl"

#define VALUE A_TYPE
#define HELD (A_HELD / COLUMNS)
#define STEPS LEAST(HEIGHT, COLUMNS)
#define TAG_BITS 32
#define SHARERS 1
#define SPILLED 0
#define TILE_SPACE SHARED
#include "lu_eliminate.cl"

/* In scratch, `chosen`, `order`, `positions` and the slots follow the tile. */
typedef struct {
    SHARED const VALUE *tile;
    SHARED int *order, *positions; /* The row at each position, and the position of each row. */
} NAME(factors);

#define AS_PACKED 0
#define AS_LOWER 1
#define AS_UPPER 2
#define AS_MOVED_LOWER 3

/* Fills an output whose rows are `length` long. Its run divides the rows. */
STAGE void NAME(extract)(VALUE *to, int held, int run, int height, int length, int form,
                         NAME(factors) factors, struct tile tile)
{
    const int width = run % 4 ? 1 : 4;
    UNROLL
    for (int slot = 0; slot < held; slot += width) {
        const u32 element = LEAST(POSITION(tile, slot - slot % run, run), height * length - run);
        const int row = (int)(element / length), j = (int)(element % length) + slot % run;
        const int i = form == AS_MOVED_LOWER ? factors.positions[row] : row;
        SHARED const VALUE *from =
            factors.tile + (form == AS_MOVED_LOWER ? row : factors.order[row]) * PITCH + j;
        QUAD quad;
        if (width == 4)
            quad = QUAD_AT(SHARED const, from);
        else
            quad.x[0] = *from;
        UNROLL
        for (int part = 0; part < width; part++)
            to[slot + part] = form == AS_PACKED  ? quad.x[part]
                              : form == AS_UPPER ? NAME(of_upper)(quad.x[part], i, j + part)
                                                 : NAME(of_lower)(quad.x[part], i, j + part);
    }
}

STAGE NAME(factors) NAME(factor)(const VALUE a[A_HELD], SWEEP *sweep)
{
    ROW rows[HELD];
    EACH_ROW () {
        const int number = r * LANES + sweep->lane;
        HELD_ROW.tag = number < HEIGHT ? TAG_AT(number) + number : -1;
        UNROLL
        for (int j = 0; j < WIDTH; j++)
            HELD_ROW.x[j] = j < COLUMNS ? a[r * COLUMNS + j] : OP(from_i32)(0);
    }
    BARRIER();
    NAME(eliminate)(rows, sweep);
    const NAME(factors) factors = {sweep->tile, sweep->chosen + (STEPS + 3) / 4 * 4,
                                   sweep->chosen + (STEPS + 3) / 4 * 4 + HEIGHT};
    EACH_ROW () {
        if (HELD_ROW.tag >= 0)
            factors.order[POSITION_OF(HELD_ROW.tag)] = ROW_OF(HELD_ROW.tag);
        if (HELD_ROW.tag >= 0 && HAS_MOVED_L)
            factors.positions[ROW_OF(HELD_ROW.tag)] = POSITION_OF(HELD_ROW.tag);
    }
    BARRIER();
    return factors;
}

STAGE void NAME(lu_rows)(const VALUE a[A_HELD], VALUE lu[LU_HELD], i64 pivots[PIVOTS_HELD],
                         i64 info[INFO_HELD], VALUE l[L_HELD], VALUE u[U_HELD],
                         VALUE moved_l[MOVED_L_HELD], VALUE p[P_HELD], i64 perm[PERM_HELD],
                         struct tile tile)
{
    SHARED u8 *scratch = &SCRATCH(u8, tile, 0);
    SWEEP sweep = {(SHARED VALUE *)scratch,
                   (SHARED CANDIDATE *)(scratch + SLOTS_OFFSET),
                   (SHARED TAG *)((SHARED VALUE *)scratch + HEIGHT * PITCH),
                   tile.lane,
                   0,
                   STEPS,
                   0};
    const NAME(factors) factors = NAME(factor)(a, &sweep);
    info[0] = sweep.info;
    if (HAS_LU)
        NAME(extract)(lu, LU_HELD, LU_RUN, HEIGHT, COLUMNS, AS_PACKED, factors, tile);
    if (HAS_L)
        NAME(extract)(l, L_HELD, L_RUN, HEIGHT, STEPS, AS_LOWER, factors, tile);
    if (HAS_U)
        NAME(extract)(u, U_HELD, U_RUN, STEPS, COLUMNS, AS_UPPER, factors, tile);
    if (HAS_MOVED_L)
        NAME(extract)
    (moved_l, MOVED_L_HELD, MOVED_L_RUN, HEIGHT, STEPS, AS_MOVED_LOWER, factors, tile);
    UNROLL
    for (int slot = 0; slot < HAS_PIVOTS * PIVOTS_HELD; slot++)
        pivots[slot] = POSITION_OF(sweep.chosen[LEAST(POSITION(tile, slot, 1), STEPS - 1)]);
    UNROLL
    for (int slot = 0; slot < HAS_PERM * PERM_HELD; slot++)
        perm[slot] = factors.order[LEAST(POSITION(tile, slot, 1), HEIGHT - 1)];
    UNROLL
    for (int slot = 0; slot < HAS_P * P_HELD; slot++) {
        const u32 element = LEAST(POSITION(tile, slot, P_RUN), P_LENGTH - 1);
        p[slot] = OP(from_i32)(factors.order[element / HEIGHT] == (int)(element % HEIGHT));
    }
}
