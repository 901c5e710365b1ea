/* The three public ops. */
#include "ops/index/index.h"

#include <inttypes.h>
#include <string.h>

enum { X, INDEX, INTO };
enum { Y, INFO };

static gpuops_status start_indexing(gpuops_node *node, int target, struct indexing *indexing)
{
    *indexing = (struct indexing){.node = node};
    GPUOPS_TRY(batch_of_inputs(node, &indexing->batch));
    indexing->axis = indexing->batch.axis - indexing->batch.shape.rank;
    indexing->count = batch_length(&indexing->batch, &node->inputs[INDEX].shape);
    indexing->length = batch_length(&indexing->batch, &node->inputs[target].shape);
    return GPUOPS_OK;
}

static gpuops_status infer_gather(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    const gpuops_dtype_info *type = port_type(node, &node->inputs[X]);
    struct indexing indexing;
    GPUOPS_TRY(start_indexing(node, X, &indexing));
    GPUOPS_TRY(check_indices(&indexing, &node->inputs[INDEX]));
    GPUOPS_TRY(services->expand(
        node, "{'op':'look_up','axis':%d,'in':{'table':'x','x':'places'},'out':'found'}",
        indexing.axis));
    return services->expand(node, "{'op':'map','expr':'%s ? %s : found','dtype':'%s','out':'y'}",
                            node->outputs[INFO].bound ? "places < 0" : "failed", failed_value(type),
                            type->name);
}

/* The result has the type of `into`, unless that is weak. Bools add as i64, as in a scan. */
static gpuops_status choose_scatter_type(gpuops_node *node, const char *combine)
{
    gpuops_port *x = &node->inputs[X], *into = &node->inputs[INTO];
    gpuops_dtype dtype = into->dtype;
    if (into->weak && port_type(node, x)->kind >= port_type(node, into)->kind)
        dtype = x->dtype;
    else if (into->weak && !x->weak && x->dtype != GPUOPS_F64)
        dtype = dtype == GPUOPS_F64 ? GPUOPS_F32 : dtype == GPUOPS_C128 ? GPUOPS_C64 : dtype;
    if (dtype == GPUOPS_BOOL && strcmp(combine, "add") == 0)
        dtype = GPUOPS_I64;
    const gpuops_dtype_info *type = node->services->dtype_info(dtype);
    if (port_type(node, x)->kind == GPUOPS_KIND_COMPLEX && type->kind != GPUOPS_KIND_COMPLEX)
        return node->services->fail(node,
                                    "x is complex and \"into\" is %s, which would lose the "
                                    "imaginary part; cast one of them with a map",
                                    type->name);
    x->dtype = into->dtype = dtype;
    return GPUOPS_OK;
}

/* How an element of `into`, a, takes in b, which is all that was sent to it. */
static gpuops_status find_formula(gpuops_node *node, const char *combine, const char **formula)
{
    static const char *const formulas[][2] = {{"replace", "b"},
                                              {"add", "a + b"},
                                              {"mul", "a * b"},
                                              {"min", "min(a, b)"},
                                              {"max", "max(a, b)"}};
    *formula = combine;
    for (size_t i = 0; i < sizeof formulas / sizeof *formulas; i++)
        if (strcmp(combine, formulas[i][0]) == 0)
            *formula = formulas[i][1];
    /* What compiles has no quote or backslash in it, so it may go into a node's text. */
    const gpuops_function *function;
    return node->services->compile(node, *formula, "a b", node->inputs[X].dtype, &function);
}

/* Sorts "updates" by their places, and combines those of each place in their order. Each total ends
 * up in the last of its updates, which alone keeps its place. Keys of 0 are out of range. */
static gpuops_status combine_updates(const struct indexing *indexing)
{
    gpuops_node *node = indexing->node;
    const gpuops_services *services = node->services;
    const int axis = indexing->axis;
    GPUOPS_TRY(services->expand(node, "{'op':'map','expr':'places + 1','out':'keys'}"));
    GPUOPS_TRY(services->expand(node,
                                "{'op':'sort','axis':%d,'bits':%d,'in':{'x':'keys','values':'x'},"
                                "'out':{'y':'keys','sorted_values':'updates'}}",
                                axis, 64 - __builtin_clzll((uint64_t)indexing->length | 1)));
    GPUOPS_TRY(services->expand(node, "{'op':'shift','axis':%d,'by':1,'in':'keys','out':'earlier'}",
                                axis));
    GPUOPS_TRY(
        services->expand(node, "{'op':'shift','axis':%d,'by':-1,'in':'keys','out':'later'}", axis));
    GPUOPS_TRY(services->expand(node, "{'op':'map','expr':'keys != earlier','out':'heads'}"));
    GPUOPS_TRY(services->expand(node,
                                "{'op':'scan','inherit':true,'axis':%d,'in':{'x':'updates','heads':"
                                "'heads'},'out':'updates'}",
                                axis));
    return services->expand(node,
                            "{'op':'map','expr':'keys != later ? keys - 1 : -1','out':'places'}");
}

