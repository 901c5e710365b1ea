/* `scatter`. It writes nothing at an index: each element of the result finds the last update that
 * was sent to it, and fetches that. So the result does not depend on the order of any threads. */
#include "ops/index/index.h"

#include <inttypes.h>

/* The result has the type of `into`, unless that is weak. Bools add as i64, as in a scan. */
static gpuops_status choose_type(gpuops_node *node, const char *combine, gpuops_dtype *dtype)
{
    const gpuops_port *x = &node->inputs[INDEXING_X], *into = &node->inputs[INDEXING_INTO];
    const gpuops_dtype_info *x_type = port_type(node, x), *into_type = port_type(node, into);
    *dtype = into->dtype;
    if (into->weak && x_type->kind >= into_type->kind)
        *dtype = x->dtype;
    else if (into->weak && !x->weak && into_type->kind >= GPUOPS_KIND_REAL)
        *dtype = into_type->kind == GPUOPS_KIND_REAL ? GPUOPS_F32 : x_type->complex_type;
    else if (x_type->kind == GPUOPS_KIND_COMPLEX && into_type->kind != GPUOPS_KIND_COMPLEX)
        return node->services->fail(node,
                                    "x is complex and \"into\" is %s, which would lose the "
                                    "imaginary part; cast one of them with a map",
                                    into_type->name);
    if (*dtype == GPUOPS_BOOL && strcmp(combine, "add") == 0)
        *dtype = GPUOPS_I64;
    return GPUOPS_OK;
}

/* How an element of `into`, a, takes in b, which is all that was sent to it. */
static gpuops_status find_formula(gpuops_node *node, const char *combine, const char **formula)
{
    static const char *const formulas[][2] = {
        {"add", "a + b"}, {"mul", "a * b"}, {"min", "min(a, b)"}, {"max", "max(a, b)"}};
    *formula = combine;
    for (size_t i = 0; i < sizeof formulas / sizeof *formulas; i++)
        if (strcmp(combine, formulas[i][0]) == 0)
            *formula = formulas[i][1];
    /* What compiles has no quote or backslash in it, so it may go into a node's text. */
    const gpuops_function *function;
    return node->services->compile(node, *formula, "a b", node->inputs[INDEXING_X].dtype,
                                   &function);
}

/* Makes "totals": x is sorted by place, and the elements of each place are combined in their order.
 * The total ends up in the last of them, which alone keeps its place. A key of 0 is out of range.
 */
static gpuops_status combine_updates(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    const struct indexing *indexing = node->state;
    const gpuops_dtype dtype = position_dtype(indexing->length);
    GPUOPS_TRY(expand_map(node, "places + 1", dtype, "keys"));
    GPUOPS_TRY(
        services->expand(node,
                         "{'op':'sort','inherit':true,'bits':%d,'in':{'x':'keys','values':'x'},"
                         "'out':{'y':'keys','sorted_values':'updates'}}",
                         64 - __builtin_clzll((uint64_t)indexing->length | 1)));
    GPUOPS_TRY(
        services->expand(node, "{'op':'shift','inherit':true,'by':1,'in':'keys','out':'earlier'}"));
    GPUOPS_TRY(
        services->expand(node, "{'op':'shift','inherit':true,'by':-1,'in':'keys','out':'later'}"));
    GPUOPS_TRY(expand_map(node, "keys != earlier", GPUOPS_BOOL, "heads"));
    GPUOPS_TRY(services->expand(
        node, "{'op':'scan','inherit':true,'in':{'x':'updates','heads':'heads'},'out':'totals'}"));
    return expand_map(node, "keys != later ? keys - 1 : -1", dtype, "places");
}

