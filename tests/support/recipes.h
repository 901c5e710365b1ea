/* Runs the recipes in docs/algorithms.md. A recipe is a json block of nodes, and then a text block
 * of lines "in NAME = VALUE" and "out NAME = VALUE". An input with a decimal point is f32. */
#ifndef GPUOPS_TESTS_RECIPES_H
#define GPUOPS_TESTS_RECIPES_H

#include "tests/support/harness.h"

/* Every `stride`-th recipe gives its example. */
void assert_recipes_work(const char *device, int stride);
void assert_recipes_are_one_launch(void);

#endif
