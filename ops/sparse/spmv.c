/* The op `spmv`. */
#include "ops/sparse/sparse.h"

enum { X = VALUES + 1, INPUTS, CHUNK = 8 * SPARSE_THREADS };

static gpuops_status infer(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    gpuops_port *x = &node->inputs[X], *y = &node->outputs[0];
    GPUOPS_TRY(csr_infer(node, true));
    struct sparse *sparse = node->state;
    GPUOPS_TRY(services->common_dtype(node, VALUES, 2, GPUOPS_KIND_REAL, &sparse->dtype));
    if (!x->shape.rank || x->shape.extents[x->shape.rank - 1] >= INT32_MAX)
        return services->fail(node,
                              "x has shape %s; its last axis must hold the matrix's columns, of "
                              "which there may be up to 2^31 - 2",
                              services->list_text(node, &x->shape));
    node->inputs[VALUES].dtype = sparse->dtype;
    sparse_set_vectors(x, sparse->dtype);
    y->shape = x->shape;
    y->shape.extents[x->row_axis] = sparse->rows;
    sparse_set_vectors(y, sparse->dtype);
    sparse->columns = gpuops_row_length(x);
    sparse->batch = gpuops_row_count(x);
    return GPUOPS_OK;
}

static void execute(const gpuops_node *node, gpuops_rows *rows)
{
    const struct sparse *sparse = node->state;
    const int64_t x_bytes = sparse->columns * node->services->dtype_info(sparse->dtype)->bytes;
    struct csr a;
    rows->failure = csr_open(node, rows, &a);
    for (int64_t problem = 0; problem < rows->count; problem++) {
        const char *x = (const char *)rows->inputs[X] + problem * x_bytes;
        for (i32 row = 0; row < a.rows; row++)
            set_real(rows->outputs[0], a.dtype, problem * a.rows + row,
                     rows->failure == NO_FAULT ? row_times(&a, row, x, a.dtype) : NAN);
    }
}

static gpuops_status list_steps(gpuops_node *node, gpuops_steps *steps)
{
    const gpuops_services *services = node->services;
    const struct sparse *sparse = node->state;
    if (!sparse->rows)
        return GPUOPS_OK;
    const int64_t chunks = sparse->entries / CHUNK + 1, groups = chunks * sparse->batch;
    const gpuops_operand *in = steps->inputs;
    const gpuops_argument y = steps->outputs[0].data, rows = gpuops_number(sparse->rows),
                          batch = gpuops_number(sparse->batch),
                          fault = services->take_state(steps, GPUOPS_U64, 1),
                          first_rows = services->take_state(steps, GPUOPS_I32, chunks + 1),
                          carries = services->take_scratch(steps, sparse->dtype, groups);
    const char *macros =
        services->format(node, "%s#define CHUNK %d\n", sparse_real_macro(node), CHUNK);

    steps->prepare = in[INDPTR].constant && in[INDICES].constant;
    csr_add_check(node, steps, fault, NULL);
    sparse_launch(node, steps, chunks + 1,
                  (gpuops_launch){
                      .source = "spmv.cl",
                      .function = "find_first_rows",
                      .macros = macros,
                      GPUOPS_ARGUMENTS(first_rows, in[INDPTR].data, rows, gpuops_number(chunks))});
    steps->prepare = false;
    sparse_launch(
        node, steps, groups * SPARSE_THREADS,
        (gpuops_launch){.source = "spmv.cl",
                        .function = "multiply_chunks",
                        .macros = macros,
                        .shared_bytes = (int64_t)CHUNK * services->dtype_info(sparse->dtype)->bytes,
                        GPUOPS_ARGUMENTS(y, carries, fault, first_rows, in[INDPTR].data,
                                         in[INDICES].data, in[VALUES].data, in[X].data, rows,
                                         gpuops_number(sparse->columns), batch)});
    sparse_launch(node, steps, groups,
                  (gpuops_launch){.source = "spmv.cl",
                                  .function = "add_carries",
                                  .macros = macros,
                                  GPUOPS_ARGUMENTS(y, services->take_status(steps), carries, fault,
                                                   first_rows, in[INDPTR].data, rows,
                                                   gpuops_number(chunks), batch)});
    return GPUOPS_OK;
}

const gpuops_op spmv_op = {.size = sizeof(gpuops_op),
                           .name = "spmv",
                           .version = 1,
                           .input_count = INPUTS,
                           .output_count = 1,
                           .infer = infer,
                           .execute = execute,
                           .lower = sparse_lower_whole,
                           .describe_failure = sparse_describe_failure,
                           .list_steps = list_steps};
