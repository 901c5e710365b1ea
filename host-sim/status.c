#include "host-sim/status.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

static _Thread_local char message[8192];
static atomic_bool progress_is_shown;

void record_failure(const char *format, ...)
{
    char text[sizeof message] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, sizeof message);
}

const char *failure_message(void)
{
    return message;
}

static void print_error(const char *before, const char *format, va_list arguments,
                        const char *after)
{
    clear_progress();
    fputs(before, stderr);
    vfprintf(stderr, format, arguments);
    fputs(after, stderr);
}

void complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_error("gpuops-sim: ", format, arguments, "\n");
    va_end(arguments);
}

void show_progress(const char *format, ...)
{
    if (!isatty(STDERR_FILENO))
        return;
    va_list arguments;
    va_start(arguments, format);
    print_error("", format, arguments, "...");
    va_end(arguments);
    progress_is_shown = true;
}

void clear_progress(void)
{
    if (atomic_exchange(&progress_is_shown, false))
        fputs(ERASE_LINE, stderr);
}

static _Noreturn void out_of_memory(void)
{
    complain("out of host memory");
    exit(DEVICE_TROUBLE);
}

void *allocate(size_t count, size_t bytes)
{
    void *memory = calloc(count ? count : 1, bytes);
    if (!memory)
        out_of_memory();
    return memory;
}

char *format_text(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        out_of_memory();
    return text;
}

const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}
