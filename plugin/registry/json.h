/* The one place where JSON is parsed. */
#ifndef GPUOPS_REGISTRY_JSON_H
#define GPUOPS_REGISTRY_JSON_H

#include "plugin/base/text.h"

enum { JSON_MAX_BYTES = 16 << 20, JSON_MAX_VALUES = 1 << 20, JSON_MAX_DEPTH = 32 };

enum json_type { JSON_NULL, JSON_BOOLEAN, JSON_NUMBER, JSON_STRING, JSON_LIST, JSON_OBJECT };

struct json {
    enum json_type type;
    int count; /* Of `items`. */
    const struct json *items;
    const char *key;  /* In its object, where no other member has it. */
    const char *text; /* A string's UTF-8, or a number or boolean as it was written. */
    double number;    /* Finite; 0 or 1 for a boolean. */
};

/* Strict, but for a leading byte order mark. Errors begin with `name`, a line and a column. */
gpuops_status json_parse(struct arena *arena, const char *text, size_t length, const char *name,
                         const struct json **root, struct error *error);

/* NULL unless `object` is an object with that member. */
const struct json *json_member(const struct json *object, const char *key);
/* Whether it is a whole number that an i64 holds. */
bool json_integer(const struct json *json, int64_t *integer);
/* "a string", "a list", ... */
const char *json_type_text(enum json_type type);

void json_write(struct text *text, const struct json *json);
/* With its quotes. */
void json_write_string(struct text *text, const char *string);
/* The same for a message: a long string is cut short. */
const char *json_quote(struct arena *arena, const char *string);

#endif
