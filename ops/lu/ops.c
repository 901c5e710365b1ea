/* The ops that are only other ops: `lu`, `lup`, `lu_factor` and `solve`. */
#include "ops/lu/lu.h"

static gpuops_status factor(gpuops_node *node, const char *outputs)
{
    return node->services->expand(node, "{'op': 'lu_rows', 'in': 'a', 'out': {%s}}", outputs);
}

static gpuops_status infer_lu(gpuops_node *node)
{
    return factor(node, "'moved_l': 'l', 'u': 'u'");
}

static gpuops_status infer_lup(gpuops_node *node)
{
    return factor(node, "'l': 'l', 'u': 'u', 'p': 'p', 'perm': 'perm'");
}

static gpuops_status infer_lu_factor(gpuops_node *node)
{
    return factor(node, "'lu': 'lu', 'pivots': 'pivots', 'info': 'info'");
}

/* The matrices keep their own batch, so that one that broadcasts is factored once. */
static gpuops_status infer_solve(gpuops_node *node)
{
    GPUOPS_TRY(node->services->common_dtype(node, 0, 2, GPUOPS_KIND_REAL, &node->inputs[0].dtype));
    GPUOPS_TRY(node->services->expand(node, "{'op': 'lu_rows', 'in': 'a', 'for_solve': true, "
                                            "'out': {'lu': 'lu', 'pivots': 'pivots'}}"));
    return node->services->expand(
        node, "{'op': 'lu_solve', 'inherit': true, 'in': {'lu': 'lu', "
              "'pivots': 'pivots', 'b': 'b'}, 'out': {'x': 'x', 'info': 'info'}}");
}

const gpuops_op lu_op = {sizeof(gpuops_op), "lu", 1, 1, 2, .infer = infer_lu};
const gpuops_op lup_op = {sizeof(gpuops_op), "lup", 1, 1, 4, .infer = infer_lup};
const gpuops_op lu_factor_op = {sizeof(gpuops_op), "lu_factor", 1, 1, 3, .infer = infer_lu_factor};
const gpuops_op solve_op = {sizeof(gpuops_op), "solve", 1, 2, 2, .infer = infer_solve};
