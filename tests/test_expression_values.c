/* Every operator and function in every type: against known values on both devices, and one device
 * against the other at the edges of the type. A table is one kernel, with a formula for each row.
 */
#include "plugin/base/types.h"
#include "tests/support/harness.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <string.h>

enum { TOLERANCE = 12 };

struct example {
    const char *formula;
    double complex x, y, expected;
    bool no_edges; /* It is too ill-conditioned there, or holds for one sign only. */
};

#define Z (0.5 + 0.25 * I)

static const struct example integers[] = {
    {"x + y", 7, 3, 10},
    {"x - y", 7, 3, 4},
    {"x * y", 7, 3, 21},
    {"x // y", 7, 2, 3},
    {"x // y", 7, 0, 0},
    {"x % y", 7, 4, 3},
    {"x % y", 7, 0, 0},
    {"x ** y", 3, 5, 243},
    {"x ** 3", 3, 0, 27},
    {"x ** 0", 0, 0, 1},
    {"y + -x", 3, 7, 4},
    {"x & y", 12, 10, 8},
    {"x | y", 12, 10, 14},
    {"x ^ y", 12, 10, 6},
    {"~x & 15", 12, 0, 3},
    {"x << y", 3, 4, 48},
    {"x << y", 3, 64, 0},
    {"x >> y", 48, 4, 3},
    {"x >> y", 48, 64, 0},
    {"x < y", 1, 2, 1},
    {"x <= y", 2, 2, 1},
    {"x > y", 2, 2, 0},
    {"x >= y", 3, 2, 1},
    {"x == y", 3, 2, 0},
    {"x != y", 3, 2, 1},
    {"x && y", 2, 4, 1},
    {"x || y", 0, 0, 0},
    {"!x", 2, 0, 0},
    {"x ? y : 5", 0, 9, 5},
    {"abs(x)", 4, 0, 4},
    {"abs2(x)", 4, 0, 16},
    {"min(x, y)", 4, 2, 2},
    {"max(x, y)", 4, 2, 4},
    {"clip(x, 2, y)", 9, 5, 5},
    {"sign(x)", 9, 0, 1},
    {"floor(x) + ceil(x) + round(x)", 3, 0, 9},
    {"real(x) + conj(x) + imag(x)", 3, 0, 6},
    {"isnan(x)", 3, 0, 0},
    /* The last six are for signed types. */
    {"x // y", -7, 2, -4},
    {"x % y", -7, 2, 1},
    {"x % y", 7, -2, -1},
    {"x >> y", -8, 64, -1},
    {"x << y", 1, -1, 0},
    {"x ** y + abs(x) + sign(x)", -1, -3, -1},
};

