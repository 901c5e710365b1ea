#include "plugin/backend/cache.h"

#include "plugin/backend/disk_cache.h"
#include "plugin/base/table.h"
#include "plugin/base/types.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_COMPILING_THREADS = 16 };

/* The library's version stands for the options that back ends always give. */
static char *key_of(const struct device *device, const struct recipe *recipe)
{
    char *key;
    const int length =
        asprintf(&key, "gpuops %s\n%s\n%s shared=%" PRId64 " contract=%d fast_math=%d\n%s",
                 GPUOPS_VERSION, device->compiler, recipe->entry, recipe->shared_bytes,
                 recipe->contract, recipe->fast_math, recipe->source);
    return length < 0 ? NULL : key;
}

static struct program *take_from_memory(struct cache *cache, const struct program *wanted)
{
    pthread_mutex_lock(&cache->lock);
    struct program *program = cache->programs;
    while (program && (program->hash != wanted->hash || strcmp(program->key, wanted->key) != 0))
        program = program->next;
    if (program)
        program->users++;
    pthread_mutex_unlock(&cache->lock);
    return program;
}

static bool load_from_disk(struct device *device, int folder, const struct recipe *recipe,
                           struct program *program)
{
    struct bytes binary;
    struct error ignored;
    const bool loaded =
        disk_cache_read(folder, program->key, &binary) &&
        device->backend->load(device, recipe, &binary, &program->handle, &ignored) == GPUOPS_OK;
    free(binary.data);
    return loaded;
}

static gpuops_status load_or_compile(const struct cache *cache, const struct recipe *recipe,
                                     struct program *program, struct error *error)
{
    struct device *device = cache->device;
    const int folder = disk_cache_open(cache->directory);
    if (folder < 0)
        return device->backend->compile(device, recipe, &program->handle, NULL, error);
    gpuops_status status = GPUOPS_OK;
    if (!load_from_disk(device, folder, recipe, program)) {
        struct bytes binary = {0};
        status = device->backend->compile(device, recipe, &program->handle, &binary, error);
        if (status == GPUOPS_OK)
            disk_cache_write(folder, program->key, &binary, DISK_CACHE_BYTES);
        free(binary.data);
    }
    close(folder);
    return status;
}

/* Two threads that miss on one recipe at once each add a program; the spare one ages out. */
static gpuops_status take(struct cache *cache, const struct recipe *recipe, struct program **taken,
                          struct error *error)
{
    struct program wanted = {.key = key_of(cache->device, recipe), .users = 1};
    if (!wanted.key)
        return OUT_OF_HOST_MEMORY(error);
    wanted.hash = hash_bytes(wanted.key, strlen(wanted.key));
    *taken = take_from_memory(cache, &wanted);
    if (*taken) {
        free(wanted.key);
        return GPUOPS_OK;
    }
    struct program *program = malloc(sizeof *program);
    const gpuops_status status =
        program ? load_or_compile(cache, recipe, &wanted, error) : OUT_OF_HOST_MEMORY(error);
    if (status != GPUOPS_OK) {
        free(wanted.key);
        free(program);
        return status;
    }
    pthread_mutex_lock(&cache->lock);
    *program = wanted;
    program->next = cache->programs;
    *taken = cache->programs = program;
    pthread_mutex_unlock(&cache->lock);
    return GPUOPS_OK;
}

static void keep_idle(struct cache *cache, int count)
{
    struct program **link = &cache->programs;
    while (*link) {
        struct program *program = *link;
        if (program->users > 0 || count-- > 0) {
            link = &program->next;
            continue;
        }
        *link = program->next;
        cache->device->backend->unload(cache->device, program->handle);
        free(program->key);
        free(program);
    }
}

void cache_drop(struct cache *cache, struct program *program)
{
    if (!program)
        return;
    pthread_mutex_lock(&cache->lock);
    struct program **link = &cache->programs;
    while (*link != program)
        link = &(*link)->next;
    *link = program->next;
    program->next = cache->programs;
    cache->programs = program;
    program->users--;
    keep_idle(cache, MAX_IDLE_PROGRAMS);
    pthread_mutex_unlock(&cache->lock);
}

void cache_close(struct cache *cache)
{
    if (!cache->device)
        return;
    keep_idle(cache, 0);
    cache->device->backend->close(cache->device);
    cache->device = NULL;
}

struct team {
    struct cache *cache;
    struct build *build;
    pthread_mutex_t lock; /* Over the rest. */
    int begun, done;
    gpuops_status status;
    struct error *error;
};

static void *work(void *argument)
{
    struct team *team = argument;
    struct build *build = team->build;
    pthread_mutex_lock(&team->lock);
    while (team->status == GPUOPS_OK && team->begun < build->count) {
        const int i = team->begun++;
        pthread_mutex_unlock(&team->lock);
        struct error error;
        const gpuops_status status =
            take(team->cache, &build->recipes[i], &build->programs[i], &error);
        pthread_mutex_lock(&team->lock);
        if (status == GPUOPS_OK && build->progress) {
            build->progress(build->user, ++team->done, build->count);
        } else if (status != GPUOPS_OK && (team->status == GPUOPS_OK || i < build->failed)) {
            team->status = status;
            *team->error = error;
            build->failed = i;
        }
    }
    pthread_mutex_unlock(&team->lock);
    return NULL;
}

gpuops_status cache_build(struct cache *cache, struct build *build, struct error *error)
{
    struct team team = {
        .cache = cache, .build = build, .lock = PTHREAD_MUTEX_INITIALIZER, .error = error};
    cpu_set_t processors;
    const int available =
        sched_getaffinity(0, sizeof processors, &processors) == 0 ? CPU_COUNT(&processors) : 1;
    const int wanted = (int)least(least(build->count, available), MAX_COMPILING_THREADS) - 1;
    pthread_t helpers[MAX_COMPILING_THREADS];
    int started = 0;
    while (started < wanted && pthread_create(&helpers[started], NULL, work, &team) == 0)
        started++;
    work(&team);
    for (int i = 0; i < started; i++)
        pthread_join(helpers[i], NULL);
    return team.status;
}
