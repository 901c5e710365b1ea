/* gpuops-sim: a host that reaches libgpuops.so through dlopen and gpuops.h alone. */
#include "host-sim/commands.h"
#include "host-sim/files.h"

const struct command commands[] = {
    {"run", ONE_GRAPH, true, run_command, "Run a graph once, on .npy files and numbers",
     "run filter.json -i x=signal.npy -i response=low_pass.npy -o y=smooth.npy --check"},
    {"explain", ONE_GRAPH, true, explain_command,
     "Show a graph's launches, the reason for each cut, and the bytes moved",
     "explain filter.json --target sm_90 --dim n=4096"},
    {"bench", ONE_GRAPH, true, bench_command,
     "Time a graph against a copy of the same bytes; unbound inputs are random",
     "bench filter.json --dim n=256 --trace trace.json"},
    {"test", ANY_OPS, false, test_command,
     "Check ops against the f64 reference, on every device present", "test fft scan --device cuda"},
    {"ops", OPTIONAL_OP, false, ops_command, "List the ops, or describe one", "ops tridiag"},
    {"devices", NO_OPERANDS, true, devices_command,
     "List the devices, with * at the one that would be used", "devices --json"},
    {"validate", ONE_GRAPH, false, validate_command, "Check a graph and print its shapes",
     "validate filter.json --dim n=512"},
    {"schema", NO_OPERANDS, false, schema_command,
     "Print a JSON Schema of graph files, for editors", "schema > gpuops.schema.json"},
    {0},
};

static enum status execute(const struct options *options)
{
    if (options->help) {
        print_help(options->command);
        return SUCCESS;
    }
    TRY(library_open(options->plugin));
    if (options->version) {
        printf("gpuops %s (ABI %u.%u)\n", api->version, api->abi_major, api->abi_minor);
        return SUCCESS;
    }
    struct session session = {0};
    enum status status = session_open(&session, options);
    if (status == SUCCESS)
        status = options->command->execute(&session);
    session_release(&session);
    return status;
}

int main(int count, char **arguments)
{
    struct options options;
    enum status status = parse_options(count, arguments, &options);
    if (status == SUCCESS)
        status = execute(&options);
    clear_progress();
    if (status == SUCCESS)
        status = commit_outputs();
    fflush(stdout);
    if (status != SUCCESS && *failure_message())
        complain("%s", failure_message());
    discard_outputs();
    library_close();
    options_release(&options);
    return (int)status;
}
