/* The floor: a plain kernel that reads some equal arrays and writes another, of any size. */
#include "peer.cuh"

#include <algorithm>

namespace
{
/* One array, in vectors of 16 bytes. Each block takes `per_block` adjacent ones. */
struct Share {
    int64_t count;
    int per_block;

    __device__ int64_t start() const
    {
        return static_cast<int64_t>(blockIdx.x) * per_block;
    }
    __device__ int length() const
    {
        return static_cast<int>(min(count - start(), static_cast<int64_t>(per_block)));
    }
};

template <int ARRAYS, int UNROLL, bool STREAMING>
__global__ void move(Operands operands, Share read, Share written)
{
    uint4 mix = {};
#pragma unroll
    for (int i = 0; i < UNROLL * ARRAYS; i++) {
        const int slot = i / ARRAYS * blockDim.x + threadIdx.x;
        const uint4 *from = static_cast<uint4 *>(operands.inputs[i % ARRAYS]) + read.start() + slot;
        uint4 vector = {};
        if (slot < read.length())
            vector = STREAMING ? __ldcs(from) : *from;
        mix = {mix.x ^ vector.x, mix.y ^ vector.y, mix.z ^ vector.z, mix.w ^ vector.w};
    }
    uint4 *output = static_cast<uint4 *>(operands.output);
#pragma unroll
    for (int i = 0; i < UNROLL; i++) {
        const int slot = i * blockDim.x + threadIdx.x;
        if (slot < written.length() && STREAMING)
            __stcs(output + written.start() + slot, mix);
        else if (slot < written.length())
            output[written.start() + slot] = mix;
    }
    /* Keeps the loads of a thread that has nothing to store. */
    if ((mix.x ^ mix.y ^ mix.z ^ mix.w) == 0x9e3779b9)
        output->x = 0;
}

using Kernel = void (*)(Operands, Share, Share);

template <int ARRAYS, bool STREAMING> Kernel kernel_for(int64_t unroll)
{
    switch (unroll) {
    case 1:
        return move<ARRAYS, 1, STREAMING>;
    case 2:
        return move<ARRAYS, 2, STREAMING>;
    case 4:
        return move<ARRAYS, 4, STREAMING>;
    }
    throw std::invalid_argument("a floor is unrolled 1, 2 or 4 times");
}

template <bool STREAMING> Kernel kernel_for(int64_t arrays, int64_t unroll)
{
    switch (arrays) {
    case 1:
        return kernel_for<1, STREAMING>(unroll);
    case 2:
        return kernel_for<2, STREAMING>(unroll);
    case 4:
        return kernel_for<4, STREAMING>(unroll);
    }
    throw std::invalid_argument("a floor reads 1, 2 or 4 arrays");
}

struct Floor : Peer {
    Floor(Kernel kernel, int64_t read_bytes, int64_t written_bytes, int64_t unroll, int64_t threads)
        : kernel(kernel), threads(threads),
          blocks(blocks_for(std::max(read_bytes, written_bytes) / sizeof(uint4), threads * unroll)),
          read(share(read_bytes)), written(share(written_bytes))
    {
    }

    /* Blocks begin on whole lines. */
    Share share(int64_t bytes) const
    {
        constexpr int LINE = 128 / sizeof(uint4);
        const int64_t count = bytes / sizeof(uint4);
        return {count, static_cast<int>(blocks_for(count, int64_t{blocks} * LINE)) * LINE};
    }

    void run(const Operands &operands) override
    {
        kernel<<<blocks, threads>>>(operands, read, written);
    }

    Kernel kernel;
    unsigned threads, blocks;
    Share read, written;
};
} // namespace

/* "cached" or "streaming": arrays, bytes of each, bytes written, unroll, threads. */
static Peer *make_peer(const std::string &kind, const int64_t *arguments)
{
    const int64_t arrays = arguments[0], unroll = arguments[3];
    const Kernel kernel =
        kind == "streaming" ? kernel_for<true>(arrays, unroll) : kernel_for<false>(arrays, unroll);
    return new Floor(kernel, arguments[1], arguments[2], unroll, arguments[4]);
}
