/* What the choice of a tiling is made from. */
#ifndef GPUOPS_TILING_H
#define GPUOPS_TILING_H

#include "schedule/groups.h"

/* How the group's rows lie to each other. */
struct strided {
    int element_bytes; /* 0 if no axis is strided. */
    int64_t adjacent_rows;
    int64_t shared_rows; /* That read each other's tiles, and so must be in one team. */
};

struct candidate {
    struct tiling tiling;
    gpuops_stage *stages; /* By task. */
    int64_t team_bytes;
    int registers;
    double cost;
};

/* ---- strides.c ---- */

/* Also sets the tiling's order of rows, and whether it goes across them. */
struct strided survey_rows(struct scheduler *scheduler, const struct group *group,
                           struct tiling *tiling);

/* ---- footprint.c ---- */

int64_t row_registers(int64_t length, const struct value *value, int lanes);
/* Results of earlier stages that wait in registers while task `running` runs. */
int64_t waiting_registers(const struct group *group, int running, int lanes);
/* The scratch that a team cannot do without. */
int64_t team_bytes(const struct scheduler *scheduler, const struct group *group,
                   const struct candidate *candidate);

#endif
