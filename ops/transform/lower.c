/* Fourier transforms that are no single stage on a device become subgraphs of ones that are. */
#include "ops/transform/transform.h"

#include <inttypes.h>
#include <math.h>

enum {
    MAX_COLUMN = 4096,
    MAX_CLUSTER_POINTS =
        65536, /* A square split this small is one launch, which pays if it is alone. */
};

/* The longest columns that are one stage and no longer than the rows. Past two stages, the rest is
 * split again. */
static int64_t column_length(const gpuops_node *node, const gpuops_target *target)
{
    struct transform column = *(const struct transform *)node->state;
    const int64_t n = column.length;
    for (column.length = MAX_COLUMN; !is_one_stage(&column, target, true);)
        column.length /= 2;
    const int64_t most = column.length * column.length;
    const bool square = 4 * n > most || (n <= MAX_CLUSTER_POINTS && node->alone);
    /* Measured: of two unequal stages, the columns should be the shorter. */
    const double root = n > most ? cbrt((double)n) : sqrt((double)(square ? n : n / 2));
    int64_t length = node->services->tuning(node, "fft_column", (int64_t)(root + 1e-6));
    length = length < 2 ? 2 : length < n ? length : n / 2;
    while (length > 1 && n % length)
        length--;
    return length > 1 ? length : smallest_factor(n);
}

static void add_long_roots(struct line *line, const struct transform *transform, int64_t column,
                           int64_t row)
{
    gpuops_shape shape = {1 - line->axis, {column, row}};
    for (int axis = 2; axis < shape.rank; axis++)
        shape.extents[axis] = 1;
    ADD_NODE(line,
             "{'op':'map','expr':'exp(%s2j * pi * (index(0) * index(1)) / %" PRId64
             ")','shape':%s,'dtype':'%s','out':'roots'}",
             transform->inverse ? "" : "-", transform->length,
             line->node->services->list_text(line->node, &shape), line->complex_type);
}

/* The signal as a matrix: columns, then rows, then a transposition. The inverse takes the same
 * steps backwards, so that in a convolution the two transforms of the rows meet in one kernel. */
static void split_in_two(struct line *line, const struct transform *transform, int64_t column)
{
    gpuops_node *node = line->node;
    const int32_t axis = transform->axis;
    const int64_t row = transform->length / column;
    gpuops_shape matrix = line->shape, swap = {.rank = ++matrix.rank};
    for (int32_t i = 0; i < matrix.rank; i++) {
        matrix.extents[i] = line->shape.extents[i - (i > axis)];
        swap.extents[i] = i + (i == axis) - (i == axis + 1);
    }
    matrix.extents[axis + transform->inverse] = column;
    matrix.extents[axis + !transform->inverse] = row;
    const char *stage =
        LINE_TEXT(line, "{'op':'%s','in':'t','out':'t','norm':'%s','axis':", node->op,
                  node->services->text(node, "norm"));
    /* The stage of a smooth column applies the long transform's roots itself. */
    const bool smooth = largest_factor(column) <= MAX_PRIME;
    if (!smooth)
        add_long_roots(line, transform, column, row);
    const char *steps[] = {
        LINE_TEXT(line, "%s%d,'twist':%" PRId64 "}", stage, axis, smooth ? row : 0),
        smooth ? "{'op':'map','expr':'t','out':'t'}" : "{'op':'map','expr':'t * roots','out':'t'}",
        LINE_TEXT(line, "%s%d}", stage, axis + 1),
        LINE_TEXT(line, "{'op':'transpose','in':'t','axes':%s,'out':'t'}",
                  node->services->list_text(node, &swap))};
    ADD_NODE(line, "{'op':'reshape','in':'x','shape':%s,'out':'t'}",
             node->services->list_text(node, &matrix));
    for (int i = 0; i < 4; i++)
        ADD_NODE(line, "%s", steps[transform->inverse ? 3 - i : i]);
    ADD_NODE(line, "{'op':'reshape','in':'t','shape':%s,'out':'y'}",
             node->services->list_text(node, &line->shape));
}

/* The least of 4, 5, 6 or 8 times a power of two. */
static int64_t convolution_length(int64_t least)
{
    int64_t unit = 1;
    while (8 * unit < least)
        unit *= 2;
    return least <= 5 * unit ? 5 * unit : least <= 6 * unit ? 6 * unit : 8 * unit;
}

/* Bluestein: j k = (j^2 + k^2 - (k - j)^2) / 2 makes the transform a convolution with a chirp. */
static void convolve_with_chirp(struct line *line, const struct transform *transform)
{
    const int64_t n = transform->length, padded = convolution_length(2 * n - 2);
    const char *turn = LINE_TEXT(line, "%s1j * pi / %" PRId64, transform->inverse ? "" : "-", n);
    const char *distance = LINE_TEXT(line, "min(index(0), %" PRId64 " - index(0))", padded);
    add_table(line, "chirp", n,
              LINE_TEXT(line, "exp(%s * (index(0) ** 2 %% %" PRId64 "))", turn, 2 * n));
    add_table(line, "filter", padded,
              LINE_TEXT(line,
                        "%s < %" PRId64 " ? %.17g * exp(-(%s) * (%s ** 2 %% %" PRId64 ")) : 0",
                        distance, n, transform->scale / (double)padded, turn, distance, 2 * n));
    add_transform(line, "filter", "fft", "filter", padded);
    add_map(line, "t", "x * chirp");
    add_transform(line, "t", "fft", "t", padded);
    add_map(line, "t", "t * filter");
    add_transform(line, "t", "ifft", "t", padded);
    add_take(line, "t", "t", 0, n, 1);
    add_map(line, "y", "t * chirp");
}

