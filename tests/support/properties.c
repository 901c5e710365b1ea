/* What must hold for every random graph. */
#include "tests/support/random_graph.h"

#include "plugin/base/types.h"

#include <complex.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Relative errors. A misplaced element is far above the first, and rounding far below it, unless
 * the graph is ill-conditioned. The second tells which outputs are. */
static const double tolerance = 0x1p-13, most_sensitivity = 0x1p-18;

static struct arena arena;
/* The graph being checked, while there is one. */
static const char *suspect;

struct batch {
    uint64_t seed;
    void (*check)(struct dice *dice, struct batch *batch);
    int checked, skipped;
};

static void describe_arrays(struct text *text, const char *role, const struct array *arrays)
{
    for (int i = 0; i < MAX_TRIAL_ARRAYS && arrays[i].name; i++) {
        const struct array *array = &arrays[i];
        gpuops_shape strides = {array->strides ? array->shape.rank : 0, {0}};
        for (int axis = 0; axis < strides.rank; axis++)
            strides.extents[axis] = array->strides[axis];
        text_add(text, "%s %s: %s %s, strides %s, offset %" PRId64 "%s\n", role, array->name,
                 array->dtype ? dtype_info(array->dtype)->name : "",
                 shape_text(&arena, &array->shape), shape_text(&arena, &strides), array->offset,
                 array->on_host ? ", on the host" : "");
    }
}

static void suspect_trial(const struct batch *batch, const struct trial *trial)
{
    struct text text = {.arena = &arena};
    text_add(&text, "seed %" PRIu64 "%s:\n%s\n", batch->seed,
             trial->flags & GPUOPS_PLAN_NO_FUSE ? ", unfused" : "", trial->graph);
    describe_arrays(&text, "input", trial->inputs);
    describe_arrays(&text, "output", trial->outputs);
    suspect = text_string(&text);
}

int show_failed_graph(void **state)
{
    (void)state;
    for (const char *line = suspect; line && *line; line = strchr(line, '\n') + 1)
        print_error("%.*s\n", (int)strcspn(line, "\n"), line);
    suspect = NULL;
    arena_release(&arena);
    return 0;
}

static void check_plans(struct dice *dice, struct batch *batch)
{
    const char *const devices[] = {"sm_90", "sm_90", "sm_75", test_device()};
    struct trial trial = draw_graph(dice, INT64_C(1) << (one_in(dice, 4) ? 33 : 18)).trial;
    trial.flags = one_in(dice, 8) ? GPUOPS_PLAN_NO_FUSE : 0;
    suspect_trial(batch, &trial);
    const char *device = DRAW_FROM(dice, devices);
    const char *message = error_message(inspect_trial(device, &trial, assert_plan_is_sound, NULL));
    if (*message)
        fail_msg("for %s: %s", device, message);
    batch->checked++;
}

/* With `nudge`, each real input is off by about its last bit in f32. */
static struct trial with_data(const struct random_graph *graph, bool nudge)
{
    struct trial trial = graph->trial;
    for (int i = 0; i < MAX_TRIAL_ARRAYS && trial.inputs[i].name; i++) {
        struct array *input = &trial.inputs[i];
        input->data = random_array(input->name, input->dtype, input->shape, graph->ranges[i][0],
                                   graph->ranges[i][1])
                          .data;
        const bool inexact = dtype_info(input->dtype)->kind >= GPUOPS_KIND_REAL;
        for (int64_t j = 0; nudge && inexact && j < array_elements(input); j++)
            array_set(input, j, array_get(input, j) * (1 + 0x1p-22 * sin((double)j + 1)));
    }
    return trial;
}

static double in_epsilons(double error, const struct array *array)
{
    const gpuops_dtype_info *info = dtype_info(array->dtype);
    if (info->bytes == 2)
        return error / tolerance;
    return ldexp(error, info->real_type == GPUOPS_F64 ? 52 : 23);
}

static bool is_near(const struct array *found, const struct array *expected)
{
    return error_in_epsilons(found, expected) <=
           (dtype_info(found->dtype)->bytes == 2 ? 0.5 : in_epsilons(most_sensitivity, found));
}

/* Another order of evaluation might overflow on the way to a huge result. */
static bool is_moderate(const struct array *array)
{
    for (int64_t i = 0; i < array_elements(array); i++)
        if (!(cabs(array_get(array, i)) < 1e15))
            return dtype_info(array->dtype)->kind < GPUOPS_KIND_REAL;
    return true;
}

static void check_results(struct dice *dice, struct batch *batch)
{
    const struct random_graph graph = draw_graph(dice, one_in(dice, 5) ? 1 << 17 : 1 << 13);
    struct trial trial = with_data(&graph, true);
    suspect_trial(batch, &trial);
    const struct outcome nudged = try_trial("cpu", &trial);
    trial = with_data(&graph, false);
    const struct outcome on_cpu = try_trial("cpu", &trial);
    assert_ok(inspect_trial(test_device(), &trial, assert_plan_is_sound, NULL));
    trial.flags = GPUOPS_PLAN_REFERENCE;
    const struct outcome expected = try_trial("cpu", &trial);
    if (nudged.status == GPUOPS_NUMBERS_FAILED || on_cpu.status == GPUOPS_NUMBERS_FAILED ||
        expected.status == GPUOPS_NUMBERS_FAILED) {
        batch->skipped += on_cpu.output_count;
        return;
    }
    assert_string_equal(expected.message, "");
    trial.runs = 2;
    for (int fuse = 1; fuse >= 0; fuse--) {
        trial.flags = fuse ? 0 : GPUOPS_PLAN_NO_FUSE;
        suspect_trial(batch, &trial);
        const struct outcome found = run_trial(test_device(), &trial);
        for (int i = 0; i < found.output_count; i++) {
            const bool stable = is_moderate(&expected.outputs[i]) &&
                                is_near(&on_cpu.outputs[i], &expected.outputs[i]) &&
                                is_near(&nudged.outputs[i], &expected.outputs[i]);
            if (stable)
                assert_close(&found.outputs[i], &expected.outputs[i],
                             in_epsilons(tolerance, &found.outputs[i]));
            *(stable ? &batch->checked : &batch->skipped) += fuse;
        }
    }
}

static gpuops_status check_seed(void *argument, struct error *error)
{
    (void)error;
    struct batch *batch = argument;
    batch->check(&(struct dice){batch->seed << 24, &arena}, batch);
    return GPUOPS_OK;
}

static void check_seeds(struct batch batch, int count, const char *what)
{
    for (int i = 0; i < count; i++, batch.seed++) {
        assert_int_equal(arena_guard(&arena, check_seed, &batch, &(struct error){0}), GPUOPS_OK);
        suspect = NULL;
        arena_release(&arena);
    }
    print_message("%d %s checked, %d skipped\n", batch.checked, what, batch.skipped);
    assert_true(count < 4 || 8 * batch.checked > batch.skipped);
}

void assert_random_graphs_plan(uint64_t first, int count)
{
    check_seeds((struct batch){first, check_plans}, count, "plans");
}

void assert_random_graphs_agree(uint64_t first, int count)
{
    check_seeds((struct batch){first, check_results}, count, "outputs");
}
