/* The operator gpuops::Graph for ONNX Runtime's CPU provider.
 *
 * Attributes: the strings `graph`, and optionally `name` and `device`. The node's inputs and
 * outputs are the graph's, in order. ONNX Runtime has no complex tensors, so an input that is
 * declared complex, and a complex output, are real ones with a last axis of 2. */
#include "plugin/hosts/common/dispatch.h"

#include <onnxruntime_c_api.h>
#include <stdlib.h>
#include <string.h>

/* The first version in which a kernel can report an error. */
enum { ORT_VERSION = 16 };

struct kernel {
    char *graph, *name, *device;
    size_t input_count, output_count;
    bool *is_complex; /* For each input. */
};

static const OrtApi *ort;
static OrtCustomOpDomain *domain;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* For those, and `kernel_count`. */
static size_t kernel_count;
static struct dispatcher dispatcher = DISPATCHER();

#define TRY(call)                          \
    do {                                   \
        OrtStatus *const failure = (call); \
        if (failure)                       \
            return failure;                \
    } while (0)

#define ELEMENT(name, code, bits) \
    [ONNX_TENSOR_ELEMENT_DATA_TYPE_##name] = {GPUOPS_CODE_##code, bits, 1}
static const gpuops_element elements[] = {
    ELEMENT(BOOL, BOOL, 8),       ELEMENT(INT8, INT, 8),     ELEMENT(INT16, INT, 16),
    ELEMENT(INT32, INT, 32),      ELEMENT(INT64, INT, 64),   ELEMENT(UINT8, UINT, 8),
    ELEMENT(UINT16, UINT, 16),    ELEMENT(UINT32, UINT, 32), ELEMENT(UINT64, UINT, 64),
    ELEMENT(FLOAT16, FLOAT, 16),  ELEMENT(FLOAT, FLOAT, 32), ELEMENT(DOUBLE, FLOAT, 64),
    ELEMENT(BFLOAT16, BFLOAT, 16)};

static OrtStatus *report(const struct fault *fault)
{
    return ort->CreateStatus(fault->status == GPUOPS_INVALID ? ORT_INVALID_ARGUMENT : ORT_FAIL,
                             fault->message);
}

#define REFUSE(...) (fail(&fault, GPUOPS_INVALID, __VA_ARGS__), report(&fault))
#define OUT_OF_MEMORY() ort->CreateStatus(ORT_FAIL, "out of host memory")

/* `absent` is NULL for an attribute that must be there. */
static OrtStatus *read_text(const OrtKernelInfo *info, const char *name, const char *absent,
                            char **text)
{
    size_t bytes = 0;
    OrtStatus *missing = ort->KernelInfoGetAttribute_string(info, name, NULL, &bytes);
    if (missing && !absent)
        return missing;
    ort->ReleaseStatus(missing);
    *text = missing ? strdup(absent) : calloc(bytes + 1, 1);
    if (!*text)
        return OUT_OF_MEMORY();
    return missing ? NULL : ort->KernelInfoGetAttribute_string(info, name, *text, &bytes);
}

static struct call call_of(const struct kernel *kernel)
{
    return (struct call){.graph = {kernel->graph, strlen(kernel->graph)},
                         .name = {kernel->name, strlen(kernel->name)},
                         .device = {kernel->device, strlen(kernel->device)},
                         .on_host = true,
                         .input_count = kernel->input_count};
}

static OrtStatus *match_ports(struct kernel *kernel, const cJSON *ports)
{
    struct fault fault;
    const cJSON *inputs = cJSON_GetObjectItemCaseSensitive(ports, "inputs"), *input;
    const size_t input_count = cJSON_GetArraySize(inputs);
    const size_t output_count =
        cJSON_GetArraySize(cJSON_GetObjectItemCaseSensitive(ports, "outputs"));
    if (input_count != kernel->input_count || output_count != kernel->output_count)
        return REFUSE("%s: the graph has %zu inputs and %zu outputs, and the node has %zu and %zu",
                      kernel->name, input_count, output_count, kernel->input_count,
                      kernel->output_count);
    bool *is_complex = kernel->is_complex = calloc(input_count + 1, sizeof(bool));
    if (!is_complex)
        return OUT_OF_MEMORY();
    cJSON_ArrayForEach (input, inputs) {
        const char *dtype = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(input, "dtype"));
        *is_complex++ = dtype && *dtype == 'c';
    }
    return NULL;
}

