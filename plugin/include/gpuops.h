/* The host ABI of libgpuops.so. SPDX-License-Identifier: Apache-2.0
 *
 * A host opens the library, looks up "gpuops_get_api" and calls everything through the table that
 * it returns. Within a major version the table and every struct that begins with `size` only grow
 * at the end. Set `size` to the struct's sizeof and zero the fields that you do not use.
 *
 *     context -> graph (JSON text) -> plan (exact shapes) -> runner (one stream) -> run, wait
 *
 * A slot that can fail returns NULL on success, or an error that the caller releases. Release
 * objects before those that they were made from; releasing NULL does nothing. Arguments are
 * borrowed for the call unless a slot says otherwise. Contexts, graphs and plans may be used by any
 * number of threads at once, a runner by one thread at a time. */
#ifndef GPUOPS_H
#define GPUOPS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GPUOPS_ABI_MAJOR 1
#define GPUOPS_ABI_MINOR 0
#define GPUOPS_MAX_RANK 12

typedef enum gpuops_status {
    GPUOPS_OK = 0,
    GPUOPS_NUMBERS_FAILED = 1, /* A problem in the batch has no answer: a singular system, say. */
    GPUOPS_INVALID = 2,        /* A bad graph, tensor, manifest, module or argument. */
    GPUOPS_DEVICE_FAILED = 3,  /* The device is absent, or its driver or compiler failed. */
    GPUOPS_OUT_OF_MEMORY = 4,
} gpuops_status;

typedef struct gpuops_error {
    size_t size;
    gpuops_status status;
    const char *place;   /* "filter.json: nodes[2] (irfft)", or "". */
    const char *message; /* One line that begins with the place. */
} gpuops_error;

/* ---- Tensors: the layout and the codes of DLPack's DLTensor. ---- */

enum { GPUOPS_MEMORY_HOST = 1, GPUOPS_MEMORY_CUDA = 2, GPUOPS_MEMORY_OPENCL = 4 };

enum {
    GPUOPS_CODE_INT = 0,
    GPUOPS_CODE_UINT = 1,
    GPUOPS_CODE_FLOAT = 2,
    GPUOPS_CODE_BFLOAT = 4,
    GPUOPS_CODE_COMPLEX = 5,
    GPUOPS_CODE_BOOL = 6,
};

typedef struct gpuops_memory {
    int32_t type; /* GPUOPS_MEMORY_... */
    int32_t id;   /* The device's number; 0 for the host. */
} gpuops_memory;

typedef struct gpuops_element {
    uint8_t code;   /* GPUOPS_CODE_... */
    uint8_t bits;   /* Of the whole element: 64 for c64, 8 for bool. */
    uint16_t lanes; /* 1 */
} gpuops_element;

typedef struct gpuops_tensor {
    void *data; /* A host or CUDA pointer, or a cl_mem. */
    gpuops_memory device;
    int32_t ndim;
    gpuops_element dtype;
    int64_t *shape;
    int64_t *strides; /* In elements, of any sign; NULL means row-major. */
    uint64_t byte_offset;
} gpuops_tensor;

enum {
    /* A bare number: a host i64, f64 or c128 of rank 0 that never widens a tensor. */
    GPUOPS_PORT_WEAK = 1,
    /* The graph declares this input constant. Set by the library. */
    GPUOPS_PORT_CONSTANT = 2,
};

/* An input or output of a graph. The tensor's `data` and `byte_offset` are not used. */
typedef struct gpuops_binding {
    const char *name;
    gpuops_tensor tensor;
    uint64_t flags; /* GPUOPS_PORT_... */
} gpuops_binding;

typedef struct gpuops_dimension {
    const char *name;
    int64_t value;
} gpuops_dimension;

/* All the inputs and outputs, in the order of the graph file, with strides filled in. */
typedef struct gpuops_signature {
    size_t size;
    size_t input_count, output_count;
    const gpuops_binding *inputs, *outputs;
} gpuops_signature;

/* ---- Options and reports. ---- */

typedef struct gpuops_context_options {
    size_t size;
    /* "auto", "cuda[:N]", "opencl[:N or part of a name]" or "cpu". NULL: $GPUOPS_DEVICE or auto. */
    const char *device;
    /* Folders of op modules, separated by colons. NULL: $GPUOPS_OP_PATH. */
    const char *op_path;
    /* Where compiled kernels are kept; "" for nowhere. NULL: $GPUOPS_CACHE_DIR, or else gpuops/ in
     * the user's cache folder. */
    const char *cache_directory;
    /* The host's cl_command_queue, which must be in order. The context then has that queue's device
     * and OpenCL context, takes the host's buffers, and retains both. `device` must be NULL. */
    void *opencl_queue;
} gpuops_context_options;

