/* The grammar, the rules that give types, and what is refused. */
#include "plugin/base/types.h"
#include "tests/support/harness.h"

#include <complex.h>
#include <math.h>
#include <string.h>

/* A formula has a scalar of each type, named after it and equal to 3 or true; the bare numbers
 * `count`, 5000000000, `minus`, -1, and `tenth`; and the dimension n, 6. The result has 4 elements.
 */
static struct trial formula_trial(const char *formula)
{
    struct trial trial = {.inputs = {weak_integer("count", 5000000000), weak_integer("minus", -1),
                                     weak_real("tenth", 0.1)}};
    const char *declared = "'count': {}, 'minus': {}, 'tenth': {}";
    for (int dtype = GPUOPS_BOOL, next = 3; dtype < DTYPE_COUNT; dtype++) {
        const char *name = dtype_info(dtype)->name;
        if (!strstr(formula, name))
            continue;
        trial.inputs[next] = zero_array(name, dtype, SCALAR_SHAPE);
        array_set(&trial.inputs[next++], 0, dtype == GPUOPS_BOOL ? 1 : 3);
        declared = json("%s, '%s': {}", declared, name);
    }
    trial.graph = json("{'gpuops': 1, 'inputs': {%s}, 'dims': {'n': 6}, 'outputs': ['y'],"
                       " 'nodes': [{'op': 'map', 'expr': '%s', 'shape': [4], 'out': 'y'}]}",
                       declared, formula);
    return trial;
}

/* Checks the result's type and its last element. */
static void assert_gives(const char *formula, const char *dtype, double complex expected)
{
    const struct trial trial = formula_trial(formula);
    const struct array result = run_trial("cpu", &trial).outputs[0];
    const double complex found = array_get(&result, 3);
    if (result.dtype != dtype_named(dtype) || found != expected)
        fail_msg("%s is %s %.17g%+.17gj", formula, dtype_info(result.dtype)->name, creal(found),
                 cimag(found));
}

static void assert_rejects(const char *formula, const char *part)
{
    const struct trial trial = formula_trial(formula);
    assert_refused(&trial, part);
}

static void operators_bind_as_in_c_and_powers_as_in_python(void **state)
{
    (void)state;
    assert_gives("2 + 3 * 4 - 10 - 1", "i64", 3);
    assert_gives("100 // 7 % 4 * 2", "i64", 4);
    assert_gives("1 << 2 + 1", "i64", 8);
    assert_gives("1 | 6 ^ 3 & 5", "i64", 7);
    assert_gives("2 & 2 == 2", "i64", 0);
    assert_gives("1 < 2 == 3 > 2", "bool", 1);
    assert_gives("1 || 0 && 0", "bool", 1);
    assert_gives("0 ? 1 : 0 ? 2 : 3", "i64", 3);
    assert_gives("-2 ** 2", "i64", -4);
    assert_gives("2 ** 3 ** 2", "i64", 512);
    assert_gives("2 ** -1", "f64", 0.5);
    assert_gives("+-~(2 * !0)", "i64", 3);
}

static void numbers_have_their_usual_spellings(void **state)
{
    (void)state;
    assert_gives(".5 + 1. + 25e-2 + 1E+1", "f64", 11.75);
    assert_gives("0.1", "f64", 0.1);
    assert_gives("0xfF + 0x1e+1", "i64", 286);
    assert_gives("1 + 2j * 1.5e0j + .5j", "c128", -2 + 0.5 * I);
    assert_gives("pi", "f64", M_PI);
    assert_gives("-inf", "f64", -INFINITY);
    assert_gives("isnan(nan) && true && !false", "bool", 1);
}

static void integer_constants_are_exact(void **state)
{
    (void)state;
    assert_gives("9007199254740993 - 9007199254740992", "i64", 1);
    assert_gives("(u64 + 18446744073709551615) & 0xffffffffffffffff", "u64", 2);
    assert_gives("-9223372036854775808 + i64 + 9223372036854775807", "i64", 2);
    assert_gives("(1 << 63) >> 62", "i64", 2);
    assert_rejects("10 ** 20 * f32", "the result of ** does not fit in 64 bits");
    assert_rejects("18446744073709551616", "does not fit in 64 bits");
}

