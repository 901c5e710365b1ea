/* One node of a graph file or an expansion, checked against its op's manifest. */
#include "schedule/graph/declared.h"

#include <string.h>

gpuops_status read_name(struct site site, const struct json *json, const char *what,
                        const char **name)
{
    TRY(check_type(site, json, what, A_STRING));
    bool printable = true;
    for (const char *at = json->text; *at; at++)
        printable &= (unsigned char)*at >= ' ' && *at != 0x7f;
    if (!printable || !*json->text || strlen(json->text) > GRAPH_MAX_NAME_BYTES)
        return REFUSE_AT(site, "%s is %s; a name has 1 to %d bytes and no control characters", what,
                         json_quote(site.arena, json->text), GRAPH_MAX_NAME_BYTES);
    *name = json->text;
    return GPUOPS_OK;
}

static gpuops_status read_op(struct site site, const struct registry *registry, bool in_expansion,
                             struct declared_node *node)
{
    TRY(check_type(site, node->json, "a node", AN_OBJECT));
    const struct json *name = json_member(node->json, "op");
    if (!name)
        return REFUSE_AT(site, "\"op\" is missing");
    TRY(check_type(site, name, "\"op\"", A_STRING));
    node->op = registry_find(registry, name->text);
    if (node->op && (in_expansion || !node->op->manifest->internal))
        return GPUOPS_OK;
    struct names names = {0};
    for (int i = 0; i < registry_public_count(registry); i++)
        APPEND(site.arena, names, registry_public_op(registry, i)->name);
    if (!in_expansion)
        APPEND(site.arena, names, repeat_op.name);
    return REFUSE_UNKNOWN(site, "op", name->text, "the ops are", names);
}

/* A matrix's name, or an object that names a tensor for each part. */
static gpuops_status read_matrix(struct site site, const struct json *json, const char *what,
                                 const char **tensors)
{
    static const struct field fields[] = {{"indptr", A_STRING | REQUIRED},
                                          {"indices", A_STRING | REQUIRED},
                                          {"values", A_STRING | REQUIRED},
                                          {0}};
    const bool by_part = json->type == JSON_OBJECT;
    if (by_part)
        TRY(check_fields(site_within(site, "%s", json->key), json, fields));
    for (int part = 0; part < CSR_PARTS; part++) {
        const char *name = csr_part_names[part];
        TRY(read_name(site, by_part ? json_member(json, name) : json, what, &tensors[part]));
        if (!by_part)
            tensors[part] = arena_format(site.arena, "%s.%s", tensors[part], name);
    }
    return GPUOPS_OK;
}

/* Binds one port, or all the places of a list or a matrix. */
static gpuops_status read_port(struct site site, const struct json *json, const struct ports *ports,
                               int port, struct names *tensors)
{
    const char *what = json_quote(site.arena, json->key);
    if (ports->matrices[port])
        return read_matrix(site, json, what, &tensors->items[port]);
    if (!ports->list)
        return read_name(site, json, what, &tensors->items[port]);
    TRY(check_type(site, json, what, A_LIST));
    if (!json->count)
        return REFUSE_AT(site, "%s is empty; list at least one tensor", what);
    *tensors = (struct names){NEW_ARRAY(site.arena, const char *, json->count), json->count};
    what = arena_format(site.arena, "an entry of %s", what);
    for (int i = 0; i < json->count; i++)
        TRY(read_name(site, &json->items[i], what, &tensors->items[i]));
    return GPUOPS_OK;
}

