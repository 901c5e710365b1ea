/* Sparse inputs, spmv and color, and the simulator's matrices. */
#include "tests/sparse_files.h"
#include "tests/support/matrices.h"

#include <math.h>

enum { N = 3000, CAPACITY = 60000, X = AFTER_MATRIX };

static const char product[] =
    "{'gpuops': 1, 'inputs': {'A': {'format': 'csr'}, 'x': {}}, 'outputs': ['y'],"
    "'nodes': [{'op': 'spmv', 'in': {'a': 'A', 'x': 'x'}, 'out': 'y'}]}";
static const char coloring[] = "{'gpuops': 1, 'inputs': {'A': {'format': 'csr'}}, 'outputs': ['y'],"
                               "'nodes': [{'op': 'color', 'in': 'A', 'out': 'y'}]}";

/* [[0, 2, 0, 1], [], [3, 0, 0, 0]], unsorted and with a repeat. */
static struct trial small_product(const char *graph)
{
    struct matrix matrix = empty_matrix(3, 5);
    add_entry(&matrix, 0, 3, 1);
    add_entry(&matrix, 0, 1, 1.5);
    add_entry(&matrix, 0, 1, 0.5);
    add_entry(&matrix, 2, 0, 3);
    struct trial trial = matrix_trial(graph, &matrix, GPUOPS_F32);
    trial.inputs[X] = literal_array("x", GPUOPS_F32, SHAPE(2, 4), VALUES(1, 2, 3, 4, 0, 1, 0, -1));
    return trial;
}

static void multiplies_a_known_matrix(void **state)
{
    (void)state;
    const struct trial trial = small_product(product);
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = run_trial(device, &trial);
        assert_values(outcome.outputs, VALUES(8, 0, 3, 1, 0, 0), 0);
    }
}

static void rows_may_be_long_or_empty(void **state)
{
    (void)state;
    static const int64_t lengths[][2] = {{5, 2048}, {6, 1}, {7, 9000}, {2000, 1239}, {N - 2, 4096}};
    struct matrix matrix = empty_matrix(N, CAPACITY);
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
        for (int64_t k = 0; k < lengths[i][1]; k++)
            add_entry(&matrix, lengths[i][0], k * 7 % 500, (double)(k % 5));
    struct trial trial = matrix_trial(product, &matrix, GPUOPS_F32);
    trial.inputs[X] = random_array("x", GPUOPS_F32, SHAPE(3, 500), 0, 1);
    assert_matches_reference(&trial, 8);
}

static void a_bad_pattern_fails_a_product(void **state)
{
    (void)state;
    struct trial trial = small_product(product);
    array_set(&trial.inputs[INDICES], 3, 4);
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = try_trial(device, &trial);
        assert_int_equal(outcome.status, GPUOPS_NUMBERS_FAILED);
        assert_contains(outcome.message, "row 2 of the matrix has a column index out of range; it "
                                         "must be at least 0 and below 4");
        assert_true(isnan(real_of(outcome.outputs, 0)) && isnan(real_of(outcome.outputs, 5)));
    }
}

/* The colouring is proper and the same on both devices. Returns the largest colour's size over the
 * mean. */
static double assert_colors(const struct matrix *matrix, int most_colors)
{
    const struct trial trial = matrix_trial(coloring, matrix, GPUOPS_F32);
    const struct outcome host = run_trial("cpu", &trial), device = run_trial(test_device(), &trial);
    assert_same_bits(device.outputs, host.outputs);
    const int64_t *colors = host.outputs[0].data;
    for (int64_t i = 0; i < matrix->count; i++)
        assert_true(matrix->entry_rows[i] == matrix->columns[i] ||
                    colors[matrix->entry_rows[i]] != colors[matrix->columns[i]]);
    double *sizes = test_allocate((size_t)most_colors * sizeof *sizes), largest = 0, count = 0;
    for (int64_t row = 0; row < matrix->rows; row++) {
        assert_in_range(colors[row], 0, most_colors - 1);
        largest = fmax(largest, ++sizes[colors[row]]);
        count = fmax(count, (double)colors[row] + 1);
    }
    return largest * count / (double)matrix->rows;
}

static void colors_are_proper_balanced_and_the_same_everywhere(void **state)
{
    (void)state;
    struct matrix graph = empty_matrix(N, CAPACITY), grid = empty_matrix(N, CAPACITY);
    add_workload(&graph, N);
    add_poisson(&grid, 54);
    assert_true(assert_colors(&graph, 14) < 1.05);
    assert_true(assert_colors(&grid, 5) < 1.05);
}

