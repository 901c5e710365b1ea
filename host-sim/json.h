/* Short forms of cJSON's look-ups. Each accepts NULL. */
#ifndef SIM_JSON_H
#define SIM_JSON_H

#include <cjson/cJSON.h>
#include <string.h>

#define FOR_EACH(item, list) \
    for (const cJSON *(item) = json_first(list); (item); (item) = (item)->next)

static inline const cJSON *json_first(const cJSON *list)
{
    return list ? list->child : NULL;
}

static inline const cJSON *json_member(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

/* "" if the member is absent or no string. */
static inline const char *json_text(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(json_member(object, key));
    return text ? text : "";
}

static inline double json_number(const cJSON *item, double usual)
{
    return cJSON_IsNumber(item) ? item->valuedouble : usual;
}

/* The item of a list that is this string, or an object with this "name". */
static inline const cJSON *json_named(const cJSON *list, const char *name)
{
    FOR_EACH (item, list)
        if (!strcmp(cJSON_IsString(item) ? item->valuestring : json_text(item, "name"), name))
            return item;
    return NULL;
}

#endif
