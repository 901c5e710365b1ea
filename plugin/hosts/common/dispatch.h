/* What the adapters share: from a graph's text and a call's tensors to a cached plan and runner.
 *
 *     dispatch_take -> give each output its `data` -> dispatch_run -> dispatch_give_back
 *
 * Any number of threads may use a dispatcher. Functions that can fail return false and a fault. */
#ifndef GPUOPS_HOSTS_DISPATCH_H
#define GPUOPS_HOSTS_DISPATCH_H

#include "gpuops.h"

#include <cjson/cJSON.h>
#include <pthread.h>
#include <stdbool.h>

enum { DISPATCH_WORKSPACE_ALIGNMENT = 256 };

struct fault {
    gpuops_status status;
    char message[2048];
};

/* Starts as DISPATCHER. */
struct dispatcher {
    pthread_mutex_t lock;
    const gpuops_api *api;
    struct opened_context *contexts;
    bool lost_gpu;           /* To a fork. */
    struct job *jobs;        /* The last used comes first. */
    struct fault unreported; /* By a job that has been dropped. */
    /* If not NULL, called with a job's `keepsake` when the job is dropped. */
    void (*release_keepsake)(void *keepsake);
};

#define DISPATCHER(...)                                \
    {                                                  \
        .lock = PTHREAD_MUTEX_INITIALIZER, __VA_ARGS__ \
    }

struct span {
    const char *text;
    size_t length;
};

struct call {
    struct span graph, name;
    struct span device; /* As in gpuops_context_options, but empty for NULL. */
    bool on_host;       /* The outputs are, and the run is waited for. */
    size_t input_count;
    gpuops_binding *inputs; /* In the graph's order, without names. */
    void *stream;
    const void *framework; /* Calls from different ones never share a job. */
    /* Calls share prepared constants only if both of these are equal, and the version is not 0. */
    uint64_t owner, constants_version;
    /* The host never replays two of its CUDA graphs at once, so their runs may share a runner. */
    bool captures_share;
};

/* A plan with a runner on one stream. Between taking and giving back it is one thread's. */
struct job {
    const gpuops_signature *signature;
    uint64_t workspace_bytes;
    gpuops_tensor *outputs;
    void *keepsake; /* The adapter's: what must outlive the runner. */

    struct job *next;
    struct key {
        size_t bytes;
        char *data;
    } key;
    gpuops_context *context;
    gpuops_graph *graph;
    gpuops_plan *plan;
    gpuops_runner *runner;
    gpuops_tensor *inputs;
    void *stream;
    uint64_t constants_version, held_bytes, last_wait;
    bool is_new, taken, borrows_workspace;
    bool captured; /* A CUDA graph may use it at any time, so it is never dropped. */
};

bool dispatch_take(struct dispatcher *dispatcher, const struct call *call, struct job **job,
                   struct fault *fault);
/* `workspace` is the job's `workspace_bytes` on the device, or NULL for the runner's own. */
bool dispatch_run(struct dispatcher *dispatcher, struct job *job, const struct call *call,
                  void *workspace, struct fault *fault);
/* Drops the jobs used longest ago if there are too many. */
void dispatch_give_back(struct dispatcher *dispatcher, struct job *job);

/* Waits for every job that no thread has taken, and reports the first failure among their runs. */
bool dispatch_wait(struct dispatcher *dispatcher, struct fault *fault);
/* Drops all jobs but `most`, and tells how many are left besides the captured ones. */
size_t dispatch_trim(struct dispatcher *dispatcher, size_t most);
/* Releases everything. No thread may be using the dispatcher. */
void dispatch_close(struct dispatcher *dispatcher);
/* In the child of a fork: abandons all that the parent made. */
void dispatch_forked(struct dispatcher *dispatcher);

/* ---- library.c: the calls that need no cache. ---- */

/* Sets the fault, and returns false. */
bool fail(struct fault *fault, gpuops_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Releases `error`, which may be NULL. */
bool succeeded(const struct dispatcher *dispatcher, gpuops_error *error, struct fault *fault);

/* The context is the dispatcher's. Its `api` is set once this has succeeded. */
bool dispatch_context(struct dispatcher *dispatcher, struct span device, gpuops_context **context,
                      struct fault *fault);
void dispatch_close_contexts(struct dispatcher *dispatcher);
bool dispatch_has_gpu(const struct dispatcher *dispatcher);

struct parsed {
    gpuops_graph *graph;
    cJSON *ports; /* From graph_describe. */
};

/* Uses the call's graph, name and device. Release the result even after a failure. */
bool dispatch_parse(struct dispatcher *dispatcher, const struct call *call, struct parsed *parsed,
                    struct fault *fault);
void parsed_release(const struct dispatcher *dispatcher, struct parsed *parsed);
/* Gives the call's inputs their names, which last as long as `parsed`. */
bool parsed_options(const struct parsed *parsed, const struct call *call,
                    gpuops_plan_options *options, struct fault *fault);

#endif
