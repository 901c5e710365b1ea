/* An XLA FFI handler, for the CPU and CUDA platforms.
 *
 * Attributes: the strings `graph`, `name` and `device` (where host buffers are run), and `numbers`,
 * an i64 array with a `struct number` for each input that is a bare number.
 * Arguments: the other inputs, in order. Results: the outputs, then bytes for the workspace. */
#include "plugin/hosts/common/dispatch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xla/ffi/api/c_api.h>

#define EXPORT __attribute__((visibility("default")))

/* A host refuses a handler of a newer version than its own, so this is the oldest that will do. */
enum { FFI_MAJOR = 0, FFI_MINOR = 3 };
_Static_assert(XLA_FFI_API_MAJOR == FFI_MAJOR && XLA_FFI_API_MINOR >= FFI_MINOR,
               "needs the header of jaxlib 0.10 or later");

struct number {
    int64_t input, code, bits, value[2];
};

static struct dispatcher dispatcher = DISPATCHER();

static gpuops_element element_of(XLA_FFI_DataType type)
{
#define ELEMENT(name, code, bits) [XLA_FFI_DataType_##name] = { GPUOPS_CODE_##code, bits, 1 }
    static const gpuops_element elements[] = {
        ELEMENT(PRED, BOOL, 8),    ELEMENT(S8, INT, 8),       ELEMENT(S16, INT, 16),
        ELEMENT(S32, INT, 32),     ELEMENT(S64, INT, 64),     ELEMENT(U8, UINT, 8),
        ELEMENT(U16, UINT, 16),    ELEMENT(U32, UINT, 32),    ELEMENT(U64, UINT, 64),
        ELEMENT(F16, FLOAT, 16),   ELEMENT(F32, FLOAT, 32),   ELEMENT(F64, FLOAT, 64),
        ELEMENT(BF16, BFLOAT, 16), ELEMENT(C64, COMPLEX, 64), ELEMENT(C128, COMPLEX, 128)};
    return (size_t)type < sizeof elements / sizeof *elements ? elements[type] : (gpuops_element){0};
}

static gpuops_tensor tensor_of(const XLA_FFI_Buffer *buffer, gpuops_memory memory)
{
    return (gpuops_tensor){.data = buffer->data,
                           .device = memory,
                           .ndim = (int32_t)buffer->rank,
                           .dtype = element_of(buffer->dtype),
                           .shape = buffer->dims};
}

static const void *find_attribute(const XLA_FFI_CallFrame *frame, const char *name,
                                  XLA_FFI_AttrType type)
{
    const XLA_FFI_Attrs *all = &frame->attrs;
    for (int64_t i = 0; i < all->size; i++)
        if (all->types[i] == type && all->names[i]->len == strlen(name) &&
            !memcmp(all->names[i]->ptr, name, strlen(name)))
            return all->attrs[i];
    return NULL;
}

static struct span text_attribute(const XLA_FFI_CallFrame *frame, const char *name,
                                  const char *absent)
{
    const XLA_FFI_ByteSpan *span = find_attribute(frame, name, XLA_FFI_AttrType_STRING);
    return span && span->len ? (struct span){span->ptr, span->len}
                             : (struct span){absent, strlen(absent)};
}

/* The caller frees the inputs. */
static bool read_inputs(const XLA_FFI_CallFrame *frame, gpuops_memory memory, struct call *call,
                        struct fault *fault)
{
    const XLA_FFI_Array *array = find_attribute(frame, "numbers", XLA_FFI_AttrType_ARRAY);
    const bool given = array && array->dtype == XLA_FFI_DataType_S64;
    const struct number *numbers = given ? array->data : NULL;
    const size_t count = given ? array->size * sizeof(int64_t) / sizeof *numbers : 0;
    call->input_count = frame->args.size + count;
    call->inputs = calloc(call->input_count + 1, sizeof *call->inputs);
    if (!call->inputs)
        return fail(fault, GPUOPS_OUT_OF_MEMORY, "out of host memory");
    for (size_t i = 0, used = 0; i < call->input_count; i++) {
        gpuops_binding *input = &call->inputs[i];
        if (used < count && numbers[used].input == (int64_t)i) {
            const struct number *number = &numbers[used++];
            input->tensor = (gpuops_tensor){.data = (void *)number->value,
                                            .device = {GPUOPS_MEMORY_HOST, 0},
                                            .dtype = {number->code, number->bits, 1}};
            input->flags = number->code == GPUOPS_CODE_BOOL ? 0 : GPUOPS_PORT_WEAK;
        } else if ((int64_t)(i - used) < frame->args.size) {
            input->tensor = tensor_of(frame->args.args[i - used], memory);
        } else {
            return fail(fault, GPUOPS_INVALID, "\"numbers\" is not in the order of the inputs");
        }
    }
    return true;
}

/* NULL if the last result is too small to hold it. */
static void *workspace_of(const XLA_FFI_CallFrame *frame, const struct job *job)
{
    const XLA_FFI_Buffer *buffer = frame->rets.rets[frame->rets.size - 1];
    const uint64_t skipped = -(uintptr_t)buffer->data % DISPATCH_WORKSPACE_ALIGNMENT;
    const bool fits =
        job->workspace_bytes && buffer->rank == 1 &&
        (uint64_t)buffer->dims[0] >= job->workspace_bytes + DISPATCH_WORKSPACE_ALIGNMENT;
    return fits ? (char *)buffer->data + skipped : NULL;
}

