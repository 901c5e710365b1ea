/* What gpuops-sim reads and writes: .npy forms, numbers, casts, and output files. */
#include "tests/support/shell.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define HEADER(type, order, shape) \
    "{'descr': '" type "', 'fortran_order': " order ", 'shape': " shape ", }"

static char shared_folder[PATH_MAX];

static int set_up(void **state)
{
    const char *folder = test_data_path("npy");
    if ((folder && !realpath(folder, shared_folder)) || enter_scratch_folder(state))
        return -1;
    write_map_graph("copy.json", "{}", "x");
    return 0;
}

static void assert_reads_as(const char *input, const char *label, const char *values)
{
    const char *output = shell(0, "\"$SIM\" run copy.json -i 'x=%s'", input).output;
    assert_contains(output, label);
    assert_contains(output, values);
}

static void every_version_reads_at_any_alignment(void **state)
{
    (void)state;
    for (int version = 1; version <= 3; version++) {
        write_npy("x.npy", version, HEADER("<f8", "False", "(2,)"), (double[]){0.5, -2}, 16);
        assert_reads_as("x.npy", "y: f64[2]", "[0.5, -2]");
    }
    assert_contains(shell(0, "cat x.npy | \"$SIM\" run copy.json -i x=/dev/stdin").output,
                    "[0.5, -2]");
}

static void fortran_order_reads_as_the_same_matrix(void **state)
{
    (void)state;
    write_npy("x.npy", 1, HEADER("<i4", "True", "(2, 3)"), (int32_t[]){1, 4, 2, 5, 3, 6}, 24);
    assert_reads_as("x.npy", "y: i32[2, 3]", "[1, 2, 3, 4, 5, 6]");
    const char *output =
        shell(0, "\"$SIM\" run copy.json -i x=x.npy --device %s", test_device()).output;
    assert_contains(output, "[1, 2, 3, 4, 5, 6]");
}

static void big_endian_swaps_each_part_of_a_complex_number(void **state)
{
    (void)state;
    write_npy("x.npy", 1, HEADER(">c8", "False", "(1,)"), "\x3F\x80\0\0\xC0\0\0\0", 8);
    assert_reads_as("x.npy", "y: c64[1]", "[1-2j]");
    write_npy("x.npy", 1, HEADER(">u8", "False", "(1,)"), "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFE", 8);
    assert_reads_as("x.npy", "y: u64[1]", "[18446744073709551614]");
}

static void empty_scalar_and_narrow_files_read(void **state)
{
    (void)state;
    write_npy("x.npy", 1, HEADER("<f4", "True", "(3, 0, 2)"), "", 0);
    assert_reads_as("x.npy", "y: f32[3, 0, 2]", "  []");
    write_npy("x.npy", 1, HEADER("<f2", "False", "()"), "\0\x3E", 2);
    assert_reads_as("x.npy", "[]", "[1.5]");
    write_npy("x.npy", 1, HEADER("|b1", "False", "(3,)"), "\0\1\7", 3);
    assert_reads_as("x.npy", "y: bool[3]", "[false, true, true]");
    write_npy("x.npy", 1, "{\"shape\":(2L,),\"fortran_order\":False,\"descr\":\"i1\"}", "\xFF\2",
              2);
    assert_reads_as("x.npy", "[2]", "[-1, 2]");
}

static void damaged_and_foreign_files_are_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {HEADER("<f8", "False", "(1000000, 1000000)"), "8000000000000 bytes, but 8 follow"},
        {HEADER("<f8", "False", "(4294967296, 4294967296)"), "cut short"},
        {HEADER("<f8", "False", "(0, 99999999999999999999)"), "too large"},
        {HEADER("<f8", "False", "(-1,)"), "expected a shape"},
        {HEADER("<f8", "False", "(1 1)"), "expected a shape"},
        {HEADER("<f8", "False", "(1,1,1,1,1,1,1,1,1,1,1,1,1)"), "more than 12 axes"},
        {HEADER("<f8", "0", "(1,)"), "expected True or False"},
        {HEADER("<U2", "False", "(1,)"), "<U2"},
        {HEADER("<f16", "False", "(1,)"), "is not supported"},
        {HEADER("", "False", "(1,)"), "is not supported"},
        {"{'descr': [('a', '<f8')], 'fortran_order': False, 'shape': (1,)}", "structured"},
        {"{'descr': '<f8', 'shape': (1,), 'shape': (1,)}", "once each"},
        {"{'descr': '<f8", "damaged"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_npy("x.npy", 1, cases[i][0], (double[]){1}, 8);
        assert_sim_fails(2, "run copy.json -i x=x.npy", cases[i][1]);
    }
    write_npy("x.npy", 4, HEADER("<f8", "False", "(1,)"), (double[]){1}, 8);
    assert_sim_fails(2, "run copy.json -i x=x.npy", "x.npy: has .npy version 4");
    write_file("x.npy", "\x93NUMPY\2\1\xFF\xFF\xFF\x7F");
    assert_sim_fails(2, "run copy.json -i x=x.npy", "claims a header of 2147483647 bytes");
    write_file("x.npy", "");
    assert_sim_fails(2, "run copy.json -i x=x.npy", "ends within its header");
    assert_sim_fails(2, "run copy.json -i x=copy.json", "is not a .npy file");
    assert_sim_fails(2, "run copy.json -i x=.", "Is a directory");
}

