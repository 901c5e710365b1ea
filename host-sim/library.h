/* libgpuops.so, as a host sees it. */
#ifndef SIM_LIBRARY_H
#define SIM_LIBRARY_H

#include "gpuops.h"
#include "host-sim/json.h"
#include "host-sim/status.h"

extern const gpuops_api *api;

/* Loads `path`; if that is NULL, the library beside the program, in ../lib, or on the system. */
enum status library_open(const char *path);
void library_close(void);

/* A context on `cpu`, for the simulator's own casts. */
gpuops_context *cast_context(void);

/* Takes over what a slot of the table returned. */
enum status adopt_error(gpuops_error *error);
#define CALL(slot) TRY(adopt_error(slot))

/* Parses and releases a JSON text from the library. */
enum status adopt_json(char *text, cJSON **json);

enum status open_context(const char *device, const char *op_path, gpuops_context **context);
enum status describe(gpuops_context *context, gpuops_topic topic, cJSON **json);

/* Parses a graph whose output y is an expression of its input x, cast to `dtype`. */
enum status parse_map_graph(gpuops_context *context, const char *expression, const char *dtype,
                            gpuops_graph **graph);

#endif
