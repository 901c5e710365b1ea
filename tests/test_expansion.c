/* The typed graph: casts, sharing, expansion and lowering, shown with an op that follows a script.
 */
#include "plugin/builtin.h"
#include "schedule/graph/graph.h"
#include "schedule/graph/typed.h"
#include "tests/support/harness.h"

#include <string.h>

static const char probe_manifest[] =
    "{'manifest': 1, 'name': 'probe', 'version': 1, 'abi': '1.0', 'kind': 'row', 'summary': '',"
    " 'inputs': [{'name': 'x', 'dtypes': ['f32', 'f64']}, {'name': 'extra', 'optional': true}],"
    " 'outputs': [{'name': 'y'}, {'name': 'info', 'optional': true}],"
    " 'parameters': [{'name': 'infer', 'type': 'text'}, {'name': 'lower', 'type': 'text'},"
    "  {'name': 'fault', 'type': 'text', 'default': ''}, {'name': 'by', 'type': 'integer'}]}";

/* Nodes separated by semicolons, with ` for quotes. */
static void follow_script(gpuops_node *node, const char *script)
{
    char *text = json("%s", script);
    for (char *quote = text; (quote = strchr(quote, '`'));)
        *quote = '\'';
    char *rest = NULL;
    for (const char *step = strtok_r(text, ";", &rest); step; step = strtok_r(NULL, ";", &rest))
        node->services->expand(node, "%s", step); /* The library must notice a dropped failure. */
}

static gpuops_status commit_fault(gpuops_node *node, const char *fault)
{
    const gpuops_view_source source = {.offset = {1}, .step = {{1}, {0, 1}}};
    if (!strcmp(fault, "view"))
        return node->services->define_view(
            node, &(gpuops_view){sizeof(gpuops_view), false, -1, 1, &source});
    if (!strcmp(fault, "rows"))
        node->inputs[0].row_rank = 0;
    if (!strcmp(fault, "shape"))
        node->inputs[0].shape.extents[1]++;
    if (!strcmp(fault, "type"))
        node->outputs[1].dtype = GPUOPS_NO_DTYPE;
    return strcmp(fault, "silent") ? GPUOPS_OK : GPUOPS_INVALID;
}

/* Without a script, it is a row op along the last of two axes. */
static gpuops_status infer_probe(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    if (services->text(node, "infer")) {
        follow_script(node, services->text(node, "infer"));
        return GPUOPS_OK;
    }
    gpuops_port port = {.shape = node->inputs[0].shape, .row_axis = 1, .row_rank = 1};
    GPUOPS_TRY(services->broadcast(node, &port.shape, &node->inputs[1].shape));
    GPUOPS_TRY(services->common_dtype(node, 0, 2, GPUOPS_KIND_REAL, &port.dtype));
    node->inputs[0] = node->inputs[1] = node->outputs[0] = node->outputs[1] = port;
    return commit_fault(node, services->text(node, "fault"));
}

static gpuops_status lower_probe(gpuops_node *node, const gpuops_target *target)
{
    if (node->services->text(node, "lower"))
        follow_script(node, node->services->text(node, "lower"));
    return GPUOPS_OK;
}

static void execute_probe(const gpuops_node *node, gpuops_rows *rows)
{
    fail_msg("these graphs are only typed");
}

static bool tile_probe(const gpuops_node *node, gpuops_stage *stage)
{
    return false;
}

static const gpuops_op probe_op = {sizeof probe_op,
                                   "probe",
                                   1,
                                   2,
                                   2,
                                   .infer = infer_probe,
                                   .execute = execute_probe,
                                   .lower = lower_probe,
                                   .tile = tile_probe};

static struct registry *registry;
static struct arena arena;
static struct error error;

