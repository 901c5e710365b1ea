#include "plugin/registry/manifest.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 48 };

gpuops_status check_abi(struct site site, const char *whose, unsigned long major,
                        unsigned long minor)
{
    if (major == GPUOPS_OP_ABI_MAJOR && minor <= GPUOPS_OP_ABI_MINOR)
        return GPUOPS_OK;
    return REFUSE_AT(site,
                     "%s is for op ABI %lu.%lu, but this library has %d.%d; rebuild the module "
                     "against its gpuops_op.h",
                     whose, major, minor, GPUOPS_OP_ABI_MAJOR, GPUOPS_OP_ABI_MINOR);
}

/* Before the other keys, which another version may have changed. */
static gpuops_status check_versions(struct site site, const struct json *json)
{
    const struct json *format = json_member(json, "manifest");
    if (!format || format->type != JSON_NUMBER || format->number != 1)
        return REFUSE_AT(site, "a manifest is an object with \"manifest\": 1");
    const struct json *abi = json_member(json, "abi");
    const char *text = abi && abi->type == JSON_STRING ? abi->text : "";
    char *point = NULL;
    char *end = NULL;
    const unsigned long major = strtoul(text, &point, 10);
    const unsigned long minor = *point == '.' ? strtoul(point + 1, &end, 10) : 0;
    if (!end || end == point + 1 || *end)
        return REFUSE_AT(site, "\"abi\" must be a version in quotes, such as \"%d.%d\"",
                         GPUOPS_OP_ABI_MAJOR, GPUOPS_OP_ABI_MINOR);
    return check_abi(site, "the manifest", major, minor);
}

/* These names become identifiers in device code. */
static gpuops_status check_name(struct site site, const char *name)
{
    const size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (name[0] < 'a' || name[length] || length > LONGEST_NAME)
        return REFUSE_AT(site,
                         "the name %s must match [a-z][a-z0-9_]* and have at most %d characters",
                         json_quote(site.arena, name), LONGEST_NAME);
    return GPUOPS_OK;
}

static gpuops_status add_name(struct site site, struct names *names, const char *name)
{
    TRY(check_name(site, name));
    if (name_position(*names, name) >= 0 || !strcmp(name, "comment"))
        return REFUSE_AT(site, "the name \"%s\" is taken", name);
    APPEND(site.arena, *names, name);
    return GPUOPS_OK;
}

static gpuops_status read_dtypes(struct site site, const struct json *list, uint32_t *dtypes)
{
    *dtypes = list ? 0 : UINT32_MAX;
    for (int i = 0; list && i < list->count; i++) {
        gpuops_dtype dtype = GPUOPS_NO_DTYPE;
        TRY(read_dtype(site, &list->items[i], &dtype));
        *dtypes |= 1U << dtype;
    }
    return *dtypes ? GPUOPS_OK : REFUSE_AT(site, "\"dtypes\" is empty");
}

const char *const csr_part_names[CSR_PARTS] = {"indptr", "indices", "values"};

gpuops_status read_format(struct site site, const struct json *object, bool *csr)
{
    const char *formats[] = {"dense", "csr"};
    const struct json *format = json_member(object, "format");
    int position = 0;
    if (format)
        TRY(read_choice(site, format, "format", (struct names){formats, COUNT_OF(formats)},
                        &position));
    *csr = position;
    return GPUOPS_OK;
}

static gpuops_status read_port(struct site site, const struct json *port, struct ports *ports)
{
    const char *name = member_text(port, "name");
    bool csr = false;
    TRY(read_format(site, port, &csr));
    for (int part = csr ? 0 : CSR_VALUES; part < CSR_PARTS; part++) {
        const int i = ports->names.count;
        if (i == GPUOPS_MAX_STAGE_PORTS)
            return REFUSE_AT(site, "an op has at most %d inputs and as many outputs", i);
        TRY(add_name(site, &ports->names,
                     csr ? arena_format(site.arena, "%s_%s", name, csr_part_names[part]) : name));
        ports->dtypes[i] = 1U << GPUOPS_I32 | 1U << GPUOPS_I64;
        if (part == CSR_VALUES)
            TRY(read_dtypes(site, json_member(port, "dtypes"), &ports->dtypes[i]));
        ports->optional[i] = member_is_true(port, "optional");
        ports->matrices[i] = csr ? name : NULL;
    }
    ports->list |= member_is_true(port, "list");
    return GPUOPS_OK;
}

static gpuops_status read_ports(struct site site, const struct json *list,
                                const struct field *fields, struct ports *ports)
{
    for (int i = 0; i < list->count; i++) {
        const struct site within = site_within(site, "%s[%d]", list->key, i);
        TRY(check_fields(within, &list->items[i], fields));
        TRY(read_port(within, &list->items[i], ports));
    }
    return GPUOPS_OK;
}

