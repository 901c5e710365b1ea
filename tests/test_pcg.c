/* pcg_mcgs. Every matrix here has the same sizes, so that the device compiles few kernels. */
#include "tests/pcg_cases.h"
#include "tests/support/job.h"

enum { N = 2304, CAPACITY = 45000 };

static struct matrix workload(int64_t reach)
{
    struct matrix matrix = empty_matrix(N, CAPACITY);
    add_workload(&matrix, reach);
    return matrix;
}

/* [[a, b], [b, c]], then the identity times a. */
static struct matrix two_by_two(double a, double b, double c)
{
    struct matrix matrix = empty_matrix(N, CAPACITY);
    add_entry(&matrix, 0, 0, a);
    add_edge(&matrix, 0, 1, -b, 0);
    add_entry(&matrix, 1, 1, c);
    add_diagonal(&matrix, 2, a);
    return matrix;
}

static struct matrix chain(int64_t length)
{
    struct matrix matrix = empty_matrix(N, CAPACITY);
    add_diagonal(&matrix, 0, 2);
    for (int64_t row = 1; row < length; row++)
        add_edge(&matrix, row, row - 1, 1, 0);
    return matrix;
}

static void takes_the_iterations_of_the_textbook(void **state)
{
    (void)state;
    for (int64_t reach = 40; reach < 100 * (int64_t)N; reach *= 100) {
        const struct matrix matrix = workload(reach);
        struct trial trial = pcg_trial(&matrix, GPUOPS_F32, "");
        assert_converges_like_the_textbook(&trial, 1e-5);
        give_colors(&trial, 8);
        assert_converges_like_the_textbook(&trial, 1e-5);
    }
    struct matrix grid = empty_matrix(N, CAPACITY);
    add_poisson(&grid, 48);
    const struct trial trial = pcg_trial(&grid, GPUOPS_F64, "");
    assert_converges_like_the_textbook(&trial, 1e-8);
}

static void gives_the_same_bits_on_every_run(void **state)
{
    (void)state;
    const struct matrix matrix = workload(N);
    struct trial trial = pcg_trial(&matrix, GPUOPS_F32, "");
    const struct outcome once = run_trial(test_device(), &trial);
    trial.runs = 3;
    const struct outcome thrice = run_trial(test_device(), &trial);
    assert_same_bits(&once.outputs[X], &thrice.outputs[X]);
}

static void each_right_side_has_its_own_scale_and_status(void **state)
{
    (void)state;
    const double scales[] = {0, 1e-25, 1e20, NAN, 1};
    const struct matrix matrix = two_by_two(4, 1, 3);
    struct trial trial = pcg_trial(&matrix, GPUOPS_F32, "");
    trial.inputs[B] = zero_array("b", GPUOPS_F32, SHAPE(5, N));
    for (int64_t i = 0; i < 10; i++)
        array_set(&trial.inputs[B], i / 2 * N + i % 2, scales[i / 2] * (double)(6 + i % 2));
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = run_trial(device, &trial);
        assert_values(&outcome.outputs[STATUS], VALUES(0, 0, 0, 2, 0), 0);
        assert_true(real_of(&outcome.outputs[ITERATIONS], 0) == 0);
        for (int64_t i = 0; i < 10; i++) {
            const double x = real_of(&outcome.outputs[X], i / 2 * N + i % 2);
            const double expected = scales[i / 2] * (double)(1 + i % 2);
            assert_true(isnan(expected) ? isnan(x) : fabs(x - expected) <= 1e-5 * expected);
        }
    }
    trial.graph = pcg_graph("", "", false);
    FOR_EACH_DEVICE (device)
        assert_contains(try_trial(device, &trial).message, "system 3 of 5 has a right-hand side");
}

static void a_matrix_may_have_any_scale(void **state)
{
    (void)state;
    for (int power = -30; power <= 30; power += 60) {
        const double scale = pow(10, power);
        const struct matrix matrix = two_by_two(4 * scale, scale, 3 * scale);
        const struct trial trial = pcg_trial(&matrix, GPUOPS_F32, "");
        assert_converges_like_the_textbook(&trial, 1e-5);
    }
}

