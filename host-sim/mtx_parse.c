#include "host-sim/mtx_parse.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

#define MAX_EXTENT (INT64_C(1) << 48)

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
}

static void skip_blanks(struct mtx_parser *parser)
{
    while (is_blank(*parser->cursor))
        parser->cursor++;
}

/* Moves to the next line that is not blank, or a comment unless that is wanted. */
static enum status next_line(struct mtx_parser *parser, bool comments, bool *found)
{
    for (;;) {
        const ssize_t length = getline(&parser->line, &parser->line_bytes, parser->file);
        *found = length >= 0;
        if (!*found)
            return feof(parser->file) ? SUCCESS : FAIL(BAD_INPUT, "%s", strerror(errno));
        parser->line_number++;
        if (strlen(parser->line) != (size_t)length)
            return FAIL(BAD_INPUT, "this is not text, so not Matrix Market");
        parser->cursor = parser->line;
        skip_blanks(parser);
        if (*parser->cursor && (comments || *parser->cursor != '%'))
            return SUCCESS;
    }
}

/* "" at the end of the line. */
static char *next_word(struct mtx_parser *parser)
{
    char *word = parser->cursor;
    while (*parser->cursor && !is_blank(*parser->cursor))
        parser->cursor++;
    if (*parser->cursor)
        *parser->cursor++ = '\0';
    skip_blanks(parser);
    return word;
}

static enum status expected(const char *what, const char *word)
{
    return *word ? FAIL(BAD_INPUT, "expected %s, but found \"%.40s\"", what, word)
                 : FAIL(BAD_INPUT, "expected %s, but the line ends", what);
}

static enum status end_line(struct mtx_parser *parser)
{
    return *parser->cursor ? expected("the end of the line", next_word(parser)) : SUCCESS;
}

/* The place of the next word among `words`, which commas and "or" separate. */
static enum status choose(struct mtx_parser *parser, const char *words, int *choice)
{
    const char *word = next_word(parser), *next = words;
    for (*choice = 0; *next; ++*choice) {
        const size_t length = strcspn(next, ", ");
        if (length == strlen(word) && !strncasecmp(next, word, length))
            return SUCCESS;
        next += length;
        next += strncmp(next, " or ", 4) ? strspn(next, ", ") : 4;
    }
    return expected(words, word);
}

static enum status parse_banner(struct mtx_parser *parser)
{
    static const char *const dtypes[] = {"f64", "f64", "c128", "i64", "u64", "f64"};
    int banner, object, format, field, symmetry;
    TRY(choose(parser, "%%MatrixMarket", &banner));
    TRY(choose(parser, "matrix or vector", &object));
    TRY(choose(parser, "array or coordinate", &format));
    TRY(choose(parser, "real, double, complex, integer, unsigned-integer or pattern", &field));
    TRY(choose(parser, "general, symmetric, skew-symmetric or hermitian", &symmetry));
    parser->vector = object;
    parser->coordinate = format;
    parser->dtype = dtype_named(dtypes[field]);
    parser->pattern = field == sizeof dtypes / sizeof *dtypes - 1;
    parser->symmetry = (enum mtx_symmetry)symmetry;
    if (parser->pattern && !parser->coordinate)
        return FAIL(BAD_INPUT, "a pattern needs the coordinate format");
    return end_line(parser);
}

static enum status parse_count(struct mtx_parser *parser, const char *what, int64_t least,
                               int64_t most, int64_t *count)
{
    const char *word = next_word(parser), *digit = word + (*word == '+');
    for (*count = 0; *digit >= '0' && *digit <= '9' && *count <= MAX_EXTENT; digit++)
        *count = *count * 10 + (*digit - '0');
    if (*digit || digit == word + (*word == '+') || *count < least || *count > most) {
        char range[96];
        snprintf(range, sizeof range, "%s from %" PRId64 " to %" PRId64, what, least, most);
        return expected(range, word);
    }
    return SUCCESS;
}

/* A short file must not make us allocate what it claims. An entry takes two bytes at least. */
static enum status check_room(const struct mtx_parser *parser, double listed)
{
    struct stat facts;
    const bool sized = fstat(fileno(parser->file), &facts) == 0 && S_ISREG(facts.st_mode);
    if (listed > (sized ? (double)facts.st_size / 2 : (double)MAX_EXTENT))
        return FAIL(BAD_INPUT, "the file is too short for %.15g entries", listed);
    return SUCCESS;
}

static enum status parse_sizes(struct mtx_parser *parser)
{
    parser->columns = 1;
    TRY(parse_count(parser, "a number of rows", 0, MAX_EXTENT, &parser->rows));
    if (!parser->vector)
        TRY(parse_count(parser, "a number of columns", 0, MAX_EXTENT, &parser->columns));
    if (parser->symmetry != MTX_GENERAL && parser->rows != parser->columns)
        return FAIL(BAD_INPUT, "a matrix with a symmetry must be square");
    const double rows = (double)parser->rows;
    double listed = parser->symmetry == MTX_GENERAL ? rows * (double)parser->columns
                    : parser->symmetry == MTX_SKEW  ? rows * (rows - 1) / 2
                                                    : rows * (rows + 1) / 2;
    if (parser->coordinate) {
        TRY(parse_count(parser, "a number of entries", 0, MAX_EXTENT, &parser->listed));
        listed = (double)parser->listed;
    }
    TRY(check_room(parser, listed));
    parser->listed = (int64_t)listed;
    return end_line(parser);
}

