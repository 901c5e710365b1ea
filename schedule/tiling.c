/* Chooses how many threads hold a row and how many rows share a group, for kernels with stages. */
#include "schedule/tiling.h"

#include <math.h>
#include <string.h>

enum {
    MULTIPROCESSOR_THREADS = 1536, /* The least among the cards supported. */
    STORE_REGISTERS = 96,
    TEAM_SHARED_ROWS = 64, /* More rows than this that read each other are better in a cluster. */
    CLUSTER_GROUPS = 8,
    CLUSTER_STAGES = 2,
    WARP_TEAMS = 4, /* In a group whose teams are warps. */
    /* Threads in a group along a strided axis, unless it would be narrower than a line or a sector.
     */
    ACROSS_THREADS = 256,
    WIDE_ACROSS_THREADS = 512,
};

static const char no_common_lanes[] = "no number of threads to a row suits every stage";

static bool describe_stage(const struct scheduler *scheduler, const struct node *node,
                           const struct tiling *tiling, gpuops_stage *stage)
{
    *stage =
        (gpuops_stage){sizeof *stage, scheduler->target, tiling->lanes, .across = tiling->across};
    for (int port = 0; port < GPUOPS_MAX_STAGE_PORTS; port++)
        stage->inputs[port].run = stage->outputs[port].run = 1;
    return node->op->code->tile && node->op->code->tile(&node->seen, stage) &&
           !((stage->ordered || stage->period) && tiling->row_order);
}

/* Takes on the stage's cluster, unless the kernel has another. */
static bool join_cluster(struct tiling *tiling, gpuops_cluster cluster)
{
    if (!cluster.groups)
        return true;
    if (tiling->cluster.groups)
        return !memcmp(&cluster, &tiling->cluster, sizeof cluster);
    tiling->cluster = cluster;
    tiling->row_order = NULL;
    return true;
}

/* Asks each stage for the candidate's lanes. NULL if all accept. */
static const char *describe_stages(struct scheduler *scheduler, const struct group *group,
                                   struct candidate *candidate)
{
    const int lanes = candidate->tiling.lanes;
    bool ordered = false;
    for (int i = 0; i < group->tasks.count; i++) {
        const struct task *task = group->tasks.items[i];
        gpuops_stage *stage = &candidate->stages[i];
        int64_t registers = waiting_registers(group, i, lanes);
        if (task->node) {
            if (!describe_stage(scheduler, task->node, &candidate->tiling, stage))
                return no_common_lanes;
            ordered |= stage->ordered;
            if (!join_cluster(&candidate->tiling, stage->cluster) ||
                (ordered && candidate->tiling.cluster.groups))
                return "its stages need their groups arranged in different ways";
            candidate->cost += stage->cost;
            registers += stage->registers;
        } else if (!task->by_node &&
                   (task->sinks->read->kind != READ_TILE || !read_is_in_place(task->sinks->read))) {
            if (row_registers(task->sinks->frame.length, task->sinks->value, lanes) >
                STORE_REGISTERS)
                return "the result would not fit in registers";
        }
        candidate->registers = (int)greatest(candidate->registers, registers);
    }
    return NULL;
}

/* Many rows that read each other may take a cluster. Returns how many must still share a team. */
static int64_t spread_over_cluster(const struct scheduler *scheduler, struct tiling *tiling,
                                   int64_t wanted_rows, int64_t shared_rows)
{
    const int64_t rows =
        greatest(greatest(wanted_rows, WARP_THREADS / tiling->lanes),
                 shared_rows / graph_tuning(scheduler->graph, "cluster", CLUSTER_GROUPS));
    if (scheduler->target->architecture < FIRST_WITH_CLUSTERS || shared_rows <= TEAM_SHARED_ROWS ||
        rows >= shared_rows)
        return shared_rows;
    tiling->cluster = (gpuops_cluster){(int32_t)(shared_rows / rows), (int32_t)rows, rows};
    return rows;
}

