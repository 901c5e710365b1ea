#include "tests/support/systems.h"

static const char *const methods[] = {"cr", "pcr", "wang_mou", "ladner_fischer"};
static const gpuops_dtype dtypes[] = {GPUOPS_F32, GPUOPS_F64, GPUOPS_C64, GPUOPS_C128};

/* Takes the methods, types and settings in turn, so that some dozens of lengths meet most pairs. */
static struct batch batch_number(int number, int64_t length)
{
    return (struct batch){dtypes[(number + number / 4) % 4], length, methods[number % 4],
                          .periodic = number % 3 == 0, .strided = number % 5 == 0};
}

static void every_short_length_is_right(void **state)
{
    (void)state;
    for (int length = 1; length <= 40; length++) {
        struct batch batch = batch_number(length, length);
        batch.count = 8 * (int64_t)FAMILIES;
        assert_solves_every_family(&batch, 4);
    }
}

static void lengths_around_powers_of_two_are_right(void **state)
{
    (void)state;
    int number = 0;
    for (int64_t power = 64; power <= 16384; power *= 2)
        for (int64_t length = power - 1; length <= power + 2; length++) {
            const struct batch batch = batch_number(number++ + (int)(power % 7), length);
            assert_solves_every_family(&batch, 4);
        }
}

static void every_method_solves_long_systems(void **state)
{
    (void)state;
    for (int method = 0; method < 4; method++)
        for (int periodic = 0; periodic < 2; periodic++)
            assert_solves_every_family(
                &(struct batch){GPUOPS_F32, 300001, methods[method], .periodic = periodic}, 4);
}

static void solves_systems_of_more_than_2_to_the_24_rows(void **state)
{
    (void)state;
    assert_solves_every_family(&(struct batch){GPUOPS_F32, (1 << 24) + 3, .count = LAPLACIAN + 1},
                               4);
}

static void solves_a_batch_of_70000(void **state)
{
    (void)state;
    assert_solves_every_family(&(struct batch){GPUOPS_F32, 12, .count = 70000}, 4);
}

/* An argument is a pattern for the names of the tests to run. */
int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_short_length_is_right),
        cmocka_unit_test(lengths_around_powers_of_two_are_right),
        cmocka_unit_test(every_method_solves_long_systems),
        cmocka_unit_test(solves_systems_of_more_than_2_to_the_24_rows),
        cmocka_unit_test(solves_a_batch_of_70000),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
