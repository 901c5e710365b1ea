/* What the files of the Fourier transforms share. */
#ifndef GPUOPS_TRANSFORM_H
#define GPUOPS_TRANSFORM_H

#include "gpuops_op.h"

#include <complex.h>

enum transform_kind { TRANSFORM_COMPLEX, TRANSFORM_REAL };

/* The state of a node that transforms one axis, at the length that it has. */
struct transform {
    enum transform_kind kind;
    bool inverse;
    bool wide;      /* f64 */
    int64_t length; /* Of the signal. */
    double scale;
    const struct host_fft *host;
};

/* exp(-2 pi i k / n), exact at the multiples of a quarter turn. */
double complex unit_root(int64_t k, int64_t n);
int64_t smallest_factor(int64_t n);
int64_t largest_factor(int64_t n);

/* ---- host_fft.c: forward complex transforms of any length, in f64. ---- */

const struct host_fft *host_fft_plan(gpuops_node *node, int64_t length);
int64_t host_fft_scratch_points(const struct host_fft *fft);
void host_fft_run(const struct host_fft *fft, double complex *row, double complex *scratch);

/* ---- host.c ---- */

gpuops_status prepare_transform(gpuops_node *node, size_t *scratch_bytes);
void execute_transform(const gpuops_node *node, gpuops_rows *rows);

/* ---- passes.c: the plan of fft_core.cl. ---- */

enum { MAX_PASSES = 8, MAX_PRIME = 13 };

struct passes {
    int64_t points;
    int lanes;
    bool wide;
    int count;
    int radices[MAX_PASSES];
    int slots;        /* That a lane needs. */
    bool split_parts; /* Real and imaginary parts go through scratch in turn. */
    int64_t scratch_bytes;
    double cost;
};

/* False if the stage's lanes do not suit that many points. */
bool plan_passes(const gpuops_node *node, const gpuops_stage *stage, int64_t points, bool wide,
                 struct passes *passes);
/* Defines the core's macros, and adds its twiddles as an argument. */
void configure_passes(gpuops_node *node, gpuops_stage *stage, const struct passes *passes);
void put_complex(void *table, bool wide, int64_t index, double complex value);

/* ---- stage.c ---- */

bool tile_transform(const gpuops_node *node, gpuops_stage *stage);
void configure_transform(gpuops_node *node, gpuops_stage *stage);

/* ---- lower.c ---- */

gpuops_status lower_transform(gpuops_node *node, const gpuops_target *target);

#endif
