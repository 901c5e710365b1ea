/* What the suites of scan, linear_scan and reduce share. */
#ifndef GPUOPS_TESTS_SCAN_CASES_H
#define GPUOPS_TESTS_SCAN_CASES_H

#include "tests/support/harness.h"

#include <string.h>

/* An exact operator that shows any change of order: it composes the maps y -> p y + q modulo 2^16,
 * each a u32 with p in its upper half. */
#define COMPOSE                                                                    \
    "'combine': '((a >> 16) * (b >> 16) << 16) | ((a * (b >> 16) + b) & 65535)', " \
    "'identity': 65536"

static inline uint32_t compose(uint32_t a, uint32_t b)
{
    return (a >> 16) * (b >> 16) << 16 | ((a * (b >> 16) + b) & 65535);
}

/* Each p is odd, so that no map is ever forgotten. */
static inline struct array random_maps(gpuops_shape shape)
{
    const struct array x = random_array("x", GPUOPS_U32, shape, 0, 4294967296.0);
    for (int64_t i = 0; i < array_elements(&x); i++)
        ((uint32_t *)x.data)[i] |= 65536;
    return x;
}

/* About one in `spacing` is true. */
static inline struct array random_heads(gpuops_shape shape, int spacing)
{
    const struct array draws = random_array("heads", GPUOPS_I32, shape, 0, spacing);
    struct array heads = zero_array("heads", GPUOPS_BOOL, shape);
    for (int64_t i = 0; i < array_elements(&heads); i++)
        array_set(&heads, i, array_get(&draws, i) == 0);
    return heads;
}

/* A graph of one node from x to y. `parameters` may be empty. */
static inline const char *unary_graph(const char *op, const char *parameters)
{
    return json("{'gpuops': 1, 'inputs': {'x': {}}, 'outputs': ['y'],"
                " 'nodes': [{'op': '%s', 'in': 'x', 'out': 'y'%s %s}]}",
                op, *parameters ? "," : "", parameters);
}

static inline const char *segmented_graph(const char *parameters)
{
    return json("{'gpuops': 1, 'inputs': {'x': {}, 'heads': {}}, 'outputs': ['y'], 'nodes':"
                " [{'op': 'scan', 'in': {'x': 'x', 'heads': 'heads'}, 'out': 'y', %s}]}",
                parameters);
}

static inline const char *linear_graph(bool has_init, const char *parameters)
{
    return json("{'gpuops': 1, 'inputs': {'a': {}, 'b': {}%s}, 'outputs': ['y'], 'nodes':"
                " [{'op': 'linear_scan', 'in': {'a': 'a', 'b': 'b'%s}, 'out': 'y', %s}]}",
                has_init ? ", 'init': {}" : "", has_init ? ", 'init': 'init'" : "", parameters);
}

static inline void assert_gives(const char *device, const struct trial *trial, size_t count,
                                const double *values)
{
    const struct outcome outcome = run_trial(device, trial);
    assert_values(&outcome.outputs[0], count, values, 0);
}

/* A scan with COMPOSE along axis 1 of [outer, length, inner]. */
struct order_case {
    int64_t outer, length, inner;
    bool reverse, exclusive, kogge_stone;
    int head_spacing; /* 0: no heads. */
    const char *tuning;
};

static inline struct array scan_in_turn(const struct order_case *order, const uint32_t *x,
                                        const uint8_t *heads)
{
    const struct array y =
        zero_array("y", GPUOPS_U32, SHAPE(order->outer, order->length, order->inner));
    for (int64_t row = 0; row < order->outer * order->inner; row++) {
        uint32_t running = 65536;
        for (int64_t i = 0; i < order->length; i++) {
            const int64_t position = order->reverse ? order->length - 1 - i : i;
            const int64_t at =
                (row / order->inner * order->length + position) * order->inner + row % order->inner;
            const uint32_t before = heads && heads[at] ? 65536 : running;
            running = compose(before, x[at]);
            ((uint32_t *)y.data)[at] = order->exclusive ? before : running;
        }
    }
    return y;
}

static inline void assert_scans_in_order(const struct order_case *order)
{
    const gpuops_shape shape = SHAPE(order->outer, order->length, order->inner);
    const char *parameters =
        json(COMPOSE ", 'axis': 1, 'reverse': %s, 'exclusive': %s, 'method': '%s'",
             order->reverse ? "true" : "false", order->exclusive ? "true" : "false",
             order->kogge_stone ? "kogge_stone" : "ladner_fischer");
    const struct array x = random_maps(shape);
    struct trial trial = {.graph = unary_graph("scan", parameters),
                          .inputs = {x},
                          .tuning = order->tuning,
                          .runs = 2};
    if (order->head_spacing) {
        trial.graph = segmented_graph(parameters);
        trial.inputs[1] = random_heads(shape, order->head_spacing);
    }
    const struct array expected = scan_in_turn(order, x.data, trial.inputs[1].data);
    FOR_EACH_DEVICE (device) {
        const struct outcome outcome = run_trial(device, &trial);
        assert_same_bits(&outcome.outputs[0], &expected);
    }
}

/* The op on a row of f32 ones, which are broadcast from one element. */
static inline struct trial ones_trial(const char *op, const char *parameters, int64_t length)
{
    return (struct trial){.graph =
                              json("{'gpuops': 1, 'inputs': {'x': {}}, 'outputs': ['y'], 'nodes': ["
                                   " {'op': 'map', 'expr': 'x', 'shape': [%lld], 'out': 'ones'},"
                                   " {'op': '%s', 'in': 'ones', 'out': 'y', %s}]}",
                                   (long long)length, op, parameters),
                          .inputs = {literal_array("x", GPUOPS_F32, SHAPE(1), VALUES(1))}};
}

static inline void require_cuda(void)
{
    if (strncmp(test_device(), "cuda", 4) != 0) {
        print_message("needs GPUOPS_TEST_DEVICE=cuda\n");
        skip();
    }
}

#endif
