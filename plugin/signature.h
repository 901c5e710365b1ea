/* A graph typed for the host's options: the first half of planning. */
#ifndef GPUOPS_SIGNATURE_H
#define GPUOPS_SIGNATURE_H

#include "plugin/context.h"
#include "schedule/graph/typed.h"

struct signature {
    gpuops_signature seen; /* First, so that it can be cast back. Its outputs follow its inputs. */
    struct arena arena;
    const gpuops_graph *graph;
    gpuops_plan_options options; /* Its pointers last only for the host's call. */
    gpuops_target target;        /* Of the named card or the device; zeros on `cpu`. */
    gpuops_memory memory;        /* Likewise. */
    struct typed_graph *typed;
};

/* Starts as zeros but for `graph`. Release its arena even after a failure. */
gpuops_status signature_infer(struct signature *signature, const gpuops_plan_options *given,
                              struct error *error);

#endif
