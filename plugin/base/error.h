/* Errors inside the library. The entry points turn them into gpuops_error objects. */
#ifndef GPUOPS_BASE_ERROR_H
#define GPUOPS_BASE_ERROR_H

#include "gpuops_op.h"

#include <stdarg.h>

#define TRY GPUOPS_TRY
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

struct error {
    gpuops_status status;
    char place[256];
    char cause[3072];
};

/* Fills `error` and returns `status`. `place` may be NULL. */
gpuops_status fail_with(struct error *error, gpuops_status status, const char *place,
                        const char *format, ...) PRINTF_LIKE(4);
gpuops_status fail_with_list(struct error *error, gpuops_status status, const char *place,
                             const char *format, va_list arguments);

/* The macros show the static analyser that a failure is never GPUOPS_OK. */
#define FAIL(error, status, place, ...) (fail_with(error, status, place, __VA_ARGS__), status)
#define REFUSE(error, place, ...) FAIL(error, GPUOPS_INVALID, place, __VA_ARGS__)
#define OUT_OF_HOST_MEMORY(error) FAIL(error, GPUOPS_OUT_OF_MEMORY, NULL, "out of host memory")

#endif
