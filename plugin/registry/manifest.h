/* A manifest, checked by itself. docs/manifests.md has the format. */
#ifndef GPUOPS_REGISTRY_MANIFEST_H
#define GPUOPS_REGISTRY_MANIFEST_H

#include "plugin/registry/parameter.h"
#include "schedule/graph/typed.h"

struct ports {
    struct names names;
    bool optional[GPUOPS_MAX_STAGE_PORTS];
    uint32_t dtypes[GPUOPS_MAX_STAGE_PORTS]; /* A bit (1 << dtype) for each that it accepts. */
    bool list;                               /* The one port takes any number of tensors. */
};

struct manifest {
    const struct json *json;
    const char *name;
    const char *library; /* Or NULL. */
    int64_t version;
    bool internal;
    enum node_kind kind;
    struct ports inputs, outputs;
    struct names parameter_names;
    struct parameter *parameters;
    int expression; /* The parameter whose tensors are the inputs, or -1. */
};

gpuops_status manifest_read(struct site site, const char *text, size_t length,
                            const struct manifest **manifest);
/* Refuses an op ABI that this library does not have. `whose` is "the manifest", say. */
gpuops_status check_abi(struct site site, const char *whose, unsigned long major,
                        unsigned long minor);

#endif
