/* Factors a panel of up to BLOCK columns, WIDTH at a time, with SHARERS groups to a matrix.
 *
 * No row moves. The pivot rows go to `top`, BLOCK x BLOCK, in order; what they leave behind is
 * junk. `moves` gets the row of each pivot, then the final position of each of the first BLOCK
 * rows, and lu_swap.cl does the rest.
 * Without TILE_ON_CHIP, one group works on a copy in `spill`, which is also the tile. There each
 * column of quads is contiguous, so that threads with a row each read and write whole lines.
 * The first LANES threads eliminate; on CUDA the group may have more, for the updates. */

#define ROWS 1
#define TEAMS 1
#define ACROSS 0
#if TILE_ON_CHIP
#define TILE_SPACE SHARED
#else
#define TILE_SPACE GLOBAL
#define QUAD_SPREAD ((i64)HELD * LANES)
#endif
#include "lu_eliminate.cl"

#define DEPTH WIDTH
#define A_SPACE TILE_SPACE
#define C_SPACE GLOBAL
#define QUAD_LANES (TILE_ON_CHIP ? 8 : 2)
#include "lu_product.cl"

#define UPPER_PITCH (BLOCK + 4)
#define QUADS (WIDTH / 4)

struct room {
    QUAD upper[WIDTH * UPPER_PITCH / 4]; /* The pivot rows of the latest WIDTH columns. */
#if TILE_ON_CHIP
    VALUE tile[HELD * LANES * PITCH];
#endif
    CANDIDATE slots[SLOT_COUNT];
    TAG chosen[WIDTH];
#if SHARERS > 1
    struct mailbox mailbox;
#endif
};

struct panel {
    GLOBAL VALUE *corner, *top;
    GLOBAL VALUE *own; /* This group's first row; its others are `own_pitch` apart. */
    i64 pitch, own_pitch;
    int own_rows, width, rank;
};

#if TILE_ON_CHIP
/* Copies WIDTH columns of the group's rows to the tile, or back. */
STAGE void move_tile(struct panel panel, SHARED VALUE *tile, int first, bool inwards)
{
    const int column = GROUP_THREAD % QUADS * 4;
    QUAD quads[(HELD * LANES * QUADS + GROUP_THREADS - 1) / GROUP_THREADS];
    UNROLL
    for (int pass = 0; pass < 2; pass++) {
        UNROLL
        for (int i = 0; i * GROUP_THREADS < HELD * LANES * QUADS; i++) {
            const int row = i * (GROUP_THREADS / QUADS) + GROUP_THREAD / QUADS;
            const bool exists = row < panel.own_rows && first + column < panel.width;
            GLOBAL VALUE *far = panel.own + row * panel.own_pitch + first + column;
            SHARED VALUE *near = tile + row * PITCH + column;
            const QUAD zeros = {0};
            if (inwards && pass == 0)
                quads[i] = zeros;
            if (inwards && pass == 0 && exists)
                quads[i] = QUAD_AT(GLOBAL, far);
            else if (inwards && pass == 1 && row < HELD * LANES)
                QUAD_AT(SHARED, near) = quads[i];
            else if (!inwards && pass == 0 && exists)
                QUAD_AT(GLOBAL, far) = QUAD_AT(SHARED, near);
        }
    }
}
#else
/* Copies the panel from the matrix, or back. */
STAGE void move_panel(struct panel panel, GLOBAL VALUE *copy, bool inwards)
{
    const int count = panel.own_rows, down = GROUP_THREADS / 8;
    for (int column = GROUP_THREAD % 8 * 4; column < panel.width; column += 32)
        for (int first = GROUP_THREAD / 8; first < count; first += 4 * down) {
            GLOBAL VALUE *far = panel.own + column, *near = copy + COLUMN_AT(column);
            GLOBAL VALUE *from = inwards ? far : near, *to = inwards ? near : far;
            const i64 from_pitch = inwards ? panel.pitch : PITCH,
                      to_pitch = inwards ? PITCH : panel.pitch;
            QUAD quads[4];
            UNROLL
            for (int i = 0; i < 4; i++)
                quads[i] = QUAD_AT(GLOBAL, from + LEAST(first + i * down, count - 1) * from_pitch);
            UNROLL
            for (int i = 0; i < 4; i++)
                if (first + i * down < count)
                    QUAD_AT(GLOBAL, to + (first + i * down) * to_pitch) = quads[i];
        }
    MEMORY_BARRIER();
}
#endif