static const struct example reals[] = {
    {"x + y", 1.5, 2, 3.5},
    {"x - y", 1.5, 2, -0.5},
    {"x * y", 1.5, 2, 3},
    {"x / y", 1.5, 2, 0.75},
    {"x / 8", 3, 0, 0.375},
    {"-x", 2, 0, -2},
    {"x // y", -7, 2, -4},
    {"x // y", 1, 0.1, 9},
    {"x % y", -7, 2, 1},
    {"x % y", 7.5, -2, -0.5},
    {"x ** y", 2, 0.25, 1.189207115002721},
    {"x ** 3", -2, 0, -8},
    {"x ** -2", 4, 0, 0.0625},
    {"x ** 0.5", 9, 0, 3},
    {"x * y + 1", 2, 3, 7, true},
    {"x * y - 1", 2, 3, 5, true},
    {"1 - x * y", 2, 3, -5, true},
    {"x < y", NAN, 2, 0},
    {"x <= y", 2, 2, 1},
    {"x > y", 3, 2, 1},
    {"x >= y", 1, 2, 0},
    {"x == y", NAN, NAN, 0},
    {"x != y", NAN, NAN, 1},
    {"x && y", 0.5, NAN, 1},
    {"!x", -0.0, 0, 1},
    {"abs(x)", -2, 0, 2},
    {"abs2(x)", -3, 0, 9},
    {"sqrt(x)", 0.5, 0, 0.7071067811865476},
    {"exp(x)", 0.5, 0, 1.6487212707001282},
    {"expm1(x)", 1e-20, 0, 1e-20},
    {"log(x)", 0.5, 0, -0.6931471805599453},
    {"log2(x)", 0.5, 0, -1},
    {"log10(x)", 1000, 0, 3},
    {"log1p(x)", 1e-20, 0, 1e-20},
    {"sin(x)", 0.5, 0, 0.479425538604203},
    {"sin(x)", 0x1p100, 0, -0.8721836054182673},
    {"cos(x)", 0.5, 0, 0.8775825618903728},
    {"tan(x)", 0.5, 0, 0.5463024898437905},
    {"tanh(x)", 0.5, 0, 0.46211715726000974},
    {"atan2(x, y)", 1, -2, 2.677945044588987},
    {"hypot(x, y)", 3e30, 4e30, 5e30},
    {"erf(x)", 0.5, 0, 0.5204998778130465},
    {"min(x, y)", 1, NAN, NAN},
    {"max(x, y)", NAN, 1, NAN},
    {"clip(x, -1, y)", -3, 1, -1},
    {"sign(x)", -3, 0, -1},
    {"floor(x)", -1.5, 0, -2},
    {"ceil(x)", -1.5, 0, -1},
    {"round(x)", 2.5, 0, 2},
    {"isnan(x)", NAN, 0, 1},
    {"real(x) + conj(x) + imag(x)", 3, 0, 6},
    {"angle(x)", -2, 0, M_PI},
    {"imag(complex(x, y))", 1, 2, 2},
    {"imag(exp(1j * x))", 0.5, 0, 0.479425538604203},
    {"x * 2.0 ** -140", 0x1p100, 0, 0x1p-40},
    {"min(x, inf)", 1, 0, 1},
};

static const struct example complexes[] = {
    {"x + y", 1 + 2 * I, 3 - I, 4 + I},
    {"x - y", 1 + 2 * I, 3 - I, -2 + 3 * I},
    {"x * y", 1 + 2 * I, 3 - I, 5 + 5 * I},
    {"x / y", 5 + 5 * I, 3 - I, 1 + 2 * I},
    {"x / y", 5e30 + 5e30 * I, 1e30 + 2e30 * I, 3 - I},
    {"x / y", 5e-30 + 5e-30 * I, 1e-30 + 2e-30 * I, 3 - I},
    {"-x", Z, 0, -Z},
    {"x * real(y)", Z, 4, 2 + I},
    {"x / real(y)", 3 + 6 * I, 3, 1 + 2 * I},
    {"x * y + 1j", 1 + 2 * I, 3 - I, 5 + 6 * I, true},
    {"1 - x * y", I, I, 2, true},
    {"x * 4 - y", Z, I, 2, true},
    {"x ** y", Z, 2 - I, 0.030747015341486387 + 0.49587974862949635 * I, true},
    {"x ** 2", 1 + I, 0, 2 * I},
    {"x == y", Z, Z, 1},
    {"x != y", I, -I, 1},
    {"x < y", 1 + I, 1 + 2 * I, 1},
    {"x >= y", 1 + 9 * I, 2, 0},
    {"!x", I, 0, 0},
    {"abs(x)", 3e30 + 4e30 * I, 0, 5e30},
    {"abs2(x)", 3 + 4 * I, 0, 25},
    {"sqrt(x)", -3e-30 - 4e-30 * I, 0, 1e-15 - 2e-15 * I},
    {"exp(x)", Z, 0, 1.5974665191199127 + 0.4079001700783598 * I},
    {"expm1(x)", Z, 0, 0.5974665191199127 + 0.4079001700783598 * I},
    {"log(x)", Z, 0, -0.5815754049028404 + 0.4636476090008061 * I},
    {"log2(x)", Z, 0, -0.8390359525563188 + 0.6689021062254881 * I},
    {"log10(x)", Z, 0, -0.25257498915995297 + 0.20135959813668655 * I},
    {"log1p(x)", Z, 0, 0.41916459520222155 + 0.16514867741462683 * I},
    {"sin(x)", Z, 0, 0.494485780933195 + 0.22168816414957482 * I},
    {"cos(x)", Z, 0, 0.9051501505596068 - 0.12110879604381165 * I},
    {"tan(x)", Z, 0, 0.504500702698564 + 0.3124206925025888 * I},
    {"tanh(x)", Z, 0, 0.4854872810241353 + 0.19805544995134955 * I},
    {"min(x, y)", 1 + I, 1 - I, 1 - I},
    {"max(x, y)", 9 * I, 1, 1},
    {"sign(x)", 3 - 4 * I, 0, 0.6 - 0.8 * I},
    {"round(x)", 2.5 - 3.5 * I, 0, 2 - 4 * I},
    {"isnan(x)", NAN, 0, 1},
    {"real(x)", Z, 0, 0.5},
    {"imag(x)", Z, 0, 0.25},
    {"conj(x)", Z, 0, 0.5 - 0.25 * I},
    {"angle(x)", I, 0, M_PI_2},
};

