/* Exit statuses, the message that goes with a failure, and what else goes to standard error. */
#ifndef SIM_STATUS_H
#define SIM_STATUS_H

#include <stddef.h>

enum status {
    SUCCESS = 0,
    WRONG_NUMBERS = 1,
    BAD_INPUT = 2,
    DEVICE_TROUBLE = 3,
};

#define TRY(call)                         \
    do {                                  \
        const enum status tried = (call); \
        if (tried != SUCCESS)             \
            return tried;                 \
    } while (0)

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

/* Records this thread's message, which may quote the previous one, and gives `status`. */
#define FAIL(status, ...) (record_failure(__VA_ARGS__), (status))
PRINTF_LIKE void record_failure(const char *format, ...);
const char *failure_message(void);

/* Prints a line on standard error. */
PRINTF_LIKE void complain(const char *format, ...);

/* One line that is rewritten in place, when standard error is a terminal. */
PRINTF_LIKE void show_progress(const char *format, ...);
void clear_progress(void);

/* These two end the program when memory runs out. The memory is zeroed. */
void *allocate(size_t count, size_t bytes);
PRINTF_LIKE char *format_text(const char *format, ...);

/* "s" unless `count` is 1. */
const char *plural(size_t count);

#endif
