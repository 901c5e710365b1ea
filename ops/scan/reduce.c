/* `reduce`, as a `reduce_rows` for each run of adjacent axes. The last run goes first, so that
 * elements combine in row-major order. */
#include "ops/scan/scan.h"

#include <stdio.h>
#include <string.h>

struct reduction {
    uint32_t axes; /* A bit for each that is still to reduce. */
    bool is_mean, finds_index;
    int passes;    /* Pass p reads "value<p - 1>" and "index<p - 1>". */
    int64_t count; /* How many elements each of those stands for. */
};

static gpuops_status read_axes(gpuops_node *node, uint32_t *axes)
{
    const gpuops_services *services = node->services;
    const bool has_list = services->given(node, "axes");
    if (has_list && services->given(node, "axis"))
        return services->fail(node, "both \"axis\" and \"axes\" are given; keep one");
    const gpuops_shape list = has_list ? services->integers(node, "axes", NULL)
                                       : (gpuops_shape){1, {services->integer(node, "axis")}};
    for (int32_t i = 0; i < list.rank; i++) {
        int32_t axis;
        GPUOPS_TRY(services->resolve_axis(node, list.extents[i], node->inputs->shape.rank, &axis));
        if (*axes >> axis & 1)
            return services->fail(node, "\"axes\" names axis %d twice; give it once", axis);
        *axes |= 1U << axis;
    }
    return GPUOPS_OK;
}

static void name_inputs(const struct reduction *reduction, char *text, size_t bytes)
{
    const int last = reduction->passes - 1;
    if (reduction->passes == 0)
        (void)snprintf(text, bytes, "'%s'", reduction->is_mean ? "terms" : "x");
    else if (reduction->finds_index)
        (void)snprintf(text, bytes, "{'x':'value%d','side':'index%d'}", last, last);
    else
        (void)snprintf(text, bytes, "'value%d'", last);
}

static void name_outputs(const struct reduction *reduction, char *text, size_t bytes)
{
    const int pass = reduction->passes;
    if (reduction->axes == 0 && reduction->finds_index)
        (void)snprintf(text, bytes, "{'y':'extreme','side_total':'y'}");
    else if (reduction->axes == 0)
        (void)snprintf(text, bytes, "'%s'", reduction->is_mean ? "sum" : "y");
    else if (reduction->finds_index)
        (void)snprintf(text, bytes, "{'y':'value%d','side_total':'index%d'}", pass, pass);
    else
        (void)snprintf(text, bytes, "'value%d'", pass);
}

static gpuops_status expand_pass(gpuops_node *node, struct reduction *reduction)
{
    const gpuops_shape *shape = &node->inputs->shape;
    int32_t end = shape->rank;
    while (reduction->axes != 0 && !(reduction->axes >> (end - 1) & 1))
        end--;
    int32_t begin = end;
    while (begin > 0 && reduction->axes >> (begin - 1) & 1)
        reduction->axes ^= 1U << --begin;

    char inputs[64];
    char outputs[64];
    name_inputs(reduction, inputs, sizeof inputs);
    name_outputs(reduction, outputs, sizeof outputs);
    const long long index_step = reduction->finds_index ? reduction->count : 1;
    reduction->passes++;
    reduction->count *= gpuops_extent_product(shape, begin, end);
    return node->services->expand(node,
                                  "{'op':'reduce_rows','inherit':true,%s'axis':%d,'axis_count':%d,"
                                  "'index_step':%lld,'in':%s,'out':%s}",
                                  reduction->is_mean ? "'combine':'add'," : "", begin, end - begin,
                                  index_step, inputs, outputs);
}

static gpuops_status infer_reduce(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    const char *combine = services->text(node, "combine");
    const enum operation operation = scan_find_operation(combine);
    struct reduction reduction = {
        .is_mean = strcmp(combine, "mean") == 0,
        .finds_index = operation == OPERATION_ARGMIN || operation == OPERATION_ARGMAX,
        .count = 1,
    };
    GPUOPS_TRY(read_axes(node, &reduction.axes));
    if ((reduction.is_mean || reduction.finds_index) && services->given(node, "identity"))
        return services->fail(node, "\"%s\" has no identity; leave \"identity\" out", combine);
    if (reduction.is_mean) {
        gpuops_dtype dtype;
        GPUOPS_TRY(services->common_dtype(node, 0, 1, GPUOPS_KIND_REAL, &dtype));
        GPUOPS_TRY(services->expand(node, "{'op':'map','expr':'x','dtype':'%s','out':'terms'}",
                                    services->dtype_info(dtype)->name));
    }
    do
        GPUOPS_TRY(expand_pass(node, &reduction));
    while (reduction.axes != 0);
    if (!reduction.is_mean)
        return GPUOPS_OK;
    return services->expand(node, "{'op':'map','expr':'sum / %lld','out':'y'}",
                            (long long)reduction.count);
}

const gpuops_op reduce_op = {
    .size = sizeof reduce_op,
    .name = "reduce",
    .version = 1,
    .input_count = 1,
    .output_count = 1,
    .infer = infer_reduce,
};
