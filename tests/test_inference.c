/* Shapes, types and bindings, through `graph_infer`. */
#include "plugin/base/types.h"
#include "tests/support/harness.h"

#include <inttypes.h>
#include <string.h>

#define BINDINGS(...)                                                                       \
    .binding_count = LENGTH_OF(gpuops_binding, __VA_ARGS__), .bindings = (gpuops_binding[]) \
    {                                                                                       \
        __VA_ARGS__                                                                         \
    }
#define OPTIONS(...) ((gpuops_plan_options){.size = sizeof(gpuops_plan_options), __VA_ARGS__})

static gpuops_binding tensor(const char *name, gpuops_dtype dtype, gpuops_shape shape)
{
    int64_t *extents =
        memcpy(test_allocate(sizeof shape.extents), shape.extents, sizeof shape.extents);
    return (gpuops_binding){name,
                            {.device = {GPUOPS_MEMORY_HOST},
                             .ndim = shape.rank,
                             .dtype = dtype_info(dtype)->element,
                             .shape = extents}};
}

static gpuops_binding weak(gpuops_binding binding)
{
    binding.flags = GPUOPS_PORT_WEAK;
    return binding;
}

static gpuops_binding strided(gpuops_binding binding, const int64_t *strides)
{
    binding.tensor.strides = (int64_t *)strides;
    return binding;
}

/* "f32[2,3] i64[]" for the outputs, or else the error. `members` are those after "gpuops". */
static const char *infer(const char *members, gpuops_plan_options options)
{
    const char *text = json("{'gpuops': 1, %s}", members);
    gpuops_graph *graph = NULL;
    gpuops_signature *signature = NULL;
    assert_ok(test_api()->graph_parse(test_context("cpu"), text, strlen(text), "g.json", &graph));
    gpuops_error *error = test_api()->graph_infer(graph, &options, &signature);
    const char *answer = json("%s", error ? error->message : "");
    for (size_t i = 0; !error && i < signature->output_count; i++) {
        const gpuops_tensor *output = &signature->outputs[i].tensor;
        answer = json("%s%s%s[", answer, i ? " " : "",
                      dtype_info(dtype_of_element(output->dtype))->name);
        for (int axis = 0; axis < output->ndim; axis++)
            answer = json("%s%s%" PRId64, answer, axis ? "," : "", output->shape[axis]);
        answer = json("%s]", answer);
    }
    test_api()->error_release(error);
    test_api()->signature_release(signature);
    test_api()->graph_release(graph);
    return answer;
}

static const char windowed[] =
    "'inputs': {'x': {'shape': ['...', 'n']}, 'w': {'dtype': 'f64', 'shape': ['taps']}},"
    "'dims': {'hop': 'half - 1', 'half': 'taps // 2', 'taps': 'n / 4', 'n': 64},"
    "'nodes': [{'op': 'map', 'expr': 'f * w', 'out': 'y'},"
    "          {'op': 'frames', 'in': 'x', 'length': 'taps', 'hop': 'hop', 'out': 'f'}],"
    "'outputs': ['f', 'y']";

static void unbound_inputs_take_their_declarations(void **state)
{
    assert_string_equal(infer(windowed, OPTIONS()), "f32[7,16] f64[7,16]");
    assert_contains(infer("'inputs': {'x': {}}, 'outputs': ['x']", OPTIONS()),
                    "g.json: inputs.x: its shape is not known");
    assert_contains(infer("'inputs': {'x': {'shape': ['n']}}, 'outputs': ['x']", OPTIONS()),
                    "inputs.x: dimension n has no size");
}