/* The step of fft_real.cl's `mix_mirrored`, from the first `count` of `whole` and of its mirror. */
static void mix_mirrored(struct line *line, const struct transform *transform, const char *to,
                         int64_t count)
{
    const double scale = transform->inverse ? transform->scale : transform->scale / 2;
    const char *sign = transform->inverse ? "" : "-";
    add_take(line, "low", "whole", 0, count, 1);
    add_take(line, "high", "whole", transform->length / 2, count, -1);
    add_table(line, "factor", count,
              LINE_TEXT(line, "%s%.17gj * exp(%s2j * pi * index(0) / %" PRId64 ")", sign, scale,
                        sign, transform->length));
    add_map(line, to,
            LINE_TEXT(line, "(low + conj(high)) * %.17g + (low - conj(high)) * factor", scale));
}

/* An even length is half as many complex points. An odd one is taken as complex as it is. */
static void real_to_bins(struct line *line, const struct transform *transform)
{
    const int64_t n = transform->length;
    if (n % 2) {
        add_transform(line, "t", "fft", "x", n);
        add_map(line, "t", LINE_TEXT(line, "t * %.17g", transform->scale));
        add_take(line, "y", "t", 0, n / 2 + 1, 1);
        return;
    }
    add_take(line, "even", "x", 0, n / 2, 2);
    add_take(line, "odd", "x", 1, n / 2, 2);
    add_map(line, "t", "complex(even, odd)");
    add_transform(line, "t", "fft", "t", n / 2);
    add_take(line, "first", "t", 0, 1, 1);
    add_concat(line, "whole", "t", "first");
    mix_mirrored(line, transform, "y", n / 2 + 1);
}

static void bins_to_real(struct line *line, const struct transform *transform)
{
    const int64_t n = transform->length;
    add_map(line, "whole",
            LINE_TEXT(line,
                      "complex(real(x), index(%d) == 0 || 2 * index(%d) == %" PRId64
                      " ? 0 : imag(x))",
                      line->axis, line->axis, n));
    if (n % 2) {
        add_take(line, "high", "x", n / 2, n / 2, -1);
        add_map(line, "high", "conj(high)");
        add_concat(line, "t", "whole", "high");
        add_transform(line, "t", "ifft", "t", n);
        add_map(line, "y", LINE_TEXT(line, "real(t) * %.17g", transform->scale));
        return;
    }
    mix_mirrored(line, transform, "t", n / 2);
    add_transform(line, "t", "ifft", "t", n / 2);
    add_map(line, "even", "real(t)");
    add_map(line, "odd", "imag(t)");
    add_interleave(line, "y", "even", "odd", n);
}

static bool convolution_fits(const struct transform *transform, int64_t length,
                             const gpuops_target *target, bool strided)
{
    const struct transform padded = {.wide = transform->wide,
                                     .length = convolution_length(2 * length - 2)};
    return is_one_stage(&padded, target, strided);
}

/* A length with a large prime factor is one convolution if that fits on chip. If not, two shorter
 * transforms that each fit are two passes over the data, where the convolution is three over twice
 * as much. */
static bool is_best_convolved(const struct transform *transform, const gpuops_target *target,
                              bool strided, int64_t column)
{
    const int64_t n = transform->length;
    if (largest_factor(n) <= MAX_PRIME)
        return false;
    return convolution_fits(transform, n, target, strided) || column == n ||
           !convolution_fits(transform, column, target, true) ||
           !convolution_fits(transform, n / column, target, true);
}

gpuops_status lower_transform(gpuops_node *node, const gpuops_target *target)
{
    const struct transform *transform = node->state;
    const gpuops_shape *shape = &node->inputs->shape;
    const bool strided = gpuops_extent_product(shape, transform->axis + 1, shape->rank) > 2;
    if (transform->twist || is_one_stage(transform, target, strided))
        return GPUOPS_OK;
    if (shape->rank == GPUOPS_MAX_RANK)
        return node->services->fail(node,
                                    "a transform of length %" PRId64 " needs an axis to spare, and "
                                    "the input has all %d; reshape it to fewer",
                                    transform->length, GPUOPS_MAX_RANK);
    struct line line = start_line(node, transform);
    if (transform->kind == TRANSFORM_REAL) {
        (transform->inverse ? bins_to_real : real_to_bins)(&line, transform);
        return line.status;
    }
    const int64_t column = column_length(node, target);
    if (is_best_convolved(transform, target, strided, column))
        convolve_with_chirp(&line, transform);
    else
        split_in_two(&line, transform, column);
    return line.status;
}
