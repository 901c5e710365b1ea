#include "plugin/backend/devices.h"

#include "plugin/base/arena.h"

#include <stdio.h>
#include <string.h>

/* The usual card of each architecture: T4, A100, A10, L40S, H100, B200, RTX 5090. */
static const struct {
    int architecture, multiprocessors, shared_kibibytes;
} cards[] = {{75, 40, 64},   {80, 108, 163},  {86, 72, 99},  {89, 142, 99},
             {90, 132, 227}, {100, 148, 227}, {120, 170, 99}};

gpuops_target cuda_target(int architecture, int multiprocessors, int64_t max_shared_bytes)
{
    return (gpuops_target){.size = sizeof(gpuops_target),
                           .cuda = true,
                           .architecture = architecture,
                           .has_f64 = true,
                           .groups_progress = architecture >= 70,
                           .multiprocessors = multiprocessors,
                           .max_threads = 1024,
                           .max_shared_bytes = max_shared_bytes};
}

gpuops_status target_named(const char *name, gpuops_target *target, struct error *error)
{
    char known[COUNT_OF(cards) * sizeof ", sm_100"] = "";
    for (int i = 0; i < COUNT_OF(cards); i++) {
        char *last = known + strlen(known);
        snprintf(last, known + sizeof known - last, ", sm_%d", cards[i].architecture);
        if (!strcmp(name, last + 2)) {
            *target = cuda_target(cards[i].architecture, cards[i].multiprocessors,
                                  cards[i].shared_kibibytes * INT64_C(1024));
            return GPUOPS_OK;
        }
    }
    return REFUSE(error, NULL, "unknown target \"%.80s\"; the targets are %s", name, known + 2);
}
