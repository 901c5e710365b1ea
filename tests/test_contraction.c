/* "fp_contract" and "fast_math", by results that round differently and by the PTX. */
#include "tests/support/harness.h"

#include <complex.h>
#include <string.h>

/* NEAR_ONE squared is ROUNDED_SQUARE + LOST, and an f32 product loses the last term. */
#define NEAR_ONE (1 + 0x1p-12)
#define ROUNDED_SQUARE (1 + 0x1p-11)
#define LOST 0x1p-24

static struct array scalar(const char *name, double value)
{
    return literal_array(name, GPUOPS_F32, SHAPE(1), VALUES(value));
}

static struct trial trial_of(const char *options, const char *nodes, const char *outputs)
{
    return (struct trial){
        json("{'gpuops': 1, %s 'inputs': {'a': {}, 'b': {}, 'c': {}}, 'nodes': [%s],"
             " 'outputs': [%s]}",
             options, nodes, outputs),
        {scalar("a", NEAR_ONE), scalar("b", NEAR_ONE), scalar("c", -ROUNDED_SQUARE)}};
}

static const char one_node[] = "{'op': 'map', 'expr': 'a * b + c', 'out': 'y'}";
static const char two_nodes[] = "{'op': 'map', 'expr': 'a * b', 'out': 'product'},"
                                "{'op': 'map', 'expr': 'product + c', 'out': 'y'}";

static void assert_loses(const char *device, const char *options, double within, double across)
{
    const struct trial trial = trial_of(
        options,
        "{'op': 'map', 'expr': 'a * b + c', 'out': 'sum'},"
        "{'op': 'map', 'expr': 'a * b - -c', 'out': 'difference'},"
        "{'op': 'map', 'expr': '-(-c - a * b)', 'out': 'reversed'},"
        "{'op': 'map', 'expr': 'real(complex(a, c) * complex(b, -1))', 'out': 'product_part'},"
        "{'op': 'map', 'expr': 'real(complex(a, c) * b + c)', 'out': 'scaled_part'},"
        "{'op': 'map', 'expr': 'a * a', 'out': 'square'},"
        "{'op': 'map', 'expr': 'square + c', 'out': 'across'}",
        "'across', 'sum', 'difference', 'reversed', 'product_part', 'scaled_part'");
    const struct outcome outcome = run_trial(device, &trial);
    assert_true(array_get(&outcome.outputs[0], 0) == across);
    for (int i = 1; i < outcome.output_count; i++)
        assert_true(array_get(&outcome.outputs[i], 0) == within);
}

static void fast_contracts_across_nodes_and_is_the_default(void **state)
{
    (void)state;
    assert_loses(test_device(), "", LOST, LOST);
    assert_loses(test_device(), "'fp_contract': 'fast',", LOST, LOST);
}

static void fast_contracts_differences_and_complex_products_across_nodes(void **state)
{
    (void)state;
    const struct trial trial =
        trial_of("",
                 "{'op': 'map', 'expr': 'a * b', 'out': 'p'},"
                 "{'op': 'map', 'expr': '-(-c - p)', 'out': 'reversed'},"
                 "{'op': 'map', 'expr': 'complex(b, 0) * complex(b, 0)', 'out': 'q'},"
                 "{'op': 'map', 'expr': 'real(q - complex(-c, 0))', 'out': 'part'}",
                 "'reversed', 'part'");
    const struct outcome outcome = run_trial(test_device(), &trial);
    assert_true(array_get(&outcome.outputs[0], 0) == LOST);
    /* A compiler may fuse the complex one in another order. */
    assert_true(cabs(array_get(&outcome.outputs[1], 0)) <= LOST);
}

static void on_contracts_only_inside_a_node(void **state)
{
    (void)state;
    assert_loses(test_device(), "'fp_contract': 'on',", LOST, 0);
}

static void off_and_the_cpu_never_contract(void **state)
{
    (void)state;
    assert_loses(test_device(), "'fp_contract': 'off',", 0, 0);
    assert_loses("cpu", "", 0, 0);
}

static const char *ptx_of(const char *options, const char *nodes)
{
    const struct trial trial = trial_of(options, nodes, "'y'");
    return explain_trial(&trial, GPUOPS_EXPLAIN_PTX);
}

