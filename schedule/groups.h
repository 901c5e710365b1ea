/* The scheduler's passes and what they hand to each other.
 *
 * A kernel runs tasks: row stages and stores. Element nodes and views are no tasks; they are folded
 * into the reads of each task that needs them, down to memory or to a stage of the same kernel. */
#ifndef GPUOPS_GROUPS_H
#define GPUOPS_GROUPS_H

#include "schedule/index/index.h"
#include "schedule/schedule.h"

enum { WARP_THREADS = 32, VECTOR_BYTES = 16, SECTOR_BYTES = 32, LINE_BYTES = 128 };
enum { MULTIPROCESSOR_REGISTERS = 65536, THREAD_REGISTERS = 255 };
enum { FIRST_WITH_CLUSTERS = 90 }; /* An architecture. */

/* What the passes know of a value. */
struct facts {
    int reader_count; /* Nodes. */
    const struct node *last_reader;
    bool staged;                   /* Reading it reaches a row stage. */
    const struct node *only_stage; /* If it reaches just one. */
    bool fixed;                    /* The same in every run. */
    /* The stage's result that it is computed from element by element, if there is just one. */
    const struct value *home;
    bool early; /* The prepare steps need it. */
    /* If not NULL, why every reader takes it from memory. */
    const char *barrier;
    bool packed; /* A reader needs it row-major. */

    struct task *stage; /* That makes it. */
    struct task *store; /* That readers in other kernels load it from. */
    struct task *last_loader;
    int64_t strides[GPUOPS_MAX_RANK];
    struct argument location;
};

/* Which element of a tensor is at each row and position of a kernel. */
struct frame {
    const struct index *axes[GPUOPS_MAX_RANK];
    const struct guard *guard;
    int64_t length;
};

enum read_kind { READ_MEMORY, READ_TILE, READ_ELEMENT, READ_CHOICE };

/* One element of a value, as a function of a frame's variables. Equal reads are one object. */
struct read {
    enum read_kind kind;
    const struct value *value;
    const struct guard *guard;   /* Memory, tile: where it may be touched. */
    const struct index *address; /* Memory: in elements; NULL for any. Tile: the position. */
    /* Tile: the stage's row. Memory: where the tensor's contiguous axis starts, if it has one. */
    const struct index *row;
    const struct index *axes[GPUOPS_MAX_RANK]; /* Element: those that its expression reads. */
    /* A tile may have one operand: what is computed from the stage's result where that lies, and
     * read in its place. */
    int operand_count;
    const struct read **operands;
    const struct guard **conditions; /* Choice: when each operand applies; else the view's fill. */
};

/* A row that a task needs: an input of a stage, or what a store writes. */
struct sink {
    const struct value *value; /* NULL if the port is not bound or the row is empty. */
    gpuops_shape shape;
    struct frame frame;
    const struct read *read;
};

struct cut {
    const struct value *value;
    const char *reason;
};

struct task {
    const struct node *node; /* The stage; NULL for a store. */
    int output;              /* A store's output of the graph, or -1. */
    bool early;
    bool by_node; /* A store that only names memory, which the node's own code writes. */
    int sink_count;
    struct sink *sinks;
    LIST(struct cut) cuts; /* Values that it loads, though they have no barrier. */
    struct group *group;

    /* Found by `trace_task`. */
    LIST(const struct read *) tiles, loads;
    LIST(const struct node *) nodes;
    int read_count;
    int64_t index_size;
    struct table reached_sources; /* Of views, from a store's own axes. */
    bool reframed;                /* A store's frame is no longer those. */

    gpuops_stage stage; /* Set with the group's tiling. */
};

struct tiling {
    int lanes, rows, teams; /* See tile.cl. */
    bool across;
    int resident;  /* Groups that must fit a multiprocessor's registers. */
    int registers; /* That its stages need of a thread. */
    int store_run; /* The layout of stores that no stage decides. */
    /* The row that comes at each place in the order of launch, if that is not the row's number. */
    const struct index *row_order;
    gpuops_cluster cluster;
    int64_t period; /* If not 0, each group takes rows this far apart in turn. */
};

struct group {
    LIST(struct task *) tasks; /* Each after those that it reads. Empty once merged away. */
    bool early;
    bool has_stage;
    bool may_spill; /* It is too late to cut it, and no tiling fits the registers. */
    int64_t row_count;
    LIST(struct task *) dependents; /* Tasks of other groups that load what this one stores. */
    struct tiling tiling;
    int visit, step;
    const struct scheduler *scheduler; /* Once it is ordered. */
    /* If not NULL, the tasks are a whole node and a store for each of its outputs. */
    struct whole *whole;
};

