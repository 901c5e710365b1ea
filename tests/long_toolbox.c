/* Sweeps sort, select, gather, scatter and searchsorted over types, lengths and axes. An argument
 * N/M takes every M-th case from the N-th, so that processes can share the work. */
#include "tests/support/recipes.h"
#include "tests/support/toolbox.h"

#include <stdlib.h>
#include <string.h>

static long share, shares = 1;

/* Each geometry (outer, length, inner, count) meets three of the types, in turn. */
static void sweep(void (*check)(const struct toolbox_case *), bool indexes)
{
    static const int64_t geometries[][4] = {
        {70001, 2, 1, 3},   {9, 7, 1, 1},      {33, 32, 1, 32},     {5, 257, 1, 1000},
        {3, 4096, 1, 4096}, {2, 8191, 1, 17},  {2, 16385, 1, 9000}, {1, 300007, 1, 300007},
        {3, 5, 40, 9},      {2, 300, 33, 300}, {1, 2049, 9, 100},   {2, 40000, 2, 20000}};
    enum { GEOMETRIES = sizeof geometries / sizeof *geometries, TYPES = GPUOPS_C128, ROUNDS = 3 };
    for (long i = share; i < ROUNDS * GEOMETRIES; i += shares) {
        const int64_t *sizes = geometries[i / ROUNDS];
        struct toolbox_case shape = {GPUOPS_BOOL + (i * 4 + i / TYPES) % TYPES,
                                     sizes[0],
                                     sizes[1],
                                     sizes[2],
                                     sizes[3],
                                     .reversed = i % 2,
                                     .shares_table = indexes && i % ROUNDS == 1,
                                     .omits_order = i % ROUNDS == 1};
        shape.combines = check == assert_scatters && i % ROUNDS == 2;
        shape.dtype = shape.combines ? GPUOPS_U32 : shape.dtype;
        print_message("case %ld\n", i);
        check(&shape);
    }
}

static void sort_is_right_at_every_size(void **state)
{
    sweep(assert_sorts, false);
}

static void select_is_right_at_every_size(void **state)
{
    sweep(assert_selects, false);
}

static void gather_is_right_at_every_size(void **state)
{
    sweep(assert_gathers, true);
}

static void scatter_is_right_at_every_size(void **state)
{
    sweep(assert_scatters, true);
}

static void searchsorted_is_right_at_every_size(void **state)
{
    sweep(assert_searches, true);
}

static void every_recipe_gives_its_example_on_the_device(void **state)
{
    if (share != 0)
        skip();
    assert_recipes_work(test_device(), 1);
}

int main(int argument_count, char **arguments)
{
    if (argument_count > 1 && strchr(arguments[1], '/')) {
        share = strtol(arguments[1], NULL, 10);
        shares = strtol(strchr(arguments[1], '/') + 1, NULL, 10);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sort_is_right_at_every_size),
        cmocka_unit_test(select_is_right_at_every_size),
        cmocka_unit_test(gather_is_right_at_every_size),
        cmocka_unit_test(scatter_is_right_at_every_size),
        cmocka_unit_test(searchsorted_is_right_at_every_size),
        cmocka_unit_test(every_recipe_gives_its_example_on_the_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
