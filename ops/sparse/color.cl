/* Colours a graph as sparse_rules.cl says. In a round, each vertex whose earlier neighbours all
 * have colours takes the first that is free, which gives what a sequential pass would. A step reads
 * one copy of the colours and writes the other; between steps, one group decides what comes next.
 */
#include "grid.cl"
#include "sparse_common.cl"

enum job { JOB_DONE, JOB_START, JOB_ROUND, JOB_TURN, JOB_VERIFY, JOB_WRITE };

/* A vertex without a colour is UNSEEN, or waits for neighbour WAITING - color. */
enum { UNSEEN = -1, WAITING = -2, AT_ONCE = 4 };

struct progress {
    i32 job; /* First, where the host looks. */
    i32 copy;
    struct turn turn;
    i32 colored, crowded_count, color_count; /* Steps raise these. */
};

struct graph {
    i32 n;
    GLOBAL const i32 *indptr, *indices;
    GLOBAL const i32 *colors;
    GLOBAL i32 *next_colors;
    GLOBAL i32 *sizes, *changes; /* Of each colour: before this step, and in it. */
    GLOBAL i32 *crowded;         /* The vertices that take a whole group each. */
    GLOBAL struct progress *progress;
    SHARED i32 *near_changes; /* The group's changes to the first COLOR_WINDOW colours. */
};

struct survey {
    u64 taken;  /* The neighbours' colours within the window. */
    i64 latest; /* Of the neighbours without one; -1 if there are none. */
};

STAGE i64 later_vertex(i64 a, i64 b)
{
    return a < 0 || (b >= 0 && scramble((u32)b) > scramble((u32)a)) ? b : a;
}

/* Looks at every `step`th entry of the row from number `first`. */
STAGE struct survey survey_row(struct graph graph, i32 vertex, i32 first, i32 step, i32 window,
                               bool only_earlier)
{
    struct survey survey = {0, -1};
    const i32 end = graph.indptr[vertex + 1];
    const u32 bound = only_earlier ? scramble((u32)vertex) : ~0U;
    for (i32 at = graph.indptr[vertex] + first; at < end; at += AT_ONCE * step) {
        i32 others[AT_ONCE], colors[AT_ONCE];
        UNROLL
        for (int i = 0; i < AT_ONCE; i++)
            others[i] = at + i * step < end ? graph.indices[at + i * step] : vertex;
        UNROLL
        for (int i = 0; i < AT_ONCE; i++) {
            const bool counts = others[i] != vertex && scramble((u32)others[i]) <= bound;
            colors[i] = counts ? graph.colors[others[i]] : window + COLOR_WINDOW;
        }
        UNROLL
        for (int i = 0; i < AT_ONCE; i++) {
            if (colors[i] < 0)
                survey.latest = later_vertex(survey.latest, others[i]);
            else if (colors[i] >= window && colors[i] - window < COLOR_WINDOW)
                survey.taken |= (u64)1 << (colors[i] - window);
        }
    }
    return survey;
}

STAGE void change_size(struct graph graph, i32 color, i32 change)
{
    if (color < COLOR_WINDOW) {
        ADD_ATOMICALLY(&graph.near_changes[color], change);
    } else {
        ADD_ATOMICALLY(&graph.changes[color], change);
        RAISE_ATOMICALLY(&graph.progress->color_count, color + 1);
    }
}

STAGE bool is_ready(struct graph graph, i32 color)
{
    return color == UNSEEN || (color < 0 && graph.colors[WAITING - color] >= 0);
}

STAGE bool is_crowded(struct graph graph, i32 vertex)
{
    return graph.indptr[vertex + 1] - graph.indptr[vertex] > CROWDED_ROW;
}

STAGE bool settles(struct survey survey)
{
    return survey.latest >= 0 || ~survey.taken;
}

STAGE i32 first_fit(struct graph graph, struct survey survey, i32 window)
{
    if (survey.latest >= 0)
        return WAITING - (i32)survey.latest;
    i32 color = window;
    while (survey.taken >> (color - window) & 1)
        color++;
    change_size(graph, color, 1);
    return color;
}

