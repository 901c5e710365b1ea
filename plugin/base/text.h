/* A growing string in an arena. */
#ifndef GPUOPS_BASE_TEXT_H
#define GPUOPS_BASE_TEXT_H

#include "plugin/base/arena.h"

/* Starts as `{.arena = arena}`. */
struct text {
    struct arena *arena;
    char *characters;
    size_t length, capacity;
};

void text_add(struct text *text, const char *format, ...) PRINTF_LIKE(2);
void text_add_bytes(struct text *text, const char *bytes, size_t count);
/* Never NULL. Valid until the text grows. */
const char *text_string(const struct text *text);

#endif
