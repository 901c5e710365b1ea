/* Times runs on the device's clock, each after a copy that is large enough to empty the caches. */
#ifndef SIM_STOPWATCH_H
#define SIM_STOPWATCH_H

#include "host-sim/commands.h"

enum { SPAN_KINDS = GPUOPS_SPAN_DOWNLOAD + 1 };

/* Moves some bytes on the device, half of them read and half written. */
struct copy {
    gpuops_graph *graph;
    struct array from, to;
    struct execution execution;
};

struct stopwatch {
    struct copy flush;
    bool shares_a_stream;  /* With the runners that it times. */
    double *samples;       /* Room for each kind of span in each run. */
    cJSON *trace, *events; /* The last run of every `time_runs`. */
};

/* Both start from a zeroed struct, which must then not move, and is released even after a failure.
 */
enum status copy_create(struct copy *copy, gpuops_context *context, double bytes);
enum status stopwatch_create(struct stopwatch *stopwatch, const struct session *session,
                             int64_t most_runs);
void copy_release(struct copy *copy);
void stopwatch_release(struct stopwatch *stopwatch);

/* After a run to warm up, the median microseconds spent in each kind of span. */
enum status time_runs(struct stopwatch *stopwatch, struct execution *execution, const char *title,
                      int64_t runs, double medians[SPAN_KINDS]);

double now_microseconds(void);
/* Sorts the samples. */
double median(double *samples, int64_t count);

#endif
