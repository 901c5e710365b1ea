/* Prints an explanation for people, for programs and for Graphviz. */
#include "plugin/registry/json.h"
#include "schedule/explain/steps.h"

#include <inttypes.h>

static const char *bytes_text(struct arena *arena, int64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes;
    int unit = 0;
    for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1024;
    return arena_format(arena, "%.4g %s", amount, units[unit]);
}

static void whole_step_as_text(const struct step *step, struct text *text)
{
    const struct launch *launch = step->launch;
    text_add(text, "%s", launch->name);
    if (launch->gemm)
        text_add(text, " of %" PRId64 " x %" PRId64 " x %" PRId64, launch->gemm->rows,
                 launch->gemm->depth, launch->gemm->columns);
    else
        text_add(text, "; kernel %d, %" PRId64 " groups of %d threads", launch->kernel,
                 launch->groups, step->kernel->threads);
    if (launch->repeated)
        text_add(text, "; repeated until done, so the run waits for the device");
    if (launch->queue)
        text_add(text, "; on side queue %d", launch->queue);
    text_add(text, "\n");
}

static void cuts_as_text(const struct step *step, struct text *text)
{
    for (int i = 0; i < step->cuts.count; i++)
        text_add(text, "  cut at %s: %s\n", json_quote(text->arena, step->cuts.items[i].value->name),
                 step->cuts.items[i].reason);
}

static void step_as_text(const struct step *step, int number, struct text *text)
{
    if (step->launch && step->launch->group->whole) {
        text_add(text, "%s%s %d: ", step->bytes ? "\n" : "", step->early ? "prepare" : "launch", number);
        whole_step_as_text(step, text);
        cuts_as_text(step, text);
        return;
    }
    text_add(text, "\n%s %d: moves %s\n  nodes:", step->early ? "prepare" : "launch", number,
             bytes_text(text->arena, step->bytes));
    for (int i = 0; i < step->nodes.count; i++)
        if (starts_origin(step, i))
            text_add(text, "%s %s [%d]", i ? "," : "", step->nodes.items[i]->label,
                     step->nodes.items[i]->origin);
    text_add(text, "%s\n", step->nodes.count ? "" : " none; it is a copy");
    if (step->launch) {
        const struct tiling *tiling = &step->launch->group->tiling;
        text_add(text,
                 "  kernel %d: %" PRId64 " groups of %d threads, %d to a row%s; %s of shared memory\n",
                 step->launch->kernel, step->launch->groups, step->kernel->threads, tiling->lanes,
                 tiling->across ? " (strided)" : "",
                 bytes_text(text->arena, step->kernel->shared_bytes));
    }
    cuts_as_text(step, text);
}

void explain_as_text(const struct explanation *explanation, struct text *text)
{
    const int launches = explanation->launch_count, early = explanation->steps.count - launches;
    text_add(text, "%s on %s: %d launch%s; inputs and outputs %s", explanation->graph->name,
             explanation->device, launches, launches == 1 ? "" : "es",
             bytes_text(text->arena, explanation->least_bytes));
    if (explanation->schedule)
        text_add(text, "; workspace %s",
                 bytes_text(text->arena, explanation->schedule->workspace_bytes));
    text_add(text, "\n");
    for (int i = 0; i < explanation->steps.count; i++)
        step_as_text(&explanation->steps.items[i], (i < early ? i : i - early) + 1, text);
}

static void step_as_json(const struct step *step, struct text *text)
{
    text_add(text, "{\"name\": ");
    json_write_string(text, step->name);
    text_add(text, ", \"bytes\": %" PRId64 ", \"nodes\": [", step->bytes);
    for (int i = 0; i < step->nodes.count; i++)
        if (starts_origin(step, i)) {
            text_add(text, "%s{\"index\": %d, \"label\": ", i ? ", " : "",
                     step->nodes.items[i]->origin);
            json_write_string(text, step->nodes.items[i]->label);
            text_add(text, "}");
        }
    text_add(text, "], \"cuts\": [");
    for (int i = 0; i < step->cuts.count; i++) {
        text_add(text, "%s{\"tensor\": ", i ? ", " : "");
        json_write_string(text, step->cuts.items[i].value->name);
        text_add(text, ", \"reason\": \"%s\"}", step->cuts.items[i].reason);
    }
    text_add(text, "]");
    if (step->launch && step->launch->repeated)
        text_add(text, ", \"repeated\": true");
    if (step->kernel) {
        const struct tiling *tiling = &step->launch->group->tiling;
        text_add(text,
                 ", \"kernel\": %d, \"groups\": %" PRId64 ", \"threads\": %d, \"lanes\": %d, "
                 "\"strided\": %s, \"shared_bytes\": %" PRId64,
                 step->launch->kernel, step->launch->groups, step->kernel->threads, tiling->lanes,
                 tiling->across ? "true" : "false", step->kernel->shared_bytes);
    }
    text_add(text, "}");
}

