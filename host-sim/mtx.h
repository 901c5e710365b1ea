/* Matrix Market files. Values are i64 (u64 if "unsigned-integer"), f64 or c128; a pattern is ones.
 */
#ifndef SIM_MTX_H
#define SIM_MTX_H

#include "host-sim/array.h"

#include <stdio.h>

bool is_mtx_path(const char *path);

/* Fills a dense array that has only its name. Repeated entries add up. */
enum status mtx_read(const char *path, struct array *array);

/* Fills `indptr`, `indices` and `values`, which have only their names, and the matrix's shape.
 * Indices are i32 if they fit. Symmetry is expanded; a row keeps the file's order and repeats. */
enum status mtx_read_csr(const char *path, struct array parts[3], int64_t shape[2]);

/* Writes an array of up to two axes; a vector is one column. The caller checks the stream. */
enum status mtx_write(FILE *file, struct array *array);

#endif
