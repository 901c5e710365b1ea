/* Matrix products by cuBLAS, which is opened for the first runner that needs one. */
#include "plugin/backend/cuda_driver.h"
#include "plugin/base/arena.h"

#include <cublas_v2.h>
#include <stdlib.h>

/* What cuBLAS asks for on Hopper. With memory of its own it allocates nothing in a run. */
enum { WORKSPACE_BYTES = 32 << 20 };

#define BLAS_FUNCTIONS(X)    \
    X(cublasCreate_v2)       \
    X(cublasDestroy_v2)      \
    X(cublasSetStream_v2)    \
    X(cublasSetWorkspace_v2) \
    X(cublasGetStatusString) \
    X(cublasGemmStridedBatchedEx_64)

struct blas {
#define DECLARE(name) __typeof__(name) *(name);
    BLAS_FUNCTIONS(DECLARE)
#undef DECLARE
    cublasHandle_t handle;
    void *workspace;
};

#define SYMBOL(name) {#name, offsetof(struct blas, name)},
static const struct symbol symbols[] = {BLAS_FUNCTIONS(SYMBOL)};

static gpuops_status check(const struct blas *blas, cublasStatus_t result, struct error *error)
{
    if (result == CUBLAS_STATUS_SUCCESS)
        return GPUOPS_OK;
    return FAIL(error,
                result == CUBLAS_STATUS_ALLOC_FAILED ? GPUOPS_OUT_OF_MEMORY : GPUOPS_DEVICE_FAILED,
                NULL, "cuBLAS failed: %s", blas->cublasGetStatusString(result));
}

gpuops_status cuda_blas_open(struct queue *queue, struct error *error)
{
    struct device *device = queue->device;
    struct blas *blas = queue->blas = calloc(1, sizeof *blas);
    if (!blas)
        return OUT_OF_HOST_MEMORY(error);
    const int newest =
        device->target.architecture < 75 ? OLDEST_CUDA : driver_of(device)->major_version;
    TRY(toolkit_load("cuBLAS", "libcublas", newest, symbols, COUNT_OF(symbols), blas, error));
    TRY(device->backend->allocate(device, WORKSPACE_BYTES, &blas->workspace, error));
    TRY(check(blas, blas->cublasCreate_v2(&blas->handle), error));
    TRY(check(blas, blas->cublasSetStream_v2(blas->handle, queue->handle), error));
    return check(blas, blas->cublasSetWorkspace_v2(blas->handle, blas->workspace, WORKSPACE_BYTES),
                 error);
}

void cuda_blas_close(struct queue *queue)
{
    struct blas *blas = queue->blas;
    if (blas->handle)
        blas->cublasDestroy_v2(blas->handle);
    if (blas->workspace)
        queue->device->backend->release(queue->device, blas->workspace);
    free(blas);
    queue->blas = NULL;
}

static void *pointer_to(struct address address)
{
    return (char *)address.buffer + address.offset;
}

/* cuBLAS is column-major, so it is asked for the transpose: b' a'. */
gpuops_status cuda_blas_gemm(const struct queue *queue, const gpuops_gemm *gemm,
                             const struct address matrices[3], struct error *error)
{
    const struct blas *blas = queue->blas;
    const gpuops_dtype dtype = gemm->c.data.dtype;
    const bool wide = dtype == GPUOPS_F64 || dtype == GPUOPS_C128;
    const bool real = dtype == GPUOPS_F32 || dtype == GPUOPS_F64;
    const cudaDataType type =
        wide ? (real ? CUDA_R_64F : CUDA_C_64F) : (real ? CUDA_R_32F : CUDA_C_32F);
    _Alignas(16) const double doubles[] = {gemm->alpha, 0, gemm->beta, 0};
    _Alignas(16) const float floats[] = {(float)gemm->alpha, 0, (float)gemm->beta, 0};
    const void *alpha = wide ? (const void *)doubles : floats;
    const void *beta = wide ? (const void *)(doubles + 2) : floats + 2;
    const gpuops_matrix *a = &gemm->a, *b = &gemm->b, *c = &gemm->c;
    const cublasStatus_t result = blas->cublasGemmStridedBatchedEx_64(
        blas->handle, b->transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
        a->transposed ? CUBLAS_OP_T : CUBLAS_OP_N, gemm->columns, gemm->rows, gemm->depth, alpha,
        pointer_to(matrices[1]), type, b->pitch, b->batch_stride, pointer_to(matrices[0]), type,
        a->pitch, a->batch_stride, beta, pointer_to(matrices[2]), type, c->pitch, c->batch_stride,
        gemm->batch, wide ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    return check(blas, result, error);
}
