#include "plugin/registry/fields.h"

#include "plugin/base/nearest.h"

#include <string.h>

enum { MOST_LISTED = 40 };

struct site site_within(struct site site, const char *part, ...)
{
    va_list arguments;
    va_start(arguments, part);
    const char *text = arena_format_list(site.arena, part, arguments);
    va_end(arguments);
    site.place = arena_format(site.arena, "%s: %s", site.place, text);
    return site;
}

int name_position(struct names names, const char *name)
{
    for (int i = 0; i < names.count; i++)
        if (!strcmp(names.items[i], name))
            return i;
    return -1;
}

void report_unknown(struct site site, const char *what, const char *word, const char *lead,
                    struct names valid)
{
    struct text text = {.arena = site.arena};
    text_add(&text, "unknown %s %s", what, json_quote(site.arena, word));
    const char *nearest = nearest_name(word, valid.items, valid.count);
    if (nearest)
        text_add(&text, " (did you mean %s?)", json_quote(site.arena, nearest));
    text_add(&text, "; %s%s", lead, valid.count ? "" : " none");
    for (int i = 0; i < least(valid.count, MOST_LISTED); i++)
        text_add(&text, "%s %s", i ? "," : "", valid.items[i]);
    if (valid.count > MOST_LISTED)
        text_add(&text, " and %d more", valid.count - MOST_LISTED);
    fail_with(site.error, GPUOPS_INVALID, site.place, "%s", text_string(&text));
}

gpuops_status check_type(struct site site, const struct json *json, const char *what, int allowed)
{
    if (allowed & 1 << json->type)
        return GPUOPS_OK;
    struct text wanted = {.arena = site.arena};
    for (int type = JSON_BOOLEAN; type <= JSON_OBJECT; type++)
        if (allowed & 1 << type)
            text_add(&wanted, "%s%s", wanted.length ? " or " : "", json_type_text(type));
    return REFUSE_AT(site, "%s must be %s, not %s", what, text_string(&wanted),
                     json->type == JSON_BOOLEAN ? json->text : json_type_text(json->type));
}

bool is_comment(const struct json *member)
{
    return member->key && !strcmp(member->key, "comment");
}

gpuops_status check_fields(struct site site, const struct json *object, const struct field *fields)
{
    TRY(check_type(site, object, "this", AN_OBJECT));
    struct names keys = {0};
    for (const struct field *field = fields; field->key; field++)
        APPEND(site.arena, keys, field->key);
    for (int i = 0; i < object->count; i++) {
        const struct json *member = &object->items[i];
        if (is_comment(member))
            continue;
        const int position = name_position(keys, member->key);
        if (position < 0)
            return REFUSE_UNKNOWN(site, "key", member->key, "the keys here are", keys);
        TRY(check_type(site, member, json_quote(site.arena, member->key),
                       fields[position].allowed));
    }
    for (const struct field *field = fields; field->key; field++)
        if (field->allowed & REQUIRED && !json_member(object, field->key))
            return REFUSE_AT(site, "\"%s\" is missing", field->key);
    return GPUOPS_OK;
}

const char *member_text(const struct json *object, const char *key)
{
    const struct json *member = json_member(object, key);
    return member ? member->text : NULL;
}

bool member_is_true(const struct json *object, const char *key)
{
    const struct json *member = json_member(object, key);
    return member && member->type == JSON_BOOLEAN && member->number != 0;
}

gpuops_status read_choice(struct site site, const struct json *json, const char *what,
                          struct names choices, int *position)
{
    TRY(check_type(site, json, what, A_STRING));
    *position = name_position(choices, json->text);
    if (*position < 0)
        return REFUSE_UNKNOWN(site, what, json->text, "the choices are", choices);
    return GPUOPS_OK;
}

gpuops_status read_dtype(struct site site, const struct json *json, gpuops_dtype *dtype)
{
    const char *names[DTYPE_COUNT - GPUOPS_BOOL];
    for (int i = 0; i < COUNT_OF(names); i++)
        names[i] = dtype_info(GPUOPS_BOOL + i)->name;
    int position = 0;
    TRY(read_choice(site, json, "dtype", (struct names){names, COUNT_OF(names)}, &position));
    *dtype = GPUOPS_BOOL + position;
    return GPUOPS_OK;
}
