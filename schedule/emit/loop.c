/* A kernel that makes all the steps of a loop. It loads the state as it will store it, and computes
 * what stays the same before the first step, as far as its registers go. */
#include "schedule/emit/emitter.h"

enum { HOISTED_REGISTERS = 64, SPARE_REGISTERS = 16 };

struct state {
    const struct task *store;
    struct spread spread;
    struct array now, next;
};

struct stepper {
    struct state *states; /* By input of the body. */
    struct text before;   /* The steps. */
    int64_t registers;    /* That hoisted arrays take. */
};

enum { VARIES_BY_STEP = 1U << VARIABLE_COUNT };

/* The bits of the variables that a read depends on, and VARIES_BY_STEP. */
static uint32_t dependences(struct emitter *emitter, const struct read *read)
{
    const struct key key = {KNOWN_DEPENDENCES, read, {0}};
    const uint32_t *known = recall(emitter, key);
    if (known)
        return *known;
    const struct typed_graph *graph = emitter->scheduler->graph;
    const struct value *value = read->value;
    uint32_t bits = read->kind == READ_MEMORY ? read->address->variables : 0;
    bits |= read->guard ? read->guard->variables : 0;
    if (read->kind == READ_TILE ||
        (!value->producer &&
         (value->port == graph->inputs.count - 1 || value->port < graph->owner->loop->carry_count)))
        bits |= VARIES_BY_STEP;
    for (int i = 0; i < read->operand_count; i++)
        bits |= dependences(emitter, read->operands[i]) |
                (read->conditions ? read->conditions[i]->variables : 0);
    for (int axis = 0; axis < GPUOPS_MAX_RANK; axis++)
        bits |= read->axes[axis] ? read->axes[axis]->variables : 0;
    remember(emitter, key, arena_copy(emitter->arena, &bits, 1, sizeof bits));
    return bits;
}

/* Computes a read before the first step, in the midst of writing a task. */
static struct array hoist(struct emitter *emitter, const struct read *read, struct spread spread)
{
    const struct emitter inside = *emitter;
    emitter->loads = emitter->alignments = emitter->aligned_loads = emitter->unaligned_loads =
        emitter->work = (struct text){.arena = emitter->arena};
    emitter->body = emitter->stepper->before;
    emitter->in_scratch = NULL;
    emitter->hoisting = true;
    const struct array array = compute_read(emitter, read, spread);
    finish_task(emitter);
    emitter->hoisting = false;
    emitter->stepper->before = emitter->body;
    emitter->body = inside.body;
    emitter->loads = inside.loads;
    emitter->alignments = inside.alignments;
    emitter->aligned_loads = inside.aligned_loads;
    emitter->unaligned_loads = inside.unaligned_loads;
    emitter->work = inside.work;
    emitter->in_scratch = inside.in_scratch;
    emitter->scratch_length = inside.scratch_length;
    emitter->padding = inside.padding;
    return array;
}

static int64_t array_registers(struct emitter *emitter, const struct value *value,
                               struct spread spread)
{
    return spread_slots(emitter, spread) * divide_up(element_bytes(value), 4);
}

/* What all rows share stays in the cache, so loading that again costs little. */
static bool take_registers(struct emitter *emitter, const struct read *read, struct spread spread)
{
    const uint32_t bits = dependences(emitter, read);
    const struct tiling *tiling = emitter->tiling;
    if (bits & VARIES_BY_STEP || !(bits & VARIABLE_BIT(VARIABLE_POSITION)))
        return !(bits & VARIES_BY_STEP);
    const struct typed_graph *graph = emitter->scheduler->graph;
    const int64_t room = least(THREAD_REGISTERS, MULTIPROCESSOR_REGISTERS / group_threads(tiling)) -
                         tiling->registers - SPARE_REGISTERS;
    const int64_t registers =
        emitter->stepper->registers + array_registers(emitter, read->value, spread);
    if (registers > least(room, graph_tuning(graph, "hoist", HOISTED_REGISTERS)) ||
        !(bits & VARIABLE_BIT(VARIABLE_ROW)))
        return false;
    emitter->stepper->registers = registers;
    return true;
}

