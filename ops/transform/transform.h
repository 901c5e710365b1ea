/* What the files of the transforms share. */
#ifndef GPUOPS_TRANSFORM_H
#define GPUOPS_TRANSFORM_H

#include "gpuops_op.h"

#include <complex.h>

#ifndef CMPLX /* glibc has it for GCC alone. */
#define CMPLX(re, im) __builtin_complex((double)(re), (double)(im))
#endif

enum transform_kind {
    TRANSFORM_COMPLEX,
    TRANSFORM_REAL,
    TRANSFORM_COSINE,
    TRANSFORM_SINE,
    TRANSFORM_HARTLEY,
};

/* A transform of one axis, at the length that its input has. It is a row node's state. */
struct transform {
    enum transform_kind kind;
    bool inverse;
    bool wide; /* f64 */
    int32_t axis;
    int64_t length; /* Of the signal. */
    double scale;
    int64_t twist; /* See fft_complex.cl. */
    const struct host_fft *host;
};

static inline int point_bytes(bool wide)
{
    return wide ? 16 : 8;
}

static inline gpuops_dtype point_dtype(bool wide)
{
    return wide ? GPUOPS_C128 : GPUOPS_C64;
}

/* ---- numbers.c ---- */

/* exp(-2 pi i k / n), exact at the multiples of a quarter turn. */
double complex unit_root(int64_t k, int64_t n);
int64_t smallest_factor(int64_t n);
int64_t largest_factor(int64_t n);
/* A number whose powers are all the nonzero remainders of a prime. */
int64_t generator_of(int64_t prime);
void put_complex(void *table, bool wide, int64_t index, double complex value);

/* ---- host_fft.c: forward complex transforms of any length, in f64. ---- */

const struct host_fft *host_fft_plan(gpuops_node *node, int64_t length);
int64_t host_fft_scratch_points(const struct host_fft *fft);
void host_fft_run(const struct host_fft *fft, double complex *row, double complex *scratch);

/* ---- host.c ---- */

gpuops_status prepare_transform(gpuops_node *node, size_t *scratch_bytes);
void execute_transform(const gpuops_node *node, gpuops_rows *rows);

/* ---- passes.c: the plan of fft_core.cl. ---- */

enum { MAX_PASSES = 8, MAX_PRIME = 47 };

struct passes {
    int64_t points;
    int lanes;
    bool wide;
    int count;
    int radices[MAX_PASSES];
    int slots;        /* That a lane needs. */
    bool split_parts; /* Real and imaginary parts go through scratch in turn. */
    double cost;      /* Instructions for each point, idle lanes included. */
};

/* Scratch skips `gap` items after each `period`. */
struct scratch_padding {
    int64_t period, gap;
};

/* False if the stage's lanes do not suit that many points. */
bool plan_passes(const gpuops_node *node, const gpuops_stage *stage, int64_t points, bool wide,
                 struct passes *passes);
/* The radices by which the row is held before and after the passes; 1 if it is striped. */
int first_radix(const struct passes *passes);
int last_radix(const struct passes *passes);
struct scratch_padding padding_after(const struct passes *passes, int pass);
int64_t scratch_points(const struct passes *passes);

/* ---- twiddles.c: defines the core's macros, and adds its table as an argument. ---- */

void configure_passes(gpuops_node *node, gpuops_stage *stage, const struct passes *passes);

/* ---- stage.c ---- */

/* Whether the transform is one stage, along a strided axis or a contiguous one. */
bool is_one_stage(const struct transform *transform, const gpuops_target *target, bool strided);
bool tile_transform(const gpuops_node *node, gpuops_stage *stage);
void configure_transform(gpuops_node *node, gpuops_stage *stage);

/* ---- line.c: adds nodes along one axis to an expansion. The first failure sticks. ---- */

struct line {
    gpuops_node *node;
    gpuops_shape shape; /* The input's. */
    int32_t axis;       /* Counted from the end, as a negative number. */
    const char *complex_type;
    gpuops_status status;
};

struct line start_line(gpuops_node *node, const struct transform *transform);
#define ADD_NODE(line, ...)                           \
    ((line)->status = (line)->status ? (line)->status \
                                     : (line)->node->services->expand((line)->node, __VA_ARGS__))
#define LINE_TEXT(line, ...) ((line)->node->services->format((line)->node, __VA_ARGS__))

void add_map(struct line *line, const char *to, const char *expression);
/* Complex values of `index(0)`, computed in f64, that broadcast along the axis. */
void add_table(struct line *line, const char *to, int64_t length, const char *expression);
/* `count` elements from `first` on. */
void add_take(struct line *line, const char *to, const char *from, int64_t first, int64_t count,
              int64_t step);
void add_pad(struct line *line, const char *to, const char *from, int64_t before, int64_t after);
void add_concat(struct line *line, const char *to, const char *front, const char *back);
/* Takes from `even` and `odd` in turn, which each have (length + 1) / 2 elements. */
void add_interleave(struct line *line, const char *to, const char *even, const char *odd,
                    int64_t length);
/* `op` is one of the Fourier transforms; it is not scaled. */
void add_transform(struct line *line, const char *to, const char *op, const char *from,
                   int64_t length);

/* ---- lower.c: Fourier transforms that are no single stage. ---- */

gpuops_status lower_transform(gpuops_node *node, const gpuops_target *target);

/* ---- trigonometric.c: cosine, sine and Hartley transforms, as steps around Fourier ones. ---- */

gpuops_status expand_trigonometric(gpuops_node *node, const struct transform *transform);

#endif