static const double integer_edges[] = {0, 1, -1, 2, -7, 31, 32, 63, 64, 65537};
static const double real_edges[] = {0,     -0.0,   1,    -1,     0.5,      -2.5,      3,  11,
                                    1e-40, -1e-30, 1e30, -70000, INFINITY, -INFINITY, NAN};
static const double complex_edges[] = {0, -0.0, 1, -0.25, 3, 1e-30, -1e30, -1};

static int edge_count(gpuops_dtype dtype)
{
    const int counts[] = {0, COUNT_OF(integer_edges) + 2, COUNT_OF(real_edges),
                          COUNT_OF(complex_edges) * COUNT_OF(complex_edges)};
    return counts[dtype_info(dtype)->kind];
}

/* The last two integer edges are the bits of the greatest and the least signed value. */
static void set_edge(struct array *array, int64_t index, int edge)
{
    const gpuops_dtype_info *info = dtype_info(array->dtype);
    if (info->kind == GPUOPS_KIND_INTEGER) {
        const int extreme = edge - COUNT_OF(integer_edges);
        const uint64_t bits = extreme < 0 ? (uint64_t)(int64_t)integer_edges[edge]
                                          : (UINT64_C(1) << (8 * info->bytes - 1)) - 1 + extreme;
        memcpy((char *)array->data + index * info->bytes, &bits, info->bytes);
    } else if (info->kind == GPUOPS_KIND_REAL) {
        array_set(array, index, real_edges[edge]);
    } else {
        const int count = COUNT_OF(complex_edges);
        array_set(array, index,
                  __builtin_complex(complex_edges[edge % count], complex_edges[edge / count]));
    }
}

/* Column 0 has each example's own arguments, and the others every pair of edges. */
static struct trial table_trial(gpuops_dtype dtype, const struct example *examples, int count)
{
    const int edges = edge_count(dtype);
    const gpuops_shape shape = SHAPE(count, 1 + edges * edges);
    struct trial trial = {NULL, {zero_array("x", dtype, shape), zero_array("y", dtype, shape)}};
    const char *formula = "0";
    for (int row = 0; row < count; row++) {
        const int64_t first = row * shape.extents[1];
        formula = json("index(0) == %d ? (%s) : %s", row, examples[row].formula, formula);
        array_set(&trial.inputs[0], first, examples[row].x);
        array_set(&trial.inputs[1], first, examples[row].y);
        for (int pair = 0; !examples[row].no_edges && pair < edges * edges; pair++) {
            set_edge(&trial.inputs[0], first + 1 + pair, pair % edges);
            set_edge(&trial.inputs[1], first + 1 + pair, pair / edges);
        }
    }
    trial.graph = json("{'gpuops': 1, 'inputs': {'x': {}, 'y': {}}, 'outputs': ['z'],"
                       " 'nodes': [{'op': 'map', 'expr': '%s', 'out': 'z'}]}",
                       formula);
    return trial;
}

/* Which parts of a complex result that overflows are NaN is left open. */
static bool agree(double complex found, double complex expected, gpuops_dtype dtype)
{
    const gpuops_dtype_info *info = dtype_info(dtype);
    const bool single = info->real_type == GPUOPS_F32;
    if (info->kind == GPUOPS_KIND_INTEGER)
        return found == expected;
    if (isfinite(cabs(expected)))
        return cabs(found - expected) <= TOLERANCE * (single ? FLT_EPSILON : DBL_EPSILON) *
                                             fmax(cabs(expected), single ? FLT_MIN : DBL_MIN);
    if (info->kind == GPUOPS_KIND_COMPLEX)
        return !isfinite(cabs(found));
    return isnan(creal(expected)) ? isnan(creal(found)) : found == expected;
}

