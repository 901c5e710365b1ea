/* Output files that appear together or not at all. Each is written under a temporary name in its
 * folder, which is removed if the command fails or is interrupted. For the main thread alone. */
#ifndef SIM_FILES_H
#define SIM_FILES_H

#include "host-sim/json.h"
#include "host-sim/status.h"

#include <stdio.h>

/* The stream belongs to this module. A device or a pipe is written directly. */
enum status open_output(const char *path, FILE **stream);
/* If every stream was written whole, standard output included, gives the files their names. */
enum status commit_outputs(void);
/* Closes the streams and removes what was not committed. */
void discard_outputs(void);

void write_json(FILE *stream, const cJSON *json);

#endif
