/* A graph file, read and checked as far as is possible without shapes. */
#ifndef GPUOPS_GRAPH_H
#define GPUOPS_GRAPH_H

#include "plugin/registry/registry.h"

struct graph; /* Immutable, so plans on many threads may share it. It must outlive them. */

/* Copies what it needs of `text` and `name`. Errors begin with `name`. */
gpuops_status graph_read(struct arena *arena, const struct registry *registry, const char *text,
                         size_t length, const char *name, const struct graph **graph,
                         struct error *error);
/* Adds the JSON that the API's `graph_describe` gives. */
void graph_write_ports(const struct graph *graph, struct text *json);

#endif
