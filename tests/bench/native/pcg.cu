/* Preconditioned conjugate gradients in f32 from cuSPARSE and cuBLAS. One iteration is a CUDA graph
 * that never waits for the host. Ordering the rows by colour, the libraries' analyses, and finding
 * how many iterations reach the tolerance are all left out of the timing. */
#include "peer.cuh"

#include <algorithm>
#include <cublas_v2.h>
#include <cusparse.h>
#include <map>
#include <memory>
#include <numeric>
#include <vector>

namespace
{
enum { INDPTR, INDICES, VALUES, B, COLORS };
constexpr float TOLERANCE = 1e-5F;
constexpr int MOST_ITERATIONS = 1000;

template <typename T> std::vector<T> download(const void *from, size_t count)
{
    std::vector<T> items(count);
    CHECK(cudaMemcpy(items.data(), from, count * sizeof(T), cudaMemcpyDeviceToHost));
    return items;
}

template <typename T> void upload(DeviceArray<T> &to, const std::vector<T> &items)
{
    to.allocate(items.size() + 1);
    CHECK(cudaMemcpy(to.data, items.data(), items.size() * sizeof(T), cudaMemcpyHostToDevice));
}

struct HostRows {
    std::vector<int> indptr{0}, indices;
    std::vector<float> values;

