/* Reads the nodes of all the transforms. One with several axes, or another length than its input
 * has, becomes a subgraph of nodes that each transform one axis as it is. */
#include "ops/transform/transform.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MAX_LENGTH ((int64_t)1 << 31)

struct request {
    enum transform_kind kind;
    bool inverse;
    int count;
    int32_t axes[GPUOPS_MAX_RANK];
    int64_t lengths[GPUOPS_MAX_RANK]; /* Of the signal. */
};

/* Only the last of the axes of a real transform is real. */
static bool is_real_axis(const struct request *request, int position)
{
    return request->kind == TRANSFORM_REAL && position == request->count - 1;
}

static int64_t input_length(const struct request *request, int position)
{
    const int64_t length = request->lengths[position];
    return is_real_axis(request, position) && request->inverse ? length / 2 + 1 : length;
}

static gpuops_status read_axes(gpuops_node *node, struct request *request)
{
    const gpuops_services *services = node->services;
    const bool several = services->given(node, "axes");
    if (several && services->given(node, "axis"))
        return services->fail(node, "give \"axis\" or \"axes\", not both");
    const gpuops_shape axes = services->integers(node, several ? "axes" : "axis", NULL);
    if (!axes.rank)
        return services->fail(node, "\"axes\" is empty; name at least one axis");
    for (request->count = 0; request->count < axes.rank; request->count++) {
        int32_t *axis = &request->axes[request->count];
        GPUOPS_TRY(services->resolve_axis(node, axes.extents[request->count],
                                          node->inputs->shape.rank, axis));
        for (int i = 0; i < request->count; i++)
            if (request->axes[i] == *axis)
                return services->fail(node, "\"axes\" names axis %d twice", *axis);
    }
    return GPUOPS_OK;
}

static gpuops_status read_lengths(gpuops_node *node, struct request *request)
{
    const gpuops_services *services = node->services;
    const gpuops_shape given = services->integers(node, "n", NULL);
    if (services->given(node, "n") && given.rank != request->count)
        return services->fail(node, "\"n\" has %d lengths for %d axes", given.rank, request->count);
    for (int i = 0; i < request->count; i++) {
        const int64_t extent = node->inputs->shape.extents[request->axes[i]];
        const bool bins = is_real_axis(request, i) && request->inverse;
        request->lengths[i] = given.rank ? given.extents[i] : bins ? 2 * (extent - 1) : extent;
        if (request->lengths[i] < 1 || request->lengths[i] > MAX_LENGTH)
            return services->fail(node,
                                  "the transform along axis %d has a length of %" PRId64
                                  "; it must be from 1 to 2^31%s",
                                  request->axes[i], request->lengths[i],
                                  given.rank ? "" : " (\"n\" sets it)");
    }
    return GPUOPS_OK;
}

/* Forward transforms start with the last axis and inverse ones end with it, so that the two meet
 * on the same axis and fuse there. */
static gpuops_status expand_axes(gpuops_node *node, const struct request *request)
{
    const gpuops_services *services = node->services;
    for (int step = 0; step < request->count; step++) {
        const int i = request->inverse ? step : request->count - 1 - step;
        const int64_t wanted = input_length(request, i);
        const int64_t missing = wanted - node->inputs->shape.extents[request->axes[i]];
        GPUOPS_TRY(
            services->expand(node, "{'op':'%s','in':'%s','out':'t','axis':%d,'%s':%" PRId64 "}",
                             missing > 0 ? "pad" : "slice", step ? "t" : "x", request->axes[i],
                             missing > 0 ? "after" : "stop", missing > 0 ? missing : wanted));
        const bool complex_axis = request->kind == TRANSFORM_REAL && !is_real_axis(request, i);
        GPUOPS_TRY(services->expand(
            node,
            "{'op':'%s','in':'t','out':'%s','inherit':true,'axes':null,'axis':%d,'n':%" PRId64 "}",
            !complex_axis      ? node->op
            : request->inverse ? "ifft"
                               : "fft",
            step + 1 < request->count ? "t" : "y", request->axes[i], request->lengths[i]));
    }
    return GPUOPS_OK;
}