enum status mtx_parse_header(struct mtx_parser *parser)
{
    bool found;
    TRY(next_line(parser, true, &found));
    if (!found)
        return FAIL(BAD_INPUT, "the file is empty");
    TRY(parse_banner(parser));
    TRY(next_line(parser, false, &found));
    return found ? parse_sizes(parser) : FAIL(BAD_INPUT, "the file ends before the matrix's size");
}

/* Fortran writes 2.5D-03. */
static enum status parse_real(struct mtx_parser *parser, double *real)
{
    char *word = next_word(parser), *end;
    errno = 0;
    *real = strtod(word, &end);
    if (end > word && (*end == 'D' || *end == 'd')) {
        char *exponent = end;
        const char letter = *exponent;
        *exponent = 'e';
        errno = 0;
        *real = strtod(word, &end);
        *exponent = letter;
    }
    if (*end || end == word || (errno && isinf(*real)))
        return expected("a number that fits f64", word);
    return SUCCESS;
}

static enum status parse_value(struct mtx_parser *parser, union mtx_value *value)
{
    *value = (union mtx_value){.parts = {1, 0}};
    if (parser->pattern)
        return SUCCESS;
    if (parser->dtype->kind != KIND_INTEGER) {
        TRY(parse_real(parser, &value->parts[0]));
        return parser->dtype->kind == KIND_COMPLEX ? parse_real(parser, &value->parts[1]) : SUCCESS;
    }
    const bool is_signed = parser->dtype->code == GPUOPS_CODE_INT;
    char *word = next_word(parser), *end;
    errno = 0;
    value->integer = is_signed ? strtoll(word, &end, 10) : (int64_t)strtoull(word, &end, 10);
    if (*end || end == word || errno || (!is_signed && *word == '-'))
        return expected(is_signed ? "an integer that fits i64" : "an integer that fits u64", word);
    return SUCCESS;
}

/* An array lists its columns in turn, from the diagonal down if it has a symmetry. */
static enum status parse_place(struct mtx_parser *parser, struct mtx_entry *entry)
{
    if (parser->coordinate) {
        entry->column = 1;
        TRY(parse_count(parser, "a row", 1, parser->rows, &entry->row));
        if (!parser->vector)
            TRY(parse_count(parser, "a column", 1, parser->columns, &entry->column));
        entry->row--;
        entry->column--;
    } else if (++entry->row == parser->rows) {
        entry->column++;
        entry->row =
            parser->symmetry == MTX_GENERAL ? 0 : entry->column + (parser->symmetry == MTX_SKEW);
    }
    return SUCCESS;
}

static enum status mirror(const struct mtx_parser *parser, struct mtx_entry *entry)
{
    union mtx_value *value = &entry->value;
    *entry = (struct mtx_entry){entry->column, entry->row, *value};
    if (parser->dtype->kind != KIND_INTEGER) {
        value->parts[0] *= parser->symmetry == MTX_SKEW ? -1 : 1;
        value->parts[1] *= parser->symmetry == MTX_SYMMETRIC ? 1 : -1;
    } else if (parser->symmetry == MTX_SKEW) {
        if (value->integer == INT64_MIN ||
            (value->integer && parser->dtype->code != GPUOPS_CODE_INT))
            return FAIL(BAD_INPUT, "the negative of this value does not fit %s",
                        parser->dtype->name);
        value->integer = -value->integer;
    }
    return SUCCESS;
}

enum status mtx_parse_entries(struct mtx_parser *parser,
                              enum status (*take)(void *, const struct mtx_entry *), void *user)
{
    struct mtx_entry entry = {.row = parser->symmetry == MTX_SKEW ? 0 : -1};
    bool found;
    for (int64_t done = 0; done < parser->listed; done++) {
        TRY(next_line(parser, false, &found));
        if (!found)
            return FAIL(BAD_INPUT, "the file ends after %" PRId64 " of its %" PRId64 " entries",
                        done, parser->listed);
        TRY(parse_place(parser, &entry));
        TRY(parse_value(parser, &entry.value));
        TRY(end_line(parser));
        TRY(take(user, &entry));
        if (parser->symmetry != MTX_GENERAL && entry.row != entry.column) {
            struct mtx_entry image = entry;
            TRY(mirror(parser, &image));
            TRY(take(user, &image));
        }
    }
    TRY(next_line(parser, false, &found));
    return found ? FAIL(BAD_INPUT, "there are more entries than the %" PRId64 " announced",
                        parser->listed)
                 : SUCCESS;
}