static gpuops_status read_parameters(struct site site, const struct json *list,
                                     struct manifest *manifest)
{
    const char *node_keys[] = {"op", "in", "out", "name", "inherit"};
    manifest->expression = -1;
    manifest->parameters = NEW_ARRAY(site.arena, struct parameter, list ? list->count : 0);
    for (int i = 0; list && i < list->count; i++) {
        struct parameter *parameter = &manifest->parameters[i];
        const struct site within = site_within(site, "parameters[%d]", i);
        TRY(parameter_read(within, &list->items[i], parameter));
        TRY(add_name(within, &manifest->parameter_names, parameter->name));
        if (name_position((struct names){node_keys, COUNT_OF(node_keys)}, parameter->name) >= 0)
            return REFUSE_AT(within, "every node has a key \"%s\"; choose another name",
                             parameter->name);
        if (parameter->type != PARAMETER_EXPRESSION)
            continue;
        if (manifest->expression >= 0 || manifest->inputs.names.count || !parameter->required ||
            manifest->kind != NODE_ELEMENT)
            return REFUSE_AT(within, "an expression names all the inputs: it must be required, and "
                                     "the only one of an element op with no \"inputs\"");
        manifest->expression = i;
    }
    return GPUOPS_OK;
}

static gpuops_status check_test(struct site site, const struct json *test)
{
    static const struct field fields[] = {
        {"tolerance", A_NUMBER | REQUIRED}, {"cases", A_LIST | REQUIRED}, {0}};
    static const struct field case_fields[] = {
        {"dtypes", A_LIST | REQUIRED}, {"parameters", AN_OBJECT}, {"inputs", AN_OBJECT},
        {"outputs", A_LIST},           {"tolerance", A_NUMBER},   {0},
    };
    TRY(check_fields(site, test, fields));
    const struct json *cases = json_member(test, "cases");
    for (int i = 0; i < cases->count; i++) {
        const struct site within = site_within(site, "cases[%d]", i);
        uint32_t dtypes = 0;
        TRY(check_fields(within, &cases->items[i], case_fields));
        TRY(read_dtypes(within, json_member(&cases->items[i], "dtypes"), &dtypes));
    }
    return GPUOPS_OK;
}

static gpuops_status check_keys(struct site site, const struct json *json)
{
    static const struct field fields[] = {
        {"manifest", A_NUMBER | REQUIRED},
        {"name", A_STRING | REQUIRED},
        {"version", A_NUMBER | REQUIRED},
        {"abi", A_STRING | REQUIRED},
        {"library", A_STRING},
        {"internal", A_BOOLEAN},
        {"kind", A_STRING | REQUIRED},
        {"summary", A_STRING | REQUIRED},
        {"description", A_STRING},
        {"inputs", A_LIST | REQUIRED},
        {"outputs", A_LIST | REQUIRED},
        {"parameters", A_LIST},
        {"cost", AN_OBJECT},
        {"test", AN_OBJECT},
        {0},
    };
    static const struct field cost_fields[] = {
        {"work", A_STRING}, {"depth", A_STRING}, {"bytes", A_STRING}, {"fuses", A_STRING}, {0}};
    TRY(check_versions(site, json));
    TRY(check_fields(site, json, fields));
    const struct json *cost = json_member(json, "cost");
    if (cost)
        TRY(check_fields(site_within(site, "cost"), cost, cost_fields));
    const struct json *test = json_member(json, "test");
    return test ? check_test(site_within(site, "test"), test) : GPUOPS_OK;
}

static gpuops_status read_interface(struct site site, struct manifest *manifest)
{
    static const struct field input_fields[] = {
        {"name", A_STRING | REQUIRED},
        {"description", A_STRING},
        {"optional", A_BOOLEAN},
        {"list", A_BOOLEAN},
        {"dtypes", A_LIST},
        {"format", A_STRING},
        {0},
    };
    static const struct field output_fields[] = {
        {"name", A_STRING | REQUIRED}, {"description", A_STRING}, {"optional", A_BOOLEAN}, {0}};
    const struct json *json = manifest->json;
    TRY(read_ports(site, json_member(json, "inputs"), input_fields, &manifest->inputs));
    TRY(read_ports(site, json_member(json, "outputs"), output_fields, &manifest->outputs));
    if (!manifest->outputs.names.count)
        return REFUSE_AT(site, "an op needs at least one output");
    if (manifest->inputs.list && (manifest->inputs.names.count > 1 || manifest->kind == NODE_ROW))
        return REFUSE_AT(site, "a list must be the only input, of an element or view op");
    return read_parameters(site, json_member(json, "parameters"), manifest);
}

gpuops_status manifest_read(struct site site, const char *text, size_t length,
                            const struct manifest **manifest)
{
    const char *kinds[] = {[NODE_ELEMENT] = "element", [NODE_VIEW] = "view", [NODE_ROW] = "row"};
    const struct json *json = NULL;
    TRY(json_parse(site.arena, text, length, site.place, &json, site.error));
    TRY(check_keys(site, json));
    int kind = 0;
    TRY(read_choice(site, json_member(json, "kind"), "kind", (struct names){kinds, COUNT_OF(kinds)},
                    &kind));
    struct manifest *read = NEW(site.arena, struct manifest);
    *read = (struct manifest){.json = json,
                              .name = member_text(json, "name"),
                              .library = member_text(json, "library"),
                              .internal = member_is_true(json, "internal"),
                              .kind = kind};
    *manifest = read;
    TRY(check_name(site, read->name));
    if (!json_integer(json_member(json, "version"), &read->version) || read->version < 1)
        return REFUSE_AT(site, "\"version\" must be a whole number from 1 up");
    return read_interface(site, read);
}
