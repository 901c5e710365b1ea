/* What a group of the CUDA kernel works out once and keeps in shared memory, and how it fetches
 * entries ahead of its teams. */

enum {
    NEAR_BANDS = 24,
    STREAMS = 6, /* The columns, values and offsets of a band's old and fresh entries. */
    MOST_FETCHED_BYTES = 1 << 17,
};

struct stretch {
    const char *begin;
    u32 bytes;
};

struct board {
    struct system system; /* In registers, these two would crowd out the sweeps. */
    struct request request;
    struct solve solve;
    f64 team_sums[SOLVE_SUMS][TEAM];
    i32 color_count;
    i32 fetched_bands; /* Those before this are fetched ahead. */
    /* The first bands of a forward sweep, and of a backward one. */
    struct band bands[2][NEAR_BANDS];
    struct stretch stretches[2][NEAR_BANDS][STREAMS];
    struct triangle triangles[2][NEAR_BANDS][TEAMS]; /* Of each team's first slice. */
};

STAGE struct band look_up_band(const struct system *system, const struct board *board, i32 task,
                               i32 index, struct team team)
{
    if (is_sweep(task) && index < NEAR_BANDS)
        return board->bands[task == TASK_BACKWARD][index];
    return find_band(system, task, index, team);
}

STAGE struct stretch find_stretch(const struct layout *layout, int upper, struct range rows,
                                  int stream)
{
    const i32 *offsets = layout->offsets + (2 * upper + stream % 2) * layout->n;
    const i32 first = offsets[rows.begin], count = offsets[rows.end] - first;
    const u64 begin = stream < 2   ? (u64)(layout->columns + first)
                      : stream < 4 ? (u64)(layout->values + first)
                                   : (u64)(offsets + rows.begin);
    const i64 bytes = stream < 4 ? count * (i64)(stream < 2 ? sizeof(i32) : sizeof(REAL))
                                 : (rows.end - rows.begin) * (i64)sizeof(i32);
    const struct stretch stretch = {(const char *)(begin / 16 * 16),
                                    (u32)LEAST(bytes, MOST_FETCHED_BYTES) / 16 * 16};
    return stretch;
}

/* Asks L2 for the group's entries of a band, so that memory is busy while teams wait. */
STAGE void fetch_ahead(const struct board *board, int upper, i32 index, struct team team)
{
#if __CUDA_ARCH__ >= 900
    if (team.lane || team.number >= STREAMS || (u32)index >= (u32)board->fetched_bands)
        return;
    const struct stretch stretch = board->stretches[upper][index][team.number];
    u64 policy;
    asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
    if (stretch.bytes)
        asm volatile(
            "cp.async.bulk.prefetch.L2.global.L2::cache_hint [%0], %1, %2;" ::"l"(stretch.begin),
            "r"(stretch.bytes), "l"(policy));
#endif
}

/* Collective. Gathers that all go to L2 keep it so busy that fetching ahead only adds to its work.
 * A sample of the last colour's entries tells whether enough of them stay near. */
STAGE bool fetching_pays(const struct system *system, struct team team)
{
    const struct layout *layout = &system->layout;
    const struct band last = find_band(system, TASK_BACKWARD, 0, team);
    const struct triangle triangle = find_triangle(layout, 0, last.rows.own);
    const struct range entries =
        triangle.old.begin < triangle.old.end ? triangle.old : triangle.fresh;
    const i64 at =
        entries.begin + (i64)(entries.end - entries.begin) * GROUP_THREAD / GROUP_THREADS;
    return __syncthreads_count(layout->columns[at] < 0) > GROUP_THREADS / 16;
}

/* Collective. */
STAGE void fill_board(struct board *board, const struct system *system, struct team team)
{
    const i32 count = system->layout.colors[0], near_count = LEAST(count, NEAR_BANDS);
    for (int i = GROUP_THREAD; i < 2 * TEAMS * near_count; i += GROUP_THREADS) {
        const int upper = i / TEAMS % 2, index = i / TEAMS / 2;
        team.number = i % TEAMS;
        const struct band band =
            find_band(system, upper ? TASK_BACKWARD : TASK_FORWARD, index, team);
        board->triangles[upper][index][team.number] =
            find_triangle(&system->layout, upper, slice_of(band.rows, 0, team));
        if (team.number < STREAMS)
            board->stretches[upper][index][team.number] =
                find_stretch(&system->layout, upper, band.rows.own, team.number);
        if (team.number == 0)
            board->bands[upper][index] = band;
    }
    const bool fetches = fetching_pays(system, team);
    if (GROUP_THREAD == 0) {
        board->color_count = count;
        board->fetched_bands = fetches ? near_count : 0;
    }
}