STAGE void color_vertex(struct graph graph, i32 vertex)
{
    i32 color = graph.colors[vertex];
    if (is_ready(graph, color)) {
        if (is_crowded(graph, vertex))
            return;
        i32 window = -COLOR_WINDOW;
        struct survey survey;
        do {
            window += COLOR_WINDOW;
            survey = survey_row(graph, vertex, 0, 1, window, true);
        } while (!settles(survey));
        color = first_fit(graph, survey, window);
    }
    graph.next_colors[vertex] = color;
}

/* Collective. */
STAGE void color_crowded(struct graph graph, i32 count, SHARED struct survey *surveys)
{
    i32 window = 0;
    for (i32 i = (i32)GROUP_NUMBER; i < count;) {
        const i32 vertex = graph.crowded[i];
        const bool ready = is_ready(graph, graph.colors[vertex]);
        struct survey survey = {0, -1};
        if (ready)
            survey = survey_row(graph, vertex, GROUP_THREAD, GROUP_THREADS, window, true);
        surveys[GROUP_THREAD] = survey;
        GROUP_BARRIER();
        for (int other = 0; ready && GROUP_THREAD == 0 && other < GROUP_THREADS; other++) {
            survey.taken |= surveys[other].taken;
            survey.latest = later_vertex(survey.latest, surveys[other].latest);
        }
        if (GROUP_THREAD == 0)
            surveys[GROUP_THREADS] = survey;
        if (GROUP_THREAD == 0 && ready && settles(survey))
            graph.next_colors[vertex] = first_fit(graph, survey, window);
        GROUP_BARRIER();
        const bool settled = settles(surveys[GROUP_THREADS]);
        window = settled ? 0 : window + COLOR_WINDOW;
        i += settled ? (i32)GROUP_COUNT : 0;
    }
}

STAGE void move_vertex(struct graph graph, struct turn turn, i32 vertex)
{
    i32 color = graph.colors[vertex];
    const i32 lot = color == turn.color ? draw_lot(turn, graph.sizes, vertex) : graph.n;
    if (lot < graph.sizes[turn.color] - turn.share && !is_crowded(graph, vertex)) {
        const i32 window = draw_window(turn, vertex);
        color = choose_color(turn, graph.sizes, lot, window,
                             survey_row(graph, vertex, 0, 1, window, false).taken);
        change_size(graph, turn.color, -1);
        change_size(graph, color, 1);
    }
    graph.next_colors[vertex] = color;
}

STAGE void start_vertex(struct graph graph, i32 vertex)
{
    graph.next_colors[vertex] = UNSEEN;
    graph.sizes[vertex] = graph.changes[vertex] = 0;
    if (is_crowded(graph, vertex))
        graph.crowded[ADD_ATOMICALLY(&graph.progress->crowded_count, 1)] = vertex;
}

struct results {
    GLOBAL i64 *colors;
    GLOBAL u64 *fault, *status;
    GLOBAL const i32 *entry_rows;
    i64 reports;
};

/* Two neighbours can share a colour only if one of them does not list the other. */
STAGE void verify_entry(struct graph graph, struct results results, i64 entry)
{
    const i32 row = results.entry_rows[entry], column = graph.indices[entry];
    if (row != column && graph.colors[row] == graph.colors[column])
        report_failure(results.fault, fault_code(FAULT_ONE_SIDED_EDGE, row));
}