static void stalls_where_f32_can_get_no_further(void **state)
{
    (void)state;
    const struct matrix matrix = chain(400);
    struct trial strict = pcg_trial(&matrix, GPUOPS_F32, "'rtol': 1e-5, ");
    fill_b(&strict, 400, 0.1);
    struct trial lenient = strict, unowned = strict;
    lenient.graph = pcg_graph("", "", true);
    unowned.graph = pcg_graph("", "'rtol': 1e-5, ", false);
    FOR_EACH_DEVICE (device) {
        const struct outcome stalled = run_trial(device, &strict),
                             content = run_trial(device, &lenient);
        const double residual = assert_ends(&strict, &stalled, 0, 2);
        assert_true(residual > 1e-5 && residual < 1e-2);
        assert_true(real_of(&stalled.outputs[ITERATIONS], 0) < 1500);
        assert_true(assert_ends(&lenient, &content, 0, 0) < 1e-2);
    }
    const struct outcome failed = try_trial("cpu", &unowned);
    assert_contains(failed.message, "system 0 of 1 stalled");
}

static void stops_at_the_iteration_limit_or_at_atol(void **state)
{
    (void)state;
    const struct matrix matrix = workload(40);
    const struct trial limited = pcg_trial(&matrix, GPUOPS_F32, "'max_iterations': 3, ");
    const struct trial loose = pcg_trial(&matrix, GPUOPS_F32, "'rtol': 0, 'atol': 0.5, ");
    struct trial unowned = limited;
    unowned.graph = pcg_graph("", "'max_iterations': 3, ", false);
    FOR_EACH_DEVICE (device) {
        const struct outcome cut = run_trial(device, &limited), rough = run_trial(device, &loose);
        assert_true(assert_ends(&limited, &cut, 0, 1) < 0.5);
        assert_values(&cut.outputs[ITERATIONS], VALUES(3), 0);
        const double residual = assert_ends(&loose, &rough, 0, 0); /* ||b|| is about 28. */
        assert_true(residual < 0.02 && residual > 0.002);
        const struct outcome failed = try_trial(device, &unowned);
        assert_int_equal(failed.status, GPUOPS_NUMBERS_FAILED);
        assert_contains(failed.message, "did not converge within max_iterations");
        assert_true(isnan(real_of(&failed.outputs[X], N - 1)));
    }
}

static void a_start_is_used(void **state)
{
    (void)state;
    const struct matrix matrix = workload(40);
    struct trial trial = pcg_trial(&matrix, GPUOPS_F32, "'rtol': 1e-3, ");
    const struct array start = run_trial("cpu", &trial).outputs[X];
    trial.inputs[EXTRA] = start;
    trial.inputs[EXTRA].name = "x0";
    trial.graph = pcg_graph("x0", "'rtol': 1e-3, ", true);
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = run_trial(device, &trial);
        assert_values(&outcome.outputs[ITERATIONS], VALUES(0), 0);
        assert_same_bits(&outcome.outputs[X], &trial.inputs[EXTRA]);
    }
    trial.graph = pcg_graph("x0", "", true);
    assert_converges_like_the_textbook(&trial, 1e-5);
}

static void an_indefinite_matrix_has_status_3(void **state)
{
    (void)state;
    const struct matrix matrix = two_by_two(1, 2, 1);
    struct trial trial = pcg_trial(&matrix, GPUOPS_F32, "");
    fill_b(&trial, 1, 1);
    array_set(&trial.inputs[B], 1, -1);
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = run_trial(device, &trial);
        assert_ends(&trial, &outcome, 0, 3);
    }
}

static void solves_many_colors_and_long_rows(void **state)
{
    (void)state;
    struct matrix dense = empty_matrix(N, CAPACITY), arrow = empty_matrix(N, CAPACITY);
    for (int64_t i = 0; i < INT64_C(70) * 70; i++)
        add_entry(&dense, i / 70, i % 70, 1);
    add_diagonal(&dense, 0, 70);
    struct trial trial = pcg_trial(&dense, GPUOPS_F32, "");
    fill_b(&trial, 70, 140);
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = run_trial(device, &trial);
        for (int64_t row = 0; row < N; row++)
            assert_true(fabs(real_of(&outcome.outputs[X], row) - (row < 70)) < 1e-4);
    }
    /* Hubs of three colours, so that both triangles are long, and repeated diagonals. */
    for (int64_t row = 3; row < N; row++) {
        add_edge(&arrow, row, row % 2 ? 0 : 2, 1, 1.5);
        add_edge(&arrow, row, 1, 0.5, 1.5);
    }
    add_edge(&arrow, 0, 1, 1, 1);
    add_edge(&arrow, 1, 2, 1, 1);
    trial = pcg_trial(&arrow, GPUOPS_F64, "");
    assert_converges_like_the_textbook(&trial, 1e-8);
    give_colors(&trial, 1);
    for (int64_t row = 0; row < 3; row++)
        array_set(&trial.inputs[EXTRA], row, (double)(row * 1000 - 999));
    assert_converges_like_the_textbook(&trial, 1e-8);
}

