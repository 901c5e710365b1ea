#include "plugin/registry/json.h"

#include "plugin/base/table.h"
#include "plugin/registry/json_token.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* cJSON's tree is copied into the arena, in step with the tokens of the text. */
struct copying {
    struct arena *arena;
    const struct json_text *text;
    const char *cursor;
    const cJSON *tree;
    struct json *root;
};

/* The token of the next key or value. */
static struct json_token take_token(struct copying *copying)
{
    struct json_token token;
    do {
        token = json_next_token(copying->text, copying->cursor);
        copying->cursor = token.end;
    } while (token.begin < token.end && strchr(",:]}", *token.begin));
    return token;
}

static enum json_type type_of(const cJSON *item)
{
    return cJSON_IsObject(item)   ? JSON_OBJECT
           : cJSON_IsArray(item)  ? JSON_LIST
           : cJSON_IsString(item) ? JSON_STRING
           : cJSON_IsNumber(item) ? JSON_NUMBER
           : cJSON_IsBool(item)   ? JSON_BOOLEAN
                                  : JSON_NULL;
}

static gpuops_status copy_value(struct copying *copying, const cJSON *item, struct json *json);

static gpuops_status copy_items(struct copying *copying, const cJSON *parent, struct json *json)
{
    struct arena *const arena = copying->arena;
    struct table keys = {0};
    json->count = cJSON_GetArraySize(parent);
    struct json *copy = NEW_ARRAY(arena, struct json, json->count);
    json->items = copy;
    for (const cJSON *item = parent->child; item; item = item->next, copy++) {
        if (json->type == JSON_OBJECT) {
            const struct json_token token = take_token(copying);
            if (table_find_name(&keys, item->string))
                return json_refuse(copying->text, token.begin, "repeated key %s; keep one",
                                   json_quote(arena, item->string));
            table_put_name(arena, &keys, item->string, copy);
            copy->key = arena_format(arena, "%s", item->string);
        }
        TRY(copy_value(copying, item, copy));
    }
    return GPUOPS_OK;
}

static gpuops_status copy_value(struct copying *copying, const cJSON *item, struct json *json)
{
    const struct json_token token = take_token(copying);
    json->type = type_of(item);
    if (json->type == JSON_OBJECT || json->type == JSON_LIST)
        return copy_items(copying, item, json);
    if (json->type == JSON_STRING) {
        json->text = arena_format(copying->arena, "%s", item->valuestring);
        return GPUOPS_OK;
    }
    json->text = arena_format(copying->arena, "%.*s", (int)(token.end - token.begin), token.begin);
    json->number = json->type == JSON_NUMBER ? item->valuedouble : cJSON_IsTrue(item);
    if (!isfinite(json->number))
        return json_refuse(copying->text, token.begin, "%s is too large for an f64", json->text);
    return GPUOPS_OK;
}

static gpuops_status copy_tree(void *argument, struct error *error)
{
    (void)error;
    struct copying *copying = argument;
    return copy_value(copying, copying->tree, copying->root);
}

/* `text` ends with a NUL. */
static gpuops_status parse_tree(const struct json_text *text, cJSON **tree)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Every parse writes a global. */
    const char *stop = text->begin;
    pthread_mutex_lock(&lock);
    errno = 0;
    *tree = cJSON_ParseWithLengthOpts(text->begin, text->end - text->begin + 1, &stop, true);
    const bool out_of_memory = errno == ENOMEM;
    pthread_mutex_unlock(&lock);
    if (*tree)
        return GPUOPS_OK;
    if (out_of_memory)
        return OUT_OF_HOST_MEMORY(text->error);
    return json_refuse(text, stop, "this is not JSON; look for a missing or stray , : } or ]");
}

gpuops_status json_parse(struct arena *arena, const char *text, size_t length, const char *name,
                         const struct json **root, struct error *error)
{
    if (length > JSON_MAX_BYTES)
        return REFUSE(error, name, "the text has %zu bytes; the limit is %d MiB", length,
                      JSON_MAX_BYTES >> 20);
    struct text ended = {.arena = arena};
    text_add_bytes(&ended, text, length);
    const char *const begin = text_string(&ended);
    const size_t mark_bytes = strncmp(begin, "\xef\xbb\xbf", 3) ? 0 : 3;
    const struct json_text whole = {name, begin + mark_bytes, begin + length, error};
    TRY(json_check_tokens(&whole));

    struct copying copying = {arena, &whole, whole.begin, NULL, NEW(arena, struct json)};
    cJSON *tree = NULL;
    TRY(parse_tree(&whole, &tree));
    copying.tree = tree;
    const gpuops_status status = arena_guard(arena, copy_tree, &copying, error);
    cJSON_Delete(tree);
    *root = copying.root;
    return status;
}

const struct json *json_member(const struct json *object, const char *key)
{
    for (int i = 0; object && object->type == JSON_OBJECT && i < object->count; i++)
        if (!strcmp(object->items[i].key, key))
            return &object->items[i];
    return NULL;
}

bool json_integer(const struct json *json, int64_t *integer)
{
    if (json->type != JSON_NUMBER)
        return false;
    if (strpbrk(json->text, ".eE")) {
        const bool exact = fabs(json->number) <= 0x1p53 && json->number == floor(json->number);
        *integer = exact ? (int64_t)json->number : 0;
        return exact;
    }
    errno = 0;
    *integer = strtoll(json->text, NULL, 10);
    return !errno;
}

const char *json_type_text(enum json_type type)
{
    static const char *const texts[] = {"null",     "true or false", "a number",
                                        "a string", "a list",        "an object"};
    return texts[type];
}
