/* The whole solve in one cooperative CUDA launch. Teams go through a sweep each at its own pace, held
 * up only by the values that they need. Groups meet at the end of each task, to join its sums, and
 * each then advances its own copy of the solve. */

enum {
    NEAR_BANDS = 32,
    STREAMS = 6, /* The columns, values and offsets of a band's old and fresh entries. */
    GROUPS_A_LANE = 5,
};

struct stretch {
    const char *begin;
    u32 bytes;
};

/* What a group keeps in shared memory, besides scratch and vectors. */
struct board {
    struct system system; /* In registers, these two would crowd out the sweeps. */
    struct request request;
    struct solve solve;
    f64 team_sums[SOLVE_SUMS][TEAM];
    i32 color_count;
#if TRACE
    u32 marks, when[100], what[100];
#endif
    /* The first bands of a forward sweep, and of a backward one. */
    struct band bands[2][NEAR_BANDS];
    struct stretch stretches[2][NEAR_BANDS][STREAMS];
};

#if TRACE
#define MARK(kind) if (GROUP_THREAD == 0 && (board->solve.iterations == 2 || !is_sweep(task) || (board->solve.iterations < 2 && (kind) > 2)) && board->marks < 100) board->when[board->marks] = clock(), board->what[board->marks++] = task * 10 + kind
#else
#define MARK(kind)
#endif

struct meeting {
    u32 *counter;
    f64 *group_sums; /* Two sets, which tasks use in turn. */
};

STAGE struct band look_up_band(const struct system *system, const struct board *board, i32 task,
                               i32 index, struct team team)
{
    if (is_sweep(task) && index < NEAR_BANDS)
        return board->bands[task == TASK_BACKWARD][index];
    return find_band(system, task, index, team);
}

STAGE struct stretch find_stretch(const struct layout *layout, int upper, struct range rows, int stream)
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
    if (team.lane || team.number >= STREAMS || (u32)index >= (u32)LEAST(board->color_count, NEAR_BANDS))
        return;
    const struct stretch stretch = board->stretches[upper][index][team.number];
    u64 policy;
    asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
    if (stretch.bytes)
        asm volatile("cp.async.bulk.prefetch.L2.global.L2::cache_hint [%0], %1, %2;" ::"l"(stretch.begin),
                     "r"(stretch.bytes), "l"(policy));
#endif
}

/* For the first team, between two barriers of its group. */
STAGE void meet_groups(struct meeting meeting, struct team team)
{
    if (GROUP_THREAD == 0 && team.groups > 1)
        grid_await(meeting.counter, grid_arrive(meeting.counter, team.group, team.groups));
    __syncwarp();
}

STAGE void meet(struct meeting meeting, struct team team)
{
    GROUP_BARRIER();
    meet_groups(meeting, team);
    GROUP_BARRIER();
}

/* A product finds the candidate's near rows in the slots of the last sweep's vector. */
STAGE void bring_candidate_near(const struct system *system, const struct board *board, i32 turn,
                                struct team team)
{
    for (i32 index = team.number / 2; index < board->color_count; index += TEAMS / 2) {
        const struct band band = look_up_band(system, board, TASK_FORWARD, index, team);
        const REAL *from = vector(system, VECTOR_CANDIDATE) + band.rows.own.begin;
        REAL *to = near_vector(system, VECTOR_SWEPT + !turn) + band.slot;
        const i32 count = band.slot < 0 ? 0 : band.rows.own.end - band.rows.own.begin;
        _Pragma("unroll 8") for (i32 i = GROUP_THREAD % (2 * TEAM); i < count; i += 2 * TEAM)
            to[i] = from[i];
    }
    GROUP_BARRIER();
}

STAGE void work_on_bands(f64 sums[SOLVE_SUMS], const struct system *system, struct board *board,
                         struct orders orders, struct meeting meeting, struct team team)
{
    const i32 task = orders.task;
    if (!is_sweep(task))
        bring_candidate_near(system, board, orders.turn, team);
    NO_UNROLL
    for (i32 index = 0; index < board->color_count; index++) {
        MARK(0);
        if (AHEAD && !is_sweep(task)) {
            fetch_ahead(board, 0, index + 1, team);
            fetch_ahead(board, 1, board->color_count - index - 2, team);
        } else if (AHEAD && index + AHEAD > TURN) {
            fetch_ahead(board, task == TASK_BACKWARD, index + AHEAD, team);
        }
        const struct band band = look_up_band(system, board, task, index, team);
        if (starts_with_pieces(task, index, band)) {
            if (index)
                meet(meeting, team);
            take_pieces(system, orders, band, team);
            meet(meeting, team);
        }
        take_rows(sums, system, orders, band, team);
    }
    NO_UNROLL
    for (i32 index = 1; is_sweep(task) && index <= TURN; index++)
        fetch_ahead(board, task != TASK_BACKWARD, index, team);
}

STAGE void join_lanes(f64 sums[SOLVE_SUMS], i32 task)
{
    UNROLL
    for (int distance = TEAM / 2; distance; distance /= 2) {
        UNROLL
        for (int i = 0; i < SOLVE_SUMS; i++)
            sums[i] = combine(task, sums[i], __shfl_xor_sync(~0U, sums[i], distance));
    }
}

