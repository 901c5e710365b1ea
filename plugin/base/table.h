/* A hash table from byte strings to pointers, in an arena. */
#ifndef GPUOPS_BASE_TABLE_H
#define GPUOPS_BASE_TABLE_H

#include "plugin/base/arena.h"

/* Starts as zeros. */
struct table {
    struct table_entry *entries;
    size_t count, capacity;
};

uint64_t hash_bytes(const void *key, size_t key_bytes);

/* NULL if the key is absent. */
void *table_find(const struct table *table, const void *key, size_t key_bytes);
/* Copies the key, and replaces any earlier value. */
void table_put(struct arena *arena, struct table *table, const void *key, size_t key_bytes,
               void *value);

void *table_find_name(const struct table *table, const char *name);
void table_put_name(struct arena *arena, struct table *table, const char *name, void *value);

#endif
