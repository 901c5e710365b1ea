#include "plugin/base/text.h"

#include <stdio.h>
#include <string.h>

/* Returns where `count` more characters and a terminator can be written. */
static char *extend(struct text *text, size_t count)
{
    if (text->length + count >= text->capacity) {
        text->capacity = 2 * (text->length + count) + 64;
        char *grown = arena_allocate(text->arena, text->capacity, 1);
        text->characters = memcpy(grown, text_string(text), text->length);
    }
    text->length += count;
    return text->characters + text->length - count;
}

void text_add(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t count = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *tail = extend(text, count);
    va_start(arguments, format);
    vsnprintf(tail, count + 1, format, arguments);
    va_end(arguments);
}

void text_add_bytes(struct text *text, const char *bytes, size_t count)
{
    memcpy(extend(text, count), bytes, count);
}

const char *text_string(const struct text *text)
{
    return text->characters ? text->characters : "";
}