static void assert_one_fused_instruction(const char *ptx)
{
    assert_contains(ptx, "fma.rn.f32");
    assert_null(strstr(ptx, "mul.f32"));
    assert_null(strstr(ptx, "mul.rn.f32"));
}

/* Without .rn the assembler would fuse the two. */
static void assert_two_rounded_instructions(const char *ptx)
{
    assert_contains(ptx, "mul.rn.f32");
    assert_contains(ptx, "add.rn.f32");
    assert_null(strstr(ptx, "fma."));
}

static void ptx_rounds_each_step_that_must_not_be_fused(void **state)
{
    (void)state;
    assert_one_fused_instruction(ptx_of("", two_nodes));
    assert_one_fused_instruction(ptx_of("'fp_contract': 'on',", one_node));
    assert_two_rounded_instructions(ptx_of("'fp_contract': 'on',", two_nodes));
    assert_two_rounded_instructions(ptx_of("'fp_contract': 'off',", one_node));
}

static const char hard_functions[] =
    "{'op': 'map', 'expr': 'a / b + sqrt(-c) + sin(a)', 'out': 'y'}";

static void ptx_is_ieee_unless_fast_math_is_asked_for(void **state)
{
    (void)state;
    const char *exact = ptx_of("", hard_functions);
    assert_contains(exact, "div.rn.f32");
    assert_contains(exact, "sqrt.rn.f32");
    assert_null(strstr(exact, ".ftz"));
    assert_null(strstr(exact, ".approx"));
    const char *fast = ptx_of("'fast_math': true,", hard_functions);
    assert_contains(fast, "div.approx.ftz.f32");
    assert_contains(fast, "sqrt.approx.ftz.f32");
    assert_contains(fast, "sin.approx.ftz.f32");
}

static void fast_math_stays_close(void **state)
{
    (void)state;
    const struct trial trial = trial_of("'fast_math': true,", hard_functions, "'y'");
    assert_matches_reference(&trial, 64);
}

static void denormals_division_and_square_root_are_ieee(void **state)
{
    (void)state;
    struct trial trial =
        trial_of("", "{'op': 'map', 'expr': 'complex(a / b, sqrt(c))', 'out': 'y'}", "'y'");
    trial.inputs[0] = random_array("a", GPUOPS_F32, SHAPE(4096), 0, 1e-37);
    trial.inputs[1] = random_array("b", GPUOPS_F32, SHAPE(4096), 1, 100);
    trial.inputs[2] = random_array("c", GPUOPS_F32, SHAPE(4096), 0, 1e-37);
    const struct outcome host = run_trial("cpu", &trial);
    const struct outcome device = run_trial(test_device(), &trial);
    assert_same_bits(&device.outputs[0], &host.outputs[0]);
}

static void an_f32_map_has_no_f64_instruction(void **state)
{
    (void)state;
    const char *ptx = ptx_of(
        "", "{'op': 'map', 'shape': [1000], 'out': 'y', 'expr': 'a * sin(2*pi*index(-1)/size(-1))"
            " + exp(-0.1j * fftfreq(0) ** 2) * b + (index(0) / 3 < 7.5 ? tan(c) : c ** 1.7)"
            " + (c > 0 ? 0.1 : 0.2) + (a > 0 && cos(index(0)) > 0) + log1p(a + 1j) + a % 0.3'}");
    assert_contains(ptx, ".f32");
    assert_null(strstr(ptx, ".f64"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fast_contracts_across_nodes_and_is_the_default),
        cmocka_unit_test(fast_contracts_differences_and_complex_products_across_nodes),
        cmocka_unit_test(on_contracts_only_inside_a_node),
        cmocka_unit_test(off_and_the_cpu_never_contract),
        cmocka_unit_test(ptx_rounds_each_step_that_must_not_be_fused),
        cmocka_unit_test(ptx_is_ieee_unless_fast_math_is_asked_for),
        cmocka_unit_test(fast_math_stays_close),
        cmocka_unit_test(denormals_division_and_square_root_are_ieee),
        cmocka_unit_test(an_f32_map_has_no_f64_instruction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
