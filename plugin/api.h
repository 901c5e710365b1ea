/* The slots of gpuops_api, and what they share. */
#ifndef GPUOPS_API_H
#define GPUOPS_API_H

#include "plugin/base/error.h"

#define API_SLOTS(X)        \
    X(error_release)        \
    X(text_release)         \
    X(context_create)       \
    X(context_release)      \
    X(context_describe)     \
    X(graph_parse)          \
    X(graph_release)        \
    X(graph_describe)       \
    X(graph_infer)          \
    X(signature_release)    \
    X(plan_create)          \
    X(plan_release)         \
    X(plan_signature)       \
    X(plan_workspace_bytes) \
    X(plan_explain)         \
    X(runner_create)        \
    X(runner_release)       \
    X(runner_prepare)       \
    X(runner_run)           \
    X(runner_wait)          \
    X(runner_count)         \
    X(runner_time)          \
    X(tensor_allocate)      \
    X(tensor_release)       \
    X(tensor_copy)          \
    X(runner_set_workspace) \
    X(stream_capture)

#define DECLARE_SLOT(name) __typeof__(*((gpuops_api *)0)->name) api_##name;
API_SLOTS(DECLARE_SLOT)

/* What a slot returns: NULL if `status` is GPUOPS_OK, and else `error` as an object. */
gpuops_error *api_result(gpuops_status status, const struct error *error);
gpuops_error *api_null_argument(const char *slot);

/* Copies a struct that begins with its size into this version of it. `given` may be NULL. */
gpuops_status read_options(void *options, size_t bytes, const void *given, const char *type,
                           struct error *error);

#endif
