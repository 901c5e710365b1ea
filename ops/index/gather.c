/* `gather`. */
#include "ops/index/index.h"

static gpuops_status infer(gpuops_node *node)
{
    struct indexing *indexing = node->state = node->services->allocate(node, sizeof *indexing);
    GPUOPS_TRY(batch_of_inputs(node, &indexing->batch));
    indexing->count = batch_length(&indexing->batch, &node->inputs[INDEXING_INDEX].shape);
    describe_table(node, indexing);
    describe_indices(node);
    batch_set_rows(&indexing->batch, &node->outputs[INDEXING_Y], node->inputs[INDEXING_X].dtype,
                   indexing->count);
    return GPUOPS_OK;
}

static void execute(const gpuops_node *node, gpuops_rows *rows)
{
    const struct indexing *indexing = node->state;
    const int64_t count = indexing->count, length = indexing->length;
    const int bytes = port_type(node, &node->inputs[INDEXING_X])->bytes;
    void *y = rows->outputs[INDEXING_Y];
    for (int64_t row = 0; row < rows->count; row++) {
        const struct table_row table = find_table_row(node, rows, row);
        int64_t fault = 0;
        for (int64_t i = row * count; i < (row + 1) * count; i++) {
            const int64_t place = read_place(node, rows, i, length);
            if (place >= 0) {
                copy_element(y, i, table.elements, table.start + place * table.step, bytes);
            } else {
                write_failed(node, y, i);
                fault = fault ? fault : i - row * count + 1;
            }
        }
        finish_indexed_row(node, rows, row, fault);
    }
}

static gpuops_status lower(gpuops_node *node, const gpuops_target *target)
{
    (void)target;
    const gpuops_services *services = node->services;
    const gpuops_port *y = &node->outputs[INDEXING_Y];
    GPUOPS_TRY(expand_index_check(node));
    GPUOPS_TRY(services->expand(
        node, "{'op':'look_up','inherit':true,'in':{'table':'x','x':'places'},'out':'found'}"));
    const char *formula = services->format(
        node, "%s ? %s : found", node->outputs[INDEXING_INFO].bound ? "places < 0" : "failed",
        failed_formula(port_type(node, y)));
    return expand_map(node, formula, y->dtype, "y");
}

const gpuops_op gather_op = {
    .size = sizeof gather_op,
    .name = "gather",
    .version = 1,
    .input_count = 2,
    .output_count = 2,
    .infer = infer,
    .execute = execute,
    .lower = lower,
    .describe_failure = describe_bad_index,
};