void explain_as_json(const struct explanation *explanation, struct text *text)
{
    text_add(text, "{\n  \"device\": ");
    json_write_string(text, explanation->device);
    text_add(text, ",\n  \"bytes_moved\": %" PRId64, explanation->least_bytes);
    if (explanation->schedule)
        text_add(text, ",\n  \"workspace_bytes\": %" PRId64, explanation->schedule->workspace_bytes);
    for (int early = 1; early >= 0; early--) {
        const char *separator = "";
        text_add(text, ",\n  \"%s\": [", early ? "prepare" : "launches");
        for (int i = 0; i < explanation->steps.count; i++) {
            if (explanation->steps.items[i].early != early)
                continue;
            text_add(text, "%s\n    ", separator);
            step_as_json(&explanation->steps.items[i], text);
            separator = ",";
        }
        text_add(text, "%s]", *separator ? "\n  " : "");
    }
    text_add(text, "\n}\n");
}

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

/* `steps` has, for each node, the latest step that holds it. */
static void dot_edge(const struct value *value, const int *steps, const char *to, struct text *text)
{
    if (value->producer)
        text_add(text, "  node_%d_%d", steps[value->producer->id], value->producer->id);
    else
        text_add(text, "  input_%d", value->port);
    const char *label = arena_format(text->arena, " %s %s", dtype_info(value->dtype)->name,
                                     shape_text(text->arena, &value->shape));
    text_add(text, " -> %s [label=%s];\n", to, dot_quote(text->arena, label));
}

static void step_as_dot(const struct step *step, int position, const char *title, int *steps,
                        struct text *text)
{
    text_add(text, "  subgraph cluster_%d {\n    label=\"%s\";\n", position, title);
    if (!step->nodes.count)
        text_add(text, "    copy_%d [label=\"copy\"];\n", position);
    for (int i = 0; i < step->nodes.count; i++) {
        const struct node *node = step->nodes.items[i];
        steps[node->id] = position;
        text_add(text, "    node_%d_%d [label=%s];\n", position, node->id,
                 dot_quote(text->arena, node->label));
    }
    text_add(text, "  }\n");
    for (int i = 0; i < step->nodes.count; i++) {
        const struct node *node = step->nodes.items[i];
        for (int port = 0; port < node->seen.input_count; port++)
            if (node->inputs[port] &&
                (!node->inputs[port]->producer || steps[node->inputs[port]->producer->id] >= 0))
                dot_edge(node->inputs[port], steps,
                         arena_format(text->arena, "node_%d_%d", position, node->id), text);
    }
}

void explain_as_dot(const struct explanation *explanation, struct text *text)
{
    const struct typed_graph *graph = explanation->graph;
    const int early = explanation->steps.count - explanation->launch_count;
    int *steps = NEW_ARRAY(text->arena, int, graph->nodes.count);
    for (int i = 0; i < graph->nodes.count; i++)
        steps[i] = -1;
    text_add(text, "digraph plan {\n");
    for (int i = 0; i < graph->inputs.count; i++)
        text_add(text, "  input_%d [shape=plaintext, label=%s];\n", i,
                 dot_quote(text->arena, graph->inputs.items[i].name));
    for (int i = 0; i < explanation->steps.count; i++)
        step_as_dot(&explanation->steps.items[i], i,
                    arena_format(text->arena, "%s %d", i < early ? "prepare" : "launch",
                                 (i < early ? i : i - early) + 1),
                    steps, text);
    for (int i = 0; i < graph->outputs.count; i++) {
        const struct terminal *output = &graph->outputs.items[i];
        const char *name = arena_format(text->arena, "output_%d", i);
        text_add(text, "  %s [shape=plaintext, label=%s];\n", name,
                 dot_quote(text->arena, output->name));
        if (!output->value->producer || steps[output->value->producer->id] >= 0)
            dot_edge(output->value, steps, name, text);
    }
    text_add(text, "}\n");
}