static int add_probe(void **state)
{
    static gpuops_module module;
    const size_t count = builtin_module.op_count;
    const gpuops_op **ops = test_allocate((count + 1) * sizeof *ops);
    gpuops_source *manifests = test_allocate((count + 1) * sizeof *manifests);
    for (size_t i = 0; i < count; i++) {
        ops[i] = builtin_module.ops[i];
        manifests[i] = builtin_manifests[i];
    }
    ops[count] = &probe_op;
    manifests[count] = (gpuops_source){"probe.json", json("%s", probe_manifest)};
    module = builtin_module;
    module.ops = ops;
    module.op_count++;
    return registry_create(&module, manifests, NULL, &registry, &error);
}

static int release_all(void **state)
{
    arena_release(&arena);
    registry_release(registry);
    return 0;
}

/* NULL if it is refused. */
static struct typed_graph *try_typing(const char *nodes, const char *outputs)
{
    const char *text = json(
        "{'gpuops': 1, 'inputs': {'a': {'shape': [2, 4]}, 'k': {'dtype': 'i16', 'shape': [4]}},"
        "'nodes': [%s], 'outputs': [%s]}",
        nodes, outputs);
    const struct graph *graph = NULL;
    struct typed_graph *typed = NULL;
    if (graph_read(&arena, registry, text, strlen(text), "g.json", &graph, &error) != GPUOPS_OK)
        fail_msg("%s: %s", error.place, error.cause);
    const gpuops_plan_options options = {.tuning = "rows=4,lanes=-32"};
    return graph_infer(&arena, graph, &options, (gpuops_memory){0}, &typed, &error) ? NULL : typed;
}

static struct typed_graph *typing(const char *nodes, const char *outputs)
{
    struct typed_graph *graph = try_typing(nodes, outputs);
    if (!graph)
        fail_msg("%s: %s", error.place, error.cause);
    return graph;
}

static struct typed_graph *lowering(struct typed_graph *graph)
{
    return graph && !graph_lower(graph, &(gpuops_target){0}, &error) ? graph : NULL;
}

/* "cast(k) probe(a,k.f32)", having checked the order and the numbering. */
static const char *listing(const struct typed_graph *graph)
{
    if (!graph)
        return error.cause;
    const char *text = "";
    for (int i = 0; i < graph->nodes.count; i++) {
        const struct node *node = graph->nodes.items[i];
        assert_int_equal(node->id, i);
        text = json("%s%s%s(", text, i ? " " : "", node->op->name);
        for (int port = 0; port < node->seen.input_count; port++) {
            const struct value *value = node->inputs[port];
            if (!value)
                continue;
            assert_ptr_equal(graph->values.items[value->id], value);
            assert_true(!value->producer || value->producer->id < i);
            assert_int_equal(value->dtype, node->seen.inputs[port].dtype);
            text = json("%s%s%s", text, port ? "," : "", value->name);
        }
        text = json("%s)", text);
    }
    return text;
}

static void inputs_are_cast_once_to_the_types_of_ports(void **state)
{
    assert_string_equal(
        listing(typing("{'op': 'probe', 'in': {'x': 'a', 'extra': 'k'}, 'out': 'b'},"
                       "{'op': 'probe', 'in': {'x': 'b', 'extra': 'k'}, 'out': 'c'}",
                       "'c'")),
        "cast(k) probe(a,k.f32) probe(b,k.f32)");
    assert_contains(listing(try_typing("{'op': 'probe', 'in': 'k', 'out': 'b'}", "'b'")),
                    "\"k\" is i16, but port x takes f32, f64");
    assert_string_equal(
        listing(typing("{'op': 'map', 'expr': 'index(1)', 'like': 'a', 'out': 'weak'},"
                       "{'op': 'probe', 'in': {'x': 'weak', 'extra': 'a'}, 'out': 'b'}",
                       "'b'")),
        "map() cast(weak) probe(weak.f32,a)");
}