static void public_files_read_with_their_documented_values(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"data_float32_2x3_corder", "f32[2, 3]", "[0, 1, 2, 3, 4, 5]"},
        {"data_float32_2x3_forder", "f32[2, 3]", "[0, 2, 4, 1, 3, 5]"},
        {"data_float64_scalar_corder", "f64[]", "[42]"},
        {"empty", "f64[0]", "  []"},
        {"example_bool_standard", "bool[2, 3, 4]", "[true, false, true, ..."},
        {"example_c64_big_endian_fortran", "c128[2, 3, 4]", "1-1j, 2-2j, ..., 21-21j"},
        {"example_c64_little_endian_standard", "c128[2, 3, 4]", "1-1j, 2-2j, ..., 21-21j"},
        {"example_f64_big_endian_fortran", "f64[2, 3, 4]", "[0, 1, 2, ..., 21, 22, 23]"},
        {"example_f64_little_endian_standard", "f64[2, 3, 4]", "[0, 1, 2, ..., 21, 22, 23]"},
        {"linspace_v2", "f64[11]", "[0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]"},
        {"matlab_sine_float64", "f64[10000, 1]", "[98.81735, 98.70987, 98.60225, ..."},
        {"nans_inf", "3 not finite", "[nan, -inf, 0, inf]"},
    };
    if (!*shared_folder)
        skip();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_reads_as(json("%s/%s.npy", shared_folder, cases[i][0]), cases[i][1], cases[i][2]);
    assert_sim_fails(2, json("run copy.json -i 'x=%s/version3_unicode.npy'", shared_folder),
                     "structured");
}

static void output_has_the_bytes_that_numpy_writes(void **state)
{
    (void)state;
    write_npy("x.npy", 2, HEADER(">i4", "True", "(2, 2)"), "\0\0\0\1\0\0\0\3\0\0\0\2\0\0\0\4", 16);
    assert_string_equal(shell(0, "\"$SIM\" run copy.json -i x=x.npy -o y=y.npy").output, "");
    size_t length = 0;
    const char *file = read_file("y.npy", &length);
    assert_int_equal(length, 128 + 16);
    const char start[] = "\x93NUMPY\1\0\x76\0" HEADER("<i4", "False", "(2, 2)") " ";
    assert_memory_equal(file, start, sizeof start - 1);
    assert_int_equal(file[127], '\n');
    assert_memory_equal(file + 128, ((int32_t[]){1, 2, 3, 4}), 16);
}

static void bf16_is_written_as_f32(void **state)
{
    (void)state;
    write_map_graph("narrow.json", "{}", "bf16(x)");
    shell(0, "\"$SIM\" run narrow.json -i x=1.001 -o y=y.npy");
    assert_reads_as("y.npy", "y: f32[]", "[1]");
}

static void numbers_bind_as_weak_scalars(void **state)
{
    (void)state;
    assert_reads_as("9007199254740993", "i64[]", "[9007199254740993]");
    assert_reads_as("18446744073709551615", "u64[]", "[18446744073709551615]");
    assert_reads_as("-.5e1", "f64[]", "[-5]");
    assert_reads_as("1e-1-2j", "c128[]", "[0.1-2j]");
    assert_reads_as("true", "bool[]", "[true]");
    assert_sim_fails(2, "run copy.json -i x=18446744073709551616", "does not fit");
    assert_sim_fails(2, "run copy.json -i x=1e999", "does not fit");
    assert_sim_fails(2, "run copy.json -i x=0,5", "0,5: No such file");
    write_map_graph("weak.json", "{}", "x * f32(2)");
    assert_contains(shell(0, "\"$SIM\" run weak.json -i x=0.25").output, "y: f32[]  min 0.5");
}

static void casts_never_lose_a_value_in_silence(void **state)
{
    (void)state;
    write_map_graph("f32.json", "{'dtype': 'f32'}", "x");
    write_map_graph("u8.json", "{'dtype': 'u8'}", "x");
    write_npy("x.npy", 1, HEADER("<i8", "False", "(2,)"), (int64_t[]){255, 16777217}, 16);
    assert_sim_fails(2, "run u8.json -i x=x.npy", "element 1 is 16777217, which u8");
    assert_sim_fails(2, "run u8.json -i x=-1", "element 0 is -1");
    assert_sim_fails(2, "run u8.json -i x=2.0", "would drop fractions");
    assert_sim_fails(2, "run f32.json -i x=1j", "would drop imaginary parts");
    assert_contains(shell(0, "\"$SIM\" run u8.json -i x=255").output, "[255]");
    assert_contains(shell(0, "\"$SIM\" run f32.json -i x=x.npy").errors, "it becomes 16777216");
    assert_contains(shell(0, "\"$SIM\" run f32.json -i x=1e300").errors, "it becomes inf");
    const struct reply rounded = shell(0, "\"$SIM\" run f32.json -i x=0.1");
    assert_contains(rounded.output, "y: f32[]");
    assert_string_equal(rounded.errors, "");
}