static void tensors_combine_in_a_type_that_holds_both(void **state)
{
    (void)state;
    assert_gives("i32 + u32", "i64", 6);
    assert_gives("i64 + u32", "i64", 6);
    assert_gives("u64 + u32", "u64", 6);
    assert_gives("i64 + f32", "f32", 6);
    assert_gives("f32 + f64", "f64", 6);
    assert_gives("f64 + c64", "c128", 6);
    assert_gives("bool + bool", "i32", 2);
    assert_gives("(bool & bool) ^ ~bool | max(bool, false)", "bool", 1);
    assert_gives("i64 / 2", "f32", 1.5);
    assert_gives("u64 / i32", "f32", 1);
    assert_gives("hypot(i32, 4)", "f32", 5);
    assert_gives("i32 ** -1 < 1", "bool", 1);
    assert_gives("abs(c64)", "f32", 3);
    assert_gives("complex(f64, 1)", "c128", 3 + I);
    assert_gives("i32 + 2147483647", "i32", -2147483646);
    assert_rejects("i32 + u64", "column 5 of the expression: + has no type that holds both i32 "
                                "and u64; cast one");
}

static void storage_types_widen_on_use_and_narrow_by_a_cast(void **state)
{
    (void)state;
    assert_gives("u8 * 100 - i16", "i32", 297);
    assert_gives("f16 + 4096", "f32", 4099);
    assert_gives("u8(u8 * 100)", "u8", 255);
    assert_gives("f16(f16 + 4096)", "f16", 4100);
    assert_gives("f16(f16 + 4096) + 1", "f32", 4101);
}

static void weak_values_never_widen_a_tensor(void **state)
{
    (void)state;
    assert_gives("f32 * tenth", "f32", 3 * 0.1F);
    assert_gives("f64 * tenth", "f64", 3 * 0.1);
    assert_gives("f32 * 1j", "c64", 3 * I);
    assert_gives("i32 * 0.5", "f32", 1.5);
    assert_gives("u32 + n + size(0) + index(-1)", "u32", 16);
    assert_gives("f32 + fftfreq(0)", "f32", 2);
    assert_gives("min(i32, count)", "i32", 3);
    assert_gives("u32 + minus", "u32", 2);
    assert_gives("f32 > 0 ? 0.1 : 2", "f32", 0.1F);
    assert_gives("f64 > 0 ? 0.1 : 2", "f64", 0.1);
    assert_gives("(f32 > 0 ? 0.1 : 2) * f64", "f64", 0.1 * 3);
    assert_gives("f32 > 0 ? 1 : -1", "i32", 1);
    assert_gives("f32 > 0 ? index(0) : -1", "i64", 3);
    assert_rejects("i32 + 3000000000", "3000000000 does not fit in i32");
    assert_rejects("u64 * -1", "-1 does not fit in u64");
}

static void weak_values_round_when_they_meet_a_tensor(void **state)
{
    (void)state;
    assert_gives("(tenth + 1e8 - 1e8) * (f32 - 2)", "f32", (float)(0.1 + 1e8 - 1e8));
    assert_gives("(index(0) + 1e8 - 1e8) * f32", "f32", 0);
    assert_gives("(index(0) + 1e8 - 1e8) * f64", "f64", 9);
    assert_gives("f32(index(0) + 1e8 - 1e8) * f32", "f32", 9);
    assert_gives("index(0) + 1e8 - 1e8", "f64", 3);
    assert_gives("index(0) * 1000000000 * 1000 // 7", "i64", 428571428571);
}

static void comparisons_with_weak_values_are_exact(void **state)
{
    (void)state;
    assert_gives("i32 < 3000000000 && u32 > -1 && u64 != -1 && -1 < u64", "bool", 1);
    assert_gives("i32 < count && u32 > minus && u64 > minus && u64 < count", "bool", 1);
    assert_gives("i32 + 16777214 > 16777216.5 && i32 + 16777214 < 16777217.5", "bool", 1);
    assert_gives("i32 <= 2.5 || i32 >= 3.5 || i32 == 3.5 || i32 < nan || i32 > inf", "bool", 0);
}

