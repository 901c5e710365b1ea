/* The ABI of op modules. SPDX-License-Identifier: Apache-2.0
 *
 * A module is a shared object that exports "gpuops_get_module", with a JSON manifest for each of
 * its ops. The manifest owns an op's ports, parameters and defaults; the library checks a node
 * against it before the op sees the node. Built-in ops use this header and nothing else.
 *
 * In `infer` an op says what a node is:
 *   element   `define_element`: an expression, which joins any neighbour;
 *   view      `define_view`: an index map, which folds into loads, stores and exchanges;
 *   subgraph  `expand`: other ops, which are scheduled in its place;
 *   row       none of those: `execute` computes rows on the host, and a stage on a device.
 * For a device, `lower` may make a row op whole (`define_whole`): it then lists launches of its
 * own.
 *
 * Callbacks keep no state outside the node, and hold no resource across a call to a service: when
 * memory runs out, a service unwinds past its caller. */
#ifndef GPUOPS_OP_H
#define GPUOPS_OP_H

#include "gpuops.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GPUOPS_OP_ABI_MAJOR 1
#define GPUOPS_OP_ABI_MINOR 0
#define GPUOPS_MAX_STAGE_PORTS 16

#define GPUOPS_TRY(call)                    \
    do {                                    \
        const gpuops_status tried = (call); \
        if (tried != GPUOPS_OK)             \
            return tried;                   \
    } while (0)

typedef enum gpuops_dtype {
    GPUOPS_NO_DTYPE,
    GPUOPS_BOOL,
    GPUOPS_I32,
    GPUOPS_I64,
    GPUOPS_U32,
    GPUOPS_U64,
    GPUOPS_F32,
    GPUOPS_F64,
    GPUOPS_C64,
    GPUOPS_C128,
    /* Storage types: widened to i32 or f32 by all but views. */
    GPUOPS_I8,
    GPUOPS_U8,
    GPUOPS_I16,
    GPUOPS_U16,
    GPUOPS_F16,
    GPUOPS_BF16,
} gpuops_dtype;

typedef enum gpuops_kind {
    GPUOPS_KIND_BOOL,
    GPUOPS_KIND_INTEGER,
    GPUOPS_KIND_REAL,
    GPUOPS_KIND_COMPLEX,
} gpuops_kind;

typedef struct gpuops_dtype_info {
    const char *name; /* As in graphs. */
    gpuops_kind kind;
    int bytes;
    bool is_signed;
    gpuops_dtype widened;      /* What arithmetic on it is done in. */
    gpuops_dtype real_type;    /* f32 for c64, f64 for c128, else `widened`. */
    gpuops_dtype complex_type; /* c128 for f64 and c128, else c64. */
    gpuops_element element;
} gpuops_dtype_info;

typedef struct gpuops_shape {
    int32_t rank;
    int64_t extents[GPUOPS_MAX_RANK];
} gpuops_shape;

/* An input arrives with its tensor's type and shape. A row op's `infer` may change both, and the
 * library then casts and broadcasts. `infer` fills in every output, bound or not. */
typedef struct gpuops_port {
    bool bound; /* The graph names a tensor for it. */
    bool weak;  /* Outputs are weak when all inputs are. */
    gpuops_dtype dtype;
    gpuops_shape shape;
    /* Row ops: a row is these adjacent axes, flattened (none: one value a row). The other axes,
     * flattened, number the rows, and every port has as many rows. */
    int32_t row_axis, row_rank;
    /* It is one row, which goes with every row of the other ports: a table or a sparse matrix's
     * arrays, say. `execute` gets such an input once. A stage gets a `GLOBAL` pointer to it,
     * row-major, and may have such outputs too, after the first, which it writes itself. */
    bool common;
    bool given; /* The tensor is an input of the graph, so no neighbour holds it on chip. */
} gpuops_port;

typedef struct gpuops_services gpuops_services;

typedef struct gpuops_node {
    size_t size;
    const gpuops_services *services;
    const char *op;
    int32_t input_count, output_count;
    gpuops_port *inputs, *outputs; /* In the manifest's order. */
    void *state;                   /* The op's own; see `allocate`. */
    /* For `lower`: no other row op has these rows, so cutting them up loses no fusion. */
    bool alone;
} gpuops_node;

/* ---- Views. ---- */

typedef enum gpuops_edge {
    GPUOPS_EDGE_NONE, /* The index is in range wherever the source applies. */
    GPUOPS_EDGE_CLAMP,
    GPUOPS_EDGE_WRAP,
} gpuops_edge;

