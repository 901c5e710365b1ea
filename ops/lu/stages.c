/* What the stages of `lu_rows` and `lu_solve` choose alike. */
#include "ops/lu/lu.h"

#include <math.h>

enum { GROUP_REGISTERS = 65536, SPARE_BYTES = 1024, FILLING_THREADS = 256 };

/* More rows to a lane share the search for a pivot, until registers limit the threads in flight,
 * and one warp needs no barriers. A batch too small to fill the device is better spread thin. */
double lu_lanes_cost(const struct matrices *matrices, const gpuops_stage *stage, int64_t columns)
{
    const int64_t held = divide_up(matrices->rows, stage->lanes);
    const bool fills =
        matrices->count * stage->lanes >= (int64_t)FILLING_THREADS * stage->target->multiprocessors;
    const double best_held = fills ? fmin(fmax(40.0 / (double)columns, 1), 4) : 1;
    const double idle = (double)(held * stage->lanes) / (double)matrices->rows;
    return 1 + 0.2 * fabs(log2((double)held / best_held)) + 0.3 * (idle - 1) +
           (fills && stage->lanes > WARP ? 0.25 : 0);
}

bool lu_fits_on_chip(const gpuops_node *node, const gpuops_target *target,
                     bool (*tile)(const gpuops_node *, gpuops_stage *))
{
    for (int lanes = 1; lanes <= target->max_threads; lanes *= 2) {
        gpuops_stage stage = {.size = sizeof stage, .target = target, .lanes = lanes};
        if (tile(node, &stage) &&
            (int64_t)greater(lanes, WARP) * stage.registers <= GROUP_REGISTERS &&
            (stage.scratch_bytes + SPARE_BYTES) * divide_up(WARP, lanes) <=
                target->max_shared_bytes)
            return node->services->tuning(node, "lu_stage", 1);
    }
    return false;
}

bool lu_solves_in_registers(const struct matrices *matrices, const gpuops_target *target)
{
    return !matrices->transposed && matrices->rows <= (target->cuda ? 2 * WARP : WARP / 2);
}

/* Shorter phases do less work in more code. */
int64_t lu_phase(const gpuops_node *node, int64_t width)
{
    return round_up(greater(node->services->tuning(node, "lu_phase", divide_up(width, 4)), 1),
                    QUAD);
}

void lu_define_type(gpuops_node *node, gpuops_stage *stage)
{
    const struct matrices *matrices = node->state;
    node->services->define(stage, "VALUE_BITS", "%d",
                           matrices->type->real_type == GPUOPS_F32 ? 32 : 64);
    node->services->define(stage, "IS_COMPLEX", "%d", matrices->type->kind == GPUOPS_KIND_COMPLEX);
}