static OrtStatus *read_node(const OrtKernelInfo *info, struct kernel *kernel)
{
    TRY(read_text(info, "graph", NULL, &kernel->graph));
    TRY(read_text(info, "name", "graph", &kernel->name));
    TRY(read_text(info, "device", "", &kernel->device));
    TRY(ort->KernelInfo_GetInputCount(info, &kernel->input_count));
    TRY(ort->KernelInfo_GetOutputCount(info, &kernel->output_count));
    const struct call call = call_of(kernel);
    struct parsed parsed;
    struct fault fault;
    OrtStatus *status = dispatch_parse(&dispatcher, &call, &parsed, &fault)
                            ? match_ports(kernel, parsed.ports)
                            : report(&fault);
    parsed_release(&dispatcher, &parsed);
    return status;
}

/* The library may be unloaded after its last kernel, so that one takes the plans with it. */
static void destroy_kernel(void *argument)
{
    struct kernel *kernel = argument;
    free(kernel->graph);
    free(kernel->name);
    free(kernel->device);
    free(kernel->is_complex);
    free(kernel);
    pthread_mutex_lock(&lock);
    if (!--kernel_count)
        dispatch_close(&dispatcher);
    pthread_mutex_unlock(&lock);
}

static OrtStatus *create_kernel(const OrtCustomOp *op, const OrtApi *api, const OrtKernelInfo *info,
                                void **result)
{
    (void)op, (void)api;
    struct kernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel)
        return OUT_OF_MEMORY();
    pthread_mutex_lock(&lock);
    kernel_count++;
    pthread_mutex_unlock(&lock);
    OrtStatus *status = read_node(info, kernel);
    if (status)
        destroy_kernel(kernel);
    *result = status ? NULL : kernel;
    return status;
}

typedef int64_t extents[GPUOPS_MAX_RANK + 1];

/* `tensor` has room for a shape of `extents`. */
static OrtStatus *read_value(const OrtValue *value, gpuops_tensor *tensor)
{
    OrtTensorTypeAndShapeInfo *info;
    ONNXTensorElementDataType type = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
    size_t rank = 0;
    TRY(ort->GetTensorTypeAndShape(value, &info));
    OrtStatus *status = ort->GetTensorElementType(info, &type);
    if (!status && !(status = ort->GetDimensionsCount(info, &rank)))
        status = ort->GetDimensions(info, tensor->shape, sizeof(extents) / sizeof(int64_t));
    ort->ReleaseTensorTypeAndShapeInfo(info);
    TRY(status);
    struct fault fault;
    if (rank > GPUOPS_MAX_RANK + 1)
        return REFUSE("gpuops takes at most %d axes", GPUOPS_MAX_RANK);
    if ((size_t)type >= sizeof elements / sizeof *elements || !elements[type].bits)
        return REFUSE("gpuops has no type like ONNX's type %d", (int)type);
    tensor->ndim = (int32_t)rank;
    tensor->dtype = elements[type];
    tensor->device = (gpuops_memory){GPUOPS_MEMORY_HOST, 0};
    return ort->GetTensorMutableData((OrtValue *)value, &tensor->data);
}

static OrtStatus *read_input(const struct kernel *kernel, const OrtKernelContext *context,
                             size_t index, gpuops_tensor *tensor)
{
    struct fault fault;
    const OrtValue *value;
    TRY(ort->KernelContext_GetInput(context, index, &value));
    if (!value)
        return REFUSE("%s: input %zu is left out; a graph needs them all", kernel->name, index);
    TRY(read_value(value, tensor));
    if (!kernel->is_complex[index])
        return NULL;
    if (tensor->dtype.code != GPUOPS_CODE_FLOAT || !tensor->ndim ||
        tensor->shape[tensor->ndim - 1] != 2)
        return REFUSE("%s: input %zu is declared complex; give floats with a last axis of 2",
                      kernel->name, index);
    tensor->ndim--;
    tensor->dtype = (gpuops_element){GPUOPS_CODE_COMPLEX, 2 * tensor->dtype.bits, 1};
    return NULL;
}

static OrtStatus *make_output(const struct kernel *kernel, OrtKernelContext *context, size_t index,
                              gpuops_tensor *tensor)
{
    struct fault fault;
    const bool is_complex = tensor->dtype.code == GPUOPS_CODE_COMPLEX;
    const gpuops_element wanted = {is_complex ? GPUOPS_CODE_FLOAT : tensor->dtype.code,
                                   tensor->dtype.bits >> is_complex, 1};
    extents shape;
    for (int axis = 0; axis <= tensor->ndim; axis++)
        shape[axis] = axis < tensor->ndim ? tensor->shape[axis] : 2;
    OrtValue *value;
    TRY(ort->KernelContext_GetOutput(context, index, shape, tensor->ndim + is_complex, &value));
    if (!value)
        return REFUSE("%s: output %zu is left out; remove it from the graph", kernel->name, index);
    gpuops_tensor made = {.shape = shape};
    TRY(read_value(value, &made));
    if (memcmp(&made.dtype, &wanted, sizeof wanted) != 0)
        return REFUSE("%s: the model gives output %zu another type than the graph does",
                      kernel->name, index);
    tensor->data = made.data;
    return NULL;
}

