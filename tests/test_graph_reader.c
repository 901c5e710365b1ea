/* What a graph file may say, and the errors for what it may not. */
#include "plugin/base/arena.h"
#include "tests/support/harness.h"

#include <cjson/cJSON.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct refusal {
    const char *text, *message;
};

/* "" if the text is accepted. */
static const char *read_bytes(const char *text, size_t length)
{
    gpuops_graph *graph = NULL;
    gpuops_error *error =
        test_api()->graph_parse(test_context("cpu"), text, length, "g.json", &graph);
    if (error)
        assert_int_equal(error->status, GPUOPS_INVALID);
    const char *message = json("%s", error ? error->message : "");
    test_api()->error_release(error);
    test_api()->graph_release(graph);
    return message;
}

static const char *read_text(const char *text)
{
    return read_bytes(json("%s", text), strlen(text));
}

/* Each text goes between `before` and `after`. */
static void assert_refusals(const char *before, const char *after, const struct refusal *refusals,
                            int count)
{
    for (int i = 0; i < count; i++)
        assert_contains(read_text(json("%s%s%s", before, refusals[i].text, after)),
                        json("%s", refusals[i].message));
}

static void bad_json_gets_its_line_column_and_cause(void **state)
{
    static const struct refusal refusals[] = {
        {"", "g.json: line 1, column 1: the text is empty"},
        {"{\n  // why\n}", "line 2, column 3: JSON has no comments"},
        {"{'gpuops': 1/* why */}", "line 1, column 13: JSON has no comments"},
        {"{'outputs': ['x',\r\n]}", "line 1, column 17: JSON has no trailing comma"},
        {"{'gpuops': 1,\n 'gpuops': 1}", "line 2, column 2: repeated key 'gpuops'"},
        {"{'a': [{'b': 1}, {'b': [], '\\u0062': 3}]}", "column 28: repeated key 'b'"},
        {"{'\xc3\xa9': 'a\\u0000b'}", "column 9: a string may not hold \\u0000"},
        {"{'a': 'C:\\data'}", "column 10: unknown escape"},
        {"{'a': 'caf\xe9'}", "column 11: this is not UTF-8"},
        {"\xff\xfe{", "UTF-16"},
        {"{'a': 'open\n}", "column 7: this string is not closed"},
        {"{'a': 1e999}", "column 7: 1e999 is too large"},
        {"{'a': -Infinity}", "column 7: JSON has no such number; write 'nan'"},
        {"{'a': 01}", "column 7: this is not a JSON number"},
        {"{'a': .5}", "column 7: this is not a JSON number"},
        {"{gpuops: 1}", "column 2: this is not JSON; text goes in double quotes"},
        {"{'a': 1\n 'b': 2}", "line 2, column 2: this is not JSON; look for a missing"},
        {"{'a': [1, 2", "the text ends before"},
        {"{} {}", "column 4: this is not JSON"},
    };
    assert_refusals("", "", refusals, COUNT_OF(refusals));
    assert_contains(read_bytes("{}\0{}", 5), "column 3: this is not JSON");
}

static void files_as_editors_save_them_are_accepted(void **state)
{
    assert_string_equal(
        read_text(
            "\xef\xbb\xbf{'$schema': 's.json',\r\n\t'comment': ['a', 'b'], 'gpuops': 1.0,\r\n"
            "'inputs': {'comment': 'c', 'x': {'comment': 'c', 'shape': [4.0]}},\r\n"
            "'dims': {'comment': 'c'}, 'outputs': ['\xc3\xa9 1'], 'nodes': [{'op': 'slice',"
            "'comment': '// \\\\', 'in': {'comment': 'c', 'x': 'x'}, 'out': '\\u00e9 1'}]}\r\n"),
        "");
}