/* A whole node's steps. Until `emit_whole`, an argument's `index` is its place in `buffers`. */
struct whole {
    gpuops_steps steps; /* First, so that services can cast back. */
    struct scheduler *scheduler;
    const struct node *node;
    const struct group *group;
    const char *name;
    gpuops_status status; /* The first failure. */
    LIST(const struct argument *) buffers;
    struct argument scratch, failure;
    int64_t scratch_bytes;
    bool fallible;
    LIST(struct launch) launches[2]; /* Of a run, and of the prepare steps. */
    uint32_t queues[2];              /* A bit for each side queue that has started. */
    struct table kernels;            /* From a kernel's own lines to its number. */
    struct scheduler *body;          /* A loop's. */
    int64_t *spares;                 /* For each carried tensor, an offset in the scratch. */
};

struct scheduler {
    struct arena *arena;
    struct error *error;
    struct typed_graph *graph;
    const gpuops_target *target;
    const gpuops_module *library;
    bool fuse;
    struct algebra algebra;
    struct table reads;
    struct facts *facts; /* By value. */
    LIST(struct group *) groups;
    int visits;
    struct schedule *schedule;
    struct table kernel_numbers; /* By source. */
    struct text draft;           /* The source of the latest kernel, which may not be new. */
    struct text tables;
    struct table table_offsets;  /* By content. */
    const struct group *looping; /* In a body: the one kernel, if that makes all the steps. */
};

static inline int64_t held_slots(int64_t length, int lanes, gpuops_layout layout)
{
    const int64_t segment = layout.segment ? layout.segment : greatest(length, 1);
    return greatest(divide_up(length, segment), 1) *
           round_up(divide_up(segment, lanes), layout.run);
}

/* Whether two layouts hold each position in the same slot of the same lane. */
static inline bool layouts_agree(gpuops_layout a, gpuops_layout b, int lanes)
{
    return a.segment == b.segment && (a.run == b.run || (lanes == 1 && !a.segment));
}

static inline int group_threads(const struct tiling *tiling)
{
    return tiling->lanes * tiling->rows * tiling->teams;
}

static inline int64_t power_of_two_above(int64_t x)
{
    return x <= 1 ? 1 : (int64_t)1 << (64 - __builtin_clzll((uint64_t)x - 1));
}

static inline struct facts *facts_of(const struct scheduler *scheduler, const struct value *value)
{
    return &scheduler->facts[value->id];
}

static inline int element_bytes(const struct value *value)
{
    return dtype_info(value->dtype)->bytes;
}

static inline const struct value *read_result(const struct read *read)
{
    return read->kind == READ_TILE && read->operand_count ? read->operands[0]->value : read->value;
}

static inline int64_t value_bytes(const struct value *value)
{
    return shape_elements(&value->shape) * element_bytes(value);
}

static inline const gpuops_port *producer_port(const struct value *value)
{
    return &value->producer->seen.outputs[value->port];
}

static inline struct group *group_of_tile(const struct scheduler *scheduler,
                                          const struct read *tile)
{
    return facts_of(scheduler, tile->value)->stage->group;
}

/* ---- frames.c ---- */

/* A variable for each axis. */
struct frame axis_frame(struct algebra *algebra, const gpuops_shape *shape);
struct frame port_frame(struct algebra *algebra, const gpuops_port *port);
/* The inverse of `port_frame`. */
void port_coordinates(struct algebra *algebra, const gpuops_port *port,
                      const struct index *const *axes, const struct index **row,
                      const struct index **position);
/* The frame of a tensor whose element at `axis_frame` lies in row `row` of `row_count`, if the rows
 * divide the tensor among them. */
bool solve_frame(struct algebra *algebra, const gpuops_shape *shape, const struct index *row,
                 int64_t row_count, struct frame *frame);

/* ---- reads.c ---- */

/* Builds the reads of the task's sinks, at their frames. */
void trace_task(struct scheduler *scheduler, struct task *task);
/* The same for a store, at a frame that it keeps. NULL is its own axes, and must come first. */
void trace_store(struct scheduler *scheduler, struct task *store, const struct frame *frame);

/* ---- tasks.c ---- */

struct task *new_store(struct scheduler *scheduler, const struct value *value, int output);
struct task *new_stage(struct scheduler *scheduler, const struct node *node);
/* Where a store writes, in elements. */
const struct index *store_address(struct scheduler *scheduler, const struct task *store);
/* Host tensors are addressed in their row-major copies. */
void terminal_strides(const struct terminal *terminal, int64_t strides[GPUOPS_MAX_RANK]);
/* Whether a tile read takes from the same row of the stage, and also from the same position. */
bool read_keeps_row(const struct read *read);
bool read_is_in_place(const struct read *read);
/* How many rows must share a team for a tile read to find its own among them; 0 if too many. */
int64_t rows_to_share(struct algebra *algebra, const struct read *read, int64_t row_count);
/* The axis of a value whose elements are adjacent in memory, or -1. */
int contiguous_axis(const struct scheduler *scheduler, const struct value *value);