static void tensors_and_options_override_dims(void **state)
{
    const gpuops_dimension n = {"n", 32};
    assert_string_equal(infer(windowed, OPTIONS(.dimension_count = 1, .dimensions = &n)),
                        "f32[9,8] f64[9,8]");
    assert_string_equal(
        infer(windowed, OPTIONS(BINDINGS(tensor("x", GPUOPS_I16, SHAPE(2, 3, 32))))),
        "i16[2,3,9,8] f64[2,3,9,8]");
    assert_string_equal(infer(windowed, OPTIONS(BINDINGS(tensor("w", GPUOPS_F64, SHAPE(4))))),
                        "f32[61,4] f64[61,4]");
    assert_contains(infer(windowed, OPTIONS(.dimension_count = 1, .dimensions = &n,
                                            BINDINGS(tensor("x", GPUOPS_F32, SHAPE(16))))),
                    "n is 16 in the shape [16] of x, but 32 in the dimensions given");
    assert_contains(
        infer(windowed, OPTIONS(.dimension_count = 1, .dimensions = &(gpuops_dimension){"tap", 4})),
        "unknown dimension \"tap\" (did you mean \"taps\"?)");
    assert_contains(infer(windowed, OPTIONS(BINDINGS(tensor("x", GPUOPS_F32, SHAPE(30))))),
                    "dims.taps: the expression is not a whole number");
}

static void bindings_must_fit_the_declarations(void **state)
{
    static const char graph[] =
        "'inputs': {'a': {'dtype': 'f32', 'shape': [2, 'n']}, 'b': {'shape': ['n']}},"
        "'dims': {'n': 3}, 'outputs': ['sum'],"
        "'nodes': [{'op': 'map', 'expr': 'a + b', 'out': 'sum'}]";
    const gpuops_binding a = tensor("a", GPUOPS_F32, SHAPE(2, 3));
    const gpuops_binding sum = tensor("sum", GPUOPS_F32, SHAPE(2, 3));
    gpuops_binding vector_type = a, no_shape = a, high_rank = a;
    vector_type.tensor.dtype.lanes = 4;
    no_shape.tensor.shape = NULL;
    high_rank.tensor.ndim = 13;
    const struct {
        gpuops_binding binding;
        const char *message;
    } refusals[] = {
        {tensor("summ", GPUOPS_F32, SHAPE(3)),
         "unknown input or output 'summ' (did you mean 'sum'?)"},
        {tensor(NULL, GPUOPS_F32, SHAPE(3)), "has no name"},
        {tensor("b", GPUOPS_F32, SHAPE(3)), "'b' is bound twice"},
        {tensor("a", GPUOPS_F64, SHAPE(2, 3)),
         "inputs.a: the tensor is f64, but the graph declares f32"},
        {tensor("a", GPUOPS_F32, SHAPE(3, 3)), "shape [3, 3], but the graph declares [2, 'n']"},
        {tensor("a", GPUOPS_F32, SHAPE(1, 2, 3)), "but the graph declares"},
        {tensor("a", GPUOPS_F32, SHAPE(2, 4)),
         "n is 3 in the shape [3] of b, but 4 in the shape [2, 4] of a"},
        {tensor("a", GPUOPS_F32, SHAPE(2, -3)), "a size cannot be negative"},
        {tensor("a", GPUOPS_F32, SHAPE(0, INT64_MAX, INT64_MAX)), "the limit is 2^48 elements"},
        {strided(a, STRIDES(INT64_MIN, 1)), "reach further than any memory"},
        {weak(a), "a weak binding is a host i64, f64 or c128 of rank 0"},
        {vector_type, "no type has code 2, 32 bits and 4 lanes"},
        {no_shape, "its shape is NULL"},
        {high_rank, "13 axes; the limit is 12"},
        {tensor("sum", GPUOPS_F64, SHAPE(2, 3)),
         "outputs.sum: the tensor is f64 [2, 3], but the graph gives f32 [2, 3]"},
        {tensor("sum", GPUOPS_F32, SHAPE(6)), "but the graph gives"},
        {strided(sum, STRIDES(0, 1)), "the strides [0, 1] overlap"},
        {strided(sum, STRIDES(-2, 1)), "overlap"},
        {strided(sum, STRIDES(1, 1)), "overlap"},
    };
    const gpuops_binding b = tensor("b", GPUOPS_F32, SHAPE(3));
    for (int i = 0; i < COUNT_OF(refusals); i++)
        assert_contains(infer(graph, OPTIONS(BINDINGS(b, refusals[i].binding))),
                        json("%s", refusals[i].message));
    assert_string_equal(
        infer(graph, OPTIONS(BINDINGS(strided(sum, STRIDES(1, -2)), strided(a, STRIDES(0, 0))))),
        "f32[2,3]");
    assert_contains(infer(graph, OPTIONS(.tuning = "lanes=4,rows")),
                    "cannot read the tuning at \"rows\"");
}