static void mistakes_are_refused_with_their_column(void **state)
{
    (void)state;
    assert_rejects("", "column 1 of the expression: expected a number, a name or '('");
    assert_rejects("f32 +", "column 6");
    assert_rejects("(f32", "expected an operator or ')', but it ends");
    assert_rejects("f32 f32", "expected an operator, not 'f32'");
    assert_rejects("f32 ? 1", "expected an operator or ':'");
    assert_rejects("f32 = 1", "to compare, write ==");
    assert_rejects("f32[0]", "use a slice or shift node");
    assert_rejects("f32; }", "';' has no meaning");
    assert_rejects("2 \xc3\x97 2", "expressions are plain ASCII");
    assert_rejects("2n", "'2n' is not a number");
    assert_rejects("1e", "is not a number");
    assert_rejects("1.2.3", "is not a number");
    assert_rejects("0x", "is not a number");
    assert_rejects("010", "no octal numbers");
    assert_rejects("1e999", "too large for f64");
    assert_rejects("sqr(f32)", "unknown function 'sqr'; did you mean 'sqrt'?");
    assert_rejects("min(1, 2, 3, 4)", "min takes 2 arguments, not 4");
    assert_rejects("f32 ^ 2",
                   "^ does not take f32; cast to an integer type (a power is written **)");
    assert_rejects("floor(c64)", "floor does not take c64");
    assert_rejects("f32(c64)", "would lose the imaginary part");
    assert_rejects("index(1)", "there is no axis 1 in the result");
    assert_rejects("size(i32)", "size takes the number of an axis");
}

static char *repeated(const char *part, size_t count)
{
    const size_t length = strlen(part);
    char *text = test_allocate(count * length + 1);
    for (size_t i = 0; i < count * length; i++)
        text[i] = part[i % length];
    return text;
}

static void long_expressions_work_up_to_the_limits(void **state)
{
    (void)state;
    assert_gives(json("%sf32%s", repeated("(", 200), repeated(")", 200)), "f32", 3);
    assert_rejects(json("%sf32%s", repeated("(", 201), repeated(")", 201)), "nested more than 200");
    assert_rejects(json("%s1", repeated("-", 60000)), "nested more than 200");
    assert_rejects(json("%s1", repeated("1**", 20000)), "nested more than 200");
    assert_gives(json("%s1", repeated("1+", 30000)), "i64", 30001);
    assert_rejects(json("%s1", repeated("1+", 40000)), "longer than 65536 characters");
    assert_gives(json("c128 + index(0)%s", repeated("+1", 4000)), "c128", 4006);
    assert_rejects(json("f32%s", repeated("+1", 5000)), "more than 4096 terms");
}

static void the_users_names_stay_out_of_the_source_and_repeats_are_shared(void **state)
{
    (void)state;
    const struct trial trial = {
        "{'gpuops': 1, 'inputs': {'__syncwarp2': {}}, 'outputs': ['y'], 'nodes': [{'op': 'map',"
        " 'expr': 'erf(__syncwarp2 / 4) ** 3 + erf(0.25 * __syncwarp2)', 'out': 'y'}]}",
        {zero_array("__syncwarp2", GPUOPS_F32, SHAPE(8))}};
    const char *source = explain_trial(&trial, GPUOPS_EXPLAIN_SOURCE);
    const char *call = strstr(source, "f32_erf(");
    assert_non_null(call);
    assert_null(strstr(call + 1, "f32_erf("));
    assert_null(strstr(source, "f32_power("));
    assert_null(strstr(source, "f32_divide("));
    assert_null(strstr(source, "__syncwarp2"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_bind_as_in_c_and_powers_as_in_python),
        cmocka_unit_test(numbers_have_their_usual_spellings),
        cmocka_unit_test(integer_constants_are_exact),
        cmocka_unit_test(tensors_combine_in_a_type_that_holds_both),
        cmocka_unit_test(storage_types_widen_on_use_and_narrow_by_a_cast),
        cmocka_unit_test(weak_values_never_widen_a_tensor),
        cmocka_unit_test(weak_values_round_when_they_meet_a_tensor),
        cmocka_unit_test(comparisons_with_weak_values_are_exact),
        cmocka_unit_test(mistakes_are_refused_with_their_column),
        cmocka_unit_test(long_expressions_work_up_to_the_limits),
        cmocka_unit_test(the_users_names_stay_out_of_the_source_and_repeats_are_shared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
