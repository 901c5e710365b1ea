/* The internal op `pcg_solve`: the iteration itself, on a matrix that has been laid out. */
#include "ops/sparse/sparse.h"

#include <string.h>

enum { B, X0, FAULT, POSITIONS, OFFSETS, COLUMNS, PIECE_STARTS, TABLE, LAID, DIAGONAL, INPUTS };

enum {
    CUDA_THREADS = 512,
    OPENCL_RESIDENT = 2,
    PACK = 4,
    BOARD_BYTES = 20480,
    MOST_SHARED_BYTES = 195 << 10, /* Loads in flight need the rest, as L1. */
    SPARE_SLOTS = 64,              /* Each colour may waste one. */
    SLOT_STEP = 2048,              /* Sizes in one step share a kernel. */
    VECTOR_ALIGNMENT = 64,
    ROW_WORK = 8,           /* A row costs about as much as this many entries. */
    ONE_GROUP_WORK = 49152, /* Below this, waits between groups cost more than they bring. */
    LEAST_GROUP_WORK = 8192,
    MOST_GROUP_WORK = 131072,
    LAUNCH_PAIRS_A_LOOK = 32,
};

static gpuops_status infer(gpuops_node *node)
{
    gpuops_port *inputs = node->inputs;
    for (int port = FAULT; port < INPUTS; port++)
        sparse_set_array(&inputs[port], inputs[port].dtype, inputs[port].shape.extents[0]);
    inputs[X0].shape = inputs[B].shape;
    sparse_set_vectors(&inputs[B], inputs[B].dtype);
    sparse_set_vectors(&inputs[X0], inputs[B].dtype);
    sparse_describe(node, inputs[DIAGONAL].shape.extents[0],
                    inputs[COLUMNS].shape.extents[0] - SPARE_ENTRIES);
    return pcg_describe(node, &inputs[B], inputs[X0].bound);
}

/* Small problems of a batch are solved side by side, and large ones in turn. */
static void share_out(const gpuops_node *node, const gpuops_target *target,
                      struct pcg_tiling *tiling)
{
    const struct sparse *sparse = node->state;
    const int64_t resident =
        node->services->tuning(node, "pcg_resident", target->cuda ? 1 : OPENCL_RESIDENT);
    const int64_t room = target->multiprocessors * resident;
    const int64_t work = (sparse->entries + ROW_WORK * sparse->rows) * resident;
    const int64_t wanted = target->cuda && work < ONE_GROUP_WORK ? 1 : work / LEAST_GROUP_WORK;
    const int64_t groups =
        clamp(room / clamp(sparse->batch, 1, room), work / MOST_GROUP_WORK, wanted);
    tiling->groups = clamp(groups, 1, room);
    tiling->crews = clamp(room / tiling->groups, 1, sparse->batch);
}

struct pcg_tiling pcg_choose_tiling(const gpuops_node *node, const gpuops_target *target)
{
    const gpuops_services *services = node->services;
    const struct sparse *sparse = node->state;
    const int64_t bytes = services->dtype_info(sparse->dtype)->bytes;
    const bool cuda = target->cuda, narrow = sparse->dtype == GPUOPS_F32;
    struct pcg_tiling tiling = {
        .threads = cuda ? CUDA_THREADS : SPARSE_THREADS,
        .rows = cuda ? 2 : 1,
        .packs = (int32_t)clamp(services->tuning(node, "pcg_packs", cuda && narrow ? 3 : 2), 2, 4),
        .fresh_packs = cuda && narrow ? 2 : 1,
    };
    share_out(node, target, &tiling);
    tiling.shared_bytes = bytes * PACK * tiling.packs * tiling.threads;
    if (!cuda)
        return tiling;
    tiling.shared_bytes += BOARD_BYTES;
    const int64_t spare_bytes =
        clamp(target->max_shared_bytes, 0, MOST_SHARED_BYTES) - tiling.shared_bytes;
    const int64_t wanted =
        divide_up(sparse->rows / tiling.groups + SPARE_SLOTS, SLOT_STEP) * SLOT_STEP;
    tiling.slots = clamp(spare_bytes / (NEAR_VECTORS * bytes), 0, wanted);
    tiling.shared_bytes += tiling.slots * NEAR_VECTORS * bytes;
    return tiling;
}

