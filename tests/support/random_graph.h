/* Seeded random graphs of whatever ops the manifests describe, and what must hold for them all. */
#ifndef GPUOPS_TESTS_RANDOM_GRAPH_H
#define GPUOPS_TESTS_RANDOM_GRAPH_H

#include "plugin/base/text.h"
#include "tests/support/harness.h"

#include <cjson/cJSON.h>

/* ---- draws.c ---- */

struct dice {
    uint64_t state;
    struct arena *arena; /* For what is drawn. */
};

/* In [0, bound). */
int64_t draw_below(struct dice *dice, int64_t bound);
bool one_in(struct dice *dice, int chances);
#define DRAW_FROM(dice, array) (array)[draw_below(dice, COUNT_OF(array))]
/* NULL if the list is empty. */
const cJSON *draw_item(struct dice *dice, const cJSON *list);
gpuops_shape draw_shape(struct dice *dice, int64_t most_elements);
/* Sets the strides, the offset and the memory. Only an input may have a stride of 0. */
void draw_layout(struct dice *dice, struct array *array, bool is_input);
/* JSON for a manifest's parameter, given the shape that the node works on; NULL if its type says
 * too little. */
const char *draw_parameter(struct dice *dice, const cJSON *parameter, const gpuops_shape *shape);

static inline const cJSON *member(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

/* ---- random_graph.c ---- */

struct random_graph {
    struct trial trial; /* Its inputs have no data. */
    double ranges[MAX_TRIAL_ARRAYS][2];
};

/* No tensor in it has more than `most_elements`. It lasts as long as the dice's arena. */
struct random_graph draw_graph(struct dice *dice, int64_t most_elements);

/* ---- properties.c: these take `count` seeds from `first`. ---- */

/* For several devices, fused and not: the graphs plan, and no buffer is written over too soon. */
void assert_random_graphs_plan(uint64_t first, int count);
/* On the test device: fused and unfused results agree with the reference. */
void assert_random_graphs_agree(uint64_t first, int count);
/* A cmocka teardown. If one of those two has failed, it prints the seed and the graph. */
int show_failed_graph(void **state);

/* ---- soundness.c ---- */

/* For `inspect_trial`. Each launch fits the device, finds in memory what it loads, and writes over
 * nothing that is still needed; and the plan explains itself. */
void assert_plan_is_sound(const gpuops_plan *plan, void *unused);

#endif
