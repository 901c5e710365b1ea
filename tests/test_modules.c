/* Outside modules and their manifests: what loads, and what is refused. */
#include "plugin/base/arena.h"
#include "tests/support/shell.h"

#include <stdlib.h>
#include <string.h>

static const char manifest[] =
    "{'manifest': 1, 'name': 'twice', 'version': 1, 'abi': '1.0', 'library': 'libsmall.so',"
    " 'kind': 'element', 'summary': 'Doubles.', 'inputs': [{'name': 'x'}], 'outputs': [{'name': "
    "'y'}],"
    " 'parameters': [{'name': 'formula', 'type': 'constant', 'default': '2 * x', 'internal': "
    "true}]}";

static int make_folder(void **state)
{
    if (enter_scratch_folder(state))
        return -1;
    shell(
        0,
        "mkdir ops && cp \"$BUILD/tests/libsmall.so\" ops && touch ops/notes.txt ops/._twice.json");
    return 0;
}

/* Writes the manifest, with `from` replaced by `to`. */
static void write_manifest(const char *from, const char *to)
{
    const char *at = strstr(manifest, from);
    assert_non_null(at);
    write_file("ops/twice.json",
               json("%.*s%s%s", (int)(at - manifest), manifest, to, at + strlen(from)));
}

/* "" if a context opens. */
static const char *load(const char *op_path)
{
    const gpuops_context_options options = {sizeof options, "cpu", op_path, ""};
    gpuops_context *context = NULL;
    gpuops_error *error = test_api()->context_create(&options, &context);
    if (error)
        assert_int_equal(error->status, GPUOPS_INVALID);
    const char *message = json("%s", error ? error->message : "");
    test_api()->error_release(error);
    test_api()->context_release(context);
    return message;
}

static void outside_element_op_runs_and_fuses(void **state)
{
    write_manifest("", "");
    const struct trial trial = {
        "{'gpuops': 1, 'inputs': {'a': {}}, 'outputs': ['c'], 'nodes': ["
        "{'op': 'twice', 'in': 'a', 'out': 'b'}, {'op': 'scan', 'in': 'b', 'out': 'c'}]}",
        {literal_array("a", GPUOPS_I16, SHAPE(3), VALUES(1, 2, 3))},
        .op_path = ":ops:ops/"};
    const struct outcome outcome = run_trial("cpu", &trial);
    assert_values(&outcome.outputs[0], VALUES(2, 6, 12), 0);
    assert_int_equal(count_launches(&trial), 1);
    assert_refused(
        &(struct trial){
            "{'gpuops': 1, 'outputs': ['b'], 'nodes': [{'op': 'twice', 'formula': 'x'}]}",
            .op_path = "ops"},
        "unknown parameter 'formula'");
}

static void faulty_module_is_refused(void **state)
{
    static const char *const cases[][2] = {
        {"major", "ops/twice.json: ops/libsmall.so is for op ABI 2.0, but this library has 1.0"},
        {"minor", "is for op ABI 1.1"},
        {"null", "gave no module"},
        {"size", "lacks a size"},
        {"infer", "has no `infer`"},
    };
    write_manifest("", "");
    for (int i = 0; i < COUNT_OF(cases); i++) {
        setenv("SMALL_MODULE_FAULT", cases[i][0], 1);
        const char *message = load("ops");
        unsetenv("SMALL_MODULE_FAULT");
        assert_contains(message, cases[i][1]);
    }
    assert_string_equal(load("ops"), "");
    assert_contains(load("ops:absent"),
                    "absent: cannot read this folder of the op path: No such file");
}

static void faulty_manifest_is_refused(void **state)
{
    static const char *const cases[][3] = {
        {"'1.0'", "'2.0'", "ops/twice.json: the manifest is for op ABI 2.0"},
        {"'1.0'", "1.0", "'abi' must be a version in quotes"},
        {"'manifest'", "'gpuops'", "a manifest is an object with 'manifest': 1"},
        {"'version': 1", "'version': 2",
         "disagrees with its module: the version of twice is 2 here and 1 there"},
        {"{'name': 'x'}", "{'name': 'x'}, {'name': 'w'}",
         "the number of inputs of twice is 2 here"},
        {"{'name': 'y'}", "{'name': 'y'}, {'name': 'z'}", "the number of outputs"},
        {"'twice'", "'twise'", "unknown op 'twise' (did you mean 'twice'?); its module has twice"},
        {"'libsmall.so'", "'absent.so'", "cannot load its library"},
        {"'library': 'libsmall.so',", "", "'library' is missing"},
        {"'summary'", "'sumary'", "unknown key 'sumary' (did you mean 'summary'?)"},
        {"'element'", "'whole'", "unknown kind 'whole'"},
        {"{'name': 'x'}", "{'name': 'x y'}", "inputs[0]: the name 'x y' must match"},
        {"{'name': 'x'}", "{'name': 'x', 'dtypes': ['f33']}", "unknown dtype 'f33'"},
        {"{'name': 'y'}", "{'name': 'y'}, {'name': 'y'}", "outputs[1]: the name 'y' is taken"},
        {"'formula'", "'out'", "every node has a key 'out'"},
        {"'constant'", "'number'", "parameters[0]: default: formula must be a number"},
        {"'constant'", "'choice'", "needs 'choices'"},
        {"'kind'", "'test': {'tolerance': 1, 'cases': [{}]}, 'kind'",
         "test: cases[0]: 'dtypes' is missing"},
        {"true}]", "true},]", "ops/twice.json: line 1, column"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        write_manifest(cases[i][0], cases[i][1]);
        assert_contains(load("ops"), json("%s", cases[i][2]));
    }
}

static void second_op_of_one_name_is_refused(void **state)
{
    write_manifest("", "");
    shell(0, "cp -R ops copy");
    assert_contains(load("ops:copy"), "copy/twice.json: there is already an op named twice");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outside_element_op_runs_and_fuses),
        cmocka_unit_test(faulty_module_is_refused),
        cmocka_unit_test(faulty_manifest_is_refused),
        cmocka_unit_test(second_op_of_one_name_is_refused),
    };
    return cmocka_run_group_tests(tests, make_folder, leave_scratch_folder);
}