/* Takes the most rows and teams, up to those wanted, that the device has room for. */
static const char *fit_rows(struct scheduler *scheduler, const struct group *group,
                            struct candidate *candidate, int64_t wanted_rows, int64_t shared_rows)
{
    struct tiling *tiling = &candidate->tiling;
    const gpuops_target *target = scheduler->target;
    if (!tiling->cluster.groups)
        shared_rows = spread_over_cluster(scheduler, tiling, wanted_rows, shared_rows);
    int least_rows = (int)greatest(WARP_THREADS / tiling->lanes, shared_rows);
    if (tiling->cluster.groups) {
        for (int i = 0; i < group->tasks.count; i++)
            if (candidate->stages[i].ordered)
                return "a cluster cannot start its rows in order";
        if (least_rows > tiling->cluster.rows)
            return "rows that it reads together lie in different groups of a cluster";
        wanted_rows = least_rows = tiling->cluster.rows;
    }
    const int64_t most_threads =
        least(target->max_threads, MULTIPROCESSOR_REGISTERS / greatest(candidate->registers, 1));
    tiling->rows = (int)greatest(least(wanted_rows, target->max_threads), least_rows);
    for (;; tiling->rows /= 2) {
        const int threads = tiling->lanes * tiling->rows;
        candidate->team_bytes = team_bytes(scheduler, group, candidate);
        const int64_t room =
            (target->max_shared_bytes - VECTOR_BYTES) / greatest(candidate->team_bytes, 1);
        tiling->teams = (int)graph_tuning(scheduler->graph, "teams", WARP_TEAMS);
        tiling->teams = threads > WARP_THREADS || tiling->cluster.groups
                            ? 1
                            : (int)greatest(least(tiling->teams, room), 1);
        if (room && threads <= most_threads)
            return NULL;
        if (tiling->rows <= least_rows)
            return !room                           ? "shared memory would run out"
                   : threads > target->max_threads ? "threads would run out"
                                                   : NULL;
    }
}

static int64_t wanted_rows(const struct scheduler *scheduler, const struct tiling *tiling,
                           struct strided strided)
{
    int64_t rows = 1;
    if (tiling->across)
        rows = greatest(
            greatest(SECTOR_BYTES / strided.element_bytes, ACROSS_THREADS / tiling->lanes),
            least(LINE_BYTES / strided.element_bytes, WIDE_ACROSS_THREADS / tiling->lanes));
    rows = least(rows, power_of_two_above(strided.adjacent_rows));
    return power_of_two_above(graph_tuning(scheduler->graph, "rows", rows));
}

/* Sets the occupancy, and adds what a poor one or a narrow strided access costs. */
static void judge(const struct scheduler *scheduler, struct candidate *candidate, int stages,
                  struct strided strided)
{
    struct tiling *tiling = &candidate->tiling;
    const int threads = group_threads(tiling);
    /* The indices of what passes between stages take registers too. */
    const int64_t registers = greatest(round_up(candidate->registers + 8, 8), stages > 2 ? 64 : 40);
    const int64_t by_shared =
        scheduler->target->max_shared_bytes / (candidate->team_bytes * tiling->teams + 512);
    const int64_t resident =
        least(least(MULTIPROCESSOR_REGISTERS / (threads * registers), by_shared),
              least(MULTIPROCESSOR_THREADS / threads, 16));
    tiling->resident = (int)graph_tuning(scheduler->graph, "resident", greatest(resident, 1));
    if (resident < 2 && scheduler->target->cuda)
        candidate->cost *= 1.08;
    const int64_t width = (int64_t)(tiling->across ? tiling->rows : 1) * strided.element_bytes;
    if (width && tiling->rows < strided.adjacent_rows)
        candidate->cost += 16.0 / (double)width * (width < SECTOR_BYTES ? 2 : 1);
}

