/* The module gpuops._native. _native.pyi describes its functions. */
#include "plugin/hosts/python/inputs.h"

#include <stdio.h>
#include <string.h>

enum { DEVICE_NAME_BYTES = 24 };

static void release_keepsake(void *keepsake)
{
    const PyGILState_STATE state = PyGILState_Ensure();
    Py_DECREF((PyObject *)keepsake);
    PyGILState_Release(state);
}

static struct dispatcher dispatcher = DISPATCHER(.release_keepsake = release_keepsake);

#define WITHOUT_GIL(...)                                  \
    do {                                                  \
        PyThreadState *const saved = PyEval_SaveThread(); \
        __VA_ARGS__;                                      \
        PyEval_RestoreThread(saved);                      \
    } while (0)

static PyObject *raise_fault(const struct fault *fault)
{
    PyObject *errors = PyImport_ImportModule("gpuops._errors");
    if (errors)
        Py_XDECREF(
            PyObject_CallMethod(errors, "raise_status", "iy", (int)fault->status, fault->message));
    Py_XDECREF(errors);
    return NULL;
}

static bool read_span(PyObject *text, struct span *span)
{
    Py_ssize_t length = 0;
    span->text = text ? PyUnicode_AsUTF8AndSize(text, &length) : NULL;
    span->length = length;
    return span->text;
}

/* A converter for PyArg_ParseTuple, from (text, name, device). */
static int read_source(PyObject *source, void *result)
{
    struct call *call = result;
    return read_span(PyTuple_GetItem(source, 0), &call->graph) &&
           read_span(PyTuple_GetItem(source, 1), &call->name) &&
           read_span(PyTuple_GetItem(source, 2), &call->device);
}

/* What _types.py calls a Framework. */
enum { MAKER, ADDRESS_OF, CURRENT_STREAM };

/* A job's keepsake is a list: the stream's owner, then a function to make each output, and then one
 * for the workspace if the framework gives it. */
static PyObject *make_keepsake(const struct call *call, const struct job *job, PyObject *framework,
                               PyObject *stream)
{
    int64_t bytes = (int64_t)job->workspace_bytes;
    const gpuops_tensor workspace = {.ndim = 1, .dtype = {GPUOPS_CODE_UINT, 8, 1}, .shape = &bytes};
    const size_t outputs = job->signature->output_count;
    const int card = call->on_host ? -1 : job->outputs[0].device.id;
    PyObject *keepsake = Py_BuildValue("[O]", stream);
    for (size_t i = 0; keepsake && i < outputs + (bytes && !call->on_host); i++) {
        PyObject *make =
            PyObject_CallFunction(PyTuple_GetItem(framework, MAKER), "Ni",
                                  layout_of(i < outputs ? &job->outputs[i] : &workspace), card);
        if (!make || PyList_Append(keepsake, make) < 0)
            Py_CLEAR(keepsake);
        Py_XDECREF(make);
    }
    return keepsake;
}

static PyObject *make_array(const struct job *job, Py_ssize_t index, PyObject *framework,
                            void **data)
{
    PyObject *array = PyObject_CallNoArgs(PyList_GetItem(job->keepsake, 1 + index));
    PyObject *address =
        array ? PyObject_CallFunctionObjArgs(PyTuple_GetItem(framework, ADDRESS_OF), array, NULL)
              : NULL;
    if (address)
        *data = PyLong_AsVoidPtr(address);
    else
        Py_CLEAR(array);
    Py_XDECREF(address);
    return array;
}

/* The workspace goes back to the framework at once: only later work on the stream can reuse it. */
static PyObject *run_job(const struct call *call, struct job *job, PyObject *framework)
{
    const Py_ssize_t count = (Py_ssize_t)job->signature->output_count;
    PyObject *outputs = job->keepsake ? PyList_New(count) : NULL, *workspace = NULL;
    for (Py_ssize_t i = 0; outputs && i < count; i++) {
        PyObject *array = make_array(job, i, framework, &job->outputs[i].data);
        if (!array || PyList_SetItem(outputs, i, array) < 0)
            Py_CLEAR(outputs);
    }
    void *memory = NULL;
    if (outputs && PyList_Size(job->keepsake) > 1 + count &&
        !(workspace = make_array(job, count, framework, &memory)))
        Py_CLEAR(outputs);
    struct fault fault;
    bool ran = false;
    WITHOUT_GIL(ran = outputs && dispatch_run(&dispatcher, job, call, memory, &fault);
                dispatch_give_back(&dispatcher, job));
    Py_XDECREF(workspace);
    if (ran || !outputs)
        return outputs;
    Py_DECREF(outputs);
    return raise_fault(&fault);
}

