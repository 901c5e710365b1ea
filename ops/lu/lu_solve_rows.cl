/* Solves with factors of order N that fit on chip, for K right-hand sides. A lane takes whole rows
 * of b and x, and with IN_REGISTERS of the factors. Otherwise those come in any layout and wait in
 * scratch: transposed, if TRANSPOSED. */
#include "tile.cl"

#define VALUE LU_TYPE
#define HELD (B_HELD / K)
#include "lu_number.cl"
#include "lu_verdict.cl"

#define EACH_ROW() UNROLL for (int r = 0, row = tile.lane; r < HELD; r++, row += LANES)
#define EACH_SIDE() UNROLL for (int side = 0; side < K; side++)
#if IN_REGISTERS
#define PITCH 0
#define FACTOR(r, j) room.lu[(r)*N + (j)]
#else
#define PITCH (N | 1)
#define FACTOR(r, j) room.factors[LEAST((r)*LANES + tile.lane, N - 1) * PITCH + (j)]
#endif

typedef struct {
    const VALUE *lu;
    SHARED VALUE *factors, *rows;
    SHARED int *others, *faults;
} NAME(solve_room);

STAGE void NAME(lay_out)(const VALUE lu[LU_HELD], const i64 pivots[PIVOTS_HELD],
                         const VALUE b[B_HELD], NAME(solve_room) room, struct tile tile)
{
    BARRIER();
    UNROLL
    for (int slot = 0; slot < !IN_REGISTERS * LU_HELD; slot++) {
        const u32 element = POSITION(tile, slot - slot % LU_RUN, LU_RUN);
        const u32 i = element / N, j = element % N + slot % LU_RUN;
        if (element < N * N)
            room.factors[TRANSPOSED ? j * PITCH + i : i * PITCH + j] =
                CONJUGATE ? OP(conj)(lu[slot]) : lu[slot];
    }
    EACH_ROW () {
        if (row >= N)
            continue;
        room.others[row] = pivots[r] >= 0 && pivots[r] < N ? (int)pivots[r] : row;
        EACH_SIDE ()
            room.rows[row * K + side] = b[r * K + side];
    }
    BARRIER();
}

/* Takes each of the lane's rows from where it was before the swaps, or before they were undone. */
STAGE void NAME(permute)(VALUE x[B_HELD], NAME(solve_room) room, struct tile tile)
{
    int sources[HELD];
    EACH_ROW ()
        sources[r] = LEAST(row, N - 1);
    _Pragma("unroll 16") for (int i = 0; i < N; i++)
    {
        const int k = TRANSPOSED ? i : N - 1 - i, other = room.others[k];
        EACH_ROW ()
            sources[r] = NAME(before_swap)(sources[r], k, other);
    }
    EACH_ROW ()
        EACH_SIDE ()
            x[r * K + side] = room.rows[sources[r] * K + side];
}

/* The diagonal element of the lane's r-th row. */
STAGE VALUE NAME(diagonal)(int r, NAME(solve_room) room, struct tile tile)
{
#if IN_REGISTERS
    VALUE found = OP(from_i32)(1);
    UNROLL
    for (int lane = 0; lane < LANES; lane++) {
        const VALUE own = FACTOR(r, LEAST(r * LANES + lane, N - 1));
        found = lane == tile.lane ? own : found;
    }
    return found;
#else
    return FACTOR(r, LEAST(r * LANES + tile.lane, N - 1));
#endif
}

/* Takes the finished row j, which is some lane's `turn`-th, out of those still to come. */
STAGE void NAME(take_out)(VALUE x[B_HELD], int turn, int j, bool downwards, NAME(solve_room) room,
                          struct tile tile)
{
    EACH_ROW () {
        if (downwards ? r < turn || (r == turn && row <= j) : r > turn || (r == turn && row >= j))
            continue;
        EACH_SIDE ()
            x[r * K + side] =
                NAME(minus_product)(x[r * K + side], FACTOR(r, j), room.rows[j * K + side]);
    }
}

