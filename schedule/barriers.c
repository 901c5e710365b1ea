/* Decides which values every reader takes from memory: those that the prepare steps compute, and
 * those that would cost too much to recompute. */
#include "schedule/groups.h"

enum {
    MAX_READS = 160,
    MAX_LOADS = 24,
    MAX_NODE_LOADS = 40, /* Of all a node's inputs together: each may be a kernel's parameter. */
    MAX_INDEX_SIZE = 160,
    STENCIL_LOADS = 3,
};

struct tally {
    bool fixed;              /* The same in every run. */
    bool from_constant;      /* Depends on a constant input. */
    bool has_stage;          /* Computing it takes a row stage. */
    bool feeds_run;          /* Something that is not fixed depends on it. */
    int64_t wanted_elements; /* The most that a run computes from it; 0 if no run needs it. */
    int view_readers;
    /* Bounds on what reading it takes. */
    int cost, reads, loads, reshapes;
};

static void count_readers(struct scheduler *scheduler, struct tally *tallies,
                          const struct node *node)
{
    struct tally made = {.fixed = true, .has_stage = node->kind == NODE_ROW};
    made.cost = node->kind == NODE_ELEMENT ? node->expression->cost : 0;
    for (int i = 0; i < node->seen.input_count; i++) {
        const struct value *input = node->inputs[i];
        if (!input || facts_of(scheduler, input)->last_reader == node)
            continue;
        struct facts *facts = facts_of(scheduler, input);
        facts->reader_count++;
        facts->last_reader = node;
        tallies[input->id].view_readers += node->kind == NODE_VIEW;
        made.fixed &= tallies[input->id].fixed;
        made.from_constant |= tallies[input->id].from_constant;
        made.has_stage |= tallies[input->id].has_stage;
        made.cost += tallies[input->id].cost;
        if (!scheduler->fuse && input->producer && input->producer->origin != node->origin)
            facts->barrier = "fusion is off";
    }
    if (node->kind == NODE_ROW || made.cost > CHEAP_COST)
        made.cost = CHEAP_COST;
    for (int i = 0; i < node->seen.output_count; i++)
        if (node->outputs[i])
            tallies[node->outputs[i]->id] = made;
}

/* A whole node's tensors are all in memory, and the fixed ones are there before it prepares. */
static void surround_whole(struct scheduler *scheduler, const struct tally *tallies,
                           const struct node *node)
{
    for (int i = 0; i < node->seen.input_count; i++) {
        if (!node->inputs[i])
            continue;
        struct facts *facts = facts_of(scheduler, node->inputs[i]);
        facts->fixed = tallies[node->inputs[i]->id].fixed && !node->inputs[i]->claimed;
        facts->early |= facts->fixed;
        facts->packed = true;
        if (node->inputs[i]->producer)
            facts->barrier = "its reader has launches of its own";
    }
    for (int i = 0; i < node->seen.output_count; i++)
        if (node->outputs[i])
            facts_of(scheduler, node->outputs[i])->barrier = "its op has launches of its own";
}

static void surround_common(struct scheduler *scheduler, const struct node *node)
{
    for (int i = 0; i < node->seen.input_count; i++)
        if (node->seen.inputs[i].common && node->inputs[i] && node->inputs[i]->producer) {
            facts_of(scheduler, node->inputs[i])->barrier = "its reader may need any element of it";
            facts_of(scheduler, node->inputs[i])->packed = true;
        }
    for (int i = 0; i < node->seen.output_count; i++)
        if (node->seen.outputs[i].common && node->outputs[i])
            facts_of(scheduler, node->outputs[i])->barrier =
                "any group may write any element of it";
}

/* Whether a run does better to load a fixed value than to compute it. */
static bool worth_preparing(const struct value *value, const struct tally *tally)
{
    const struct node *node = value->producer;
    if (node->kind == NODE_VIEW || value->claimed)
        return false;
    if (!tally->from_constant)
        return (tally->has_stage && tally->feeds_run) ||
               (tally->cost >= CHEAP_COST &&
                shape_elements(&value->shape) < tally->wanted_elements);
    if (node->kind == NODE_ROW || node->expression->cost >= CHEAP_COST)
        return true;
    int64_t input_bytes = 0;
    for (int i = 0; i < node->seen.input_count; i++)
        input_bytes += value_bytes(node->inputs[i]);
    return value_bytes(value) <= input_bytes;
}

/* Readers have been seen before their inputs. */
static void hoist_constants(struct scheduler *scheduler, struct tally *tallies,
                            const struct node *node)
{
    int64_t wanted_elements = 0;
    bool early = false, feeds_run = false;
    for (int i = 0; i < node->seen.output_count; i++) {
        const struct value *value = node->outputs[i];
        if (!value)
            continue;
        struct facts *facts = facts_of(scheduler, value);
        const struct tally *tally = &tallies[value->id];
        if (tally->fixed && tally->wanted_elements && worth_preparing(value, tally)) {
            facts->barrier = "it depends on constants alone, so it is computed once";
            facts->early = true;
        } else if (tally->wanted_elements) {
            wanted_elements = greatest(wanted_elements, shape_elements(&value->shape));
            if (tally->fixed)
                wanted_elements = greatest(wanted_elements, tally->wanted_elements);
        }
        early |= facts->early;
        feeds_run |= !tally->fixed || tally->feeds_run;
    }
    for (int i = 0; i < node->seen.output_count; i++)
        if (node->outputs[i])
            facts_of(scheduler, node->outputs[i])->early = early;
    for (int i = 0; i < node->seen.input_count; i++)
        if (node->inputs[i]) {
            struct tally *input = &tallies[node->inputs[i]->id];
            facts_of(scheduler, node->inputs[i])->early |= early;
            input->feeds_run |= feeds_run;
            if (!(early && node->kind == NODE_ROW))
                input->wanted_elements = greatest(input->wanted_elements, wanted_elements);
        }
}