/* Puts the call on the current stream of its CUDA inputs, if it has any. Returns the stream's
 * owner. */
static PyObject *place_call(struct call *call, PyObject *framework, char device[DEVICE_NAME_BYTES])
{
    const gpuops_binding *input = call->inputs, *end = input + call->input_count;
    while (input < end && input->tensor.device.type != GPUOPS_MEMORY_CUDA)
        input++;
    call->on_host = input == end;
    if (call->on_host)
        return Py_NewRef(Py_None);
    const int card = input->tensor.device.id;
    call->device = (struct span){device, snprintf(device, DEVICE_NAME_BYTES, "cuda:%d", card)};
    PyObject *stream = PyObject_CallFunction(PyTuple_GetItem(framework, CURRENT_STREAM), "i", card);
    if (!stream)
        return NULL;
    PyObject *handle =
        PyLong_Check(stream) ? Py_NewRef(stream) : PyObject_GetAttrString(stream, "ptr");
    if (handle)
        call->stream = PyLong_AsVoidPtr(handle);
    else
        Py_CLEAR(stream);
    Py_XDECREF(handle);
    return stream;
}

static PyObject *run(PyObject *module, PyObject *arguments)
{
    (void)module;
    struct call call = {0};
    PyObject *values, *framework, *stream = NULL, *outputs = NULL;
    unsigned long long owner, version;
    if (!PyArg_ParseTuple(arguments, "O&OO!(KK)", read_source, &call, &values, &PyTuple_Type,
                          &framework, &owner, &version))
        return NULL;
    call.framework = framework;
    call.owner = owner;
    call.constants_version = version;

    struct inputs inputs;
    char device[DEVICE_NAME_BYTES];
    if (inputs_read(values, (gpuops_memory){0}, &inputs)) {
        call.input_count = inputs.count;
        call.inputs = inputs.bindings;
        stream = place_call(&call, framework, device);
    }
    if (stream) {
        struct fault fault;
        struct job *job = NULL;
        WITHOUT_GIL(dispatch_take(&dispatcher, &call, &job, &fault));
        if (job && !job->keepsake)
            job->keepsake = make_keepsake(&call, job, framework, stream);
        outputs = job ? run_job(&call, job, framework) : raise_fault(&fault);
    }
    Py_XDECREF(stream);
    inputs_release(&inputs);
    return outputs;
}

/* Takes the library's text. */
static PyObject *text_or_fault(bool written, char *text, const struct fault *fault)
{
    if (!written || !text)
        return raise_fault(fault);
    PyObject *result = PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
    dispatcher.api->text_release(text);
    return result;
}

static PyObject *describe(PyObject *module, PyObject *arguments)
{
    (void)module;
    const char *device;
    int topic;
    if (!PyArg_ParseTuple(arguments, "si", &device, &topic))
        return NULL;
    gpuops_context *context;
    struct fault fault;
    char *text = NULL;
    bool written;
    WITHOUT_GIL(written =
                    dispatch_context(&dispatcher, (struct span){device, strlen(device)}, &context,
                                     &fault) &&
                    succeeded(&dispatcher, dispatcher.api->context_describe(context, topic, &text),
                              &fault));
    return text_or_fault(written, text, &fault);
}

/* A graph that is asked about, but not run. */
struct question {
    struct call call;
    struct inputs inputs;
    struct parsed parsed;
    gpuops_plan_options options;
    struct fault fault;
};

/* `values` is a list, or None for the inputs as they are declared. Sets an exception if it fails.
 */
static bool ask(struct question *question, PyObject *values, gpuops_memory memory)
{
    struct call *call = &question->call;
    struct fault *fault = &question->fault;
    if (values != Py_None && !inputs_read(values, memory, &question->inputs))
        return false;
    call->input_count = question->inputs.count;
    call->inputs = question->inputs.bindings;
    question->options.size = sizeof question->options;
    bool read;
    WITHOUT_GIL(read = dispatch_parse(&dispatcher, call, &question->parsed, fault));
    if (read &&
        (values == Py_None || parsed_options(&question->parsed, call, &question->options, fault)))
        return true;
    return raise_fault(fault);
}

