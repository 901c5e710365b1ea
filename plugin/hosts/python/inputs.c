#include "plugin/hosts/python/inputs.h"

#include <stdlib.h>

enum { DLPACK_PINNED = 3, DLPACK_MANAGED = 13 };

/* What a binding points to. */
struct storage {
    Py_buffer buffer;
    int64_t shape[GPUOPS_MAX_RANK], strides[GPUOPS_MAX_RANK];
    union {
        bool truth;
        int64_t integer;
        double parts[2];
    } number;
};

static const gpuops_memory host = {GPUOPS_MEMORY_HOST, 0};

static bool check_rank(Py_ssize_t rank)
{
    if (rank > GPUOPS_MAX_RANK)
        PyErr_Format(PyExc_ValueError, "an array has %zd axes; gpuops takes at most %d", rank,
                     GPUOPS_MAX_RANK);
    return rank >= 0 && rank <= GPUOPS_MAX_RANK;
}

/* The capsule keeps its name, so it still owns the tensor. */
static bool read_capsule(PyObject *capsule, struct storage *storage, gpuops_tensor *tensor)
{
    const gpuops_tensor *exported = PyCapsule_GetPointer(capsule, "dltensor");
    if (!exported)
        return false;
    *tensor = *exported;
    if (tensor->device.type == DLPACK_MANAGED)
        tensor->device.type = GPUOPS_MEMORY_CUDA;
    if (tensor->device.type == DLPACK_PINNED || tensor->device.type == GPUOPS_MEMORY_HOST)
        tensor->device = host;
    if (!check_rank(tensor->ndim))
        return false;
    /* CuPy divides a negative stride as an unsigned number; in bytes it has its sign again. */
    const int64_t bytes = (tensor->dtype.bits + 7) / 8;
    for (int axis = 0; bytes && exported->strides && axis < tensor->ndim; axis++) {
        storage->strides[axis] = (int64_t)((uint64_t)exported->strides[axis] * bytes) / bytes;
        tensor->strides = storage->strides;
    }
    return true;
}

static bool read_buffer(PyObject *array, struct storage *storage, gpuops_tensor *tensor)
{
    Py_buffer *buffer = &storage->buffer;
    if (PyObject_GetBuffer(array, buffer, PyBUF_STRIDES) < 0 || !check_rank(buffer->ndim))
        return false;
    tensor->data = buffer->buf;
    tensor->device = host;
    tensor->ndim = buffer->ndim;
    tensor->strides = storage->strides;
    for (int axis = 0; axis < buffer->ndim; axis++) {
        storage->shape[axis] = buffer->shape[axis];
        storage->strides[axis] = buffer->strides[axis] / buffer->itemsize;
    }
    return true;
}

static bool read_shape(PyObject *shape, gpuops_tensor *tensor)
{
    const Py_ssize_t rank = PyTuple_Size(shape);
    if (!check_rank(rank))
        return false;
    tensor->ndim = (int32_t)rank;
    for (int axis = 0; axis < rank; axis++)
        tensor->shape[axis] = PyLong_AsLongLong(PyTuple_GetItem(shape, axis));
    return !PyErr_Occurred();
}

static bool read_typed(PyObject *value, gpuops_memory memory, struct storage *storage,
                       gpuops_tensor *tensor)
{
    PyObject *subject, *no_data = NULL;
    int type;
    if (!PyArg_ParseTuple(value, "Oi|O", &subject, &type, &no_data))
        return false;
    *tensor = (gpuops_tensor){
        .device = memory, .dtype = {type % 256, type / 256, 1}, .shape = storage->shape};
    return no_data ? read_shape(subject, tensor) : read_buffer(subject, storage, tensor);
}

static bool read_number(PyObject *value, struct storage *storage, gpuops_binding *binding)
{
    gpuops_element element = {GPUOPS_CODE_FLOAT, 64, 1};
    if (PyBool_Check(value)) {
        element = (gpuops_element){GPUOPS_CODE_BOOL, 8, 1};
        storage->number.truth = value == Py_True;
    } else if (PyLong_Check(value)) {
        element.code = GPUOPS_CODE_INT;
        storage->number.integer = PyLong_AsLongLong(value);
    } else if (PyComplex_Check(value)) {
        element = (gpuops_element){GPUOPS_CODE_COMPLEX, 128, 1};
        storage->number.parts[0] = PyComplex_RealAsDouble(value);
        storage->number.parts[1] = PyComplex_ImagAsDouble(value);
    } else {
        storage->number.parts[0] = PyFloat_AsDouble(value);
    }
    binding->tensor = (gpuops_tensor){.data = &storage->number, .device = host, .dtype = element};
    binding->flags = element.code == GPUOPS_CODE_BOOL ? 0 : GPUOPS_PORT_WEAK;
    return !PyErr_Occurred();
}

bool inputs_read(PyObject *values, gpuops_memory memory, struct inputs *inputs)
{
    *inputs = (struct inputs){0};
    const Py_ssize_t count = PyList_Size(values);
    if (count < 0)
        return false;
    inputs->bindings = calloc(count + 1, sizeof *inputs->bindings + sizeof *inputs->storages);
    if (!inputs->bindings)
        return PyErr_NoMemory();
    inputs->storages = (struct storage *)(inputs->bindings + count);
    inputs->count = count;
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *value = PyList_GetItem(values, i);
        gpuops_binding *binding = &inputs->bindings[i];
        struct storage *storage = &inputs->storages[i];
        if (!(PyCapsule_CheckExact(value) ? read_capsule(value, storage, &binding->tensor)
              : PyTuple_Check(value)      ? read_typed(value, memory, storage, &binding->tensor)
                                          : read_number(value, storage, binding)))
            return false;
    }
    return true;
}

void inputs_release(struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        PyBuffer_Release(&inputs->storages[i].buffer);
    free(inputs->bindings);
}

PyObject *layout_of(const gpuops_tensor *tensor)
{
    PyObject *shape = PyTuple_New(tensor->ndim);
    for (int axis = 0; shape && axis < tensor->ndim; axis++) {
        PyObject *extent = PyLong_FromLongLong(tensor->shape[axis]);
        if (!extent || PyTuple_SetItem(shape, axis, extent) < 0)
            Py_CLEAR(shape);
    }
    return Py_BuildValue("Ni", shape, tensor->dtype.code + 256 * tensor->dtype.bits);
}
