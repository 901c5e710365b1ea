/* Memory that is freed all at once. Allocation never returns NULL: when memory runs out it unwinds
 * to the enclosing `arena_guard`, so code in between holds no lock and no other resource. */
#ifndef GPUOPS_BASE_ARENA_H
#define GPUOPS_BASE_ARENA_H

#include "plugin/base/error.h"

#include <setjmp.h>

/* Starts as zeros. One thread uses it at a time. */
struct arena {
    struct arena_block *blocks;
    char *next, *end;
    jmp_buf *guard;
};

/* Calls `work`, the only place from which the arena may be used. Guards nest. */
gpuops_status arena_guard(struct arena *arena, gpuops_status (*work)(void *, struct error *),
                          void *argument, struct error *error);
void arena_release(struct arena *arena);

/* Zeroed. Aligned to 64 from 64 bytes up, and to 16 below. */
void *arena_allocate(struct arena *arena, size_t count, size_t item_bytes)
    __attribute__((returns_nonnull));
void *arena_copy(struct arena *arena, const void *items, size_t count, size_t item_bytes)
    __attribute__((returns_nonnull));
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2)
    __attribute__((returns_nonnull));
char *arena_format_list(struct arena *arena, const char *format, va_list arguments)
    __attribute__((returns_nonnull));

#define NEW(arena, type) ((type *)arena_allocate(arena, 1, sizeof(type)))
#define NEW_ARRAY(arena, type, count) ((type *)arena_allocate(arena, count, sizeof(type)))

/* A growing array. It starts as zeros, and its items move when it grows. */
#define LIST(type)   \
    struct {         \
        type *items; \
        int count;   \
    }
#define APPEND(arena, list, item)                                                             \
    ((list).items = arena_make_room(arena, (list).items, (list).count, sizeof *(list).items), \
     (list).items[(list).count] = (item), (void)(list).count++)
void *arena_make_room(struct arena *arena, void *items, int count, size_t item_bytes)
    __attribute__((returns_nonnull));

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

#endif
