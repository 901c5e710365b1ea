/* The parameters of ops, and their values as a node or a manifest's default writes them. */
#ifndef GPUOPS_REGISTRY_PARAMETER_H
#define GPUOPS_REGISTRY_PARAMETER_H

#include "plugin/registry/fields.h"
#include "schedule/expression/expression.h"

enum parameter_type {
    PARAMETER_INTEGER,
    PARAMETER_INTEGERS,
    PARAMETER_SHAPE,
    PARAMETER_NUMBER,
    PARAMETER_BOOLEAN,
    PARAMETER_CHOICE,
    PARAMETER_TEXT,
    PARAMETER_CONSTANT,
    PARAMETER_DTYPE,
    PARAMETER_EXPRESSION,
    PARAMETER_TENSOR,
};

/* An integer, or else an expression of dimension names. */
struct term {
    int64_t integer;
    const struct syntax *syntax;
};

struct setting {
    const char *text; /* NULL for lists. */
    double number;
    gpuops_dtype dtype;
    const struct syntax *syntax; /* Of an expression or a constant. */
    bool ellipsis;
    LIST(struct term) terms; /* Of integers, shapes and booleans. */
};

struct parameter {
    const char *name;
    const struct json *json;
    enum parameter_type type;
    bool required, internal;
    struct names choices;
    const struct setting *usual; /* The default, or NULL. */
};

/* Reads an entry of a manifest's "parameters". */
gpuops_status parameter_read(struct site site, const struct json *json,
                             struct parameter *parameter);
gpuops_status setting_read(struct site site, const struct parameter *parameter,
                           const struct json *json, const struct setting **setting);
gpuops_status term_read(struct site site, const struct json *json, const char *what,
                        struct term *term);
/* Reads a list of terms, or a lone one, into `terms` and `ellipsis`. */
gpuops_status terms_read(struct site site, const struct json *json, const char *what,
                         bool allow_ellipsis, struct setting *setting);

#endif
