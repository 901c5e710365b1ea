/* The plan option "lanes=32,rows=4". */
#include "schedule/graph/inference.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct entry {
    const char *name;
    size_t name_bytes;
    int64_t value;
};

/* Reads the entry at `*text` and moves past it. */
static bool take_entry(const char **text, struct entry *entry)
{
    *entry = (struct entry){*text, strcspn(*text, "=,"), 0};
    const char *equals = *text + entry->name_bytes;
    if (!entry->name_bytes || *equals != '=')
        return false;
    char *end = NULL;
    errno = 0;
    entry->value = strtoll(equals + 1, &end, 10);
    if (errno || end == equals + 1 || (*end && *end != ','))
        return false;
    *text = end + (*end == ',');
    return true;
}

gpuops_status check_tuning(const struct typed_graph *graph)
{
    struct entry entry;
    for (const char *text = graph->tuning; *text;)
        if (!take_entry(&text, &entry))
            return REFUSE(graph->error, graph->name,
                          "cannot read the tuning at %s; write it as \"lanes=32,rows=4\"",
                          json_quote(graph->arena, text));
    return GPUOPS_OK;
}

int64_t graph_tuning(const struct typed_graph *graph, const char *name, int64_t usual)
{
    struct entry entry;
    for (const char *text = graph->tuning; text && take_entry(&text, &entry);)
        if (entry.name_bytes == strlen(name) && !memcmp(entry.name, name, entry.name_bytes))
            usual = entry.value;
    return usual;
}
