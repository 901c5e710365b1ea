/* VkFFT's transforms of contiguous rows in f32, in place, which is how it is fastest. */
#include "peer.cuh"

#define VKFFT_BACKEND 1
#include <vkFFT.h>

#include <map>
#include <memory>
#include <mutex>
#include <tuple>

namespace
{
/* VkFFT compiles for seconds and keeps nothing, so applications last as long as the process. */
class Application
{
  public:
    Application(const std::string &kind, int64_t length, int64_t batch, int64_t type)
        : bytes(length * batch * (kind == "fft" ? sizeof(float2) : sizeof(float)))
    {
        CHECK(cudaFree(nullptr));
        CHECK(cuCtxGetDevice(&device));
        VkFFTConfiguration configuration = {};
        configuration.FFTdim = 1;
        configuration.size[0] = length;
        configuration.numberBatches = batch;
        configuration.performDCT = kind == "dct" ? type : 0;
        configuration.performDST = kind == "dst" ? type : 0;
        configuration.makeForwardPlanOnly = 1;
        configuration.device = &device;
        configuration.bufferSize = &bytes;
        CHECK(initializeVkFFT(&application, configuration));
    }
    void run(void *data)
    {
        VkFFTLaunchParams launch = {};
        buffer = data;
        launch.buffer = &buffer;
        CHECK(VkFFTAppend(&application, -1, &launch));
    }

    pfUINT bytes;

  private:
    CUdevice device;
    void *buffer = nullptr;
    VkFFTApplication application = {};
};

struct InPlace : Peer {
    explicit InPlace(Application &application) : application(application)
    {
    }
    void reset(const Operands &operands) override
    {
        copy_on_device(operands.output, operands.inputs[0], application.bytes);
    }
    void run(const Operands &operands) override
    {
        application.run(operands.output);
    }
    Application &application;
};
} // namespace

/* The kind is fft, dct or dst. The arguments are the length, the batch and the type. */
static Peer *make_peer(const std::string &kind, const int64_t *arguments)
{
    using Key = std::tuple<std::string, int64_t, int64_t, int64_t>;
    static std::map<Key, std::unique_ptr<Application>> applications;
    static std::mutex mutex;
    std::unique_lock<std::mutex> lock(mutex);
    auto &application = applications[{kind, arguments[0], arguments[1], arguments[2]}];
    lock.unlock();
    if (!application)
        application = std::make_unique<Application>(kind, arguments[0], arguments[1], arguments[2]);
    return new InPlace(*application);
}