bool take_from_loop(struct emitter *emitter, const struct read *read, struct spread spread,
                    struct array *array)
{
    if (!emitter->stepper || emitter->hoisting)
        return false;
    const struct task *store = state_store(emitter->scheduler, emitter->group, read->value);
    if (store) {
        const struct state *state = &emitter->stepper->states[store->output];
        const struct read tile = {
            READ_TILE, read->value, read->guard, state_position(emitter->scheduler, store, read),
            .row = index_variable(emitter->algebra, VARIABLE_ROW, emitter->group->row_count + 1)};
        *array = move_tile(emitter, &tile, state->now, state->spread, spread);
        return true;
    }
    if (!take_registers(emitter, read, spread))
        return false;
    *array = hoist(emitter, read, spread);
    return true;
}

static struct array copy_of(struct emitter *emitter, struct text *text, const struct state *state,
                            struct array source)
{
    const struct array copy =
        declare_array(emitter, text, state->store->sinks->value->dtype, state->spread, false);
    text_add(text, "    EACH_SLOT(%" PRId64 ", 1) %s[slot] = %s[%s];\n",
             spread_slots(emitter, state->spread), copy.name, source.name,
             source.uniform ? "0" : "slot");
    return copy;
}

static void load_state(struct emitter *emitter, const struct task *store)
{
    struct state *state = &emitter->stepper->states[store->output];
    emitter->task = store;
    struct read *start = NEW(emitter->arena, struct read);
    *start = (struct read){
        READ_MEMORY, emitter->scheduler->graph->inputs.items[store->output].value,
        store->sinks->frame.guard, .address = store_address(emitter->scheduler, store)};
    *state = (struct state){.store = store, .spread = store_spread(emitter, store)};
    const struct array loaded = hoist(emitter, start, state->spread);
    state->now = copy_of(emitter, &emitter->stepper->before, state, loaded);
}

static void write_step(struct emitter *emitter, int carried)
{
    struct state *states = emitter->stepper->states;
    for (int i = 0; i < emitter->group->tasks.count; i++) {
        const struct task *task = emitter->group->tasks.items[i];
        if (task->node || task->output >= carried) {
            write_task(emitter, task);
            continue;
        }
        struct state *state = &states[task->output];
        emitter->task = task;
        const struct array next = compute_read(emitter, task->sinks->read, state->spread);
        state->next = copy_of(emitter, &emitter->work, state, next);
        finish_task(emitter);
    }
    for (int i = 0; i < carried; i++)
        if (states[i].store)
            text_add(&emitter->body, "    EACH_SLOT(%" PRId64 ", 1) %s[slot] = %s[slot];\n",
                     spread_slots(emitter, states[i].spread), states[i].now.name,
                     states[i].next.name);
}

int write_loop(struct emitter *emitter)
{
    const struct typed_graph *graph = emitter->scheduler->graph;
    const struct loop *loop = graph->owner->loop;
    struct stepper stepper = {NEW_ARRAY(emitter->arena, struct state, loop->carry_count),
                              .before.arena = emitter->arena};
    emitter->stepper = &stepper;
    remember(emitter,
             (struct key){KNOWN_BUFFER, graph->inputs.items[graph->inputs.count - 1].value, {0}},
             "step_number");
    for (int i = 0; i < emitter->group->tasks.count; i++) {
        const struct task *task = emitter->group->tasks.items[i];
        if (!task->node && task->output < loop->carry_count)
            load_state(emitter, task);
    }
    write_step(emitter, loop->carry_count);
    text_add(&stepper.before,
             "\n    EACH_STEP(step_number, %s) {\n    FORGET_LANE(tile);\n%s    }\n",
             add_number(emitter, NULL, loop->times), text_string(&emitter->body));
    emitter->body = stepper.before;
    emitter->stepper = NULL;
    emitter->in_scratch = NULL;
    for (int i = 0; i < loop->carry_count; i++)
        if (stepper.states[i].store)
            store_array(emitter, stepper.states[i].store, stepper.states[i].now,
                        stepper.states[i].spread);
    finish_task(emitter);
    const int64_t registers = emitter->tiling->registers + stepper.registers + SPARE_REGISTERS;
    const int64_t room = MULTIPROCESSOR_REGISTERS / (registers * group_threads(emitter->tiling));
    return (int)graph_tuning(graph, "resident",
                             greatest(least(emitter->tiling->resident, room), 1));
}