/* Element i of the output is the input's element j: j[a] = offset[a] + sum of step[a][b] i[b]. */
typedef struct gpuops_view_source {
    int32_t input;
    int64_t offset[GPUOPS_MAX_RANK];
    int64_t step[GPUOPS_MAX_RANK][GPUOPS_MAX_RANK];
    gpuops_edge edge[GPUOPS_MAX_RANK];
    int64_t begin, end; /* It applies where begin <= i[split_axis] < end. */
} gpuops_view_source;

typedef struct gpuops_view {
    size_t size;
    bool reshape;       /* Input 0 in row-major order; the other fields are not used. */
    int32_t split_axis; /* -1: the one source applies everywhere. */
    int32_t source_count;
    const gpuops_view_source *sources; /* Their ranges do not overlap. */
    const char *fill;                  /* A constant expression for where none applies; NULL: 0. */
} gpuops_view;

/* ---- Row ops on the host. ---- */

/* Rows `first` to `first + count` of every port, packed. Ports that are not bound are NULL. */
typedef struct gpuops_rows {
    size_t size;
    int64_t first, count;
    const void *inputs[GPUOPS_MAX_STAGE_PORTS];
    void *outputs[GPUOPS_MAX_STAGE_PORTS];
    void *scratch; /* As many bytes as `prepare` asked for, aligned to 64. */
    /* The op sets it to the least failure code among these rows, if any fails. */
    uint64_t failure;
} gpuops_rows;

#define GPUOPS_NO_FAILURE UINT64_MAX

/* ---- Row ops on a device. ---- */

typedef struct gpuops_target {
    size_t size;
    bool cuda;            /* Else OpenCL. */
    int32_t architecture; /* 90 for sm_90; 0 on OpenCL. */
    bool has_f64;
    bool groups_progress; /* A group may wait for one that started before it. */
    int32_t multiprocessors;
    int32_t max_threads;      /* In a group. */
    int64_t max_shared_bytes; /* In a group. */
} gpuops_target;

/* How a stage holds a port's row. Slot s of lane l is element (s / run * lanes + l) * run + s %
 * run, and a lane has ceil(length / (lanes * run)) * run slots: a run of 1 is striped, and a run of
 * ceil(length / lanes) is blocked. Slots past the end of the row hold anything. */
typedef struct gpuops_layout {
    int32_t run;     /* Starts as 1. */
    bool every_lane; /* For a length of 1: every lane holds it in slot 0, not lane 0 alone. */
    /* If not 0, the row is cut into segments this long, and each in turn is held as above. */
    int32_t segment;
} gpuops_layout;

/* From sm_90, `groups` groups may run together and read each other's scratch: see cluster.cl. Each
 * holds `rows` adjacent rows, and the next holds those `stride` further on. */
typedef struct gpuops_cluster {
    int32_t groups; /* Up to 16; 0 for no cluster. */
    int32_t rows;   /* A power of two that divides `stride`, and with the lanes fills a warp. */
    int64_t stride; /* Times `groups`, it divides the number of rows. */
} gpuops_cluster;

typedef struct gpuops_stage {
    size_t size;
    /* Given. */
    const gpuops_target *target;
    int32_t lanes; /* Threads to a row: a power of two. */
    bool across;   /* Adjacent threads hold adjacent rows, for a strided axis. */

    /* Set by `tile`. */
    const char *source; /* The name of one of the module's sources. */
    /* The source defines NAME(function). It takes an array for each input and then each output,
     * bound or not, then the arguments that `configure` adds, then a `struct tile`. */
    const char *function;
    gpuops_layout inputs[GPUOPS_MAX_STAGE_PORTS], outputs[GPUOPS_MAX_STAGE_PORTS];
    int64_t scratch_bytes;         /* For each row. */
    int32_t scratch_element_bytes; /* The size of the items in scratch, at the widest. */
    int32_t registers;             /* 32-bit words a thread needs at the peak, ports included. */
    /* Against the op's other tilings: 1 for the fastest, 1.1 for one a tenth slower. A kernel takes
     * the lanes with the least sum over its stages. */
    double cost;
    /* Rows start in order, so that one may wait for an earlier one; needs `groups_progress`. */
    bool ordered;
    gpuops_cluster cluster; /* Not with `ordered`. */
    /* Its exchanges set its speed, so loads and stores should add none to fill whole lines. */
    bool bound_by_scratch;
    /* If not 0, a power of two: the threads that take row r go on to r + period and so on, and the
     * arrays of the outputs last from one to the next. Not with `ordered` or a cluster. */
    int64_t period;
} gpuops_stage;

/* ---- Whole ops on a device. ---- */

