/* Builds OpenCL programs from source and from binaries. */
#include "plugin/backend/opencl_driver.h"

#include <stdio.h>
#include <stdlib.h>

/* Contraction is a pragma in the source. Fast math stops short of -cl-fast-relaxed-math, which
 * would let the compiler drop the tests for NaN by which stages find failures. Some compilers print
 * their warnings, hence -w. */
static void write_options(const struct opencl_device *opencl, const struct recipe *recipe,
                          char *options, size_t bytes)
{
    const char *arithmetic = recipe->fast_math         ? " -cl-denorms-are-zero"
                             : opencl->rounds_division ? " -cl-fp32-correctly-rounded-divide-sqrt"
                                                       : "";
    snprintf(options, bytes, "-cl-std=CL1.2 -w -DNVIDIA_GENERATION=%u%s", opencl->nvidia_generation,
             arithmetic);
}

static gpuops_status read_log(const struct opencl_device *opencl, cl_program program,
                              struct bytes *log, struct error *error)
{
    size_t count = 0;
    TRY_OPENCL(&opencl->loader, clGetProgramBuildInfo, program, opencl->id, CL_PROGRAM_BUILD_LOG, 0,
               NULL, &count);
    TRY(bytes_allocate(log, count, error));
    TRY_OPENCL(&opencl->loader, clGetProgramBuildInfo, program, opencl->id, CL_PROGRAM_BUILD_LOG,
               count, log->data, NULL);
    return GPUOPS_OK;
}

/* A host's context may have other devices, for which the program has not been built. */
static gpuops_status read_binary(const struct opencl_loader *loader, cl_program program,
                                 struct bytes *binary, struct error *error)
{
    size_t counts[MAX_DEVICES] = {0};
    char *binaries[MAX_DEVICES] = {0};
    TRY_OPENCL(loader, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES, sizeof counts, counts,
               NULL);
    int built = 0;
    while (built < MAX_DEVICES - 1 && !counts[built])
        built++;
    TRY(bytes_allocate(binary, counts[built], error));
    binaries[built] = binary->data;
    TRY_OPENCL(loader, clGetProgramInfo, program, CL_PROGRAM_BINARIES, sizeof binaries, binaries,
               NULL);
    return GPUOPS_OK;
}

static gpuops_status build(const struct opencl_device *opencl, cl_program program,
                           const struct recipe *recipe, struct bytes *binary, struct error *error)
{
    char options[128];
    write_options(opencl, recipe, options, sizeof options);
    const cl_int result =
        opencl->loader.clBuildProgram(program, 1, &opencl->id, options, NULL, NULL);
    if (result == CL_SUCCESS)
        return binary ? read_binary(&opencl->loader, program, binary, error) : GPUOPS_OK;
    struct bytes log = {0};
    read_log(opencl, program, &log, error);
    /* NVIDIA's driver reports what its assembler refuses as a bad binary. */
    const gpuops_status status = result == CL_BUILD_PROGRAM_FAILURE || result == CL_INVALID_BINARY
                                     ? compiler_failed("OpenCL", log.data, error)
                                     : opencl_check(result, "clBuildProgram", error);
    free(log.data);
    return status;
}

static gpuops_status build_or_release(struct device *device, void *program,
                                      const struct recipe *recipe, struct bytes *binary,
                                      struct error *error)
{
    const gpuops_status status = build(opencl_of(device), program, recipe, binary, error);
    if (status != GPUOPS_OK)
        opencl_unload(device, program);
    return status;
}

gpuops_status opencl_compile(struct device *device, const struct recipe *recipe, void **program,
                             struct bytes *binary, struct error *error)
{
    const char *source = recipe->source;
    TRY_OPENCL_CREATE(*program, loader_of(device), clCreateProgramWithSource,
                      opencl_of(device)->context, 1, &source, NULL);
    return build_or_release(device, *program, recipe, binary, error);
}

gpuops_status opencl_load(struct device *device, const struct recipe *recipe,
                          const struct bytes *binary, void **program, struct error *error)
{
    const struct opencl_device *opencl = opencl_of(device);
    const unsigned char *data = (const unsigned char *)binary->data;
    TRY_OPENCL_CREATE(*program, &opencl->loader, clCreateProgramWithBinary, opencl->context, 1,
                      &opencl->id, &binary->count, &data, NULL);
    return build_or_release(device, *program, recipe, NULL, error);
}

void opencl_unload(struct device *device, void *program)
{
    loader_of(device)->clReleaseProgram(program);
}

/* The binaries of NVIDIA's driver are PTX. */
gpuops_status opencl_write_ptx(struct device *device, const struct recipe *recipe,
                               struct bytes *ptx, struct error *error)
{
    if (!opencl_of(device)->is_nvidia)
        return REFUSE(error, NULL, "this device has no PTX; plan for a target such as sm_90");
    void *program;
    TRY(opencl_compile(device, recipe, &program, ptx, error));
    opencl_unload(device, program);
    return GPUOPS_OK;
}