/* The lanes take turns to finish their `turn`-th rows, which go to `rows`. */
STAGE void NAME(sweep_turn)(VALUE x[B_HELD], int turn, bool downwards, NAME(solve_room) room,
                            struct tile tile)
{
    const int row = turn * LANES + tile.lane;
    const int count = LEAST(N - turn * LANES, LANES);
    const VALUE pivot = NAME(diagonal)(turn, room, tile);
#if IN_REGISTERS
    UNROLL
#elif IS_CUDA
    _Pragma("unroll 8")
#endif
    for (int i = 0; i < count; i++) {
        const int j = turn * LANES + (downwards ? i : count - 1 - i);
        EACH_SIDE () {
            VALUE value = x[turn * K + side];
            if (downwards == TRANSPOSED)
                value = NAME(divided)(value, pivot);
            if (j == row)
                room.rows[j * K + side] = value;
        }
        LANE_BARRIER();
        NAME(take_out)(x, turn, j, downwards, room, tile);
    }
}

STAGE void NAME(sweep)(VALUE x[B_HELD], bool downwards, NAME(solve_room) room, struct tile tile)
{
    BARRIER();
    UNROLL
    for (int pass = 0; pass < HELD; pass++)
        NAME(sweep_turn)(x, downwards ? pass : HELD - 1 - pass, downwards, room, tile);
    EACH_ROW ()
        EACH_SIDE ()
            x[r * K + side] = room.rows[LEAST(row, N - 1) * K + side];
}

/* The lane's least fault. */
STAGE int NAME(suspect)(const i64 pivots[PIVOTS_HELD], const VALUE x[B_HELD], NAME(solve_room) room,
                        struct tile tile)
{
    int fault = NO_FAULT(N);
    EACH_ROW () {
        if (row >= N)
            continue;
        EACH_SIDE ()
            fault = NAME(is_finite)(x[r * K + side]) ? fault : LEAST(fault, 2 * N);
        fault = NAME(size_of)(NAME(diagonal)(r, room, tile)) == 0 ? LEAST(fault, N + row) : fault;
        fault = pivots[r] < 0 || pivots[r] >= N ? LEAST(fault, row) : fault;
    }
    return fault;
}

/* The problem's fault, from each lane's. Collective, and rare. */
STAGE int NAME(judge)(int fault, bool finite, NAME(solve_room) room, struct tile tile)
{
    EACH_ROW () {
#if IN_REGISTERS
        UNROLL
#endif
        for (int j = 0; j < N; j++)
            finite &= row >= N || NAME(is_finite)(FACTOR(r, j));
    }
    room.faults[tile.lane] = finite ? fault : ~fault;
    BARRIER();
    NO_UNROLL
    for (int lane = 0; lane < LANES; lane++) {
        const int other = room.faults[lane];
        finite &= other >= 0;
        fault = LEAST(fault, other < 0 ? ~other : other);
    }
    return fault == 2 * N && !finite ? NO_FAULT(N) : fault;
}

STAGE void NAME(lu_solve)(const VALUE lu[LU_HELD], const i64 pivots[PIVOTS_HELD],
                          const VALUE b[B_HELD], VALUE x[X_HELD], i64 info[INFO_HELD],
#if REPORTS
                          GLOBAL u64 *status,
#endif
                          struct tile tile)
{
    NAME(solve_room) room;
    room.lu = lu;
    room.factors = &SCRATCH(VALUE, tile, 0);
    room.rows = room.factors + N * PITCH;
    room.others = (SHARED int *)(room.rows + N * K);
    room.faults = room.others + N;
    NAME(lay_out)(lu, pivots, b, room, tile);
    bool finite = true;
    EACH_ROW () {
        EACH_SIDE () {
            finite &= row >= N || NAME(is_finite)(b[r * K + side]);
            x[r * K + side] = b[r * K + side];
        }
    }
    if (!TRANSPOSED)
        NAME(permute)(x, room, tile);
    NAME(sweep)(x, true, room, tile);
    NAME(sweep)(x, false, room, tile);
    if (TRANSPOSED)
        NAME(permute)(x, room, tile);

    int fault = NAME(suspect)(pivots, x, room, tile);
    if (!IS_CUDA || team_any(fault != NO_FAULT(N), tile))
        fault = NAME(judge)(fault, finite, room, tile);
    UNROLL
    for (int slot = 0; slot < X_HELD; slot++)
        x[slot] = fault == NO_FAULT(N) ? x[slot] : NAME(not_a_number)();
    info[0] = NAME(info_of)(fault, N);
#if REPORTS
    if (tile.lane == 0 && tile.active)
        NAME(report)(status, tile.row, fault, N);
#endif
}