static bool run(const XLA_FFI_CallFrame *frame, gpuops_memory memory, const struct call *call,
                struct fault *fault)
{
    struct job *job;
    if (!dispatch_take(&dispatcher, call, &job, fault))
        return false;
    const size_t count = job->signature->output_count;
    bool ran = (size_t)frame->rets.size == count + 1 ||
               fail(fault, GPUOPS_INVALID, "the call needs %zu results and a workspace", count);
    for (size_t i = 0; ran && i < count; i++)
        job->outputs[i] = tensor_of(frame->rets.rets[i], memory);
    ran = ran && dispatch_run(&dispatcher, job, call,
                              call->on_host ? NULL : workspace_of(frame, job), fault);
    dispatch_give_back(&dispatcher, job);
    return ran;
}

static XLA_FFI_Error *execute(const XLA_FFI_CallFrame *frame, gpuops_memory memory,
                              struct span device, void *stream)
{
    struct fault fault;
    struct call call = {.graph = text_attribute(frame, "graph", ""),
                        .name = text_attribute(frame, "name", "graph"),
                        .device = device,
                        .on_host = memory.type == GPUOPS_MEMORY_HOST,
                        .stream = stream,
                        .captures_share = true};
    const bool ran = read_inputs(frame, memory, &call, &fault) && run(frame, memory, &call, &fault);
    free(call.inputs);
    if (ran)
        return NULL;
    static const XLA_FFI_Error_Code codes[] = {
        [GPUOPS_NUMBERS_FAILED] = XLA_FFI_Error_Code_FAILED_PRECONDITION,
        [GPUOPS_INVALID] = XLA_FFI_Error_Code_INVALID_ARGUMENT,
        [GPUOPS_DEVICE_FAILED] = XLA_FFI_Error_Code_INTERNAL,
        [GPUOPS_OUT_OF_MEMORY] = XLA_FFI_Error_Code_RESOURCE_EXHAUSTED};
    XLA_FFI_Error_Create_Args error = {XLA_FFI_Error_Create_Args_STRUCT_SIZE, NULL, fault.message,
                                       codes[fault.status]};
    return frame->api->XLA_FFI_Error_Create(&error);
}

/* Before any run, a host calls the handler to ask what it is. */
static bool answered_query(const XLA_FFI_CallFrame *frame)
{
    if (!frame->extension_start || frame->extension_start->type != XLA_FFI_Extension_Metadata)
        return false;
    XLA_FFI_Metadata *metadata = ((XLA_FFI_Metadata_Extension *)frame->extension_start)->metadata;
    metadata->api_version =
        (XLA_FFI_Api_Version){XLA_FFI_Api_Version_STRUCT_SIZE, NULL, FFI_MAJOR, FFI_MINOR};
    metadata->traits = XLA_FFI_HANDLER_TRAITS_COMMAND_BUFFER_COMPATIBLE;
    return true;
}

EXPORT XLA_FFI_Handler gpuops_xla_host, gpuops_xla_cuda;

XLA_FFI_Error *gpuops_xla_host(XLA_FFI_CallFrame *frame)
{
    if (answered_query(frame))
        return NULL;
    return execute(frame, (gpuops_memory){GPUOPS_MEMORY_HOST, 0},
                   text_attribute(frame, "device", ""), NULL);
}

XLA_FFI_Error *gpuops_xla_cuda(XLA_FFI_CallFrame *frame)
{
    if (answered_query(frame))
        return NULL;
    XLA_FFI_Stream_Get_Args stream = {XLA_FFI_Stream_Get_Args_STRUCT_SIZE, NULL, frame->ctx, NULL};
    XLA_FFI_DeviceOrdinal_Get_Args card = {XLA_FFI_DeviceOrdinal_Get_Args_STRUCT_SIZE, NULL,
                                           frame->ctx, 0};
    XLA_FFI_Error *error = frame->api->XLA_FFI_Stream_Get(&stream);
    if (error || (error = frame->api->XLA_FFI_DeviceOrdinal_Get(&card)))
        return error;
    char device[24];
    const int length = snprintf(device, sizeof device, "cuda:%d", card.device_ordinal);
    return execute(frame, (gpuops_memory){GPUOPS_MEMORY_CUDA, card.device_ordinal},
                   (struct span){device, length}, stream.stream);
}

/* Waits for the runs on CUDA so far. If one has failed, returns its status and writes why. */
EXPORT gpuops_status gpuops_xla_wait(char *message, size_t bytes);
/* Drops the cached plans but `most`, and returns how many are left. */
EXPORT size_t gpuops_xla_trim(size_t most);

gpuops_status gpuops_xla_wait(char *message, size_t bytes)
{
    struct fault fault;
    if (!dispatch_wait(&dispatcher, &fault))
        snprintf(message, bytes, "%s", fault.message);
    return fault.status;
}

size_t gpuops_xla_trim(size_t most)
{
    return dispatch_trim(&dispatcher, most);
}
