/* The JSON Schema of graph files. The texts here have ' for ". */
#include "plugin/registry/manifest.h"
#include "plugin/registry/registry.h"

static const char head[] =
    "{'$schema': 'http://json-schema.org/draft-07/schema#',\n"
    " 'title': 'gpuops graph', 'type': 'object', 'additionalProperties': false,\n"
    " 'required': ['gpuops', 'outputs'],\n"
    " 'properties': {\n"
    "  '$schema': {'type': 'string'}, 'comment': {}, 'gpuops': {'const': 1},\n"
    "  'inputs': {'type': 'object', 'properties': {'comment': {}}, 'additionalProperties': {\n"
    "   'type': 'object', 'additionalProperties': false, 'properties': {'comment': {},\n"
    "    'dtype': {'$ref': '#/definitions/dtype'}, 'format': {'enum': ['dense', 'csr']},\n"
    "    'constant': {'enum': [true, false, 'pattern']},\n"
    "    'shape': {'type': 'array', 'items': {'type': ['integer', 'string'], 'minimum': 0}}}}},\n"
    "  'dims': {'type': 'object', 'properties': {'comment': {}},\n"
    "   'additionalProperties': {'type': ['integer', 'string']}},\n"
    "  'nodes': {'type': 'array', 'items': {'$ref': '#/definitions/node'}},\n"
    "  'outputs': {'type': 'array', 'items': {'type': 'string'}, 'minItems': 1,\n"
    "   'uniqueItems': true},\n"
    "  'fp_contract': {'enum': ['fast', 'on', 'off'], 'default': 'fast'},\n"
    "  'fast_math': {'type': 'boolean', 'default': false}},\n"
    " 'definitions': {\n"
    "  'names': {'type': 'object', 'properties': {'comment': {}},\n"
    "   'additionalProperties': {'type': 'string'}},\n"
    "  'matrix': {'type': ['string', 'object'], 'required': ['indptr', 'indices', 'values'],\n"
    "   'additionalProperties': false, 'properties': {'comment': {}, 'indptr': {'type': "
    "'string'},\n"
    "    'indices': {'type': 'string'}, 'values': {'type': 'string'}}},\n";

static const char repeat[] =
    "\n   {'if': {'properties': {'op': {'const': '" REPEAT_OP_NAME "'}}, 'required': ['op']},\n"
    "    'then': {'additionalProperties': false, 'description': 'Runs its nodes several times',\n"
    "     'properties': {'op': {}, 'comment': {}, 'name': {'type': 'string'},\n"
    "      'times': {'type': ['integer', 'string'], 'minimum': 0}, 'counter': {'type': 'string'},\n"
    "      'in': {'$ref': '#/definitions/names'}, 'carry': {'$ref': '#/definitions/names'},\n"
    "      'out': {'$ref': '#/definitions/names'}, 'collect': {'$ref': '#/definitions/names'},\n"
    "      'nodes': {'type': 'array', 'items': {'$ref': '#/definitions/node'}}},\n"
    "     'required': ['times', 'nodes']}}";

static const char terms[] =
    "'type': ['integer', 'string', 'array'], 'items': {'type': ['integer', 'string']}";

static const char *const parameter_schemas[] = {
    [PARAMETER_INTEGER] = "'type': ['integer', 'string']",
    [PARAMETER_INTEGERS] = terms,
    [PARAMETER_SHAPE] = terms,
    [PARAMETER_NUMBER] = "'type': 'number'",
    [PARAMETER_BOOLEAN] = "'type': 'boolean'",
    [PARAMETER_CHOICE] = "'type': 'string'",
    [PARAMETER_TEXT] = "'type': 'string'",
    [PARAMETER_CONSTANT] = "'type': ['number', 'string', 'boolean']",
    [PARAMETER_DTYPE] = "'allOf': [{'$ref': '#/definitions/dtype'}]",
    [PARAMETER_EXPRESSION] = "'type': ['string', 'number']",
    [PARAMETER_TENSOR] = "'type': 'string'",
};