    void add(int column, float value)
    {
        indices.push_back(column);
        values.push_back(value);
    }
    void end_row()
    {
        indptr.push_back(static_cast<int>(indices.size()));
    }
};

struct Matrix {
    Matrix(const HostRows &rows, int columns) : entries(rows.indices.size())
    {
        upload(indptr, rows.indptr);
        upload(indices, rows.indices);
        upload(values, rows.values);
        CHECK(cusparseCreateCsr(&description, rows.indptr.size() - 1, columns, entries, indptr.data,
                                indices.data, values.data, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    }
    ~Matrix()
    {
        cusparseDestroySpMat(description);
    }

    size_t entries;
    DeviceArray<int> indptr, indices;
    DeviceArray<float> values;
    DeviceArray<char> work;
    cusparseSpMatDescr_t description = nullptr;
};

/* The system with its rows in the order of their colours, or as given. */
struct System {
    System(const Operands &operands, int n, bool by_color) : order(n), diagonal(n)
    {
        const auto indptr = download<int>(operands.inputs[INDPTR], n + 1);
        const auto indices = download<int>(operands.inputs[INDICES], indptr[n]);
        const auto values = download<float>(operands.inputs[VALUES], indptr[n]);
        const auto colors =
            by_color ? download<int>(operands.inputs[COLORS], n) : std::vector<int>(n);
        std::vector<int> positions(n);
        std::iota(order.begin(), order.end(), 0);
        std::stable_sort(order.begin(), order.end(),
                         [&](int a, int b) { return colors[a] < colors[b]; });
        for (int i = 0; i < n; i++) {
            positions[order[i]] = i;
            if (!i || colors[order[i]] != colors[order[i - 1]])
                color_starts.push_back(i);
        }
        color_starts.push_back(n);
        std::vector<std::pair<int, float>> entries;
        for (const int row : order) {
            entries.clear();
            for (int at = indptr[row]; at < indptr[row + 1]; at++) {
                entries.emplace_back(positions[indices[at]], values[at]);
                diagonal[positions[row]] += indices[at] == row ? values[at] : 0;
            }
            std::sort(entries.begin(), entries.end());
            for (const auto &[column, value] : entries)
                rows.add(column, value);
            rows.end_row();
        }
    }

    /* Of D^-1 A, from rows `begin` to `end`. */
    std::unique_ptr<Matrix> strict_triangle(bool upper, int begin, int end) const
    {
        HostRows triangle;
        for (int row = begin; row < end; row++) {
            for (int at = rows.indptr[row]; at < rows.indptr[row + 1]; at++)
                if (upper ? rows.indices[at] > row : rows.indices[at] < row)
                    triangle.add(rows.indices[at], rows.values[at] / diagonal[row]);
            triangle.end_row();
        }
        return std::make_unique<Matrix>(triangle, static_cast<int>(order.size()));
    }

    std::vector<int> order, color_starts;
    std::vector<float> diagonal;
    HostRows rows;
};

/* Inputs last as long as the process, and ordering one takes longer than all its timings. */
const System &system_of(const Operands &operands, int n, bool by_color)
{
    static std::map<std::pair<const void *, bool>, System> systems;
    return systems.try_emplace({operands.inputs[VALUES], by_color}, operands, n, by_color)
        .first->second;
}

struct Scalars {
    float rho, next_rho, curvature, alpha, minus_alpha, beta;
};

__global__ void find_beta(Scalars *s)
{
    s->beta = s->rho ? s->next_rho / s->rho : 0;
    s->rho = s->next_rho;
}

__global__ void find_alpha(Scalars *s)
{
    s->alpha = s->rho / s->curvature;
    s->minus_alpha = -s->alpha;
}

__global__ void divide(float *z, const float *r, const float *diagonal, unsigned n)
{
    if (thread_index() < n)
        z[thread_index()] = r[thread_index()] / diagonal[thread_index()];
}

__global__ void turn(float *p, const float *z, const Scalars *s, unsigned n)
{
    if (thread_index() < n)
        p[thread_index()] = z[thread_index()] + s->beta * p[thread_index()];
}

__global__ void permute(float *to, const float *from, const int *order, bool back, unsigned n)
{
    const unsigned i = thread_index();
    if (i < n)
        to[back ? order[i] : i] = from[back ? i : order[i]];
}

/* With a diagonal preconditioner; the others go on from its z = D^-1 r. */
struct Solver : Peer {
    Solver(const int64_t *arguments, bool by_color)
        : n(arguments[0]), iterations(arguments[1]), by_color(by_color), b(n), x(n), r(n), z(n),
          p(n), q(n), scalars(1)
    {
        CHECK(cudaStreamCreate(&stream));
        CHECK(cusparseCreate(&sparse));
        CHECK(cusparseSetStream(sparse, stream));
        CHECK(cublasCreate(&blas));
        CHECK(cublasSetStream(blas, stream));
        CHECK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
    }
    ~Solver() override
    {
        for (const auto vector : vectors)
            cusparseDestroyDnVec(vector);
        if (graph)
            cudaGraphExecDestroy(graph);
        cublasDestroy(blas);
        cusparseDestroy(sparse);
        cudaStreamDestroy(stream);
    }

    virtual void analyse(const System &)
    {
    }
    virtual void sweep()
    {
    }

    cusparseDnVecDescr_t vector(float *data, int length)
    {
        CHECK(cusparseCreateDnVec(&vectors.emplace_back(), length, data, CUDA_R_32F));
        return vectors.back();
    }

    /* to = alpha a from + beta to, for `rows` rows. The first call analyses the matrix. */
    void multiply(Matrix &a, float alpha, float *from, float beta, float *to, int rows)
    {
        const auto call = [&, in = vector(from, n), out = vector(to, rows)](auto function,
                                                                            auto last) {
            CHECK(function(sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &alpha, a.description, in,
                           &beta, out, CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, last));
        };
        if (!a.work.data) {
            size_t bytes = 0;
            call(cusparseSpMV_bufferSize, &bytes);
            a.work.allocate(bytes + 1);
            call(cusparseSpMV_preprocess, a.work.data);
        }
        call(cusparseSpMV, a.work.data);
    }

    void iterate()
    {
        Scalars *s = scalars.data;
        divide<<<blocks_for(n), THREADS, 0, stream>>>(z.data, r.data, diagonal.data, n);
        sweep();
        CHECK(cublasSdot(blas, n, r.data, 1, z.data, 1, &s->next_rho));
        find_beta<<<1, 1, 0, stream>>>(s);
        turn<<<blocks_for(n), THREADS, 0, stream>>>(p.data, z.data, s, n);
        multiply(*matrix, 1, p.data, 0, q.data, n);
        CHECK(cublasSdot(blas, n, p.data, 1, q.data, 1, &s->curvature));
        find_alpha<<<1, 1, 0, stream>>>(s);
        CHECK(cublasSaxpy(blas, n, &s->alpha, p.data, 1, x.data, 1));
        CHECK(cublasSaxpy(blas, n, &s->minus_alpha, q.data, 1, r.data, 1));
    }

    void start()
    {
        copy_on_device(r.data, b.data, n * sizeof(float));
        CHECK(cudaMemsetAsync(x.data, 0, n * sizeof(float)));
        CHECK(cudaMemsetAsync(p.data, 0, n * sizeof(float)));
        CHECK(cudaMemsetAsync(scalars.data, 0, sizeof(Scalars)));
    }

    float norm(const float *vector)
    {
        CHECK(cublasSnrm2(blas, n, vector, 1, &scalars.data->curvature));
        return download<Scalars>(scalars.data, 1)[0].curvature;
    }

    void count_iterations()
    {
        const float target = TOLERANCE * norm(b.data);
        start();
        do {
            if (++iterations > MOST_ITERATIONS)
                throw std::runtime_error("it does not converge");
            CHECK(cudaGraphLaunch(graph, stream));
            copy_on_device(q.data, b.data, n * sizeof(float));
            multiply(*matrix, -1, x.data, 1, q.data, n);
        } while (!(norm(q.data) <= target));
    }

    void set_up(const Operands &operands)
    {
        const System &system = system_of(operands, n, by_color);
        matrix = std::make_unique<Matrix>(system.rows, n);
        upload(order, system.order);
        upload(diagonal, system.diagonal);
        permute<<<blocks_for(n), THREADS>>>(b.data, (const float *)operands.inputs[B], order.data,
                                            false, n);
        analyse(system);
        start();
        iterate();
        cudaGraph_t captured = nullptr;
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
        iterate();
        CHECK(cudaStreamEndCapture(stream, &captured));
        CHECK(cudaGraphInstantiate(&graph, captured));
        CHECK(cudaGraphDestroy(captured));
        if (!iterations)
            count_iterations();
    }

    void reset(const Operands &operands) override
    {
        if (!graph)
            set_up(operands);
        start();
    }
    void run(const Operands &) override
    {
        for (int i = 0; i < iterations; i++)
            CHECK(cudaGraphLaunch(graph, nullptr));
    }
    void finish(const Operands &operands) override
    {
        permute<<<blocks_for(n), THREADS>>>((float *)operands.output, x.data, order.data, true, n);
    }

    int n, iterations;
    bool by_color;
    DeviceArray<float> b, x, r, z, p, q, diagonal;
    DeviceArray<int> order;
    DeviceArray<Scalars> scalars;
    std::unique_ptr<Matrix> matrix;
    std::vector<cusparseDnVecDescr_t> vectors;
    cudaStream_t stream = nullptr;
    cudaGraphExec_t graph = nullptr;
    cusparseHandle_t sparse = nullptr;
    cublasHandle_t blas = nullptr;
};

/* A product for each colour, with only the triangle that its sweep needs. */
struct ByColors : Solver {
    explicit ByColors(const int64_t *arguments) : Solver(arguments, true)
    {
    }
    void analyse(const System &system) override
    {
        const int count = static_cast<int>(system.color_starts.size()) - 1;
        for (int step = 0; step < 2 * count; step++) {
            const int color = step < count ? step : 2 * count - 1 - step;
            const int begin = system.color_starts[color], end = system.color_starts[color + 1];
            blocks.push_back(
                {system.strict_triangle(step >= count, begin, end), begin, end - begin});
        }
    }
    void sweep() override
    {
        for (const Block &block : blocks)
            if (block.matrix->entries)
                multiply(*block.matrix, -1, z.data, 1, z.data + block.first, block.rows);
    }

    struct Block {
        std::unique_ptr<Matrix> matrix;
        int first, rows;
    };
    std::vector<Block> blocks;
};

/* Two triangular solves on the matrix in the order of colours. */
struct ByTriangles : Solver {
    explicit ByTriangles(const int64_t *arguments) : Solver(arguments, true)
    {
    }
    ~ByTriangles() override
    {
        for (const auto plan : plans)
            if (plan)
                cusparseSpSV_destroyDescr(plan);
    }

    template <typename Function, typename... Last>
    void call(Function function, int upper, Last... last)
    {
        const float one = 1;
        CHECK(function(sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one,
                       triangles[upper]->description, ends[upper], ends[!upper], CUDA_R_32F,
                       CUSPARSE_SPSV_ALG_DEFAULT, plans[upper], last...));
    }
    void analyse(const System &system) override
    {
        ends[0] = vector(z.data, n);
        ends[1] = vector(q.data, n);
        for (int upper = 0; upper < 2; upper++) {
            Matrix &a = *(triangles[upper] = system.strict_triangle(upper, 0, n));
            auto fill = upper ? CUSPARSE_FILL_MODE_UPPER : CUSPARSE_FILL_MODE_LOWER;
            auto unit = CUSPARSE_DIAG_TYPE_UNIT;
            size_t bytes = 0;
            CHECK(cusparseSpMatSetAttribute(a.description, CUSPARSE_SPMAT_FILL_MODE, &fill,
                                            sizeof fill));
            CHECK(cusparseSpMatSetAttribute(a.description, CUSPARSE_SPMAT_DIAG_TYPE, &unit,
                                            sizeof unit));
            CHECK(cusparseSpSV_createDescr(&plans[upper]));
            call(cusparseSpSV_bufferSize, upper, &bytes);
            a.work.allocate(bytes + 1);
            call(cusparseSpSV_analysis, upper, a.work.data);
        }
    }
    void sweep() override
    {
        call(cusparseSpSV_solve, 0);
        call(cusparseSpSV_solve, 1);
    }

    std::unique_ptr<Matrix> triangles[2];
    cusparseSpSVDescr_t plans[2] = {};
    cusparseDnVecDescr_t ends[2] = {};
};

struct Product : Solver {
    explicit Product(const int64_t *arguments) : Solver(arguments, false)
    {
    }
    void reset(const Operands &operands) override
    {
        if (!matrix)
            matrix = std::make_unique<Matrix>(system_of(operands, n, false).rows, n);
        CHECK(cusparseSetStream(sparse, nullptr));
        if (!matrix->work.data)
            run(operands);
    }
    void run(const Operands &operands) override
    {
        multiply(*matrix, 1, (float *)operands.inputs[B], 0, (float *)operands.output, n);
    }
    void finish(const Operands &) override
    {
    }
};
} // namespace

/* The arguments are the rows, and the iterations: 0 for as many as a true residual of 1e-5 takes.
 */
static Peer *make_peer(const std::string &kind, const int64_t *arguments)
{
    if (kind == "jacobi")
        return new Solver(arguments, false);
    if (kind == "colors")
        return new ByColors(arguments);
    if (kind == "triangles")
        return new ByTriangles(arguments);
    if (kind == "product")
        return new Product(arguments);
    throw std::invalid_argument("no sparse peer is called " + kind);
}
