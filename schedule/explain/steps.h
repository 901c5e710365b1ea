/* A plan as the list of steps that every format of `explain` prints. */
#ifndef GPUOPS_EXPLAIN_STEPS_H
#define GPUOPS_EXPLAIN_STEPS_H

#include "schedule/groups.h"

struct step {
    const char *name;
    bool early;
    LIST(const struct node *) nodes; /* In the graph's order. */
    LIST(struct cut) cuts;           /* The intermediates that it loads. */
    int64_t bytes;
    /* NULL on `cpu`. */
    const struct launch *launch;
    const struct kernel *kernel;
};

struct explanation {
    const struct typed_graph *graph;
    const struct schedule *schedule;
    const char *device;
    LIST(struct step) steps;
    int launch_count;   /* Those of a run. */
    double repetitions; /* The further launches that loops make of those. */
    int64_t least_bytes;
};

/* Whether nodes[position] is the step's first part of its node in the graph file. */
bool starts_origin(const struct step *step, int position);

void explain_as_text(const struct explanation *explanation, struct text *text);
void explain_as_json(const struct explanation *explanation, struct text *text);
void explain_as_dot(const struct explanation *explanation, struct text *text);

#endif
