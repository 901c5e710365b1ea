/* Lists of nodes, and the `repeat` nodes that hold further lists. */
#include "schedule/graph/declared.h"

#include <string.h>

static const gpuops_op no_code = {.size = sizeof no_code};
const struct op repeat_op = {.name = REPEAT_OP_NAME, .code = &no_code};

/* Reads the member `key`: an object from names in the body to other names. */
static gpuops_status read_pairs(struct site site, const struct json *node, const char *key,
                                struct names *keys, struct names *values)
{
    const struct json *json = json_member(node, key);
    for (int i = 0; json && i < json->count; i++) {
        const struct json *member = &json->items[i];
        const char *name = NULL, *value = NULL;
        if (is_comment(member))
            continue;
        TRY(read_name(site, &(struct json){.type = JSON_STRING, .text = member->key},
                      arena_format(site.arena, "a key of \"%s\"", key), &name));
        TRY(read_name(site, member, arena_format(site.arena, "%s.%s", key, name), &value));
        if (keys->count == REPEAT_MAX_TENSORS)
            return REFUSE_AT(site, "\"%s\" has more than %d entries", key, REPEAT_MAX_TENSORS);
        APPEND(site.arena, *keys, name);
        APPEND(site.arena, *values, value);
    }
    return GPUOPS_OK;
}

/* Gives what the member `key` has for each of `states`, or NULL. */
static gpuops_status read_by_state(struct site site, const struct json *node, const char *key,
                                   struct names states, struct names *names)
{
    struct names keys = {0}, values = {0};
    TRY(read_pairs(site, node, key, &keys, &values));
    for (int i = 0; i < states.count; i++)
        APPEND(site.arena, *names, NULL);
    for (int i = 0; i < keys.count; i++) {
        const int position = name_position(states, keys.items[i]);
        if (position < 0)
            return REFUSE_UNKNOWN(site_within(site, "%s", key), "carried tensor", keys.items[i],
                                  "\"in\" has", states);
        names->items[position] = values.items[i];
    }
    return GPUOPS_OK;
}

static gpuops_status read_tensors(struct site site, struct declared_node *node)
{
    struct declared_loop *loop = node->loop;
    TRY(read_pairs(site, node->json, "in", &loop->states, &node->inputs));
    TRY(read_by_state(site, node->json, "carry", loop->states, &loop->results));
    for (int i = 0; i < loop->states.count; i++)
        if (!loop->results.items[i])
            return REFUSE_AT(site,
                             "\"carry\" does not say what replaces %s; a tensor that stays the "
                             "same needs no \"in\", since the body can read outer tensors",
                             json_quote(site.arena, loop->states.items[i]));
    TRY(read_by_state(site, node->json, "out", loop->states, &node->outputs));
    TRY(read_pairs(site, node->json, "collect", &loop->results, &node->outputs));
    for (int i = 0; i < node->outputs.count; i++)
        if (node->outputs.items[i])
            return GPUOPS_OK;
    return REFUSE_AT(site, "it has no result; name one in \"out\" or \"collect\"");
}

static gpuops_status read_repeat(struct site site, struct graph *graph, const struct json *json,
                                 struct declared_node *node)
{
    static const struct field fields[] = {
        {"op", A_STRING},
        {"name", A_STRING},
        {"times", A_NUMBER | A_STRING | REQUIRED},
        {"in", AN_OBJECT},
        {"carry", AN_OBJECT},
        {"out", AN_OBJECT},
        {"counter", A_STRING},
        {"collect", AN_OBJECT},
        {"nodes", A_LIST | REQUIRED},
        {0},
    };
    node->json = json;
    node->op = &repeat_op;
    node->loop = NEW(site.arena, struct declared_loop);
    TRY(read_label(&site, node));
    TRY(check_fields(site, json, fields));
    TRY(term_read(site, json_member(json, "times"), "\"times\"", &node->loop->times));
    const struct json *counter = json_member(json, "counter");
    if (counter)
        TRY(read_name(site, counter, "\"counter\"", &node->loop->counter));
    TRY(read_tensors(site, node));
    return read_nodes(site, graph, json_member(json, "nodes"), &node->loop->nodes);
}

gpuops_status read_nodes(struct site site, struct graph *graph, const struct json *json,
                         struct declared_nodes *nodes)
{
    const int first = graph->node_count, count = json ? json->count : 0;
    graph->node_count += count;
    if (graph->node_count > GRAPH_MAX_NODES)
        return REFUSE_AT(site, "\"nodes\" has %d entries; the limit is %d", graph->node_count,
                         GRAPH_MAX_NODES);
    for (int i = 0; i < count; i++) {
        const struct site within = site_within(site, "nodes[%d]", i);
        const struct json *op = json_member(&json->items[i], "op");
        struct declared_node *node = NEW(site.arena, struct declared_node);
        node->position = first + i;
        APPEND(site.arena, *nodes, node);
        TRY(op && op->type == JSON_STRING && !strcmp(op->text, repeat_op.name)
                ? read_repeat(within, graph, &json->items[i], node)
                : read_node(within, graph->registry, &json->items[i], false, node));
    }
    return GPUOPS_OK;
}
