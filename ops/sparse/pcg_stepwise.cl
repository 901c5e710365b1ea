/* The solve on OpenCL, where groups cannot wait for one another: each launch takes the next step,
 * whichever that is. After a task's last, one more launch joins its sums and advances the solve.
 * Launches read one copy of the solve and write the other. */

enum { JOINERS = 16 };

/* Collective. Thread 0 gets the result. */
STAGE void join_threads(f64 sums[SOLVE_SUMS], i32 task, SHARED f64 *scratch)
{
    GROUP_BARRIER();
    for (int i = 0; i < SOLVE_SUMS; i++)
        scratch[i * GROUP_THREADS + GROUP_THREAD] = sums[i];
    GROUP_BARRIER();
    if (GROUP_THREAD < SOLVE_SUMS * JOINERS) {
        SHARED f64 *own = scratch + GROUP_THREAD / JOINERS * GROUP_THREADS + GROUP_THREAD % JOINERS;
        f64 sum = own[0];
        for (int other = JOINERS; other < GROUP_THREADS; other += JOINERS)
            sum = combine(task, sum, own[other]);
        own[0] = sum;
    }
    GROUP_BARRIER();
    for (int i = 0; GROUP_THREAD == 0 && i < SOLVE_SUMS; i++) {
        sums[i] = scratch[i * GROUP_THREADS];
        for (int other = 1; other < JOINERS; other++)
            sums[i] = combine(task, sums[i], scratch[i * GROUP_THREADS + other]);
    }
}

struct meeting {
    GLOBAL const struct solve *solve;
    GLOBAL struct solve *next;
    GLOBAL f64 *group_sums;
    GLOBAL i32 *working_crews;
};

STAGE void start_crew(const struct request *request, i32 crew, struct meeting meeting)
{
    struct solve solve;
    start_problem(&solve, request, crew);
    *meeting.next = solve;
    if (crew == 0)
        *meeting.working_crews = (i32)request->crews;
}

/* For one thread of the crew. `number` is the step that was taken. */
STAGE void pass_on(const struct request *request, struct meeting meeting,
                   const f64 sums[SOLVE_SUMS], i32 number, bool advances)
{
    struct solve solve = *meeting.solve;
    solve.step = number + 1;
    if (advances)
        advance(&solve, request, sums, true);
    if (advances && solve.task == TASK_NONE)
        ADD_ATOMICALLY(meeting.working_crews, -1);
    *meeting.next = solve;
}

STAGE void solve_stepwise(const struct system *system, const struct request *request,
                          struct meeting meeting, struct team team, SHARED u8 *shared)
{
    const struct orders orders = ORDERS_OF(meeting.solve);
    const i32 task = orders.task;
    i32 number = meeting.solve->step;
    const bool first = number == 0;
    const bool works =
        task != TASK_NONE && number < (task > TASK_MAGNITUDE ? 1 : 2 * system->layout.colors[0]);
    const bool advances = task != TASK_NONE && !works;
    f64 sums[SOLVE_SUMS] = {0, 0, 0};
    if (works && task > TASK_MAGNITUDE) {
        const struct frame frame = FRAME_OF(meeting.solve, system->layout.n);
        treat_elements(sums, system, task, frame, team);
    } else if (works) {
        const struct band band = find_band(system, task, number / 2, team);
        number |= !starts_with_pieces(task, number / 2, band);
        if (number % 2)
            take_rows(sums, system, orders, band, 0, team);
        else
            take_pieces(system, orders, band, team);
    }
    for (int group = GROUP_THREAD; advances && team.group == 0 && group < team.groups;
         group += GROUP_THREADS)
        for (int i = 0; i < SOLVE_SUMS; i++)
            sums[i] = combine(task, sums[i], meeting.group_sums[i * team.groups + group]);
    GLOBAL f64 *own_sums = meeting.group_sums + team.group;
    for (int i = 0; works && !first && GROUP_THREAD == 0 && i < SOLVE_SUMS; i++)
        sums[i] += own_sums[i * team.groups];
    join_threads(sums, task, (SHARED f64 *)shared);
    for (int i = 0; works && GROUP_THREAD == 0 && i < SOLVE_SUMS; i++)
        own_sums[i * team.groups] = sums[i];
    if (team.group == 0 && GROUP_THREAD == 0)
        pass_on(request, meeting, sums, number, advances);
}
