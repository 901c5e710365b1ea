/* cuFFT's transforms and filters. A lone inverse is scaled outside the timing. */
#include "peer.cuh"

#include <cufft.h>
#include <cufftXt.h>

namespace
{
/* `batch` transforms over `rank` axes, the last of `length`. Strided ones run down the columns. */
struct Problem {
    int64_t length, batch, rank, strided, wide;
    int lengths[3];

    int64_t points() const
    {
        int64_t points = 1;
        for (int axis = 0; axis < rank; axis++)
            points *= lengths[axis];
        return points;
    }
    int64_t bins() const
    {
        return length / 2 + 1;
    }
    int64_t complex_bytes() const
    {
        return wide ? sizeof(double2) : sizeof(float2);
    }
};

class Plan
{
  public:
    Plan(const Problem &problem, cufftType narrow, cufftType wide)
    {
        const int batch = problem.batch;
        int lengths[] = {problem.lengths[0], problem.lengths[1], problem.lengths[2]};
        int *embedding = problem.strided ? lengths : nullptr;
        const int stride = problem.strided ? batch : 1;
        const int distance = problem.strided ? 1 : problem.points();
        CHECK(cufftPlanMany(&handle, problem.rank, lengths, embedding, stride, distance, embedding,
                            stride, distance, problem.wide ? wide : narrow, batch));
    }
    Plan(const Plan &) = delete;
    ~Plan()
    {
        cufftDestroy(handle);
    }
    void execute(void *from, void *to, int direction) const
    {
        CHECK(cufftXtExec(handle, from, to, direction));
    }

  private:
    cufftHandle handle;
};

template <typename Complex> __global__ void zero_ends(Complex *spectra, int bins, unsigned batch)
{
    if (thread_index() < batch) {
        Complex *row = spectra + static_cast<int64_t>(thread_index()) * bins;
        row[0].y = row[bins - 1].y = 0;
    }
}

/* cuFFT's real inverse requires real DC and Nyquist bins. */
void copy_with_real_ends(void *to, const void *from, const Problem &problem, int64_t batch)
{
    copy_on_device(to, from, batch * problem.bins() * problem.complex_bytes());
    if (problem.wide)
        zero_ends<<<blocks_for(batch), THREADS>>>((double2 *)to, problem.bins(), batch);
    else
        zero_ends<<<blocks_for(batch), THREADS>>>((float2 *)to, problem.bins(), batch);
}

template <typename Real> __global__ void divide(Real *values, unsigned count, int divisor)
{
    if (thread_index() < count)
        values[thread_index()] /= divisor;
}

__global__ void multiply_pairs(float4 *pairs, unsigned pair_count,
                               const float2 *__restrict__ response, unsigned bins, float scale)
{
    const unsigned i = thread_index();
    if (i >= pair_count)
        return;
    const float4 pair = pairs[i];
    const unsigned bin = 2 * i % bins;
    const float2 first = cuCmulf({pair.x, pair.y}, response[bin]);
    const float2 second = cuCmulf({pair.z, pair.w}, response[bin + 1 == bins ? 0 : bin + 1]);
    pairs[i] = {scale * first.x, scale * first.y, scale * second.x, scale * second.y};
}

/* The launch between two transforms, which also scales the inverse. The batch is even. */
void multiply(void *spectra, const void *response, int64_t bins, const Problem &problem)
{
    const unsigned pair_count = problem.batch * bins / 2;
    multiply_pairs<<<blocks_for(pair_count), THREADS>>>(
        (float4 *)spectra, pair_count, (const float2 *)response, bins, 1.0f / problem.length);
}

struct Forward : Peer {
    Forward(const Problem &problem, cufftType narrow, cufftType wide) : plan(problem, narrow, wide)
    {
    }
    void run(const Operands &operands) override
    {
        plan.execute(operands.inputs[0], operands.output, CUFFT_FORWARD);
    }
    Plan plan;
};

struct InPlace : Peer {
    explicit InPlace(const Problem &problem) : problem(problem), plan(problem, CUFFT_C2C, CUFFT_Z2Z)
    {
    }
    void reset(const Operands &operands) override
    {
        copy_on_device(operands.output, operands.inputs[0],
                       problem.batch * problem.points() * problem.complex_bytes());
    }
    void run(const Operands &operands) override
    {
        plan.execute(operands.output, operands.output, CUFFT_FORWARD);
    }
    Problem problem;
    Plan plan;
};

struct RealInverse : Peer {
    explicit RealInverse(const Problem &problem)
        : problem(problem), plan(problem, CUFFT_C2R, CUFFT_Z2D),
          spectra(problem.batch * problem.bins() * problem.complex_bytes())
    {
    }
    void reset(const Operands &operands) override
    {
        copy_with_real_ends(spectra.data, operands.inputs[0], problem, problem.batch);
    }
    void run(const Operands &operands) override
    {
        plan.execute(spectra.data, operands.output, CUFFT_INVERSE);
    }
    void finish(const Operands &operands) override
    {
        const unsigned count = problem.batch * problem.length;
        if (problem.wide)
            divide<<<blocks_for(count), THREADS>>>((double *)operands.output, count,
                                                   problem.length);
        else
            divide<<<blocks_for(count), THREADS>>>((float *)operands.output, count, problem.length);
    }
    Problem problem;
    Plan plan;
    DeviceArray<char> spectra;
};

struct Filter : Peer {
    explicit Filter(const Problem &problem) : problem(problem), plan(problem, CUFFT_C2C, CUFFT_Z2Z)
    {
    }
    void run(const Operands &operands) override
    {
        plan.execute(operands.inputs[0], operands.output, CUFFT_FORWARD);
        multiply(operands.output, operands.inputs[1], problem.length, problem);
        plan.execute(operands.output, operands.output, CUFFT_INVERSE);
    }
    Problem problem;
    Plan plan;
};

struct RealFilter : Peer {
    explicit RealFilter(const Problem &problem)
        : problem(problem), forward(problem, CUFFT_R2C, CUFFT_D2Z),
          inverse(problem, CUFFT_C2R, CUFFT_Z2D), spectra(problem.batch * problem.bins()),
          response(problem.bins())
    {
    }
    void reset(const Operands &operands) override
    {
        copy_with_real_ends(response.data, operands.inputs[1], problem, 1);
    }
    void run(const Operands &operands) override
    {
        forward.execute(operands.inputs[0], spectra.data, CUFFT_FORWARD);
        multiply(spectra.data, response.data, problem.bins(), problem);
        inverse.execute(spectra.data, operands.output, CUFFT_INVERSE);
    }
    Problem problem;
    Plan forward, inverse;
    DeviceArray<float2> spectra, response;
};
} // namespace

/* The arguments are the fields of Problem. The filters are f32 only. */
static Peer *make_peer(const std::string &kind, const int64_t *arguments)
{
    Problem problem = {arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], {}};
    for (int axis = 0; axis < problem.rank; axis++)
        problem.lengths[axis] = arguments[5 + axis];
    if (kind == "fft")
        return new Forward(problem, CUFFT_C2C, CUFFT_Z2Z);
    if (kind == "fft_in_place")
        return new InPlace(problem);
    if (kind == "rfft")
        return new Forward(problem, CUFFT_R2C, CUFFT_D2Z);
    if (kind == "irfft")
        return new RealInverse(problem);
    if (kind == "filter")
        return new Filter(problem);
    if (kind == "real_filter")
        return new RealFilter(problem);
    throw std::invalid_argument("no cuFFT peer is called " + kind);
}
