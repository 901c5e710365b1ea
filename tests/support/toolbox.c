#include "tests/support/toolbox.h"

#include "plugin/base/types.h"

#include <complex.h>
#include <math.h>
#include <string.h>

void set_graph(struct trial *trial, const char *nodes, const char *outputs)
{
    const char *inputs = "";
    for (const struct array *input = trial->inputs; input->name; input++)
        inputs = test_format("%s%s'%s': {}", inputs, *inputs ? ", " : "", input->name);
    trial->graph = test_format("{'gpuops': 1, 'inputs': {%s}, 'nodes': [%s], 'outputs': [%s]}",
                               inputs, nodes, outputs);
}

void assert_first_output(const struct trial *trial, size_t count, const double *values)
{
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = run_trial(device, trial);
        assert_values(outcome.outputs, count, values, 0);
    }
}

static char *element(const struct array *array, int64_t i)
{
    return (char *)array->data + i * dtype_info(array->dtype)->bytes;
}

/* Element `position` of row `row`; an array with one row has it for all. */
static int64_t place(const struct array *array, int64_t row, int64_t position)
{
    const int64_t *extents = array->shape.extents;
    return (row / extents[2] % extents[0] * extents[1] + position) * extents[2] + row % extents[2];
}

static void move(struct array *to, int64_t row, int64_t i, const struct array *from, int64_t j)
{
    memcpy(element(to, place(to, row, i)), element(from, place(from, row, j)),
           (size_t)dtype_info(to->dtype)->bytes);
}

static int64_t *i64_at(const struct array *array, int64_t row, int64_t position)
{
    return (int64_t *)array->data + place(array, row, position);
}

static gpuops_shape rows_of(const struct toolbox_case *shape, int64_t length)
{
    return SHAPE(shape->outer, length, shape->inner);
}

/* Ties, values that differ in any one byte, the ends of the type, both zeros and two NaNs. */
static struct array awkward_array(const char *name, gpuops_dtype dtype, gpuops_shape shape)
{
    const double specials[] = {NAN, -NAN, 0.0, -0.0, INFINITY, -INFINITY, 1e-42, -1e-42};
    const gpuops_dtype_info *info = dtype_info(dtype);
    const struct array choices = random_array(name, GPUOPS_I32, shape, 0, 1 << 30);
    struct array array = random_array(name, dtype, shape, -4, 4);
    for (int64_t i = 0; dtype != GPUOPS_BOOL && i < array_elements(&array); i++) {
        const int choice = ((const int32_t *)choices.data)[i], rest = choice / 4;
        if (choice % 4 == 0 && info->kind == GPUOPS_KIND_INTEGER)
            element(&array, i)[rest % info->bytes] = (char)(rest / 16);
        else if (choice % 4 == 0)
            array_set(&array, i, __builtin_complex(specials[rest % 8], specials[rest / 8 % 8]));
        else if (choice % 4 == 1)
            memcpy(element(&array, i), element(&array, rest % (i + 1)), (size_t)info->bytes / 2);
        else if (choice % 4 == 2)
            memmove(element(&array, i), element(&array, rest % (i + 1)), (size_t)info->bytes);
    }
    return array;
}

static bool has_nan(double _Complex z)
{
    return isnan(creal(z)) || isnan(cimag(z));
}

/* Less than 0 if a[i] comes before b[j], and 0 if they are equal. */
static int compare(const struct array *a, int64_t i, const struct array *b, int64_t j,
                   int direction)
{
    if (a->dtype == GPUOPS_I64 || a->dtype == GPUOPS_U64) {
        const uint64_t sign = (uint64_t)(a->dtype == GPUOPS_I64) << 63;
        const uint64_t x = ((uint64_t *)a->data)[i] ^ sign, y = ((uint64_t *)b->data)[j] ^ sign;
        return direction * ((x > y) - (x < y));
    }
    const double _Complex x = array_get(a, i), y = array_get(b, j);
    if (has_nan(x) || has_nan(y))
        return has_nan(x) - has_nan(y);
    if (creal(x) != creal(y))
        return creal(x) > creal(y) ? direction : -direction;
    return direction * ((cimag(x) > cimag(y)) - (cimag(x) < cimag(y)));
}

