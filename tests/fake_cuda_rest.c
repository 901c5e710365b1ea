/* The stand-in refuses every driver function of the library's that fake_cuda.c does not define. */
#include "plugin/backend/cuda_driver.h"

#define REFUSE_CALL(name, suffix)                       \
    __attribute__((weak, visibility("default")))        \
    CUresult refuse_##name(void) __asm__(#name suffix); \
    CUresult refuse_##name(void)                        \
    {                                                   \
        return CUDA_ERROR_NOT_SUPPORTED;                \
    }
DRIVER_FUNCTIONS(REFUSE_CALL)
