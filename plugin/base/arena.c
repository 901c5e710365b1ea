#include "plugin/base/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Under AddressSanitizer each allocation is a block of its own, so that overruns are caught. */
#ifdef __SANITIZE_ADDRESS__
enum { BLOCK_BYTES = 0 };
#else
enum { BLOCK_BYTES = 32768 };
#endif
enum { WIDE_ALIGNMENT = 64, NARROW_ALIGNMENT = 16, FIRST_CAPACITY = 4 };

struct arena_block {
    struct arena_block *next;
};

gpuops_status arena_guard(struct arena *arena, gpuops_status (*work)(void *, struct error *),
                          void *argument, struct error *error)
{
    jmp_buf guard;
    jmp_buf *const outer = arena->guard;
    if (setjmp(guard)) {
        arena->guard = outer;
        return OUT_OF_HOST_MEMORY(error);
    }
    arena->guard = &guard;
    const gpuops_status status = work(argument, error);
    arena->guard = outer;
    return status;
}

void arena_release(struct arena *arena)
{
    struct arena_block *block = arena->blocks;
    *arena = (struct arena){0};
    while (block) {
        struct arena_block *next = block->next;
        free(block);
        block = next;
    }
}

static size_t gap_to_alignment(const char *address, size_t alignment)
{
    return -(uintptr_t)address & (alignment - 1);
}

static char *add_block(struct arena *arena, size_t bytes)
{
    struct arena_block *block = calloc(1, sizeof *block + WIDE_ALIGNMENT + bytes);
    if (!block)
        longjmp(*arena->guard, 1);
    block->next = arena->blocks;
    arena->blocks = block;
    char *start = (char *)(block + 1);
    return start + gap_to_alignment(start, WIDE_ALIGNMENT);
}

void *arena_allocate(struct arena *arena, size_t count, size_t item_bytes)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, item_bytes, &bytes) || bytes > PTRDIFF_MAX / 2)
        longjmp(*arena->guard, 1);
    if (bytes * 4 + 1 > BLOCK_BYTES)
        return add_block(arena, bytes);
    size_t gap =
        gap_to_alignment(arena->next, bytes >= WIDE_ALIGNMENT ? WIDE_ALIGNMENT : NARROW_ALIGNMENT);
    if (!arena->next || gap + bytes > (size_t)(arena->end - arena->next)) {
        arena->next = add_block(arena, BLOCK_BYTES);
        arena->end = arena->next + BLOCK_BYTES;
        gap = 0;
    }
    char *memory = arena->next + gap;
    arena->next = memory + bytes;
    return memory;
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t item_bytes)
{
    void *copy = arena_allocate(arena, count, item_bytes);
    return count ? memcpy(copy, items, count * item_bytes) : copy;
}

char *arena_format_list(struct arena *arena, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    const size_t bytes = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = arena_allocate(arena, bytes, 1);
    vsnprintf(text, bytes, format, arguments);
    return text;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_format_list(arena, format, arguments);
    va_end(arguments);
    return text;
}

/* The capacity is the count rounded up to a power of two. */
void *arena_make_room(struct arena *arena, void *items, int count, size_t item_bytes)
{
    if (!items)
        return arena_allocate(arena, FIRST_CAPACITY, item_bytes);
    if (count < FIRST_CAPACITY || (count & (count - 1)))
        return items;
    return memcpy(arena_allocate(arena, 2 * (size_t)count, item_bytes), items, count * item_bytes);
}