/* An `i64` for a kernel, or a `GLOBAL` pointer to elements of a type. */
typedef struct gpuops_argument {
    int32_t buffer; /* The library's name for some memory; 0 for a number. */
    gpuops_dtype dtype;
    int64_t value; /* The number, or the offset in bytes. */
} gpuops_argument;

/* A port's tensor in memory. If it is empty or not bound, its pointer must not be followed. */
typedef struct gpuops_operand {
    gpuops_argument data;
    int64_t strides[GPUOPS_MAX_RANK]; /* In elements, by axis of the port; 0 where it broadcasts. */
    bool constant;                    /* An input that is the same in every run. */
} gpuops_operand;

#define GPUOPS_MAX_QUEUES 4

/* A whole op's steps. Running them one at a time, in the order listed, must be right. */
typedef struct gpuops_steps {
    size_t size;
    const gpuops_target *target;
    /* Inputs are only read, unless claimed. Outputs are row-major. Both align to their elements. */
    gpuops_operand inputs[GPUOPS_MAX_STAGE_PORTS], outputs[GPUOPS_MAX_STAGE_PORTS];

    /* The op sets these two for the steps that it adds next. */
    /* They run once, when constants are bound, and touch only constant inputs, scratch, state and
     * the status. */
    bool prepare;
    /* 0 is the runner's. The others run beside it on CUDA and are served first, 1 before 2. Each
     * starts with an `add_wait`, and the library joins them after the op's last step. */
    int32_t queue;
} gpuops_steps;

typedef struct gpuops_launch {
    size_t size;
    /* One of the module's sources. It is included after the prelude and the functions of the types
     * of the ports and arguments, with GROUP_THREADS, CLUSTER_GROUPS and `macros` defined. */
    const char *source;
    const char *function; /* It takes the arguments, then `SHARED u8 *shared`. */
    const char *macros;   /* "#define" lines, or NULL. */
    int64_t groups;       /* With none, nothing is launched. */
    int32_t threads;
    int32_t resident; /* Groups that must fit a multiprocessor's registers; 0 means 1. */
    int64_t shared_bytes;
    int32_t cluster_groups; /* From sm_90: up to 16, and a divisor of `groups`; 0 for no cluster. */
    bool cooperative;       /* CUDA: all groups run at once, so they must all fit. */
    int32_t argument_count;
    const gpuops_argument *arguments;
} gpuops_launch;

/* `.argument_count` and `.arguments` of a launch. */
#define GPUOPS_ARGUMENTS(...)                                                             \
    .argument_count = sizeof((gpuops_argument[]){__VA_ARGS__}) / sizeof(gpuops_argument), \
    .arguments = (const gpuops_argument[])                                                \
    {                                                                                     \
        __VA_ARGS__                                                                       \
    }

typedef struct gpuops_matrix {
    gpuops_argument data;
    int64_t pitch, batch_stride; /* Elements to the next row, and to the next matrix. */
    bool transposed;             /* The factor is the transpose of what lies there. */
} gpuops_matrix;

/* c = alpha a b + beta c for row-major matrices of c's type, in its full precision. */
typedef struct gpuops_gemm {
    size_t size;
    int64_t rows, columns, depth, batch;
    double alpha, beta;
    gpuops_matrix a, b, c;
} gpuops_gemm;

static inline gpuops_argument gpuops_number(int64_t number)
{
    const gpuops_argument argument = {0, GPUOPS_I64, number};
    return argument;
}

/* A typed expression of some variables, for an op's own use on the host and in its stage. */
typedef struct gpuops_function gpuops_function;

struct gpuops_services {
    size_t size;

    /* Records an error at the node's place, and returns GPUOPS_INVALID. */
    gpuops_status (*fail)(gpuops_node *node, const char *format, ...)
        __attribute__((format(printf, 2, 3)));
    /* Zeroed, aligned to 64, never NULL, and freed with the plan. Not for `execute`. */
    void *(*allocate)(gpuops_node *node, size_t bytes);
    const gpuops_dtype_info *(*dtype_info)(gpuops_dtype dtype);
    /* What the plan's "tuning" option gives for `name`, or `usual`. */
    int64_t (*tuning)(const gpuops_node *node, const char *name, int64_t usual);

