/* The work of each task in pcg_control.cl. One that reads the matrix goes band by band, and a band
 * has two steps: the pieces of its long rows, if there are any, and then its rows. */

struct system {
    struct layout layout;
    GLOBAL const REAL *b, *x0; /* Of the whole batch, like `x`. */
    GLOBAL REAL *x;
    GLOBAL REAL *vectors; /* The crew's, like `piece_sums`. */
    GLOBAL f64 *piece_sums;
    SHARED REAL *near_vectors;
    i64 pitch;
    i32 slots;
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

STAGE SHARED REAL *near_vector(const struct system *system, int which)
{
    return on_chip(system->near_vectors) + which * system->slots;
}

STAGE struct source source_of(const struct system *system, int far, int near, bool in_progress, bool cached)
{
    const struct source source = {vector(system, far), near_vector(system, near), in_progress, cached};
    return source;
}

/* Where the group keeps a vector's rows of the band, to be indexed by position. */
STAGE GLOBAL REAL *own_vector(const struct system *system, int which, struct band band)
{
#if IS_CUDA
    if (which < NEAR_VECTORS && band.slot >= 0)
        return near_vector(system, which) + (band.slot - band.rows.own.begin);
#endif
    return vector(system, which);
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
    const struct run run = find_run(color, rows.begin, rows.end, team.groups, system->slots);
    struct band band = {divide_rows(rows, (u32)run.length, team), {own[1 + upper], next[1 + upper]}, run.slot};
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

/* A row of a sweep solves diagonal * swept = right - sum. */
struct row {
    REAL diagonal, right;
    REAL recurrence;
    REAL t, correction; /* Only going forward. */
};

/* Only loads, so that nothing waits for them yet. */
STAGE struct row load_row(const struct system *system, struct orders orders, struct band band, u32 at)
{
    const bool forward = orders.task == TASK_FORWARD, refreshes = orders.task == TASK_REFRESH;
    const struct row row = {worked_out(system->layout.diagonal)[at],
                            own_vector(system, refreshes ? VECTOR_RESIDUAL : VECTOR_DIRECTION, band)[at],
                            refreshes && orders.adopts ? 0 : own_vector(system, VECTOR_RECURRENCE, band)[at],
                            forward ? own_vector(system, VECTOR_SWEPT + !orders.turn, band)[at] : 0,
                            forward ? vector(system, VECTOR_CORRECTION)[at] : 0};
    return row;
}

/* Does all for the row that needs no other row. */
STAGE void open_row(const struct system *system, struct orders orders, struct band band, u32 at, struct row *row)
{
    if (orders.task == TASK_BACKWARD) {
        row->right = row->diagonal * row->recurrence + orders.factor * row->right;
        own_vector(system, VECTOR_DIRECTION, band)[at] = row->right;
    } else if (orders.task == TASK_FORWARD) {
        row->right -= row->diagonal * row->t;
        row->recurrence -= orders.factor * row->t;
        vector(system, VECTOR_CORRECTION)[at] = row->correction + orders.factor * row->t;
    } else if (orders.adopts) {
        own_vector(system, VECTOR_DIRECTION, band)[at] = 0;
    }
#if IS_CUDA
    vector(system, VECTOR_SWEPT + !orders.turn)[at] = PENDING;
    if (band.slot >= 0)
        own_vector(system, VECTOR_SWEPT + !orders.turn, band)[at] = PENDING;
#endif
}

STAGE void close_row(f64 sums[SOLVE_SUMS], const struct system *system, struct orders orders,
                     struct band band, u32 at, struct row row, REAL sum)
{
    const REAL swept = (row.right - sum) / row.diagonal;
    const f64 diagonal = (f64)row.diagonal;
    publish(vector(system, VECTOR_SWEPT + orders.turn) + at, swept);
    if (band.slot >= 0)
        publish(own_vector(system, VECTOR_SWEPT + orders.turn, band) + at, swept);
    if (orders.task == TASK_BACKWARD) {
        sums[0] += (f64)row.right * (f64)swept;
        sums[1] += diagonal * (f64)swept * (f64)swept;
        return;
    }
    const REAL r = orders.task == TASK_FORWARD ? row.recurrence - orders.factor * swept : swept;
    if (orders.task == TASK_FORWARD || orders.adopts)
        own_vector(system, VECTOR_RECURRENCE, band)[at] = r;
    sums[0] += diagonal * (f64)r * (f64)r;
    sums[1] += (diagonal * (f64)r) * (diagonal * (f64)r);
    if (orders.task == TASK_REFRESH)
        sums[2] += diagonal * (f64)(r - row.recurrence) * (f64)(r - row.recurrence);
}

/* Collective. Only the fresh entries are likely to be waited for, so they come last. */
STAGE void sweep_slice(f64 sums[SOLVE_SUMS], const struct system *system, struct orders orders,
                       struct band band, struct range slice, struct team team)
{
    const struct layout *layout = &system->layout;
    struct source swept = source_of(system, VECTOR_SWEPT + orders.turn, VECTOR_SWEPT + orders.turn, true, CACHED > 0);
    const int upper = orders.task == TASK_BACKWARD;
    const struct span old = find_span(layout, PART_LOWER_OLD + 2 * upper, slice, team);
    const struct span fresh = find_span(layout, PART_LOWER_FRESH + 2 * upper, slice, team);
    struct row rows[ROWS];
    REAL row_sums[ROWS];
    EACH_ROW (i) {
        const struct row none = {1, 0, 0, 0, 0};
        rows[i] = none;
        row_sums[i] = 0;
        if (row_in(slice, i, team) < slice.end)
            rows[i] = load_row(system, orders, band, (u32)row_in(slice, i, team));
    }
    struct chunk held;
    const i32 base = span_base(&fresh);
#if EARLY
    fetch_chunk(&held, layout, &fresh, base, FRESH_PACKS, team);
#endif
    narrow_add_span(row_sums, layout, &old, span_base(&old), swept, false, team);
#if !EARLY
    fetch_chunk(&held, layout, &fresh, base, FRESH_PACKS, team);
#endif
    EACH_ROW (i)
        if (row_in(slice, i, team) < slice.end)
            open_row(system, orders, band, (u32)row_in(slice, i, team), &rows[i]);
    swept.cached = CACHED > 1;
    narrow_add_chunk(row_sums, &held, &fresh, base, FRESH_PACKS, swept, false, team);
    narrow_add_span(row_sums, layout, &fresh, base + FRESH_PACKS * TEAM * PACK, swept, false, team);
    EACH_ROW (i) {
        const i32 at = row_in(slice, i, team);
        if (at < slice.end && has_pieces(band))
            row_sums[i] += (REAL)sum_row_pieces(system->piece_sums, layout, upper, at);
        if (at < slice.end)
            close_row(sums, system, orders, band, (u32)at, rows[i], row_sums[i]);
    }
}

/* Collective. The candidate's residual, or the magnitudes of its terms, summed in f64. */
STAGE void multiply_slice(f64 sums[SOLVE_SUMS], const struct system *system, struct orders orders,
                          struct band band, struct range slice, struct team team)
{
    const bool magnitudes = orders.task == TASK_MAGNITUDE;
    const struct layout *layout = &system->layout;
    const struct source x = source_of(system, VECTOR_CANDIDATE, VECTOR_SWEPT + !orders.turn, false, true);
    f64 row_sums[ROWS];
    EACH_ROW (i)
        row_sums[i] = 0;
    struct span next = find_span(layout, 0, slice, team);
    NO_UNROLL
    for (int part = 0; part < PART_DIAGONAL; part++) {
        const struct span span = next;
        if (part + 1 < PART_DIAGONAL)
            next = find_span(layout, part + 1, slice, team);
        wide_add_span(row_sums, layout, &span, span_base(&span), x, magnitudes, team);
    }
    EACH_ROW (i) {
        const i32 at = row_in(slice, i, team);
        if (at >= slice.end)
            continue;
        for (int upper = 0; has_pieces(band) && upper < 2; upper++)
            row_sums[i] += sum_row_pieces(system->piece_sums, layout, upper, at);
        const f64 b = (f64)vector(system, VECTOR_RIGHT_SIDE)[at];
        const f64 own = (f64)layout->diagonal[at] * (f64)x.far[at];
        const f64 result = magnitudes ? fabs(b) + fabs(own) + row_sums[i] : b - own - row_sums[i];
        vector(system, VECTOR_RESIDUAL)[at] = (REAL)result;
        sums[0] += result * result;
    }
}

/* The rest go by element, and need more of the solve than its orders. */
struct frame {
    i64 first; /* Of the problem's elements in b, x0 and x. */
    i32 exponent, written;
};

STAGE void load_element(f64 sums[SOLVE_SUMS], const struct system *system, struct frame frame, i32 i)
{
    const i32 at = system->layout.positions[i];
    const REAL b = ldexp(system->b[frame.first + i], frame.exponent);
    const REAL x = system->has_x0 ? ldexp(system->x0[frame.first + i], frame.exponent) : 0;
    const i32 start = system->has_x0 ? at : i;
    vector(system, VECTOR_RIGHT_SIDE)[at] = vector(system, VECTOR_RESIDUAL)[at] = b;
    vector(system, VECTOR_BASE)[start] = vector(system, VECTOR_CANDIDATE)[start] = x;
    vector(system, VECTOR_CORRECTION)[i] = 0;
#if IS_CUDA
    vector(system, VECTOR_SWEPT)[i] = PENDING;
#endif
    sums[0] += (f64)b * (f64)b;
}

STAGE void treat_element(f64 sums[SOLVE_SUMS], const struct system *system, i32 task,
                         struct frame frame, i32 i)
{
    GLOBAL REAL *candidate = vector(system, VECTOR_CANDIDATE), *base = vector(system, VECTOR_BASE);
    if (task == TASK_MEASURE) {
        const f64 b = fabs((f64)system->b[frame.first + i]);
        sums[0] = fmax(sums[0], isnan(b) ? (f64)F32_FROM_BITS(0x7f800000U) : b);
        sums[1] = fmax(sums[1], (f64)system->layout.diagonal[i]);
    } else if (task == TASK_LOAD) {
        load_element(sums, system, frame, i);
    } else if (task == TASK_CANDIDATE) {
        /* Rounded as it will be when it is written, in case that overflows or underflows. */
        const REAL x = base[i] + vector(system, VECTOR_CORRECTION)[i];
        candidate[i] = ldexp(ldexp(x, -frame.exponent), frame.exponent);
    } else if (task == TASK_RESTART) {
        base[i] = candidate[i];
        vector(system, VECTOR_CORRECTION)[i] = 0;
    } else if (task == TASK_FALL_BACK) {
        candidate[i] = base[i];
    } else if (frame.written == WRITES_CANDIDATE) {
        system->x[frame.first + i] = ldexp(candidate[system->layout.positions[i]], -frame.exponent);
    } else {
        system->x[frame.first + i] = frame.written == WRITES_ZEROS ? 0 : QUIET_NAN(REAL);
    }
}

STAGE void treat_elements(f64 sums[SOLVE_SUMS], const struct system *system, i32 task,
                          struct frame frame, struct team team)
{
    const i32 first = (team.group * TEAMS + team.number) * TEAM + team.lane;
    for (i32 i = first; i < system->layout.n; i += team.groups * TEAMS * TEAM)
        treat_element(sums, system, task, frame, i);
}

/* Collective. A band's first step. */
STAGE void take_pieces(const struct system *system, struct orders orders, struct band band, struct team team)
{
    sum_pieces(system->piece_sums, &system->layout, band.pieces,
               vector(system, is_sweep(orders.task) ? VECTOR_SWEPT + orders.turn : VECTOR_CANDIDATE),
               orders.task == TASK_MAGNITUDE, team);
}

/* Collective. Its second. */
STAGE void take_rows(f64 sums[SOLVE_SUMS], const struct system *system, struct orders orders,
                     struct band band, struct team team)
{
    NO_UNROLL
    for (i32 round = 0; round < band.rows.rounds; round++) {
        const struct range slice = slice_of(band.rows, round, team);
        if (slice.begin == slice.end)
            return;
        if (is_sweep(orders.task))
            sweep_slice(sums, system, orders, band, slice, team);
        else
            multiply_slice(sums, system, orders, band, slice, team);
    }
}

/* For a pointer to a solve in any address space. */
#define ORDERS_OF(solve)                                                                     \
    {(solve)->task, (REAL)((solve)->task == TASK_BACKWARD ? (solve)->beta : (solve)->alpha), \
     (solve)->turn, (solve)->adopts}
#define FRAME_OF(solve, n) {(solve)->problem * (n), (solve)->exponent, (solve)->written}

STAGE f64 combine(i32 task, f64 a, f64 b)
{
    return task == TASK_MEASURE ? fmax(a, b) : a + b;
}
