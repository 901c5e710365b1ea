/* One conformance check: a case of a manifest, in one type and one form, on one device. */
#ifndef SIM_TRIAL_H
#define SIM_TRIAL_H

#include "host-sim/execution.h"

enum form { AS_WRITTEN, EMPTY_BATCH, STRIDED, FORM_COUNT };

struct trial {
    const cJSON *manifest, *test_case;
    const char *dtype;
    enum form form;
    gpuops_context *context;
    gpuops_plan_options options;
    /* Set by `run_trial`. */
    double epsilons; /* The largest error among the outputs. */
    bool skipped;    /* The case has no axis that may be empty. */
};

/* Any number of threads may run trials at once. */
enum status run_trial(struct trial *trial);

/* The trial's graph of one node, and arrays without memory for its inputs, in the case's order. */
struct trial_graph {
    cJSON *json;
    struct arrays inputs;
    const cJSON **descriptions; /* The case's entry for each input. */
};

enum status trial_graph_create(struct trial_graph *graph, const struct trial *trial);
void trial_graph_release(struct trial_graph *graph);

/* An input with "row_entries" is a sparse matrix: three arrays with the one description. */
enum { MATRIX_PARTS = 3 };
/* Gives them memory and values. A square matrix is symmetric and strictly dominant. */
enum status trial_matrix_fill(struct array parts[MATRIX_PARTS], const cJSON *description);

#endif
