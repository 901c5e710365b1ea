/* Event timing on the default stream with a cold L2, and the host's time in a run. */
#include "gpuops.h"
#include "support.cuh"

#include <chrono>

namespace
{
constexpr int MOST_LAPS = 64;
/* Several times any L2, and long enough to read that the host enqueues the timed work meanwhile. */
constexpr int64_t FLUSH_VECTORS = (int64_t{384} << 20) / sizeof(uint4);
constexpr int FLUSH_UNROLL = 4;

cudaEvent_t starts[MOST_LAPS], stops[MOST_LAPS];
uint4 *flush_zeros;

/* Reading leaves the L2 clean, so the timed kernel does not pay to write the flush back. */
__global__ void flush(uint4 *zeros)
{
    const uint4 *first = zeros + blockIdx.x * (THREADS * FLUSH_UNROLL) + threadIdx.x;
    unsigned bits = 0;
    for (int i = 0; i < FLUSH_UNROLL; i++) {
        const uint4 vector = first[i * THREADS];
        bits |= vector.x | vector.y | vector.z | vector.w;
    }
    if (bits != 0)
        zeros->x = 0;
}
} // namespace

extern "C" const char *timer_open()
{
    return guarded([] {
        CHECK(cudaMalloc(&flush_zeros, FLUSH_VECTORS * sizeof(uint4)));
        CHECK(cudaMemset(flush_zeros, 0, FLUSH_VECTORS * sizeof(uint4)));
        for (int lap = 0; lap < MOST_LAPS; lap++) {
            CHECK(cudaEventCreate(&starts[lap]));
            CHECK(cudaEventCreate(&stops[lap]));
        }
    });
}

extern "C" const char *timer_start(int64_t lap)
{
    return guarded([&] {
        if (lap >= MOST_LAPS)
            throw std::out_of_range("too many laps");
        flush<<<blocks_for(FLUSH_VECTORS, THREADS * FLUSH_UNROLL), THREADS>>>(flush_zeros);
        CHECK(cudaEventRecord(starts[lap]));
    });
}

extern "C" const char *timer_stop(int64_t lap)
{
    return guarded([&] { CHECK(cudaEventRecord(stops[lap])); });
}

extern "C" const char *timer_read(int64_t laps, float *milliseconds)
{
    return guarded([&] {
        CHECK(cudaDeviceSynchronize());
        for (int lap = 0; lap < laps; lap++)
            CHECK(cudaEventElapsedTime(&milliseconds[lap], starts[lap], stops[lap]));
    });
}

extern "C" const char *timer_synchronize()
{
    return guarded([] { CHECK(cudaDeviceSynchronize()); });
}

extern "C" const char *timer_allocate_pinned(int64_t bytes, void **host)
{
    return guarded([&] { CHECK(cudaMallocHost(host, bytes)); });
}

/* All bits set is a NaN in every floating type. */
extern "C" const char *timer_poison(void *device, int64_t bytes)
{
    return guarded([&] { CHECK(cudaMemset(device, 0xff, bytes)); });
}

/* The mean time that a C host spends in `runner_run`. `runs` must fit in the driver's queue. */
extern "C" const char *timer_host(const gpuops_api *api, gpuops_runner *runner,
                                  const gpuops_tensor *inputs, const gpuops_tensor *outputs,
                                  int64_t runs, double *microseconds)
{
    return guarded([&] {
        CHECK(cudaDeviceSynchronize());
        const auto start = std::chrono::steady_clock::now();
        for (int64_t run = 0; run < runs; run++) {
            if (gpuops_error *error = api->runner_run(runner, inputs, outputs)) {
                const std::runtime_error failure(error->message);
                api->error_release(error);
                throw failure;
            }
        }
        const auto elapsed = std::chrono::steady_clock::now() - start;
        *microseconds = std::chrono::duration<double, std::micro>(elapsed).count() / runs;
    });
}
