/* Sparse matrices for tests, built an entry at a time. */
#ifndef GPUOPS_TESTS_MATRICES_H
#define GPUOPS_TESTS_MATRICES_H

#include "tests/support/harness.h"

struct matrix {
    int64_t rows, capacity, count;
    int32_t *entry_rows, *columns;
    double *values;
};

/* Its arrays have `capacity` entries however many are added, so that matrices can share kernels. */
struct matrix empty_matrix(int64_t rows, int64_t capacity);
void add_entry(struct matrix *matrix, int64_t row, int64_t column, double value);
/* -weight on both sides, and `dominance` times the weight on both diagonals. */
void add_edge(struct matrix *matrix, int64_t a, int64_t b, double weight, double dominance);
/* Puts `value` on the diagonal of the rows from `first` on. */
void add_diagonal(struct matrix *matrix, int64_t first, double value);
/* Five points, side by side rows of it, and the identity in any rows after those. */
void add_poisson(struct matrix *matrix, int64_t side);
/* Row i has colour i % 8, about 16 neighbours within `reach`, and 1.01 times their weight. */
void add_workload(struct matrix *matrix, int64_t reach);

enum { INDPTR, INDICES, ENTRIES, AFTER_MATRIX };
/* A trial whose first inputs are the matrix A. A row keeps its entries in the order of adding. */
struct trial matrix_trial(const char *graph, const struct matrix *matrix, gpuops_dtype dtype);

/* ||b - A x|| / ||b|| for one problem of a batch, with the values as the trial has them. */
double relative_residual(const struct trial *trial, const struct array *b, const struct array *x,
                         int64_t problem);
double real_of(const struct array *array, int64_t index);

#endif
