/* Boost.Compute's algorithms on one row of f32, in an OpenCL context of their own. */
#define CL_TARGET_OPENCL_VERSION 120
#include <boost/compute/algorithm/copy.hpp>
#include <boost/compute/algorithm/copy_if.hpp>
#include <boost/compute/algorithm/fill.hpp>
#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/lambda.hpp>
#include <boost/compute/system.hpp>

namespace compute = boost::compute;
using Vector = compute::vector<float>;

static void run(const std::string &kind, Vector &x, Vector &y, compute::command_queue &queue)
{
    if (kind == "reduce")
        compute::reduce(x.begin(), x.end(), y.begin(), queue);
    else if (kind == "scan")
        compute::inclusive_scan(x.begin(), x.end(), y.begin(), queue);
    else if (kind == "select")
        compute::copy_if(x.begin(), x.end(), y.begin(), compute::_1 > 0.0F, queue);
    else if (kind == "sort")
        compute::sort(y.begin(), y.end(), queue);
    else
        throw std::invalid_argument("no Boost.Compute peer is called " + kind);
}

/* From the end of one small command to the start of the next, by the device's clock. */
static double time_run(const std::string &kind, Vector &x, Vector &y, compute::command_queue &queue)
{
    Vector marks(2, queue.get_context());
    const auto mark = [&] {
        return queue.enqueue_copy_buffer(marks.get_buffer(), marks.get_buffer(), 0, 4, 4);
    };
    const compute::event before = mark();
    run(kind, x, y, queue);
    const compute::event after = mark();
    queue.finish();
    return 1e-3 * (after.get_profiling_info<cl_ulong>(CL_PROFILING_COMMAND_START) -
                   before.get_profiling_info<cl_ulong>(CL_PROFILING_COMMAND_END));
}

/* gpuops adds the platform to a device's name. */
static compute::device find_device(const std::string &name)
{
    for (const compute::device &device : compute::system::devices())
        if (name.find(device.name()) != std::string::npos)
            return device;
    throw std::invalid_argument("Boost.Compute does not find " + name);
}

/* Times `laps` runs on the device of that name, calling `flush` before each, and leaves the result
 * in `output`, which has room for `length` elements. Returns null, or a message. */
extern "C" const char *time_algorithm(const char *kind, const char *device_name, const float *input,
                                      int64_t length, float *output, void (*flush)(), int64_t laps,
                                      double *microseconds)
{
    static std::string message;
    try {
        static const compute::device device = find_device(device_name);
        static const compute::context context(device);
        compute::command_queue queue(context, device, compute::command_queue::enable_profiling);
        Vector x(input, input + length, queue), y(length, 0.0F, queue);
        for (int64_t lap = 0; lap < laps; lap++) {
            if (kind == std::string("sort"))
                compute::copy(x.begin(), x.end(), y.begin(), queue);
            queue.finish();
            flush();
            microseconds[lap] = time_run(kind, x, y, queue);
        }
        compute::copy(y.begin(), y.end(), output, queue);
        return nullptr;
    } catch (const std::exception &failure) {
        message = failure.what();
        return message.c_str();
    }
}
