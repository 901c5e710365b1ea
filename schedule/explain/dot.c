/* Prints an explanation for Graphviz. */
#include "schedule/explain/steps.h"

struct drawing {
    struct text *text;
    struct table names; /* From a node to its name in the latest step that holds it. */
};

/* A DOT string that shows exactly this text, but for control characters. */
static const char *dot_quote(struct arena *arena, const char *string)
{
    struct text text = {.arena = arena};
    for (; *string; string++) {
        if (*string == '&')
            text_add(&text, "&amp;");
        else
            text_add(&text, "%s%c", *string == '"' || *string == '\\' ? "\\" : "",
                     (unsigned char)*string < ' ' ? ' ' : *string);
    }
    return arena_format(arena, "\"%s\"", text_string(&text));
}

/* What a value is called where it comes from, looking into loops and out of them; or NULL. */
static const char *source_name(const struct drawing *drawing, const struct typed_graph *graph,
                               const struct value *value)
{
    const struct node *producer = value->producer, *owner = graph->owner;
    if (!producer && !owner)
        return arena_format(drawing->text->arena, "input_%d", value->port);
    if (!producer)
        return value->port < owner->seen.input_count
                   ? source_name(drawing, owner->graph, owner->inputs[value->port])
                   : NULL;
    const char *name = table_find(&drawing->names, &producer, sizeof(void *));
    if (name || !producer->loop || !producer->loop->times)
        return name;
    const struct typed_graph *body = producer->loop->body;
    return source_name(drawing, body, body->outputs.items[value->port].value);
}

static void draw_edge(struct drawing *drawing, const struct typed_graph *graph,
                      const struct value *value, const char *to)
{
    struct text *text = drawing->text;
    const char *from = source_name(drawing, graph, value);
    const char *label = arena_format(text->arena, " %s %s", dtype_info(value->dtype)->name,
                                     shape_text(text->arena, &value->shape));
    if (from)
        text_add(text, "  %s -> %s [label=%s];\n", from, to, dot_quote(text->arena, label));
}

static void draw_step(struct drawing *drawing, const struct step *step, int position,
                      const char *title)
{
    struct text *text = drawing->text;
    text_add(text, "  subgraph cluster_%d {\n    label=\"%s\";\n", position, title);
    if (!step->nodes.count)
        text_add(text, "    copy_%d [label=\"copy\"];\n", position);
    for (int i = 0; i < step->nodes.count; i++) {
        const struct node *node = step->nodes.items[i];
        char *name = arena_format(text->arena, "node_%d_%d", position, node->id);
        table_put(text->arena, &drawing->names, &node, sizeof(void *), name);
        text_add(text, "    %s [label=%s];\n", name, dot_quote(text->arena, node->label));
    }
    text_add(text, "  }\n");
    for (int i = 0; i < step->nodes.count; i++) {
        const struct node *node = step->nodes.items[i];
        for (int port = 0; port < node->seen.input_count; port++)
            if (node->inputs[port])
                draw_edge(drawing, node->graph, node->inputs[port],
                          table_find(&drawing->names, &node, sizeof(void *)));
    }
}

void explain_as_dot(const struct explanation *explanation, struct text *text)
{
    const struct typed_graph *graph = explanation->graph;
    const int early = explanation->steps.count - explanation->launch_count;
    struct drawing drawing = {.text = text};
    text_add(text, "digraph plan {\n");
    for (int i = 0; i < graph->inputs.count; i++)
        text_add(text, "  input_%d [shape=plaintext, label=%s];\n", i,
                 dot_quote(text->arena, graph->inputs.items[i].name));
    for (int i = 0; i < explanation->steps.count; i++)
        draw_step(&drawing, &explanation->steps.items[i], i,
                  arena_format(text->arena, "%s %d", i < early ? "prepare" : "launch",
                               (i < early ? i : i - early) + 1));
    for (int i = 0; i < graph->outputs.count; i++) {
        const struct terminal *output = &graph->outputs.items[i];
        const char *name = arena_format(text->arena, "output_%d", i);
        text_add(text, "  %s [shape=plaintext, label=%s];\n", name,
                 dot_quote(text->arena, output->name));
        draw_edge(&drawing, graph, output->value, name);
    }
    text_add(text, "}\n");
}
