/* The harness's arrays, and comparisons of them. */
#include "tests/support/harness.h"

#include "plugin/base/table.h"
#include "plugin/base/types.h"

#include <complex.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

struct array zero_array(const char *name, gpuops_dtype dtype, gpuops_shape shape)
{
    return (struct array){.name = name,
                          .dtype = dtype,
                          .shape = shape,
                          .data = test_allocate(shape_elements(&shape) * dtype_info(dtype)->bytes)};
}

gpuops_tensor host_tensor(const struct array *array)
{
    return (gpuops_tensor){.data = array->data,
                           .device = {GPUOPS_MEMORY_HOST, 0},
                           .ndim = array->shape.rank,
                           .dtype = dtype_info(array->dtype)->element,
                           .shape = (int64_t *)array->shape.extents};
}

gpuops_shape shape_like(const gpuops_tensor *tensor)
{
    gpuops_shape shape = {tensor->ndim, {0}};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.extents[axis] = tensor->shape[axis];
    return shape;
}

struct array array_like(const char *name, const gpuops_tensor *tensor)
{
    return zero_array(test_format("%s", name), dtype_of_element(tensor->dtype), shape_like(tensor));
}

int64_t array_elements(const struct array *array)
{
    return shape_elements(&array->shape);
}

static bool is_complex(const struct array *array)
{
    return dtype_info(array->dtype)->kind == GPUOPS_KIND_COMPLEX;
}

static int half_fraction_bits(gpuops_dtype dtype)
{
    return dtype == GPUOPS_F16 ? 10 : 7;
}

static int fraction_bits(gpuops_dtype dtype)
{
    if (dtype == GPUOPS_F16 || dtype == GPUOPS_BF16)
        return half_fraction_bits(dtype);
    return (dtype_info(dtype)->real_type == GPUOPS_F32 ? FLT_MANT_DIG : DBL_MANT_DIG) - 1;
}

/* f16 and bf16 differ only in where the exponent ends. */
static double from_half(uint16_t bits, int fraction)
{
    const int top = 0x7fff >> fraction, exponent = (bits & 0x7fff) >> fraction;
    const int digits = bits & ((1 << fraction) - 1);
    const double size = exponent == top ? (digits ? NAN : INFINITY)
                                        : ldexp(exponent ? digits + (1 << fraction) : digits,
                                                (int)greatest(exponent, 1) - top / 2 - fraction);
    return bits >> 15 ? -size : size;
}

static uint16_t to_half(double value, int fraction)
{
    const int top = 0x7fff >> fraction, sign = signbit(value) ? 0x8000 : 0;
    if (!isfinite(value))
        return sign | top << fraction | (isnan(value) ? 1 << (fraction - 1) : 0);
    const int exponent = value == 0 ? 1 : (int)greatest(ilogb(value) + top / 2, 1);
    const int digits = (int)rint(ldexp(fabs(value), top / 2 + fraction - exponent));
    return sign | least(((exponent - 1) << fraction) + digits, top << fraction);
}

#define PLAIN_TYPES(X)            \
    X(GPUOPS_BOOL, uint8_t)       \
    X(GPUOPS_I8, int8_t)          \
    X(GPUOPS_U8, uint8_t)         \
    X(GPUOPS_I16, int16_t)        \
    X(GPUOPS_U16, uint16_t)       \
    X(GPUOPS_I32, int32_t)        \
    X(GPUOPS_U32, uint32_t)       \
    X(GPUOPS_I64, int64_t)        \
    X(GPUOPS_U64, uint64_t)       \
    X(GPUOPS_F32, float)          \
    X(GPUOPS_F64, double)         \
    X(GPUOPS_C64, float _Complex) \
    X(GPUOPS_C128, double _Complex)

double _Complex array_get(const struct array *array, int64_t index)
{
    switch (array->dtype) {
#define GET(dtype, type) \
    case dtype:          \
        return ((const type *)array->data)[index];
        PLAIN_TYPES(GET)
    default:
        return from_half(((const uint16_t *)array->data)[index], half_fraction_bits(array->dtype));
    }
}

void array_set(struct array *array, int64_t index, double _Complex value)
{
    switch (array->dtype) {
#define SET(dtype, type)                            \
    case dtype:                                     \
        ((type *)array->data)[index] = (type)value; \
        break;
        PLAIN_TYPES(SET)
    default:
        ((uint16_t *)array->data)[index] = to_half(creal(value), half_fraction_bits(array->dtype));
    }
}

static double next_uniform(uint64_t *state)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return ldexp((double)(*state >> 11), -53);
}

