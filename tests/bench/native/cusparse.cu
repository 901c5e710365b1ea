/* cuSPARSE's tridiagonal solvers in f32. Each is given its own layout outside the timing. */
#include "peer.cuh"

#include <cusparse.h>

namespace
{
/* Where row `row` of system `system` lies. */
struct Layout {
    unsigned system_stride, row_stride;

    __device__ unsigned at(unsigned system, unsigned row) const
    {
        return system * system_stride + row * row_stride;
    }
};

constexpr unsigned NO_ROW = ~0U;

__global__ void rearrange(float *to, Layout to_layout, const float *from, Layout from_layout,
                          unsigned length, unsigned count, unsigned zeroed_row)
{
    const unsigned system = thread_index() / length, row = thread_index() % length;
    if (thread_index() < count)
        to[to_layout.at(system, row)] = row == zeroed_row ? 0 : from[from_layout.at(system, row)];
}

/* Holds copies of the operands, since the solvers overwrite them and need the unused ends zero. */
struct Solver : Peer {
    Solver(const int64_t *arguments, bool interleaved, bool one_matrix)
        : length(arguments[0]), batch(arguments[1]), matrices(one_matrix ? 1 : batch),
          given(layout(arguments[2])), wanted(layout(interleaved)), lower(matrices * length),
          diagonal(matrices * length), upper(matrices * length), x(batch * length)
    {
        CHECK(cusparseCreate(&handle));
    }
    ~Solver() override
    {
        cusparseDestroy(handle);
    }

    Layout layout(bool interleaved) const
    {
        return interleaved ? Layout{1, batch} : Layout{length, 1};
    }
    void load(float *to, const void *from, unsigned systems, unsigned zeroed_row) const
    {
        rearrange<<<blocks_for(systems * length), THREADS>>>(to, wanted, (const float *)from, given,
                                                             length, systems * length, zeroed_row);
    }
    void reset(const Operands &operands) override
    {
        load(lower.data, operands.inputs[0], matrices, 0);
        load(diagonal.data, operands.inputs[1], matrices, NO_ROW);
        load(upper.data, operands.inputs[2], matrices, length - 1);
        load(x.data, operands.inputs[3], batch, NO_ROW);
    }
    void finish(const Operands &operands) override
    {
        rearrange<<<blocks_for(batch * length), THREADS>>>((float *)operands.output, given, x.data,
                                                           wanted, length, batch * length, NO_ROW);
    }

    unsigned length, batch, matrices;
    Layout given, wanted;
    DeviceArray<float> lower, diagonal, upper, x;
    DeviceArray<char> work;
    size_t work_bytes = 0;
    cusparseHandle_t handle = nullptr;
};

struct Strided : Solver {
    explicit Strided(const int64_t *arguments) : Solver(arguments, false, false)
    {
        CHECK(cusparseSgtsv2StridedBatch_bufferSizeExt(handle, length, lower.data, diagonal.data,
                                                       upper.data, x.data, batch, length,
                                                       &work_bytes));
        work.allocate(work_bytes);
    }
    void run(const Operands &) override
    {
        CHECK(cusparseSgtsv2StridedBatch(handle, length, lower.data, diagonal.data, upper.data,
                                         x.data, batch, length, work.data));
    }
};

struct Interleaved : Solver {
    enum Algorithm { THOMAS, PIVOTED_LU, QR };

    Interleaved(const int64_t *arguments, Algorithm algorithm)
        : Solver(arguments, true, false), algorithm(algorithm)
    {
        CHECK(cusparseSgtsvInterleavedBatch_bufferSizeExt(handle, algorithm, length, lower.data,
                                                          diagonal.data, upper.data, x.data, batch,
                                                          &work_bytes));
        work.allocate(work_bytes);
    }
    void run(const Operands &) override
    {
        CHECK(cusparseSgtsvInterleavedBatch(handle, algorithm, length, lower.data, diagonal.data,
                                            upper.data, x.data, batch, work.data));
    }
    Algorithm algorithm;
};

/* One matrix with `batch` right-hand sides. */
template <auto measure, auto solve> struct OneMatrix : Solver {
    explicit OneMatrix(const int64_t *arguments) : Solver(arguments, false, true)
    {
        CHECK(measure(handle, length, batch, lower.data, diagonal.data, upper.data, x.data, length,
                      &work_bytes));
        work.allocate(work_bytes);
    }
    void run(const Operands &) override
    {
        CHECK(solve(handle, length, batch, lower.data, diagonal.data, upper.data, x.data, length,
                    work.data));
    }
};
} // namespace

/* The arguments are the length, the batch, and whether the row's systems run down its columns. */
static Peer *make_peer(const std::string &kind, const int64_t *arguments)
{
    if (kind == "strided")
        return new Strided(arguments);
    if (kind == "thomas")
        return new Interleaved(arguments, Interleaved::THOMAS);
    if (kind == "lu")
        return new Interleaved(arguments, Interleaved::PIVOTED_LU);
    if (kind == "qr")
        return new Interleaved(arguments, Interleaved::QR);
    if (kind == "gtsv2")
        return new OneMatrix<cusparseSgtsv2_bufferSizeExt, cusparseSgtsv2>(arguments);
    if (kind == "nopivot")
        return new OneMatrix<cusparseSgtsv2_nopivot_bufferSizeExt, cusparseSgtsv2_nopivot>(
            arguments);
    throw std::invalid_argument("no cuSPARSE peer is called " + kind);
}
