/* cuSOLVER's LU of one matrix, and cuBLAS's of a batch. Each is given its matrices by columns,
 * outside the timing. */
#include "peer.cuh"

#include <cublas_v2.h>
#include <cusolverDn.h>

namespace
{
template <typename T>
__global__ void transpose(T *to, const T *from, unsigned rows, unsigned columns, unsigned count)
{
    const unsigned i = thread_index(), within = i % (rows * columns);
    if (i < count)
        to[i] = from[i - within + within % rows * columns + within / rows];
}

template <typename T>
__global__ void list_items(T **pointers, T *first, unsigned size, unsigned count)
{
    if (thread_index() < count)
        pointers[thread_index()] = first + thread_index() * size;
}

template <typename T> struct Factorisation : Peer {
    explicit Factorisation(const int64_t *arguments)
        : n(arguments[0]), batch(arguments[1]), count(batch * n * n), a(count), pivots(batch * n),
          info(batch)
    {
    }
    void reset(const Operands &operands) override
    {
        transpose<<<blocks_for(count), THREADS>>>(a.data, (const T *)operands.inputs[0], n, n,
                                                  count);
    }
    void finish(const Operands &operands) override
    {
        transpose<<<blocks_for(count), THREADS>>>((T *)operands.output, a.data, n, n, count);
    }

    unsigned n, batch, count;
    DeviceArray<T> a;
    DeviceArray<int> pivots, info;
};

template <typename T, auto measure, auto factor> struct OneMatrix : Factorisation<T> {
    explicit OneMatrix(const int64_t *arguments) : Factorisation<T>(arguments)
    {
        int values = 0;
        CHECK(cusolverDnCreate(&handle));
        CHECK(measure(handle, this->n, this->n, this->a.data, this->n, &values));
        work.allocate(values);
    }
    ~OneMatrix() override
    {
        cusolverDnDestroy(handle);
    }
    void run(const Operands &) override
    {
        CHECK(factor(handle, this->n, this->n, this->a.data, this->n, work.data, this->pivots.data,
                     this->info.data));
    }

    DeviceArray<T> work;
    cusolverDnHandle_t handle = nullptr;
};

struct Substitution : OneMatrix<float, cusolverDnSgetrf_bufferSize, cusolverDnSgetrf> {
    explicit Substitution(const int64_t *arguments)
        : OneMatrix(arguments), k(arguments[2]), x(n * k)
    {
    }
    void reset(const Operands &operands) override
    {
        if (!factored) {
            OneMatrix::reset(operands);
            OneMatrix::run(operands);
        }
        factored = true;
        transpose<<<blocks_for(n * k), THREADS>>>(x.data, (const float *)operands.inputs[1], n, k,
                                                  n * k);
    }
    void run(const Operands &) override
    {
        CHECK(cusolverDnSgetrs(handle, CUBLAS_OP_N, n, k, a.data, n, pivots.data, x.data, n,
                               info.data));
    }
    void finish(const Operands &operands) override
    {
        transpose<<<blocks_for(n * k), THREADS>>>((float *)operands.output, x.data, k, n, n * k);
    }

    unsigned k;
    bool factored = false;
    DeviceArray<float> x;
};

template <typename T, auto factor> struct Batched : Factorisation<T> {
    explicit Batched(const int64_t *arguments) : Factorisation<T>(arguments), matrices(this->batch)
    {
        CHECK(cublasCreate(&handle));
        list_items<<<blocks_for(this->batch), THREADS>>>(matrices.data, this->a.data,
                                                         this->n * this->n, this->batch);
    }
    ~Batched() override
    {
        cublasDestroy(handle);
    }
    void run(const Operands &) override
    {
        CHECK(factor(handle, this->n, matrices.data, this->n, this->pivots.data, this->info.data,
                     this->batch));
    }

    DeviceArray<T *> matrices;
    cublasHandle_t handle = nullptr;
};

struct BatchedSolve : Batched<float, cublasSgetrfBatched> {
    explicit BatchedSolve(const int64_t *arguments)
        : Batched(arguments), x(batch * n), vectors(batch)
    {
        list_items<<<blocks_for(batch), THREADS>>>(vectors.data, x.data, n, batch);
    }
    void reset(const Operands &operands) override
    {
        Batched::reset(operands);
        copy_on_device(x.data, operands.inputs[1], batch * n * sizeof(float));
    }
    void run(const Operands &operands) override
    {
        int refusal = 0;
        Batched::run(operands);
        CHECK(cublasSgetrsBatched(handle, CUBLAS_OP_N, n, 1, matrices.data, n, pivots.data,
                                  vectors.data, n, &refusal, batch));
    }
    void finish(const Operands &operands) override
    {
        copy_on_device(operands.output, x.data, batch * n * sizeof(float));
    }

    DeviceArray<float> x;
    DeviceArray<float *> vectors;
};
} // namespace

/* The arguments are the order, the batch and, to substitute, the right-hand sides. */
static Peer *make_peer(const std::string &kind, const int64_t *arguments)
{
    if (kind == "one f32")
        return new OneMatrix<float, cusolverDnSgetrf_bufferSize, cusolverDnSgetrf>(arguments);
    if (kind == "one f64")
        return new OneMatrix<double, cusolverDnDgetrf_bufferSize, cusolverDnDgetrf>(arguments);
    if (kind == "batch f32")
        return new Batched<float, cublasSgetrfBatched>(arguments);
    if (kind == "batch f64")
        return new Batched<double, cublasDgetrfBatched>(arguments);
    if (kind == "substitute")
        return new Substitution(arguments);
    if (kind == "solve")
        return new BatchedSolve(arguments);
    throw std::invalid_argument("no LU peer is called " + kind);
}
