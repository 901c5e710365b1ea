#include "plugin/cpu/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t seats_opened, helpers_left;
    bool closing;

    task_function *function;
    void *job;
    int64_t task_count;
    atomic_int_fast64_t next_task;
    int seats;   /* The helpers that may still join this job; the last seat is taken first. */
    int helpers; /* Those at work on it. */

    int thread_count;
    pthread_t threads[];
};

int usable_processors(void)
{
    cpu_set_t processors;
    return sched_getaffinity(0, sizeof processors, &processors) ? 1 : CPU_COUNT(&processors);
}

static void take_tasks(struct pool *pool, int worker)
{
    for (int64_t task; (task = atomic_fetch_add(&pool->next_task, 1)) < pool->task_count;)
        pool->function(pool->job, task, worker);
}

static void *help(void *argument)
{
    struct pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        if (!pool->seats) {
            pthread_cond_wait(&pool->seats_opened, &pool->lock);
            continue;
        }
        const int worker = pool->seats--;
        pool->helpers++;
        pthread_mutex_unlock(&pool->lock);
        take_tasks(pool, worker);
        pthread_mutex_lock(&pool->lock);
        if (!--pool->helpers)
            pthread_cond_signal(&pool->helpers_left);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

struct pool *pool_create(int size)
{
    struct pool *pool = calloc(1, sizeof *pool + size * sizeof *pool->threads);
    if (!pool)
        return NULL;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->seats_opened, NULL);
    pthread_cond_init(&pool->helpers_left, NULL);

    /* The host's signals are for the host's threads. */
    sigset_t all;
    sigset_t blocked;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &blocked);
    while (pool->thread_count < size - 1 &&
           !pthread_create(&pool->threads[pool->thread_count], NULL, help, pool))
        pool->thread_count++;
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    if (pool->thread_count == size - 1)
        return pool;
    pool_release(pool);
    return NULL;
}

void pool_release(struct pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->seats_opened);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->helpers_left);
    pthread_cond_destroy(&pool->seats_opened);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

void pool_run(struct pool *pool, int workers, int64_t task_count, task_function *function,
              void *job)
{
    if (workers <= 1) {
        for (int64_t task = 0; task < task_count; task++)
            function(job, task, 0);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    pool->function = function;
    pool->job = job;
    pool->task_count = task_count;
    atomic_store(&pool->next_task, 0);
    pool->seats = workers - 1;
    pthread_cond_broadcast(&pool->seats_opened);
    pthread_mutex_unlock(&pool->lock);

    take_tasks(pool, 0);

    pthread_mutex_lock(&pool->lock);
    pool->seats = 0;
    while (pool->helpers)
        pthread_cond_wait(&pool->helpers_left, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}
