/* `lu_rows` on the host, by LAPACK's getrf, which takes matrices by columns. */
#include "ops/host/lapack.h"
#include "ops/lu/host.h"

#include <float.h>
#include <string.h>

enum { TILE = 16, LINE_BYTES = 64, ALIASING_BYTES = 512 };

typedef void getrf(const int *m, const int *n, void *a, const int *lda, int *pivots, int *info);

/* One matrix in scratch. */
struct factors {
    const struct matrices *all;
    char *columns, *band; /* The second has TILE rows of the factors. */
    int *pivots, *order;
    int64_t pitch;
    size_t bytes;
};

/* Columns that are a power of two apart would share cache sets. */
static int64_t column_pitch(const struct matrices *all)
{
    const bool aliased = all->rows * all->type->bytes % ALIASING_BYTES == 0;
    return all->rows + (aliased ? LINE_BYTES / all->type->bytes : 0);
}

static size_t values_bytes(const struct matrices *all)
{
    return (size_t)((column_pitch(all) + lesser(TILE, all->rows)) * all->columns *
                    all->type->bytes);
}

gpuops_status lu_prepare_factor(gpuops_node *node, size_t *scratch_bytes)
{
    struct matrices *all = node->state;
    *scratch_bytes = values_bytes(all) + (size_t)(all->steps + all->rows) * sizeof(int);
    GPUOPS_TRY(lapack_find(node, all->dtype, "getrf2", &all->careful_routine));
    return lapack_find(node, all->dtype, "getrf", &all->routine);
}

static inline __attribute__((always_inline)) void transpose_values(char *to, int64_t to_pitch,
                                                                   const char *from,
                                                                   int64_t from_pitch, int64_t rows,
                                                                   int64_t columns, size_t bytes)
{
    for (int64_t first = 0; first < rows; first += TILE)
        for (int64_t j = 0; j < columns; j++)
            for (int64_t i = first; i < lesser(first + TILE, rows); i++)
                memcpy(to + (j * to_pitch + i) * bytes, from + (i * from_pitch + j) * bytes, bytes);
}

/* A constant size makes each copy one instruction. */
static void transpose(char *to, int64_t to_pitch, const char *from, int64_t from_pitch,
                      int64_t rows, int64_t columns, size_t bytes)
{
    if (bytes == sizeof(float))
        transpose_values(to, to_pitch, from, from_pitch, rows, columns, sizeof(float));
    else if (bytes == sizeof(double))
        transpose_values(to, to_pitch, from, from_pitch, rows, columns, sizeof(double));
    else
        transpose_values(to, to_pitch, from, from_pitch, rows, columns, 2 * sizeof(double));
}

static bool has_subnormal_pivot(const struct factors *factors)
{
    const gpuops_dtype_info *type = factors->all->type;
    const int parts = parts_in_value(type);
    for (int64_t k = 0; k < factors->all->steps; k++) {
        const int64_t first = k * (factors->pitch + 1) * parts;
        const double size = fmax(fabs(get_part(type, factors->columns, first)),
                                 fabs(get_part(type, factors->columns, first + parts - 1)));
        if (size > 0 && size < (type->real_type == GPUOPS_F32 ? FLT_MIN : DBL_MIN))
            return true;
    }
    return false;
}

static int factor(const struct factors *factors, const char *batch, int64_t matrix)
{
    const struct matrices *all = factors->all;
    const int m = (int)all->rows, n = (int)all->columns, pitch = (int)factors->pitch;
    int info = 0;
    /* OpenBLAS's getrf does not divide by a subnormal pivot; LAPACK's slower getrf2 does. */
    for (int careful = 0; all->steps && careful < 2; careful++) {
        if (careful && !has_subnormal_pivot(factors))
            break;
        transpose(factors->columns, pitch, batch + matrix * m * n * factors->bytes, n, m, n,
                  factors->bytes);
        ((getrf *)(careful ? all->careful_routine : all->routine))(&m, &n, factors->columns, &pitch,
                                                                   factors->pivots, &info);
    }
    for (int i = 0; i < m; i++)
        factors->order[i] = i;
    for (int k = 0; k < all->steps; k++) {
        /* OpenBLAS can point past the end of a column of NaN. */
        const int other = factors->pivots[k] =
            (int)lesser(greater(factors->pivots[k] - 1, k), m - 1);
        const int row = factors->order[k];
        factors->order[k] = factors->order[other];
        factors->order[other] = row;
    }
    return info;
}

/* `length` values: `copied` of `row`, then zeros, with a 1 at `one` if that is among them. */
static void write_unit_row(const struct factors *factors, char *to, int64_t length, const char *row,
                           int64_t copied, int64_t one)
{
    memcpy(to, row, copied * factors->bytes);
    memset(to + copied * factors->bytes, 0, (length - copied) * factors->bytes);
    if (one < length)
        set_part(factors->all->type, to + one * factors->bytes, 0, 1);
}

static void write_row(const struct factors *factors, void *const *outputs, int64_t matrix,
                      int64_t i, const char *row)
{
    const int64_t m = factors->all->rows, n = factors->all->columns, k = factors->all->steps;
    const int64_t place = matrix * m + i, origin = factors->order[i];
    const size_t bytes = factors->bytes;
    if (outputs[PACKED])
        memcpy((char *)outputs[PACKED] + place * n * bytes, row, n * bytes);
    if (outputs[LOWER])
        write_unit_row(factors, (char *)outputs[LOWER] + place * k * bytes, k, row, lesser(i, k),
                       i);
    if (outputs[MOVED_LOWER])
        write_unit_row(factors, (char *)outputs[MOVED_LOWER] + (matrix * m + origin) * k * bytes, k,
                       row, lesser(i, k), i);
    if (outputs[PERMUTATION])
        write_unit_row(factors, (char *)outputs[PERMUTATION] + place * m * bytes, m, row, 0,
                       origin);
    if (outputs[ORDER])
        ((int64_t *)outputs[ORDER])[place] = origin;
    if (outputs[PIVOTS] && i < k)
        ((int64_t *)outputs[PIVOTS])[matrix * k + i] = factors->pivots[i];
    if (outputs[UPPER] && i < k) {
        char *upper = memset((char *)outputs[UPPER] + (matrix * k + i) * n * bytes, 0, i * bytes);
        memcpy(upper + i * bytes, row + i * bytes, (n - i) * bytes);
    }
}

void lu_execute_factor(const gpuops_node *node, gpuops_rows *rows)
{
    const struct matrices *all = node->state;
    const int64_t m = all->rows, n = all->columns;
    const size_t bytes = (size_t)all->type->bytes;
    struct factors factors = {all, rows->scratch, .pitch = column_pitch(all), .bytes = bytes};
    factors.band = factors.columns + factors.pitch * n * bytes;
    factors.pivots = (int *)(factors.columns + values_bytes(all));
    factors.order = factors.pivots + all->steps;
    for (int64_t matrix = 0; matrix < rows->count; matrix++) {
        const int info = factor(&factors, rows->inputs[0], matrix);
        if (rows->outputs[INFO])
            ((int64_t *)rows->outputs[INFO])[matrix] = info;
        for (int64_t i = 0; i < m; i++) {
            if (i % TILE == 0)
                transpose(factors.band, n, factors.columns + i * bytes, factors.pitch, n,
                          lesser(TILE, m - i), bytes);
            write_row(&factors, rows->outputs, matrix, i, factors.band + i % TILE * n * bytes);
        }
    }
}