/* ---- cuts.c ---- */

/* What to pass through memory in place of a tile: something that is stored anyway, or else the
 * narrowest value that the tile's kernel can go on to compute. */
const struct value *cut_point(struct scheduler *scheduler, const struct task *task,
                              const struct read *tile);

/* ---- traffic.c ---- */

/* The address in the order of launch: see `row_order`. */
const struct index *launch_address(struct scheduler *scheduler, const struct tiling *tiling,
                                   const struct index *address);
/* A load or store of a task. */
struct access {
    const struct value *value;
    const struct index *address;
    bool major; /* It moves a good share of the group's bytes. */
};
struct accesses {
    struct access *items;
    int count;
};
struct accesses list_accesses(struct scheduler *scheduler, const struct group *group);
/* The usual distance in memory between neighbours along a variable; 0 if it does not move. */
int64_t address_step(const struct index *address, enum variable variable);
/* Whether neighbouring rows are closer in memory than neighbouring positions. */
bool address_is_across(const struct index *address);
/* The bytes that a group moves, counting each tensor once. */
int64_t group_bytes(const struct group *group);

/* ---- carry.c: for the body of a loop. ---- */

const struct group *find_looping_group(struct scheduler *scheduler);
/* If the value is carried, the group's store of what replaces it. */
const struct task *state_store(const struct scheduler *scheduler, const struct group *group,
                               const struct value *value);
/* Where in its own row of that store a load of the state reads; NULL if it may read elsewhere. */
const struct index *state_position(struct scheduler *scheduler, const struct task *store,
                                   const struct read *load);

/* ---- The passes, in order. ---- */

/* schedule.c: all up to `assign_buffers`, and the rest. */
gpuops_status plan_groups(struct scheduler *scheduler);
gpuops_status emit_groups(struct scheduler *scheduler);
/* loop.c: the same two for the body of a whole node that is a loop. */
gpuops_status plan_loop(struct whole *whole);
gpuops_status emit_loop(struct whole *whole);

/* barriers.c: decides what is computed in the prepare steps, and what is never recomputed. */
void place_barriers(struct scheduler *scheduler);
/* grouping.c: puts every task in a group. */
gpuops_status group_tasks(struct scheduler *scheduler);
/* grouping.c: whether a store that has been traced could join the stages that it reads. */
bool store_would_join(struct scheduler *scheduler, struct task *store);
/* order.c: keeps the groups that store something, each after those that it loads from. */
void order_groups(struct scheduler *scheduler);
/* order.c: whether a task of `from`, or one that waits for it, stores what one of `to` loads. */
bool group_feeds(struct scheduler *scheduler, struct group *from, const struct group *to);
/* tiling.c: for a group with a stage. Returns NULL, or why it does not fit. */
const char *tile_rows(struct scheduler *scheduler, struct group *group);
/* footprint.c: the bytes from one row's scratch to the next. */
int64_t scratch_pitch(const gpuops_stage *stage, const struct tiling *tiling);
/* elementwise.c: gives frames and a tiling to a group of stores of one shape. */
void tile_elements(struct scheduler *scheduler, struct group *group);
/* whole.c: gives a whole node its group. `first_output` counts from 1, by value. */
void place_whole(struct scheduler *scheduler, const struct node *node, const int *first_output);
/* whole.c: adds to the group the store of a value that its node writes itself. */
void place_own_store(struct scheduler *scheduler, struct group *group, const struct value *value,
                     int output);
/* steps.c: asks the op. */
gpuops_status list_steps(struct whole *whole);
/* buffers.c: gives each stored value its location. */
void assign_buffers(struct scheduler *scheduler);
/* explain/steps.c: the labels of the group's nodes. */
const char *group_name(struct arena *arena, const struct group *group);
/* whole.c: adds the steps to the schedule. */
void emit_whole(struct whole *whole);
/* schedule.c: the number of the kernel, which is added if it is new. */
int number_kernel(struct scheduler *scheduler, const struct kernel *kernel);
/* emit/entry.c: the number of the kernel of a whole op's launch. */
gpuops_status emit_entry(struct whole *whole, const gpuops_launch *launch, int *number);
/* emit/kernel.c */
gpuops_status emit_launch(struct scheduler *scheduler, const struct group *group,
                          struct kernel *kernel, struct launch *launch);

#endif
