/* random, and the expression language's philox. */
#include "schedule/expression/philox.h"
#include "tests/support/toolbox.h"

#include <complex.h>
#include <math.h>

enum { SEED = -12345, STREAM = 9, COUNT = 70, SAMPLES = 1 << 18 };

/* The three that come with Random123. */
static void philox_gives_its_published_vectors(void **state)
{
    struct {
        u64 key;
        u32 words[4], expected[4];
    } vectors[] = {
        {0, {0, 0, 0, 0}, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
        {UINT64_MAX, {~0U, ~0U, ~0U, ~0U}, {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
        {0x299f31d0a4093822,
         {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344},
         {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}},
    };
    for (int i = 0; i < 3; i++) {
        philox_block(vectors[i].key, vectors[i].words);
        assert_memory_equal(vectors[i].words, vectors[i].expected, sizeof vectors[i].words);
    }
}

static void every_device_computes_the_same_blocks(void **state)
{
    struct trial trial = {.inputs = {weak_integer("key", 0x299f31d0a4093822)}};
    set_graph(
        &trial,
        "{'op': 'map', 'shape': [2], 'out': 'y', 'expr': "
        "'philox(key, 0x0370734413198a2e, u64(0x05a308d3243f6a88) * 2 + u64(index(0)))'},"
        "{'op': 'map', 'shape': [2], 'out': 'zeros', 'expr': 'philox(key - key, 0, index(0))'}",
        "'y', 'zeros'");
    u32 words[] = {0x243f6a88, 0x05a308d3, 0x13198a2e, 0x03707344};
    philox_block(0x299f31d0a4093822, words);
    const u32 published[] = {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8};
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = run_trial(device, &trial);
        assert_memory_equal(outcome.outputs[0].data, words, sizeof words);
        assert_memory_equal(outcome.outputs[1].data, published, sizeof published);
    }
}

static u32 word(int64_t i)
{
    u32 words[] = {(u32)(i / 4), 0, STREAM, 0};
    philox_block((u64)SEED, words);
    return words[i % 4];
}

static void assert_takes_words(const struct array *y)
{
    for (int64_t i = 0; i < COUNT; i++) {
        const u64 wide = (u64)word(2 * i + 1) << 32 | word(2 * i);
        const double _Complex expected[] = {[GPUOPS_BOOL] = word(i) >> 31,
                                            [GPUOPS_I32] = (i32)word(i),
                                            [GPUOPS_U32] = word(i),
                                            [GPUOPS_I8] = (i8)(word(i) >> 24),
                                            [GPUOPS_U16] = word(i) >> 16,
                                            [GPUOPS_F16] = ldexp(word(i) >> 21, -11),
                                            [GPUOPS_F32] = ldexp(word(i) >> 8, -24),
                                            [GPUOPS_F64] = ldexp((double)(wide >> 11), -53),
                                            [GPUOPS_C64] = ldexp(word(2 * i) >> 8, -24) +
                                                           I * ldexp(word(2 * i + 1) >> 8, -24)};
        if (y->dtype == GPUOPS_I64 || y->dtype == GPUOPS_U64)
            assert_true(((const u64 *)y->data)[i] == wide);
        else
            assert_true(array_get(y, i) == expected[y->dtype]);
    }
}

static void each_type_takes_its_bits_in_row_major_order(void **state)
{
    const char *const types[] = {"bool", "i32", "u32", "i8",  "u16", "f16",
                                 "f32",  "f64", "c64", "i64", "u64"};
    const char *nodes = "", *outputs = "";
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        nodes = test_format("%s%s{'op': 'random', 'in': 'seed', 'shape': [10, 7], 'stream': %d, "
                            "'dtype': '%s', 'out': 'y%zu'}",
                            nodes, i ? "," : "", STREAM, types[i], i);
        outputs = test_format("%s%s'y%zu'", outputs, i ? "," : "", i);
    }
    struct trial trial = {.inputs = {weak_integer("seed", SEED)}};
    set_graph(&trial, nodes, outputs);
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = run_trial(device, &trial);
        for (int i = 0; i < outcome.output_count; i++)
            assert_takes_words(&outcome.outputs[i]);
    }
}

/* The mean of |y|^power, or of y if power is 1, is within five standard errors of `mean`. */
static void assert_moment(const char *parameters, int power, double mean, double variance)
{
    struct trial trial = {.inputs = {weak_integer("seed", 1)}};
    set_graph(&trial,
              test_format("{'op': 'random', 'in': 'seed', 'shape': [%d], %s, 'out': 'y'}", SAMPLES,
                          parameters),
              "'y'");
    const struct array y = run_trial("cpu", &trial).outputs[0];
    double _Complex sum = 0;
    for (int64_t i = 0; i < SAMPLES; i++)
        sum += power == 1 ? array_get(&y, i) : pow(cabs(array_get(&y, i)), power);
    assert_true(cabs(sum / SAMPLES - mean) <= 5 * sqrt(variance / SAMPLES));
}

static void distributions_have_their_moments(void **state)
{
    assert_moment("'distribution': 'normal'", 1, 0, 1);
    assert_moment("'distribution': 'normal'", 2, 1, 2);
    assert_moment("'distribution': 'normal', 'dtype': 'f64'", 4, 3, 96);
    assert_moment("'distribution': 'normal', 'dtype': 'c64'", 1, 0, 1);
    assert_moment("'distribution': 'normal', 'dtype': 'c128'", 2, 1, 1);
    assert_moment("'distribution': 'bernoulli', 'p': 0.1, 'dtype': 'bool'", 1, 0.1, 0.09);
    assert_moment("'distribution': 'bernoulli', 'p': 0", 1, 0, 0);
    assert_moment("'distribution': 'bernoulli', 'p': 1", 1, 1, 0);
}

static void noise_fuses_into_a_transform(void **state)
{
    struct trial trial = {.inputs = {weak_integer("seed", 1), {"x", GPUOPS_F32, SHAPE(64, 1024)}}};
    set_graph(
        &trial,
        "{'op': 'random', 'in': 'seed', 'like': 'x', 'distribution': 'normal', 'out': 'noise'},"
        "{'op': 'map', 'expr': 'x + noise', 'out': 'noisy'},"
        "{'op': 'rfft', 'in': 'noisy', 'out': 'y'}",
        "'y'");
    assert_int_equal(count_launches(&trial), 1);
}

static void bad_draws_are_refused(void **state)
{
    const char *const cases[][2] = {
        {"'stream': 1", "needs 'shape'"},
        {"'shape': [2], 'distribution': 'bernoulli', 'p': 1.5", "from 0 to 1"},
        {"'shape': [2], 'p': 0.5", "is for the distribution 'bernoulli'"},
        {"'shape': [2], 'distribution': 'normal', 'dtype': 'i32'", "cannot be i32"}};
    struct trial trial = {.inputs = {weak_integer("seed", 1)}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        set_graph(&trial,
                  test_format("{'op': 'random', 'in': 'seed', %s, 'out': 'y'}", cases[i][0]),
                  "'y'");
        assert_refused(&trial, cases[i][1]);
    }
    set_graph(&trial, "{'op': 'map', 'expr': 'philox(seed, 0, 0.5)', 'out': 'y'}", "'y'");
    assert_refused(&trial, "philox takes three integers");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(philox_gives_its_published_vectors),
        cmocka_unit_test(every_device_computes_the_same_blocks),
        cmocka_unit_test(each_type_takes_its_bits_in_row_major_order),
        cmocka_unit_test(distributions_have_their_moments),
        cmocka_unit_test(noise_fuses_into_a_transform),
        cmocka_unit_test(bad_draws_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
