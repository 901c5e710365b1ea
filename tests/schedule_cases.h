/* What the scheduler's suites share. */
#ifndef GPUOPS_TESTS_SCHEDULE_CASES_H
#define GPUOPS_TESTS_SCHEDULE_CASES_H

#include "tests/support/harness.h"

#include <string.h>

#define INPUT(name, dtype, ...) random_array(name, GPUOPS_##dtype, SHAPE(__VA_ARGS__), -1, 1)
/* For plans that are only explained. */
#define UNFILLED(name, dtype, ...) ((struct array){name, GPUOPS_##dtype, SHAPE(__VA_ARGS__)})

/* Declares the trial's inputs, as constant if their names start with "fixed". A comma follows each
 * of the nodes. */
static inline void set_graph(struct trial *trial, const char *nodes, const char *outputs)
{
    const char *inputs = "";
    for (int i = 0; i < MAX_TRIAL_ARRAYS && trial->inputs[i].name; i++)
        inputs =
            test_format("%s%s'%s': {'constant': %s}", inputs, i ? ", " : "", trial->inputs[i].name,
                        strncmp(trial->inputs[i].name, "fixed", 5) ? "false" : "true");
    trial->graph = json("{'gpuops': 1, 'inputs': {%s}, 'nodes': [%.*s], 'outputs': [%s]}", inputs,
                        (int)strlen(nodes) - (*nodes != 0), nodes, outputs);
}

/* That many launches on sm_90, and the right results on the test device. */
static inline struct outcome assert_runs_in(int launches, const struct trial *trial)
{
    if (count_launches(trial) != launches)
        fail_msg("not %d launches: %s", launches, explain_trial(trial, GPUOPS_EXPLAIN_TEXT));
    const struct outcome expected = run_reference(trial), found = run_trial(test_device(), trial);
    for (int i = 0; i < found.output_count; i++)
        assert_close(&found.outputs[i], &expected.outputs[i], 16);
    return found;
}

static inline void assert_explains(const struct trial *trial, const char *part)
{
    assert_contains(explain_trial(trial, GPUOPS_EXPLAIN_TEXT), part);
}

#endif
