/* The commands, and what they start from. */
#ifndef SIM_COMMANDS_H
#define SIM_COMMANDS_H

#include "host-sim/execution.h"
#include "host-sim/options.h"

struct session {
    const struct options *options;
    gpuops_context *context;
    cJSON *device;
    /* The rest is for commands that take a graph. */
    const char *graph_path;
    char *graph_text;
    gpuops_graph *graph;
    cJSON *declared; /* The graph's inputs and outputs. */
    gpuops_dimension *dimensions;
    struct request request; /* Its inputs are the session's, with room for all that are declared. */
};

enum operands { NO_OPERANDS, ONE_GRAPH, OPTIONAL_OP, ANY_OPS };

struct command {
    const char *name;
    enum operands operands;
    bool uses_device;
    enum status (*execute)(struct session *session);
    const char *summary, *example;
};

extern const struct command commands[]; /* The last has no name. */

/* Opens the device and, if the command takes one, reads the graph and its inputs. */
enum status session_open(struct session *session, const struct options *options);
void session_release(struct session *session);
/* Fails, listing the graph's "inputs" or "outputs", unless `name` is among them. */
enum status require_port(const struct session *session, const char *side, const char *name);
/* Fails, listing the ops, unless one has this name. */
enum status find_op(const cJSON *manifests, const char *name, const cJSON **manifest);
/* "a, b, c", from a list of strings or of objects with a "name". The caller frees it. */
char *join_names(const cJSON *list);

/* Fills an array that has only its name from a number or a file, as `dtype` unless that is NULL. */
enum status load_input(struct array *array, const char *text, const struct dtype *dtype);
/* The second half of that, for an array that has been read from `text`. */
enum status cast_input(struct array *array, const char *text, const struct dtype *dtype);

enum status run_command(struct session *session);
enum status explain_command(struct session *session);
enum status bench_command(struct session *session);
enum status test_command(struct session *session);
enum status ops_command(struct session *session);
enum status devices_command(struct session *session);
enum status validate_command(struct session *session);
enum status schema_command(struct session *session);

#endif
