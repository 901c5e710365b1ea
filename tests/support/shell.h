/* Runs shell commands as a user would, in a scratch folder. In them $ROOT is the repository, $BUILD
 * the build folder and $SIM the simulator. */
#ifndef GPUOPS_TESTS_SHELL_H
#define GPUOPS_TESTS_SHELL_H

#include "tests/support/harness.h"

struct reply {
    int status;
    const char *output, *errors;
};

/* A group's set-up and tear-down. The scratch folder is the current one in between. */
int enter_scratch_folder(void **state);
int leave_scratch_folder(void **state);

/* Fails the test unless the command exits with `status`. */
struct reply shell(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* `$SIM arguments` exits with `status`, and says `part` on standard error. */
void assert_sim_fails(int status, const char *arguments, const char *part);

void write_file(const char *path, const char *text);
/* The file, with a 0 after it. `length` may be NULL. */
const char *read_file(const char *path, size_t *length);
/* A member of the object in a JSON text: a number, or the length of a list. */
double json_figure(const char *text, const char *key);

/* Writes a .npy file with this header, whose data begins at an odd offset. */
void write_npy(const char *path, int version, const char *header, const void *data, size_t bytes);
/* Writes a graph with one input x, declared as given ("{}"), and the output y = `expression`. */
void write_map_graph(const char *path, const char *declaration, const char *expression);

#endif
