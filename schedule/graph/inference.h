/* What the files that type and lower a graph share. */
#ifndef GPUOPS_GRAPH_INFERENCE_H
#define GPUOPS_GRAPH_INFERENCE_H

#include "schedule/graph/declared.h"

/* No tensor has more elements, even with its empty axes left out. */
#define GRAPH_MAX_ELEMENTS (INT64_C(1) << 48)

/* Where tensor names have a meaning: the graph file, or one call of an op's `infer` or `lower`. */
struct scope {
    struct typed_graph *graph;
    struct table tensors; /* Those written so far. */
    int depth;
    struct scope *outer; /* For the body of a loop. */

    struct node *node;                 /* NULL for the graph file, which has none of the rest. */
    const char *const *input_names;    /* What the op calls its inputs. */
    struct table ports;                /* From those names to the node's ports; see `scope_port`. */
    const char *const *output_tensors; /* What the graph calls its outputs; NULL if unbound. */
    bool defined, expanded;
    gpuops_status expansion_status; /* The first failure, in case the op drops it. */
};

struct inference {
    const struct graph *declared;
    int64_t *sizes;              /* By dimension id. */
    struct scope *scope;         /* Of the innermost op that is being asked. */
    const gpuops_target *target; /* While lowering. */
    struct table shared;         /* From what a node computes to the node. */
    int expanded_count;
};

struct parameters {
    const struct setting *setting; /* NULL if it has no value. */
    bool given;
    gpuops_shape integers;
};

static inline struct site node_site(const struct node *node)
{
    return (struct site){node->graph->arena, node->place, node->graph->error};
}

/* ---- bindings.c ---- */

/* Fills in the input terminals and the size of every dimension. `outputs` gets the binding of each
 * output, or NULL. */
gpuops_status bind_inputs(struct typed_graph *graph, const gpuops_plan_options *options,
                          gpuops_memory memory, const gpuops_binding ***outputs);
gpuops_status bind_output(struct typed_graph *graph, const gpuops_binding *binding,
                          gpuops_memory memory, struct terminal *output);

/* ---- dimensions.c ---- */

/* The sizes of dimensions as they become known. */
struct sizing {
    struct typed_graph *graph;
    const char **sources; /* By id, what fixed the size; NULL if nothing has. */
};

gpuops_status size_from_options(struct sizing *sizing, const gpuops_plan_options *options);
gpuops_status size_from_shape(struct sizing *sizing, const struct declared_input *input,
                              const gpuops_shape *shape);
gpuops_status size_from_dims(struct sizing *sizing);
gpuops_status dimension_meaning(struct site site, const struct inference *inference,
                                const char *name, struct meaning *meaning);
gpuops_status evaluate_terms(struct site site, const struct inference *inference,
                             const struct setting *setting, gpuops_shape *integers);

/* ---- parameters.c ---- */

gpuops_status evaluate_parameters(struct scope *outer, const struct declared_node *declared,
                                  struct node *node);
/* Never NULL. */
const struct parameters *find_parameter(const gpuops_node *node, const char *name);

/* ---- node.c ---- */

/* Types the node and adds what it stands for to the graph, and its outputs to `outer`. */
gpuops_status add_declared_node(struct scope *outer, const struct declared_node *declared);

/* ---- repeat.c ---- */

gpuops_status add_repeat(struct scope *outer, const struct declared_node *declared);
/* A node of the same loop, with room for its outputs. */
struct node *new_loop_node(const struct node *like, struct value **inputs, int input_count,
                           int output_count);

/* ---- ports.c ---- */

gpuops_status check_shape(struct site site, const char *what, const gpuops_shape *shape);
bool broadcasts_to(const gpuops_shape *from, const gpuops_shape *to);
/* `dtype`, or in the reference its 64-bit form. */
gpuops_dtype result_dtype(const struct typed_graph *graph, gpuops_dtype dtype);
/* Describes input `port` to the op, if its manifest accepts the type. */
gpuops_status present_input(const struct scope *scope, int port);
gpuops_status check_input(const struct scope *scope, int port);
gpuops_status check_output(const struct node *node, int port);
/* Checks what a row op's `infer` left, and casts its inputs. */
gpuops_status finish_row(const struct scope *scope);

