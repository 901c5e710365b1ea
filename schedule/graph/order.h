/* Ordering things so that each follows those that it needs. */
#ifndef GPUOPS_GRAPH_ORDER_H
#define GPUOPS_GRAPH_ORDER_H

#include "plugin/registry/fields.h"

struct need {
    int item;
    const char *name; /* The name that refers to it. */
};

struct needs {
    const char *place;
    LIST(struct need) list;
};

/* Sets `order` to the numbers below `count`, keeping their order where it can; or refuses a cycle.
 */
gpuops_status order_by_needs(struct site site, int count, const struct needs *needs, int **order);

#endif