static void top_level_faults_name_the_place_and_the_way_out(void **state)
{
    static const struct refusal wholes[] = {
        {"[]", "a graph must be an object, not a list"},
        {"{'outputs': ['x']}", "'gpuops' is missing"},
        {"{'gpuops': 2, 'future': 1}", "this library reads version 1"},
        {"{'gpuops': 1, 'outputs': []}", "'outputs' is empty"},
        {"{'gpuops': 1, 'outputs': [3]}", "outputs[0] must be a string, not a number"},
        {"{'gpuops': 1, 'inputs': {'x': {}}, 'outputs': ['x', 'x']}",
         "outputs[1]: 'x' is listed twice"},
        {"{'gpuops': 1, 'inputs': {'wave': {}}, 'outputs': ['waev']}",
         "outputs[0]: unknown tensor 'waev' (did you mean 'wave'?)"},
    };
    static const struct refusal members[] = {
        {"'imputs': {}", "unknown key 'imputs' (did you mean 'inputs'?)"},
        {"'fp_contract': 'offf'", "(did you mean 'off'?); the choices are fast, on, off"},
        {"'fast_math': 1", "'fast_math' must be true or false, not a number"},
        {"'inputs': {'x': {'dtpye': 'f32'}}",
         "inputs.x: unknown key 'dtpye' (did you mean 'dtype'"},
        {"'inputs': {'x': {'dtype': 'float32'}}", "inputs.x: unknown dtype 'float32'"},
        {"'inputs': {'x': {'shape': [-1]}}", "shape[0] is -1; name a dimension"},
        {"'inputs': {'x': {'shape': [1.5]}}", "shape[0] must be a whole number"},
        {"'inputs': {'x': {'shape': [2, '...']}}", "'...' may only begin a shape"},
        {"'inputs': {'x': {'shape': ['n + 1']}}", "'n + 1' cannot name a dimension"},
        {"'inputs': {'x': {'shape': [1,1,1,1,1,1,1,1,1,1,1,1,1]}}", "at most 12 axes"},
        {"'inputs': {'x': {'shape': ['x']}}", "'x' names both a tensor and a dimension"},
        {"'inputs': {'pi': {}}", "'pi' has a meaning of its own"},
        {"'inputs': {'a\\nb': {}}", "'a\\u000ab'; a name has 1 to 128 bytes"},
        {"'dims': {'n': 'm + 1'}", "dims.n: unknown dimension 'm'"},
        {"'dims': {'n': 'm + 1', 'm': '2 * n'}", "in the cycle n <- m <- n"},
        {"'dims': {'n': 9223372036854775808}", "fits 64 bits"},
    };
    assert_refusals("", "", wholes, COUNT_OF(wholes));
    assert_refusals("{'gpuops': 1, 'outputs': ['x'], ", "}", members, COUNT_OF(members));
}

static void node_faults_name_the_place_and_the_way_out(void **state)
{
    static const struct refusal refusals[] = {
        {"7", "g.json: nodes[0]: a node must be an object"},
        {"{'out': 'y'}", "nodes[0]: 'op' is missing"},
        {"{'op': 'slcie'}", "unknown op 'slcie' (did you mean 'slice'?)"},
        {"{'op': 'scan_rows'}", "unknown op 'scan_rows'"},
        {"{'op': 'frames', 'lenght': 4}",
         "g.json: nodes[0] (frames): unknown parameter 'lenght' "
         "(did you mean 'length'?); frames takes axis, length, hop"},
        {"{'op': 'slice', 'inherit': true}", "unknown parameter 'inherit'"},
        {"{'op': 'frames', 'name': 'cut', 'in': 'x', 'out': 'y'}",
         "nodes[0] (frames) 'cut': parameter 'length' is missing"},
        {"{'op': 'slice', 'axis': [0]}", "axis must be a number or a string, not a list"},
        {"{'op': 'slice', 'stop': null}", "stop must be a number or a string, not null"},
        {"{'op': 'shift', 'edge': 'warp'}", "unknown edge 'warp' (did you mean 'wrap'?)"},
        {"{'op': 'slice', 'out': 'y'}", "port x has no tensor"},
        {"{'op': 'slice', 'in': 'x'}", "'out' is missing"},
        {"{'op': 'slice', 'in': {'z': 'x'}}", "unknown port 'z'"},
        {"{'op': 'slice', 'in': ['x']}", "'in' must be a string, not a list"},
        {"{'op': 'concat', 'in': 'x'}", "'in' must be a list, not a string"},
        {"{'op': 'concat', 'in': []}", "'in' is empty"},
        {"{'op': 'map', 'expr': 'x', 'in': 'x'}", "map takes no 'in'"},
        {"{'op': 'map', 'expr': 'x +', 'out': 'y'}", "nodes[0] (map): expr"},
        {"{'op': 'map', 'expr': 'x * gain', 'out': 'y'}", "unknown name 'gain'"},
        {"{'op': 'map', 'expr': '1', 'like': 'n', 'out': 'y'}", "unknown tensor 'n'"},
        {"{'op': 'slice', 'in': 'x', 'stop': 'x', 'out': 'y'}", "unknown dimension 'x'"},
        {"{'op': 'slice', 'in': 'x', 'out': 'x'}", "'x' is already an input"},
        {"{'op': 'slice', 'in': 'x', 'out': 'y'}, {'op': 'pad', 'in': 'x', 'out': 'y'}",
         "nodes[1] (pad): 'y' is already written by nodes[0]"},
        {"{'op': 'slice', 'in': 'y', 'out': 'y'}", "'y' depends on itself"},
        {"{'op': 'slice', 'in': 'z', 'out': 'y'}, {'op': 'map', 'expr': '1', 'like': 'y', 'out': "
         "'z'}",
         "nodes[0] (slice): 'y' depends on itself, in the cycle y <- z <- y"},
    };
    assert_refusals("{'gpuops': 1, 'inputs': {'x': {'shape': ['n']}}, 'outputs': ['y'], 'nodes': [",
                    "]}", refusals, COUNT_OF(refusals));
}

