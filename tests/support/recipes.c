#include "tests/support/recipes.h"

#include "tests/support/shell.h"
#include "tests/support/toolbox.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RECIPES = 19, MOST_VALUES = 16 };

struct recipe {
    struct trial trial;
    struct array expected[MAX_TRIAL_ARRAYS];
};

/* The inside of the next block that opens with `fence`, or NULL. Moves past it. */
static char *take_block(const char **page, const char *fence)
{
    const char *start = strstr(*page, fence);
    if (!start)
        return NULL;
    start += strlen(fence);
    *page = strstr(start, "\n```\n");
    assert_non_null(*page);
    return test_format("%.*s", (int)(*page - start), start);
}

static struct array read_array(const char *line)
{
    char name[32];
    assert_int_equal(sscanf(line, "%*s %31s", name), 1);
    double values[MOST_VALUES];
    int64_t count = 0;
    for (char *at = strchr(line, '='); at; at = strchr(at, ',')) {
        assert_true(count < MOST_VALUES);
        values[count++] = strtod(at + strspn(at, "=[, "), &at);
    }
    return literal_array(test_format("%s", name), strchr(line, '.') ? GPUOPS_F32 : GPUOPS_I32,
                         strchr(line, '[') ? SHAPE(count) : SCALAR_SHAPE, (size_t)count, values);
}

static bool take_recipe(const char **page, struct recipe *recipe)
{
    const char *nodes = take_block(page, "```json\n["), *outputs = "";
    if (!nodes)
        return false;
    *recipe = (struct recipe){0};
    struct array *input = recipe->trial.inputs, *output = recipe->expected;
    char *rest = take_block(page, "```text\n");
    for (const char *line; (line = strsep(&rest, "\n"));) {
        if (line[0] == 'i') {
            *input++ = read_array(line);
            continue;
        }
        *output = read_array(line);
        outputs = test_format("%s%s'%s'", outputs, *outputs ? ", " : "", output++->name);
    }
    set_graph(&recipe->trial, test_format("%.*s", (int)strlen(nodes) - 1, nodes), outputs);
    return true;
}

static void assert_gives_its_example(const struct recipe *recipe, const char *device)
{
    const struct outcome outcome = run_trial(device, &recipe->trial);
    for (int i = 0; i < outcome.output_count; i++) {
        const struct array *found = &outcome.outputs[i], *expected = &recipe->expected[i];
        assert_int_equal(found->shape.rank, expected->shape.rank);
        assert_int_equal(array_elements(found), array_elements(expected));
        for (int64_t j = 0; j < array_elements(found); j++)
            if (array_get(found, j) != array_get(expected, j))
                fail_msg("%s[%d] is wrong on %s in %s", found->name, (int)j, device,
                         recipe->trial.graph);
    }
}

void assert_recipes_work(const char *device, int stride)
{
    const char *page = read_file("docs/algorithms.md", NULL);
    int count = 0;
    for (struct recipe recipe; take_recipe(&page, &recipe); count++)
        if (count % stride == 0)
            assert_gives_its_example(&recipe, device);
    assert_int_equal(count, RECIPES);
}

void assert_recipes_are_one_launch(void)
{
    const char *page = read_file("docs/algorithms.md", NULL);
    for (struct recipe recipe; take_recipe(&page, &recipe);)
        if (count_launches(&recipe.trial) != 1)
            fail_msg("%s", explain_trial(&recipe.trial, GPUOPS_EXPLAIN_TEXT));
}
