#include "host-sim/options.h"

#include "host-sim/commands.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* Options without a short form have codes that are no character. */
enum {
    DEVICE = UCHAR_MAX + 1,
    DIMENSION,
    NO_FUSE,
    OP_PATH,
    PLUGIN,
    TUNE,
    TARGET,
    CHECK,
    TOLERANCE,
    REPORT,
    TRACE,
    RUNS,
    FORMAT,
    VERSION,
};

enum { MOST_RUNS = 1000000, MOST_JOBS = 256 };

static const struct known_option {
    const char *name, *argument;
    int code;
    const char *commands; /* NULL: all. */
    const char *help;
} known[] = {
    {"input", "NAME=FILE", 'i', "run explain bench validate",
     "bind an input to a .npy or .mtx file, or a number: 3, 0.01, 1+2j"},
    {"output", "NAME=FILE", 'o', "run",
     "write an output as .npy or .mtx; the others are summarised"},
    {"check", NULL, CHECK, "run", "compare every output with the f64 reference"},
    {"tolerance", "ERROR", TOLERANCE, "run",
     "check, allowing this relative error (default: 100 epsilons)"},
    {"report", "FILE", REPORT, "run", "write the device, launches and transfers as JSON"},
    {"target", "sm_NN", TARGET, "explain", "plan for this NVIDIA card, present or not"},
    {"json", NULL, FORMAT, "explain bench ops devices", "print JSON"},
    {"dot", NULL, FORMAT, "explain", "print a Graphviz drawing with a box for each launch"},
    {"source", NULL, FORMAT, "explain", "print the kernels' source"},
    {"ptx", NULL, FORMAT, "explain", "compile the kernels and print their PTX"},
    {"markdown", NULL, FORMAT, "ops", "print the reference of all ops"},
    {"runs", "N", RUNS, "bench", "take medians of N runs (default: 21)"},
    {"trace", "FILE", TRACE, "bench", "write a timeline for Perfetto"},
    {"jobs", "N", 'j', "test", "run N checks at a time (default: one for each core)"},
    {"verbose", NULL, 'v', "test", "print the checks that pass too, with their errors"},
    {"device", "DEVICE", DEVICE, NULL,
     "auto, cuda[:N], opencl[:N or part of a name] or cpu ($GPUOPS_DEVICE)"},
    {"dim", "NAME=SIZE", DIMENSION, NULL, "set a dimension, replacing the graph's \"dims\""},
    {"no-fuse", NULL, NO_FUSE, NULL, "launch each node by itself"},
    {"tune", "TEXT", TUNE, NULL, "replace measured defaults, as in lanes=32,rows=4"},
    {"ops", "DIR", OP_PATH, NULL, "load the op modules in a folder ($GPUOPS_OP_PATH)"},
    {"plugin", "FILE", PLUGIN, NULL, "use this libgpuops.so"},
    {"version", NULL, VERSION, NULL, "print the library's version"},
    {"help", NULL, 'h', NULL, "print help"},
};
enum { KNOWN_COUNT = sizeof known / sizeof *known };

static const char *const operand_forms[] = {
    [NO_OPERANDS] = "", [ONE_GRAPH] = " GRAPH", [OPTIONAL_OP] = " [OP]", [ANY_OPS] = " [OP...]"};

static void print_options(const struct command *command)
{
    for (const struct known_option *option = known; option < known + KNOWN_COUNT; option++) {
        if (command ? !option->commands || !strstr(option->commands, command->name)
                    : option->commands != NULL)
            continue;
        char form[32];
        snprintf(form, sizeof form, "--%s %s", option->name,
                 option->argument ? option->argument : "");
        if (option->code <= UCHAR_MAX)
            printf("  -%c, %-19s %s\n", option->code, form, option->help);
        else
            printf("      %-19s %s\n", form, option->help);
    }
}

