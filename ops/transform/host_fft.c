/* The host's complex transform: decimation in frequency between two buffers, and Bluestein's
 * convolution for lengths with a large prime factor. It shares nothing with the device's. */
#include "ops/transform/transform.h"

#include <string.h>

enum { MAX_DIRECT_PRIME = 31 };

struct host_fft {
    int64_t length;
    double complex *roots; /* Or Bluestein's chirp. */
    const struct host_fft *padded;
    double complex *filter; /* The spectrum of the conjugate chirp, over the padded length. */
};

/* Unlike the operator, this makes no library call to rescue infinities. */
static inline double complex times(double complex a, double complex b)
{
    return CMPLX(creal(a) * creal(b) - cimag(a) * cimag(b),
                 creal(a) * cimag(b) + cimag(a) * creal(b));
}

static double complex *new_points(gpuops_node *node, int64_t count)
{
    return node->services->allocate(node, (size_t)count * sizeof(double complex));
}

static void plan_bluestein(gpuops_node *node, struct host_fft *fft)
{
    const int64_t n = fft->length;
    int64_t padded = 1;
    while (padded < 2 * n - 1)
        padded *= 2;
    fft->padded = host_fft_plan(node, padded);
    fft->filter = new_points(node, padded);
    for (int64_t k = 0, square = 0; k < n; square = (square + 2 * k++ + 1) % (2 * n)) {
        fft->roots[k] = unit_root(square, 2 * n);
        fft->filter[k] = fft->filter[(padded - k) % padded] = conj(fft->roots[k]) / (double)padded;
    }
    host_fft_run(fft->padded, fft->filter, new_points(node, padded));
}

const struct host_fft *host_fft_plan(gpuops_node *node, int64_t length)
{
    struct host_fft *fft = node->services->allocate(node, sizeof *fft);
    *fft = (struct host_fft){.length = length, .roots = new_points(node, length)};
    if (largest_factor(length) > MAX_DIRECT_PRIME)
        plan_bluestein(node, fft);
    else
        for (int64_t k = 0; k < length; k++)
            fft->roots[k] = unit_root(k, length);
    return fft;
}

int64_t host_fft_scratch_points(const struct host_fft *fft)
{
    return fft->padded ? 2 * fft->padded->length : fft->length;
}

/* Both passes split `count` interleaved transforms into `radix` times as many shorter ones. */
static void pass_of_four(const struct host_fft *fft, int64_t count,
                         const double complex *restrict from, double complex *restrict to)
{
    const int64_t quarter = fft->length / 4;
    for (int64_t first = 0; first < quarter; first += count) {
        const double complex w1 = fft->roots[first], w2 = fft->roots[2 * first];
        const double complex w3 = fft->roots[3 * first];
        const double complex *in = from + first;
        double complex *out = to + 4 * first;
        for (int64_t i = 0; i < count; i++) {
            const double complex even_sum = in[i] + in[i + 2 * quarter];
            const double complex even_gap = in[i] - in[i + 2 * quarter];
            const double complex odd_sum = in[i + quarter] + in[i + 3 * quarter];
            const double complex odd_gap = in[i + quarter] - in[i + 3 * quarter];
            const double complex turned = CMPLX(cimag(odd_gap), -creal(odd_gap));
            out[i] = even_sum + odd_sum;
            out[i + count] = times(even_gap + turned, w1);
            out[i + 2 * count] = times(even_sum - odd_sum, w2);
            out[i + 3 * count] = times(even_gap - turned, w3);
        }
    }
}

static void prime_pass(const struct host_fft *fft, int64_t radix, int64_t count,
                       const double complex *restrict from, double complex *restrict to)
{
    const int64_t part = fft->length / radix;
    for (int64_t k = 0; k < radix; k++) {
        double complex roots[MAX_DIRECT_PRIME];
        for (int64_t q = 0; q < radix; q++)
            roots[q] = fft->roots[q * k % radix * part];
        for (int64_t first = 0; first < part; first += count)
            for (int64_t i = 0; i < count; i++) {
                double complex sum = from[first + i];
                for (int64_t q = 1; q < radix; q++)
                    sum += times(from[first + i + q * part], roots[q]);
                to[radix * first + k * count + i] = times(sum, fft->roots[k * first]);
            }
    }
}

static void run_bluestein(const struct host_fft *fft, double complex *row, double complex *scratch)
{
    const int64_t padded = fft->padded->length;
    for (int64_t k = 0; k < padded; k++)
        scratch[k] = k < fft->length ? times(row[k], fft->roots[k]) : 0;
    host_fft_run(fft->padded, scratch, scratch + padded);
    for (int64_t k = 0; k < padded; k++)
        scratch[k] = conj(times(scratch[k], fft->filter[k]));
    host_fft_run(fft->padded, scratch, scratch + padded);
    for (int64_t k = 0; k < fft->length; k++)
        row[k] = times(conj(scratch[k]), fft->roots[k]);
}

void host_fft_run(const struct host_fft *fft, double complex *row, double complex *scratch)
{
    if (fft->padded) {
        run_bluestein(fft, row, scratch);
        return;
    }
    double complex *from = row, *to = scratch;
    for (int64_t count = 1; count < fft->length;) {
        const int64_t rest = fft->length / count, radix = rest % 4 ? smallest_factor(rest) : 4;
        if (radix == 4)
            pass_of_four(fft, count, from, to);
        else
            prime_pass(fft, radix, count, from, to);
        count *= radix;
        double complex *written = to;
        to = from;
        from = written;
    }
    if (from != row)
        memcpy(row, from, (size_t)fft->length * sizeof *row);
}
