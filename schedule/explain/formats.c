/* Prints an explanation for people and for programs. */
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

/* The steps of a loop that one launch makes by itself; -1 if it has no loop. */
static int64_t inner_steps(const struct step *step)
{
    const struct scheduler *scheduler = step->launch ? step->launch->group->scheduler : NULL;
    return scheduler && scheduler->looping == step->launch->group
               ? scheduler->graph->owner->loop->times
               : -1;
}

static void notes_as_text(const struct step *step, struct text *text)
{
    if (inner_steps(step) >= 0)
        text_add(text, "  makes all %" PRId64 " steps, with the state in registers\n",
                 inner_steps(step));
    if (step->launch && step->launch->steps > 0)
        text_add(text, "  launched in each of %.0f steps\n", step->launch->steps);
    for (int i = 0; i < step->cuts.count; i++)
        text_add(text, "  cut at %s: %s\n",
                 json_quote(text->arena, step->cuts.items[i].value->name),
                 step->cuts.items[i].reason);
}

static void step_as_text(const struct step *step, int number, struct text *text)
{
    if (step->launch && step->launch->group->whole) {
        text_add(text, "%s%s %d: ", step->bytes ? "\n" : "", step->early ? "prepare" : "launch",
                 number);
        whole_step_as_text(step, text);
        notes_as_text(step, text);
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
                 "  kernel %d: %" PRId64
                 " groups of %d threads, %d to a row%s; %s of shared memory\n",
                 step->launch->kernel, step->launch->groups, step->kernel->threads, tiling->lanes,
                 tiling->across ? " (strided)" : "",
                 bytes_text(text->arena, step->kernel->shared_bytes));
    }
    notes_as_text(step, text);
}

void explain_as_text(const struct explanation *explanation, struct text *text)
{
    const int launches = explanation->launch_count, early = explanation->steps.count - launches;
    const double made = launches + explanation->repetitions;
    text_add(text, "%s on %s: %.0f launch%s; inputs and outputs %s", explanation->graph->name,
             explanation->device, made, made == 1 ? "" : "es",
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
    if (step->launch && step->launch->steps > 0)
        text_add(text, ", \"times\": %.0f", step->launch->steps);
    if (inner_steps(step) >= 0)
        text_add(text, ", \"steps\": %" PRId64, inner_steps(step));
    if (step->launch && step->kernel) {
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
        text_add(text, ",\n  \"workspace_bytes\": %" PRId64,
                 explanation->schedule->workspace_bytes);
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