static void add(struct text *json, const char *format, ...) PRINTF_LIKE(2);
static void add(struct text *json, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_format_list(json->arena, format, arguments);
    va_end(arguments);
    for (; *text; text++)
        text_add_bytes(json, *text == '\'' ? "\"" : text, 1);
}

/* Adds the member `from` of a manifest's object, if it has one, under the key `to`. */
static void copy_member(struct text *json, const struct json *object, const char *from,
                        const char *to)
{
    const struct json *member = json_member(object, from);
    if (!member)
        return;
    add(json, ", '%s': ", to);
    json_write(json, member);
}

static int count_required(const struct ports *ports, int first)
{
    int count = 0;
    for (int i = first; i < ports->names.count; i++)
        count += !ports->optional[i] && public_port_name(ports, i);
    return count;
}

static void add_ports(struct text *json, const char *key, const struct ports *ports)
{
    const char *tensors = ports->list
                              ? "{'type': 'array', 'items': {'type': 'string'}, 'minItems': 1}"
                              : "{'type': 'string'}";
    add(json, ",\n     '%s': {'anyOf': [", key);
    if (!count_required(ports, 1))
        add(json, "%s, ", tensors);
    add(json, "{'type': 'object', 'additionalProperties': false, 'properties': {'comment': {}");
    for (int i = 0; i < ports->names.count; i++)
        if (public_port_name(ports, i))
            add(json, ", '%s': %s", public_port_name(ports, i),
                ports->matrices[i] ? "{'$ref': '#/definitions/matrix'}" : tensors);
    add(json, "}, 'required': [");
    for (int i = 0, listed = 0; i < ports->names.count; i++)
        if (!ports->optional[i] && public_port_name(ports, i))
            add(json, "%s'%s'", listed++ ? ", " : "", public_port_name(ports, i));
    add(json, "]}]}");
}

static void add_parameter(struct text *json, const struct parameter *parameter)
{
    add(json, ",\n     '%s': {%s", parameter->name, parameter_schemas[parameter->type]);
    copy_member(json, parameter->json, "description", "description");
    copy_member(json, parameter->json, "default", "default");
    copy_member(json, parameter->json, "choices",
                parameter->type == PARAMETER_CHOICE ? "enum" : "examples");
    add(json, "}");
}

static void add_op(struct text *json, const struct manifest *manifest)
{
    add(json, "\n   {'if': {'properties': {'op': {'const': '%s'}}, 'required': ['op']},\n",
        manifest->name);
    add(json, "    'then': {'additionalProperties': false");
    copy_member(json, manifest->json, "summary", "description");
    add(json, ", 'properties': {\n     'op': {}, 'comment': {}, 'name': {'type': 'string'}");
    if (manifest->inputs.names.count)
        add_ports(json, "in", &manifest->inputs);
    add_ports(json, "out", &manifest->outputs);
    for (int i = 0; i < manifest->parameter_names.count; i++)
        if (!manifest->parameters[i].internal)
            add_parameter(json, &manifest->parameters[i]);
    add(json, "},\n     'required': ['out'%s",
        count_required(&manifest->inputs, 0) ? ", 'in'" : "");
    for (int i = 0; i < manifest->parameter_names.count; i++)
        if (manifest->parameters[i].required)
            add(json, ", '%s'", manifest->parameters[i].name);
    add(json, "]}}");
}

void registry_schema(const struct registry *registry, struct text *json)
{
    add(json, "%s  'dtype': {'enum': [", head);
    for (int dtype = GPUOPS_BOOL; dtype < DTYPE_COUNT; dtype++)
        add(json, "%s'%s'", dtype == GPUOPS_BOOL ? "" : ", ", dtype_info(dtype)->name);
    add(json,
        "]},\n  'node': {'type': 'object', 'required': ['op'], 'properties': {'op': {'enum': [");
    for (int i = 0; i < registry_public_count(registry); i++)
        add(json, "'%s', ", registry_public_op(registry, i)->name);
    add(json, "'" REPEAT_OP_NAME "']}}, 'allOf': [%s", repeat);
    for (int i = 0; i < registry_public_count(registry); i++) {
        add(json, ",");
        add_op(json, registry_public_op(registry, i)->manifest);
    }
    add(json, "]}}}");
}