/* Takes on the period of the stages that have one. NULL if the kernel can keep to it. */
static const char *join_periods(const struct group *group, struct candidate *candidate)
{
    struct tiling *tiling = &candidate->tiling;
    bool suits = !tiling->cluster.groups;
    for (int i = 0; i < group->tasks.count; i++) {
        const gpuops_stage *stage = &candidate->stages[i];
        suits &= !stage->ordered;
        if (!stage->period)
            continue;
        suits &= (!tiling->period || tiling->period == stage->period) &&
                 stage->period % ((int64_t)tiling->rows * tiling->teams) == 0;
        tiling->period = stage->period;
        candidate->registers += stage->registers;
    }
    return suits || !tiling->period ? NULL : "its groups cannot take several rows in turn";
}

static const char *try_lanes(struct scheduler *scheduler, const struct group *group,
                             struct strided strided, struct candidate *candidate)
{
    const char *objection = describe_stages(scheduler, group, candidate);
    if (!objection)
        objection =
            fit_rows(scheduler, group, candidate,
                     wanted_rows(scheduler, &candidate->tiling, strided), strided.shared_rows);
    if (!objection)
        objection = join_periods(group, candidate);
    if (objection)
        return objection;
    int stages = 0;
    for (int i = 0; i < group->tasks.count; i++)
        stages += group->tasks.items[i]->node != NULL;
    if (stages > CLUSTER_STAGES && candidate->tiling.cluster.groups &&
        strided.shared_rows > candidate->tiling.rows)
        return "more stages would be slower in a cluster";
    /* A lone stage may spill, as it has nothing to be cut from. */
    const struct tiling *tiling = &candidate->tiling;
    const int64_t room =
        least(THREAD_REGISTERS, MULTIPROCESSOR_REGISTERS / (tiling->lanes * tiling->rows));
    if ((stages > 1 || strided.shared_rows > 1) && !group->may_spill &&
        candidate->registers > room + room / 8)
        return "registers would run out";
    if (candidate->registers > room)
        candidate->cost += 4.0 * candidate->registers / (double)room - 3.5;
    judge(scheduler, candidate, stages, strided);
    return NULL;
}

/* Tries each number of lanes. NULL if one fits; else the objection that got furthest. */
static const char *choose_lanes(struct scheduler *scheduler, const struct group *group,
                                struct tiling tiling, struct strided strided,
                                struct candidate *best)
{
    const int64_t forced = graph_tuning(scheduler->graph, "lanes", 0);
    const char *reason = NULL;
    gpuops_stage *const halves[] = {NEW_ARRAY(scheduler->arena, gpuops_stage, group->tasks.count),
                                    NEW_ARRAY(scheduler->arena, gpuops_stage, group->tasks.count)};
    for (tiling.lanes = 1; tiling.lanes <= scheduler->target->max_threads; tiling.lanes *= 2) {
        /* It takes the half that the best does not hold. */
        struct candidate candidate = {.tiling = tiling,
                                      .stages = best->stages == halves[0] ? halves[1] : halves[0]};
        const char *objection = try_lanes(scheduler, group, strided, &candidate);
        if (objection && (!reason || reason == no_common_lanes || candidate.tiling.rows))
            reason = objection;
        if (tiling.lanes == forced)
            candidate.cost = -1;
        if (!objection && candidate.cost < best->cost)
            *best = candidate;
    }
    return best->stages ? NULL : reason ? reason : no_common_lanes;
}

const char *tile_rows(struct scheduler *scheduler, struct group *group)
{
    struct tiling tiling = {0};
    const struct strided strided = survey_rows(scheduler, group, &tiling);
    struct candidate best = {.cost = INFINITY};
    const char *objection = choose_lanes(scheduler, group, tiling, strided, &best);
    if (objection && tiling.across)
        objection = choose_lanes(scheduler, group, (struct tiling){0}, strided, &best);
    if (objection)
        return objection;
    group->tiling = best.tiling;
    group->tiling.registers = best.registers;
    for (int i = 0; i < group->tasks.count; i++)
        group->tasks.items[i]->stage = best.stages[i];
    return NULL;
}