enum {
    GPUOPS_PLAN_NO_FUSE = 1,      /* A launch for each node. */
    GPUOPS_PLAN_HOST_TENSORS = 2, /* Tensors without a binding are on the host, not the device. */
    GPUOPS_PLAN_REFERENCE = 4,  /* Run on `cpu` with every f32 and c64 result widened to 64 bits. */
    GPUOPS_PLAN_NO_COMPILE = 8, /* Stop after writing the source: the plan only explains itself. */
};

typedef struct gpuops_plan_options {
    size_t size;
    /* Inputs and outputs, by name and in any order. An input without a binding takes its declared
     * shape and type (f32 if none). A tensor without a binding is row-major. */
    size_t binding_count;
    const gpuops_binding *bindings;
    /* Sizes that replace the graph's "dims". */
    size_t dimension_count;
    const gpuops_dimension *dimensions;
    uint64_t flags; /* GPUOPS_PLAN_... */
    /* "sm_80", "sm_90", ...: plan for that card, present or not. The plan only explains itself. */
    const char *target;
    /* "lanes=32,rows=4": replaces measured defaults, for tuning. The names are not stable. */
    const char *tuning;
    /* Called from one thread at a time, whenever another of the plan's kernels is ready. */
    void (*progress)(void *user, size_t done, size_t total);
    void *user;
} gpuops_plan_options;

typedef struct gpuops_runner_options {
    size_t size;
    /* CUDA: a CUstream or cudaStream_t of the device's primary context; NULL is the default stream.
     * OpenCL: an in-order cl_command_queue of the context's device and OpenCL context; NULL is the
     * context's `opencl_queue`, or else a queue of the runner's own. */
    void *stream;
    /* Device memory of `plan_workspace_bytes`, aligned to 256, that the runner may overwrite during
     * any run. NULL: the runner allocates it. */
    void *workspace;
} gpuops_runner_options;

/* What a runner has done since it was made, counted as it happens. */
typedef struct gpuops_counters {
    size_t size;
    uint64_t runs;
    uint64_t launches;         /* On `cpu`, nodes interpreted. */
    uint64_t prepare_launches; /* Work on constants; not part of `launches`. */
    uint64_t uploads, downloads;
    uint64_t uploaded_bytes, downloaded_bytes;
    uint64_t workspace_bytes;
} gpuops_counters;

typedef enum gpuops_span_kind {
    GPUOPS_SPAN_UPLOAD,
    GPUOPS_SPAN_LAUNCH,
    GPUOPS_SPAN_DOWNLOAD,
} gpuops_span_kind;

/* One step of a timed run, on the device's clock and counted from the start of the run. */
typedef struct gpuops_span {
    const char *name;
    gpuops_span_kind kind;
    double start_microseconds, end_microseconds;
} gpuops_span;

typedef enum gpuops_topic {
    /* {"name": "cuda:0", "kind": "cuda", "description": "..."}: the context's device. */
    GPUOPS_TOPIC_DEVICE,
    GPUOPS_TOPIC_DEVICES, /* A list of the same, for every device present. */
    GPUOPS_TOPIC_OPS,     /* A list of the manifests of the ops that graphs may use. */
    GPUOPS_TOPIC_SCHEMA,  /* A JSON Schema of graph files. */
} gpuops_topic;

typedef enum gpuops_format {
    GPUOPS_EXPLAIN_TEXT,
    GPUOPS_EXPLAIN_JSON,
    GPUOPS_EXPLAIN_DOT,
    GPUOPS_EXPLAIN_SOURCE,
    GPUOPS_EXPLAIN_PTX, /* Compiles the source; CUDA and NVIDIA's OpenCL only. */
} gpuops_format;

typedef struct gpuops_context gpuops_context;
typedef struct gpuops_graph gpuops_graph;
typedef struct gpuops_plan gpuops_plan;
typedef struct gpuops_runner gpuops_runner;

