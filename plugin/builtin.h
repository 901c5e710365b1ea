/* The ops, manifests and device code inside the library. embed.sh writes their definitions. */
#ifndef GPUOPS_BUILTIN_H
#define GPUOPS_BUILTIN_H

#include "gpuops_op.h"

/* Has the op NAME_op for each manifests/NAME.json, and each .cl file of ops/ by its base name. */
extern const gpuops_module builtin_module;
/* One for each op of the module. */
extern const gpuops_source builtin_manifests[];

#endif
