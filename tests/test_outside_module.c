/* examples/op-module, copied out of the tree and built against an installed gpuops. */
#include "tests/support/shell.h"

#define SIM "prefix/bin/gpuops-sim"

static int install_and_build(void **state)
{
    if (enter_scratch_folder(state))
        return -1;
    shell(0, "make -C \"$ROOT\" install BUILD=" BUILD_DIRECTORY " PREFIX=\"$PWD/prefix\" DESTDIR=");
    shell(0, "cp -R \"$ROOT/examples/op-module\" softmax && MAKEFLAGS= "
             "PKG_CONFIG_PATH=\"$PWD/prefix/lib/pkgconfig\" "
             "make -C softmax MODULE=../module CFLAGS='-O2 -Wall -Wextra -Werror'");
    return 0;
}

static void op_is_unknown_until_its_folder_is_given(void **state)
{
    (void)state;
    assert_contains(shell(2, SIM " validate softmax/peaks.json").errors, "softmax");
    shell(0, "GPUOPS_OP_PATH=module " SIM " validate softmax/peaks.json");
    assert_contains(shell(0, SIM " ops softmax --ops module").output, "The axis of the rows");
}

static void op_gives_known_values(void **state)
{
    (void)state;
    write_file("known.json",
               json("{'gpuops': 1, 'inputs': {}, 'outputs': ['y'], 'nodes': ["
                    "{'op': 'map', 'expr': '1000 + log(index(0) + 1.0)', 'shape': [4], 'out': 'x'},"
                    "{'op': 'softmax', 'in': 'x', 'out': 'y'}]}"));
    assert_contains(shell(0, SIM " run known.json --ops module").output, "[0.1, 0.2, 0.3, 0.4]");
}

static void op_fuses_with_built_in_ones(void **state)
{
    (void)state;
    const struct reply plan =
        shell(0, SIM " explain softmax/peaks.json --ops module --target sm_90 --json");
    assert_int_equal(json_figure(plan.output, "launches"), 1);
    shell(0, SIM " run \"$ROOT/examples/signal.json\" --dim batch=5 --dim n=256 -o x=x.npy");
    shell(0,
          SIM " run softmax/peaks.json --ops module -i x=x.npy --check --report report.json "
              "--device %s",
          test_device());
    assert_int_equal(json_figure(read_file("report.json", NULL), "launches"), 1);
}

static void op_conforms_on_each_device(void **state)
{
    (void)state;
    FOR_EACH_DEVICE (device)
        assert_contains(shell(0, SIM " test softmax --ops module --device %s", device).output,
                        "\n5 passed, 0 failed\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(op_is_unknown_until_its_folder_is_given),
        cmocka_unit_test(op_gives_known_values),
        cmocka_unit_test(op_fuses_with_built_in_ones),
        cmocka_unit_test(op_conforms_on_each_device),
    };
    return cmocka_run_group_tests(tests, install_and_build, leave_scratch_folder);
}
