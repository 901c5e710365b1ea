/* Matrix Market files in gpuops-sim. */
#include "tests/support/shell.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define BANNER "%%MatrixMarket matrix "

static char shared_folder[PATH_MAX];

static int set_up(void **state)
{
    const char *folder = test_data_path("mtx_formats");
    if ((folder && !realpath(folder, shared_folder)) || enter_scratch_folder(state))
        return -1;
    write_map_graph("copy.json", "{}", "x");
    return 0;
}

static const char *rewritten(const char *path)
{
    shell(0, "\"$SIM\" run copy.json -i 'x=%s' -o y=y.mtx", path);
    return read_file("y.mtx", NULL);
}

static void assert_rewritten(const char *text, const char *expected)
{
    write_file("x.mtx", text);
    assert_string_equal(rewritten("x.mtx"), expected);
}

static void symmetries_are_expanded_and_repeats_add_up(void **state)
{
    (void)state;
    assert_rewritten(BANNER "coordinate complex hermitian\n% c\n\n2 2 2\n2 1 1 2\n2 1 1 2\n",
                     BANNER "array complex general\n2 2\n0 0\n2 4\n2 -4\n0 0\n");
    assert_rewritten(BANNER "array integer skew-symmetric\r\n2 2\r\n9223372036854775807",
                     BANNER "array integer general\n2 2\n0\n9223372036854775807\n"
                            "-9223372036854775807\n0\n");
    assert_rewritten(BANNER "coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n",
                     BANNER "array real general\n2 2\n1\n1\n1\n0\n");
}

static void every_spelling_of_a_number_keeps_its_value(void **state)
{
    (void)state;
    assert_rewritten(BANNER "array real general\n2 3\n.5\n1.\n2.5D-01\n-0\n+1e2\n0.1\n", BANNER
                     "array real general\n2 3\n0.5\n1\n0.25\n-0\n100\n0.10000000000000001\n");
}

static void a_column_fills_a_vector_where_one_is_wanted(void **state)
{
    (void)state;
    write_file("x.mtx", BANNER "array real general\n3 1\n1\n2\n3\n");
    write_map_graph("vector.json", "{'shape': ['...', 'n']}", "x");
    write_file(
        "join.json",
        json("{'gpuops': 1, 'inputs': {'x': {}}, 'outputs': ['y'], 'nodes': [{'op': 'frames', "
             "'in': 'x', 'length': 3, 'hop': 1, 'out': 'y'}]}"));
    assert_contains(shell(0, "\"$SIM\" run copy.json -i x=x.mtx").output, "f64[3, 1]");
    assert_contains(shell(0, "\"$SIM\" run vector.json -i x=x.mtx").output, "f64[3]");
    assert_contains(shell(0, "\"$SIM\" run join.json -i x=x.mtx").output, "f64[1, 3]");
}

static void a_damaged_file_is_refused_at_its_line(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "x.mtx: the file is empty"},
        {"1 2 3\n", "line 1: expected %%MatrixMarket"},
        {BANNER "array real upper\n", "symmetric, skew-symmetric or hermitian, but found"},
        {BANNER "array real symmetric\n2 3\n", "line 2: a matrix with a symmetry must be square"},
        {BANNER "array real general\n99999 99999\n1\n", "too short for 9999800001 entries"},
        {BANNER "array real general\n2 1\n1\n", "ends after 1 of its 2 entries"},
        {BANNER "array real general\n1 1\n1\n2\n", "line 4: there are more entries"},
        {BANNER "array real general\n1 1\n2.5x\n", "line 3: expected a number"},
        {BANNER "array real general\n1 1\n1e999\n", "fits f64"},
        {BANNER "array integer general\n1 1\n2.5\n", "expected an integer"},
        {BANNER "coordinate real general\n2 2 1\n3 1 1\n", "a row from 1 to 2, but found \"3\""},
        {BANNER "coordinate real general\n2 2 1\n1 1 1 1\n", "expected the end of the line"},
        {BANNER "coordinate complex general\n2 2 1\n1 1 1\n", "but the line ends"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_file("x.mtx", cases[i][0]);
        assert_sim_fails(2, "run copy.json -i x=x.mtx", cases[i][1]);
    }
}

static void public_files_read_and_equal_their_twins(void **state)
{
    (void)state;
    static const char *const twins[][2] = {
        {"array_hermitian", "array_hermitian_general"},
        {"array_skew-symmetric", "array_skew-symmetric_general"},
        {"array_symmetric", "array_symmetric_general"},
        {"coordinate_hermitian_row", "coordinate_hermitian_row_general"},
        {"coordinate_skew_symmetric_row", "coordinate_skew_symmetric_row_general"},
        {"windows_lineendings_nist_ex1_more_freeformat", "nist_ex1"},
        {"west0067_jumbled", "../unsym/west0067"}};
    if (!*shared_folder) {
        puts("The public Matrix Market files are not here.");
        skip();
    }
    shell(0, "for f in '%s'/*.mtx; do \"$SIM\" run copy.json -i \"x=$f\" || exit; done",
          shared_folder);
    for (size_t i = 0; i < sizeof twins / sizeof *twins; i++)
        assert_string_equal(rewritten(test_format("%s/%s.mtx", shared_folder, twins[i][0])),
                            rewritten(test_format("%s/%s.mtx", shared_folder, twins[i][1])));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symmetries_are_expanded_and_repeats_add_up),
        cmocka_unit_test(every_spelling_of_a_number_keeps_its_value),
        cmocka_unit_test(a_column_fills_a_vector_where_one_is_wanted),
        cmocka_unit_test(a_damaged_file_is_refused_at_its_line),
        cmocka_unit_test(public_files_read_and_equal_their_twins),
    };
    return cmocka_run_group_tests(tests, set_up, leave_scratch_folder);
}
