/* CUB's sums and prefix sums in f32. */
#include "peer.cuh"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

namespace
{
/* Keys and offsets are computed, so that they cost no memory traffic. */
struct RowOf {
    unsigned length;
    __host__ __device__ unsigned operator()(unsigned element) const
    {
        return element / length;
    }
};

struct StartOf {
    int length;
    __host__ __device__ int operator()(int row) const
    {
        return row * length;
    }
};

/* `call(work, work_bytes, x, y)` follows CUB's convention: without `work` it only sets the size. */
template <typename Call> struct Algorithm : Peer {
    explicit Algorithm(Call call) : call(call)
    {
        CHECK(call(nullptr, work_bytes, nullptr, nullptr));
        work.allocate(work_bytes);
    }
    void run(const Operands &operands) override
    {
        CHECK(call(work.data, work_bytes, (float *)operands.inputs[0], (float *)operands.output));
    }
    Call call;
    DeviceArray<char> work;
    size_t work_bytes = 0;
};
} // namespace

/* The arguments are the length of a row and the number of rows. */
static Peer *make_peer(const std::string &kind, const int64_t *arguments)
{
    const int length = arguments[0], rows = arguments[1];
    const auto keys = thrust::make_transform_iterator(thrust::counting_iterator<unsigned>(0),
                                                      RowOf{static_cast<unsigned>(length)});
    const auto starts =
        thrust::make_transform_iterator(thrust::counting_iterator<int>(0), StartOf{length});
    if (kind == "scan" && rows == 1)
        return new Algorithm([=](void *work, size_t &bytes, float *x, float *y) {
            return cub::DeviceScan::InclusiveSum(work, bytes, x, y, length);
        });
    if (kind == "scan")
        return new Algorithm([=](void *work, size_t &bytes, float *x, float *y) {
            return cub::DeviceScan::InclusiveSumByKey(work, bytes, keys, x, y, length * rows);
        });
    if (kind == "reduce" && rows == 1)
        return new Algorithm([=](void *work, size_t &bytes, float *x, float *y) {
            return cub::DeviceReduce::Sum(work, bytes, x, y, length);
        });
    if (kind == "reduce")
        return new Algorithm([=](void *work, size_t &bytes, float *x, float *y) {
            return cub::DeviceSegmentedReduce::Sum(work, bytes, x, y, rows, starts, starts + 1);
        });
    throw std::invalid_argument("no CUB peer is called " + kind);
}
