/* CUB's sorts and compaction of f32 keys. */
#include "peer.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

namespace
{
struct IsPositive {
    __device__ bool operator()(float x) const
    {
        return x > 0;
    }
};

struct StartOf {
    int length;
    __host__ __device__ int operator()(int row) const
    {
        return row * length;
    }
};

/* `call` follows CUB's convention: without `work` it only sets the size. */
struct Algorithm : Peer {
    virtual cudaError_t call(void *work, const float *x, const float *values, float *y) = 0;
    Peer *with_work()
    {
        CHECK(call(nullptr, nullptr, nullptr, nullptr));
        work.allocate(work_bytes);
        return this;
    }
    void run(const Operands &operands) override
    {
        CHECK(call(work.data, (float *)operands.inputs[0], (float *)operands.inputs[1],
                   (float *)operands.output));
    }
    DeviceArray<char> work;
    size_t work_bytes = 0;
};

struct Sort : Algorithm {
    Sort(int length, int rows) : length(length), rows(rows)
    {
    }
    cudaError_t call(void *work, const float *x, const float *, float *y) override
    {
        if (rows == 1)
            return cub::DeviceRadixSort::SortKeys(work, work_bytes, x, y, length);
        const auto starts =
            thrust::make_transform_iterator(thrust::counting_iterator<int>(0), StartOf{length});
        return cub::DeviceSegmentedSort::StableSortKeys(work, work_bytes, x, y, length * rows, rows,
                                                        starts, starts + 1);
    }
    int length, rows;
};

/* The output is the values. */
struct SortPairs : Algorithm {
    explicit SortPairs(int length) : length(length), keys(length)
    {
    }
    cudaError_t call(void *work, const float *x, const float *values, float *y) override
    {
        return cub::DeviceRadixSort::SortPairs(work, work_bytes, x, keys.data, values, y, length);
    }
    int length;
    DeviceArray<float> keys;
};

/* It writes only what it keeps: the tail is filled outside the timing. */
struct Select : Algorithm {
    explicit Select(int length) : length(length), count(1)
    {
    }
    cudaError_t call(void *work, const float *x, const float *, float *y) override
    {
        return cub::DeviceSelect::If(work, work_bytes, x, y, count.data, length, IsPositive());
    }
    void finish(const Operands &operands) override
    {
        int kept;
        CHECK(cudaMemcpy(&kept, count.data, sizeof kept, cudaMemcpyDeviceToHost));
        CHECK(cudaMemset((float *)operands.output + kept, 0, (length - kept) * sizeof(float)));
    }
    int length;
    DeviceArray<int> count;
};
} // namespace

/* The arguments are the length of a row and the number of rows. */
static Peer *make_peer(const std::string &kind, const int64_t *arguments)
{
    if (kind == "sort")
        return (new Sort(arguments[0], arguments[1]))->with_work();
    if (kind == "sort_pairs")
        return (new SortPairs(arguments[0]))->with_work();
    if (kind == "select")
        return (new Select(arguments[0]))->with_work();
    throw std::invalid_argument("no CUB peer is called " + kind);
}
