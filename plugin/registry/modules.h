/* Finding the manifests of outside modules, and opening their libraries. */
#ifndef GPUOPS_REGISTRY_MODULES_H
#define GPUOPS_REGISTRY_MODULES_H

#include "plugin/registry/manifest.h"

struct outside_op {
    const char *path; /* Of its manifest. */
    const struct manifest *manifest;
    void *library;
    const gpuops_module *module;
};

/* Starts as zeros. */
struct outside_ops {
    struct outside_op *items;
    int count;
};

/* Adds an op for each *.json in the folders of `op_path`. Close `ops` after a failure too. */
gpuops_status modules_open(struct arena *arena, const char *op_path, struct outside_ops *ops,
                           struct error *error);
void modules_close(const struct outside_ops *ops);

#endif
