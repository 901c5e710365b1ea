/* A graph as its file declares it: names and expressions, but no shapes yet. */
#ifndef GPUOPS_GRAPH_DECLARED_H
#define GPUOPS_GRAPH_DECLARED_H

#include "plugin/base/table.h"
#include "plugin/registry/manifest.h"
#include "schedule/graph/graph.h"

enum { GRAPH_MAX_NODES = 1 << 16, GRAPH_MAX_NAME_BYTES = 128, REPEAT_MAX_TENSORS = 256 };

struct declared_input {
    const char *name, *place;
    gpuops_dtype dtype;            /* Or GPUOPS_NO_DTYPE. */
    const struct json *json_shape; /* NULL if it takes any shape. */
    struct setting shape;          /* A term that is not an integer is one dimension name. */
    bool constant;
    const char *matrix;      /* The sparse matrix that it is part of, or NULL. */
    const struct term *rows; /* For the indptr of one with a "shape". */
};

struct dimension {
    const char *name, *place;
    int id;
    const struct term *size; /* From "dims", or NULL. */
};

struct declared_node {
    const struct op *op;
    const struct json *json;
    int position; /* Among all the nodes: a list comes before the bodies in it. */
    const char *place, *label;
    struct names inputs, outputs;    /* Tensor names by port; NULL where none is bound. */
    const struct setting **settings; /* By parameter; NULL where none is given. */
    struct declared_loop *loop;      /* For `repeat`, which has no settings. */
};

struct declared_nodes {
    struct declared_node **items;
    int count;
};

/* The node's inputs are the starts of `states`, and its outputs go with `results`. */
struct declared_loop {
    struct term times;
    const char *counter; /* Or NULL. */
    struct names states;
    struct names results; /* What replaces each state, and then what is collected. */
    struct declared_nodes nodes;
};

extern const struct op repeat_op;

struct graph {
    const struct registry *registry;
    const char *name;
    enum contraction contraction;
    bool fast_math;
    LIST(struct declared_input) inputs;
    struct names outputs;
    int node_count; /* With those of bodies. */
    /* In these two, each follows those that it names. */
    struct declared_nodes nodes;
    LIST(struct dimension *) dimensions;
    struct table dimensions_by_name;
};

/* `site` is where the node is, without its op. Expansions may use what is internal. */
gpuops_status read_node(struct site site, const struct registry *registry, const struct json *json,
                        bool in_expansion, struct declared_node *node);
/* `json` is a list, or NULL. */
gpuops_status read_nodes(struct site site, struct graph *graph, const struct json *json,
                         struct declared_nodes *nodes);
/* Sets the node's label, and its place and the site's, from its op and its "name". */
gpuops_status read_label(struct site *site, struct declared_node *node);
/* The name of a tensor or a node. */
gpuops_status read_name(struct site site, const struct json *json, const char *what,
                        const char **name);
gpuops_status find_dimension(struct site site, const struct graph *graph, const char *name,
                             const struct dimension **dimension);
/* Checks that each name means one thing, and orders the nodes and the dimensions. */
gpuops_status link_graph(struct site site, struct graph *graph);

#endif
