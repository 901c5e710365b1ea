/* Suggestions for misspelt names. */
#ifndef GPUOPS_BASE_NEAREST_H
#define GPUOPS_BASE_NEAREST_H

#include "plugin/base/arena.h"

/* The name that is fewest edits from `word`, or NULL if none is near enough to be a likely slip. */
const char *nearest_name(const char *word, const char *const *names, int count);
/* `; did you mean "name"?`, or "". */
const char *name_hint(struct arena *arena, const char *word, const char *const *names, int count);

#endif