static void failed_run_leaves_files_as_they_were(void **state)
{
    (void)state;
    static const struct {
        int status;
        const char *command;
    } cases[] = {
        {1, "\"$SIM\" run two.json -i x=0 -o y=out/y.npy -o z=out/z.npy --report out/report"},
        {1, "\"$SIM\" run two.json -i x=3 -o y=out/y.npy --tolerance 0"},
        {2, "\"$SIM\" run two.json -i x=3 -o y=out/y.npy -o z=absent/z.npy"},
        {2, "\"$SIM\" run two.json -i x=3 -o y=out/y.npy -o z=out/../out/y.npy"},
        {2, "\"$SIM\" run two.json -i x=3 -o y=out/y.npy -o z=out/z.csv"},
        {2, "\"$SIM\" run two.json -i x=3 -o y=out/y.npy -o z=/dev/full"},
        {2, "\"$SIM\" run two.json -i x=3 -o y=out/y.npy > /dev/full"},
    };
    write_file("two.json",
               json("{'gpuops': 1, 'inputs': {'x': {'dtype': 'f32'}}, 'outputs': ['y', 'z'], "
                    "'nodes': [{'op': 'map', 'expr': 'x / 7', 'shape': [1], 'out': 'y'}, "
                    "{'op': 'tridiag', 'out': 'z', "
                    "'in': {'lower': 'y', 'diag': 'y', 'upper': 'y', 'rhs': 'y'}}]}"));
    shell(0, "mkdir out && echo kept > out/y.npy");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        shell(cases[i].status, "%s", cases[i].command);
        assert_string_equal(shell(0, "ls -A out; cat out/y.npy").output, "y.npy\nkept\n");
    }
}

static void replacing_a_file_keeps_its_links_and_mode(void **state)
{
    (void)state;
    shell(0, "echo old > real.npy && chmod 640 real.npy && ln -s real.npy link.npy");
    shell(0, "\"$SIM\" run copy.json -i x=7 -o y=link.npy && test -L link.npy");
    assert_string_equal(shell(0, "stat -c %%a real.npy").output, "640\n");
    shell(0, "\"$SIM\" run copy.json -i x=real.npy -o y=real.npy");
    assert_reads_as("real.npy", "i64[]", "[7]");
}

static void standard_output_is_written_in_place(void **state)
{
    (void)state;
    shell(0, "echo kept > log && \"$SIM\" run copy.json -i x=7 --report /dev/stdout >> log");
    assert_contains(read_file("log", NULL), "kept\ny: i64[]");
    assert_contains(read_file("log", NULL), "workspace_bytes");
}

static void interrupted_run_leaves_no_temporary_file(void **state)
{
    (void)state;
    /* The run waits at the pipe, which has no reader, after it has opened its first output. */
    const struct reply reply =
        shell(0, "mkdir stopped && mkfifo pipe || exit; "
                 "\"$SIM\" run copy.json -i x=7 -o y=stopped/y.npy --report pipe & "
                 "while kill -0 $! && [ -z \"$(ls -A stopped)\" ]; do sleep 0.05; done; "
                 "kill $!; wait $!; echo $?; ls -A stopped");
    assert_string_equal(reply.output, "143\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_version_reads_at_any_alignment),
        cmocka_unit_test(fortran_order_reads_as_the_same_matrix),
        cmocka_unit_test(big_endian_swaps_each_part_of_a_complex_number),
        cmocka_unit_test(empty_scalar_and_narrow_files_read),
        cmocka_unit_test(damaged_and_foreign_files_are_refused),
        cmocka_unit_test(public_files_read_with_their_documented_values),
        cmocka_unit_test(output_has_the_bytes_that_numpy_writes),
        cmocka_unit_test(bf16_is_written_as_f32),
        cmocka_unit_test(numbers_bind_as_weak_scalars),
        cmocka_unit_test(casts_never_lose_a_value_in_silence),
        cmocka_unit_test(failed_run_leaves_files_as_they_were),
        cmocka_unit_test(replacing_a_file_keeps_its_links_and_mode),
        cmocka_unit_test(standard_output_is_written_in_place),
        cmocka_unit_test(interrupted_run_leaves_no_temporary_file),
    };
    return cmocka_run_group_tests(tests, set_up, leave_scratch_folder);
}
