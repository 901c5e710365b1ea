/* The transforms on the host: each row is written out as a whole complex signal in f64. */
#include "ops/transform/transform.h"

static double complex get_number(const void *row, gpuops_dtype dtype, int64_t index)
{
    switch (dtype) {
    case GPUOPS_F32:
        return ((const float *)row)[index];
    case GPUOPS_F64:
        return ((const double *)row)[index];
    case GPUOPS_C64:
        return ((const float complex *)row)[index];
    default:
        return ((const double complex *)row)[index];
    }
}

static void put_number(void *row, gpuops_dtype dtype, int64_t index, double complex value)
{
    if (dtype == GPUOPS_F32)
        ((float *)row)[index] = (float)creal(value);
    else if (dtype == GPUOPS_F64)
        ((double *)row)[index] = creal(value);
    else
        put_complex(row, dtype == GPUOPS_C128, index, value);
}

gpuops_status prepare_transform(gpuops_node *node, size_t *scratch_bytes)
{
    struct transform *transform = node->state;
    transform->host = host_fft_plan(node, transform->length);
    *scratch_bytes = (size_t)(transform->length + host_fft_scratch_points(transform->host)) *
                     sizeof(double complex);
    return GPUOPS_OK;
}

/* Completes the spectrum of a real signal from its lower half. */
static void mirror_bins(double complex *signal, int64_t n)
{
    signal[0] = creal(signal[0]);
    if (n % 2 == 0)
        signal[n / 2] = creal(signal[n / 2]);
    for (int64_t k = n / 2 + 1; k < n; k++)
        signal[k] = conj(signal[n - k]);
}

void execute_transform(const gpuops_node *node, gpuops_rows *rows)
{
    const struct transform *transform = node->state;
    const int64_t inputs = gpuops_row_length(node->inputs);
    const int64_t outputs = gpuops_row_length(node->outputs);
    double complex *signal = rows->scratch;
    for (int64_t row = 0; row < rows->count; row++) {
        for (int64_t k = 0; k < inputs; k++) {
            const double complex x =
                get_number(rows->inputs[0], node->inputs->dtype, row * inputs + k);
            signal[k] = transform->inverse ? conj(x) : x;
        }
        if (transform->kind == TRANSFORM_REAL && transform->inverse)
            mirror_bins(signal, transform->length);
        host_fft_run(transform->host, signal, signal + transform->length);
        for (int64_t k = 0; k < outputs; k++)
            put_number(rows->outputs[0], node->outputs->dtype, row * outputs + k,
                       (transform->inverse ? conj(signal[k]) : signal[k]) * transform->scale);
    }
}
