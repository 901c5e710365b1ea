#include "tests/support/systems.h"

#include <math.h>
#include <string.h>

#define PORTS "'lower': 'lower', 'diag': 'diag', 'upper': 'upper', 'rhs': 'rhs'"
#define INPUTS "'gpuops': 1, 'inputs': {'lower': {}, 'diag': {}, 'upper': {}, 'rhs': {}}"
#define SOLVE \
    "{" INPUTS ", 'nodes': [{'op': 'tridiag', 'in': {" PORTS "}, 'out': 'x'}], 'outputs': ['x']}"
/* Chunks of 16 rows and of 8 links, so that some hundreds of rows take every kind of pass. */
#define SMALL_CHUNKS "tridiag_longest=64,tridiag_lanes=4,tridiag_held=4,tridiag_links=8"

static void solves_small_known_systems(void **state)
{
    (void)state;
    /* Needs a pivot; a tiny pivot; unused ends; denormal entries. */
    const gpuops_shape shape = SHAPE(4, 3);
    const double t = 0x1p-128;
    const struct trial trial = {
        SOLVE,
        {literal_array("lower", GPUOPS_F32, shape, VALUES(0, 1, 1, 0, 1, 0, NAN, 1, 1, 0, t, t)),
         literal_array("diag", GPUOPS_F32, shape,
                       VALUES(0, 0, 1, 1e-20, 1, 1, 2, 2, 2, 2 * t, 2 * t, 2 * t)),
         literal_array("upper", GPUOPS_F32, shape, VALUES(1, 1, 0, 1, 0, 0, 1, 1, NAN, t, t, 0)),
         literal_array("rhs", GPUOPS_F32, shape,
                       VALUES(2, 4, 5, 1, 2, 7, 4, 8, 8, 4 * t, 8 * t, 8 * t))}};
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = run_trial(device, &trial);
        assert_values(&outcome.outputs[0], VALUES(1, 2, 3, 1, 1, 7, 1, 2, 3, 1, 2, 3), 2);
    }
}

static void solves_systems_of_one_and_two_rows(void **state)
{
    (void)state;
    assert_solves_every_family(&(struct batch){GPUOPS_F32, 1}, 4);
    assert_solves_every_family(&(struct batch){GPUOPS_C64, 2, .periodic = true}, 4);
}

static void auto_stays_within_four_epsilons(void **state)
{
    (void)state;
    assert_solves_every_family(&(struct batch){GPUOPS_F32, 4096}, 4);
}

static void each_method_solves_every_family(void **state)
{
    (void)state;
    assert_solves_every_family(&(struct batch){GPUOPS_F32, 4001, "pcr"}, 4);
    assert_solves_every_family(&(struct batch){GPUOPS_F64, 333, "wang_mou", .periodic = true}, 4);
    assert_solves_every_family(&(struct batch){GPUOPS_C64, 97, "ladner_fischer", .strided = true},
                               4);
}

/* ---- Failures, among systems that are left alone. ---- */

enum { NEUMANN = 1, ZERO_ROW, ZERO_COLUMN, OVERFLOWS, NAN_MATRIX, NAN_RHS, SPOILT, BAD_ROW = 17 };

static struct row spoilt_row(int64_t system, int64_t i, int64_t n)
{
    const struct row usual = {-1, 3, -1, 1};
    switch (system) {
    case NEUMANN:
        return (struct row){-1, i == 0 || i == n - 1 ? 1 : 2, -1, 1};
    case ZERO_ROW:
        return i == BAD_ROW ? (struct row){0, 0, 0, 1} : usual;
    case ZERO_COLUMN:
        return (struct row){i != BAD_ROW + 1, i != BAD_ROW ? 0.5 : 0, i != BAD_ROW - 1, 1};
    case OVERFLOWS:
        return i == BAD_ROW ? (struct row){0, 1e-30, 0, 1e30} : usual;
    case NAN_MATRIX:
        return i == BAD_ROW ? (struct row){NAN, 3, -1, 1} : usual;
    default:
        return i == BAD_ROW ? (struct row){-1, 3, -1, NAN} : usual;
    }
}

