/* The transforms: their definitions, known values, each way of running one, and what fuses. */
#include "tests/support/transforms.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const struct transform_case every_kind[] = {
    {"fft"},     {"ifft"},    {"rfft"},    {"irfft"},   {"dht"},     {"idht"},
    {"dct", 1},  {"dct", 2},  {"dct", 3},  {"dct", 4},  {"dst", 1},  {"dst", 2},
    {"dst", 3},  {"dst", 4},  {"idct", 1}, {"idct", 2}, {"idct", 3}, {"idct", 4},
    {"idst", 1}, {"idst", 2}, {"idst", 3}, {"idst", 4}};
enum { KIND_COUNT = sizeof every_kind / sizeof *every_kind };

static struct trial one_node(const char *node, struct array x)
{
    return (struct trial){json("{'gpuops': 1, 'inputs': {'x': {}}, 'outputs': ['y'],"
                               "'nodes': [{%s, 'in': 'x', 'out': 'y'}]}",
                               node),
                          {x}};
}

static void assert_gives(const char *node, struct array x, size_t count, const double *values)
{
    const struct trial trial = one_node(node, x);
    FOR_EACH_DEVICE (device)
        assert_values(run_trial(device, &trial).outputs, count, values, 2);
}

static void every_kind_and_norm_is_as_defined_on_cpu(void **state)
{
    static const char *const norms[] = {"backward", "ortho", "forward"};
    static const int64_t lengths[] = {1, 2, 3, 4, 5, 6, 7, 8, 12, 15, 16, 37, 74};
    for (int kind = 0; kind < KIND_COUNT; kind++)
        for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
            for (int norm = 0; norm < 3; norm++) {
                struct transform_case example = every_kind[kind];
                example.length = lengths[i];
                example.norm = norms[norm];
                example.wide = norm != 2;
                example.strided = i % 2;
                if (example.length > 1 || example.type != 1 || !strstr(example.op, "ct"))
                    assert_as_defined("cpu", &example, 6);
            }
}

