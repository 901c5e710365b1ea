/* A graph with every shape and type known: what `cpu` interprets and the scheduler takes. */
#ifndef GPUOPS_GRAPH_TYPED_H
#define GPUOPS_GRAPH_TYPED_H

#include "schedule/expression/expression.h"

struct value {
    int id;           /* Its place in `values`. */
    const char *name; /* The user's text, or derived from it. */
    gpuops_dtype dtype;
    bool weak;
    bool claimed;        /* Its one reader, a whole node, overwrites it. */
    bool ends_expansion; /* It is the result of an op that stands for other nodes. */
    gpuops_shape shape;
    struct node *producer; /* NULL for an input of the graph. */
    int port;              /* Among the producer's outputs, or the graph's inputs. */
};

enum node_kind { NODE_ELEMENT, NODE_VIEW, NODE_ROW };

/* A registered op: its manifest and its code. */
struct op {
    const char *name;
    const gpuops_op *code;
    const gpuops_module *module;
    const char *const *input_names, *const *output_names; /* [a-z][a-z0-9_]* */
    const struct manifest *manifest;
};

enum { LOOP_MAX_DEPTH = 16, CHEAP_COST = 12 /* Instructions that cost less than a load. */ };

/* A `repeat`. At first it is two nodes, with those of its body among the graph's own:
 *   the entry gives the state and then the counter;
 *   the exit takes the starts, the next state, what is collected and the counter.
 * `graph_outline` makes it one, which takes the starts and then the outer tensors that the body
 * reads. Those and the counter are the body's inputs. Its outputs, like the node's and the exit's,
 * are the state and then what is collected. */
struct loop {
    int64_t times;
    int depth; /* The loops around it in the graph file. */
    int carry_count;
    struct typed_graph *body; /* Once outlined. It has no outputs if there are no steps. */
};

struct node {
    gpuops_node seen; /* What the op sees. First, so that services can cast back. */
    int id;           /* Its place in `nodes`. */
    enum node_kind kind;
    bool whole;              /* A row node that lists its own launches. */
    const struct loop *loop; /* If it is a `repeat`, which is whole. */
    const struct op *op;
    struct typed_graph *graph;

    /* The node of the graph file that this is, or is part of. */
    int origin;
    const char *place; /* "filter.json: nodes[2] (irfft)" */
    const char *label; /* Its "name", or else its op. */

    /* For each port; NULL where none is bound. An input has exactly the type of its port, the
     * library having added a cast if need be, and a shape that broadcasts to the port's. The inputs
     * of an element node are its expression's operands, and broadcast to its output. */
    struct value **inputs, **outputs;

    const struct expression *expression; /* An element's value; a view's fill, of no operands. */
    gpuops_view view;
    struct parameters *parameters;
};

enum { MEMORY_OF_PLAN = -1 }; /* The type of memory of a body's terminals: the device's own. */

/* Where an input or output of the graph is in memory. */
struct terminal {
    const char *name;
    struct value *value; /* Outputs may share one, or be inputs. */
    int64_t strides[GPUOPS_MAX_RANK];
    gpuops_memory memory;
    bool constant;
};

enum contraction { CONTRACT_FAST, CONTRACT_ON, CONTRACT_OFF };

struct typed_graph {
    struct arena *arena;
    struct error *error; /* Where services record a failure; each pass that calls ops sets it. */
    const char *name;
    enum contraction contraction;
    bool fast_math;
    bool reference;
    const char *tuning;
    const struct node *owner; /* The loop that it is the body of, or NULL. */

    /* Each node follows those that it reads, is needed by an output, and is unlike the others. */
    LIST(struct node *) nodes;
    LIST(struct value *) values;
    LIST(struct terminal) inputs, outputs;
    struct inference *inference; /* What expansions need: the registry and the dimensions. */
};

struct graph;

/* Tensors without a binding are in `memory`. `options` is never NULL and has every field. */
gpuops_status graph_infer(struct arena *arena, const struct graph *graph,
                          const gpuops_plan_options *options, gpuops_memory memory,
                          struct typed_graph **typed, struct error *error);
/* Lets each row op expand for the target, until none does. */
gpuops_status graph_lower(struct typed_graph *graph, const gpuops_target *target,
                          struct error *error);
/* Gives each outermost loop its body. With `fuse`, a body computes what is cheaper than a load. */
void graph_outline(struct typed_graph *graph, bool fuse);
/* What the graph's tuning text gives for `name`, or `usual`. */
int64_t graph_tuning(const struct typed_graph *graph, const char *name, int64_t usual);

#endif
