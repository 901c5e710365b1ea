/* A Matrix Market file as a list of entries. */
#ifndef SIM_MTX_PARSE_H
#define SIM_MTX_PARSE_H

#include "host-sim/array.h"

#include <stdio.h>

union mtx_value {
    int64_t integer; /* Or the bits of a u64. */
    double parts[2];
};

struct mtx_entry {
    int64_t row, column; /* From 0. */
    union mtx_value value;
};

enum mtx_symmetry { MTX_GENERAL, MTX_SYMMETRIC, MTX_SKEW, MTX_HERMITIAN };

struct mtx_parser {
    FILE *file;
    char *line; /* From malloc; the caller frees it. */
    size_t line_bytes;
    int64_t line_number;
    char *cursor;

    const struct dtype *dtype;
    bool vector, coordinate, pattern;
    enum mtx_symmetry symmetry;
    int64_t rows, columns;
    int64_t listed; /* Entries that the file promises. */
};

/* The parser has only its file. */
enum status mtx_parse_header(struct mtx_parser *parser);
/* Gives `take` each entry, and its mirror image if the symmetry implies one. */
enum status mtx_parse_entries(struct mtx_parser *parser,
                              enum status (*take)(void *, const struct mtx_entry *), void *user);

#endif
