/* The op `color`. It hands the pattern alone to `color_pattern`, so that a constant pattern is
 * coloured once whatever happens to the values. */
#include "ops/sparse/sparse.h"

enum {
    WORK_ARRAYS = 5,
    PROGRESS_WORDS = 16,
    SURVEY_BYTES = 16,
    RESIDENT_GROUPS = 4,
    STEPS_A_LOOK = 24,
};

static gpuops_status infer_color(gpuops_node *node)
{
    GPUOPS_TRY(csr_infer(node, true));
    return node->services->expand(node, "{'op': 'color_pattern', 'reports': true, 'out': 'colors', "
                                        "'in': {'indptr': 'a_indptr', 'indices': 'a_indices'}}");
}

static gpuops_status infer(gpuops_node *node)
{
    GPUOPS_TRY(csr_infer(node, false));
    const struct sparse *sparse = node->state;
    sparse_set_array(&node->outputs[0], GPUOPS_I64, sparse->rows);
    return GPUOPS_OK;
}

static gpuops_status list_steps(gpuops_node *node, gpuops_steps *steps)
{
    const gpuops_services *services = node->services;
    const struct sparse *sparse = node->state;
    if (!sparse->rows)
        return GPUOPS_OK;
    const bool reports = services->integer(node, "reports"), cuda = steps->target->cuda;
    const gpuops_argument fault = services->take_scratch(steps, GPUOPS_U64, 1),
                          entry_rows = services->take_scratch(steps, GPUOPS_I32,
                                                              reports ? sparse->entries : 0),
                          work =
                              services->take_scratch(steps, GPUOPS_I32, WORK_ARRAYS * sparse->rows),
                          progress = services->take_scratch(steps, GPUOPS_I32, PROGRESS_WORDS),
                          counter = services->take_state(steps, GPUOPS_U32, 1),
                          status = services->take_status(steps);
    const int64_t most_threads =
        (int64_t)steps->target->multiprocessors * RESIDENT_GROUPS * SPARSE_THREADS;
    csr_add_check(node, steps, fault, reports ? &entry_rows : NULL);
    for (int part = 0; part < (cuda ? 1 : 3); part++)
        sparse_launch(
            node, steps, cuda || part == 1 ? clamp(sparse->rows, 1, most_threads) : 1,
            (gpuops_launch){.source = "color.cl",
                            .function = "color_graph",
                            .resident = RESIDENT_GROUPS,
                            .shared_bytes = (SPARSE_THREADS + 1) * SURVEY_BYTES + COLOR_WINDOW * 4,
                            .cooperative = cuda,
                            GPUOPS_ARGUMENTS(steps->outputs[0].data, status, fault, work, progress,
                                             counter, steps->inputs[INDPTR].data,
                                             steps->inputs[INDICES].data, entry_rows,
                                             gpuops_number(sparse->rows), gpuops_number(reports),
                                             gpuops_number(part))});
    if (!cuda)
        services->add_repeat(steps, 2, STEPS_A_LOOK, progress);
    return GPUOPS_OK;
}

const gpuops_op color_op = {.size = sizeof(gpuops_op),
                            .name = "color",
                            .version = 1,
                            .input_count = VALUES + 1,
                            .output_count = 1,
                            .infer = infer_color};

const gpuops_op color_pattern_op = {.size = sizeof(gpuops_op),
                                    .name = "color_pattern",
                                    .version = 1,
                                    .input_count = INDICES + 1,
                                    .output_count = 1,
                                    .infer = infer,
                                    .prepare = color_prepare,
                                    .execute = color_execute,
                                    .lower = sparse_lower_whole,
                                    .describe_failure = sparse_describe_failure,
                                    .list_steps = list_steps};
