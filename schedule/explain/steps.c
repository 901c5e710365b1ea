/* Gathers what there is to say about a plan. */
#include "schedule/explain/steps.h"

#include <stdlib.h>

static int by_id(const void *a, const void *b)
{
    const struct node *first = *(const struct node *const *)a;
    const struct node *second = *(const struct node *const *)b;
    return first->id - second->id;
}

static void list_nodes(struct arena *arena, const struct group *group, struct step *step)
{
    for (int i = 0; i < group->tasks.count; i++)
        for (int j = 0; j < group->tasks.items[i]->nodes.count; j++)
            APPEND(arena, step->nodes, group->tasks.items[i]->nodes.items[j]);
    if (!step->nodes.count)
        return;
    qsort(step->nodes.items, (size_t)step->nodes.count, sizeof(void *), by_id);
    int kept = 1;
    for (int i = 1; i < step->nodes.count; i++)
        if (step->nodes.items[i] != step->nodes.items[kept - 1])
            step->nodes.items[kept++] = step->nodes.items[i];
    step->nodes.count = kept;
}

bool starts_origin(const struct step *step, int position)
{
    for (int i = 0; i < position; i++)
        if (step->nodes.items[i]->origin == step->nodes.items[position]->origin)
            return false;
    return true;
}

const char *group_name(struct arena *arena, const struct group *group)
{
    struct step step = {0};
    struct text name = {.arena = arena};
    list_nodes(arena, group, &step);
    for (int i = 0; i < step.nodes.count; i++)
        if (starts_origin(&step, i))
            text_add(&name, "%s%s", i ? ", " : "", step.nodes.items[i]->label);
    return name.length ? text_string(&name) : "copy";
}

static void list_cuts(struct arena *arena, const struct scheduler *scheduler,
                      const struct task *task, struct step *step)
{
    for (int i = 0; i < task->loads.count; i++) {
        const struct value *value = task->loads.items[i]->value;
        struct cut cut = {value, facts_of(scheduler, value)->barrier};
        for (int j = 0; j < task->cuts.count; j++)
            if (task->cuts.items[j].value == value)
                cut = task->cuts.items[j];
        for (int j = 0; j < step->cuts.count; j++)
            if (step->cuts.items[j].value == value)
                cut.reason = NULL;
        if (value->producer && cut.reason)
            APPEND(arena, step->cuts, cut);
    }
}

static void add_launch(struct arena *arena, struct explanation *explanation,
                       const struct launch *launch, bool early)
{
    if (!launch_does_work(launch))
        return;
    const struct group *group = launch->group;
    /* A whole node's first launch stands for the traffic of its tensors. */
    const struct step *last =
        explanation->steps.count ? &explanation->steps.items[explanation->steps.count - 1] : NULL;
    const bool first = !last || last->launch->group != group || last->early != early;
    struct step step = {launch->name, early, .bytes = first ? group_bytes(group) : 0,
                        .launch = launch};
    if (launch->kind == LAUNCH_KERNEL)
        step.kernel = &explanation->schedule->kernels.items[launch->kernel];
    explanation->launch_count += !early;
    if (!early && launch->steps > 1)
        explanation->repetitions += launch->steps - 1;
    list_nodes(arena, group, &step);
    for (int i = 0; first && i < group->tasks.count; i++)
        list_cuts(arena, group->scheduler, group->tasks.items[i], &step);
    APPEND(arena, explanation->steps, step);
}

static void add_node(struct arena *arena, struct explanation *explanation, const struct node *node)
{
    struct step step = {.name = node->label};
    APPEND(arena, step.nodes, node);
    for (int i = 0; i < node->seen.input_count; i++)
        step.bytes += node->inputs[i] ? value_bytes(node->inputs[i]) : 0;
    for (int i = 0; i < node->seen.output_count; i++)
        step.bytes += node->outputs[i] ? value_bytes(node->outputs[i]) : 0;
    APPEND(arena, explanation->steps, step);
}

static void explain_as_source(const struct schedule *schedule, struct text *text)
{
    for (int i = 0; schedule && i < schedule->kernels.count; i++)
        text_add(text, "%s/* Kernel %d */\n%s", i ? "\n" : "", i,
                 schedule->kernels.items[i].source);
}

void schedule_explain(const struct typed_graph *graph, const struct schedule *schedule,
                      const char *device, gpuops_format format, struct text *text)
{
    struct explanation explanation = {graph, schedule, device,
                                      .launch_count = schedule ? 0 : graph->nodes.count};
    for (int i = 0; schedule && i < schedule->prepare.count; i++)
        add_launch(text->arena, &explanation, &schedule->prepare.items[i], true);
    for (int i = 0; schedule && i < schedule->run.count; i++)
        add_launch(text->arena, &explanation, &schedule->run.items[i], false);
    for (int i = 0; !schedule && i < graph->nodes.count; i++)
        add_node(text->arena, &explanation, graph->nodes.items[i]);
    for (int i = 0; i < graph->inputs.count; i++)
        explanation.least_bytes += value_bytes(graph->inputs.items[i].value);
    for (int i = 0; i < graph->outputs.count; i++)
        explanation.least_bytes += value_bytes(graph->outputs.items[i].value);

    if (format == GPUOPS_EXPLAIN_JSON)
        explain_as_json(&explanation, text);
    else if (format == GPUOPS_EXPLAIN_DOT)
        explain_as_dot(&explanation, text);
    else if (format == GPUOPS_EXPLAIN_SOURCE)
        explain_as_source(schedule, text);
    else
        explain_as_text(&explanation, text);
}
