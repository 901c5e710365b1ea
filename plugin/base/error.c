#include "plugin/base/error.h"

#include <stdio.h>

gpuops_status fail_with_list(struct error *error, gpuops_status status, const char *place,
                             const char *format, va_list arguments)
{
    error->status = status;
    snprintf(error->place, sizeof error->place, "%s", place ? place : "");
    vsnprintf(error->cause, sizeof error->cause, format, arguments);
    return status;
}

gpuops_status fail_with(struct error *error, gpuops_status status, const char *place,
                        const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail_with_list(error, status, place, format, arguments);
    va_end(arguments);
    return status;
}
