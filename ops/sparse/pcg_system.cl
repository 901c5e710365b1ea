/* A solve's vectors, and a group's share of each colour. */

struct system {
    struct layout layout;
    GLOBAL const REAL *b, *x0; /* Of the whole batch, like `x`. */
    GLOBAL REAL *x;
    GLOBAL REAL *vectors; /* The crew's, like `piece_sums`. */
    GLOBAL f64 *piece_sums;
    i64 pitch;
    u32 near_vectors; /* An address in shared memory. */
    i32 has_x0;
};

/* What the teams need to know of the solve. */
struct orders {
    i32 task;
    REAL factor; /* beta going backward, alpha going forward. */
    i32 turn;
    i32 adopts;
};

/* A group's view of one colour. */
struct ALIGNED(16) band {
    struct division rows;
    struct range pieces;
    i32 slot; /* Of its first row; -1 if the colour is not near. */
};

STAGE GLOBAL REAL *vector(const struct system *system, int which)
{
    return worked_out(system->vectors + which * system->pitch);
}

STAGE u32 near_vector(const struct system *system, int which)
{
    return system->near_vectors + (u32)which * SLOTS * REAL_BYTES;
}

STAGE struct source source_of(const struct system *system, int far, int near, bool in_progress)
{
    const struct source source = {vector(system, far), near_vector(system, near), in_progress};
    return source;
}

STAGE bool is_near(struct band band, int which)
{
    return SLOTS > 0 && which < NEAR_VECTORS && band.slot >= 0;
}

#if IS_CUDA
STAGE u32 own_address(const struct system *system, int which, struct band band, u32 at)
{
    return near_address(near_vector(system, which), (i32)at + (band.slot - band.rows.own.begin));
}
#else
#define load_near(address) 0
#define store_near(address, value) ((void)0)
#endif

/* These two are for a row of the group's own. */
STAGE REAL load_own(const struct system *system, int which, struct band band, u32 at)
{
    return is_near(band, which) ? load_near(own_address(system, which, band, at))
                                : vector(system, which)[at];
}

STAGE void store_own(const struct system *system, int which, struct band band, u32 at, REAL value)
{
    if (is_near(band, which))
        store_near(own_address(system, which, band, at), value);
    else
        vector(system, which)[at] = value;
}

/* For other groups too. */
STAGE void store_swept(const struct system *system, i32 turn, struct band band, u32 at, REAL value)
{
    publish(vector(system, VECTOR_SWEPT + turn) + at, value);
    if (is_near(band, VECTOR_SWEPT))
        store_near(own_address(system, VECTOR_SWEPT + turn, band, at), value);
}

/* A backward sweep takes the colours from the last. A product takes all the pieces at once, with
 * its first band. */
STAGE struct band find_band(const struct system *system, i32 task, i32 index, struct team team)
{
    GLOBAL const i32 *table = system->layout.colors + 1;
    const i32 count = table[-1], upper = task == TASK_BACKWARD;
    const i32 color = upper ? count - 1 - index : index;
    GLOBAL const i32 *own = table + COLOR_FIELDS * (i64)color, *next = own + COLOR_FIELDS;
    const struct range rows = {own[0], next[0]};
    const struct run run = find_run(color, rows.begin, rows.end, team.groups, SLOTS);
    struct band band = {
        divide_rows(rows, (u32)run.length, team), {own[1 + upper], next[1 + upper]}, run.slot};
    if (!is_sweep(task)) {
        band.pieces.begin = 0;
        band.pieces.end = table[COLOR_FIELDS * (i64)count + 2];
    }
    return band;
}

STAGE bool has_pieces(struct band band)
{
    return band.pieces.begin < band.pieces.end;
}

STAGE bool starts_with_pieces(i32 task, i32 index, struct band band)
{
    return has_pieces(band) && (is_sweep(task) || index == 0);
}

/* For a pointer to a solve in any address space. */
#define ORDERS_OF(solve)                                                                        \
    {                                                                                           \
        (solve)->task, (REAL)((solve)->task == TASK_BACKWARD ? (solve)->beta : (solve)->alpha), \
            (solve)->turn, (solve)->adopts                                                      \
    }
#define FRAME_OF(solve, n)                                         \
    {                                                              \
        (solve)->problem *(n), (solve)->exponent, (solve)->written \
    }

STAGE f64 combine(i32 task, f64 a, f64 b)
{
    return task == TASK_MEASURE ? fmax(a, b) : a + b;
}
