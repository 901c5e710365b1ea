/* For suites that give the simulator sparse matrices, from a scratch folder. */
#ifndef GPUOPS_TESTS_SPARSE_FILES_H
#define GPUOPS_TESTS_SPARSE_FILES_H

#include "tests/support/shell.h"

#include <limits.h>
#include <stdlib.h>

static char example[PATH_MAX], data_folder[PATH_MAX];

static inline int set_up(void **state)
{
    const char *folder = test_data_path("");
    if (!realpath("examples/pcg/matrix.json", example) ||
        (folder && !realpath(folder, data_folder)))
        return -1;
    return enter_scratch_folder(state);
}

/* To 1e-6 in f64, by the graph strict.json, which it writes. Skips the test without the data. */
static inline void assert_public_matrices_converge(const char *device)
{
    if (!*data_folder)
        skip();
    shell(0,
          "sed 's/\"op\"/\"rtol\": 1e-6, &/' '%s' > strict.json && for a in '%s'/spd/*.mtx; do "
          "\"$SIM\" run strict.json -i A=\"$a\" -i b=1 --device '%s' || exit; done",
          example, data_folder, device);
}

#endif