/* Replaces the bounds by exact counts, and says whether those are too many. */
static bool too_much_to_fold(struct scheduler *scheduler, const struct value *value,
                             struct tally *tally)
{
    struct task *trial = new_store(scheduler, value, -1);
    trace_task(scheduler, trial);
    tally->reads = trial->read_count;
    tally->loads = trial->loads.count;
    return 2 * tally->reads > MAX_READS || tally->loads > MAX_LOADS ||
           trial->index_size > MAX_INDEX_SIZE;
}

static void limit_recomputation(struct scheduler *scheduler, struct tally *tallies,
                                const struct node *node)
{
    const struct value *value = node->outputs[0];
    struct facts *facts = facts_of(scheduler, value);
    struct tally *tally = &tallies[value->id];
    const bool reshape = node->kind == NODE_VIEW && node->view.reshape;
    for (int i = 0; i < node->seen.input_count; i++) {
        const struct value *input = node->inputs[i];
        const struct facts *source = facts_of(scheduler, input);
        if (!input->producer || source->barrier) {
            tally->reads++;
            tally->loads += shape_elements(&input->shape) > 1;
            continue;
        }
        if (source->staged || input->producer->kind == NODE_ROW) {
            const struct node *stage = source->staged ? source->only_stage : input->producer;
            facts->only_stage = !facts->staged || facts->only_stage == stage ? stage : NULL;
            facts->staged = true;
        }
        tally->reads += tallies[input->id].reads + 1;
        tally->loads += tallies[input->id].loads;
        tally->reshapes = (int)greatest(tally->reshapes, tallies[input->id].reshapes);
    }
    tally->reshapes += reshape;
    if (facts->barrier || !shape_elements(&value->shape))
        return;
    if ((tally->reads > MAX_READS || tally->loads > MAX_LOADS ||
         (reshape && tally->reshapes > 2)) &&
        too_much_to_fold(scheduler, value, tally))
        facts->barrier = "too much work would fold into one load";
    else if (tally->view_readers > 1 && tally->loads >= STENCIL_LOADS && !facts->staged)
        facts->barrier = "each of its views would recompute it";
}

/* Passes the inputs with the most loads through memory, until few enough are left. */
static void limit_loads(struct scheduler *scheduler, struct tally *tallies, const struct node *node)
{
    for (;;) {
        const struct value *heaviest = NULL;
        int loads = 0, most_loads = 1;
        for (int i = 0; i < node->seen.input_count; i++) {
            const struct value *input = node->inputs[i];
            const bool folds = input && input->producer && shape_elements(&input->shape) &&
                               !facts_of(scheduler, input)->barrier;
            loads += folds ? tallies[input->id].loads : input != NULL;
            if (folds && tallies[input->id].loads > most_loads) {
                heaviest = input;
                most_loads = tallies[input->id].loads;
            }
        }
        if (loads <= MAX_NODE_LOADS || !heaviest)
            return;
        too_much_to_fold(scheduler, heaviest, &tallies[heaviest->id]);
        if (tallies[heaviest->id].loads == most_loads)
            facts_of(scheduler, heaviest)->barrier = "its reader would have too many loads";
    }
}

static const struct value *common_home(const struct scheduler *scheduler, const struct node *node)
{
    const struct value *home = NULL;
    for (int i = 0; node->kind == NODE_ELEMENT && i < node->seen.input_count; i++) {
        const struct value *input = node->inputs[i];
        const struct facts *facts = facts_of(scheduler, input);
        if (facts->barrier || !(facts->staged || facts->home))
            continue;
        if (!facts->home || (home && home != facts->home) ||
            !shapes_equal(&input->shape, &node->outputs[0]->shape))
            return NULL;
        home = facts->home;
    }
    return home;
}

static void find_homes(struct scheduler *scheduler, const struct node *node)
{
    for (int i = 0; i < node->seen.output_count; i++)
        if (node->outputs[i])
            facts_of(scheduler, node->outputs[i])->home =
                node->kind == NODE_ROW ? node->outputs[i] : common_home(scheduler, node);
}

void place_barriers(struct scheduler *scheduler)
{
    const struct typed_graph *graph = scheduler->graph;
    struct tally *tallies = NEW_ARRAY(scheduler->arena, struct tally, graph->values.count);
    for (int i = 0; i < graph->inputs.count; i++) {
        const struct terminal *input = &graph->inputs.items[i];
        tallies[input->value->id].fixed = tallies[input->value->id].from_constant = input->constant;
    }
    for (int i = 0; i < graph->nodes.count; i++)
        count_readers(scheduler, tallies, graph->nodes.items[i]);
    for (int i = 0; i < graph->nodes.count; i++)
        if (graph->nodes.items[i]->whole)
            surround_whole(scheduler, tallies, graph->nodes.items[i]);
        else
            surround_common(scheduler, graph->nodes.items[i]);
    for (int i = 0; i < graph->outputs.count; i++) {
        const struct value *value = graph->outputs.items[i].value;
        tallies[value->id].wanted_elements = shape_elements(&value->shape);
    }
    for (int i = graph->nodes.count - 1; i >= 0; i--)
        hoist_constants(scheduler, tallies, graph->nodes.items[i]);
    for (int i = 0; i < graph->nodes.count; i++) {
        limit_loads(scheduler, tallies, graph->nodes.items[i]);
        find_homes(scheduler, graph->nodes.items[i]);
        if (graph->nodes.items[i]->kind != NODE_ROW)
            limit_recomputation(scheduler, tallies, graph->nodes.items[i]);
    }
}
