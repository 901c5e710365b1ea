/* Transforms that are no single stage on a device. */
#include "ops/transform/transform.h"

#include <inttypes.h>

gpuops_status lower_transform(gpuops_node *node, const gpuops_target *target)
{
    (void)target;
    const struct transform *transform = node->state;
    if (largest_factor(transform->length) > MAX_PRIME ||
        (transform->kind == TRANSFORM_REAL && transform->length % 2))
        return node->services->fail(node, "a length of %" PRId64 " runs only on the cpu device",
                                    transform->length);
    return GPUOPS_OK;
}
