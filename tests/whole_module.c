/* An outside module with one whole op: `mirror` gives y[i] = x[n - 1 - i] + 2 bias[i]. */
#include "gpuops_op.h"

enum { X, BIAS, THREADS = 64 };

static const char source[] =
    "STAGE void gather(GLOBAL f32 *to, GLOBAL f32 *from, i64 step, i64 n, SHARED u8 *shared)\n"
    "{\n"
    "    const i64 i = (i64)GROUP_NUMBER * GROUP_THREADS + GROUP_THREAD;\n"
    "    if (i < n)\n"
    "        to[i] = from[i * step];\n"
    "}\n"
    "STAGE void add(GLOBAL f32 *y, GLOBAL f32 *a, GLOBAL f32 *b, i64 n, SHARED u8 *shared)\n"
    "{\n"
    "    const i64 i = (i64)GROUP_NUMBER * GROUP_THREADS + GROUP_THREAD;\n"
    "    if (i < n)\n"
    "        y[i] = a[i] + FACTOR * b[i];\n"
    "}\n";

static gpuops_status infer(gpuops_node *node)
{
    node->inputs[X].row_rank = 1;
    node->inputs[BIAS] = node->outputs[0] = node->inputs[X];
    return GPUOPS_OK;
}

static void execute(const gpuops_node *node, gpuops_rows *rows)
{
    const float *x = rows->inputs[X], *bias = rows->inputs[BIAS];
    const int64_t n = node->inputs[X].shape.extents[0];
    for (int64_t i = 0; i < n; i++)
        ((float *)rows->outputs[0])[i] = x[n - 1 - i] + 2 * bias[i];
}

static gpuops_status lower(gpuops_node *node, const gpuops_target *target)
{
    (void)target;
    return node->services->define_whole(node, (uint32_t)node->services->tuning(node, "packed", 0));
}

static void launch(gpuops_node *node, gpuops_steps *steps, const char *function, gpuops_argument to,
                   gpuops_argument from, gpuops_argument third)
{
    const int64_t n = node->inputs[X].shape.extents[0];
    node->services->add_launch(
        steps, &(gpuops_launch){.size = sizeof(gpuops_launch),
                                .source = "mirror.cl",
                                .function = function,
                                .macros = "#define FACTOR 2\n",
                                .groups = (n + THREADS - 1) / THREADS,
                                .threads = THREADS,
                                GPUOPS_ARGUMENTS(to, from, third, gpuops_number(n))});
}

static gpuops_status list_steps(gpuops_node *node, gpuops_steps *steps)
{
    const gpuops_services *services = node->services;
    const gpuops_operand *x = &steps->inputs[X], *bias = &steps->inputs[BIAS];
    const int64_t n = node->inputs[X].shape.extents[0];
    const gpuops_argument packed_bias = services->take_state(steps, GPUOPS_F32, n);
    const gpuops_argument reversed = services->take_scratch(steps, GPUOPS_F32, n);

    const int32_t start = services->add_mark(steps);
    steps->queue = 1;
    services->add_wait(steps, services->tuning(node, "unstarted", 0) ? 0 : start);
    launch(node, steps, "gather", reversed, gpuops_advance(node, x->data, (n - 1) * x->strides[0]),
           gpuops_number(-x->strides[0]));
    const int32_t done = services->add_mark(steps);
    steps->queue = 0;

    steps->prepare = bias->constant;
    launch(node, steps, "gather", packed_bias, bias->data, gpuops_number(bias->strides[0]));
    steps->prepare = false;
    services->add_wait(steps, done);
    launch(node, steps, "add", steps->outputs[0].data, reversed, packed_bias);
    return GPUOPS_OK;
}

const gpuops_module *gpuops_get_module(void)
{
    static const gpuops_op op = {.size = sizeof op,
                                 .name = "mirror",
                                 .version = 1,
                                 .input_count = 2,
                                 .output_count = 1,
                                 .infer = infer,
                                 .execute = execute,
                                 .lower = lower,
                                 .list_steps = list_steps};
    static const gpuops_op *const ops[] = {&op};
    static const gpuops_source sources[] = {{"mirror.cl", source}};
    static const gpuops_module module = {
        sizeof module, GPUOPS_OP_ABI_MAJOR, GPUOPS_OP_ABI_MINOR, 1, ops, 1, sources};
    return &module;
}
