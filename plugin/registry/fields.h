/* Checks that manifests and graph files share, with errors that suggest the nearest valid name. */
#ifndef GPUOPS_REGISTRY_FIELDS_H
#define GPUOPS_REGISTRY_FIELDS_H

#include "plugin/base/types.h"
#include "plugin/registry/json.h"

/* What is being checked, and where its errors go. */
struct site {
    struct arena *arena;
    const char *place;
    struct error *error;
};

#define REFUSE_AT(site, ...) REFUSE((site).error, (site).place, __VA_ARGS__)

/* The site whose place is "place: part". */
struct site site_within(struct site site, const char *part, ...) PRINTF_LIKE(2);

struct names {
    const char **items;
    int count;
};

/* -1 if it is not among them. */
int name_position(struct names names, const char *name);
/* `unknown <what> "word" (did you mean "..."?); <lead> a, b, c` */
void report_unknown(struct site site, const char *what, const char *word, const char *lead,
                    struct names valid);
#define REFUSE_UNKNOWN(...) (report_unknown(__VA_ARGS__), GPUOPS_INVALID)

enum {
    A_BOOLEAN = 1 << JSON_BOOLEAN,
    A_NUMBER = 1 << JSON_NUMBER,
    A_STRING = 1 << JSON_STRING,
    A_LIST = 1 << JSON_LIST,
    AN_OBJECT = 1 << JSON_OBJECT,
    ANY_VALUE = A_BOOLEAN | A_NUMBER | A_STRING | A_LIST | AN_OBJECT,
    REQUIRED = 1 << 8,
};

/* A list of these ends with {0}. */
struct field {
    const char *key;
    int allowed; /* A_STRING | REQUIRED, say. */
};

/* `what` names the value in the error. */
gpuops_status check_type(struct site site, const struct json *json, const char *what, int allowed);
/* That `object` is an object with those fields and no others, comments aside. */
gpuops_status check_fields(struct site site, const struct json *object, const struct field *fields);
bool is_comment(const struct json *member);

/* The text of a member that has been checked, or NULL. */
const char *member_text(const struct json *object, const char *key);
bool member_is_true(const struct json *object, const char *key);

gpuops_status read_choice(struct site site, const struct json *json, const char *what,
                          struct names choices, int *position);
gpuops_status read_dtype(struct site site, const struct json *json, gpuops_dtype *dtype);

#endif
