/* Contexts, and the graphs read with them. */
#ifndef GPUOPS_CONTEXT_H
#define GPUOPS_CONTEXT_H

#include "plugin/api.h"
#include "plugin/backend/cache.h"
#include "schedule/graph/graph.h"

#include <locale.h>

#define HOST_MEMORY ((gpuops_memory){GPUOPS_MEMORY_HOST, 0})

struct gpuops_context {
    struct arena arena;
    locale_t plain_locale;
    struct registry *registry;
    struct device_entry entry;
    struct cache cache; /* Its device is NULL on `cpu`. */
};

struct gpuops_graph {
    struct arena arena;
    gpuops_context *context;
    const struct graph *graph;
};

/* Where the context's device keeps tensors. */
gpuops_memory context_memory(const gpuops_context *context);

/* `arena_guard`, in the C locale: for all that reads or writes numbers as text. */
gpuops_status context_guard(const gpuops_context *context, struct arena *arena,
                            gpuops_status (*work)(void *, struct error *), void *argument,
                            struct error *error);

/* Gives the host what `write` adds to an empty text. */
typedef gpuops_status text_writer(const void *subject, int topic, struct text *text,
                                  struct error *error);
gpuops_error *context_write_text(const gpuops_context *context, text_writer *write,
                                 const void *subject, int topic, char **result);

#endif