static gpuops_status read_ports(struct site site, const struct declared_node *node, const char *key,
                                const struct ports *ports, struct names *tensors)
{
    const struct json *json = json_member(node->json, key);
    *tensors =
        (struct names){NEW_ARRAY(site.arena, const char *, ports->names.count), ports->names.count};
    if (json && !ports->names.count)
        return REFUSE_AT(site, "%s takes no \"%s\"%s", node->op->name, key,
                         node->op->manifest->expression < 0
                             ? ""
                             : "; it reads the tensors that its expression names");
    if (json && json->type != JSON_OBJECT)
        TRY(read_port(site, json, ports, 0, tensors));
    struct names known = {0};
    int places[GPUOPS_MAX_STAGE_PORTS] = {0};
    for (int port = 0; port < ports->names.count; port++)
        if (public_port_name(ports, port)) {
            places[known.count] = port;
            APPEND(site.arena, known, public_port_name(ports, port));
        }
    for (int i = 0; json && json->type == JSON_OBJECT && i < json->count; i++) {
        const struct json *member = &json->items[i];
        const int position = name_position(known, member->key);
        if (position >= 0)
            TRY(read_port(site, member, ports, places[position], tensors));
        else if (!is_comment(member))
            return REFUSE_UNKNOWN(site, "port", member->key,
                                  arena_format(site.arena, "\"%s\" takes", key), known);
    }
    for (int port = 0; port < ports->names.count; port++)
        if (!tensors->items[port] && !ports->optional[port])
            return REFUSE_AT(site, "port %s has no tensor; write \"%s\": {\"%s\": ...}",
                             public_port_name(ports, port), key, public_port_name(ports, port));
    return GPUOPS_OK;
}

static gpuops_status refuse_parameter(struct site site, const struct manifest *manifest,
                                      const char *key)
{
    struct names names = {0};
    for (int i = 0; i < manifest->parameter_names.count; i++)
        if (!manifest->parameters[i].internal)
            APPEND(site.arena, names, manifest->parameters[i].name);
    if (manifest->inputs.names.count)
        APPEND(site.arena, names, "in");
    APPEND(site.arena, names, "out");
    APPEND(site.arena, names, "name");
    return REFUSE_UNKNOWN(site, "parameter", key,
                          arena_format(site.arena, "%s takes", manifest->name), names);
}

static gpuops_status read_settings(struct site site, bool in_expansion, struct declared_node *node)
{
    const char *keys[] = {"op", "in", "out", "name", "comment", "inherit"};
    const struct names node_keys = {keys, COUNT_OF(keys) - !in_expansion};
    const struct manifest *manifest = node->op->manifest;
    node->settings = NEW_ARRAY(site.arena, const struct setting *, manifest->parameter_names.count);
    for (int i = 0; i < node->json->count; i++) {
        const struct json *member = &node->json->items[i];
        if (name_position(node_keys, member->key) >= 0)
            continue;
        const int position = name_position(manifest->parameter_names, member->key);
        if (position < 0 || (manifest->parameters[position].internal && !in_expansion))
            return refuse_parameter(site, manifest, member->key);
        if (member->type != JSON_NULL || !in_expansion)
            TRY(setting_read(site, &manifest->parameters[position], member,
                             &node->settings[position]));
    }
    for (int i = 0; i < manifest->parameter_names.count; i++) {
        const bool inherited = member_is_true(node->json, "inherit") && i != manifest->expression;
        if (manifest->parameters[i].required && !node->settings[i] && !inherited)
            return REFUSE_AT(site, "parameter \"%s\" is missing", manifest->parameters[i].name);
    }
    return GPUOPS_OK;
}

gpuops_status read_label(struct site *site, struct declared_node *node)
{
    node->label = node->op->name;
    site->place = arena_format(site->arena, "%s (%s)", site->place, node->op->name);
    const struct json *name = json_member(node->json, "name");
    if (name) {
        TRY(read_name(*site, name, "\"name\"", &node->label));
        site->place =
            arena_format(site->arena, "%s %s", site->place, json_quote(site->arena, node->label));
    }
    node->place = site->place;
    return GPUOPS_OK;
}

gpuops_status read_node(struct site site, const struct registry *registry, const struct json *json,
                        bool in_expansion, struct declared_node *node)
{
    node->json = json;
    TRY(read_op(site, registry, in_expansion, node));
    TRY(read_label(&site, node));
    TRY(read_settings(site, in_expansion, node));
    TRY(read_ports(site, node, "in", &node->op->manifest->inputs, &node->inputs));
    if (!json_member(json, "out"))
        return REFUSE_AT(site, "\"out\" is missing; it names the result");
    return read_ports(site, node, "out", &node->op->manifest->outputs, &node->outputs);
}
