/* The command line. */
#ifndef SIM_OPTIONS_H
#define SIM_OPTIONS_H

#include "gpuops.h"
#include "host-sim/status.h"

#include <stdbool.h>

struct assignment {
    const char *name, *value;
};

struct assignments {
    struct assignment *items;
    size_t count;
};

struct command;

/* Its strings point into the program's arguments. */
struct options {
    const struct command *command; /* NULL if none was named. */
    char **operands;
    int operand_count;
    struct assignments inputs, outputs, dimensions;
    const char *device, *plugin, *target, *tuning, *report, *trace;
    char *op_path;
    const char *format; /* The name of the option that chose one, "json" say; or NULL. */
    double tolerance;   /* Negative unless given. */
    int64_t runs, jobs; /* 0 unless given. */
    bool no_fuse, check, verbose, help, version;
};

enum status parse_options(int count, char **arguments, struct options *options);
void options_release(struct options *options);
bool wants_format(const struct options *options, const char *format);
/* The value given for `name`, or NULL. */
const char *assigned(const struct assignments *assignments, const char *name);
/* Reads a whole number, or fails naming `option`. */
enum status parse_integer(const char *option, const char *text, int64_t least, int64_t most,
                          int64_t *number);

/* For one command, or for the program if that is NULL. */
void print_help(const struct command *command);

#endif
