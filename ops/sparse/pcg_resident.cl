/* The whole solve in one cooperative CUDA launch. Teams go through a sweep each at its own pace,
 * held up only by the values that they need. Groups meet at the end of each task, to join its sums,
 * and each then advances its own copy of the solve. */

#include "pcg_board.cl"

enum {
    FETCHED_AT_TURN = 1, /* Bands of the next sweep, at the end of one. */
    COPIED_AT_ONCE = 8,
    GROUPS_A_LANE = 5,
};

struct meeting {
    u32 *counter;
    f64 *group_sums; /* Two sets, which tasks use in turn. */
};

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
        const u32 to = near_address(near_vector(system, VECTOR_SWEPT + !turn), band.slot);
        const i32 count = band.slot < 0 ? 0 : band.rows.own.end - band.rows.own.begin;
        for (i32 first = GROUP_THREAD % (2 * TEAM); first < count;
             first += COPIED_AT_ONCE * 2 * TEAM) {
            REAL values[COPIED_AT_ONCE];
            UNROLL
            for (int i = 0; i < COPIED_AT_ONCE; i++)
                values[i] = from[LEAST(first + i * 2 * TEAM, count - 1)];
            UNROLL
            for (int i = 0; i < COPIED_AT_ONCE; i++)
                store_near(near_address(to, LEAST(first + i * 2 * TEAM, count - 1)), values[i]);
        }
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
        if (!is_sweep(task)) {
            fetch_ahead(board, 0, index + 1, team);
            fetch_ahead(board, 1, board->color_count - index - 2, team);
        } else if (index >= FETCHED_AT_TURN) {
            fetch_ahead(board, task == TASK_BACKWARD, index + 1, team);
        }
        const struct band band = look_up_band(system, board, task, index, team);
        if (starts_with_pieces(task, index, band)) {
            if (index)
                meet(meeting, team);
            take_pieces(system, orders, band, team);
            meet(meeting, team);
        }
        take_rows(sums, system, orders, band,
                  index < NEAR_BANDS ? &board->triangles[task == TASK_BACKWARD][index][team.number]
                                     : 0,
                  team);
    }
    NO_UNROLL
    for (i32 index = 1; is_sweep(task) && index <= FETCHED_AT_TURN; index++)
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
    for (i32 slot = GROUP_THREAD; task == TASK_LOAD && slot < SLOTS; slot += GROUP_THREADS)
        store_near(near_address(near_vector(system, VECTOR_SWEPT), slot), PENDING);
    if (task > TASK_MAGNITUDE)
        treat_elements(sums, system, task, FRAME_OF(&board->solve, system->layout.n), team);
    else
        work_on_bands(sums, system, board, orders, meeting, team);
    join_lanes(sums, task);
    UNROLL
    for (int i = 0; i < SOLVE_SUMS; i++)
        if (team.lane == 0)
            board->team_sums[i][team.number] = sums[i];
}

/* For the first team. Every group joins the sums in one order, and so comes to the same decisions.
 */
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
    UNROLL
    for (int i = 0; i < SOLVE_SUMS; i++)
        sums[i] = team.lane < TEAMS ? board->team_sums[i][team.lane] : 0;
    join_lanes(sums, task);
    if (team.groups > 1)
        join_groups(sums, task, meeting.group_sums + set * SOLVE_SUMS * team.groups, meeting, team);
    if (team.lane == 0)
        advance(&board->solve, request, sums, team.group == 0);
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
}
