/* The op `pcg_mcgs`: its shapes and parameters, and the ops that it lowers to. */
#include "ops/sparse/sparse.h"

#include <inttypes.h>

#define OUTPUTS \
    "'out': {'x': 'x', 'status': 'status', 'iterations': 'iterations', 'residual': 'residual'}"

gpuops_status pcg_describe(gpuops_node *node, const gpuops_port *b, bool has_x0)
{
    const gpuops_services *services = node->services;
    struct sparse *sparse = node->state;
    gpuops_port *outputs = node->outputs;
    const bool has_rtol = services->given(node, "rtol");
    sparse->dtype = b->dtype;
    sparse->batch = gpuops_row_count(b);
    sparse->rtol = has_rtol ? services->number(node, "rtol") : b->dtype == GPUOPS_F32 ? 1e-5 : 1e-8;
    sparse->atol = services->number(node, "atol");
    sparse->max_iterations = services->given(node, "max_iterations")
                                 ? services->integer(node, "max_iterations")
                                 : 10 * sparse->rows;
    sparse->flags = has_x0 * HAS_X0 | has_rtol * HAS_RTOL | outputs[PCG_STATUS].bound * HAS_STATUS |
                    outputs[PCG_ITERATIONS].bound * HAS_ITERATIONS |
                    outputs[PCG_RESIDUAL].bound * HAS_RESIDUAL;
    if (sparse->rtol < 0 || sparse->atol < 0 || sparse->max_iterations < 0)
        return services->fail(node, "rtol, atol and max_iterations cannot be negative");
    outputs[PCG_X].shape = b->shape;
    sparse_set_vectors(&outputs[PCG_X], b->dtype);
    for (int port = PCG_STATUS; port < PCG_OUTPUTS; port++) {
        outputs[port].dtype = port == PCG_RESIDUAL ? b->dtype : GPUOPS_I64;
        outputs[port].shape = b->shape;
        outputs[port].row_axis = --outputs[port].shape.rank;
    }
    return GPUOPS_OK;
}

/* A scalar stands for a vector, but an axis of one does not: that is a column given by mistake. */
static gpuops_status join_vectors(gpuops_node *node, const char *name, int port,
                                  gpuops_shape *shape)
{
    const gpuops_shape *own = &node->inputs[port].shape;
    const int64_t n = shape->extents[shape->rank - 1];
    if (!node->inputs[port].bound)
        return GPUOPS_OK;
    if (own->rank && own->extents[own->rank - 1] != n)
        return node->services->fail(
            node, "%s has shape %s, but the matrix has %" PRId64 " rows; they go on the last axis",
            name, node->services->list_text(node, own), n);
    return node->services->broadcast(node, shape, own);
}

static gpuops_status add_colors(gpuops_node *node)
{
    GPUOPS_TRY(node->services->expand(node,
                                      "{'op': 'color_pattern', 'out': 'own_colors', "
                                      "'in': {'indptr': 'a_indptr', 'indices': 'a_indices'}}"));
    return node->services->expand(
        node, "{'op': 'pcg_mcgs', 'inherit': true, " OUTPUTS ", 'in': {'b': 'b', 'x0': 'x0', "
              "'colors': 'own_colors', "
              "'a': {'indptr': 'a_indptr', 'indices': 'a_indices', 'values': 'a_values'}}}");
}

static gpuops_status infer(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    gpuops_port *inputs = node->inputs, *colors = &inputs[PCG_COLORS];
    GPUOPS_TRY(csr_infer(node, true));
    const int64_t n = ((const struct sparse *)node->state)->rows;
    gpuops_dtype dtype;
    gpuops_shape shape = {1, {n}};
    GPUOPS_TRY(services->common_dtype(node, VALUES, PCG_INPUTS - VALUES, GPUOPS_KIND_REAL, &dtype));
    GPUOPS_TRY(join_vectors(node, "b", PCG_B, &shape));
    GPUOPS_TRY(join_vectors(node, "x0", PCG_X0, &shape));
    inputs[VALUES].dtype = dtype;
    inputs[PCG_B].shape = inputs[PCG_X0].shape = shape;
    sparse_set_vectors(&inputs[PCG_B], dtype);
    sparse_set_vectors(&inputs[PCG_X0], dtype);
    if (!colors->bound)
        return add_colors(node);
    if (colors->shape.rank != 1 || colors->shape.extents[0] != n)
        return services->fail(node, "colors has shape %s, but the matrix has %" PRId64 " rows",
                              services->list_text(node, &colors->shape), n);
    sparse_set_array(colors, GPUOPS_I32, n);
    return pcg_describe(node, &inputs[PCG_B], inputs[PCG_X0].bound);
}

