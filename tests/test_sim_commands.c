/* The commands of gpuops-sim, end to end. */
#include "tests/support/shell.h"

#include <math.h>
#include <string.h>

#define SMALL "--dim batch=4 --dim n=64"
#define ENERGY "energy.json -i x=x.npy -i window=window.npy"

static int set_up(void **state)
{
    if (enter_scratch_folder(state))
        return -1;
    shell(0, "cp \"$ROOT\"/examples/*.json . && "
             "\"$SIM\" run signal.json " SMALL " -o x=x.npy -o window=window.npy");
    return 0;
}

static void help_lists_commands_and_each_ones_options(void **state)
{
    (void)state;
    assert_contains(shell(0, "\"$SIM\" --help").output, "validate GRAPH");
    const char *help = shell(0, "\"$SIM\" explain --help").output;
    assert_contains(help, "--target");
    assert_contains(help, "--device");
    assert_null(strstr(help, "--report"));
    assert_contains(shell(0, "\"$SIM\" --version").output, test_api()->version);
}

static void bad_commands_exit_2_and_say_why(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "no command given"},
        {"rnu", "unknown command \"rnu\""},
        {"run", "needs a graph file"},
        {"run a.json b.json", "unexpected \"b.json\""},
        {"run energy.json --frobnicate", "--frobnicate"},
        {"run energy.json --dot", "run does not take --dot"},
        {"explain energy.json --dot --json", "not both"},
        {"run energy.json -i x.npy", "takes NAME=FILE"},
        {"run energy.json -i x=1 -i x=2", "twice"},
        {"run energy.json -i y=1", "the graph has x, window"},
        {"run energy.json -i x=x.npy", "add -i window="},
        {"run " ENERGY " -o power=p.npy", "the graph has energy"},
        {"run energy.json -i x=x.npy -i window=x.npy", "window"},
        {"validate energy.json --dim n=1k", "\"1k\" is not a whole number"},
        {"validate absent.json", "absent.json: No such file"},
        {"validate x.npy", "x.npy"},
        {"bench energy.json --runs 0", "--runs"},
        {"ops ftt", "unknown op \"ftt\""},
        {"test ftt", "unknown op \"ftt\""},
        {"devices --plugin absent.so", "absent.so"},
        {"devices --plugin \"$BUILD/tests/libfaulty.so\"", "does not offer ABI"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_sim_fails(2, cases[i][0], cases[i][1]);
}

static void absent_device_exits_3_and_lists_those_present(void **state)
{
    (void)state;
    assert_sim_fails(3, "run " ENERGY " --device cuda:99", "cpu");
    assert_contains(shell(0, "\"$SIM\" devices").output, "* cpu");
}

static void run_checks_and_counts_one_launch(void **state)
{
    (void)state;
    const struct reply reply =
        shell(0, "\"$SIM\" run " ENERGY " --device %s --check --report report.json", test_device());
    assert_contains(reply.output, "check passed: energy");
    assert_contains(reply.output, "energy: f32[4, 33]");
    assert_string_equal(reply.errors, "");
    const char *report = read_file("report.json", NULL);
    assert_contains(report, test_device());
    assert_int_equal(json_figure(report, "launches"), 1);
    assert_int_equal(json_figure(report, "uploads"), 2);
    assert_int_equal(json_figure(report, "downloads"), 1);
    assert_int_equal(json_figure(report, "workspace_bytes"), 0);
    assert_sim_fails(1, "run " ENERGY " --tolerance 1e-12", "differs from the reference");
}

static void progress_shows_on_a_terminal(void **state)
{
    (void)state;
    const char *screen = shell(0, "script -qec '\"$SIM\" run " ENERGY "' /dev/null").output;
    assert_contains(screen, "running on cpu...\r\033[Kenergy: f32");
}

static double launches(const char *arguments)
{
    return json_figure(shell(0, "\"$SIM\" explain --target sm_90 --json %s", arguments).output,
                       "launches");
}

static void every_example_is_one_launch(void **state)
{
    (void)state;
    static const char *const examples[] = {"filter.json", "energy.json", "spectrogram.json",
                                           "stencil.json", "transpose.json"};
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++)
        assert_int_equal(launches(examples[i]), 1);
    assert_int_equal(launches("filter.json --no-fuse"), 3);
    assert_int_equal(launches("energy.json --no-fuse"), 4);
}

static void explain_takes_shapes_from_files_and_has_every_format(void **state)
{
    (void)state;
    const char *explain = "\"$SIM\" explain " ENERGY " --target sm_90";
    assert_int_equal(json_figure(shell(0, "%s --json", explain).output, "bytes_moved"),
                     4 * (4 * 64 + 64 + 4 * 33));
    assert_contains(shell(0, "%s", explain).output, "rfft");
    assert_contains(shell(0, "%s --dot", explain).output, "digraph");
    assert_contains(shell(0, "%s --source --tune lanes=4", explain).output, "#define LANES 4\n");
}

