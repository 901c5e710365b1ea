/* The ops that a context knows: the built-in ones and those of outside modules. */
#ifndef GPUOPS_REGISTRY_H
#define GPUOPS_REGISTRY_H

#include "plugin/base/text.h"

#define REPEAT_OP_NAME "repeat" /* Part of the graph format, so no manifest may have it. */

struct registry; /* Immutable once made. It must outlive the graphs that are read with it. */
struct op;

/* `manifests` has one for each op of `builtin`. `op_path` is folders separated by colons, or NULL.
 * The registry has an arena of its own. */
gpuops_status registry_create(const gpuops_module *builtin, const gpuops_source *manifests,
                              const char *op_path, struct registry **registry, struct error *error);
/* Accepts NULL. */
void registry_release(struct registry *registry);

/* NULL if there is no such op. It may be internal. */
const struct op *registry_find(const struct registry *registry, const char *name);
/* The ops that graphs may use, sorted by name. */
int registry_public_count(const struct registry *registry);
const struct op *registry_public_op(const struct registry *registry, int position);

/* Adds a JSON list of their manifests. */
void registry_describe(const struct registry *registry, struct text *json);
/* Adds a JSON Schema of graph files. */
void registry_schema(const struct registry *registry, struct text *json);

#endif