struct array random_array(const char *name, gpuops_dtype dtype, gpuops_shape shape, double low,
                          double high)
{
    struct array array = zero_array(name, dtype, shape);
    const gpuops_dtype_info *info = dtype_info(dtype);
    if (info->kind == GPUOPS_KIND_BOOL)
        low = 0, high = 2;
    if (info->kind == GPUOPS_KIND_INTEGER && !info->is_signed)
        low = fmax(low, 0);
    uint64_t state = hash_bytes(name, strlen(name));
    for (int64_t i = 0, count = array_elements(&array); i < count; i++) {
        const double real = low + (high - low) * next_uniform(&state);
        const double imaginary = is_complex(&array) ? low + (high - low) * next_uniform(&state) : 0;
        array_set(&array, i,
                  __builtin_complex(info->kind < GPUOPS_KIND_REAL ? floor(real) : real, imaginary));
    }
    return array;
}

struct array literal_array(const char *name, gpuops_dtype dtype, gpuops_shape shape, size_t count,
                           const double *values)
{
    struct array array = zero_array(name, dtype, shape);
    const int parts = is_complex(&array) ? 2 : 1;
    assert_int_equal(count, parts * array_elements(&array));
    for (size_t i = 0; i < count; i += parts)
        array_set(&array, (int64_t)i / parts,
                  __builtin_complex(values[i], parts == 2 ? values[i + 1] : 0.0));
    return array;
}

static struct array weak_array(const char *name, gpuops_dtype dtype, const void *value)
{
    struct array array = zero_array(name, dtype, SCALAR_SHAPE);
    memcpy(array.data, value, dtype_info(dtype)->bytes);
    array.on_host = array.weak = true;
    return array;
}

struct array weak_real(const char *name, double value)
{
    return weak_array(name, GPUOPS_F64, &value);
}

struct array weak_integer(const char *name, int64_t value)
{
    return weak_array(name, GPUOPS_I64, &value);
}

struct array with_strides(struct array array, const int64_t *strides)
{
    array.strides = strides;
    return array;
}

struct comparison {
    long double error_squared, norm_squared, worst_squared;
    int64_t worst;
};

static long double part_error(double found, double expected, struct comparison *comparison)
{
    if (!isfinite(found) || !isfinite(expected))
        return found == expected || (isnan(found) && isnan(expected)) ? 0 : INFINITY;
    comparison->norm_squared += (long double)expected * expected;
    return ((long double)found - expected) * ((long double)found - expected);
}

static bool same_element(const struct array *a, const struct array *b, int64_t index)
{
    const int bytes = dtype_info(a->dtype)->bytes;
    return !memcmp((char *)a->data + index * bytes, (char *)b->data + index * bytes, bytes);
}

static struct comparison compare(const struct array *found, const struct array *expected)
{
    if (!shapes_equal(&found->shape, &expected->shape))
        fail_msg("\"%s\" does not have the expected shape", found->name);
    const bool exact = dtype_info(found->dtype)->kind < GPUOPS_KIND_REAL;
    struct comparison comparison = {0};
    for (int64_t i = 0, count = array_elements(found); i < count; i++) {
        const double _Complex a = array_get(found, i), b = array_get(expected, i);
        long double squared = part_error(creal(a), creal(b), &comparison) +
                              part_error(cimag(a), cimag(b), &comparison);
        if (exact && (found->dtype == expected->dtype ? !same_element(found, expected, i) : a != b))
            squared = INFINITY;
        comparison.error_squared += squared;
        if (squared > comparison.worst_squared) {
            comparison.worst_squared = squared;
            comparison.worst = i;
        }
    }
    return comparison;
}

double error_in_epsilons(const struct array *found, const struct array *expected)
{
    const struct comparison comparison = compare(found, expected);
    if (comparison.error_squared == 0)
        return 0;
    return ldexp((double)sqrtl(comparison.error_squared / comparison.norm_squared),
                 fraction_bits(found->dtype));
}

void assert_close(const struct array *found, const struct array *expected, double tolerance)
{
    const double error = error_in_epsilons(found, expected);
    if (error <= tolerance)
        return;
    const int64_t worst = compare(found, expected).worst;
    const double _Complex a = array_get(found, worst), b = array_get(expected, worst);
    fail_msg("\"%s\" (%s, last run on %s) errs by %g epsilons, past %g: element %" PRId64
             " is %.17g%+.17gj, not %.17g%+.17gj",
             found->name, dtype_info(found->dtype)->name, last_trial_device(), error, tolerance,
             worst, creal(a), cimag(a), creal(b), cimag(b));
}

void assert_values(const struct array *found, size_t count, const double *values, double tolerance)
{
    const struct array expected =
        literal_array(found->name, found->dtype, found->shape, count, values);
    assert_close(found, &expected, tolerance);
}

void assert_same_bits(const struct array *found, const struct array *expected)
{
    assert_int_equal(found->dtype, expected->dtype);
    assert_true(shapes_equal(&found->shape, &expected->shape));
    for (int64_t i = 0, count = array_elements(found); i < count; i++)
        if (!same_element(found, expected, i))
            fail_msg("element %" PRId64 " of \"%s\" differs: %a, not %a", i, found->name,
                     creal(array_get(found, i)), creal(array_get(expected, i)));
}