static void validate_prints_shapes_when_it_can_know_them(void **state)
{
    (void)state;
    assert_contains(shell(0, "\"$SIM\" validate energy.json --dim n=16").output,
                    "output energy: f32[16384, 9]");
    write_map_graph("open.json", "{'shape': ['...', 'n']}", "x");
    assert_contains(shell(0, "\"$SIM\" validate open.json").output, "Shapes were not checked");
    write_map_graph("bad.json", "{}", "x + nowhere");
    assert_sim_fails(2, "validate bad.json", "bad.json: nodes[0]");
}

static void ops_and_schema_come_from_the_manifests(void **state)
{
    (void)state;
    assert_contains(shell(0, "\"$SIM\" ops").output, "\nscan ");
    assert_contains(shell(0, "\"$SIM\" ops fft").output, "one of backward, ortho, forward");
    assert_contains(shell(0, "\"$SIM\" ops --markdown").output, "\n## tridiag\n");
    assert_int_equal(json_figure(shell(0, "\"$SIM\" ops tridiag --json").output, "inputs"), 4);
    assert_contains(shell(0, "\"$SIM\" schema").output, "json-schema.org");
}

static void bench_reports_consistent_figures_and_a_trace(void **state)
{
    (void)state;
    const char *figures =
        shell(0,
              "\"$SIM\" bench energy.json -i x=x.npy --runs 1 --json --trace trace.json "
              "--device %s",
              test_device())
            .output;
    assert_int_equal(json_figure(figures, "launches"), 1);
    const double ratio =
        json_figure(figures, "device_microseconds") / json_figure(figures, "copy_microseconds");
    assert_true(fabs(json_figure(figures, "ratio_to_copy") - ratio) <= 0.01 * ratio + 0.001);
    assert_true(json_figure(figures, "host_microseconds") > 0);
    assert_true(json_figure(figures, "transfer_microseconds") > 0);
    const char *trace = read_file("trace.json", NULL);
    assert_true(json_figure(trace, "traceEvents") >= 8);
    assert_contains(trace, "\"download\"");
}

static void demo_checks_and_prints_both_rows(void **state)
{
    (void)state;
    const char *output = shell(0, "BATCH=2 \"$ROOT/examples/demo.sh\" \"$SIM\"").output;
    assert_contains(output, "check passed");
    assert_contains(output, "\nfused            4 ");
    assert_contains(output, "\nunfused          4 ");
    assert_null(strstr(output, " 0.00 x"));
}

static void conformance_adds_an_empty_and_a_strided_form(void **state)
{
    (void)state;
    const char *output = shell(0, "\"$SIM\" test fft --verbose").output;
    assert_contains(output, "ok   cpu fft cases[0]");
    assert_contains(output, " empty: ");
    assert_contains(output, " strided: ");
    assert_contains(output, " passed, 0 failed\n");
}

static void conformance_finds_each_kind_of_fault(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"wrong", "differs from the reference"},
        {"guard", "was written, -4 bytes from its first element"},
        {"input", "the input \"x\" was modified"},
        {"unwritten", "element 0 is nan"},
        {"drift", "other bits on a second run"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct reply reply = shell(1,
                                         "FAULT=%s REAL_LIBRARY=\"$BUILD/libgpuops.so\" \"$SIM\" "
                                         "test scan --plugin \"$BUILD/tests/libfaulty.so\"",
                                         cases[i][0]);
        assert_contains(reply.output, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(help_lists_commands_and_each_ones_options),
        cmocka_unit_test(bad_commands_exit_2_and_say_why),
        cmocka_unit_test(absent_device_exits_3_and_lists_those_present),
        cmocka_unit_test(run_checks_and_counts_one_launch),
        cmocka_unit_test(progress_shows_on_a_terminal),
        cmocka_unit_test(every_example_is_one_launch),
        cmocka_unit_test(explain_takes_shapes_from_files_and_has_every_format),
        cmocka_unit_test(validate_prints_shapes_when_it_can_know_them),
        cmocka_unit_test(ops_and_schema_come_from_the_manifests),
        cmocka_unit_test(bench_reports_consistent_figures_and_a_trace),
        cmocka_unit_test(demo_checks_and_prints_both_rows),
        cmocka_unit_test(conformance_adds_an_empty_and_a_strided_form),
        cmocka_unit_test(conformance_finds_each_kind_of_fault),
    };
    return cmocka_run_group_tests(tests, set_up, leave_scratch_folder);
}
