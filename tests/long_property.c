/* Many random graphs: long_property [FIRST_SEED [GRAPHS_TO_PLAN [GRAPHS_TO_RUN]]]. */
#include "tests/support/random_graph.h"

#include <stdlib.h>

static struct {
    uint64_t first_seed;
    int to_plan, to_run;
} options = {1000, 20000, 100};

static void random_graphs_plan_and_live_buffers_never_overlap(void **state)
{
    (void)state;
    if (!options.to_plan)
        skip();
    assert_random_graphs_plan(options.first_seed, options.to_plan);
}

static void fused_unfused_and_reference_results_agree(void **state)
{
    (void)state;
    if (!options.to_run)
        skip();
    assert_random_graphs_agree(options.first_seed, options.to_run);
}

int main(int count, char **arguments)
{
    if (count > 1)
        options.first_seed = strtoull(arguments[1], NULL, 10);
    if (count > 2)
        options.to_plan = (int)strtol(arguments[2], NULL, 10);
    if (count > 3)
        options.to_run = (int)strtol(arguments[3], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(random_graphs_plan_and_live_buffers_never_overlap,
                                  show_failed_graph),
        cmocka_unit_test_teardown(fused_unfused_and_reference_results_agree, show_failed_graph),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
