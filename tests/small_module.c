/* An outside module with one element op, `twice`. $SMALL_MODULE_FAULT spoils it. */
#include "gpuops_op.h"

#include <stdlib.h>
#include <string.h>

static gpuops_status infer_twice(gpuops_node *node)
{
    node->outputs[0].shape = node->inputs[0].shape;
    return node->services->define_element(node, "formula", GPUOPS_NO_DTYPE);
}

static bool has_fault(const char *fault)
{
    const char *wanted = getenv("SMALL_MODULE_FAULT");
    return wanted && !strcmp(wanted, fault);
}

const gpuops_module *gpuops_get_module(void)
{
    static gpuops_op op;
    static const gpuops_op *const ops[] = {&op};
    static gpuops_module module;
    op = (gpuops_op){.size = has_fault("size") ? 0 : sizeof op,
                     .name = "twice",
                     .version = 1,
                     .input_count = 1,
                     .output_count = 1,
                     .infer = has_fault("infer") ? NULL : infer_twice};
    module = (gpuops_module){.size = sizeof module,
                             .abi_major = GPUOPS_OP_ABI_MAJOR + has_fault("major"),
                             .abi_minor = GPUOPS_OP_ABI_MINOR + has_fault("minor"),
                             .op_count = 1,
                             .ops = ops};
    return has_fault("null") ? NULL : &module;
}