static struct trial spoilt_systems(const struct batch *batch)
{
    struct trial trial = make_systems(batch);
    for (int64_t system = NEUMANN; system < SPOILT; system++)
        for (int64_t i = 0; i < batch->length; i++)
            set_row(batch, &trial, system, i, spoilt_row(system, i, batch->length));
    return trial;
}

static void assert_failures_are_kept_apart(const struct batch *batch)
{
    const struct trial sound = make_systems(batch), spoilt = spoilt_systems(batch);
    FOR_EACH_DEVICE (device) {
        const struct outcome before = run_trial(device, &sound), after = run_trial(device, &spoilt);
        for (int64_t system = 0; system <= UNIFORM; system++) {
            const bool is_spoilt = system >= NEUMANN && system < SPOILT;
            const int64_t info = (int64_t)creal(array_get(&after.outputs[1], system));
            assert_int_equal(info != 0, is_spoilt && system < NAN_MATRIX);
            for (int64_t i = 0; i < batch->length; i++) {
                const int64_t place = place_of(batch, system, i);
                const double complex x = array_get(&after.outputs[0], place);
                assert_true(is_spoilt ? isnan(creal(x))
                                      : x == array_get(&before.outputs[0], place));
            }
        }
        assert_int_equal(array_get(&after.outputs[1], ZERO_COLUMN), BAD_ROW + 1);
        assert_int_equal(array_get(&after.outputs[1], NEUMANN), batch->length);
    }
}

static void a_singular_system_leaves_its_neighbours_alone(void **state)
{
    (void)state;
    const struct batch batch = {GPUOPS_F32, 50};
    assert_solves_every_family(&batch, 4);
    assert_failures_are_kept_apart(&batch);
}

static void long_systems_go_by_chunks(void **state)
{
    (void)state;
    const struct batch batch = {GPUOPS_F32, 305, .strided = true, .tuning = SMALL_CHUNKS};
    assert_solves_every_family(&batch, 4);
    assert_failures_are_kept_apart(&batch);
}

static void a_cluster_solves_longer_systems_in_one_launch(void **state)
{
    (void)state;
    const struct batch batches[] = {
        {GPUOPS_F32, 4096, .strided = true, .unowned = true, .count = 32},
        {GPUOPS_C64, 9001, "wang_mou", .periodic = true, .unowned = true},
        {GPUOPS_F64, 1500, "pcr", .strided = true, .unowned = true, .count = 24},
    };
    for (int i = 0; i < 3; i++) {
        const struct trial trial = make_systems(&batches[i]);
        assert_int_equal(count_launches(&trial), 1);
    }
    if (strncmp(test_device(), "cuda", 4) != 0) {
        print_message("only CUDA has clusters, so their results are not checked\n");
        skip();
    }
    for (int i = 0; i < 3; i++) {
        struct batch batch = batches[i];
        batch.unowned = false;
        assert_solves_every_family(&batch, 4);
        if (i == 0)
            assert_failures_are_kept_apart(&batch);
    }
}

static void a_singular_system_fails_the_run_without_info(void **state)
{
    (void)state;
    const struct batch batch = {GPUOPS_F32, 20, .unowned = true, .count = UNIFORM};
    struct trial trial = spoilt_systems(&batch);
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = try_trial(device, &trial);
        assert_int_equal(outcome.status, GPUOPS_NUMBERS_FAILED);
        assert_contains(outcome.message, "(tridiag): system 1 of 8 is singular");
        assert_true(backward_error(&batch, &trial, &outcome.outputs[0], LESP) <= 4);
    }
    for (int64_t i = 0; i < batch.length; i++)
        set_row(&batch, &trial, NEUMANN, i, spoilt_row(ZERO_COLUMN, i, batch.length));
    FOR_EACH_DEVICE (device)
        assert_contains(try_trial(device, &trial).message, "system 1 of 8 is singular at row 17;");
}

/* ---- Graphs. ---- */