void print_help(const struct command *command)
{
    if (command) {
        printf("Usage: gpuops-sim %s%s [OPTION...]\n\n%s.\n\n", command->name,
               operand_forms[command->operands], command->summary);
        print_options(command);
        printf("\nExample:\n  gpuops-sim %s\n", command->example);
    } else {
        printf("Usage: gpuops-sim COMMAND [OPTION...]\n\n"
               "Runs gpuops graphs from the command line. COMMAND --help gives its options.\n\n");
        for (const struct command *each = commands; each->name; each++)
            printf("  %s%-*s %s\n", each->name, 16 - (int)strlen(each->name),
                   operand_forms[each->operands], each->summary);
    }
    printf("\nShared options:\n");
    print_options(NULL);
    printf("\nExit status: 0 success; 1 the numbers failed, or a check did; 2 a bad command,\n"
           "graph or file; 3 the device or its memory.\n");
}

bool wants_format(const struct options *options, const char *format)
{
    return options->format && !strcmp(options->format, format);
}

const char *assigned(const struct assignments *assignments, const char *name)
{
    for (size_t i = 0; i < assignments->count; i++)
        if (!strcmp(assignments->items[i].name, name))
            return assignments->items[i].value;
    return NULL;
}

enum status parse_integer(const char *option, const char *text, int64_t least, int64_t most,
                          int64_t *number)
{
    char *end = NULL;
    errno = 0;
    *number = strtoll(text, &end, 10);
    if (errno || end == text || *end || *number < least || *number > most)
        return FAIL(BAD_INPUT, "%s: \"%s\" is not a whole number from %" PRId64 " to %" PRId64,
                    option, text, least, most);
    return SUCCESS;
}

static enum status add_assignment(struct assignments *assignments,
                                  const struct known_option *option, char *text)
{
    char *equals = strchr(text, '=');
    if (!equals || equals == text || !equals[1])
        return FAIL(BAD_INPUT, "--%s takes %s, not \"%s\"", option->name, option->argument, text);
    *equals = '\0';
    if (assigned(assignments, text))
        return FAIL(BAD_INPUT, "--%s names \"%s\" twice", option->name, text);
    assignments->items[assignments->count++] = (struct assignment){text, equals + 1};
    return SUCCESS;
}

static enum status set_tolerance(struct options *options, const char *text)
{
    char *end = NULL;
    options->check = true;
    options->tolerance = strtod(text, &end);
    if (end == text || *end || !(options->tolerance >= 0))
        return FAIL(BAD_INPUT, "--tolerance takes a number such as 1e-4, not \"%s\"", text);
    return SUCCESS;
}

static enum status set_format(struct options *options, const char *format)
{
    if (options->format && !wants_format(options, format))
        return FAIL(BAD_INPUT, "give --%s or --%s, not both", options->format, format);
    options->format = format;
    return SUCCESS;
}

static enum status add_op_folder(struct options *options, const char *folder)
{
    char *earlier = options->op_path;
    options->op_path = format_text("%s%s%s", earlier ? earlier : "", earlier ? ":" : "", folder);
    free(earlier);
    return SUCCESS;
}

static enum status apply(struct options *options, const struct known_option *option, char *text)
{
    const char **texts[VERSION + 1] = {
        [DEVICE] = &options->device, [PLUGIN] = &options->plugin, [TUNE] = &options->tuning,
        [TARGET] = &options->target, [REPORT] = &options->report, [TRACE] = &options->trace};
    bool *flags[VERSION + 1] = {[NO_FUSE] = &options->no_fuse,
                                [CHECK] = &options->check,
                                [VERSION] = &options->version,
                                ['v'] = &options->verbose,
                                ['h'] = &options->help};
    switch (option->code) {
    case 'i':
        return add_assignment(&options->inputs, option, text);
    case 'o':
        return add_assignment(&options->outputs, option, text);
    case DIMENSION:
        return add_assignment(&options->dimensions, option, text);
    case 'j':
        return parse_integer("--jobs", text, 1, MOST_JOBS, &options->jobs);
    case RUNS:
        return parse_integer("--runs", text, 1, MOST_RUNS, &options->runs);
    case TOLERANCE:
        return set_tolerance(options, text);
    case FORMAT:
        return set_format(options, option->name);
    case OP_PATH:
        return add_op_folder(options, text);
    default:
        if (option->argument)
            *texts[option->code] = text;
        else
            *flags[option->code] = true;
        return SUCCESS;
    }
}