static PyObject *answer(struct question *question, PyObject *result)
{
    parsed_release(&dispatcher, &question->parsed);
    inputs_release(&question->inputs);
    return result;
}

static PyObject *ports(PyObject *module, PyObject *source)
{
    (void)module;
    struct question question = {0};
    if (!read_source(source, &question.call) || !ask(&question, Py_None, (gpuops_memory){0}))
        return answer(&question, NULL);
    char *text = NULL;
    const bool written = succeeded(
        &dispatcher, dispatcher.api->graph_describe(question.parsed.graph, &text), &question.fault);
    return answer(&question, text_or_fault(written, text, &question.fault));
}

static PyObject *infer(PyObject *module, PyObject *arguments)
{
    (void)module;
    struct question question = {0};
    PyObject *values;
    if (!PyArg_ParseTuple(arguments, "O&O", read_source, &question.call, &values) ||
        !ask(&question, values, (gpuops_memory){GPUOPS_MEMORY_HOST, 0}))
        return answer(&question, NULL);
    gpuops_signature *signature;
    gpuops_error *error =
        dispatcher.api->graph_infer(question.parsed.graph, &question.options, &signature);
    if (!succeeded(&dispatcher, error, &question.fault))
        return answer(&question, raise_fault(&question.fault));
    PyObject *layouts = PyList_New((Py_ssize_t)signature->output_count);
    for (Py_ssize_t i = 0; layouts && i < (Py_ssize_t)signature->output_count; i++) {
        PyObject *layout = layout_of(&signature->outputs[i].tensor);
        if (!layout || PyList_SetItem(layouts, i, layout) < 0)
            Py_CLEAR(layouts);
    }
    dispatcher.api->signature_release(signature);
    return answer(&question, layouts);
}

static PyObject *explain(PyObject *module, PyObject *arguments)
{
    (void)module;
    struct question question = {0};
    PyObject *values;
    gpuops_memory memory;
    const char *target;
    int format;
    if (!PyArg_ParseTuple(arguments, "O&O(ii)zi", read_source, &question.call, &values,
                          &memory.type, &memory.id, &target, &format) ||
        !ask(&question, values, memory))
        return answer(&question, NULL);
    const gpuops_api *api = dispatcher.api;
    question.options.flags = GPUOPS_PLAN_NO_COMPILE;
    question.options.target = target;
    gpuops_plan *plan = NULL;
    gpuops_error *error;
    char *text = NULL;
    WITHOUT_GIL(error = api->plan_create(question.parsed.graph, &question.options, &plan);
                error = error ? error : api->plan_explain(plan, format, &text));
    const unsigned long long bytes = api->plan_workspace_bytes(plan);
    api->plan_release(plan);
    PyObject *explanation =
        text_or_fault(succeeded(&dispatcher, error, &question.fault), text, &question.fault);
    return answer(&question, Py_BuildValue("NK", explanation, bytes));
}

static PyObject *wait_for_runs(PyObject *module, PyObject *nothing)
{
    (void)module, (void)nothing;
    struct fault fault;
    bool passed;
    WITHOUT_GIL(passed = dispatch_wait(&dispatcher, &fault));
    return passed ? Py_NewRef(Py_None) : raise_fault(&fault);
}

static PyObject *trim(PyObject *module, PyObject *most)
{
    (void)module;
    size_t count = PyLong_AsSize_t(most);
    if (PyErr_Occurred())
        return NULL;
    WITHOUT_GIL(count = dispatch_trim(&dispatcher, count));
    return PyLong_FromSize_t(count);
}

static PyObject *forked(PyObject *module, PyObject *nothing)
{
    (void)module, (void)nothing;
    dispatch_forked(&dispatcher);
    return Py_NewRef(Py_None);
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    static PyMethodDef functions[] = {{"run", run, METH_VARARGS, NULL},
                                      {"describe", describe, METH_VARARGS, NULL},
                                      {"ports", ports, METH_O, NULL},
                                      {"infer", infer, METH_VARARGS, NULL},
                                      {"explain", explain, METH_VARARGS, NULL},
                                      {"wait", wait_for_runs, METH_NOARGS, NULL},
                                      {"trim", trim, METH_O, NULL},
                                      {"forked", forked, METH_NOARGS, NULL},
                                      {0}};
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "gpuops._native", .m_size = -1,
                                 .m_methods = functions};
    return PyModule_Create(&module);
}
