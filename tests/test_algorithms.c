/* The recipes in docs/algorithms.md. long_toolbox.c runs them all on the test device. */
#include "tests/support/recipes.h"

static void every_recipe_gives_its_example_on_cpu(void **state)
{
    assert_recipes_work("cpu", 1);
}

static void a_sample_of_recipes_works_on_the_device(void **state)
{
    assert_recipes_work(test_device(), 9);
}

static void every_recipe_is_one_launch(void **state)
{
    assert_recipes_are_one_launch();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_recipe_gives_its_example_on_cpu),
        cmocka_unit_test(a_sample_of_recipes_works_on_the_device),
        cmocka_unit_test(every_recipe_is_one_launch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
