#include "plugin/registry/json_token.h"

#include <stdio.h>
#include <string.h>

static bool is_among(char character, const char *set)
{
    return character && strchr(set, character);
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static const char *skip_all(const char *at, const char *end, const char *set)
{
    while (at < end && is_among(*at, set))
        at++;
    return at;
}

struct json_token json_next_token(const struct json_text *text, const char *from)
{
    const char *const begin = skip_all(from, text->end, " \t\r\n");
    if (begin == text->end)
        return (struct json_token){begin, begin};
    const char *at = begin + 1;
    if (*begin == '"') {
        while (at < text->end && *at != '"')
            at += *at == '\\' && at + 1 < text->end ? 2 : 1;
        at += at < text->end;
    } else if (!is_among(*begin, "{}[],:")) {
        while (at < text->end && !is_among(*at, " \t\r\n{}[],:\"/#"))
            at++;
    }
    return (struct json_token){begin, at};
}

gpuops_status json_refuse(const struct json_text *text, const char *at, const char *format, ...)
{
    int line = 1;
    int column = 1;
    for (const char *before = text->begin; before < at; before++) {
        line += *before == '\n';
        column = *before == '\n' ? 1 : column + !continues_character(*before);
    }
    char place[sizeof text->error->place];
    snprintf(place, sizeof place, "%.200s: line %d, column %d", text->name, line, column);
    va_list arguments;
    va_start(arguments, format);
    fail_with_list(text->error, GPUOPS_INVALID, place, format, arguments);
    va_end(arguments);
    return GPUOPS_INVALID;
}

/* The bytes of the UTF-8 character at `at`, or 0 if it is not one. */
static int character_bytes(const char *at, const char *end)
{
    const unsigned char lead = *at;
    if (lead < 0x80)
        return 1;
    const int bytes = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    if (lead < 0xc2 || lead > 0xf4 || end - at < bytes)
        return 0;
    uint32_t code = lead & (0x7f >> bytes);
    for (int i = 1; i < bytes; i++) {
        if (!continues_character(at[i]))
            return 0;
        code = code << 6 | (at[i] & 0x3f);
    }
    const uint32_t smallest = bytes == 2 ? 0x80 : bytes == 3 ? 0x800 : 0x10000;
    const bool surrogate = code >= 0xd800 && code < 0xe000;
    return code < smallest || code > 0x10ffff || surrogate ? 0 : bytes;
}

static gpuops_status check_escape(const struct json_text *text, const char *at, const char *end)
{
    if (end - at >= 2 && is_among(at[1], "\"\\/bfnrt"))
        return GPUOPS_OK;
    if (end - at < 6 || at[1] != 'u' || skip_all(at + 2, at + 6, "0123456789abcdefABCDEF") < at + 6)
        return json_refuse(text, at, "unknown escape; write a backslash as \\\\");
    if (!memcmp(at, "\\u0000", 6))
        return json_refuse(text, at, "a string may not hold \\u0000");
    return GPUOPS_OK;
}

static gpuops_status check_string(const struct json_text *text, struct json_token token)
{
    for (const char *at = token.begin + 1; at < token.end && !is_among(*at, "\r\n");) {
        if (*at == '"')
            return GPUOPS_OK;
        if ((unsigned char)*at < ' ')
            return json_refuse(text, at, "a control character in a string must be escaped");
        if (*at == '\\')
            TRY(check_escape(text, at, token.end));
        const int bytes = *at == '\\' ? 2 : character_bytes(at, token.end);
        if (!bytes)
            return json_refuse(text, at, "this is not UTF-8; save the file as UTF-8");
        at += bytes;
    }
    return json_refuse(text, token.begin, "this string is not closed on its line");
}

/* Moves past one digit or more. */
static bool take_digits(const char **at, const char *end)
{
    const char *const first = *at;
    *at = skip_all(first, end, "0123456789");
    return *at > first;
}

static bool take_one(const char **at, const char *end, const char *set)
{
    const bool found = *at < end && is_among(**at, set);
    *at += found;
    return found;
}

static bool is_number(struct json_token token)
{
    const char *at = token.begin;
    take_one(&at, token.end, "-");
    if (!take_one(&at, token.end, "0") && !take_digits(&at, token.end))
        return false;
    if (take_one(&at, token.end, ".") && !take_digits(&at, token.end))
        return false;
    if (take_one(&at, token.end, "eE")) {
        take_one(&at, token.end, "+-");
        return take_digits(&at, token.end) && at == token.end;
    }
    return at == token.end;
}

static bool token_is(struct json_token token, const char *word)
{
    return (size_t)(token.end - token.begin) == strlen(word) &&
           !memcmp(token.begin, word, strlen(word));
}

static gpuops_status check_word(const struct json_text *text, struct json_token token)
{
    enum { LONGEST_NUMBER = 63 }; /* cJSON reads no further. */
    if (token_is(token, "true") || token_is(token, "false") || token_is(token, "null"))
        return GPUOPS_OK;
    if (is_among(*token.begin, "/#"))
        return json_refuse(text, token.begin, "JSON has no comments; use a \"comment\" key");
    if (is_among(*token.begin, "\xfe\xff"))
        return json_refuse(text, token.begin, "this looks like UTF-16; save the file as UTF-8");
    if (token_is(token, "NaN") || token_is(token, "Infinity") || token_is(token, "-Infinity"))
        return json_refuse(text, token.begin,
                           "JSON has no such number; write \"nan\", \"inf\" or \"-inf\"");
    if (!is_among(*token.begin, "+-.0123456789"))
        return json_refuse(text, token.begin, "this is not JSON; text goes in double quotes");
    if (!is_number(token))
        return json_refuse(text, token.begin, "this is not a JSON number, such as 0.5 or -2e3");
    if (token.end - token.begin > LONGEST_NUMBER)
        return json_refuse(text, token.begin, "a number may have %d characters", LONGEST_NUMBER);
    return GPUOPS_OK;
}

gpuops_status json_check_tokens(const struct json_text *text)
{
    int depth = 0;
    int values = 0;
    const char *previous = NULL;
    for (struct json_token token = json_next_token(text, text->begin); token.begin < token.end;
         previous = token.begin, token = json_next_token(text, token.end)) {
        const char first = *token.begin;
        depth += is_among(first, "{[") - is_among(first, "}]");
        values += is_among(first, "{[,");
        if (depth > JSON_MAX_DEPTH)
            return json_refuse(text, token.begin, "nested more than %d deep", JSON_MAX_DEPTH);
        if (values > JSON_MAX_VALUES)
            return json_refuse(text, token.begin, "more than %d values", JSON_MAX_VALUES);
        if (is_among(first, "}]") && previous && *previous == ',')
            return json_refuse(text, previous, "JSON has no trailing comma; remove this one");
        if (!is_among(first, "{}[],:"))
            TRY(first == '"' ? check_string(text, token) : check_word(text, token));
    }
    if (!previous)
        return json_refuse(text, text->end, "the text is empty");
    if (depth > 0)
        return json_refuse(text, text->end, "the text ends before every { and [ is closed");
    return GPUOPS_OK;
}