static void weak_values_never_widen_a_tensor(void **state)
{
    static const char graph[] =
        "'inputs': {'x': {}, 'dt': {}}, 'outputs': ['y', 'ramp', 'z', 'firm', 'both'],"
        "'nodes': [{'op': 'map', 'expr': 'x * dt', 'out': 'y'},"
        "{'op': 'map', 'expr': 'index(0) * dt', 'like': 'x', 'out': 'ramp'},"
        "{'op': 'shift', 'in': 'ramp', 'by': 1, 'out': 'moved'},"
        "{'op': 'map', 'expr': 'x + moved', 'out': 'z'},"
        "{'op': 'map', 'expr': 'moved', 'dtype': 'f64', 'out': 'typed'},"
        "{'op': 'map', 'expr': 'x + typed', 'out': 'firm'},"
        "{'op': 'concat', 'in': ['dt', 'x'], 'out': 'both'}]";
    const gpuops_binding x = tensor("x", GPUOPS_F32, SHAPE(3));
    const gpuops_binding dt = tensor("dt", GPUOPS_F64, SCALAR_SHAPE);
    assert_string_equal(infer(graph, OPTIONS(BINDINGS(x, weak(dt)))),
                        "f32[3] f64[3] f32[3] f64[3] f32[4]");
    assert_string_equal(infer(graph, OPTIONS(BINDINGS(x, dt))),
                        "f64[3] f64[3] f64[3] f64[3] f64[4]");
}

static void bare_number_takes_a_declared_dtype(void **state)
{
    static const char format[] = "'inputs': {'k': {'dtype': '%s'}}, 'outputs': ['y', 'k'],"
                                 "'nodes': [{'op': 'map', 'expr': 'k * 2', 'out': 'y'}]";
    const gpuops_binding real = weak(tensor("k", GPUOPS_F64, SCALAR_SHAPE));
    const gpuops_binding integer = weak(tensor("k", GPUOPS_I64, SCALAR_SHAPE));
    assert_string_equal(infer(json(format, "f32"), OPTIONS(BINDINGS(real))), "f32[] f32[]");
    assert_string_equal(infer(json(format, "c64"), OPTIONS(BINDINGS(integer))), "c64[] c64[]");
    assert_contains(infer(json(format, "i32"), OPTIONS(BINDINGS(real))),
                    "inputs.k: the graph declares i32, which cannot hold a real number");
    const struct trial trial = {json("{'gpuops': 1, %s}", json(format, "f32")),
                                {weak_real("k", 0.1)}};
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = run_trial(device, &trial);
        assert_values(output_named(&outcome, "y"), VALUES(0.2F), 0);
    }
}

static void reference_widens_results_but_not_inputs_or_storage_casts(void **state)
{
    static const char graph[] =
        "'inputs': {'x': {'shape': [4]}}, 'outputs': ['x', 'z', 'sums', 'half'],"
        "'nodes': [{'op': 'map', 'expr': 'x * 1j', 'out': 'z'},"
        "{'op': 'scan', 'in': 'x', 'out': 'sums'},"
        "{'op': 'map', 'expr': 'sums', 'dtype': 'f16', 'out': 'half'}]";
    assert_string_equal(infer(graph, OPTIONS()), "f32[4] c64[4] f32[4] f16[4]");
    assert_string_equal(infer(graph, OPTIONS(.flags = GPUOPS_PLAN_REFERENCE)),
                        "f32[4] c128[4] f64[4] f16[4]");
}

/* The nodes have x, an f32 [2, 3, 4], n = 4, and u and i, of u64 and i64. */
static const char *infer_node(const char *node)
{
    return infer(json("'inputs': {'x': {'shape': [2, 3, 'n']}, 'u': {'dtype': 'u64', 'shape': []},"
                      "'i': {'dtype': 'i64', 'shape': [5]}}, 'dims': {'n': 4}, 'outputs': ['y'],"
                      "'nodes': [{'out': 'y', %s}]",
                      node),
                 OPTIONS());
}

