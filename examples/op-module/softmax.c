/* An op module: softmax as a row op, with host code here and a device stage in softmax.cl. */
#include <gpuops_op.h>

#include <math.h>

enum { BEST_HELD = 8, MOST_HELD = 32 }; /* Elements of a row in one thread's registers. */

static gpuops_status infer(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    gpuops_port *x = &node->inputs[0], *y = &node->outputs[0];
    GPUOPS_TRY(services->common_dtype(node, 0, 1, GPUOPS_KIND_REAL, &x->dtype));
    GPUOPS_TRY(
        services->resolve_axis(node, services->integer(node, "axis"), x->shape.rank, &x->row_axis));
    x->row_rank = 1;
    y->dtype = x->dtype;
    y->shape = x->shape;
    y->row_axis = x->row_axis;
    y->row_rank = 1;
    return GPUOPS_OK;
}

/* ---- On the host: the `cpu` device, and in f64 the reference. ---- */

static double load(const void *values, bool is_f64, int64_t i)
{
    return is_f64 ? ((const double *)values)[i] : ((const float *)values)[i];
}

static void store(void *values, bool is_f64, int64_t i, double value)
{
    if (is_f64)
        ((double *)values)[i] = value;
    else
        ((float *)values)[i] = (float)value;
}

static void execute(const gpuops_node *node, gpuops_rows *rows)
{
    const bool is_f64 = node->inputs[0].dtype == GPUOPS_F64;
    const int64_t length = gpuops_row_length(&node->inputs[0]);
    const void *x = rows->inputs[0];
    for (int64_t row = 0; row < rows->count; row++) {
        const int64_t begin = row * length, end = begin + length;
        double greatest = -INFINITY;
        long double sum = 0;
        for (int64_t i = begin; i < end; i++)
            greatest = fmax(greatest, load(x, is_f64, i));
        for (int64_t i = begin; i < end; i++)
            sum += exp(load(x, is_f64, i) - greatest);
        for (int64_t i = begin; i < end; i++)
            store(rows->outputs[0], is_f64, i, exp(load(x, is_f64, i) - greatest) / (double)sum);
    }
}

/* ---- On a device. ---- */

static bool tile(const gpuops_node *node, gpuops_stage *stage)
{
    const int bytes = node->services->dtype_info(node->inputs[0].dtype)->bytes;
    const int64_t held = (gpuops_row_length(&node->inputs[0]) + stage->lanes - 1) / stage->lanes;
    if (held > MOST_HELD)
        return false;
    stage->source = "softmax.cl";
    stage->function = "softmax";
    stage->scratch_bytes = (int64_t)stage->lanes * bytes;
    stage->scratch_element_bytes = bytes;
    stage->registers = (int32_t)held * bytes / 4 + 16;
    stage->cost = 1 + 0.05 * fabs(log2(fmax((double)held, 1) / BEST_HELD));
    return true;
}

/* ---- The module. ---- */

__asm__(".pushsection .rodata\n"
        "softmax_source: .incbin \"softmax.cl\"\n"
        ".byte 0\n"
        ".popsection");
__attribute__((visibility("hidden"))) extern const char softmax_source[];

const gpuops_module *gpuops_get_module(void)
{
    static const gpuops_op softmax = {
        .size = sizeof softmax,
        .name = "softmax",
        .version = 1,
        .input_count = 1,
        .output_count = 1,
        .infer = infer,
        .execute = execute,
        .tile = tile,
    };
    static const gpuops_op *const ops[] = {&softmax};
    static const gpuops_source sources[] = {{"softmax.cl", softmax_source}};
    static const gpuops_module module = {
        .size = sizeof module,
        .abi_major = GPUOPS_OP_ABI_MAJOR,
        .abi_minor = GPUOPS_OP_ABI_MINOR,
        .op_count = 1,
        .ops = ops,
        .source_count = 1,
        .sources = sources,
    };
    return &module;
}
