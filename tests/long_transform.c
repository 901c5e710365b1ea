/* Every length to 4096, and some awkward long ones, against the reference.
 *
 *     long_transform [FIRST STEP]    takes only every STEP-th length, to share the work out
 *
 * Each length takes the next of the kinds, types and axes in turn, and a kernel of its own. */
#include "tests/support/transforms.h"

#include <stdlib.h>

enum { LAST_SWEPT = 4096 };

static int64_t first = 1, step = 1;

static struct transform_case case_of(int64_t length)
{
    static const struct transform_case kinds[] = {
        {"fft"},    {"rfft"},   {"ifft"}, {"irfft"},  {"dct", 2}, {"fft"},   {"idct", 2},
        {"dst", 4}, {"dct", 1}, {"dht"},  {"dst", 1}, {"dst", 3}, {"dct", 4}};
    struct transform_case example = kinds[length % (sizeof kinds / sizeof *kinds)];
    example.length = length;
    example.wide = length % 7 == 3;
    example.strided = length % 11 == 5;
    example.rows = example.strided ? 9 : 3;
    return example;
}

static void assert_length(const struct transform_case *example)
{
    const struct trial trial = transform_trial(example);
    const struct outcome expected = run_reference(&trial);
    /* The reference is no more precise than an f64 result. */
    const double error =
        error_in_epsilons(run_trial(test_device(), &trial).outputs, expected.outputs);
    if (!(error <= (example->wide ? 6 : 3.5)))
        fail_msg("off by %g epsilons in %s", error, trial.graph);
}

static void every_length_to_4096_matches_the_reference(void **state)
{
    for (int64_t length = first; length <= LAST_SWEPT; length += step) {
        const struct transform_case example = case_of(length);
        assert_length(&example);
    }
}

static void awkward_long_lengths_match_the_reference(void **state)
{
    static const int64_t lengths[] = {6110,  8192,  8738,   10007,   16384,   19881,  32768,  53934,
                                      65536, 65537, 131072, 1000000, 1048576, 999983, 1 << 22};
    for (size_t i = (size_t)(first % step); i < 2 * sizeof lengths / sizeof *lengths;
         i += (size_t)step) {
        struct transform_case example = case_of(lengths[i / 2]);
        if (i % 2)
            example = (struct transform_case){"fft", 0, lengths[i / 2]};
        example.rows = 1 + (example.length < 100000) * 2;
        assert_length(&example);
    }
}

int main(int count, char **arguments)
{
    if (count == 3) {
        first = atoi(arguments[1]);
        step = atoi(arguments[2]);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_length_to_4096_matches_the_reference),
        cmocka_unit_test(awkward_long_lengths_match_the_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