    /* Parameters, with defaults applied and dimension expressions worked out. One without a value
     * reads as 0, NULL or an empty list. */
    bool (*given)(const gpuops_node *node, const char *parameter);      /* Written in the node. */
    int64_t (*integer)(const gpuops_node *node, const char *parameter); /* Or a boolean. */
    double (*number)(const gpuops_node *node, const char *parameter);
    const char *(*text)(const gpuops_node *node, const char *parameter);
    gpuops_dtype (*dtype)(const gpuops_node *node, const char *parameter);
    /* A list of integers (a lone one counts), a shape, or the shape of a tensor. A leading "..."
     * is left out, and reported through `ellipsis` if that is not NULL. */
    gpuops_shape (*integers)(const gpuops_node *node, const char *parameter, bool *ellipsis);

    /* ---- For `infer`. ---- */

    /* Turns a negative axis into its place among `rank`; fails if there is no such axis. */
    gpuops_status (*resolve_axis)(gpuops_node *node, int64_t axis, int32_t rank, int32_t *resolved);
    /* Broadcasts `shape` with `other`, or fails. */
    gpuops_status (*broadcast)(gpuops_node *node, gpuops_shape *shape, const gpuops_shape *other);
    /* The type in which the bound ports among inputs `first` to `first + count` combine, of kind
     * `least` or above. */
    gpuops_status (*common_dtype)(gpuops_node *node, int32_t first, int32_t count,
                                  gpuops_kind least, gpuops_dtype *dtype);
    /* Output 0, whose shape the op has set, is the expression in `parameter`, cast to `dtype` if
     * that is a type. Sets the output's type. */
    gpuops_status (*define_element)(gpuops_node *node, const char *parameter, gpuops_dtype dtype);
    /* Output 0, whose shape and type the op has set, is this view, which is copied. */
    gpuops_status (*define_view)(gpuops_node *node, const gpuops_view *view);
    /* Reads `text` as an expression of `variables` (names separated by spaces; may be empty) and of
     * dimension names. The variables and the result have type `dtype`. */
    gpuops_status (*compile)(gpuops_node *node, const char *text, const char *variables,
                             gpuops_dtype dtype, const gpuops_function **function);

    /* ---- For `infer` and `lower`. ---- */

    /* Adds one node, written as in a graph file but with ' for ", to those that replace this one.
     * Port names stand for the node's tensors (input i of a list is "x0", "x1", ...), and other
     * names are private. A node must follow those that it reads. It may use internal ops and
     * parameters, and with 'inherit': true it takes the parameters that it does not give from this
     * node. When all are added, every bound output must have been written. */
    gpuops_status (*expand)(gpuops_node *node, const char *format, ...)
        __attribute__((format(printf, 2, 3)));
    /* "[2,3,4]", for `expand`; freed with the plan. */
    const char *(*list_text)(gpuops_node *node, const gpuops_shape *integers);

    /* ---- For `execute`: result[i] = function(arguments[0][i], ...), and may be an argument. ----
     */

    void (*evaluate)(const gpuops_function *function, int64_t count, const void *const *arguments,
                     void *result);

    /* ---- For `configure`. ---- */

    /* Defines a macro for this instance of the stage's source. */
    void (*define)(gpuops_stage *stage, const char *macro, const char *format, ...)
        __attribute__((format(printf, 3, 4)));
    /* Defines a macro that names the function's device code. */
    void (*define_function)(gpuops_stage *stage, const char *macro,
                            const gpuops_function *function);
    /* Each of the rest adds an argument to the stage's function. */
    /* A `GLOBAL const` array. The op fills the memory returned. */
    void *(*add_table)(gpuops_stage *stage, gpuops_dtype dtype, int64_t count);
    /* An `i64`. Unlike a macro, another value needs no other kernel. */
    void (*add_number)(gpuops_stage *stage, int64_t number);
    /* A `GLOBAL u8 *` to memory that starts as zeros and lasts from one run to the next. */
    void (*add_state)(gpuops_stage *stage, int64_t bytes);
    /* A `GLOBAL u64 *` for `report_failure`. */
    void (*add_status)(gpuops_stage *stage);

    /* Text that is freed with the plan. Not for `execute`. */
    const char *(*format)(gpuops_node *node, const char *format, ...)
        __attribute__((format(printf, 2, 3)));

    /* ---- For `lower`. ---- */

    /* The node is whole: its tensors are in memory, and `list_steps` says what to do with them. An
     * input whose bit is set in `packed` is row-major, having been copied if need be. */
    gpuops_status (*define_whole)(gpuops_node *node, uint32_t packed);
    /* Before that: the input is a row-major copy, aligned to 256, that the steps may overwrite. */
    gpuops_status (*claim_input)(gpuops_node *node, int32_t port);

    /* ---- For `list_steps`. What is wrong with a step fails the plan. ---- */

