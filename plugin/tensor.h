/* Where the elements of a tensor lie. */
#ifndef GPUOPS_TENSOR_H
#define GPUOPS_TENSOR_H

#include "plugin/backend/backend.h"

struct footprint {
    int64_t low, high;    /* It touches the bytes in [low, high), counted from element 0. */
    int64_t packed_bytes; /* Those of its elements alone: 0 if it is empty. */
    bool row_major;
};

/* Checks a tensor's rank, type and shape on the way. */
gpuops_status tensor_measure(const gpuops_tensor *tensor, const char *place,
                             struct footprint *footprint, struct error *error);
/* Refuses a tensor that is not empty and has no memory or, where that is known, too little.
 * `device` is the one that it is on, if it is not on the host. */
gpuops_status tensor_check_data(const gpuops_tensor *tensor, const struct footprint *footprint,
                                struct device *device, const char *place, struct error *error);

static inline bool tensor_on_host(const gpuops_tensor *tensor)
{
    return tensor->device.type == GPUOPS_MEMORY_HOST;
}

/* A host has one memory, whatever its number. */
static inline bool same_memory(gpuops_memory a, gpuops_memory b)
{
    return a.type == b.type && (a.id == b.id || a.type == GPUOPS_MEMORY_HOST);
}

static inline struct address tensor_address(const gpuops_tensor *tensor)
{
    return (struct address){tensor->data, (int64_t)tensor->byte_offset, tensor_on_host(tensor)};
}

/* For a tensor on the host. An empty one may have no data. */
static inline char *tensor_first_element(const gpuops_tensor *tensor)
{
    return (char *)((uintptr_t)tensor->data + tensor->byte_offset);
}

enum { MEMORY_NAME_BYTES = 48 };
/* "the host", "cuda:1" */
const char *memory_name(gpuops_memory memory, char name[MEMORY_NAME_BYTES]);

#endif