STAGE void take_rows(ROW_SPACE ROW *rows, const SWEEP *sweep, struct panel panel)
{
    EACH_ROW () {
        const int row = r * LANES + GROUP_THREAD;
        UNROLL
        for (int j = 0; j < WIDTH; j += 4) {
            QUAD quad = {0};
            if (TILE_ON_CHIP || row < panel.own_rows)
                quad = QUAD_AT(TILE_SPACE, sweep->tile + row * PITCH + COLUMN_AT(j));
            UNROLL
            for (int part = 0; part < 4; part++)
                HELD_ROW.x[j + part] = quad.x[part];
        }
    }
}

/* Factors WIDTH columns, and lets all the sharers see them in the matrix. */
STAGE void factor_columns(ROW_SPACE ROW *rows, SWEEP *sweep, struct panel panel)
{
#if TILE_ON_CHIP
    move_tile(panel, sweep->tile, sweep->first, true);
    GROUP_BARRIER();
#else
    sweep->tile = panel.own + COLUMN_AT(sweep->first);
#endif
    if (LANES == GROUP_THREADS || GROUP_THREAD < LANES) {
        take_rows(rows, sweep, panel);
        eliminate(rows, sweep);
    }
#if TILE_ON_CHIP
    GROUP_BARRIER();
    move_tile(panel, sweep->tile, sweep->first, false);
#endif
#if SHARERS > 1
    sharers_arrive(sweep->mailbox, true);
    sharers_wait(sweep->mailbox);
#else
    MEMORY_BARRIER();
#endif
}

/* Every group gathers all the pivot rows; in `upper` they become rows of the factors. */
STAGE void gather_pivot_rows(const SWEEP *sweep, struct panel panel, SHARED VALUE *upper)
{
    QUAD quads[(WIDTH * BLOCK / 4 + GROUP_THREADS - 1) / GROUP_THREADS];
    UNROLL
    for (int pass = 0; pass < 2; pass++) {
        UNROLL
        for (int i = 0; i * GROUP_THREADS < WIDTH * BLOCK / 4; i++) {
            const u32 item = i * GROUP_THREADS + GROUP_THREAD;
            const int k = (int)(item / (BLOCK / 4)), column = (int)(item % (BLOCK / 4)) * 4;
            const QUAD zeros = {0};
            if (pass == 0)
                quads[i] = zeros;
            if (pass == 0 && k < sweep->count && column < panel.width)
                quads[i] = QUAD_AT(GLOBAL, panel.corner + ROW_OF(sweep->chosen[k]) * panel.pitch +
                                               COLUMN_AT(column));
            if (pass == 1 && k < WIDTH)
                QUAD_AT(SHARED, upper + k * UPPER_PITCH + column) = quads[i];
        }
    }
}

/* Finishes the latest pivot rows, and with them updates the panel's remaining columns. */
STAGE void update_panel(const SWEEP *sweep, struct panel panel, SHARED VALUE *upper, bool last)
{
    const int next = sweep->first + WIDTH;
    gather_pivot_rows(sweep, panel, upper);
    MEMORY_BARRIER();
#if SHARERS > 1
    sharers_arrive(sweep->mailbox, false);
#endif
    for (int column = next + GROUP_THREAD; column < panel.width; column += GROUP_THREADS)
        substitute(upper + column, UPPER_PITCH, upper + sweep->first, UPPER_PITCH, true);
    GROUP_BARRIER();
#if SHARERS > 1
    sharers_wait(sweep->mailbox); /* The update spoils the rows that other groups gather. */
#endif
    for (int item = panel.rank * GROUP_THREADS + GROUP_THREAD; item < sweep->count * (BLOCK / 4);
         item += SHARERS * GROUP_THREADS) {
        const int k = item / (BLOCK / 4), column = item % (BLOCK / 4) * 4;
        QUAD_AT(GLOBAL, panel.top + (sweep->first + k) * BLOCK + column) =
            QUAD_AT(SHARED, upper + k * UPPER_PITCH + column);
    }
    subtract_product(panel.own + COLUMN_AT(next), panel.own_pitch, sweep->tile, PITCH, upper + next,
                     UPPER_PITCH, last ? 0 : panel.own_rows, panel.width - next);
    MEMORY_BARRIER();
}