static enum status read_options(int count, char **arguments, struct options *options,
                                bool used[KNOWN_COUNT])
{
    struct option table[KNOWN_COUNT + 1] = {{0}};
    for (int i = 0; i < KNOWN_COUNT; i++)
        table[i] = (struct option){known[i].name, known[i].argument != NULL, NULL, known[i].code};
    for (;;) {
        int index = -1;
        const int code = getopt_long(count, arguments, "i:o:j:vh", table, &index);
        if (code == -1)
            return SUCCESS;
        if (code == '?') /* getopt has said what is wrong. */
            return FAIL(BAD_INPUT, "see gpuops-sim --help");
        for (int i = 0; index < 0 && i < KNOWN_COUNT; i++)
            if (known[i].code == code)
                index = i;
        if (known[index].argument && !*optarg)
            return FAIL(BAD_INPUT, "--%s needs %s", known[index].name, known[index].argument);
        used[index] = true;
        TRY(apply(options, &known[index], optarg));
    }
}

static enum status check_usage(const struct options *options, const bool used[KNOWN_COUNT])
{
    static const int most[] = {[ONE_GRAPH] = 1, [OPTIONAL_OP] = 1, [ANY_OPS] = INT_MAX};
    const struct command *command = options->command;
    if (!command)
        return FAIL(BAD_INPUT, "no command given; see gpuops-sim --help");
    for (int i = 0; i < KNOWN_COUNT; i++)
        if (used[i] && known[i].commands && !strstr(known[i].commands, command->name))
            return FAIL(BAD_INPUT, "%s does not take --%s; see gpuops-sim %s --help", command->name,
                        known[i].name, command->name);
    if (command->operands == ONE_GRAPH && options->operand_count == 0)
        return FAIL(BAD_INPUT, "%s needs a graph file, as in: gpuops-sim %s", command->name,
                    command->example);
    if (options->operand_count > most[command->operands])
        return FAIL(BAD_INPUT, "unexpected \"%s\"; the form is: gpuops-sim %s%s [OPTION...]",
                    options->operands[most[command->operands]], command->name,
                    operand_forms[command->operands]);
    return SUCCESS;
}

enum status parse_options(int count, char **arguments, struct options *options)
{
    *options = (struct options){.tolerance = -1};
    options->inputs.items = allocate((size_t)count, sizeof(struct assignment));
    options->outputs.items = allocate((size_t)count, sizeof(struct assignment));
    options->dimensions.items = allocate((size_t)count, sizeof(struct assignment));
    bool used[KNOWN_COUNT] = {false};
    TRY(read_options(count, arguments, options, used));
    if (optind < count && !strcmp(arguments[optind], "help")) {
        options->help = true;
        optind++;
    }
    if (optind < count) {
        const struct command *command = commands;
        while (command->name && strcmp(command->name, arguments[optind]) != 0)
            command++;
        if (!command->name)
            return FAIL(BAD_INPUT, "unknown command \"%s\"; see gpuops-sim --help",
                        arguments[optind]);
        options->command = command;
        options->operands = arguments + optind + 1;
        options->operand_count = count - optind - 1;
    }
    return options->help || options->version ? SUCCESS : check_usage(options, used);
}

void options_release(struct options *options)
{
    free(options->inputs.items);
    free(options->outputs.items);
    free(options->dimensions.items);
    free(options->op_path);
}
