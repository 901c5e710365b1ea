/* Errors and device memory for the benchmark's CUDA libraries. */
#pragma once

#include <cstdint>
#include <cuda_runtime.h>
#include <stdexcept>
#include <string>

/* Every CUDA library reports success as 0. */
#define CHECK(call) check_status(call, #call)

template <typename Status> void check_status(Status status, const std::string &call)
{
    if (status != 0)
        throw std::runtime_error(call.substr(0, call.find('(')) + ": status " +
                                 std::to_string(static_cast<int>(status)));
}

inline void check_status(cudaError_t status, const std::string &)
{
    if (status != cudaSuccess)
        throw std::runtime_error(cudaGetErrorString(status));
}

/* The body of an exported function: null on success, or a message valid until the next failure. */
template <typename Body> const char *guarded(Body body)
{
    thread_local std::string message;
    try {
        body();
        CHECK(cudaGetLastError());
        return nullptr;
    } catch (const std::exception &failure) {
        cudaGetLastError();
        message = failure.what();
        return message.c_str();
    }
}

template <typename T> class DeviceArray
{
  public:
    DeviceArray() = default;
    explicit DeviceArray(size_t count)
    {
        allocate(count);
    }
    DeviceArray(const DeviceArray &) = delete;
    ~DeviceArray()
    {
        cudaFree(data);
    }
    void allocate(size_t count)
    {
        CHECK(cudaMalloc(&data, count * sizeof(T)));
    }

    T *data = nullptr;
};

constexpr int THREADS = 256;

inline unsigned blocks_for(int64_t count, int64_t per_block = THREADS)
{
    return static_cast<unsigned>((count + per_block - 1) / per_block);
}

__device__ inline unsigned thread_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

inline void copy_on_device(void *to, const void *from, size_t bytes)
{
    CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice));
}