/* Collective. */
STAGE void take_step(struct graph graph, struct results results, bool idle,
                     SHARED struct survey *surveys)
{
    const i32 job = idle ? JOB_DONE : graph.progress->job;
    struct turn turn = {0, 0, 0, 0};
    if (job == JOB_TURN)
        turn = graph.progress->turn;
    const i64 count = job == JOB_VERIFY ? graph.indptr[graph.n] : job == JOB_DONE ? 0 : graph.n;
    if (GROUP_THREAD < COLOR_WINDOW)
        graph.near_changes[GROUP_THREAD] = 0;
    GROUP_BARRIER();
    for (i64 i = THREAD_NUMBER; i < count; i += (i64)GROUP_COUNT * GROUP_THREADS) {
        if (job == JOB_ROUND)
            color_vertex(graph, (i32)i);
        else if (job == JOB_TURN)
            move_vertex(graph, turn, (i32)i);
        else if (job == JOB_START)
            start_vertex(graph, (i32)i);
        else if (job == JOB_VERIFY)
            verify_entry(graph, results, i);
        else
            results.colors[i] = *results.fault == NO_FAULT ? graph.colors[i] : 0;
    }
    GROUP_BARRIER();
    color_crowded(graph, job == JOB_ROUND ? graph.progress->crowded_count : 0, surveys);
    GROUP_BARRIER();
    if (GROUP_THREAD < COLOR_WINDOW && graph.near_changes[GROUP_THREAD]) {
        ADD_ATOMICALLY(&graph.changes[GROUP_THREAD], graph.near_changes[GROUP_THREAD]);
        RAISE_ATOMICALLY(&graph.progress->color_count, GROUP_THREAD + 1);
    }
}

/* For one thread, between steps. */
STAGE void choose_job(struct graph graph, struct results results)
{
    struct progress now = *graph.progress;
    for (i32 color = 0; color < now.color_count; color++) {
        const i32 change = graph.changes[color];
        now.colored += change;
        graph.sizes[color] += change;
        graph.changes[color] = 0;
    }
    now.copy ^= now.job < JOB_VERIFY;
    if (now.job == JOB_WRITE && results.reports && *results.fault != NO_FAULT)
        report_failure(results.status, *results.fault);
    if (now.job == JOB_WRITE || now.job == JOB_DONE) {
        now.job = JOB_DONE;
    } else if (now.job == JOB_VERIFY) {
        now.job = JOB_WRITE;
    } else if (now.colored < graph.n) {
        now.job = JOB_ROUND;
    } else {
        now.turn.color_count = now.color_count;
        now.turn.share = (graph.n - 1) / now.color_count + 1;
        now.job = next_turn(&now.turn, graph.sizes) ? JOB_TURN
                  : results.reports                 ? JOB_VERIFY
                                                    : JOB_WRITE;
    }
    *graph.progress = now;
}

/* `work` holds five arrays of n. On CUDA one launch does everything. On OpenCL, `part` is 0 to
 * begin, 1 for a step and 2 to choose the next. */
STAGE void color_graph(GLOBAL i64 *colors, GLOBAL u64 *status, GLOBAL u64 *fault, GLOBAL i32 *work,
                       GLOBAL i32 *progress, GLOBAL u32 *counter, GLOBAL const i32 *indptr,
                       GLOBAL const i32 *indices, GLOBAL const i32 *entry_rows, i64 n, i64 reports,
                       i64 part, SHARED u8 *shared)
{
    SHARED struct survey *surveys = (SHARED struct survey *)shared;
    const struct results results = {colors, fault, status, entry_rows, reports};
    struct graph graph = {(i32)n,
                          indptr,
                          indices,
                          work,
                          work + n,
                          work + 2 * n,
                          work + 3 * n,
                          work + 4 * n,
                          (GLOBAL struct progress *)progress,
                          (SHARED i32 *)(surveys + GROUP_THREADS + 1)};
    if (part == 0 && THREAD_NUMBER == 0) {
        const struct progress start = {
            *fault == NO_FAULT ? JOB_START : JOB_WRITE, 0, {-1, 0, 0, 0}, 0, 0, 0};
        *graph.progress = start;
    }
#if IS_CUDA
    for (grid_barrier(counter); graph.progress->job != JOB_DONE; grid_barrier(counter)) {
        graph.colors = work + graph.progress->copy * n;
        graph.next_colors = work + !graph.progress->copy * n;
        take_step(graph, results, false, surveys);
        grid_barrier(counter);
        if (THREAD_NUMBER == 0)
            choose_job(graph, results);
    }
#else
    if (part == 2 && THREAD_NUMBER == 0)
        choose_job(graph, results);
    const i32 copy = part == 1 ? graph.progress->copy : 0;
    graph.colors = work + copy * n;
    graph.next_colors = work + !copy * n;
    take_step(graph, results, part != 1, surveys);
#endif
}
