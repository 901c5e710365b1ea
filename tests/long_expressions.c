/* Random expressions, from fixed seeds. */
#include "plugin/base/types.h"
#include "tests/support/harness.h"

#include <stdlib.h>
#include <string.h>

struct grammar {
    const char *const *leaves, *const *unary, *const *binary;
    int leaf_count, unary_count, binary_count;
};

#define GRAMMAR(leaves, unary, binary)                                             \
    {                                                                              \
        leaves, unary, binary, COUNT_OF(leaves), COUNT_OF(unary), COUNT_OF(binary) \
    }

static const char *random_formula(const struct grammar *grammar, int depth, unsigned *seed)
{
    const int kind = depth ? rand_r(seed) % 10 : 0;
    if (!kind)
        return grammar->leaves[rand_r(seed) % grammar->leaf_count];
    const char *a = random_formula(grammar, depth - 1, seed);
    if (kind < 4)
        return json("%s(%s)", grammar->unary[rand_r(seed) % grammar->unary_count], a);
    const char *b = random_formula(grammar, depth - 1, seed);
    if (kind == 4)
        return json("(%s ? %s : %s)", random_formula(grammar, depth - 1, seed), a, b);
    const char *binary = grammar->binary[rand_r(seed) % grammar->binary_count];
    return *binary >= 'a' && *binary <= 'z' ? json("%s(%s, %s)", binary, a, b)
                                            : json("((%s) %s (%s))", a, binary, b);
}

static const char *const integer_leaves[] = {"@",
                                             "@",
                                             "@",
                                             "(@ - 50)",
                                             "(@ * 21474836)",
                                             "(@ + 2147483547)",
                                             "(@ % 7 - 3)",
                                             "(-2147483648 + @)"};
static const char *const integer_unary[] = {"-", "~", "abs", "abs2", "sign", "3 * ", "31 & "};
static const char *const integer_binary[] = {"+", "-",  "*",  "//",  "%",   "&", "|",
                                             "^", "<<", ">>", "min", "max", "**"};

static const char *replacing_at(const char *formula, const char *with)
{
    for (const char *at; (at = strchr(formula, '@'));)
        formula = json("%.*s%s%s", (int)(at - formula), formula, with, at + 1);
    return formula;
}

/* Arithmetic on an index is done in 32 bits wherever its bounds allow; on a tensor it never is. */
static void an_index_computes_as_an_i64_tensor_does(void **state)
{
    (void)state;
    const struct grammar grammar = GRAMMAR(integer_leaves, integer_unary, integer_binary);
    struct array ramp = zero_array("x", GPUOPS_I64, SHAPE(100));
    for (int i = 0; i < 100; i++)
        array_set(&ramp, i, i);
    for (unsigned round = 0; round < 3000; round++) {
        unsigned seed = round;
        const char *formula = random_formula(&grammar, 1 + (int)round % 4, &seed);
        const struct trial trial = {
            json("{'gpuops': 1, 'inputs': {'x': {}}, 'outputs': ['a', 'b'], 'nodes': ["
                 "{'op': 'map', 'expr': '%s', 'out': 'a'},"
                 "{'op': 'map', 'expr': '%s', 'like': 'x', 'out': 'b'}]}",
                 replacing_at(formula, "x"), replacing_at(formula, "index(0)")),
            {ramp}};
        const struct outcome outcome = run_trial(round % 101 ? "cpu" : test_device(), &trial);
        assert_same_bits(&outcome.outputs[1], &outcome.outputs[0]);
    }
}

static const char *const any_leaves[] = {"bool",
                                         "i32",
                                         "i64",
                                         "u32",
                                         "u64",
                                         "f32",
                                         "f64",
                                         "c64",
                                         "c128",
                                         "u8",
                                         "f16",
                                         "bf16",
                                         "whole",
                                         "part",
                                         "index(0)",
                                         "fftfreq(0)",
                                         "0",
                                         "1",
                                         "2",
                                         "-1",
                                         "0.5",
                                         "2j",
                                         "true",
                                         "nan",
                                         "1e-320",
                                         "4294967295",
                                         "-9223372036854775808",
                                         "18446744073709551615"};
static const char *const any_unary[] = {
    "-",     "~",     "!",    "abs",  "abs2", "sqrt",  "exp",  "expm1", "log",   "log2",
    "log10", "log1p", "sin",  "cos",  "tan",  "tanh",  "erf",  "sign",  "floor", "ceil",
    "round", "isnan", "real", "imag", "conj", "angle", "bool", "i8",    "u16",   "i32",
    "u32",   "i64",   "u64",  "f16",  "bf16", "f32",   "f64",  "c64",   "c128"};
static const char *const any_binary[] = {
    "+",  "-", "*",  "/",  "//", "%",  "**", "&",   "|",   "^",     "<<",    ">>",     "<",
    "<=", ">", ">=", "==", "!=", "&&", "||", "min", "max", "atan2", "hypot", "complex"};

static struct trial trial_of_every_type(const char *nodes, const char *outputs)
{
    struct trial trial = {.inputs = {weak_integer("whole", -3), weak_real("part", 0.3)}};
    const char *inputs = "'whole': {}, 'part': {}";
    for (int dtype = GPUOPS_BOOL, next = 2; dtype < DTYPE_COUNT; dtype++) {
        const char *name = dtype_info(dtype)->name;
        if (!strstr(nodes, name))
            continue;
        trial.inputs[next++] = random_array(name, dtype, SHAPE(5), 0, 4);
        inputs = json("%s, '%s': {}", inputs, name);
    }
    trial.graph = json("{'gpuops': 1, 'inputs': {%s}, 'nodes': [%s], 'outputs': [%s]}", inputs,
                       nodes, outputs);
    return trial;
}

/* Values are not compared: such formulas are often ill-conditioned. */
static void any_mix_of_types_is_refused_or_runs_on_both_devices(void **state)
{
    (void)state;
    const struct grammar grammar = GRAMMAR(any_leaves, any_unary, any_binary);
    const char *nodes = "";
    const char *outputs = "";
    int accepted = 0;
    for (unsigned round = 0; round < 6000; round++) {
        unsigned seed = round;
        const char *formula = random_formula(&grammar, 1 + (int)round % 3, &seed);
        const char *node =
            json("{'op': 'map', 'expr': '%s', 'shape': [5], 'out': 'y%d'}", formula, accepted);
        struct trial trial = trial_of_every_type(node, json("'y%d'", accepted));
        const struct outcome outcome = try_trial("cpu", &trial);
        if (outcome.status != GPUOPS_OK)
            assert_contains(outcome.message, "of the expression");
        if (outcome.status != GPUOPS_OK || round % 8)
            continue;
        nodes = json("%s%s%s", node, accepted ? ", " : "", accepted ? nodes : "");
        outputs = json("'y%d'%s%s", accepted, accepted ? ", " : "", accepted ? outputs : "");
        accepted = (accepted + 1) % MAX_TRIAL_ARRAYS;
        trial = trial_of_every_type(nodes, outputs);
        if (!accepted)
            assert_int_equal(run_trial(test_device(), &trial).output_count, MAX_TRIAL_ARRAYS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_index_computes_as_an_i64_tensor_does),
        cmocka_unit_test(any_mix_of_types_is_refused_or_runs_on_both_devices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
