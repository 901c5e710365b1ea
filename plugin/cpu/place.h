/* Where values are in host memory. */
#ifndef GPUOPS_CPU_PLACE_H
#define GPUOPS_CPU_PLACE_H

#include "plugin/cpu/cpu.h"
#include "schedule/packing.h"

enum area {
    AREA_INPUT,
    AREA_OUTPUT,
    AREA_WORKSPACE,
    AREA_KEPT, /* Holds what runs need of the work on constants. */
};

struct buffer {
    enum area area;
    int terminal;            /* Of an input or an output. */
    struct packed_item item; /* In the other two areas. */
};

/* Views that are only strides share the buffer of their input. */
struct place {
    struct buffer *buffer;
    int bytes; /* Of an element. */
    /* In elements. */
    int64_t offset;
    int64_t strides[GPUOPS_MAX_RANK];
};

struct memory {
    const struct cpu_call *call;
    char *workspace, *kept;
};

/* The address of the element that is `offset` elements past the first. */
char *place_address(const struct place *place, const struct memory *memory, int64_t offset);
struct place place_broadcast(struct place place, const gpuops_shape *from, const gpuops_shape *to);
bool place_is_row_major(const struct place *place, const gpuops_shape *shape);

#endif