/* The values are the positions, so each result shows where its key came from. */
void assert_sorts(const struct toolbox_case *shape)
{
    const struct array x = awkward_array("x", shape->dtype, rows_of(shape, shape->length));
    struct array positions = zero_array("values", GPUOPS_I64, SHAPE(1, shape->length, 1));
    for (int64_t i = 0; i < shape->length; i++)
        *i64_at(&positions, 0, i) = i;
    struct trial trial = {.inputs = {x, positions}, .tuning = shape->tuning};
    set_graph(
        &trial,
        test_format("{'op': 'sort', 'axis': 1, 'descending': %s, 'in': {'x': 'x', 'values': "
                    "'values'}, 'out': {'y': 'y', 'order': 'order', 'sorted_values': 'moved'}}",
                    shape->reversed ? "true" : "false"),
        shape->omits_order ? "'y', 'moved'" : "'y', 'moved', 'order'");
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = run_trial(device, &trial);
        const struct array *y = &outcome.outputs[0], *order = &outcome.outputs[1];
        struct array expected = zero_array("y", x.dtype, x.shape);
        for (int64_t row = 0; row < shape->outer * shape->inner; row++)
            for (int64_t i = 0; i < shape->length; i++) {
                assert_in_range(*i64_at(order, row, i), 0, shape->length - 1);
                move(&expected, row, i, &x, *i64_at(order, row, i));
                if (i == 0)
                    continue;
                const int sign =
                    compare(y, place(y, row, i - 1), y, place(y, row, i), shape->reversed ? -1 : 1);
                assert_true(sign ? sign < 0 : *i64_at(order, row, i - 1) < *i64_at(order, row, i));
            }
        assert_same_bits(y, &expected);
        if (!shape->omits_order)
            assert_same_bits(&outcome.outputs[2], order);
    }
}

static void assert_bits_on_both_devices(const struct trial *trial, const struct array *expected)
{
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = run_trial(device, trial);
        for (int i = 0; i < outcome.output_count; i++)
            assert_same_bits(&outcome.outputs[i], &expected[i]);
    }
}

/* The first row keeps nothing and the second everything, if there are more than two. */
void assert_selects(const struct toolbox_case *shape)
{
    const int64_t rows = shape->outer * shape->inner;
    const struct array x = awkward_array("x", shape->dtype, rows_of(shape, shape->length));
    struct array keep = random_array("keep", GPUOPS_BOOL, x.shape, 0, 2);
    struct array expected[] = {zero_array("y", x.dtype, x.shape),
                               zero_array("count", GPUOPS_I64, SHAPE(shape->outer, shape->inner))};
    for (int64_t row = 0; row < rows; row++) {
        int64_t count = 0;
        for (int64_t i = 0; i < shape->length; i++) {
            if (rows > 2 && row < 2)
                *element(&keep, place(&keep, row, i)) = (char)row;
            array_set(&expected[0], place(&x, row, i), 1);
            if (*element(&keep, place(&keep, row, i)))
                move(&expected[0], row, count++, &x, i);
        }
        ((int64_t *)expected[1].data)[row] = count;
    }
    struct trial trial = {.inputs = {x, keep}, .tuning = shape->tuning, .runs = 2};
    set_graph(&trial,
              "{'op': 'select', 'axis': 1, 'fill': 1, 'in': {'x': 'x', 'keep': 'keep'}, "
              "'out': {'y': 'y', 'count': 'count'}}",
              "'y', 'count'");
    assert_bits_on_both_devices(&trial, expected);
}

static struct array make_table(const char *name, const struct toolbox_case *shape)
{
    return awkward_array(name, shape->dtype,
                         shape->shares_table ? SHAPE(1, shape->length, 1)
                                             : rows_of(shape, shape->length));
}

static struct array make_indices(const struct toolbox_case *shape)
{
    return random_array("index", GPUOPS_I64, rows_of(shape, shape->count), (double)-shape->length,
                        (double)shape->length);
}

