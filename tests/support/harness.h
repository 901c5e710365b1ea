/* Runs graphs through the public API, for every suite. JSON is written with ' for ". All that these
 * functions return lasts until the process ends, and whatever goes wrong fails the current test.
 *
 *     const struct trial trial = {
 *         "{'gpuops': 1, 'inputs': {'x': {}}, 'nodes': [...], 'outputs': ['y']}",
 *         {random_array("x", GPUOPS_F32, SHAPE(3, 64), -1, 1)}};
 *     assert_matches_reference(&trial, 8);
 *     assert_int_equal(count_launches(&trial), 1);
 */
#ifndef GPUOPS_TESTS_HARNESS_H
#define GPUOPS_TESTS_HARNESS_H

#include "gpuops_op.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* The static analyser cannot see that a failed test goes no further. */
#ifdef __clang_analyzer__
#undef fail
#undef assert_true
#undef assert_non_null
#define fail() __builtin_trap()
#define assert_true(condition) ((condition) ? (void)0 : fail())
#define assert_non_null(pointer) assert_true(pointer)
#endif

enum { MAX_TRIAL_ARRAYS = 16 };

#define LENGTH_OF(type, ...) (sizeof((type[]){__VA_ARGS__}) / sizeof(type))
#define SHAPE(...) ((gpuops_shape){(int32_t)LENGTH_OF(int64_t, __VA_ARGS__), {__VA_ARGS__}})
#define SCALAR_SHAPE ((gpuops_shape){0})
#define STRIDES(...) ((const int64_t[]){__VA_ARGS__})
/* Two arguments: a count and that many doubles. A complex element is two of them. */
#define VALUES(...) LENGTH_OF(double, __VA_ARGS__), ((const double[]){__VA_ARGS__})

/* ---- Arrays. ---- */

struct array {
    const char *name;
    gpuops_dtype dtype;
    gpuops_shape shape;
    void *data; /* Always row-major, on the host. */

    /* How the plan sees it. */
    const int64_t *strides; /* NULL: row-major. Along a stride of 0, the last element wins. */
    int64_t offset;         /* Elements by which it misses an aligned address. */
    bool on_host;           /* A host tensor, on every device. */
    bool weak;
};

struct array zero_array(const char *name, gpuops_dtype dtype, gpuops_shape shape);
/* Uniform on [low, high), rounded down for integers; bools ignore the range. The seed is the name.
 */
struct array random_array(const char *name, gpuops_dtype dtype, gpuops_shape shape, double low,
                          double high);
/* literal_array("x", GPUOPS_I32, SHAPE(3), VALUES(1, 2, 3)) */
struct array literal_array(const char *name, gpuops_dtype dtype, gpuops_shape shape, size_t count,
                           const double *values);
/* A bare number, bound as an f64 or an i64. */
struct array weak_real(const char *name, double value);
struct array weak_integer(const char *name, int64_t value);
struct array with_strides(struct array array, const int64_t *strides);

gpuops_shape shape_like(const gpuops_tensor *tensor);
int64_t array_elements(const struct array *array);
double _Complex array_get(const struct array *array, int64_t index);
void array_set(struct array *array, int64_t index, double _Complex value);

/* ---- Running. ---- */

struct trial {
    const char *graph;
    struct array inputs[MAX_TRIAL_ARRAYS];
    /* Optional: outputs, by name, whose `strides`, `offset` or `on_host` are not the usual. */
    struct array outputs[MAX_TRIAL_ARRAYS];
    gpuops_dimension dimensions[MAX_TRIAL_ARRAYS];
    uint64_t flags; /* GPUOPS_PLAN_... */
    const char *tuning;
    int runs;            /* On one runner; 0 means 1. */
    const char *op_path; /* Folders of outside modules. */
};

struct outcome {
    gpuops_status status;
    const char *message;      /* "" on success. */
    gpuops_counters counters; /* These and the outputs are there after GPUOPS_NUMBERS_FAILED too. */
    int output_count;
    struct array outputs[MAX_TRIAL_ARRAYS]; /* In the graph's order. */
};

/* $GPUOPS_TEST_DEVICE, or "opencl". */
const char *test_device(void);
/* FOR_EACH_DEVICE(device) { ... } takes "cpu", then the test device. */
#define FOR_EACH_DEVICE(device) \
    for (const char *(device) = next_device(NULL); (device); (device) = next_device(device))
const char *next_device(const char *device);

/* Outputs start poisoned. Fails the test if an input, or memory around an output, has changed. */
struct outcome try_trial(const char *device, const struct trial *trial);
/* The same, and it must succeed. */
struct outcome run_trial(const char *device, const struct trial *trial);
/* On `cpu`, in 64 bits. */
struct outcome run_reference(const struct trial *trial);
const struct array *output_named(const struct outcome *outcome, const char *name);

/* Plans for a device or a target without compiling, and shows the plan to `inspect`. The inputs'
 * `data` may be NULL. */
gpuops_error *inspect_trial(const char *device, const struct trial *trial,
                            void (*inspect)(const gpuops_plan *, void *), void *argument);
/* These two plan for "sm_90" in that way. */
const char *explain_trial(const struct trial *trial, gpuops_format format);
int count_launches(const struct trial *trial);

/* ---- Checking. A tolerance bounds ||found - expected|| / ||expected||, in epsilons of the found
 * type. Integers and bools must be equal, and so must the places of NaNs and infinities. ---- */

double error_in_epsilons(const struct array *found, const struct array *expected);
void assert_close(const struct array *found, const struct array *expected, double tolerance);
/* assert_values(output_named(&outcome, "y"), VALUES(1, 3, 6), 0) */
void assert_values(const struct array *found, size_t count, const double *values, double tolerance);
void assert_same_bits(const struct array *found, const struct array *expected);
/* Every output, on both devices. */
void assert_matches_reference(const struct trial *trial, double tolerance);
void assert_contains(const char *text, const char *part);
/* On `cpu` it is GPUOPS_INVALID, with a message that has `part` (in which ' stands for " too). */
void assert_refused(const struct trial *trial, const char *part);

/* ---- For tests that call the API themselves. ---- */

const gpuops_api *test_api(void);
/* Opened once and shared: do not release it. */
gpuops_context *test_context(const char *device);
/* The same, with folders of modules and for the kernel cache; NULL is none. */
gpuops_context *shared_context(const char *device, const char *op_path, const char *cache);
gpuops_memory test_memory(gpuops_context *context);
/* Row-major. It borrows the array's shape. */
gpuops_tensor host_tensor(const struct array *array);
/* Zeros. */
struct array array_like(const char *name, const gpuops_tensor *tensor);
const char *last_trial_device(void);

/* These three release the error. In `part`, ' stands for ". */
void assert_ok(gpuops_error *error);
void assert_fails(gpuops_error *error, gpuops_status status, const char *part);
const char *error_message(gpuops_error *error);

char *test_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* printf, with each ' then turned into ". */
char *json(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Zeroed. */
void *test_allocate(size_t bytes);
/* The path of a file in ../shared/data (or $GPUOPS_TEST_DATA), or NULL if it is not there. */
const char *test_data_path(const char *name);

#endif