/* Every element of the result fetches the last update that was sent to it. */
static gpuops_status apply_updates(const struct indexing *indexing, const char *updates,
                                   const char *formula)
{
    gpuops_node *node = indexing->node;
    const gpuops_services *services = node->services;
    const gpuops_dtype_info *type = port_type(node, &node->inputs[INTO]);
    GPUOPS_TRY(services->expand(
        node, "{'op':'last_writer','axis':%d,'length':%" PRId64 ",'in':'places','out':'writer'}",
        indexing->axis, indexing->length));
    GPUOPS_TRY(services->expand(
        node, "{'op':'look_up','axis':%d,'in':{'table':'%s','x':'writer'},'out':'b'}",
        indexing->axis, updates));
    GPUOPS_TRY(
        services->expand(node, "{'op':'map','expr':'into','dtype':'%s','out':'a'}", type->name));
    GPUOPS_TRY(services->expand(node, "{'op':'map','expr':'%s','dtype':'%s','out':'updated'}",
                                formula, type->name));
    return services->expand(
        node, "{'op':'map','expr':'%s ? %s : writer < 0 ? a : updated','dtype':'%s','out':'y'}",
        node->outputs[INFO].bound ? "false" : "failed", failed_value(type), type->name);
}

static gpuops_status infer_scatter(gpuops_node *node)
{
    const char *combine = node->services->text(node, "combine"), *formula;
    struct indexing indexing;
    GPUOPS_TRY(start_indexing(node, INTO, &indexing));
    const int64_t x_count = batch_length(&indexing.batch, &node->inputs[X].shape);
    if (x_count != 1 && indexing.count != 1 && x_count != indexing.count)
        return node->services->fail(node,
                                    "x has %" PRId64
                                    " elements along the axis, and \"index\" has %" PRId64
                                    "; give each element an index",
                                    x_count, indexing.count);
    indexing.count = indexing.count == 1 ? x_count : indexing.count;
    node->inputs[X].shape = batch_shape(&indexing.batch, indexing.count);
    GPUOPS_TRY(choose_scatter_type(node, combine));
    GPUOPS_TRY(find_formula(node, combine, &formula));
    GPUOPS_TRY(check_indices(&indexing, &node->inputs[INDEX]));
    if (strcmp(combine, "replace") == 0)
        return apply_updates(&indexing, "x", formula);
    GPUOPS_TRY(combine_updates(&indexing));
    return apply_updates(&indexing, "updates", formula);
}

static gpuops_status infer_searchsorted(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    gpuops_port *sorted = &node->inputs[0], *x = &node->inputs[1];
    if (sorted->shape.rank == 0)
        return services->fail(node, "\"sorted\" is a scalar; reshape it to [1]");
    struct batch batch;
    GPUOPS_TRY(batch_of_inputs(node, &batch));
    GPUOPS_TRY(services->common_dtype(node, 0, 2, GPUOPS_KIND_BOOL, &x->dtype));
    sorted->dtype = x->dtype;
    GPUOPS_TRY(services->expand(
        node, "{'op':'look_up','inherit':true,'in':{'table':'sorted','x':'x'},'out':'y'}"));
    batch_set_counts(&batch, node->outputs);
    return x->shape.rank == 0 ? expand_reshape(node, "y", node->outputs->shape, "y") : GPUOPS_OK;
}

const gpuops_op gather_op = {
    .size = sizeof gather_op,
    .name = "gather",
    .version = 1,
    .input_count = 2,
    .output_count = 2,
    .infer = infer_gather,
};

const gpuops_op scatter_op = {
    .size = sizeof scatter_op,
    .name = "scatter",
    .version = 1,
    .input_count = 3,
    .output_count = 2,
    .infer = infer_scatter,
};

const gpuops_op searchsorted_op = {
    .size = sizeof searchsorted_op,
    .name = "searchsorted",
    .version = 1,
    .input_count = 2,
    .output_count = 1,
    .infer = infer_searchsorted,
};
