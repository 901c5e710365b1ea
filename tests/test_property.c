/* A few random graphs. long_property.c takes many more, from any seed. */
#include "tests/support/random_graph.h"

static void random_graphs_plan_and_live_buffers_never_overlap(void **state)
{
    (void)state;
    assert_random_graphs_plan(0, 400);
}

static void fused_unfused_and_reference_results_agree(void **state)
{
    (void)state;
    assert_random_graphs_agree(0, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(random_graphs_plan_and_live_buffers_never_overlap,
                                  show_failed_graph),
        cmocka_unit_test_teardown(fused_unfused_and_reference_results_agree, show_failed_graph),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
