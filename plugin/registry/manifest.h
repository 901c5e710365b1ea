/* A manifest, checked by itself. docs/manifests.md has the format. */
#ifndef GPUOPS_REGISTRY_MANIFEST_H
#define GPUOPS_REGISTRY_MANIFEST_H

#include "plugin/registry/parameter.h"
#include "schedule/graph/typed.h"

/* A sparse matrix "A" is the tensors "A.indptr" and so on, and a port "a" that takes one is the
 * ports "a_indptr" and so on. */
enum { CSR_INDPTR, CSR_INDICES, CSR_VALUES, CSR_PARTS };
extern const char *const csr_part_names[CSR_PARTS];
/* Whether the object has "format": "csr". Any other format is refused. */
gpuops_status read_format(struct site site, const struct json *object, bool *csr);

struct ports {
    struct names names;
    bool optional[GPUOPS_MAX_STAGE_PORTS];
    uint32_t dtypes[GPUOPS_MAX_STAGE_PORTS];      /* A bit (1 << dtype) for each that it accepts. */
    bool list;                                    /* The one port takes any number of tensors. */
    const char *matrices[GPUOPS_MAX_STAGE_PORTS]; /* The name of the matrix that it is part of. */
};

/* The name that graph files know the port by; NULL for a matrix's later parts. */
static inline const char *public_port_name(const struct ports *ports, int port)
{
    const char *matrix = ports->matrices[port];
    if (!matrix)
        return ports->names.items[port];
    return port && ports->matrices[port - 1] == matrix ? NULL : matrix;
}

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
