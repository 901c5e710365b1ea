/* From Python objects to the inputs of a call. */
#ifndef GPUOPS_HOSTS_PYTHON_INPUTS_H
#define GPUOPS_HOSTS_PYTHON_INPUTS_H

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include "plugin/hosts/common/dispatch.h"

struct inputs {
    size_t count;
    gpuops_binding *bindings;
    struct storage *storages;
};

/* `values` is a list, which must last as long as the result, of:
 *   a bool, or an int, float or complex, which is weak;
 *   a DLPack capsule;
 *   (array, type): host memory through the buffer protocol;
 *   (shape, type, None): a tensor without data, in `memory`.
 * A type is its DLPack code plus 256 times its bits. Release the result even after a failure, which
 * sets an exception. */
bool inputs_read(PyObject *values, gpuops_memory memory, struct inputs *inputs);
void inputs_release(struct inputs *inputs);

/* (shape, type) */
PyObject *layout_of(const gpuops_tensor *tensor);

#endif