static void nodes_give_their_shapes(void **state)
{
    static const char *const cases[][2] = {
        {"'op': 'map', 'expr': 'u', 'like': 'i', 'shape': ['n - 1', 1]", "u64[3,5]"},
        {"'op': 'map', 'expr': 'x', 'shape': ['...', 0, 1, 1, 1]", "f32[0,2,3,4]"},
        {"'op': 'reshape', 'in': 'x', 'shape': ['...', 12]", "f32[2,12]"},
        {"'op': 'reshape', 'in': 'x', 'shape': ['...', 'n / 2', 2]", "f32[2,3,2,2]"},
        {"'op': 'reshape', 'in': 'x', 'shape': ['...', -1, 6]", "f32[2,2,6]"},
        {"'op': 'reshape', 'in': 'x', 'shape': ['...', 1]", "f32[2,3,4,1]"},
        {"'op': 'reshape', 'in': 'u', 'shape': -1", "u64[1]"},
        {"'op': 'stack', 'in': ['x', 'x', 'u'], 'axis': -2", "f32[2,3,3,4]"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(infer_node(cases[i][0]), cases[i][1]);
}

static void nodes_that_do_not_fit_name_the_place_and_the_cause(void **state)
{
    static const char *const cases[][2] = {
        {"'op': 'map', 'expr': 'x + i'",
         "g.json: nodes[0] (map): shapes [2, 3, 4] and [5] do not broadcast"},
        {"'op': 'map', 'expr': '1', 'shape': [-2]", "a size cannot be negative"},
        {"'op': 'map', 'expr': '1', 'shape': ['1 << 40', '1 << 40']", "the limit is 2^48 elements"},
        {"'op': 'slice', 'in': 'x', 'axis': 3", "no axis 3 in a tensor of rank 3; use -3 to 2"},
        {"'op': 'slice', 'in': 'u'", "no axis -1 in a scalar"},
        {"'op': 'slice', 'in': 'x', 'step': 'n - 4'", "step cannot be 0"},
        {"'op': 'slice', 'in': 'x', 'stop': '1 // (n - 4)'", "nodes[0] (slice): stop"},
        {"'op': 'reshape', 'in': 'x', 'shape': [5, -1]",
         "cannot reshape [2, 3, 4], of 24 elements, to [5, -1]"},
        {"'op': 'reshape', 'in': 'x', 'shape': [-1, -1]", "one size may be -1"},
        {"'op': 'reshape', 'in': 'x', 'shape': [0, -1]", "cannot reshape"},
        {"'op': 'reshape', 'in': 'x', 'shape': ['...', 4,1,1,1,1,1,1,1,1,1,1]",
         "more than 12 axes"},
        {"'op': 'transpose', 'in': 'x', 'axes': [1, 0]", "list each of its axes once"},
        {"'op': 'transpose', 'in': 'x', 'axes': [2, 0, -1]", "axes names axis 2 twice"},
        {"'op': 'pad', 'in': 'x', 'before': -1", "crop with a slice"},
        {"'op': 'pad', 'in': 'x', 'after': 9223372036854775807", "does not fit 64 bits"},
        {"'op': 'pad', 'in': 'x', 'after': 1, 'value': 'u'", "unknown dimension \"u\""},
        {"'op': 'frames', 'in': 'x', 'length': 5", "length is 5, but axis 2 has only 4"},
        {"'op': 'frames', 'in': 'x', 'length': 2, 'hop': 0", "both must be 1 or more"},
        {"'op': 'fftshift', 'in': 'x', 'axis': 0, 'axes': [1]", "give axis or axes, not both"},
        {"'op': 'concat', 'in': ['x', 'i'], 'axis': 0", "input 1 has shape [5]"},
        {"'op': 'concat', 'in': ['i', 'u']", "no type holds both i64 and u64"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_contains(infer_node(cases[i][0]), cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unbound_inputs_take_their_declarations),
        cmocka_unit_test(tensors_and_options_override_dims),
        cmocka_unit_test(bindings_must_fit_the_declarations),
        cmocka_unit_test(weak_values_never_widen_a_tensor),
        cmocka_unit_test(bare_number_takes_a_declared_dtype),
        cmocka_unit_test(reference_widens_results_but_not_inputs_or_storage_casts),
        cmocka_unit_test(nodes_give_their_shapes),
        cmocka_unit_test(nodes_that_do_not_fit_name_the_place_and_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
