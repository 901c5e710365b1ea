#include "tests/support/matrices.h"

#include <complex.h>
#include <math.h>

struct matrix empty_matrix(int64_t rows, int64_t capacity)
{
    return (struct matrix){rows,
                           capacity,
                           0,
                           test_allocate((size_t)capacity * sizeof(int32_t)),
                           test_allocate((size_t)capacity * sizeof(int32_t)),
                           test_allocate((size_t)capacity * sizeof(double))};
}

void add_entry(struct matrix *matrix, int64_t row, int64_t column, double value)
{
    assert_true(matrix->count < matrix->capacity);
    matrix->entry_rows[matrix->count] = (int32_t)row;
    matrix->columns[matrix->count] = (int32_t)column;
    matrix->values[matrix->count++] = value;
}

void add_edge(struct matrix *matrix, int64_t a, int64_t b, double weight, double dominance)
{
    add_entry(matrix, a, b, -weight);
    add_entry(matrix, b, a, -weight);
    if (dominance != 0) {
        add_entry(matrix, a, a, dominance * weight);
        add_entry(matrix, b, b, dominance * weight);
    }
}

void add_diagonal(struct matrix *matrix, int64_t first, double value)
{
    for (int64_t row = first; row < matrix->rows; row++)
        add_entry(matrix, row, row, value);
}

void add_poisson(struct matrix *matrix, int64_t side)
{
    for (int64_t i = 0; i < side * side; i++) {
        add_entry(matrix, i, i, 4);
        if (i % side)
            add_edge(matrix, i, i - 1, 1, 0);
        if (i >= side)
            add_edge(matrix, i, i - side, 1, 0);
    }
    add_diagonal(matrix, side * side, 1);
}

void add_workload(struct matrix *matrix, int64_t reach)
{
    const int64_t n = matrix->rows;
    const struct array draws = random_array("draws", GPUOPS_F64, SHAPE(n, 16), 0, 1);
    double *sums = test_allocate((size_t)n * sizeof *sums);
    for (int64_t row = 0; row < n; row++)
        for (int64_t k = 0; k < 2 + row * 7 % 15; k++) {
            const double draw = real_of(&draws, 16 * row + k), weight = (double)(k % 4 + 1) / 4;
            const int64_t other = (row + (int64_t)(draw * (double)reach)) % n;
            if (other % 8 == row % 8)
                continue;
            add_edge(matrix, row, other, weight, 0);
            sums[row] += weight;
            sums[other] += weight;
        }
    for (int64_t row = 0; row < n; row++)
        add_entry(matrix, row, row, fmax(1.01 * sums[row], 0.25));
}

struct trial matrix_trial(const char *graph, const struct matrix *matrix, gpuops_dtype dtype)
{
    struct trial trial = {graph};
    trial.inputs[INDPTR] = zero_array("A.indptr", GPUOPS_I32, SHAPE(matrix->rows + 1));
    trial.inputs[INDICES] = zero_array("A.indices", GPUOPS_I32, SHAPE(matrix->capacity));
    trial.inputs[ENTRIES] = zero_array("A.values", dtype, SHAPE(matrix->capacity));
    int32_t *indptr = trial.inputs[INDPTR].data, *indices = trial.inputs[INDICES].data;
    for (int64_t i = 0; i < matrix->count; i++)
        indptr[matrix->entry_rows[i]]++;
    for (int64_t row = 0; row < matrix->rows; row++)
        indptr[row + 1] += indptr[row];
    for (int64_t i = matrix->count - 1; i >= 0; i--) {
        const int32_t at = --indptr[matrix->entry_rows[i]];
        indices[at] = matrix->columns[i];
        array_set(&trial.inputs[ENTRIES], at, matrix->values[i]);
    }
    return trial;
}

double real_of(const struct array *array, int64_t index)
{
    return creal(array_get(array, index));
}

double relative_residual(const struct trial *trial, const struct array *b, const struct array *x,
                         int64_t problem)
{
    const struct array *a = trial->inputs;
    const int64_t n = a[INDPTR].shape.extents[0] - 1;
    long double residuals = 0, rights = 0;
    for (int64_t row = 0; row < n; row++) {
        long double rest = real_of(b, problem * n + row);
        rights += rest * rest;
        for (int64_t at = (int64_t)real_of(&a[INDPTR], row);
             at < (int64_t)real_of(&a[INDPTR], row + 1); at++)
            rest -= (long double)real_of(&a[ENTRIES], at) *
                    real_of(x, problem * n + (int64_t)real_of(&a[INDICES], at));
        residuals += rest * rest;
    }
    return (double)sqrtl(residuals / rights);
}