/* With a constant task, the steps are compiled for that task alone. */
STAGE void work_on_task(const struct system *system, struct board *board, i32 task,
                        struct meeting meeting, struct team team)
{
    f64 sums[SOLVE_SUMS] = {0, 0, 0};
    struct orders orders = ORDERS_OF(&board->solve);
    orders.task = task;
    for (i32 slot = GROUP_THREAD; task == TASK_LOAD && slot < system->slots; slot += GROUP_THREADS)
        near_vector(system, VECTOR_SWEPT)[slot] = PENDING;
    if (task > TASK_MAGNITUDE)
        treat_elements(sums, system, task, FRAME_OF(&board->solve, system->layout.n), team);
    else
        work_on_bands(sums, system, board, orders, meeting, team);
    MARK(1);
    join_lanes(sums, task);
    UNROLL
    for (int i = 0; i < SOLVE_SUMS; i++)
        if (team.lane == 0)
            board->team_sums[i][team.number] = sums[i];
}

/* For the first team. Every group joins the sums in one order, and so comes to the same decisions. */
STAGE void join_groups(f64 sums[SOLVE_SUMS], i32 task, f64 *group_sums, struct meeting meeting,
                       struct team team)
{
    UNROLL
    for (int i = 0; i < SOLVE_SUMS; i++) {
        if (team.lane == 0)
            group_sums[i * team.groups + team.group] = sums[i];
        sums[i] = 0;
    }
    meet_groups(meeting, team);
    NO_UNROLL
    for (int first = team.lane; first < team.groups; first += GROUPS_A_LANE * TEAM) {
        UNROLL
        for (int j = 0; j < GROUPS_A_LANE; j++) {
            const int group = first + j * TEAM;
            UNROLL
            for (int i = 0; i < SOLVE_SUMS; i++)
                sums[i] = combine(task, sums[i],
                                  group < team.groups ? group_sums[i * team.groups + group] : 0);
        }
    }
    join_lanes(sums, task);
}

/* For the first team. */
STAGE void end_task(const struct request *request, struct board *board, i32 task, int set,
                    struct meeting meeting, struct team team)
{
    f64 sums[SOLVE_SUMS];
    MARK(2);
    UNROLL
    for (int i = 0; i < SOLVE_SUMS; i++)
        sums[i] = team.lane < TEAMS ? board->team_sums[i][team.lane] : 0;
    join_lanes(sums, task);
    if (team.groups > 1)
        join_groups(sums, task, meeting.group_sums + set * SOLVE_SUMS * team.groups, meeting, team);
    if (team.lane == 0)
        advance(&board->solve, request, sums, team.group == 0);
    MARK(3);
}

STAGE void fill_board(struct board *board, const struct system *system, struct team team)
{
    const i32 count = system->layout.colors[0];
    for (int i = GROUP_THREAD; i < 2 * STREAMS * LEAST(count, NEAR_BANDS); i += GROUP_THREADS) {
        const int stream = i % STREAMS, upper = i / STREAMS % 2, index = i / STREAMS / 2;
        const struct band band = find_band(system, upper ? TASK_BACKWARD : TASK_FORWARD, index, team);
        board->stretches[upper][index][stream] = find_stretch(&system->layout, upper, band.rows.own, stream);
        if (stream == 0)
            board->bands[upper][index] = band;
    }
    if (GROUP_THREAD == 0)
        board->color_count = count;
#if TRACE
    board->marks = 0;
#endif
}

STAGE void solve_resident(const struct system *system, const struct request *request, i32 crew,
                          struct meeting meeting, struct team team, u8 *shared)
{
    static_assert(sizeof(struct board) <= BOARD_BYTES, "the host allows for less");
    struct board *board = (struct board *)(shared + TEAMS * TEAM_SCRATCH_BYTES);
    fill_board(board, system, team);
    if (GROUP_THREAD == 0) {
        board->system = *system;
        board->request = *request;
        start_problem(&board->solve, request, crew);
    }
    GROUP_BARRIER();
    system = &board->system;
    request = &board->request;
    for (i32 task, set = 0; (task = board->solve.task) != TASK_NONE; set ^= 1) {
        if (task == TASK_BACKWARD)
            work_on_task(system, board, TASK_BACKWARD, meeting, team);
        else if (task == TASK_FORWARD)
            work_on_task(system, board, TASK_FORWARD, meeting, team);
        else if (task == TASK_REFRESH)
            work_on_task(system, board, TASK_REFRESH, meeting, team);
        else if (!is_sweep(task))
            work_on_task(system, board, task, meeting, team);
        GROUP_BARRIER();
        if (team.number == 0)
            end_task(request, board, task, set, meeting, team);
        GROUP_BARRIER();
    }
#if TRACE
    if (GROUP_THREAD == 0 && team.group == 60) {
        for (int i = 1; i < board->marks; i++)
            printf("%d:%d ", board->what[i], board->when[i] - board->when[i - 1]);
        printf("\n");
    }
#endif
}
