#include "plugin/registry/parameter.h"

#include <string.h>

static const struct {
    const char *name;
    int allowed;
} types[] = {
    [PARAMETER_INTEGER] = {"integer", A_NUMBER | A_STRING},
    [PARAMETER_INTEGERS] = {"integers", A_NUMBER | A_STRING | A_LIST},
    [PARAMETER_SHAPE] = {"shape", A_NUMBER | A_STRING | A_LIST},
    [PARAMETER_NUMBER] = {"number", A_NUMBER},
    [PARAMETER_BOOLEAN] = {"boolean", A_BOOLEAN},
    [PARAMETER_CHOICE] = {"choice", A_STRING},
    [PARAMETER_TEXT] = {"text", A_STRING},
    [PARAMETER_CONSTANT] = {"constant", A_NUMBER | A_STRING | A_BOOLEAN},
    [PARAMETER_DTYPE] = {"dtype", A_STRING},
    [PARAMETER_EXPRESSION] = {"expression", A_STRING | A_NUMBER},
    [PARAMETER_TENSOR] = {"tensor", A_STRING},
};

static gpuops_status parse_syntax(struct site site, const char *text, const char *what,
                                  const struct syntax **syntax)
{
    return syntax_parse(site.arena, text, site_within(site, "%s", what).place, syntax, site.error);
}

gpuops_status term_read(struct site site, const struct json *json, const char *what,
                        struct term *term)
{
    TRY(check_type(site, json, what, A_NUMBER | A_STRING));
    if (json->type == JSON_STRING)
        return parse_syntax(site, json->text, what, &term->syntax);
    if (!json_integer(json, &term->integer))
        return REFUSE_AT(site, "%s must be a whole number that fits 64 bits, not %s", what,
                         json->text);
    return GPUOPS_OK;
}

gpuops_status terms_read(struct site site, const struct json *json, const char *what,
                         bool allow_ellipsis, struct setting *setting)
{
    const bool is_list = json->type == JSON_LIST;
    for (int i = 0; i < (is_list ? json->count : 1); i++) {
        const struct json *item = is_list ? &json->items[i] : json;
        if (item->type == JSON_STRING && !strcmp(item->text, "...")) {
            if (i || !allow_ellipsis)
                return REFUSE_AT(site, "%s: \"...\" may only begin a shape", what);
            setting->ellipsis = true;
            continue;
        }
        if (setting->terms.count == GPUOPS_MAX_RANK)
            return REFUSE_AT(site, "%s has %d entries; a tensor has at most %d axes", what,
                             json->count, GPUOPS_MAX_RANK);
        struct term term = {0};
        TRY(term_read(site, item, is_list ? arena_format(site.arena, "%s[%d]", what, i) : what,
                      &term));
        APPEND(site.arena, setting->terms, term);
    }
    return GPUOPS_OK;
}

gpuops_status setting_read(struct site site, const struct parameter *parameter,
                           const struct json *json, const struct setting **setting)
{
    TRY(check_type(site, json, parameter->name, types[parameter->type].allowed));
    struct setting *read = NEW(site.arena, struct setting);
    *read = (struct setting){.text = json->text, .number = json->number};
    *setting = read;
    int position = 0;
    switch (parameter->type) {
    case PARAMETER_INTEGER:
    case PARAMETER_INTEGERS:
    case PARAMETER_SHAPE:
        return terms_read(site, json, parameter->name, parameter->type == PARAMETER_SHAPE, read);
    case PARAMETER_BOOLEAN:
        APPEND(site.arena, read->terms, (struct term){.integer = json->number != 0});
        return GPUOPS_OK;
    case PARAMETER_CHOICE:
        return read_choice(site, json, parameter->name, parameter->choices, &position);
    case PARAMETER_DTYPE:
        return read_dtype(site, json, &read->dtype);
    case PARAMETER_CONSTANT:
    case PARAMETER_EXPRESSION:
        if (json->type == JSON_BOOLEAN)
            read->text = json->number != 0 ? "1" : "0";
        return parse_syntax(site, read->text, parameter->name, &read->syntax);
    default:
        return GPUOPS_OK;
    }
}

static gpuops_status read_type(struct site site, const struct json *json,
                               struct parameter *parameter)
{
    struct names names = {0};
    for (int i = 0; i < COUNT_OF(types); i++)
        APPEND(site.arena, names, types[i].name);
    int position = 0;
    TRY(read_choice(site, json_member(json, "type"), "type", names, &position));
    parameter->type = position;

    const struct json *choices = json_member(json, "choices");
    for (int i = 0; choices && i < choices->count; i++) {
        TRY(check_type(site, &choices->items[i], "a choice", A_STRING));
        APPEND(site.arena, parameter->choices, choices->items[i].text);
    }
    if (parameter->type == PARAMETER_CHOICE && !parameter->choices.count)
        return REFUSE_AT(site, "a parameter of type choice needs \"choices\"");
    return GPUOPS_OK;
}

gpuops_status parameter_read(struct site site, const struct json *json, struct parameter *parameter)
{
    static const struct field fields[] = {
        {"name", A_STRING | REQUIRED}, {"type", A_STRING | REQUIRED},
        {"description", A_STRING},     {"default", ANY_VALUE},
        {"required", A_BOOLEAN},       {"choices", A_LIST},
        {"internal", A_BOOLEAN},       {0},
    };
    TRY(check_fields(site, json, fields));
    *parameter = (struct parameter){.name = member_text(json, "name"),
                                    .json = json,
                                    .required = member_is_true(json, "required"),
                                    .internal = member_is_true(json, "internal")};
    TRY(read_type(site, json, parameter));
    const struct json *usual = json_member(json, "default");
    if (usual && parameter->required)
        return REFUSE_AT(site, "a required parameter has no \"default\"");
    if (usual && (parameter->type == PARAMETER_EXPRESSION || parameter->type == PARAMETER_TENSOR))
        return REFUSE_AT(site, "a parameter that names tensors has no \"default\"");
    if (usual)
        TRY(setting_read(site_within(site, "default"), parameter, usual, &parameter->usual));
    return GPUOPS_OK;
}