/* One case for each stage and each lowering. */
static void each_method_is_as_defined_on_the_device(void **state)
{
    static const struct transform_case cases[] = {
        {"fft", 0, 1},
        {"fft", 0, 2 * 3 * 5 * 7, "ortho"},
        {"ifft", 0, 17 * 11, .wide = true},
        {"ifft", 0, 97},
        {"fft", 0, 83},
        {"rfft", 0, 2},
        {"rfft", 0, 90, "forward"},
        {"irfft", 0, 100, .strided = true, .rows = 37},
        {"rfft", 0, 45},
        {"irfft", 0, 45, "ortho"},
        {"rfft", 0, 2 * 53},
        {"irfft", 0, 2 * 53},
        {"dct", 1, 33, "ortho"},
        {"dct", 3, 64, "ortho"},
        {"dst", 2, 128, "ortho"},
        {"dst", 4, 9},
        {"idst", 4, 32, .strided = true, .rows = 20},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_as_defined(test_device(), &cases[i], 3);
}

static void long_transforms_match_the_reference(void **state)
{
    static const struct transform_case cases[] = {
        {"ifft", 0, 65536, .rows = 2},
        {"irfft", 0, 60000, .rows = 1},
        {"fft", 0, 6110, .strided = true, .rows = 5},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct trial trial = transform_trial(&cases[i]);
        assert_matches_reference(&trial, 3);
    }
}

static void odd_real_lengths_keep_their_last_bin(void **state)
{
    assert_gives("'op': 'rfft'", literal_array("x", GPUOPS_F32, SHAPE(3), VALUES(1, 2, 4)),
                 VALUES(7, 0, -2, 1.7320508));
    assert_gives("'op': 'irfft', 'n': 3",
                 literal_array("x", GPUOPS_C64, SHAPE(2), VALUES(7, 0, -2, 1.7320508)),
                 VALUES(1, 2, 4));
}

static void irfft_ignores_the_imaginary_parts_of_dc_and_nyquist(void **state)
{
    assert_gives("'op': 'irfft'",
                 literal_array("x", GPUOPS_C64, SHAPE(3), VALUES(10, 7, -2, 2, -2, -9)),
                 VALUES(1, 2, 3, 4));
    struct trial trial = transform_trial(&(struct transform_case){"irfft", 0, 8192, .rows = 1});
    const struct outcome expected = run_reference(&trial);
    float *parts = trial.inputs[0].data;
    parts[1] = parts[8193] = NAN;
    FOR_EACH_DEVICE (device)
        assert_close(run_trial(device, &trial).outputs, expected.outputs, 3);
}

static void scales_and_signs_are_scipys(void **state)
{
    assert_gives("'op': 'dct'", literal_array("x", GPUOPS_I32, SHAPE(4), VALUES(1, 2, 3, 4)),
                 VALUES(20, -6.3086441, 0, -0.4483415));
    assert_gives("'op': 'dst', 'norm': 'ortho'",
                 literal_array("x", GPUOPS_F32, SHAPE(4), VALUES(1, 0, 0, 0)),
                 VALUES(0.2705981, 0.5, 0.6532815, 0.5));
    assert_gives("'op': 'dht'", literal_array("x", GPUOPS_F32, SHAPE(4), VALUES(0, 1, 0, 0)),
                 VALUES(1, 1, -1, -1));
}

static void column_major_input_is_read_by_rows(void **state)
{
    const struct array x =
        literal_array("x", GPUOPS_F32, SHAPE(2, 4), VALUES(1, 2, 3, 4, 0, 1, 0, 0));
    assert_gives("'op': 'fft'", with_strides(x, STRIDES(1, 2)),
                 VALUES(10, 0, -2, 2, -2, 0, -2, -2, 1, 0, 0, -1, -1, 0, 0, 1));
}

static void n_pads_or_cuts_each_axis(void **state)
{
    assert_gives("'op': 'rfft', 'axes': [0, 1], 'n': [4, 2]",
                 literal_array("x", GPUOPS_F32, SHAPE(2, 3), VALUES(1, 2, 9, 3, 4, 9)),
                 VALUES(10, 0, -2, 0, 3, -7, -1, 1, -4, 0, 0, 0, 3, 7, -1, -1));
}

static void the_parts_of_a_complex_input_to_dct_are_transformed_apart(void **state)
{
    const struct trial trial = one_node(
        "'op': 'dct', 'type': 1", literal_array("x", GPUOPS_C64, SHAPE(2), VALUES(1, 2, 3, 5)));
    assert_values(run_trial("cpu", &trial).outputs, VALUES(4, 7, -2, -3), 1);
}

/* An archive of stored .npy files, whose data follow the first newline after their name. */
static void assert_fftw_vector(const char *archive, size_t bytes, const char *op, int type, int n)
{
    const char *name = test_format("%s_%d_%d.npy", op, type, n);
    const char *entry = memmem(archive, bytes, name, strlen(name));
    assert_non_null(entry);
    const char *data = (const char *)memmem(entry, 256, " \n", 2) + 2;
    struct array x = zero_array("x", GPUOPS_F64, SHAPE(n)),
                 y = zero_array("y", GPUOPS_F64, SHAPE(n));
    memcpy(y.data, data, (size_t)n * sizeof(double));
    for (int i = 0; i < n; i++)
        array_set(&x, i, i);
    const struct trial trial = one_node(test_format("'op': '%s', 'type': %d", op, type), x);
    assert_close(run_trial(n == 17 && type > 2 ? test_device() : "cpu", &trial).outputs, &y, 8);
}

static void cosine_and_sine_transforms_match_fftw(void **state)
{
    const char *path = test_data_path("dct/fftw_double_ref.npz");
    if (!path) {
        print_message("skipped: there is no shared data\n");
        skip();
    }
    enum { MOST_BYTES = 1 << 20 };
    char *archive = test_allocate(MOST_BYTES);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    const size_t bytes = fread(archive, 1, MOST_BYTES, file);
    fclose(file);
    static const int lengths[] = {2, 3, 4, 8, 12, 15, 16, 17, 32, 64, 128, 256, 512, 1024};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
        for (int type = 1; type <= 4; type++) {
            assert_fftw_vector(archive, bytes, "dct", type, lengths[i]);
            assert_fftw_vector(archive, bytes, "dst", type, lengths[i]);
        }
}

static struct trial there_and_back(const char *op, const char *options, gpuops_dtype dtype,
                                   gpuops_shape shape)
{
    return (struct trial){json("{'gpuops': 1, 'inputs': {'x': {}}, 'outputs': ['y'], 'nodes': ["
                               "{'op': '%s', 'in': 'x', 'out': 'a'%s},"
                               "{'op': 'map', 'expr': 'a / (1 + index(-1))', 'out': 'b'},"
                               "{'op': 'i%s', 'in': 'b', 'out': 'y'%s}]}",
                               op, options, op, options),
                          {{"x", dtype, shape}}};
}

static void filters_are_one_launch_while_a_row_fits_on_chip(void **state)
{
    static const int64_t lengths[] = {4, 97, 999, 1000, 1009, 4093, 4096};
    static const char *const ops[] = {"fft", "dct", "dst", "dht"};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
        for (int op = 0; op < 4; op++) {
            const struct trial trial =
                there_and_back(ops[op], "", GPUOPS_F32, SHAPE(64, lengths[i]));
            assert_int_equal(count_launches(&trial), 1);
        }
}

static void long_and_two_dimensional_filters_are_three_launches(void **state)
{
    struct trial trial = there_and_back("fft", "", GPUOPS_C64, SHAPE(4, 1 << 20));
    assert_int_equal(count_launches(&trial), 3);
    trial = there_and_back("dct", ", 'axes': [0, 1]", GPUOPS_F32, SHAPE(4096, 4096));
    assert_int_equal(count_launches(&trial), 3);
}

static void a_constant_response_is_laid_out_for_a_long_filter(void **state)
{
    const struct trial trial = {
        json("{'gpuops': 1, 'inputs': {'x': {}, 'h': {'constant': true}}, 'outputs': ['y'], "
             "'nodes': ["
             "{'op': 'fft', 'in': 'x', 'out': 'a'}, {'op': 'map', 'expr': 'a * h', 'out': 'b'},"
             "{'op': 'ifft', 'in': 'b', 'out': 'y'}]}"),
        {random_array("x", GPUOPS_C64, SHAPE(2, 32768), -1, 1),
         random_array("h", GPUOPS_C64, SHAPE(32768), -1, 1)}};
    assert_matches_reference(&trial, 4);
    const struct outcome outcome = run_trial(test_device(), &trial);
    assert_int_equal(outcome.counters.prepare_launches, 1);
    assert_int_equal(outcome.counters.launches, 3);
}

static void small_trailing_axes_share_a_tile(void **state)
{
    struct trial trial = there_and_back("dct", ", 'axes': [-2, -1]", GPUOPS_F32, SHAPE(11, 8, 8));
    trial.inputs[0] = random_array("x", GPUOPS_F32, SHAPE(11, 8, 8), -1, 1);
    assert_int_equal(count_launches(&trial), 1);
    assert_matches_reference(&trial, 4);
}

static void a_square_of_256_is_one_launch_in_a_cluster(void **state)
{
    const struct trial trial =
        one_node("'op': 'fft'", (struct array){"x", GPUOPS_C64, SHAPE(3, 65536)});
    assert_int_equal(count_launches(&trial), 1);
}

static void bad_nodes_are_refused(void **state)
{
    static const char *const refusals[][2] = {
        {"'op': 'fft', 'n': 0", "length of 0"},
        {"'op': 'fft', 'axis': 0, 'axes': [1]", "not both"},
        {"'op': 'fft', 'axes': [1, -1]", "axis 1 twice"},
        {"'op': 'fft', 'axes': [0, 1], 'n': 4", "1 lengths for 2 axes"},
        {"'op': 'irfft', 'axis': 0", "length of 0"},
        {"'op': 'dct', 'type': 5", "1, 2, 3 or 4"},
        {"'op': 'dct', 'type': 1, 'axis': 0", "at least 2"},
        {"'op': 'fft', 'twist': 2", "unknown"},
    };
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++) {
        const struct trial trial =
            one_node(refusals[i][0], zero_array("x", GPUOPS_F32, SHAPE(1, 4)));
        assert_refused(&trial, refusals[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_and_norm_is_as_defined_on_cpu),
        cmocka_unit_test(each_method_is_as_defined_on_the_device),
        cmocka_unit_test(long_transforms_match_the_reference),
        cmocka_unit_test(odd_real_lengths_keep_their_last_bin),
        cmocka_unit_test(irfft_ignores_the_imaginary_parts_of_dc_and_nyquist),
        cmocka_unit_test(scales_and_signs_are_scipys),
        cmocka_unit_test(column_major_input_is_read_by_rows),
        cmocka_unit_test(n_pads_or_cuts_each_axis),
        cmocka_unit_test(the_parts_of_a_complex_input_to_dct_are_transformed_apart),
        cmocka_unit_test(cosine_and_sine_transforms_match_fftw),
        cmocka_unit_test(filters_are_one_launch_while_a_row_fits_on_chip),
        cmocka_unit_test(long_and_two_dimensional_filters_are_three_launches),
        cmocka_unit_test(a_constant_response_is_laid_out_for_a_long_filter),
        cmocka_unit_test(small_trailing_axes_share_a_tile),
        cmocka_unit_test(a_square_of_256_is_one_launch_in_a_cluster),
        cmocka_unit_test(bad_nodes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