typedef struct gpuops_api {
    size_t size;
    uint32_t abi_major, abi_minor;
    const char *version;

    void (*error_release)(gpuops_error *error);
    /* For every `char **` result below. */
    void (*text_release)(char *text);

    /* Opens one device and loads the op modules. `options` may be NULL. */
    gpuops_error *(*context_create)(const gpuops_context_options *options,
                                    gpuops_context **context);
    void (*context_release)(gpuops_context *context);
    gpuops_error *(*context_describe)(gpuops_context *context, gpuops_topic topic, char **json);

    /* Reads a graph and checks all that does not depend on shapes. Errors begin with `name`. */
    gpuops_error *(*graph_parse)(gpuops_context *context, const char *text, size_t length,
                                 const char *name, gpuops_graph **graph);
    void (*graph_release)(gpuops_graph *graph);
    /* {"inputs": [{"name", "dtype"?, "shape"?, "constant"}], "outputs": [name]}, as declared.
     * A sparse matrix "A" is three inputs, "A.indptr", "A.indices" and "A.values", each of which
     * also has "matrix": "A". */
    gpuops_error *(*graph_describe)(const gpuops_graph *graph, char **json);
    /* Works out every shape and type without touching the device. `options` may be NULL. */
    gpuops_error *(*graph_infer)(const gpuops_graph *graph, const gpuops_plan_options *options,
                                 gpuops_signature **signature);
    void (*signature_release)(gpuops_signature *signature);

    /* Schedules and compiles for exact shapes, strides and memories. `options` may be NULL. */
    gpuops_error *(*plan_create)(const gpuops_graph *graph, const gpuops_plan_options *options,
                                 gpuops_plan **plan);
    void (*plan_release)(gpuops_plan *plan);
    /* Owned by the plan. To run, copy its tensors and set their `data`. */
    const gpuops_signature *(*plan_signature)(const gpuops_plan *plan);
    uint64_t (*plan_workspace_bytes)(const gpuops_plan *plan);
    gpuops_error *(*plan_explain)(const gpuops_plan *plan, gpuops_format format, char **text);

    /* Allocates all that runs need. `options` may be NULL. */
    gpuops_error *(*runner_create)(const gpuops_plan *plan, const gpuops_runner_options *options,
                                   gpuops_runner **runner);
    /* Waits for the runner's work first. */
    void (*runner_release)(gpuops_runner *runner);
    /* Enqueues the work that depends on constant inputs alone. A run does this by itself the first
     * time and when a constant has moved; call it after changing a constant in place. */
    gpuops_error *(*runner_prepare)(gpuops_runner *runner, const gpuops_tensor *inputs);
    /* Enqueues one run. `inputs` and `outputs` are arrays in the order of the plan's signature, and
     * must match it; an output may overlap no other tensor. With device tensors and host scalars
     * alone it neither compiles, allocates nor waits, so a CUDA graph can capture it. Host inputs
     * are read before it returns; host outputs must stay valid until `runner_wait` fills them. On
     * OpenCL, launches that `plan_explain` calls repeated are waited for. */
    gpuops_error *(*runner_run)(gpuops_runner *runner, const gpuops_tensor *inputs,
                                const gpuops_tensor *outputs);
    /* Waits for the runs so far, then reports and clears the first numerical failure among them. */
    gpuops_error *(*runner_wait)(gpuops_runner *runner);
    void (*runner_count)(const gpuops_runner *runner, gpuops_counters *counters);
    /* Runs and waits, timing each step. The spans are the runner's, valid until its next call. */
    gpuops_error *(*runner_time)(gpuops_runner *runner, const gpuops_tensor *inputs,
                                 const gpuops_tensor *outputs, const gpuops_span **spans,
                                 size_t *span_count);

    /* Sets `data`, `device` and `byte_offset` to new memory on the context's device, enough for the
     * tensor's shape, strides and type. */
    gpuops_error *(*tensor_allocate)(gpuops_context *context, gpuops_tensor *tensor);
    void (*tensor_release)(gpuops_context *context, gpuops_tensor *tensor);
    /* Copies between row-major tensors of one shape and type, each on the host or the device, and
     * waits. It is not ordered after runs: wait for those first. */
    gpuops_error *(*tensor_copy)(gpuops_context *context, const gpuops_tensor *to,
                                 const gpuops_tensor *from);

    /* Gives other memory to the later runs of a runner that was made with the host's `workspace`.
     * Nothing in a workspace lasts from one run to the next. */
    gpuops_error *(*runner_set_workspace)(gpuops_runner *runner, void *workspace);
    /* The number that CUDA gave to the capture that `stream` is in, or 0 if it is in none. Plans
     * and runners can be made during a capture, but not released. */
    gpuops_error *(*stream_capture)(gpuops_context *context, void *stream, uint64_t *capture);
} gpuops_api;

/* The one exported symbol. NULL unless the library has this major version and at least this minor
 * one. The table is static. */
const gpuops_api *gpuops_get_api(uint32_t major, uint32_t minor);
typedef const gpuops_api *gpuops_get_api_function(uint32_t major, uint32_t minor);

#ifdef __cplusplus
}
#endif
#endif
