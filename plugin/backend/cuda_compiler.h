/* NVRTC, which needs neither a card nor a driver. */
#ifndef GPUOPS_BACKEND_CUDA_COMPILER_H
#define GPUOPS_BACKEND_CUDA_COMPILER_H

#include "plugin/backend/backend.h"

#include <nvrtc.h>

#define NVRTC_FUNCTIONS(X)    \
    X(nvrtcVersion)           \
    X(nvrtcGetErrorString)    \
    X(nvrtcCreateProgram)     \
    X(nvrtcDestroyProgram)    \
    X(nvrtcCompileProgram)    \
    X(nvrtcGetProgramLogSize) \
    X(nvrtcGetProgramLog)     \
    X(nvrtcGetCUBINSize)      \
    X(nvrtcGetCUBIN)          \
    X(nvrtcGetPTXSize)        \
    X(nvrtcGetPTX)

enum { OLDEST_CUDA = 12, NEWEST_CUDA = 13 };

struct nvrtc {
#define DECLARE(name) __typeof__(name) *(name);
    NVRTC_FUNCTIONS(DECLARE)
#undef DECLARE
};

/* A real card begins with this too. */
struct nvrtc_device {
    struct device device;
    struct nvrtc nvrtc;
    bool has_own_cache;
};

/* These two take the newest version up to `newest_major`. `file` is like "libnvrtc". */
gpuops_status toolkit_load(const char *name, const char *file, int newest_major,
                           const struct symbol *wanted, size_t count, void *table,
                           struct error *error);
gpuops_status nvrtc_load(struct nvrtc *nvrtc, int newest_major, struct error *error);
/* Loads it and names the compiler of a device whose target is set. */
gpuops_status nvrtc_attach(struct nvrtc_device *device, int newest_major, struct error *error);
gpuops_status nvrtc_write_ptx(struct device *device, const struct recipe *recipe, struct bytes *ptx,
                              struct error *error);
/* A back end's `compile`: writes a cubin and gives it to the device's `load`. */
gpuops_status nvrtc_compile(struct device *device, const struct recipe *recipe, void **program,
                            struct bytes *binary, struct error *error);

#endif