static void stored_zeros_and_rounding_are_no_fault(void **state)
{
    (void)state;
    struct matrix matrix = workload(40);
    matrix.values[0] *= 1 + 3e-7;
    add_entry(&matrix, 5, 13, 0);
    add_entry(&matrix, 2, 2001, 0);
    struct trial trial = pcg_trial(&matrix, GPUOPS_F32, "");
    assert_converges_like_the_textbook(&trial, 1e-5);
    give_colors(&trial, 8);
    assert_converges_like_the_textbook(&trial, 1e-5);
}

/* With `status`, a fault of the numbers is status 3, and any other still fails the run. */
static void assert_fault(struct trial trial, const char *message, bool of_the_numbers)
{
    FOR_EACH_DEVICE (device)
        for (int owns = 0; owns < 2; owns++) {
            trial.graph = pcg_graph(trial.inputs[EXTRA].name ? "colors" : "", "", owns);
            const struct outcome outcome = try_trial(device, &trial);
            assert_int_equal(outcome.status,
                             owns && of_the_numbers ? GPUOPS_OK : GPUOPS_NUMBERS_FAILED);
            assert_contains(outcome.message, owns && of_the_numbers ? "" : message);
            assert_true(isnan(real_of(&outcome.outputs[X], 0)));
            if (owns)
                assert_values(&outcome.outputs[STATUS], VALUES(3), 0);
        }
}

/* Row r of the chain begins at entry 3 r - 1 with its diagonal; r - 1 and r + 1 follow. */
static struct trial spoiled_chain(int part, int64_t index, double value)
{
    const struct matrix matrix = chain(N);
    struct trial trial = pcg_trial(&matrix, GPUOPS_F32, "");
    array_set(&trial.inputs[part], index, value);
    array_set(&trial.inputs[part], index + 300, value);
    return trial;
}

static void each_fault_names_its_first_row(void **state)
{
    (void)state;
    assert_fault(spoiled_chain(INDPTR, 0, 1), "row 0 of the matrix does not start at entry 0",
                 false);
    assert_fault(spoiled_chain(INDPTR, 8, -5), "row 7 of the matrix ends before it begins", false);
    assert_fault(spoiled_chain(INDICES, 30, N), "row 10 of the matrix has a column index out",
                 false);
    assert_fault(spoiled_chain(INDICES, 33, -1), "row 11 of the matrix has a column index", false);
    assert_fault(spoiled_chain(ENTRIES, 30, NAN), "row 10 of the matrix has a value that is not",
                 true);
    assert_fault(spoiled_chain(ENTRIES, 29, 0), "row 10 of the matrix has a diagonal", true);
    assert_fault(spoiled_chain(ENTRIES, 29, -2), "row 10 of the matrix has a diagonal", true);
    assert_fault(spoiled_chain(ENTRIES, 30, -0.999), "row 9 of the matrix differs from its", true);

    struct trial trial = spoiled_chain(ENTRIES, 29, 2);
    give_colors(&trial, 2);
    array_set(&trial.inputs[EXTRA], 21, 0);
    assert_fault(trial, "row 20 of the matrix has a neighbour of its own colour", false);
    array_set(&trial.inputs[INDPTR], N, CAPACITY + 1);
    assert_fault(trial, "row 2303 of the matrix ends past the last entry", false);

    struct matrix triangle = empty_matrix(N, CAPACITY);
    add_diagonal(&triangle, 0, 2);
    for (int64_t row = 5; row < N; row++)
        add_entry(&triangle, row, row - 1, -1);
    assert_fault(pcg_trial(&triangle, GPUOPS_F32, ""), "row 4 of the matrix differs", true);
}

static void wide_indices_are_never_cut_short(void **state)
{
    (void)state;
    struct trial trial = spoiled_chain(ENTRIES, 29, 2);
    const struct array narrow = trial.inputs[INDICES];
    trial.inputs[INDICES] = zero_array("A.indices", GPUOPS_I64, narrow.shape);
    for (int64_t i = 0; i < CAPACITY; i++)
        array_set(&trial.inputs[INDICES], i, real_of(&narrow, i) + (i == 30 ? 0x1p32 : 0));
    assert_fault(trial, "row 10 of the matrix has a column index out of range", false);
}

static int launches_with(const char *constant)
{
    const struct matrix matrix = chain(N);
    struct trial trial = pcg_trial(&matrix, GPUOPS_F32, "");
    trial.graph =
        test_format("{'gpuops': 1, 'inputs': {'A': {'format': 'csr', 'constant': %s}, 'b': {}},"
                    "'nodes': [{'op': 'pcg_mcgs', 'in': {'a': 'A', 'b': 'b'}, 'out': 'x'}],"
                    "'outputs': ['x']}",
                    constant);
    return count_launches(&trial);
}