/* ---- values.c ---- */

struct value *add_value(struct typed_graph *graph, struct value value);
/* Sets the node's inputs, and its ports to describe them. */
void set_inputs(struct node *node, struct value **inputs, int count);
/* Makes a value for each name that is not NULL, as the output ports describe. */
void add_outputs(struct node *node, const char *const *names);
/* Whether values of that type can be weak. */
bool can_be_weak(gpuops_dtype dtype);
/* These add nodes at the place of `reader`. */
struct value *cast_value(const struct node *reader, struct value *value, gpuops_dtype dtype,
                         bool weak);
/* The same elements as a value of their own, which is row-major if it is stored. */
struct value *copy_value(const struct node *reader, struct value *value);
/* Replaces the value by a view of it; without a source, a reshape. */
gpuops_status view_value(const struct node *reader, const gpuops_shape *shape,
                         const gpuops_view_source *source, struct value **value);
/* The tensor at an input, cast and broadcast to what its port describes. */
gpuops_status port_value(const struct scope *scope, int port, struct value **value);

/* ---- element.c ---- */

enum { FUNCTION_MAX_VARIABLES = 16 };

gpuops_status service_define_element(gpuops_node *seen, const char *parameter, gpuops_dtype dtype);
gpuops_status service_compile(gpuops_node *seen, const char *text, const char *variables,
                              gpuops_dtype dtype, const gpuops_function **function);
void finish_element(struct node *node);

/* ---- view.c ---- */

gpuops_status service_define_view(gpuops_node *seen, const gpuops_view *view);
/* Makes the view minimal. One that reads nothing becomes an element. */
gpuops_status finish_view(const struct scope *scope);
bool view_changes_nothing(const struct node *node);

/* ---- expand.c ---- */

/* The scope of the `infer` or `lower` that is running for this node. */
gpuops_status current_scope(gpuops_node *seen, const char *service, struct scope **scope);
/* Calls the op's `infer`, or its `lower` if there is a target. */
gpuops_status ask_op(struct scope *scope, const gpuops_target *target);
/* The input that the op calls `name`, or -1. */
int scope_port(struct scope *scope, const char *name);
/* A tensor that has been written in the scope or around it, or NULL. */
struct value *find_tensor(const struct scope *scope, const char *name);
/* Sets `value` to NULL if no tensor has the name. */
gpuops_status scope_find(struct scope *scope, const char *name, struct value **value);
gpuops_status service_expand(gpuops_node *seen, const char *format, ...) PRINTF_LIKE(2);
/* What the expansion wrote for each bound output. */
gpuops_status expansion_results(const struct scope *scope, struct value **results);

/* ---- share.c ---- */

void append_node(struct node *node);
/* Appends the node, unless it changes nothing or repeats another. Returns the values that stand
 * for its outputs. */
struct value **share_node(struct node *node);
/* Drops what no output needs, and numbers the rest. */
void drop_dead_nodes(struct typed_graph *graph);

/* ---- layout.c: for an element node that is about to be added to the lowered graph. ---- */

gpuops_status lay_out_constants(struct node *node);

/* ---- lower.c ---- */

gpuops_status service_define_whole(gpuops_node *seen, uint32_t packed);
gpuops_status service_claim_input(gpuops_node *seen, int32_t port);
/* Adds a typed node to the graph or, while lowering, whatever it lowers to. */
gpuops_status settle_node(struct node *node, int depth, struct value **results);

/* ---- services.c and tuning.c ---- */

extern const gpuops_services node_services;
gpuops_status check_tuning(const struct typed_graph *graph);

#endif
