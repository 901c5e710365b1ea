/* What the library needs of a GPU: memory, a compiler and queues. CUDA and OpenCL each provide it.
 */
#ifndef GPUOPS_BACKEND_H
#define GPUOPS_BACKEND_H

#include "gpuops_op.h"
#include "plugin/base/error.h"

enum { MAX_DEVICES = 64 };

struct device_entry {
    const struct backend *backend; /* NULL for `cpu`. */
    int number;                    /* Among its back end's devices. */
    bool is_gpu;
    void *handle;
    void *host_queue; /* The host's OpenCL queue on this device, if it gave one. */
    char name[24];    /* "cuda:0" */
    char description[256];
};

struct device_list {
    int count;
    struct device_entry entries[MAX_DEVICES];
};

/* Each back end's own device begins with this. Any number of threads may use it. */
struct device {
    const struct backend *backend;
    gpuops_memory memory;
    gpuops_target target;
    char compiler[512]; /* All that a binary depends on besides its recipe. */
    void *queue;        /* For work that belongs to no runner. */
};

struct recipe {
    const char *source, *entry;
    int64_t shared_bytes;
    int cluster_groups;
    bool contract; /* The compiler may form fused multiply-adds. */
    bool fast_math;
};

/* From malloc. */
struct bytes {
    char *data;
    size_t count;
};

struct address {
    void *buffer; /* A pointer, or a cl_mem. */
    int64_t offset;
    bool on_host;
};

/* Host memory that the device can reach directly. */
struct pinned {
    char *data;
    void *handle;
};

struct dispatch {
    void *kernel;
    int64_t groups, shared_bytes;
    int threads, parameter_count;
    int cluster_groups; /* 0 for no cluster. */
    bool cooperative;
    void **parameters; /* Where each one's value is. */
    size_t *parameter_bytes;
    bool again; /* The parameters are those of the kernel's last launch, and a wait will follow. */
};

/* When a step began and ended on the device. Starts as zeros, and may be used again. */
struct stamp {
    void *start, *end;
};

/* What the slots that enqueue work share. */
struct queue {
    struct device *device;
    void *handle;
    struct stamp *stamp; /* If not NULL, the next copy or launch is timed. */
    void *blas;          /* What `gemm` needs. */
};

struct backend {
    const char *kind;

    /* Adds the devices present, or says why there are none. */
    gpuops_status (*list)(struct device_list *list, struct error *error);
    /* Sets `device` even when it fails, if there is anything to close. */
    gpuops_status (*open)(const struct device_entry *entry, struct device **device,
                          struct error *error);
    void (*close)(struct device *device);

    /* `binary` is what `load` takes, or NULL if it is not wanted. */
    gpuops_status (*compile)(struct device *device, const struct recipe *recipe, void **program,
                             struct bytes *binary, struct error *error);
    gpuops_status (*load)(struct device *device, const struct recipe *recipe,
                          const struct bytes *binary, void **program, struct error *error);
    void (*unload)(struct device *device, void *program);
    gpuops_status (*write_ptx)(struct device *device, const struct recipe *recipe,
                               struct bytes *ptx, struct error *error);

    /* The slots after these two are called between them. */
    gpuops_status (*enter)(struct device *device, bool *switched, struct error *error);
    void (*leave)(struct device *device, bool switched);

    gpuops_status (*allocate)(struct device *device, size_t bytes, void **buffer,
                              struct error *error);
    void (*release)(struct device *device, void *buffer);
    /* NULL where buffers do not know their size. Negative if `buffer` is not the device's. */
    int64_t (*buffer_bytes)(struct device *device, void *buffer);
    gpuops_status (*pin)(struct device *device, size_t bytes, struct pinned *pinned,
                         struct error *error);
    void (*unpin)(struct device *device, struct pinned *pinned);

    /* A kernel is a program made ready for one thread at a time to launch. */
    gpuops_status (*kernel_create)(struct device *device, void *program, const char *entry,
                                   void **kernel, struct error *error);
    void (*kernel_release)(struct device *device, void *kernel);

    /* Fills in the handle of a queue that runs its work in order. `stream` is the host's. */
    gpuops_status (*queue_open)(struct queue *queue, void *stream, struct error *error);
    void (*queue_close)(struct queue *queue);
    /* At least one end is on the device, and `bytes` is not 0. */
    gpuops_status (*copy)(const struct queue *queue, struct address to, struct address from,
                          size_t bytes, struct error *error);
    gpuops_status (*fill)(const struct queue *queue, void *buffer, uint8_t value, size_t bytes,
                          struct error *error);
    gpuops_status (*launch)(const struct queue *queue, const struct dispatch *dispatch,
                            struct error *error);
    gpuops_status (*wait)(const struct queue *queue, struct error *error);
    /* Not 0 if the queue is recording work for later and not doing it: each recording's own. */
    gpuops_status (*capture)(const struct queue *queue, uint64_t *capture, struct error *error);
    /* Called before and after work that allocates or waits, with a `mode` that starts as 0, so that
     * a capture on one of the host's streams allows it. */
    void (*swap_capture_mode)(struct device *device, int *mode);

    /* Sets the times of `span`, counted from the start of `origin`. Both steps have ended. */
    gpuops_status (*stamp_read)(struct device *device, const struct stamp *origin,
                                const struct stamp *stamp, gpuops_span *span, struct error *error);
    void (*stamp_release)(struct device *device, struct stamp *stamp);

    /* The rest are CUDA's alone. */

    /* A queue of the runner's own, served before those of a higher rank and before the host's. */
    gpuops_status (*side_open)(struct queue *queue, int rank, struct error *error);
    void (*side_close)(struct queue *queue);
    gpuops_status (*mark_create)(struct device *device, void **mark, struct error *error);
    void (*mark_release)(struct device *device, void *mark);
    gpuops_status (*mark_set)(const struct queue *queue, void *mark, struct error *error);
    gpuops_status (*mark_await)(const struct queue *queue, void *mark, struct error *error);
    /* Sets the queue's `blas` even when it fails, if there is anything to close. */
    gpuops_status (*blas_open)(struct queue *queue, struct error *error);
    void (*blas_close)(struct queue *queue);
    /* `matrices` are where a, b and c are. */
    gpuops_status (*gemm)(const struct queue *queue, const gpuops_gemm *gemm,
                          const struct address matrices[3], struct error *error);
};

extern const struct backend cuda_backend, opencl_backend;

/* The device of a host's cl_command_queue. */
gpuops_status opencl_entry_of_queue(void *queue, struct device_entry *entry, struct error *error);

/* ---- For back ends. ---- */

/* Numbers and names a new entry. NULL if the list is full but for the place of `cpu`. */
struct device_entry *device_list_add(struct device_list *list, const struct backend *backend);

struct symbol {
    const char *name;
    size_t offset; /* Of its pointer in the table. */
};

/* Fills a table of function pointers from a shared library, which then stays loaded. */
gpuops_status load_symbols(const char *library, const struct symbol *symbols, size_t count,
                           void *table, struct error *error);
/* `log` may be NULL, and is overwritten. */
gpuops_status compiler_failed(const char *compiler, char *log, struct error *error);
/* A zero follows the bytes. */
gpuops_status bytes_allocate(struct bytes *bytes, size_t count, struct error *error);

#endif
