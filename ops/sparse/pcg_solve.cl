/* The kernel of pcg_mcgs. Needs REAL, REAL_BYTES, ROWS, PACKS, FRESH_PACKS, SLOTS and BOARD_BYTES.
 */
#include "grid.cl"
#include "sparse_common.cl"

#include "pcg_control.cl"
#include "pcg_memory.cl"
#include "pcg_slices.cl"
#include "pcg_system.cl"

#include "pcg_bands.cl"
#include "pcg_elements.cl"

#if IS_CUDA
#include "pcg_resident.cl"
#else
#include "pcg_stepwise.cl"
#endif

/* Each crew has VECTORS vectors, `pieces` sums of pieces, two sets of its groups' sums, two copies
 * of the solve and a counter. On OpenCL, `copy` is the one to read; the first launch has -1. */
STAGE void solve_systems(GLOBAL REAL *x, GLOBAL i64 *status, GLOBAL i64 *iterations,
                         GLOBAL REAL *residual, GLOBAL const REAL *b, GLOBAL const REAL *x0,
                         GLOBAL const u64 *fault, GLOBAL const i32 *positions,
                         GLOBAL const i32 *offsets, GLOBAL const i32 *columns,
                         GLOBAL const i32 *piece_starts, GLOBAL const i32 *colors,
                         GLOBAL const REAL *values, GLOBAL const REAL *diagonal,
                         GLOBAL u64 *failure, GLOBAL REAL *vectors, GLOBAL f64 *piece_sums,
                         GLOBAL f64 *group_sums, GLOBAL u8 *solves, GLOBAL u32 *counters, i64 n,
                         i64 pitch, i64 pieces, i64 batch, i64 crews, i64 rtol_bits, i64 atol_bits,
                         i64 max_iterations, i64 flags, i64 copy, SHARED u8 *shared)
{
    const i32 groups = (i32)((u32)GROUP_COUNT / (u32)crews), crew = (i32)GROUP_NUMBER / groups;
    const struct team team = {GROUP_THREAD % TEAM, GROUP_THREAD / TEAM, (i32)GROUP_NUMBER % groups,
                              groups, shared + GROUP_THREAD / TEAM * TEAM_SCRATCH_BYTES};
    struct system system = {
        {n, positions, offsets, columns, piece_starts, colors, values, diagonal},
        b,
        x0,
        x,
        vectors + (i64)crew * VECTORS * pitch,
        piece_sums + crew * pieces,
        pitch,
        0,
        (flags & HAS_X0) != 0};
    const struct request request = {batch,
                                    crews,
                                    F64_FROM_BITS(rtol_bits),
                                    F64_FROM_BITS(atol_bits),
                                    max_iterations,
                                    (i32)flags,
                                    *fault,
                                    status,
                                    iterations,
                                    residual,
                                    failure};
    group_sums += (i64)crew * 2 * SOLVE_SUMS * groups;
#if IS_CUDA
    const struct meeting meeting = {counters + crew * COUNTER_PITCH, group_sums};
    system.near_vectors =
        (u32)__cvta_generic_to_shared(shared + TEAMS * TEAM_SCRATCH_BYTES + BOARD_BYTES);
    solve_resident(&system, &request, crew, meeting, team, shared);
#else
    solves += (i64)crew * 2 * SOLVE_STATE_BYTES;
    const struct meeting meeting = {
        (GLOBAL const struct solve *)(solves + (copy != 0) * SOLVE_STATE_BYTES),
        (GLOBAL struct solve *)(solves + (copy == 0) * SOLVE_STATE_BYTES), group_sums,
        (GLOBAL i32 *)counters};
    if (copy >= 0)
        solve_stepwise(&system, &request, meeting, team, shared);
    else if (team.group == 0 && GROUP_THREAD == 0)
        start_crew(&request, crew, meeting);
#endif
}