    /* Aligned to 256. It holds nothing between runs, or between the prepare steps and a run. */
    gpuops_argument (*take_scratch)(gpuops_steps *steps, gpuops_dtype dtype, int64_t count);
    /* Aligned to 256. It starts as zeros, and lasts as long as the runner. */
    gpuops_argument (*take_state)(gpuops_steps *steps, gpuops_dtype dtype, int64_t count);
    /* The node's `GLOBAL u64 *` for `report_failure`. */
    gpuops_argument (*take_status)(gpuops_steps *steps);
    /* Launches that differ only in their groups and the values of arguments share a kernel. */
    void (*add_launch)(gpuops_steps *steps, const gpuops_launch *launch);
    /* CUDA only. */
    void (*add_gemm)(gpuops_steps *steps, const gpuops_gemm *gemm);
    /* Names the point that the present queue has reached. Never 0. */
    int32_t (*add_mark)(gpuops_steps *steps);
    /* The present queue waits for a mark of the same phase. A mark of 0 is no wait. */
    void (*add_wait)(gpuops_steps *steps, int32_t mark);
    /* OpenCL only. The last `launches` launches are made `times` times, and as often again while
     * the i32 at `remaining` is not 0. The run waits for the device each time that it looks. */
    void (*add_repeat)(gpuops_steps *steps, int32_t launches, int32_t times,
                       gpuops_argument remaining);
};

/* `infer` is required. The rest are for row ops: `execute` unless the op is internal and only
 * `lower` makes it, and `tile` unless `lower` always expands or makes the node whole. */
typedef struct gpuops_op {
    size_t size;
    const char *name;
    uint32_t version;    /* These three must be what the manifest says. */
    int32_t input_count; /* Ports; a list counts as one. */
    int32_t output_count;

    /* Checks shapes and types and describes the outputs. It is the same for every device. */
    gpuops_status (*infer)(gpuops_node *node);

    /* Optional. Makes the tables of `execute`, and says how much scratch a thread needs. */
    gpuops_status (*prepare)(gpuops_node *node, size_t *scratch_bytes);
    /* Computes rows on the host. Many threads call it at once. */
    void (*execute)(const gpuops_node *node, gpuops_rows *rows);

    /* Optional. May `expand` a node for this target: one whose rows do not fit on chip, say. */
    gpuops_status (*lower)(gpuops_node *node, const gpuops_target *target);
    /* Describes the stage for the given lanes, or declines them. Called often; changes no state. */
    bool (*tile)(const gpuops_node *node, gpuops_stage *stage);
    /* Optional. Adds the macros and arguments of the stage that `tile` described. */
    void (*configure)(gpuops_node *node, gpuops_stage *stage);

    /* For ops that report failures. Writes "system 7 of 64 is singular at row 3; ...". */
    void (*describe_failure)(const gpuops_node *node, uint64_t failure, char *text, size_t bytes);

    /* For a node that `lower` made whole. */
    gpuops_status (*list_steps)(gpuops_node *node, gpuops_steps *steps);
} gpuops_op;

/* Device code. `#include "name"` in it finds the module's sources, then the library's. */
typedef struct gpuops_source {
    const char *name;
    const char *text;
} gpuops_source;

typedef struct gpuops_module {
    size_t size;
    uint32_t abi_major, abi_minor; /* GPUOPS_OP_ABI_... */
    size_t op_count;
    const gpuops_op *const *ops;
    size_t source_count;
    const gpuops_source *sources;
} gpuops_module;

/* The symbol that a module exports. What it returns is static. */
__attribute__((visibility("default"))) const gpuops_module *gpuops_get_module(void);

static inline int64_t gpuops_extent_product(const gpuops_shape *shape, int32_t begin, int32_t end)
{
    int64_t product = 1;
    for (int32_t axis = begin; axis < end; axis++)
        product *= shape->extents[axis];
    return product;
}

static inline int64_t gpuops_row_length(const gpuops_port *port)
{
    return gpuops_extent_product(&port->shape, port->row_axis, port->row_axis + port->row_rank);
}

static inline int64_t gpuops_row_count(const gpuops_port *port)
{
    return gpuops_extent_product(&port->shape, 0, port->row_axis) *
           gpuops_extent_product(&port->shape, port->row_axis + port->row_rank, port->shape.rank);
}

/* The pointer `count` elements further on. */
static inline gpuops_argument gpuops_advance(const gpuops_node *node, gpuops_argument pointer,
                                             int64_t count)
{
    pointer.value += count * node->services->dtype_info(pointer.dtype)->bytes;
    return pointer;
}

#ifdef __cplusplus
}
#endif
#endif