static gpuops_status apply_updates(gpuops_node *node, const char *updates, const char *formula)
{
    const gpuops_services *services = node->services;
    const struct indexing *indexing = node->state;
    const gpuops_port *y = &node->outputs[INDEXING_Y];
    GPUOPS_TRY(services->expand(node,
                                "{'op':'last_writer','inherit':true,'length':%" PRId64
                                ",'in':'places','out':'writer'}",
                                indexing->length));
    GPUOPS_TRY(services->expand(
        node, "{'op':'look_up','inherit':true,'in':{'table':'%s','x':'writer'},'out':'b'}",
        updates));
    GPUOPS_TRY(expand_map(node, "into", y->dtype, "a"));
    GPUOPS_TRY(expand_map(node, formula, y->dtype, "updated"));
    formula = services->format(node, "%s ? %s : writer < 0 ? a : updated",
                               node->outputs[INDEXING_INFO].bound ? "false" : "failed",
                               failed_formula(port_type(node, y)));
    return expand_map(node, formula, y->dtype, "y");
}

static gpuops_status describe_ports(gpuops_node *node, gpuops_dtype dtype)
{
    struct indexing *indexing = node->state = node->services->allocate(node, sizeof *indexing);
    const struct batch *batch = &indexing->batch;
    GPUOPS_TRY(batch_of_inputs(node, &indexing->batch));
    const int64_t elements = batch_length(batch, &node->inputs[INDEXING_X].shape);
    const int64_t indices = batch_length(batch, &node->inputs[INDEXING_INDEX].shape);
    if (elements != 1 && indices != 1 && elements != indices)
        return node->services->fail(node,
                                    "x has %" PRId64 " elements along the axis, and \"index\" has "
                                    "%" PRId64 "; give each element an index",
                                    elements, indices);
    indexing->count = indices == 1 ? elements : indices;
    indexing->length = batch_length(batch, &node->inputs[INDEXING_INTO].shape);
    describe_indices(node);
    batch_set_rows(batch, &node->inputs[INDEXING_X], dtype, indexing->count);
    batch_set_rows(batch, &node->inputs[INDEXING_INTO], dtype, indexing->length);
    batch_set_rows(batch, &node->outputs[INDEXING_Y], dtype, indexing->length);
    return GPUOPS_OK;
}

/* Combining goes through `scan` on the host too, which keeps long sums accurate. */
static gpuops_status infer(gpuops_node *node)
{
    const char *combine = node->services->text(node, "combine"), *formula;
    gpuops_dtype dtype;
    GPUOPS_TRY(choose_type(node, combine, &dtype));
    GPUOPS_TRY(describe_ports(node, dtype));
    if (strcmp(combine, "replace") == 0)
        return GPUOPS_OK;
    GPUOPS_TRY(find_formula(node, combine, &formula));
    GPUOPS_TRY(expand_index_check(node));
    GPUOPS_TRY(combine_updates(node));
    return apply_updates(node, "totals", formula);
}

static void execute(const gpuops_node *node, gpuops_rows *rows)
{
    const struct indexing *indexing = node->state;
    const int64_t count = indexing->count, length = indexing->length;
    const int bytes = port_type(node, &node->inputs[INDEXING_X])->bytes;
    void *y = rows->outputs[INDEXING_Y];
    if (length > 0)
        memcpy(y, rows->inputs[INDEXING_INTO], (size_t)(rows->count * length * bytes));
    for (int64_t row = 0; row < rows->count; row++) {
        int64_t fault = 0;
        for (int64_t i = row * count; i < (row + 1) * count; i++) {
            const int64_t place = read_place(node, rows, i, length);
            if (place >= 0)
                copy_element(y, row * length + place, rows->inputs[INDEXING_X], i, bytes);
            else if (!fault)
                fault = i - row * count + 1;
        }
        finish_indexed_row(node, rows, row, fault);
    }
}

static gpuops_status lower(gpuops_node *node, const gpuops_target *target)
{
    (void)target;
    GPUOPS_TRY(expand_index_check(node));
    return apply_updates(node, "x", "b");
}

const gpuops_op scatter_op = {
    .size = sizeof scatter_op,
    .name = "scatter",
    .version = 1,
    .input_count = 3,
    .output_count = 2,
    .infer = infer,
    .execute = execute,
    .lower = lower,
    .describe_failure = describe_bad_index,
};
