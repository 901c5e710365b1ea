/* From a node's parameters to the way in which its items combine. */
#include "ops/scan/scan.h"

#include <string.h>

/* Casts saturate, so an infinity is also the extreme of each integer type. */
static const struct operation_texts {
    const char *name;
    const char *combine, *identity;
    const char *bool_combine, *bool_identity;
} operations[] = {
    [OPERATION_ADD] = {"add", "a + b", "0", NULL, NULL},
    [OPERATION_MUL] = {"mul", "a * b", "1", "a && b", "1"},
    [OPERATION_MIN] = {"min", "min(a, b)", "inf", "a && b", "1"},
    [OPERATION_MAX] = {"max", "max(a, b)", "-inf", "a || b", "0"},
    [OPERATION_ARGMIN] = {"argmin", "a", "inf", "a", "1"},
    [OPERATION_ARGMAX] = {"argmax", "a", "-inf", "a", "0"},
};

enum operation scan_find_operation(const char *name)
{
    enum operation operation = OPERATION_ADD;
    while (operation < OPERATION_EXPRESSION && strcmp(name, operations[operation].name) != 0)
        operation++;
    return operation;
}

static gpuops_status compile_affine(gpuops_node *node, struct scan *scan, gpuops_dtype dtype)
{
    const gpuops_services *services = node->services;
    scan->pads_with_identity = true;
    GPUOPS_TRY(services->compile(node, "a * b", "a b", dtype, &scan->combine));
    GPUOPS_TRY(services->compile(node, "1", "", dtype, &scan->identity));
    return services->compile(node, "a * y + b", "a y b", dtype, &scan->step);
}

static gpuops_status compile_combine(gpuops_node *node, struct scan *scan, gpuops_dtype dtype)
{
    const gpuops_services *services = node->services;
    const char *combine = services->text(node, "combine");
    const char *identity = services->text(node, "identity");
    if (scan->operation != OPERATION_EXPRESSION) {
        const struct operation_texts *texts = &operations[scan->operation];
        const bool is_complex = scan->type->kind == GPUOPS_KIND_COMPLEX;
        if (is_complex && scan->operation >= OPERATION_MIN)
            return services->fail(node,
                                  "\"%s\" needs values that have an order, and %s has none; "
                                  "take abs or real first",
                                  combine, scan->type->name);
        combine = dtype == GPUOPS_BOOL ? texts->bool_combine : texts->combine;
        if (!identity || scan->side == SIDE_INDEX) {
            identity = dtype == GPUOPS_BOOL ? texts->bool_identity : texts->identity;
            /* A complex infinity times 1 has a NaN in it. */
            scan->pads_with_identity = !is_complex || scan->operation == OPERATION_ADD;
        }
        scan->commutes = scan->side != SIDE_HEAD;
    }
    scan->identity_text = identity;
    GPUOPS_TRY(services->compile(node, combine, "a b", dtype, &scan->combine));
    return identity ? services->compile(node, identity, "", dtype, &scan->identity) : GPUOPS_OK;
}

static enum side side_of(enum operation operation, bool is_bound)
{
    if (operation == OPERATION_AFFINE)
        return SIDE_FACTOR;
    if (operation == OPERATION_ARGMIN || operation == OPERATION_ARGMAX)
        return SIDE_INDEX;
    return is_bound ? SIDE_HEAD : SIDE_NONE;
}

gpuops_status scan_read_operation(gpuops_node *node, bool reduces)
{
    const gpuops_services *services = node->services;
    struct scan *scan = node->state = services->allocate(node, sizeof *scan);
    const bool is_affine = services->integer(node, "affine");
    scan->operation =
        is_affine ? OPERATION_AFFINE : scan_find_operation(services->text(node, "combine"));
    scan->side = side_of(scan->operation, node->inputs[INPUT_SIDE].bound);
    scan->reduces = reduces;
    scan->reverse = services->integer(node, "reverse");
    scan->whole_length = services->integer(node, "whole_length");

    gpuops_dtype dtype = services->dtype_info(node->inputs[INPUT_X].dtype)->widened;
    if (is_affine)
        GPUOPS_TRY(services->common_dtype(node, 0, node->input_count, GPUOPS_KIND_INTEGER, &dtype));
    if (dtype == GPUOPS_BOOL && scan->operation == OPERATION_ADD)
        dtype = GPUOPS_I64;
    scan->type = services->dtype_info(dtype);
    for (int port = 0; port < node->input_count; port++)
        node->inputs[port].dtype = dtype;
    if (!is_affine)
        node->inputs[INPUT_SIDE].dtype = scan->side == SIDE_INDEX ? GPUOPS_I64 : GPUOPS_BOOL;
    return is_affine ? compile_affine(node, scan, dtype) : compile_combine(node, scan, dtype);
}