static void repeats_are_shared_and_dead_nodes_dropped(void **state)
{
    static const char nodes[] =
        "{'op': 'map', 'expr': 'a * 2', 'out': 'b'},"
        "{'op': 'map', 'expr': '(a*2)', 'out': 'c'},"
        "{'op': 'probe', 'in': 'b', 'by': 3, 'out': 'd'},"
        "{'op': 'probe', 'in': 'c', 'by': '1 + 2', 'out': 'e'},"
        "{'op': 'probe', 'in': 'c', 'by': 4, 'out': 'f'},"
        "{'op': 'probe', 'in': 'c', 'by': 3, 'out': {'y': 'g', 'info': 'unread'}},"
        "{'op': 'map', 'expr': '1', 'like': 'f', 'out': 'ones'}";
    assert_string_equal(listing(typing(nodes, "'d', 'e', 'ones'")), "map(a) probe(b) map()");
    assert_string_equal(listing(typing(nodes, "'d', 'f'")), "map(a) probe(b) probe(b)");
    const struct typed_graph *graph = typing(nodes, "'d', 'g'");
    assert_null(graph->nodes.items[1]->outputs[1]);
    assert_true(graph->nodes.items[2]->seen.outputs[1].bound);
}

static void nodes_that_change_nothing_vanish(void **state)
{
    static const char *const nodes[] = {
        "'op': 'map', 'expr': 'a', 'dtype': 'f32'",
        "'op': 'reshape', 'in': 'a', 'shape': [2, -1]",
        "'op': 'slice', 'in': 'a', 'stop': 9",
        "'op': 'transpose', 'in': 'a', 'axes': [0, 1]",
        "'op': 'pad', 'in': 'a', 'value': 1",
        "'op': 'shift', 'in': 'a', 'by': -8, 'edge': 'wrap'",
        "'op': 'concat', 'in': ['a']",
        "'op': 'shift', 'in': 'a', 'by': 0, 'edge': 'clamp'",
    };
    for (int i = 0; i < COUNT_OF(nodes); i++)
        assert_string_equal(listing(typing(json("{%s, 'out': 'b'}", nodes[i]), "'b'")), "");
}

static void views_are_minimal(void **state)
{
    const struct typed_graph *graph =
        typing("{'op': 'shift', 'in': 'a', 'by': 9, 'edge': 'wrap', 'out': 'b'},"
               "{'op': 'slice', 'in': 'a', 'stop': 0, 'out': 'none'},"
               "{'op': 'concat', 'in': ['b', 'none', 'b'], 'out': 'c'},"
               "{'op': 'shift', 'in': 'a', 'by': 4, 'out': 'zeros'}",
               "'c', 'zeros'");
    assert_string_equal(listing(graph), "shift(a) concat(b) shift()");
    const gpuops_view *wrap = &graph->nodes.items[0]->view;
    assert_int_equal(wrap->split_axis, -1);
    assert_int_equal(wrap->sources->offset[1], 3);
    assert_int_equal(wrap->sources->edge[0], GPUOPS_EDGE_NONE);
    assert_int_equal(graph->nodes.items[1]->view.source_count, 2);
    assert_int_equal(graph->nodes.items[2]->kind, NODE_ELEMENT);
}

static void expansion_inherits_and_keeps_the_place_of_its_node(void **state)
{
    const struct typed_graph *graph = typing(
        "{'op': 'map', 'expr': 'b + 1', 'out': 'c'},"
        "{'op': 'probe', 'name': 'mine', 'in': 'a', 'by': 1, 'out': 'b', 'infer': '"
        "{`op`: `shift`, `inherit`: true, `in`: `x`, `out`: `t`};"
        "{`op`: `map`, `expr`: `t * t`, `out`: `t`};"
        "{`op`: `probe`, `in`: {`x`: `t`, `extra`: `extra`}, `out`: {`y`: `y`, `info`: `info`}}'}",
        "'c'");
    assert_string_equal(listing(graph), "shift(a) map(b.t) probe(b.t) map(b)");
    assert_int_equal(graph->nodes.items[0]->view.sources->offset[1], -1);
    const struct node *last = graph->nodes.items[2];
    assert_int_equal(last->origin, 1);
    assert_string_equal(last->label, "mine");
    assert_string_equal(last->place, "g.json: nodes[1] (probe) \"mine\"");
    assert_null(last->outputs[1]);
    assert_int_equal(graph_tuning(graph, "lanes", 7), -32);
    assert_int_equal(graph_tuning(graph, "lane", 7), 7);
}

