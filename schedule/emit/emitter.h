/* Writes the source of one kernel, and the arguments that go with it. */
#ifndef GPUOPS_EMITTER_H
#define GPUOPS_EMITTER_H

#include "schedule/groups.h"

#include <inttypes.h>

/* How the rows of a team are spread over its threads' slots. */
struct spread {
    int64_t length;
    gpuops_layout layout;
    /* The team's rows lie end to end, and all its threads take turns with runs of that. */
    bool flat;
};

/* A register array of the kernel. */
struct array {
    const char *name;
    bool uniform; /* Every slot of every lane of a row has the value in slot 0. */
};

/* An instance of a stage's source. */
struct instance {
    gpuops_stage stage; /* First, so that services can cast back. */
    struct emitter *emitter;
    const struct node *node;
    struct text macros, arguments;
    LIST(struct pending_table) tables;
};

/* `extra` unused elements follow every `period` in scratch. */
struct padding {
    int64_t period, extra;
};

struct emitter {
    struct scheduler *scheduler;
    struct arena *arena;
    struct algebra *algebra;
    const struct group *group;
    const struct tiling *tiling;
    struct launch *launch;
    const struct task *task; /* The one being written. */

    uint32_t dtypes;
    int64_t team_bytes;
    int array_count, function_count;
    struct table known; /* Whatever has been written already and can be used again. */
    LIST(struct instance *) instances;
    const char *in_scratch; /* The array that the last exchange left there, or NULL. */
    int64_t scratch_length; /* Of its rows there: a slice has the same array. */
    struct padding padding;
    struct text functions, parameters, pointers, body;
    /* A task's loads all come before its other work, so that they are in flight together. */
    struct text loads, alignments, aligned_loads, unaligned_loads, work;
    struct stepper *stepper; /* While it writes the steps of a loop. */
    bool hoisting;           /* What it writes goes before them, and sees no array of theirs. */
};

enum known_kind {
    KNOWN_ARRAY,
    KNOWN_LINE,
    KNOWN_RESULT,
    KNOWN_PLAIN,
    KNOWN_FUNCTION,
    KNOWN_PACK,
    KNOWN_BUFFER,
    KNOWN_NUMBER,
    KNOWN_DEPENDENCES,
};
struct key {
    int64_t kind;
    const void *object;
    int64_t detail[4];
};
const void *recall(const struct emitter *emitter, struct key key);
const void *remember(struct emitter *emitter, struct key key, const void *what);

/* ---- parameters.c: each returns a name that the kernel can use. ---- */

const char *add_buffer(struct emitter *emitter, struct argument location, const char *type,
                       bool writable);
const char *add_scalar(struct emitter *emitter, const struct value *input);
/* A number that may differ between launches of one kernel. Equal `role`s share it. */
const char *add_number(struct emitter *emitter, const void *role, int64_t number);
const char *add_function(struct emitter *emitter, const struct expression *expression);
const char *add_factored_function(struct emitter *emitter, const struct expression *expression,
                                  struct factoring factoring);
const char *device_type(struct emitter *emitter, gpuops_dtype dtype);

/* ---- moves.c ---- */

/* A spread's slots as `stripes` of `width` parts, and what each slot holds. */
struct placement {
    int64_t stripes;
    int width;
    struct substitution coordinates; /* Of the row, the row in the team and the position. */
    const struct guard *guard;       /* The slot is in use. */
    const struct guard *exists;      /* If flat: that, and its row is one of the batch. */
};
/* The spread of a stage's port. */
struct spread port_spread(const gpuops_port *port, gpuops_layout layout);
int64_t spread_slots(const struct emitter *emitter, struct spread spread);
struct placement place_slots(struct emitter *emitter, struct spread spread, int width);
const char *guard_text(struct emitter *emitter, const struct guard *guard);
struct array declare_array(struct emitter *emitter, struct text *text, gpuops_dtype dtype,
                           struct spread spread, bool uniform);

/* Memory that an array is loaded from or stored to. */
struct site {
    const char *pointer;
    gpuops_dtype dtype;
    bool shared, stored;
    bool whole_lines; /* A load whose neighbours in the line other groups are about to need. */
    const struct index *address; /* By row (in the team, if shared) and position. */
    const struct guard *guard;
    const struct index *rank; /* Shared memory of this group of the cluster; NULL is its own. */
};
/* The most parts that one instruction can move. */
int vector_width(struct emitter *emitter, const struct site *site, struct spread spread);
void write_move(struct emitter *emitter, struct text *text, const struct site *site,
                struct spread spread, int width, struct array array);
const char *pointer_text(struct emitter *emitter, const struct site *site,
                         const struct index *address);

/* ---- prefetch.c ---- */

/* For a load of rows of this length. Writes nothing where it would not help. */
void write_prefetch(struct emitter *emitter, const struct site *site, int64_t length);

/* ---- kernel.c ---- */

bool is_ordered(const struct group *group);
struct spread store_spread(struct emitter *emitter, const struct task *store);
void write_task(struct emitter *emitter, const struct task *task);

/* ---- loop.c ---- */

/* Writes the tasks inside a loop. Returns the groups that must fit a multiprocessor's registers. */
int write_loop(struct emitter *emitter);
/* Whether the read is of a loop's state, or is computed before its first step. */
bool take_from_loop(struct emitter *emitter, const struct read *read, struct spread spread,
                    struct array *array);

/* ---- exchange.c ---- */

bool exchange_fits(const struct emitter *emitter, gpuops_dtype dtype, int64_t length);
/* Where each element of an exchange's result comes from. NULL is the same row, or position. */
struct origin {
    const struct index *team_row, *position;
    const struct guard *guard;
    const struct index *rank; /* The group of the cluster; NULL is this one. */
};
/* Moves an array's elements among the threads of a team. */
struct array exchange(struct emitter *emitter, gpuops_dtype dtype, struct array source,
                      struct spread from, struct spread to, struct origin origin);

/* ---- memory.c ---- */

struct array load_array(struct emitter *emitter, const struct read *read, struct spread spread);
void store_array(struct emitter *emitter, const struct task *store, struct array array,
                 struct spread spread);
/* Moves the task's loads and then its other work to the body. */
void finish_task(struct emitter *emitter);

/* ---- values.c ---- */

struct array compute_read(struct emitter *emitter, const struct read *read, struct spread spread);
/* What a read of a tile takes from the array that holds the tile. */
struct array move_tile(struct emitter *emitter, const struct read *read, struct array source,
                       struct spread from, struct spread spread);
/* `compute_read`, with a slot for every position even if they are all alike. */
struct array compute_slots(struct emitter *emitter, const struct read *read, struct spread spread);
/* The layout of a stage's result that a read takes in place, or NULL. */
const gpuops_layout *native_layout(struct emitter *emitter, const struct read *read);

/* ---- stage.c ---- */

void write_stage(struct emitter *emitter, const struct task *task);
/* Returns the offset of that much kept memory. */
int64_t reserve_kept(struct emitter *emitter, int64_t bytes);

/* ---- include.c ---- */

struct includer {
    struct scheduler *scheduler;
    const struct node *node; /* Whose module is searched first; may be NULL. */
    struct table pasted;
    struct text *source;
    struct text undefinitions; /* For the macros of what has been pasted without a guard. */
};
/* Appends `text` with each `#include "name"` replaced by that source. */
gpuops_status paste_source(struct includer *includer, const char *text);

#endif