static void report(const struct trial *trial, const char *formula, int64_t index,
                   double complex found, double complex expected)
{
    const double complex x = array_get(&trial->inputs[0], index);
    const double complex y = array_get(&trial->inputs[1], index);
    fail_msg("%s in %s, with x = %g%+gj and y = %g%+gj, is %.17g%+.17gj and not %.17g%+.17gj",
             formula, dtype_info(trial->inputs[0].dtype)->name, creal(x), cimag(x), creal(y),
             cimag(y), creal(found), cimag(found), creal(expected), cimag(expected));
}

static void check_table(gpuops_dtype dtype, const struct example *examples, int count)
{
    const struct trial trial = table_trial(dtype, examples, count);
    const struct array host = run_trial("cpu", &trial).outputs[0];
    const struct array device = run_trial(test_device(), &trial).outputs[0];
    const int64_t columns = host.shape.extents[1];
    assert_int_equal(host.dtype, dtype);
    for (int64_t i = 0; i < count * columns; i++) {
        const struct example *example = &examples[i / columns];
        const double complex expected = i % columns ? array_get(&host, i) : example->expected;
        if (!agree(array_get(&host, i), expected, dtype))
            report(&trial, example->formula, i, array_get(&host, i), expected);
        if (!agree(array_get(&device, i), expected, dtype))
            report(&trial, example->formula, i, array_get(&device, i), expected);
    }
    if (dtype_info(dtype)->kind == GPUOPS_KIND_INTEGER)
        assert_same_bits(&device, &host);
}

static void signed_integers_wrap_and_floor(void **state)
{
    (void)state;
    check_table(GPUOPS_I32, integers, COUNT_OF(integers));
    check_table(GPUOPS_I64, integers, COUNT_OF(integers));
}

static void unsigned_integers_wrap(void **state)
{
    (void)state;
    check_table(GPUOPS_U32, integers, COUNT_OF(integers) - 6);
    check_table(GPUOPS_U64, integers, COUNT_OF(integers) - 6);
}

static void real_functions_have_their_known_values(void **state)
{
    (void)state;
    check_table(GPUOPS_F32, reals, COUNT_OF(reals));
    check_table(GPUOPS_F64, reals, COUNT_OF(reals));
}

static void complex_functions_have_their_known_values(void **state)
{
    (void)state;
    check_table(GPUOPS_C64, complexes, COUNT_OF(complexes));
    check_table(GPUOPS_C128, complexes, COUNT_OF(complexes));
}

static void f32_sines_are_accurate_at_every_scale(void **state)
{
    (void)state;
    struct array angles = random_array("x", GPUOPS_F32, SHAPE(254 * 64), 1, 2);
    for (int i = 0; i < array_elements(&angles); i++) {
        const double multiple_of_a_right_angle = (i + 1) * 3 * M_PI_2;
        const double any = ldexp(creal(array_get(&angles, i)), i / 64 - 126);
        array_set(&angles, i, (i % 4 ? any : multiple_of_a_right_angle) * (i % 3 ? 1 : -1));
    }
    const struct trial trial = {"{'gpuops': 1, 'inputs': {'x': {}}, 'outputs': ['z'], 'nodes':"
                                " [{'op': 'map', 'expr': 'complex(cos(x), sin(x))', 'out': 'z'}]}",
                                {angles}};
    FOR_EACH_DEVICE (device) {
        const struct array found = run_trial(device, &trial).outputs[0];
        for (int i = 0; i < array_elements(&angles); i++) {
            const double angle = creal(array_get(&angles, i));
            assert_true(fabs(creal(array_get(&found, i)) / cos(angle) - 1) < 3 * FLT_EPSILON);
            assert_true(fabs(cimag(array_get(&found, i)) / sin(angle) - 1) < 3 * FLT_EPSILON);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(signed_integers_wrap_and_floor),
        cmocka_unit_test(unsigned_integers_wrap),
        cmocka_unit_test(real_functions_have_their_known_values),
        cmocka_unit_test(complex_functions_have_their_known_values),
        cmocka_unit_test(f32_sines_are_accurate_at_every_scale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
