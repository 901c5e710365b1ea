/* One device's compiled kernels: in memory, else on disk, else from the compiler. */
#ifndef GPUOPS_BACKEND_CACHE_H
#define GPUOPS_BACKEND_CACHE_H

#include "plugin/backend/backend.h"

#include <pthread.h>

enum { MAX_IDLE_PROGRAMS = 128 };

struct program {
    void *handle; /* The back end's. */
    char *key;
    uint64_t hash;
    int users;
    struct program *next;
};

struct cache {
    struct device *device; /* Owned; may be NULL. */
    const char *directory; /* Borrowed; "" for none. */
    pthread_mutex_t lock;
    struct program *programs; /* The one dropped last comes first. */
};

#define CACHE_IN(folder) ((struct cache){.directory = (folder), .lock = PTHREAD_MUTEX_INITIALIZER})

struct build {
    int count;
    const struct recipe *recipes;
    struct program **programs; /* Start as NULL. Drop them all, even after a failure. */
    void (*progress)(void *user, size_t done, size_t total);
    void *user;
    int failed; /* Set to the recipe that failed. */
};

/* Works on several threads. */
gpuops_status cache_build(struct cache *cache, struct build *build, struct error *error);
/* Accepts NULL. */
void cache_drop(struct cache *cache, struct program *program);
/* Closes the device too. */
void cache_close(struct cache *cache);

#endif