static void constants_leave_one_launch(void **state)
{
    (void)state;
    assert_int_equal(launches_with("true"), 1);
    assert_int_equal(launches_with("'pattern'"), 6);
    assert_true(launches_with("false") > 6);
}

static void new_values_go_into_a_constant_pattern(void **state)
{
    (void)state;
    const char *graph =
        "{'gpuops': 1, 'inputs': {'p': {'dtype': 'i32', 'shape': [3], 'constant': true},"
        "'i': {'dtype': 'i32', 'shape': [4], 'constant': true}, 'v': {'shape': [4]}, 'b': "
        "{'shape': [2]}},"
        "'nodes': [{'op': 'pcg_mcgs', 'out': 'x',"
        "  'in': {'a': {'indptr': 'p', 'indices': 'i', 'values': 'v'}, 'b': 'b'}},"
        " {'op': 'map', 'expr': 'round(x * 100)', 'out': 'y'}], 'outputs': ['y']}";
    FOR_EACH_DEVICE (device) {
        struct job *job = job_open(test_context(device), graph, 0);
        job_write(job, &job->inputs[0], VALUES(0, 2, 4));
        job_write(job, &job->inputs[1], VALUES(1, 0, 0, 1));
        job_write(job, &job->inputs[2], VALUES(1, 4, 1, 3));
        job_write(job, &job->inputs[3], VALUES(6, 7));
        assert_ok(job_run(job));
        job_expect(job, &job->outputs[0], VALUES(100, 200));
        const uint64_t prepared = job_counters(job).prepare_launches;
        job_write(job, &job->inputs[2], VALUES(2, 8, 2, 6));
        assert_ok(job_run(job));
        job_expect(job, &job->outputs[0], VALUES(50, 100));
        assert_int_equal(job_counters(job).prepare_launches, prepared);
        job_write(job, &job->inputs[2], VALUES(1, 4, 2, 3));
        assert_fails(job_run(job), GPUOPS_NUMBERS_FAILED, "not symmetric");
        job_close(job);
    }
}

static void no_rows_and_no_problems_succeed(void **state)
{
    (void)state;
    const struct matrix none = empty_matrix(0, 0), some = chain(N);
    const struct trial rowless = pcg_trial(&none, GPUOPS_F32, "");
    struct trial unasked = pcg_trial(&some, GPUOPS_F32, "");
    unasked.inputs[B] = zero_array("b", GPUOPS_F32, SHAPE(0, N));
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = run_trial(device, &rowless);
        assert_values(&outcome.outputs[STATUS], VALUES(0), 0);
        assert_int_equal(run_trial(device, &unasked).outputs[X].shape.extents[0], 0);
    }
}

static void refuses_shapes_that_disagree(void **state)
{
    (void)state;
    const struct matrix matrix = chain(N);
    const struct trial good = pcg_trial(&matrix, GPUOPS_F32, "");
    struct trial trial = good;
    trial.inputs[B].shape = SHAPE(N, 1);
    assert_refused(&trial, "the matrix has 2304 rows; they go on the last axis");
    trial = good;
    trial.inputs[ENTRIES].shape = SHAPE(7);
    assert_refused(&trial, "45000 indices but 7 values");
    trial = good;
    give_colors(&trial, 2);
    trial.inputs[EXTRA].shape = SHAPE(1);
    assert_refused(&trial, "colors has shape");
    trial = pcg_trial(&matrix, GPUOPS_F32, "'rtol': -1, ");
    assert_refused(&trial, "cannot be negative");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_the_iterations_of_the_textbook),
        cmocka_unit_test(gives_the_same_bits_on_every_run),
        cmocka_unit_test(each_right_side_has_its_own_scale_and_status),
        cmocka_unit_test(a_matrix_may_have_any_scale),
        cmocka_unit_test(stalls_where_f32_can_get_no_further),
        cmocka_unit_test(stops_at_the_iteration_limit_or_at_atol),
        cmocka_unit_test(a_start_is_used),
        cmocka_unit_test(an_indefinite_matrix_has_status_3),
        cmocka_unit_test(solves_many_colors_and_long_rows),
        cmocka_unit_test(stored_zeros_and_rounding_are_no_fault),
        cmocka_unit_test(each_fault_names_its_first_row),
        cmocka_unit_test(wide_indices_are_never_cut_short),
        cmocka_unit_test(constants_leave_one_launch),
        cmocka_unit_test(new_values_go_into_a_constant_pattern),
        cmocka_unit_test(no_rows_and_no_problems_succeed),
        cmocka_unit_test(refuses_shapes_that_disagree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
