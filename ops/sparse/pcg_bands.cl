/* The tasks of pcg_control.cl that read the matrix. They go band by band, and a band has two steps:
 * the pieces of its long rows, if there are any, and then its rows. */

/* A row of a sweep solves diagonal * swept = right - sum. */
struct row {
    REAL diagonal, right;
    REAL recurrence;
    REAL t, correction; /* Only going forward. */
};

/* Only loads, so that nothing waits for them yet. */
STAGE struct row load_row(const struct system *system, struct orders orders, struct band band,
                          u32 at)
{
    const bool forward = orders.task == TASK_FORWARD, refreshes = orders.task == TASK_REFRESH;
    const struct row row = {
        worked_out(system->layout.diagonal)[at],
        load_own(system, refreshes ? VECTOR_RESIDUAL : VECTOR_DIRECTION, band, at),
        refreshes && orders.adopts ? 0 : load_own(system, VECTOR_RECURRENCE, band, at),
        forward ? load_own(system, VECTOR_SWEPT + !orders.turn, band, at) : 0,
        forward ? vector(system, VECTOR_CORRECTION)[at] : 0};
    return row;
}

/* Does all for the row that needs no other row. */
STAGE void open_row(const struct system *system, struct orders orders, struct band band, u32 at,
                    struct row *row)
{
    if (orders.task == TASK_BACKWARD) {
        row->right = row->diagonal * row->recurrence + orders.factor * row->right;
        store_own(system, VECTOR_DIRECTION, band, at, row->right);
    } else if (orders.task == TASK_FORWARD) {
        row->right -= row->diagonal * row->t;
        row->recurrence -= orders.factor * row->t;
        vector(system, VECTOR_CORRECTION)[at] = row->correction + orders.factor * row->t;
    } else if (orders.adopts) {
        store_own(system, VECTOR_DIRECTION, band, at, 0);
    }
#if IS_CUDA
    store_swept(system, !orders.turn, band, at, PENDING);
#endif
}

STAGE void close_row(f64 sums[SOLVE_SUMS], const struct system *system, struct orders orders,
                     struct band band, u32 at, struct row row, REAL sum)
{
    const REAL swept = (row.right - sum) / row.diagonal;
    const f64 diagonal = (f64)row.diagonal;
    store_swept(system, orders.turn, band, at, isnan(swept) ? QUIET_NAN(REAL) : swept);
    if (orders.task == TASK_BACKWARD) {
        sums[0] += (f64)row.right * (f64)swept;
        sums[1] += diagonal * (f64)swept * (f64)swept;
        return;
    }
    const REAL r = orders.task == TASK_FORWARD ? row.recurrence - orders.factor * swept : swept;
    if (orders.task == TASK_FORWARD || orders.adopts)
        store_own(system, VECTOR_RECURRENCE, band, at, r);
    sums[0] += diagonal * (f64)r * (f64)r;
    sums[1] += (diagonal * (f64)r) * (diagonal * (f64)r);
    if (orders.task == TASK_REFRESH)
        sums[2] += diagonal * (f64)(r - row.recurrence) * (f64)(r - row.recurrence);
}

/* Collective. Only the fresh entries are likely to be waited for, so they come last. */
STAGE void sweep_slice(f64 sums[SOLVE_SUMS], const struct system *system, struct orders orders,
                       struct band band, struct range slice, struct triangle triangle,
                       struct team team)
{
    const struct layout *layout = &system->layout;
    const int solved = VECTOR_SWEPT + orders.turn;
    const struct source swept = source_of(system, solved, solved, true);
    const int upper = orders.task == TASK_BACKWARD;
    const struct span old =
        find_span(layout, PART_LOWER_OLD + 2 * upper, slice, triangle.old, team);
    const struct span fresh =
        find_span(layout, PART_LOWER_FRESH + 2 * upper, slice, triangle.fresh, team);
    struct row rows[ROWS];
    REAL row_sums[ROWS];
    EACH_ROW (i) {
        row_sums[i] = 0;
        rows[i] = load_row(system, orders, band, (u32)LEAST(row_in(slice, i, team), slice.end - 1));
    }
    struct chunk held;
    const i32 base = span_base(&fresh);
    fetch_chunk(&held, layout, &fresh, base, FRESH_PACKS, team);
    narrow_add_span(row_sums, layout, &old, span_base(&old), PACKS, swept, false, team);
    EACH_ROW (i)
        if (row_in(slice, i, team) < slice.end)
            open_row(system, orders, band, (u32)row_in(slice, i, team), &rows[i]);
    if (base < fresh.last)
        narrow_add_chunk(row_sums, &held, &fresh, base, FRESH_PACKS, swept, false, team);
    narrow_add_span(row_sums, layout, &fresh, base + FRESH_PACKS * TEAM * PACK, FRESH_PACKS, swept,
                    false, team);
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
    const struct source x = source_of(system, VECTOR_CANDIDATE, VECTOR_SWEPT + !orders.turn, false);
    f64 row_sums[ROWS];
    EACH_ROW (i)
        row_sums[i] = 0;
    struct span next = find_span(layout, 0, slice, find_entries(layout, 0, slice), team);
    NO_UNROLL
    for (int part = 0; part < PART_DIAGONAL; part++) {
        const struct span span = next;
        if (part + 1 < PART_DIAGONAL)
            next = find_span(layout, part + 1, slice, find_entries(layout, part + 1, slice), team);
        wide_add_span(row_sums, layout, &span, span_base(&span), PACKS, x, magnitudes, team);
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

/* Collective. A band's first step. */
STAGE void take_pieces(const struct system *system, struct orders orders, struct band band,
                       struct team team)
{
    sum_pieces(
        system->piece_sums, &system->layout, band.pieces,
        vector(system, is_sweep(orders.task) ? VECTOR_SWEPT + orders.turn : VECTOR_CANDIDATE),
        orders.task == TASK_MAGNITUDE, team);
}

/* Collective. Its second. `known` is the triangle of the team's first slice, or NULL. */
STAGE void take_rows(f64 sums[SOLVE_SUMS], const struct system *system, struct orders orders,
                     struct band band, const struct triangle *known, struct team team)
{
    NO_UNROLL
    for (i32 round = 0; round < band.rows.rounds; round++) {
        const struct range slice = slice_of(band.rows, round, team);
        if (slice.begin == slice.end)
            return;
        if (is_sweep(orders.task))
            sweep_slice(sums, system, orders, band, slice,
                        known && round == 0
                            ? *known
                            : find_triangle(&system->layout, orders.task == TASK_BACKWARD, slice),
                        team);
        else
            multiply_slice(sums, system, orders, band, slice, team);
    }
}
