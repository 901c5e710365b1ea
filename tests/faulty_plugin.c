/* The real library ($REAL_LIBRARY) with one fault ($FAULT) added, to show that `gpuops-sim test`
 * finds each kind. It is for f32 on `cpu`, and spares runs without guard bands: the simulator's own
 * casts and the reference. */
#include "gpuops.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static const gpuops_api *real;
static const char *fault;

static float *first_element(const gpuops_tensor *tensor)
{
    return (float *)((char *)tensor->data + tensor->byte_offset);
}

static gpuops_error *run_with_fault(gpuops_runner *runner, const gpuops_tensor *inputs,
                                    const gpuops_tensor *outputs)
{
    static _Thread_local unsigned runs;
    if (outputs->byte_offset == 0)
        return real->runner_run(runner, inputs, outputs);
    float *x = first_element(inputs), *y = first_element(outputs);
    const float poison = *y;
    gpuops_error *error = real->runner_run(runner, inputs, outputs);
    if (!error)
        error = real->runner_wait(runner);
    if (!strcmp(fault, "wrong"))
        *y += 0.01F;
    else if (!strcmp(fault, "guard"))
        y[-1] = 0;
    else if (!strcmp(fault, "input"))
        *x = 0;
    else if (!strcmp(fault, "unwritten"))
        *y = poison;
    else if (!strcmp(fault, "drift"))
        *(unsigned char *)y ^= runs++ & 1;
    return error;
}

__attribute__((visibility("default"))) const gpuops_api *gpuops_get_api(uint32_t major,
                                                                        uint32_t minor)
{
    static gpuops_api table;
    fault = getenv("FAULT");
    if (!fault || !strcmp(fault, "version"))
        return NULL;
    void *library = dlopen(getenv("REAL_LIBRARY"), RTLD_NOW);
    real = ((gpuops_get_api_function *)dlsym(library, "gpuops_get_api"))(major, minor);
    table = *real;
    table.runner_run = run_with_fault;
    return &table;
}