STAGE struct panel find_panel(GLOBAL VALUE *work, i64 all_rows, i64 pitch, i64 origin,
                              GLOBAL VALUE *top)
{
    const i64 matrix = GROUP_NUMBER / SHARERS;
    struct panel panel;
    panel.rank = (int)(GROUP_NUMBER % SHARERS);
    panel.corner = work + (matrix * all_rows + origin) * pitch + origin;
    panel.top = top + matrix * BLOCK * BLOCK;
    panel.own = panel.corner + panel.rank * pitch;
    panel.pitch = pitch;
    panel.own_pitch = SHARERS * pitch;
    panel.own_rows = (int)(all_rows - origin - panel.rank + SHARERS - 1) / SHARERS;
    panel.width = (int)LEAST(pitch - origin, BLOCK);
    return panel;
}

/* The panel begins at row and column `origin`. A matrix has `all_steps` pivots. */
STAGE void factor_panel(GLOBAL VALUE *work, i64 all_rows, i64 pitch, i64 all_steps, i64 origin,
                        GLOBAL VALUE *top, GLOBAL i32 *moves, GLOBAL i64 *pivots, GLOBAL u8 *spill,
                        GLOBAL u8 *offices, SHARED u8 *shared)
{
    SHARED struct room *room = (SHARED struct room *)shared;
    const i64 matrix = GROUP_NUMBER / SHARERS;
    const int height = (int)(all_rows - origin), steps = (int)LEAST(all_steps - origin, BLOCK);
    const struct panel place = find_panel(work, all_rows, pitch, origin, top);
    struct panel panel = place;
    moves += matrix * 2 * BLOCK;
    pivots += matrix * all_steps + origin;

#if TILE_ON_CHIP
    SWEEP sweep = {room->tile, room->slots, room->chosen};
#else
    spill += matrix * SPILL_BYTES;
    panel.corner = panel.own = (GLOBAL VALUE *)spill;
    panel.pitch = panel.own_pitch = PITCH;
    move_panel(place, panel.own, true);
    SWEEP sweep = {panel.own, room->slots, room->chosen};
#endif
    sweep.lane = GROUP_THREAD;
#if SHARERS > 1
    sweep.mailbox = &room->mailbox;
    open_mailbox(sweep.mailbox, offices + matrix * OFFICE_BYTES);
#endif
#if SPILLED
    GLOBAL ROW *rows = (GLOBAL ROW *)(panel.own + COLUMN_AT(BLOCK)) + GROUP_THREAD;
#else
    ROW rows[HELD];
#endif
    EACH_ROW () {
        const int number = (r * LANES + GROUP_THREAD) * SHARERS + panel.rank;
        HELD_ROW.tag = GROUP_THREAD < LANES && number < height ? TAG_AT(number) + number : -1;
    }
    for (sweep.first = 0; sweep.first < steps; sweep.first += WIDTH) {
        sweep.count = LEAST(steps - sweep.first, WIDTH);
        factor_columns(rows, &sweep, panel);
        if (panel.rank == 0 && GROUP_THREAD < sweep.count) {
            pivots[sweep.first + GROUP_THREAD] = origin + POSITION_OF(room->chosen[GROUP_THREAD]);
            moves[sweep.first + GROUP_THREAD] = ROW_OF(room->chosen[GROUP_THREAD]);
        }
        update_panel(&sweep, panel, (SHARED VALUE *)room->upper, sweep.first + WIDTH >= steps);
    }
    EACH_ROW ()
        if (HELD_ROW.tag >= 0 && ROW_OF(HELD_ROW.tag) < steps)
            moves[BLOCK + ROW_OF(HELD_ROW.tag)] = POSITION_OF(HELD_ROW.tag);
#if SHARERS > 1
    close_mailbox(sweep.mailbox);
#elif !TILE_ON_CHIP
    move_panel(place, panel.own, false);
#endif
}
