/* Threads that share out numbered tasks with their caller. */
#ifndef GPUOPS_CPU_POOL_H
#define GPUOPS_CPU_POOL_H

#include <stdint.h>

struct pool;

/* `worker` is below the pool's size, and is 0 for the caller. */
typedef void task_function(void *job, int64_t task, int worker);

/* The processors that this process may use. */
int usable_processors(void);

/* `size` counts the caller. NULL if memory or threads ran out. */
struct pool *pool_create(int size);
void pool_release(struct pool *pool);
/* Returns when every task is done. Only the first `workers` take part. */
void pool_run(struct pool *pool, int workers, int64_t task_count, task_function *function,
              void *job);

#endif