/* With no rows, every result is zero. */
static gpuops_status lower_empty(gpuops_node *node)
{
    static const char *const names[] = {"x", "status", "iterations", "residual"};
    const gpuops_services *services = node->services;
    for (int port = 0; port < PCG_OUTPUTS; port++)
        GPUOPS_TRY(services->expand(
            node, "{'op': 'map', 'expr': '0', 'dtype': '%s', 'shape': %s, 'out': '%s'}",
            services->dtype_info(node->outputs[port].dtype)->name,
            services->list_text(node, &node->outputs[port].shape), names[port]));
    return GPUOPS_OK;
}

/* All that comes before pcg_values depends on the pattern and the colours alone. */
static gpuops_status lower(gpuops_node *node, const gpuops_target *target)
{
    const struct pcg_tiling tiling = pcg_choose_tiling(node, target);
    const char *const set_up[] = {
        "'op': 'sort', 'in': 'colors', 'out': {'y': 'sorted', 'order': 'order'}",
        "'op': 'shift', 'in': 'sorted', 'by': 1, 'edge': 'clamp', 'out': 'previous'",
        "'op': 'map', 'expr': 'sorted != previous', 'dtype': 'i32', 'out': 'begins_color'",
        "'op': 'scan', 'in': 'begins_color', 'out': 'numbers'",
        "'op': 'pcg_classify', 'in': {'indptr': 'a_indptr', 'indices': 'a_indices', "
        "'order': 'order', 'numbers': 'numbers'}, 'out': {'fault': 'pattern_fault', "
        "'entry_rows': 'entry_rows', 'positions': 'positions', 'maps': 'maps', 'counts': 'counts'}",
        "'op': 'scan', 'in': 'counts', 'exclusive': true, 'out': 'ranks'",
        "'op': 'pcg_count', 'in': {'indptr': 'a_indptr', 'fault': 'pattern_fault', 'maps': 'maps', "
        "'ranks': 'ranks', 'positions': 'positions'}, 'out': 'sizes'",
        "'op': 'scan', 'in': 'sizes', 'exclusive': true, 'out': 'offsets'",
        node->services->format(
            node,
            "'op': 'pcg_place', 'groups': %" PRId64 ", 'slots': %" PRId64 ", "
            "'in': {'indptr': 'a_indptr', 'indices': 'a_indices', "
            "'fault': 'pattern_fault', 'maps': 'maps', 'ranks': 'ranks', 'positions': 'positions', "
            "'entry_rows': 'entry_rows', 'numbers': 'numbers', 'offsets': 'offsets'}, "
            "'out': {'places': 'places', 'columns': 'columns', 'table': 'table', "
            "'piece_starts': 'piece_starts'}",
            tiling.groups, tiling.slots),
        "'op': 'pcg_values', 'in': {'indptr': 'a_indptr', 'indices': 'a_indices', "
        "'values': 'a_values', 'pattern_fault': 'pattern_fault', 'entry_rows': 'entry_rows', "
        "'places': 'places', 'positions': 'positions', 'offsets': 'offsets'}, "
        "'out': {'laid': 'laid', 'diagonal': 'diagonal', 'fault': 'fault'}",
        "'op': 'pcg_solve', 'inherit': true, " OUTPUTS ", 'in': {'b': 'b', 'x0': 'x0', "
        "'fault': 'fault', 'positions': 'positions', 'offsets': 'offsets', 'columns': 'columns', "
        "'piece_starts': 'piece_starts', 'table': 'table', 'laid': 'laid', 'diagonal': 'diagonal'}",
    };
    const struct sparse *sparse = node->state;
    if (!target->has_f64)
        return node->services->fail(node, "pcg_mcgs sums its residuals in f64, which this device "
                                          "lacks; run it on the cpu device");
    if (!sparse->rows)
        return lower_empty(node);
    for (size_t i = 0; i < sizeof set_up / sizeof *set_up; i++)
        GPUOPS_TRY(node->services->expand(node, "{%s}", set_up[i]));
    return GPUOPS_OK;
}

const gpuops_op pcg_mcgs_op = {.size = sizeof(gpuops_op),
                               .name = "pcg_mcgs",
                               .version = 1,
                               .input_count = PCG_INPUTS,
                               .output_count = PCG_OUTPUTS,
                               .infer = infer,
                               .prepare = pcg_prepare,
                               .execute = pcg_execute,
                               .lower = lower,
                               .describe_failure = sparse_describe_failure};
