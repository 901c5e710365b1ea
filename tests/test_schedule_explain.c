/* Every cut has its reason, and names stay text in each format. */
#include "tests/schedule_cases.h"

#include <cjson/cJSON.h>

static void assert_cut(struct array input, const char *nodes, const char *cut)
{
    struct trial trial = {.inputs = {input}};
    set_graph(&trial, nodes, "'y'");
    assert_true(count_launches(&trial) > 1);
    assert_explains(&trial, json("%s", cut));
}

static void a_stage_along_another_axis_cuts_at_the_narrowest_value(void **state)
{
    (void)state;
    assert_cut(UNFILLED("x", C64, 512, 512),
               "{'op': 'fft', 'in': 'x', 'out': 'spectrum'},"
               "{'op': 'map', 'expr': 'abs2(spectrum)', 'out': 'power'},"
               "{'op': 'map', 'expr': 'f64(power)', 'out': 'wide'},"
               "{'op': 'scan', 'in': 'wide', 'axis': 0, 'out': 'y'},",
               "cut at 'power': its reader needs other rows");
}

static void a_view_that_repeats_rows_cuts(void **state)
{
    (void)state;
    assert_cut(UNFILLED("x", F32, 500, 512),
               "{'op': 'scan', 'in': 'x', 'out': 'sums'},"
               "{'op': 'frames', 'in': 'sums', 'axis': 0, 'length': 3, 'out': 'y'},",
               "cut at 'sums': its view mixes or repeats rows");
}

static void a_launch_in_between_cuts(void **state)
{
    (void)state;
    assert_cut(UNFILLED("x", F32, 500, 512),
               "{'op': 'scan', 'in': 'x', 'out': 'sums'},"
               "{'op': 'reduce', 'in': 'sums', 'axis': 0, 'out': 'totals'},"
               "{'op': 'map', 'expr': 'sums / totals', 'out': 'shares'},"
               "{'op': 'scan', 'in': 'shares', 'out': 'y'},",
               "cut at 'sums': another launch must run in between");
}

static void a_stencil_of_a_stencil_cuts(void **state)
{
    (void)state;
    assert_cut(UNFILLED("x", F32, 500, 512),
               "{'op': 'shift', 'in': 'x', 'by': 1, 'out': 'a'},"
               "{'op': 'shift', 'in': 'x', 'by': -1, 'out': 'b'},"
               "{'op': 'map', 'expr': 'a + b + x', 'out': 'once'},"
               "{'op': 'shift', 'in': 'once', 'by': 1, 'out': 'c'},"
               "{'op': 'shift', 'in': 'once', 'by': -1, 'out': 'd'},"
               "{'op': 'map', 'expr': 'c + d + once', 'out': 'y'},",
               "cut at 'once': each of its views would recompute it");
}

static void a_result_too_long_for_registers_cuts(void **state)
{
    (void)state;
    assert_cut(UNFILLED("x", F32, 500, 64),
               "{'op': 'scan', 'in': 'x', 'out': 'sums'},"
               "{'op': 'pad', 'in': 'sums', 'after': 1000000, 'out': 'y'},",
               "cut at 'sums': the result would not fit in registers");
}

static const char *chain_of(const char *node, int count)
{
    const char *nodes = "{'op': 'map', 'expr': 'x', 'out': 't0'},";
    for (int i = 0; i < count; i++)
        nodes = test_format("%s{%s, 'in': 't%d', 'out': 't%d'},", nodes, node, i, i + 1);
    return test_format("%s{'op': 'map', 'expr': 't%d', 'out': 'y'},", nodes, count);
}

static void long_chains_cut(void **state)
{
    (void)state;
    assert_cut(UNFILLED("x", F32, 500, 64), chain_of("'op': 'scan'", 40),
               "the kernel would have too many steps");
    assert_cut(UNFILLED("x", F32, 500, 64), chain_of("'op': 'pad', 'before': 1", 400),
               "too much work would fold into one load");
}

static int occurrences(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

/* `name` is JSON. */
static struct trial named_trial(const char *name)
{
    struct trial trial = {.inputs = {UNFILLED("x", F32, 100, 128)}};
    set_graph(&trial,
              test_format("{'op': 'scan', 'in': 'x', 'name': '%1$s', 'out': '%1$s'},"
                          "{'op': 'scan', 'in': '%1$s', 'axis': 0, 'out': 'y'},",
                          name),
              test_format("'y', '%s'", name));
    return trial;
}

#define HOSTILE_NAME "\\\"]; } <b>&lt; %n */ \\\\"

static void dot_has_a_box_for_each_launch_and_quotes_names(void **state)
{
    (void)state;
    const struct trial trial = named_trial(HOSTILE_NAME);
    const char *dot = explain_trial(&trial, GPUOPS_EXPLAIN_DOT);
    assert_int_equal(occurrences(dot, "subgraph cluster_"), 2);
    assert_int_equal(occurrences(dot, " -> "), 4);
    assert_int_equal(occurrences(dot, "label=\"\\\"]; } <b>&amp;lt; %n */ \\\\\"]"), 2);
    assert_int_equal(occurrences(dot, "<b>"), 2);
}

static void json_gives_names_back_as_they_were(void **state)
{
    (void)state;
    const struct trial trial = named_trial(HOSTILE_NAME);
    cJSON *plan = cJSON_Parse(explain_trial(&trial, GPUOPS_EXPLAIN_JSON));
    const cJSON *launch = cJSON_GetArrayItem(cJSON_GetObjectItem(plan, "launches"), 1);
    const cJSON *cut = cJSON_GetArrayItem(cJSON_GetObjectItem(launch, "cuts"), 0);
    assert_non_null(cut);
    assert_string_equal(cJSON_GetObjectItem(cut, "tensor")->valuestring, "\"]; } <b>&lt; %n */ \\");
    cJSON_Delete(plan);
}

static void names_never_reach_a_kernel(void **state)
{
    (void)state;
    const struct trial hostile = named_trial(HOSTILE_NAME), plain = named_trial("plain");
    assert_string_equal(explain_trial(&hostile, GPUOPS_EXPLAIN_SOURCE),
                        explain_trial(&plain, GPUOPS_EXPLAIN_SOURCE));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stage_along_another_axis_cuts_at_the_narrowest_value),
        cmocka_unit_test(a_view_that_repeats_rows_cuts),
        cmocka_unit_test(a_launch_in_between_cuts),
        cmocka_unit_test(a_stencil_of_a_stencil_cuts),
        cmocka_unit_test(a_result_too_long_for_registers_cuts),
        cmocka_unit_test(long_chains_cut),
        cmocka_unit_test(dot_has_a_box_for_each_launch_and_quotes_names),
        cmocka_unit_test(json_gives_names_back_as_they_were),
        cmocka_unit_test(names_never_reach_a_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
