/* What a stage knows of the threads around it.
 *
 * LANES threads hold a row. A team is ROWS rows whose threads share scratch and barriers: one warp
 * when rows are short, and otherwise the whole group. A group is TEAMS teams. With ACROSS, adjacent
 * threads hold adjacent rows; without it, adjacent lanes. The kernel defines those four.
 *
 * A stage's source is included once for each instance, with these defined:
 *   NAME(f)         makes a name unique to the instance;
 *   SCRATCH_PITCH   the bytes from one row's scratch to the next;
 *   for each port, here "x":  HAS_X (0 or 1), X_TYPE, X_REAL (f32 for c64), X_LENGTH, X_HELD,
 * X_RUN; the macros of the op's `configure`. Those, and any that the source defines, are undefined
 * after it. The functions of its ports' types (f32_divide, c64_multiply, ...) are there to call. */
#ifndef GPUOPS_TILE
#define GPUOPS_TILE

#include "prelude.cl"

#define WARP_THREADS 32
#define TEAM_THREADS (LANES * ROWS)
#define LANE_STEP (ACROSS ? ROWS : 1) /* Threads from one lane of a row to the next. */
/* Lanes whose numbers agree but for the low bits, this many, share a warp. */
#define NEAR_LANES LEAST(LANES, GREATEST(WARP_THREADS / LANE_STEP, 1))

struct tile {
    int thread; /* In the team. */
    int lane;
    int team_row;
    i64 team;
    i64 row;     /* Among the node's rows. */
    bool active; /* If not, the thread only keeps its team company: it repeats the last row. */
    u32 epoch;   /* In a kernel with an ordered stage: how many runs came before this one. */
    SHARED u8 *scratch; /* The team's. */
    SHARED int *ballot; /* The group's. */
};

/* The element of the row that a slot holds. */
#define POSITION(tile, slot, run) (((slot) / (run)*LANES + (tile).lane) * (run) + (slot) % (run))

/* Item `index` of the row's scratch. Scratch holds nothing from one collective or stage to the
 * next: each passes a barrier before it writes, and another before it reads what others wrote. */
#define SCRATCH(type, tile, index)                                             \
    (*(ACROSS ? (SHARED type *)(tile).scratch + (index)*ROWS + (tile).team_row \
              : (SHARED type *)((tile).scratch + (tile).team_row * SCRATCH_PITCH) + (index)))

/* Every thread of the group reaches every barrier, unless `team_any` chose the path. */
#if IS_CUDA && TEAM_THREADS == WARP_THREADS
#define BARRIER() __syncwarp()
#else
#define BARRIER() GROUP_BARRIER()
#endif

/* Whether `flag` holds for any thread that shares barriers with this one. Collective. */
STAGE bool team_any(bool flag, struct tile tile)
{
#if IS_CUDA && TEAM_THREADS == WARP_THREADS
    return __any_sync(~0U, flag);
#elif IS_CUDA
    return __syncthreads_or(flag);
#else
    GROUP_BARRIER();
    if (GROUP_THREAD == 0)
        *tile.ballot = 0;
    GROUP_BARRIER();
    if (flag)
        atomic_or(tile.ballot, 1);
    GROUP_BARRIER();
    return *tile.ballot != 0;
#endif
}

/* The tile of this thread in group number `group`. */
STAGE struct tile make_tile(i64 group, i64 row_count, SHARED u8 *shared, int team_bytes)
{
    struct tile tile;
    const int team = TEAMS == 1 ? 0 : (int)((u32)GROUP_THREAD / TEAM_THREADS);
    const u32 thread = (u32)GROUP_THREAD % TEAM_THREADS;
    tile.thread = (int)thread;
    tile.lane = (int)(ACROSS ? thread / ROWS : thread % LANES);
    tile.team_row = (int)(ACROSS ? thread % ROWS : thread / LANES);
    tile.team = group * TEAMS + team;
    const i64 row = tile.team * ROWS + tile.team_row;
    tile.active = TEAMS * ROWS == 1 || row < row_count;
    tile.row = tile.active ? row : row_count - 1;
    tile.epoch = 0;
    tile.scratch = shared + team * team_bytes;
    tile.ballot = (SHARED int *)(shared + TEAMS * team_bytes);
    return tile;
}

/* Renumbers groups so that the `size` adjacent ones of a cluster lie `stride` apart. */
STAGE u32 clustered_group(u32 size, u32 stride)
{
    const u32 cluster = (u32)GROUP_NUMBER / size, rank = (u32)GROUP_NUMBER % size;
    return (cluster / stride * size + rank) * stride + cluster % stride;
}

#if IS_CUDA
/* Numbers groups in the order in which they start. `counter` lasts from run to run. */
STAGE u32 take_ticket(u64 *counter, u32 *epoch, u8 *shared)
{
    u64 *ticket = (u64 *)shared;
    if (GROUP_THREAD == 0) {
        *ticket = atomicAdd(counter, 1ULL);
        if ((u32)*ticket == GROUP_COUNT - 1)
            atomicAdd(counter, (1ULL << 32) - GROUP_COUNT);
    }
    GROUP_BARRIER();
    *epoch = (u32)(*ticket >> 32);
    return (u32)*ticket;
}
#endif

#endif
