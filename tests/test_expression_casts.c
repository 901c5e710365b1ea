#include "plugin/base/types.h"
#include "tests/support/harness.h"

#include <complex.h>
#include <math.h>

static const double edges[] = {0,      -0.0,   0.75,    -0.75,  1.5,     -2.5,    127.9,    -129,
                               255.5,  256,    2049,    2051,   32768,   -32769,  65519,    65520,
                               65536,  0x1p31, -0x1p31, 0x1p32, 0x1p63,  -0x1p63, 0x1p64,   1e300,
                               -1e300, 6e-5,   0x1p-24, 3e-8,   0x1p-25, 1e-40,   INFINITY, NAN};

static struct array cast_on(const char *device, struct array values, const char *dtype)
{
    const struct trial trial = {
        json("{'gpuops': 1, 'inputs': {'x': {}}, 'outputs': ['y'],"
             " 'nodes': [{'op': 'map', 'expr': 'x', 'dtype': '%s', 'out': 'y'}]}",
             dtype),
        {values}};
    return run_trial(device, &trial).outputs[0];
}

static void assert_cast(gpuops_dtype from, double value, const char *to, double expected)
{
    const struct array found =
        cast_on("cpu", literal_array("x", from, SHAPE(1), VALUES(value)), to);
    if (array_get(&found, 0) != expected)
        fail_msg("%s(%s %.17g) is %.17g", to, dtype_info(from)->name, value,
                 creal(array_get(&found, 0)));
}

static void casts_to_integers_truncate_and_saturate(void **state)
{
    (void)state;
    for (gpuops_dtype real = GPUOPS_F32; real <= GPUOPS_F64; real++) {
        assert_cast(real, -2.75, "i32", -2);
        assert_cast(real, 0x1p31, "i32", INT32_MAX);
        assert_cast(real, -INFINITY, "i64", -0x1p63);
        assert_cast(real, -0.5, "u32", 0);
        assert_cast(real, 0x1p63, "u64", 0x1p63);
        assert_cast(real, NAN, "i64", 0);
        assert_cast(real, NAN, "i8", 0);
        assert_cast(real, 255.9, "u8", 255);
        assert_cast(real, -1e9, "i16", INT16_MIN);
        assert_cast(real, 0.25, "bool", 1);
    }
    assert_cast(GPUOPS_I32, -1, "u64", 0);
    assert_cast(GPUOPS_I64, 0x1p40, "i32", INT32_MAX);
    assert_cast(GPUOPS_U64, 0x1p63, "u16", UINT16_MAX);
    assert_cast(GPUOPS_U32, 0x1p31, "i32", INT32_MAX);
    assert_cast(GPUOPS_I8, -5, "u8", 0);
    assert_cast(GPUOPS_I32, 256, "bool", 1);
}

static void casts_to_16_bit_floats_round_once_to_even(void **state)
{
    (void)state;
    assert_cast(GPUOPS_F32, 2049, "f16", 2048);
    assert_cast(GPUOPS_F32, 2051, "f16", 2052);
    assert_cast(GPUOPS_F32, 65519, "f16", 65504);
    assert_cast(GPUOPS_F32, -65520, "f16", -INFINITY);
    assert_cast(GPUOPS_F32, 0x1p-25, "f16", 0);
    assert_cast(GPUOPS_F32, 0x3p-25, "f16", 0x1p-23);
    assert_cast(GPUOPS_F64, 2049 + 1e-9, "f16", 2050);
    assert_cast(GPUOPS_F64, 1e300, "f16", INFINITY);
    assert_cast(GPUOPS_F32, 257, "bf16", 256);
    assert_cast(GPUOPS_F32, 259, "bf16", 260);
    assert_cast(GPUOPS_F64, 257 + 1e-9, "bf16", 258);
}

static void every_16_bit_float_survives_widening(void **state)
{
    (void)state;
    for (gpuops_dtype dtype = GPUOPS_F16; dtype <= GPUOPS_BF16; dtype++) {
        const struct array all = zero_array("x", dtype, SHAPE(65536));
        for (int bits = 0; bits < 65536; bits++)
            ((uint16_t *)all.data)[bits] = (uint16_t)bits;
        struct array wide = cast_on("cpu", all, "f64");
        wide.name = "x";
        const struct array back = cast_on("cpu", wide, dtype_info(dtype)->name);
        assert_close(&wide, &all, 0);
        assert_close(&back, &all, 0);
    }
}

/* One kernel: an input of each type, and an output of each type with a row for each input. */
static struct trial every_cast_trial(void)
{
    struct trial trial = {0};
    const struct array values =
        literal_array("x", GPUOPS_F64, SHAPE(COUNT_OF(edges)), COUNT_OF(edges), edges);
    const char *inputs = "", *nodes = "", *outputs = "";
    for (int to = GPUOPS_BOOL; to < DTYPE_COUNT; to++) {
        const char *name = dtype_info(to)->name;
        const char *comma = to == GPUOPS_BOOL ? "" : ", ";
        const char *formula = "false";
        for (int from = GPUOPS_BOOL; from < DTYPE_COUNT; from++) {
            const bool drops = dtype_info(from)->kind > dtype_info(to)->kind &&
                               dtype_info(from)->kind == GPUOPS_KIND_COMPLEX;
            formula = json("index(0) == %d ? %s(%s(%s)) : %s", from, name, drops ? "real" : "",
                           dtype_info(from)->name, formula);
        }
        trial.inputs[to - GPUOPS_BOOL] = cast_on("cpu", values, name);
        trial.inputs[to - GPUOPS_BOOL].name = name;
        inputs = json("%s%s'%s': {}", inputs, comma, name);
        outputs = json("%s%s'to_%s'", outputs, comma, name);
        nodes = json("%s%s{'op': 'map', 'expr': '%s', 'dtype': '%s', 'shape': [%d, 1],"
                     " 'out': 'to_%s'}",
                     nodes, comma, formula, name, DTYPE_COUNT, name);
    }
    trial.graph = json("{'gpuops': 1, 'inputs': {%s}, 'nodes': [%s], 'outputs': [%s]}", inputs,
                       nodes, outputs);
    return trial;
}

static void every_cast_is_the_same_on_both_devices(void **state)
{
    (void)state;
    const struct trial trial = every_cast_trial();
    const struct outcome host = run_trial("cpu", &trial);
    const struct outcome device = run_trial(test_device(), &trial);
    for (int i = 0; i < host.output_count; i++) {
        assert_int_equal(device.outputs[i].dtype, GPUOPS_BOOL + i);
        for (int64_t j = 0; j < array_elements(&host.outputs[i]); j++) {
            const double complex expected = array_get(&host.outputs[i], j);
            const double complex found = array_get(&device.outputs[i], j);
            assert_true(found == expected || (isnan(creal(found)) && isnan(creal(expected))));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(casts_to_integers_truncate_and_saturate),
        cmocka_unit_test(casts_to_16_bit_floats_round_once_to_even),
        cmocka_unit_test(every_16_bit_float_survives_widening),
        cmocka_unit_test(every_cast_is_the_same_on_both_devices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