static void lowering_replaces_values_for_all_readers_and_shares_again(void **state)
{
    struct typed_graph *graph = typing("{'op': 'map', 'expr': 'a * a', 'out': 'b'}, {'op': "
                                       "'shift', 'in': 'b', 'by': 1, 'out': 'c'},"
                                       "{'op': 'probe', 'in': 'a', 'out': 'd', 'lower': '{`op`: "
                                       "`map`, `expr`: `x * x`, `out`: `y`}'},"
                                       "{'op': 'shift', 'in': 'd', 'by': 1, 'out': 'e'}",
                                       "'c', 'd', 'e'");
    assert_string_equal(listing(graph), "map(a) shift(b) probe(a) shift(d)");
    assert_string_equal(listing(lowering(graph)), "map(a) shift(b)");
    assert_string_equal(graph->outputs.items[1].value->name, "b");
    assert_ptr_equal(graph->outputs.items[2].value, graph->outputs.items[0].value);
}

static void lowering_sees_inputs_as_the_ports_describe_them(void **state)
{
    assert_string_equal(listing(lowering(typing(
                            "{'op': 'probe', 'in': {'x': 'a', 'extra': 'k'}, 'out': 'b', 'lower': '"
                            "{`op`: `probe`, `in`: `extra`, `out`: `y`}'}",
                            "'b'"))),
                        "cast(k) view(k.f32) probe(k.f32.view)");
}

static void faulty_ops_are_refused(void **state)
{
    static const char *const cases[][2] = {
        {"'infer': '{`op`: `probe`, `inherit`: true, `in`: `x`, `out`: `y`}'",
         "probe expands without end"},
        {"'lower': '{`op`: `probe`, `inherit`: true, `in`: `x`, `out`: `y`}'",
         "probe expands without end"},
        {"'infer': '{`op`: `slice`, `in`: `x`, `out`: `t`}'", "never writes port y"},
        {"'infer': '{`op`: `slice`, `in`: `t`, `out`: `y`}'", "reads \"t\" before writing it"},
        {"'infer': '{`op`: `slyce`};{`op`: `slice`, `in`: `x`, `out`: `y`}'",
         "unknown op \"slyce\""},
        {"'infer': '{`op`: `shift`, `inherit`: true, `in`: `x`, `out`: `y`}'",
         "gives shift no \"by\""},
        {"'lower': '{`op`: `transpose`, `in`: `x`, `out`: `y`}'",
         "lowers port y to f32 [4, 2], but inferred f32 [2, 4]"},
        {"'fault': 'view'", "a view that reads outside its input"},
        {"'fault': 'rows'", "gave port x 8 rows, but port y 2"},
        {"'fault': 'shape'", "does not broadcast to the [2, 5] of port x"},
        {"'fault': 'type'", "gave info no type"},
        {"'fault': 'silent'", "without saying why"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        assert_contains(
            listing(lowering(try_typing(
                json("{'op': 'probe', 'in': 'a', 'out': 'b', %s}", cases[i][0]), "'b'"))),
            cases[i][1]);
        assert_contains(error.place, "g.json: nodes[0] (probe)");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inputs_are_cast_once_to_the_types_of_ports),
        cmocka_unit_test(repeats_are_shared_and_dead_nodes_dropped),
        cmocka_unit_test(nodes_that_change_nothing_vanish),
        cmocka_unit_test(views_are_minimal),
        cmocka_unit_test(expansion_inherits_and_keeps_the_place_of_its_node),
        cmocka_unit_test(lowering_replaces_values_for_all_readers_and_shares_again),
        cmocka_unit_test(lowering_sees_inputs_as_the_ports_describe_them),
        cmocka_unit_test(faulty_ops_are_refused),
    };
    return cmocka_run_group_tests(tests, add_probe, release_all);
}
