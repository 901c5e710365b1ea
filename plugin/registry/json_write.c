#include "plugin/registry/json.h"

#include <string.h>

void json_write_string(struct text *text, const char *string)
{
    text_add(text, "\"");
    for (const char *at = string; *at; at++) {
        if (*at == '"' || *at == '\\')
            text_add(text, "\\%c", *at);
        else if ((unsigned char)*at < ' ' || *at == 0x7f)
            text_add(text, "\\u%04x", *at);
        else
            text_add_bytes(text, at, 1);
    }
    text_add(text, "\"");
}

const char *json_quote(struct arena *arena, const char *string)
{
    enum { LONGEST = 64 };
    int bytes = (int)strnlen(string, LONGEST);
    while (bytes && (string[bytes] & 0xc0) == 0x80) /* Inside a character. */
        bytes--;
    struct text text = {.arena = arena};
    json_write_string(&text,
                      arena_format(arena, "%.*s%s", bytes, string, string[bytes] ? "..." : ""));
    return text_string(&text);
}

void json_write(struct text *text, const struct json *json)
{
    if (json->type == JSON_STRING) {
        json_write_string(text, json->text);
        return;
    }
    if (json->text) {
        text_add(text, "%s", json->text);
        return;
    }
    text_add(text, json->type == JSON_OBJECT ? "{" : "[");
    for (int i = 0; i < json->count; i++) {
        text_add(text, "%s", i ? ", " : "");
        if (json->type == JSON_OBJECT) {
            json_write_string(text, json->items[i].key);
            text_add(text, ": ");
        }
        json_write(text, &json->items[i]);
    }
    text_add(text, json->type == JSON_OBJECT ? "}" : "]");
}
