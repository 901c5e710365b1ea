/* What cJSON does not tell: where each value is, how a number was written, and why text is bad. */
#ifndef GPUOPS_REGISTRY_JSON_TOKEN_H
#define GPUOPS_REGISTRY_JSON_TOKEN_H

#include "plugin/registry/json.h"

struct json_text {
    const char *name;
    const char *begin, *end;
    struct error *error;
};

struct json_token {
    const char *begin, *end; /* Equal at the end of the text. */
};

/* The first string, punctuation mark or run of other characters at or after `from`. */
struct json_token json_next_token(const struct json_text *text, const char *from);
/* Refuses what is past the limits, and the faults that cJSON accepts or cannot explain. */
gpuops_status json_check_tokens(const struct json_text *text);
/* An error at the line and column of `at`. */
gpuops_status json_refuse(const struct json_text *text, const char *at, const char *format, ...)
    PRINTF_LIKE(3);

#endif