static double scale_of(const gpuops_node *node, const struct request *request)
{
    const char *norm = node->services->text(node, "norm");
    double period = (double)request->lengths[0];
    if (request->kind == TRANSFORM_COSINE || request->kind == TRANSFORM_SINE) {
        if (node->services->integer(node, "type") == 1)
            period += request->kind == TRANSFORM_COSINE ? -1 : 1;
        period *= 2;
    }
    if (!strcmp(norm, "ortho"))
        return 1 / sqrt(period);
    return strcmp(norm, request->inverse ? "backward" : "forward") ? 1 : 1 / period;
}

static void describe_rows(gpuops_node *node, const struct transform *transform)
{
    gpuops_port *x = node->inputs, *y = node->outputs;
    const bool real = transform->kind == TRANSFORM_REAL;
    const gpuops_dtype part = transform->wide ? GPUOPS_F64 : GPUOPS_F32;
    x->dtype = real && !transform->inverse ? part : point_dtype(transform->wide);
    y->dtype = real && transform->inverse ? part : point_dtype(transform->wide);
    x->row_axis = y->row_axis = transform->axis;
    x->row_rank = y->row_rank = 1;
    y->shape = x->shape;
    y->shape.extents[y->row_axis] =
        real && !transform->inverse ? transform->length / 2 + 1 : transform->length;
}

static gpuops_status infer_one_axis(gpuops_node *node, const struct request *request)
{
    const gpuops_services *services = node->services;
    gpuops_dtype dtype;
    GPUOPS_TRY(services->common_dtype(node, 0, 1, GPUOPS_KIND_REAL, &dtype));
    struct transform *transform = node->state = services->allocate(node, sizeof *transform);
    *transform = (struct transform){
        request->kind,    request->inverse,    services->dtype_info(dtype)->real_type == GPUOPS_F64,
        request->axes[0], request->lengths[0], .scale = scale_of(node, request)};
    if (request->kind > TRANSFORM_REAL) {
        node->inputs->dtype = dtype;
        return expand_trigonometric(node, transform);
    }
    if (request->kind == TRANSFORM_COMPLEX)
        transform->twist = services->integer(node, "twist");
    describe_rows(node, transform);
    return GPUOPS_OK;
}

static gpuops_status infer_transform(gpuops_node *node)
{
    static const char *const forward_ops[] = {"fft", "rfft", "dct", "dst", "dht"}; /* By kind. */
    struct request request = {.inverse = node->op[0] == 'i'};
    while (strcmp(node->op + request.inverse, forward_ops[request.kind]) != 0)
        request.kind++;
    GPUOPS_TRY(read_axes(node, &request));
    GPUOPS_TRY(read_lengths(node, &request));
    if (request.count > 1 ||
        input_length(&request, 0) != node->inputs->shape.extents[request.axes[0]])
        return expand_axes(node, &request);
    return infer_one_axis(node, &request);
}

#define TRANSFORM_OP(op)                                     \
    const gpuops_op op##_op = {.size = sizeof(gpuops_op),    \
                               .name = #op,                  \
                               .version = 1,                 \
                               .input_count = 1,             \
                               .output_count = 1,            \
                               .infer = infer_transform,     \
                               .prepare = prepare_transform, \
                               .execute = execute_transform, \
                               .lower = lower_transform,     \
                               .tile = tile_transform,       \
                               .configure = configure_transform}

TRANSFORM_OP(fft);
TRANSFORM_OP(ifft);
TRANSFORM_OP(rfft);
TRANSFORM_OP(irfft);
TRANSFORM_OP(dct);
TRANSFORM_OP(idct);
TRANSFORM_OP(dst);
TRANSFORM_OP(idst);
TRANSFORM_OP(dht);
TRANSFORM_OP(idht);