static const char *repeated(const char *before, const char *piece, size_t count, const char *after)
{
    char *text = test_allocate(strlen(before) + strlen(piece) * count + strlen(after) + 1);
    char *at = stpcpy(text, before);
    for (size_t i = 0; i < count; i++)
        at = stpcpy(at, piece);
    stpcpy(at, after);
    return text;
}

static void text_past_a_limit_is_refused(void **state)
{
    assert_contains(read_bytes(test_allocate((16 << 20) + 1), (16 << 20) + 1),
                    "the limit is 16 MiB");
    assert_contains(read_text(repeated("", "[", 100000, "")), "nested more than 32 deep");
    assert_contains(read_text(repeated("[", "0,", 1 << 20, "0]")), "more than 1048576 values");
    assert_contains(
        read_text(repeated("{'gpuops': 1, 'outputs': ['y'], 'nodes': [", "0,", 65536, "0]}")),
        "65537 entries; the limit is 65536");
}

static void long_chain_may_be_written_backwards(void **state)
{
    enum { LENGTH = 10000 };
    char *text = test_allocate((size_t)LENGTH * 64);
    char *at =
        text +
        sprintf(text, "{'gpuops': 1, 'inputs': {'t0': {}}, 'outputs': ['t%d'], 'nodes': [", LENGTH);
    for (int i = LENGTH; i > 0; i--)
        at += sprintf(at, "{'op': 'map', 'expr': 't%d + 1', 'out': 't%d'}%s", i - 1, i,
                      i > 1 ? "," : "]}");
    const struct outcome outcome = run_trial(
        "cpu", &(struct trial){text, {literal_array("t0", GPUOPS_I32, SHAPE(2), VALUES(0, 5))}});
    assert_values(&outcome.outputs[0], VALUES(LENGTH, LENGTH + 5), 0);
}

static void graph_describes_its_ports_as_declared(void **state)
{
    const char *text = json("{'gpuops': 1, 'outputs': ['w'], 'inputs': {'a\\'b': {},"
                            "'w': {'dtype': 'c64', 'shape': ['...', 'n', 3], 'constant': true}}}");
    gpuops_graph *graph = NULL;
    char *description = NULL;
    assert_ok(test_api()->graph_parse(test_context("cpu"), text, strlen(text), "g.json", &graph));
    assert_ok(test_api()->graph_describe(graph, &description));
    assert_string_equal(
        description,
        json("{'inputs': [{'name': 'a\\'b', 'constant': false}, {'name': 'w', 'dtype': 'c64', "
             "'shape': ['...', 'n', 3], 'constant': true}], 'outputs': ['w']}"));
    test_api()->text_release(description);
    test_api()->graph_release(graph);
}

static void schema_and_op_list_hold_the_public_ops_alone(void **state)
{
    static const gpuops_topic topics[] = {GPUOPS_TOPIC_OPS, GPUOPS_TOPIC_SCHEMA};
    for (int i = 0; i < COUNT_OF(topics); i++) {
        char *text = NULL;
        assert_ok(test_api()->context_describe(test_context("cpu"), topics[i], &text));
        cJSON *tree = cJSON_ParseWithOpts(text, NULL, true);
        assert_non_null(tree);
        assert_contains(text, "\"frames\"");
        assert_contains(text, "[\"zero\", \"clamp\", \"wrap\"]");
        assert_null(strstr(text, "\"scan_rows\""));
        cJSON_Delete(tree);
        test_api()->text_release(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_json_gets_its_line_column_and_cause),
        cmocka_unit_test(files_as_editors_save_them_are_accepted),
        cmocka_unit_test(top_level_faults_name_the_place_and_the_way_out),
        cmocka_unit_test(node_faults_name_the_place_and_the_way_out),
        cmocka_unit_test(text_past_a_limit_is_refused),
        cmocka_unit_test(long_chain_may_be_written_backwards),
        cmocka_unit_test(graph_describes_its_ports_as_declared),
        cmocka_unit_test(schema_and_op_list_hold_the_public_ops_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