static void colors_a_clique_around_a_hub(void **state)
{
    (void)state;
    struct matrix matrix = empty_matrix(N, CAPACITY);
    for (int64_t i = 0; i < INT64_C(130) * 130; i++)
        add_entry(&matrix, i / 130, i % 130, 1);
    for (int64_t row = 0; row < N - 1; row++)
        add_edge(&matrix, row, N - 1, 1, 0);
    assert_true(assert_colors(&matrix, 131) < 4);
}

static void one_triangle_cannot_be_colored(void **state)
{
    (void)state;
    struct matrix matrix = empty_matrix(N, CAPACITY);
    for (int64_t row = 1; row < N; row++)
        add_entry(&matrix, row, row - 1, 1);
    const struct trial trial = matrix_trial(coloring, &matrix, GPUOPS_F32);
    const struct outcome host = try_trial("cpu", &trial), device = try_trial(test_device(), &trial);
    assert_contains(host.message, "lists a neighbour that does not list it");
    assert_string_equal(device.message, host.message);
}

static struct trial declared_as(const char *declaration, const char *port)
{
    return small_product(
        test_format("{'gpuops': 1, 'inputs': {'A': %s, 'x': {'shape': [2, 'k']}},"
                    "'nodes': [{'op': 'spmv', 'in': {'a': %s, 'x': 'x'}, 'out': 'y'}],"
                    "'outputs': ['y']}",
                    declaration, port));
}

static void declarations_are_checked(void **state)
{
    (void)state;
    static const char *const refusals[][3] = {
        {"{'format': 'coo'}", "'A'", "dense, csr"},
        {"{'constant': 'pattern'}", "'A'", "beside 'format': 'csr'"},
        {"{'format': 'csr', 'constant': 'values'}", "'A'", "write true or false"},
        {"{'format': 'csr', 'shape': [3]}", "'A'", "is [rows, columns]"},
        {"{'format': 'csr', 'shape': [4, 4]}", "'A'", "has 3 rows, but the graph declares 4"},
        {"{'format': 'csr', 'shape': ['k', 'k']}", "'A'", "3 in the rows of A"},
        {"{'format': 'csr', 'dtype': 'f64'}", "'A'", "inputs.A.values: the tensor is f32"},
        {"{'format': 'csr'}", "'x'", "port a takes a sparse matrix"},
        {"{'format': 'csr'}", "{'indptr': 'A.indptr', 'indices': 'A.indices'}", "'values'"},
    };
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++) {
        const struct trial trial = declared_as(refusals[i][0], refusals[i][1]);
        assert_refused(&trial, refusals[i][2]);
    }
    const struct trial trial =
        declared_as("{'format': 'csr', 'shape': ['m', 'k'], 'constant': 'pattern'}", "'A'");
    assert_int_equal(count_launches(&trial), 2);
}

static void the_simulator_solves_a_matrix_market_file(void **state)
{
    (void)state;
    write_file("a.mtx",
               "%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 4\n2 1 1\n2 2 3\n");
    write_file("b.mtx", "%%MatrixMarket matrix array real general\n2 1\n6\n7\n");
    assert_contains(
        shell(0, "\"$SIM\" run '%s' -i A=a.mtx -i b=b.mtx --device cpu", example).output,
        "x: f64[2]  min 1  max 2");
    assert_sim_fails(2, test_format("run '%s' -i b=1", example), "add -i A=FILE.mtx");
    assert_sim_fails(2, test_format("run '%s' -i A=a.npy -i b=1", example), "bind A.indptr");
}

static void public_matrices_converge_on_the_host(void **state)
{
    (void)state;
    assert_public_matrices_converge("cpu");
    assert_sim_fails(1,
                     test_format("run strict.json -i A='%s/not_spd/Trefethen_zerodiag.mtx' -i b=1 "
                                 "--device cpu",
                                 data_folder),
                     "not positive definite");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(multiplies_a_known_matrix),
        cmocka_unit_test(rows_may_be_long_or_empty),
        cmocka_unit_test(a_bad_pattern_fails_a_product),
        cmocka_unit_test(colors_are_proper_balanced_and_the_same_everywhere),
        cmocka_unit_test(colors_a_clique_around_a_hub),
        cmocka_unit_test(one_triangle_cannot_be_colored),
        cmocka_unit_test(declarations_are_checked),
        cmocka_unit_test(the_simulator_solves_a_matrix_market_file),
        cmocka_unit_test(public_matrices_converge_on_the_host),
    };
    return cmocka_run_group_tests(tests, set_up, leave_scratch_folder);
}
