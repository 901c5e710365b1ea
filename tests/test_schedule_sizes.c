/* Tensors and graphs at the extremes of size. */
#include "tests/schedule_cases.h"

#include "tests/support/random_graph.h"

#include <stdio.h>
#include <stdlib.h>

static void an_empty_batch_launches_nothing(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("x", F32, 0, 64), INPUT("fixed", F32, 64)}};
    set_graph(&trial,
              "{'op': 'map', 'expr': 'x * fixed', 'out': 'windowed'},"
              "{'op': 'rfft', 'in': 'windowed', 'out': 'spectrum'},"
              "{'op': 'transpose', 'in': 'spectrum', 'out': 'y'},",
              "'y', 'x'");
    assert_int_equal(assert_runs_in(0, &trial).counters.launches, 0);
}

static void empty_rows_reduce_to_the_identity_beside_full_ones(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("none", F32, 5, 0), INPUT("x", F32, 5, 3)}};
    set_graph(&trial,
              "{'op': 'scan', 'in': 'none', 'out': 'sums'},"
              "{'op': 'reduce', 'in': 'sums', 'combine': 'mul', 'keepdims': true, 'out': 'one'},"
              "{'op': 'concat', 'in': ['sums', 'x', 'one'], 'out': 'y'},",
              "'y', 'sums'");
    assert_runs_in(1, &trial);
}

static void a_batch_may_pass_65535(void **state)
{
    (void)state;
    struct trial trial = {.inputs = {INPUT("x", F32, 70000, 8)}, .tuning = "lanes=32,teams=1"};
    set_graph(&trial, "{'op': 'scan', 'in': 'x', 'out': 'y'},", "'y'");
    assert_runs_in(1, &trial);
    assert_explains(&trial, "70000 groups");
}

/* `node` is a format of the numbers of the tensor that it reads and of the one that it writes. */
static const char *chain_of(const char *node, int count)
{
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    for (int i = 0; i < count; i++)
        fprintf(stream, node, i, i + 1);
    fclose(stream);
    const char *kept = test_format("%s", text);
    free(text);
    return kept;
}

static void ten_thousand_nodes_plan(void **state)
{
    (void)state;
    enum { LINKS = 2500 };
    struct trial trial = {.inputs = {UNFILLED("t0", F32, 64, 64)}};
    set_graph(&trial,
              chain_of("{'op': 'map', 'expr': 't%1$d * t%1$d + t0', 'out': 'a%1$d'},"
                       "{'op': 'shift', 'in': 'a%1$d', 'by': 1, 'edge': 'wrap', 'out': 'b%1$d'},"
                       "{'op': 'map', 'expr': 'a%1$d - b%1$d', 'out': 'c%1$d'},"
                       "{'op': 'scan', 'in': 'c%1$d', 'out': 't%2$d'},",
                       LINKS),
              test_format("'t%d'", LINKS));
    assert_in_range(count_launches(&trial), 1, LINKS / 4);
}

static void a_kernel_takes_few_enough_buffers_for_any_device(void **state)
{
    (void)state;
    enum { PARTS = 64 };
    const char *names = chain_of(", 't%d'", PARTS);
    struct trial trial = {.inputs = {INPUT("t0", F32, 3)}, .flags = GPUOPS_PLAN_NO_FUSE};
    set_graph(&trial,
              test_format("%s{'op': 'stack', 'in': [%s], 'out': 'y'},",
                          chain_of("{'op': 'map', 'expr': 't%d + 1', 'out': 't%d'},", PARTS),
                          names + 1),
              "'y'");
    assert_ok(inspect_trial("sm_90", &trial, assert_plan_is_sound, NULL));
}

/* Of `i % 251` for i below `count`. */
static int64_t sum_of_residues(int64_t count)
{
    const int64_t rest = count % 251;
    return count / 251 * (251 * 250 / 2) + rest * (rest - 1) / 2;
}

static void a_tensor_may_pass_two_to_the_31_elements(void **state)
{
    (void)state;
    if (strncmp(test_device(), "cuda", 4) != 0) {
        print_message("Skipped: it needs 4 GiB on a GPU; set GPUOPS_TEST_DEVICE=cuda.\n");
        skip();
    }
    const int64_t rows = (1 << 21) + 1;
    struct trial trial = {.inputs = {weak_integer("modulus", 251)}, .flags = GPUOPS_PLAN_NO_FUSE};
    set_graph(
        &trial,
        "{'op': 'map', 'expr': 'u8(index(0) % modulus)', 'shape': [2147484672], 'out': 'line'},"
        "{'op': 'slice', 'in': 'line', 'start': -2048, 'out': 'end'},"
        "{'op': 'reshape', 'in': 'line', 'shape': [-1, 1024], 'out': 'grid'},"
        "{'op': 'reduce', 'in': 'grid', 'out': 'along'},"
        "{'op': 'transpose', 'in': 'grid', 'out': 'turned'},"
        "{'op': 'reduce', 'in': 'turned', 'axis': 0, 'out': 'across'},",
        "'end', 'along', 'across'");
    const struct outcome outcome = run_trial(test_device(), &trial);
    for (int64_t i = 0; i < 2048; i++)
        assert_int_equal(((uint8_t *)outcome.outputs[0].data)[i], (rows * 1024 - 2048 + i) % 251);
    for (int64_t row = 0; row < rows; row++)
        assert_int_equal(((int32_t *)outcome.outputs[1].data)[row],
                         sum_of_residues((row + 1) * 1024) - sum_of_residues(row * 1024));
    assert_same_bits(&outcome.outputs[2], &outcome.outputs[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_batch_launches_nothing),
        cmocka_unit_test(empty_rows_reduce_to_the_identity_beside_full_ones),
        cmocka_unit_test(a_batch_may_pass_65535),
        cmocka_unit_test(ten_thousand_nodes_plan),
        cmocka_unit_test(a_kernel_takes_few_enough_buffers_for_any_device),
        cmocka_unit_test(a_tensor_may_pass_two_to_the_31_elements),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
