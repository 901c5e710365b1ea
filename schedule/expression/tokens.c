/* Splits an expression into numbers, names and symbols, whatever the locale. */
#include "schedule/expression/syntax.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS

/* Further out, an exponent overflows or underflows whatever digits come before it. */
enum { EXPONENT_LIMIT = 4 * MAX_EXPRESSION_CHARACTERS };

/* Longer symbols come before their prefixes. */
static const char *const symbols[] = {"**", "//", "<<", ">>", "<=", ">=", "==", "!=", "&&",
                                      "||", "+",  "-",  "*",  "/",  "%",  "<",  ">",  "&",
                                      "|",  "^",  "~",  "!",  "?",  ":",  "(",  ")",  ","};

static const struct token named_numbers[] = {
    {TOKEN_NUMBER, "pi", 0, GPUOPS_F64, {.f64 = M_PI}},
    {TOKEN_NUMBER, "inf", 0, GPUOPS_F64, {.f64 = INFINITY}},
    {TOKEN_NUMBER, "nan", 0, GPUOPS_F64, {.f64 = NAN}},
    {TOKEN_NUMBER, "true", 0, GPUOPS_BOOL, {.u8 = 1}},
    {TOKEN_NUMBER, "false", 0, GPUOPS_BOOL, {.u8 = 0}},
};

struct reader {
    struct arena *arena;
    const char *place;
    struct error *error;
};

static const struct token *named_number(const char *name)
{
    for (int i = 0; i < COUNT_OF(named_numbers); i++)
        if (!strcmp(named_numbers[i].spelling, name))
            return &named_numbers[i];
    return NULL;
}

bool syntax_reserves(const char *name)
{
    return named_number(name) != NULL;
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool is_hexadecimal(const char *text)
{
    return text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
}

/* Takes in any letters that follow, so that "2x" is one bad number. */
static size_t number_length(const char *text)
{
    const size_t length = strspn(text, NAME_CHARACTERS ".");
    const bool signed_exponent = !is_hexadecimal(text) && strchr("eE", text[length - 1]) &&
                                 (text[length] == '+' || text[length] == '-');
    return signed_exponent ? length + 1 + strspn(text + length + 1, NAME_CHARACTERS ".") : length;
}

static gpuops_status refuse_number(const struct reader *reader, const struct token *token,
                                   const char *cause)
{
    return REFUSE_AT(reader->error, reader->place, token->column, "\"%.60s\" %s", token->spelling,
                     cause);
}

static gpuops_status read_integer(const struct reader *reader, struct token *token)
{
    const char *text = token->spelling;
    if (text[0] == '0' && is_digit(text[1]))
        return refuse_number(reader, token, "begins with 0; there are no octal numbers");
    char *end = NULL;
    errno = 0;
    token->value.u64 = strtoull(text, &end, is_hexadecimal(text) ? 16 : 10);
    if (*end)
        return refuse_number(reader, token, "is not a number; 0x takes hexadecimal digits");
    if (errno)
        return refuse_number(reader, token, "does not fit in 64 bits; write it as a float");
    token->dtype = token->value.u64 > INT64_MAX ? GPUOPS_U64 : GPUOPS_I64;
    return GPUOPS_OK;
}

/* strtod gets the digits without their point, which is all that a locale changes. */
static gpuops_status read_float(const struct reader *reader, struct token *token)
{
    const char *whole = token->spelling;
    const int whole_digits = (int)strspn(whole, DIGITS);
    const char *fraction = whole + whole_digits + (whole[whole_digits] == '.');
    const int fraction_digits = (int)strspn(fraction, DIGITS);
    const char *rest = fraction + fraction_digits;
    int64_t exponent = 0;
    if ((*rest == 'e' || *rest == 'E') && is_digit(rest[1 + (rest[1] == '+' || rest[1] == '-')])) {
        char *end = NULL;
        exponent = greatest(least(strtoll(rest + 1, &end, 10), EXPONENT_LIMIT), -EXPONENT_LIMIT);
        rest = end;
    }
    const bool imaginary = *rest == 'j' || *rest == 'J';
    if (rest[imaginary])
        return refuse_number(reader, token, "is not a number; write 2, 0.5, 1e-3, 2j or 2 * x");
    const double value =
        strtod(arena_format(reader->arena, "%.*s%.*se%d", whole_digits, whole, fraction_digits,
                            fraction, (int)exponent - fraction_digits),
               NULL);
    if (isinf(value))
        return refuse_number(reader, token, "is too large for f64; infinity is written inf");
    token->dtype = imaginary ? GPUOPS_C128 : GPUOPS_F64;
    token->value.c128 = imaginary ? (c128){0, value} : (c128){value, 0};
    return GPUOPS_OK;
}

static gpuops_status read_number(const struct reader *reader, const char *text, struct token *token)
{
    const size_t length = number_length(text);
    token->kind = TOKEN_NUMBER;
    token->spelling = arena_format(reader->arena, "%.*s", (int)length, text);
    const bool integer = is_hexadecimal(text) || strspn(text, DIGITS) == length;
    return integer ? read_integer(reader, token) : read_float(reader, token);
}

static void read_name(const struct reader *reader, const char *text, struct token *token)
{
    token->kind = TOKEN_NAME;
    token->spelling = arena_format(reader->arena, "%.*s", (int)strspn(text, NAME_CHARACTERS), text);
    const struct token *number = named_number(token->spelling);
    if (number) {
        token->kind = TOKEN_NUMBER;
        token->dtype = number->dtype;
        token->value = number->value;
    }
}

static gpuops_status read_symbol(const struct reader *reader, const char *text, struct token *token)
{
    token->kind = TOKEN_SYMBOL;
    for (int i = 0; i < COUNT_OF(symbols); i++) {
        token->spelling = symbols[i];
        if (!strncmp(text, symbols[i], strlen(symbols[i])))
            return GPUOPS_OK;
    }
    if (*text < ' ' || *text > '~')
        return REFUSE_AT(reader->error, reader->place, token->column,
                         "byte 0x%02x has no meaning; expressions are plain ASCII", (u8)*text);
    const char *hint = *text == '='   ? "; to compare, write =="
                       : *text == '[' ? "; to move along an axis, use a slice or shift node"
                                      : "";
    return REFUSE_AT(reader->error, reader->place, token->column, "\"%c\" has no meaning%s", *text,
                     hint);
}

gpuops_status read_tokens(struct arena *arena, const char *text, const char *place,
                          const struct token **tokens, struct error *error)
{
    if (strnlen(text, MAX_EXPRESSION_CHARACTERS + 1) > MAX_EXPRESSION_CHARACTERS)
        return REFUSE(error, place, "the expression is longer than %d characters; split it",
                      MAX_EXPRESSION_CHARACTERS);
    const struct reader reader = {arena, place, error};
    LIST(struct token) list = {0};
    for (const char *next = text;;) {
        next += strspn(next, " \t\r\n");
        struct token token = {.kind = TOKEN_END, .spelling = "", .column = (int)(next - text) + 1};
        if (is_digit(next[*next == '.']))
            TRY(read_number(&reader, next, &token));
        else if (strspn(next, NAME_CHARACTERS))
            read_name(&reader, next, &token);
        else if (*next)
            TRY(read_symbol(&reader, next, &token));
        APPEND(arena, list, token);
        if (token.kind == TOKEN_END)
            break;
        next += strlen(token.spelling);
    }
    *tokens = list.items;
    return GPUOPS_OK;
}
