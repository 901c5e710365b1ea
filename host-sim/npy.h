/* NumPy's .npy files, versions 1 to 3. */
#ifndef SIM_NPY_H
#define SIM_NPY_H

#include "host-sim/array.h"

#include <stdio.h>

/* Fills an array that has only its name. Fortran order is kept, as strides. */
enum status npy_read(const char *path, struct array *array);

/* Writes a row-major array; bf16, which NumPy lacks, as f32. The caller checks the stream. */
enum status npy_write(FILE *file, struct array *array);

#endif