static OrtStatus *run(const struct kernel *kernel, OrtKernelContext *context,
                      const struct call *call)
{
    struct fault fault;
    struct job *job;
    if (!dispatch_take(&dispatcher, call, &job, &fault))
        return report(&fault);
    OrtStatus *status = NULL;
    for (size_t i = 0; !status && i < kernel->output_count; i++)
        status = make_output(kernel, context, i, &job->outputs[i]);
    if (!status && !dispatch_run(&dispatcher, job, call, NULL, &fault))
        status = report(&fault);
    dispatch_give_back(&dispatcher, job);
    return status;
}

static OrtStatus *compute(void *argument, OrtKernelContext *context)
{
    const struct kernel *kernel = argument;
    struct call call = call_of(kernel);
    call.inputs = calloc(call.input_count + 1, sizeof *call.inputs);
    extents *shapes = calloc(call.input_count + 1, sizeof *shapes);
    OrtStatus *status = call.inputs && shapes ? NULL : OUT_OF_MEMORY();
    for (size_t i = 0; call.inputs && shapes && !status && i < call.input_count; i++) {
        call.inputs[i].tensor.shape = shapes[i];
        status = read_input(kernel, context, i, &call.inputs[i].tensor);
    }
    if (!status)
        status = run(kernel, context, &call);
    free(shapes);
    free(call.inputs);
    return status;
}

/* clang-format off */
#define ANSWER(type, name, value) static type name(const OrtCustomOp *op) { (void)op; return value; }
#define ANSWER_FOR_PORT(type, name, value) \
    static type name(const OrtCustomOp *op, size_t port) { (void)op, (void)port; return value; }

ANSWER(const char *, op_name, "Graph")
ANSWER(const char *, provider, NULL)
ANSWER(size_t, one_port, 1)
ANSWER(int, none, 0)
ANSWER(int, at_least_one, 1)
ANSWER_FOR_PORT(ONNXTensorElementDataType, any_type, ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED)
ANSWER_FOR_PORT(OrtCustomOpInputOutputCharacteristic, variadic, INPUT_OUTPUT_VARIADIC)
ANSWER_FOR_PORT(OrtMemType, usual_memory, OrtMemTypeDefault)
/* clang-format on */

static const OrtCustomOp graph_op = {.version = ORT_VERSION,
                                     .GetName = op_name,
                                     .GetExecutionProviderType = provider,
                                     .GetInputTypeCount = one_port,
                                     .GetOutputTypeCount = one_port,
                                     .GetInputType = any_type,
                                     .GetOutputType = any_type,
                                     .GetInputCharacteristic = variadic,
                                     .GetOutputCharacteristic = variadic,
                                     .GetInputMemoryType = usual_memory,
                                     .GetVariadicInputMinArity = none,
                                     .GetVariadicOutputMinArity = at_least_one,
                                     .GetVariadicInputHomogeneity = none,
                                     .GetVariadicOutputHomogeneity = none,
                                     .CreateKernelV2 = create_kernel,
                                     .KernelComputeV2 = compute,
                                     .KernelDestroy = destroy_kernel};

/* Every session uses the one domain, until the library is unloaded. */
static OrtStatus *add_domain(OrtSessionOptions *options, const OrtApi *api)
{
    if (!domain) {
        ort = api;
        TRY(ort->CreateCustomOpDomain("gpuops", &domain));
        TRY(ort->CustomOpDomain_Add(domain, &graph_op));
    }
    return ort->AddCustomOpDomain(options, domain);
}

__attribute__((destructor)) static void release_domain(void)
{
    if (domain)
        ort->ReleaseCustomOpDomain(domain);
}

__attribute__((visibility("default"))) OrtStatus *RegisterCustomOps(OrtSessionOptions *options,
                                                                    const OrtApiBase *base);

OrtStatus *RegisterCustomOps(OrtSessionOptions *options, const OrtApiBase *base)
{
    const OrtApi *api = base->GetApi(ORT_VERSION);
    if (!api)
        return base->GetApi(1)->CreateStatus(ORT_FAIL, "gpuops needs ONNX Runtime 1.16 or later");
    pthread_mutex_lock(&lock);
    OrtStatus *status = add_domain(options, api);
    pthread_mutex_unlock(&lock);
    return status;
}
