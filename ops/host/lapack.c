#include "ops/host/lapack.h"

#include <dlfcn.h>
#include <stdio.h>

#define LAPACK_LIBRARY "libopenblas.so.0"

gpuops_status lapack_find(gpuops_node *node, gpuops_dtype dtype, const char *name, void **routine)
{
    /* OpenBLAS starts threads, so it stays loaded. */
    void *library = dlopen(LAPACK_LIBRARY, RTLD_NOW | RTLD_NODELETE);
    if (!library)
        return node->services->fail(node, "the cpu device needs OpenBLAS (%s); install it",
                                    dlerror());
    char symbol[16];
    snprintf(symbol, sizeof symbol, "%c%s_", "sdcz"[dtype - GPUOPS_F32], name);
    *routine = dlsym(library, symbol);
    dlclose(library);
    return *routine ? GPUOPS_OK
                    : node->services->fail(node,
                                           LAPACK_LIBRARY " lacks LAPACK; install a full OpenBLAS");
}