static void fuses_between_real_transforms(void **state)
{
    (void)state;
    const struct trial trial = {
        "{'gpuops': 1, 'inputs': {'x': {}, 'side': {}}, 'nodes': ["
        "{'op': 'rfft', 'in': 'x', 'out': 'spectrum'},"
        "{'op': 'map', 'expr': '3 + index(-1)', 'like': 'spectrum', 'out': 'diag'},"
        "{'op': 'tridiag', 'out': 'solved',"
        " 'in': {'lower': 'side', 'diag': 'diag', 'upper': 'side', 'rhs': 'spectrum'}},"
        "{'op': 'scan', 'in': 'solved', 'out': 'sums'},"
        "{'op': 'irfft', 'in': 'sums', 'out': 'y'}], 'outputs': ['y']}",
        {random_array("x", GPUOPS_F32, SHAPE(5, 64), -1, 1), weak_real("side", -1)}};
    assert_matches_reference(&trial, 16);
    struct trial longer = trial;
    for (int64_t n = 4; n <= 4096; n *= 2) {
        longer.inputs[0].shape = SHAPE(1024, n);
        assert_int_equal(count_launches(&longer), 1);
    }
}

static void shared_coefficients_are_never_written_out(void **state)
{
    (void)state;
    struct trial trial = {
        "{'gpuops': 1, 'inputs': {'r': {}, 'profile': {}, 'u': {}}, 'nodes': ["
        "{'op': 'map', 'expr': 'profile + 2 * r + u * u', 'out': 'middle'},"
        "{'op': 'tridiag', 'in': {'lower': 'r', 'diag': 'middle', 'upper': 'profile', 'rhs': 'u'},"
        " 'out': 'next'}], 'outputs': ['next']}",
        {weak_real("r", 1),
         {"profile", GPUOPS_F32, SHAPE(1024)},
         {"u", GPUOPS_F32, SHAPE(4096, 1024)}}};
    assert_int_equal(count_launches(&trial), 1);
    assert_contains(explain_trial(&trial, GPUOPS_EXPLAIN_TEXT), "launch 1: moves 32 MiB");
    trial.inputs[1] = weak_real("profile", 3);
    trial.inputs[2].shape = SHAPE((1 << 24) + 1);
    assert_int_equal(count_launches(&trial), 5);
    assert_contains(explain_trial(&trial, GPUOPS_EXPLAIN_TEXT), "launch 1: moves 64.");
    assert_contains(explain_trial(&trial, GPUOPS_EXPLAIN_TEXT), "launch 5: moves 128.");
}

static void refuses_what_is_no_system(void **state)
{
    (void)state;
    struct trial trial = make_systems(&(struct batch){GPUOPS_F32, 0});
    assert_refused(&trial, "axis 1 is empty");
    trial = make_systems(&(struct batch){GPUOPS_F32, 4});
    trial.inputs[0] = zero_array("lower", GPUOPS_F32, SHAPE(3));
    assert_refused(&trial, "broadcast");
}

static void an_empty_batch_succeeds(void **state)
{
    (void)state;
    const struct trial trial = {SOLVE,
                                {weak_real("lower", 1), weak_real("diag", 4), weak_real("upper", 1),
                                 zero_array("rhs", GPUOPS_I32, SHAPE(0, 9))}};
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = run_trial(device, &trial);
        assert_int_equal(array_elements(&outcome.outputs[0]), 0);
    }
}

/* An argument is a pattern for the names of the tests to run. */
int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(solves_small_known_systems),
        cmocka_unit_test(solves_systems_of_one_and_two_rows),
        cmocka_unit_test(auto_stays_within_four_epsilons),
        cmocka_unit_test(each_method_solves_every_family),
        cmocka_unit_test(a_singular_system_leaves_its_neighbours_alone),
        cmocka_unit_test(long_systems_go_by_chunks),
        cmocka_unit_test(a_cluster_solves_longer_systems_in_one_launch),
        cmocka_unit_test(a_singular_system_fails_the_run_without_info),
        cmocka_unit_test(fuses_between_real_transforms),
        cmocka_unit_test(shared_coefficients_are_never_written_out),
        cmocka_unit_test(refuses_what_is_no_system),
        cmocka_unit_test(an_empty_batch_succeeds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
