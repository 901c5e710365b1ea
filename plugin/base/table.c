#include "plugin/base/table.h"

#include <string.h>

struct table_entry {
    const void *key;
    size_t key_bytes;
    uint64_t hash;
    void *value;
};

/* FNV-1a, with the high half folded into the low bits that pick the slot. */
uint64_t hash_bytes(const void *key, size_t key_bytes)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < key_bytes; i++)
        hash = (hash ^ ((const unsigned char *)key)[i]) * 0x100000001b3;
    return hash ^ hash >> 32;
}

/* The entry that holds the key, or the empty one where it belongs. */
static struct table_entry *locate(const struct table *table, const struct table_entry *wanted)
{
    for (size_t slot = wanted->hash;; slot++) {
        struct table_entry *entry = &table->entries[slot & (table->capacity - 1)];
        if (!entry->key || (entry->hash == wanted->hash && entry->key_bytes == wanted->key_bytes &&
                            !memcmp(entry->key, wanted->key, wanted->key_bytes)))
            return entry;
    }
}

void *table_find(const struct table *table, const void *key, size_t key_bytes)
{
    const struct table_entry wanted = {key, key_bytes, hash_bytes(key, key_bytes), NULL};
    return table->count ? locate(table, &wanted)->value : NULL;
}

static void grow(struct arena *arena, struct table *table)
{
    struct table grown = {NULL, table->count, table->capacity ? 2 * table->capacity : 16};
    grown.entries = NEW_ARRAY(arena, struct table_entry, grown.capacity);
    for (size_t slot = 0; slot < table->capacity; slot++)
        if (table->entries[slot].key)
            *locate(&grown, &table->entries[slot]) = table->entries[slot];
    *table = grown;
}

void table_put(struct arena *arena, struct table *table, const void *key, size_t key_bytes,
               void *value)
{
    if (2 * table->count >= table->capacity)
        grow(arena, table);
    struct table_entry wanted = {key, key_bytes, hash_bytes(key, key_bytes), value};
    struct table_entry *entry = locate(table, &wanted);
    wanted.key = entry->key ? entry->key : arena_copy(arena, key, key_bytes, 1);
    table->count += !entry->key;
    *entry = wanted;
}

void *table_find_name(const struct table *table, const char *name)
{
    return table_find(table, name, strlen(name));
}

void table_put_name(struct arena *arena, struct table *table, const char *name, void *value)
{
    table_put(arena, table, name, strlen(name), value);
}
