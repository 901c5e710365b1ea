/* Tensors that the simulator owns: on the host, and perhaps mirrored on a device. */
#ifndef SIM_ARRAY_H
#define SIM_ARRAY_H

#include "host-sim/library.h"

#include <stdbool.h>

enum kind { KIND_BOOL, KIND_INTEGER, KIND_REAL, KIND_COMPLEX };

struct dtype {
    const char *name;
    enum kind kind;
    char letter; /* NumPy's; 0 if it has no such type. */
    uint8_t code;
    uint8_t bytes;
    double epsilon; /* 0 for exact types. */
};

/* Each gives NULL if there is no such type. */
const struct dtype *dtype_named(const char *name);
const struct dtype *dtype_of_element(gpuops_element element);
const struct dtype *dtype_of_numpy(char letter, long bytes);

enum layout {
    ROW_MAJOR,
    COLUMN_MAJOR,
    GUARDED,   /* Row-major, between guard bands. */
    SCATTERED, /* Guarded, column-major with gaps, the last axis backwards, off by one element. */
};

struct array {
    const char *name; /* Borrowed. */
    const struct dtype *dtype;
    int32_t rank;
    int64_t shape[GPUOPS_MAX_RANK], strides[GPUOPS_MAX_RANK];
    bool weak;
    unsigned char *memory;
    int64_t memory_bytes;
    int64_t offset_bytes;    /* Of the element whose indices are all 0. */
    gpuops_context *context; /* Not NULL while `mirror` holds a copy of all the memory. */
    gpuops_tensor mirror;
};

struct arrays {
    struct array *items;
    size_t count;
};

/* An array without memory that has the binding's, or the other array's, name, type and shape. */
struct array array_of_binding(const gpuops_binding *binding);
struct array array_like(const struct array *other);

/* Gives strides and zeroed memory to an array that has a type and a shape. */
enum status array_allocate(struct array *array, enum layout layout);
/* Safe on a zeroed array, and leaves one. */
void array_release(struct array *array);
void arrays_release(struct arrays *arrays);
struct array *arrays_find(const struct arrays *arrays, const char *name);

int64_t array_count(const struct array *array);
/* The element that is number `index` in row-major order. */
void *array_element(const struct array *array, int64_t index);
/* Between arrays of one type and shape, whatever their layouts. */
void array_copy(const struct array *to, const struct array *from);

/* The mirror if there is one, else the host's memory. It points into `array`. */
gpuops_tensor array_tensor(struct array *array);
enum status array_upload(struct array *array, gpuops_context *context);
enum status array_download(struct array *array);

/* "f32[3, 4]" */
struct label {
    char text[16 + 22 * GPUOPS_MAX_RANK];
};
struct label array_label(const struct array *array);

#endif