void assert_gathers(const struct toolbox_case *shape)
{
    const struct array x = make_table("x", shape), index = make_indices(shape);
    struct array expected = zero_array("y", x.dtype, index.shape);
    for (int64_t row = 0; row < shape->outer * shape->inner; row++)
        for (int64_t i = 0; i < shape->count; i++)
            move(&expected, row, i, &x, (*i64_at(&index, row, i) + shape->length) % shape->length);
    struct trial trial = {.inputs = {x, index}, .tuning = shape->tuning};
    set_graph(&trial, "{'op': 'gather', 'axis': 1, 'in': {'x': 'x', 'index': 'index'}, 'out': 'y'}",
              "'y'");
    assert_bits_on_both_devices(&trial, &expected);
}

/* A value is the map t -> (2 high + 1) t + low, modulo 2^16. */
#define COMPOSITION(a, b)                                                    \
    ((((((a) >> 16) * ((b) >> 16) * 2 + ((a) >> 16) + ((b) >> 16))) << 16) | \
     ((((a)&0xffff) * (((b) >> 16) * 2 + 1) + (b)) & 0xffff))
#define SPELL(text) #text
#define SPELL_EXPANDED(text) SPELL(text)

void assert_scatters(const struct toolbox_case *shape)
{
    const struct array x = awkward_array("x", shape->dtype, rows_of(shape, shape->count));
    const struct array into = make_table("into", shape), index = make_indices(shape);
    struct array expected = zero_array("y", x.dtype, rows_of(shape, shape->length));
    for (int64_t row = 0; row < shape->outer * shape->inner; row++) {
        for (int64_t i = 0; i < shape->length; i++)
            move(&expected, row, i, &into, i);
        for (int64_t i = 0; i < shape->count; i++) {
            const int64_t target = (*i64_at(&index, row, i) + shape->length) % shape->length;
            if (!shape->combines) {
                move(&expected, row, target, &x, i);
                continue;
            }
            uint32_t *total = (uint32_t *)expected.data + place(&expected, row, target);
            *total = COMPOSITION(*total, ((uint32_t *)x.data)[place(&x, row, i)]);
        }
    }
    struct trial trial = {.inputs = {x, index, into}, .tuning = shape->tuning};
    set_graph(&trial,
              test_format("{'op': 'scatter', 'axis': 1, 'combine': '%s', 'out': 'y', "
                          "'in': {'x': 'x', 'index': 'index', 'into': 'into'}}",
                          shape->combines ? SPELL_EXPANDED(COMPOSITION(a, b)) : "replace"),
              "'y'");
    assert_bits_on_both_devices(&trial, &expected);
}

void assert_searches(const struct toolbox_case *shape)
{
    struct trial trial = {.inputs = {make_table("x", shape)}};
    set_graph(&trial, "{'op': 'sort', 'axis': 1, 'in': 'x', 'out': 'sorted'}", "'sorted'");
    const struct array sorted = run_trial("cpu", &trial).outputs[0];
    const struct array x = awkward_array("x", shape->dtype, rows_of(shape, shape->count));
    trial = (struct trial){.inputs = {sorted, x}, .tuning = shape->tuning};
    set_graph(&trial,
              test_format("{'op': 'searchsorted', 'axis': 1, 'side': '%s', 'out': 'y', "
                          "'in': {'sorted': 'sorted', 'x': 'x'}}",
                          shape->reversed ? "right" : "left"),
              "'y'");
    FOR_EACH_DEVICE (device) {
        const struct array y = run_trial(device, &trial).outputs[0];
        for (int64_t row = 0; row < shape->outer * shape->inner; row++)
            for (int64_t i = 0; i < shape->count; i++) {
                const int64_t found = *i64_at(&y, row, i), key = place(&x, row, i);
                assert_in_range(found, 0, shape->length);
                if (found > 0)
                    assert_true(compare(&sorted, place(&sorted, row, found - 1), &x, key, 1) <
                                shape->reversed);
                if (found < shape->length)
                    assert_true(compare(&sorted, place(&sorted, row, found), &x, key, 1) >=
                                shape->reversed);
            }
    }
}