static gpuops_argument bits_of(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return gpuops_number(bits);
}

static const char *macros_for(gpuops_node *node, struct pcg_tiling tiling)
{
    const gpuops_services *services = node->services;
    const struct sparse *sparse = node->state;
    return services->format(
        node,
        "%s#define REAL_BYTES %d\n#define ROWS %d\n#define PACKS %d\n#define FRESH_PACKS %d\n"
        "#define SLOTS %d\n#define BOARD_BYTES %d\n",
        sparse_real_macro(node), services->dtype_info(sparse->dtype)->bytes, tiling.rows,
        tiling.packs, tiling.fresh_packs, (int)tiling.slots, BOARD_BYTES);
}

static gpuops_status list_steps(gpuops_node *node, gpuops_steps *steps)
{
    const gpuops_services *services = node->services;
    const struct sparse *sparse = node->state;
    const struct pcg_tiling tiling = pcg_choose_tiling(node, steps->target);
    const bool cuda = steps->target->cuda;
    const int64_t crews = tiling.crews, pieces = node->inputs[PIECE_STARTS].shape.extents[0];
    const int64_t pitch = divide_up(sparse->rows, VECTOR_ALIGNMENT) * VECTOR_ALIGNMENT;
    const gpuops_operand *in = steps->inputs, *out = steps->outputs;
    const gpuops_argument status = services->take_status(steps),
                          vectors =
                              services->take_scratch(steps, sparse->dtype, crews * VECTORS * pitch),
                          piece_sums = services->take_scratch(steps, GPUOPS_F64, crews * pieces),
                          group_sums = services->take_scratch(
                              steps, GPUOPS_F64, crews * 2 * SOLVE_SUMS * tiling.groups),
                          solves = services->take_scratch(steps, GPUOPS_U8,
                                                          crews * 2 * SOLVE_STATE_BYTES),
                          counters = services->take_state(steps, GPUOPS_U32, crews * COUNTER_PITCH);
    for (int copy = -1; copy < (cuda ? 0 : 2); copy++)
        services->add_launch(
            steps,
            &(gpuops_launch){
                .size = sizeof(gpuops_launch),
                .source = "pcg_solve.cl",
                .function = "solve_systems",
                .macros = macros_for(node, tiling),
                .groups = crews * tiling.groups,
                .threads = tiling.threads,
                .shared_bytes = tiling.shared_bytes,
                .cooperative = cuda,
                GPUOPS_ARGUMENTS(out[PCG_X].data, out[PCG_STATUS].data, out[PCG_ITERATIONS].data,
                                 out[PCG_RESIDUAL].data, in[B].data, in[X0].data, in[FAULT].data,
                                 in[POSITIONS].data, in[OFFSETS].data, in[COLUMNS].data,
                                 in[PIECE_STARTS].data, in[TABLE].data, in[LAID].data,
                                 in[DIAGONAL].data, status, vectors, piece_sums, group_sums, solves,
                                 counters, gpuops_number(sparse->rows), gpuops_number(pitch),
                                 gpuops_number(pieces), gpuops_number(sparse->batch),
                                 gpuops_number(crews), bits_of(sparse->rtol), bits_of(sparse->atol),
                                 gpuops_number(sparse->max_iterations),
                                 gpuops_number(sparse->flags), gpuops_number(copy))});
    if (!cuda)
        services->add_repeat(steps, 2, LAUNCH_PAIRS_A_LOOK, counters);
    return GPUOPS_OK;
}

const gpuops_op pcg_solve_op = {.size = sizeof(gpuops_op),
                                .name = "pcg_solve",
                                .version = 1,
                                .input_count = INPUTS,
                                .output_count = PCG_OUTPUTS,
                                .infer = infer,
                                .lower = sparse_lower_whole,
                                .describe_failure = sparse_describe_failure,
                                .list_steps = list_steps};
