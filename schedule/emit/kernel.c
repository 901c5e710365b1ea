/* Puts a kernel together: its constants, its sources, its signature and a paragraph for each task.
 */
#include "schedule/emit/emitter.h"

enum { MAX_ARGUMENTS = 250 }; /* A kernel's parameters have 4 KiB, and a buffer takes 16 bytes. */

/* The layout of a store that follows from no stage: vectors, if the lanes have enough to fill them.
 */
static int free_run(struct emitter *emitter, const struct task *store)
{
    if (!emitter->group->has_stage)
        return emitter->tiling->store_run;
    const struct site site = {.dtype = store->sinks->value->dtype,
                              .address = store_address(emitter->scheduler, store)};
    struct spread spread = {.length = store->sinks->frame.length,
                            .layout.run = VECTOR_BYTES / element_bytes(store->sinks->value)};
    while (spread.layout.run > 1 &&
           (int64_t)spread.layout.run * emitter->tiling->lanes > spread.length)
        spread.layout.run /= 2;
    /* Across rows any run stores alike, and a longer one makes more of each position a constant. */
    return emitter->tiling->across && address_is_across(site.address)
               ? spread.layout.run
               : vector_width(emitter, &site, spread);
}

struct spread store_spread(struct emitter *emitter, const struct task *store)
{
    const gpuops_layout *native = native_layout(emitter, store->sinks->read);
    return (struct spread){.length = store->sinks->frame.length,
                           .layout =
                               native ? *native : (gpuops_layout){.run = free_run(emitter, store)}};
}

void write_task(struct emitter *emitter, const struct task *task)
{
    if (task->by_node)
        return;
    emitter->task = task;
    if (task->node) {
        write_stage(emitter, task);
    } else {
        const struct spread spread = store_spread(emitter, task);
        store_array(emitter, task, compute_slots(emitter, task->sinks->read, spread), spread);
    }
    finish_task(emitter);
}

bool is_ordered(const struct group *group)
{
    for (int i = 0; i < group->tasks.count; i++)
        if (group->tasks.items[i]->node && group->tasks.items[i]->stage.ordered)
            return true;
    return false;
}

static const char *group_text(struct emitter *emitter)
{
    const gpuops_cluster cluster = emitter->tiling->cluster;
    if (emitter->tiling->period)
        return "turn";
    if (!cluster.groups || cluster.stride == cluster.rows)
        return "GROUP_NUMBER";
    return arena_format(emitter->arena, "clustered_group(%d, %s)", cluster.groups,
                        add_number(emitter, NULL, cluster.stride / cluster.rows));
}

/* The lines that make the thread's tile. */
static const char *opening_text(struct emitter *emitter, int64_t shared_bytes)
{
    struct text text = {.arena = emitter->arena};
    const bool ordered = is_ordered(emitter->group);
    text_add(&text, "    DECLARE_SHARED(shared, %" PRId64 ");\n", shared_bytes);
    if (ordered) {
        const struct argument counter = {ARGUMENT_BUFFER, STORAGE_KEPT, 0,
                                         .number = reserve_kept(emitter, sizeof(uint64_t))};
        text_add(&text,
                 "    u32 epoch;\n"
                 "    const u32 ticket = take_ticket(%s, &epoch, shared + %" PRId64 ");\n",
                 add_buffer(emitter, counter, "u64", true), shared_bytes - VECTOR_BYTES);
    }
    if (emitter->tiling->period)
        text_add(&text, "    EACH_TURN(turn, %s) {\n",
                 add_number(emitter, NULL, emitter->launch->groups));
    text_add(&text, "    struct tile tile = make_tile(%s, %s, shared, %" PRId64 ");\n",
             ordered ? "ticket" : group_text(emitter),
             add_number(emitter, NULL, emitter->group->row_count), emitter->team_bytes);
    if (ordered)
        text_add(&text, "    tile.epoch = epoch;\n");
    if (emitter->tiling->period)
        text_add(&text, "    FORGET_LANE(tile);\n");
    if (emitter->tiling->row_order)
        text_add(&text, "    struct tile numbered_tile = tile;\n    numbered_tile.row = %s;\n",
                 index_text(emitter->arena, emitter->tiling->row_order));
    return text_string(&text);
}

static gpuops_status write_definitions(struct emitter *emitter, struct text *source)
{
    const struct typed_graph *graph = emitter->scheduler->graph;
    const struct tiling *tiling = emitter->tiling;
    struct includer includer = {.scheduler = emitter->scheduler, .source = source};
    struct text head = {.arena = emitter->arena};
    text_add(&head,
             "#define CONTRACTION %d\n#define FAST_MATH %d\n"
             "#define LANES %d\n#define ROWS %d\n#define TEAMS %d\n#define ACROSS %d\n"
             "#include \"access.cl\"\n",
             graph->contraction, graph->fast_math, tiling->lanes, tiling->rows, tiling->teams,
             tiling->across);
    expression_emit_includes(emitter->dtypes, &head);
    TRY(paste_source(&includer, text_string(&head)));
    text_add(source, "%s", text_string(&emitter->functions));
    for (int i = 0; i < emitter->instances.count; i++) {
        const struct instance *instance = emitter->instances.items[i];
        includer.node = instance->node;
        includer.undefinitions = (struct text){.arena = emitter->arena};
        TRY(paste_source(&includer,
                         arena_format(emitter->arena, "%s#include \"%s\"\n",
                                      text_string(&instance->macros), instance->stage.source)));
        text_add(source, "%s", text_string(&includer.undefinitions));
    }
    return GPUOPS_OK;
}

static gpuops_status check_device(const struct emitter *emitter)
{
    struct scheduler *scheduler = emitter->scheduler;
    const struct tiling *tiling = emitter->tiling;
    const int threads = group_threads(tiling);
    if (emitter->dtypes & (1U << GPUOPS_F64 | 1U << GPUOPS_C128) && !scheduler->target->has_f64)
        return REFUSE(scheduler->error, scheduler->graph->name,
                      "%s computes in f64, which this device lacks", emitter->launch->name);
    if (emitter->launch->arguments.count > MAX_ARGUMENTS)
        return REFUSE(scheduler->error, scheduler->graph->name,
                      "%s reads more tensors than a kernel can take; split it into several nodes",
                      emitter->launch->name);
    if (emitter->launch->groups > INT32_MAX || threads > scheduler->target->max_threads)
        return REFUSE(scheduler->error, scheduler->graph->name,
                      "%s needs %" PRId64 " groups of %d threads, more than a launch can have",
                      emitter->launch->name, emitter->launch->groups, threads);
    return GPUOPS_OK;
}

gpuops_status emit_launch(struct scheduler *scheduler, const struct group *group,
                          struct kernel *kernel, struct launch *launch)
{
    const struct tiling *tiling = &group->tiling;
    struct emitter emitter = {scheduler, scheduler->arena, &scheduler->algebra,
                              group,     tiling,           .launch = launch};
    const struct text empty = {.arena = scheduler->arena};
    emitter.functions = emitter.parameters = emitter.pointers = emitter.body = empty;
    emitter.loads = emitter.alignments = emitter.work = empty;
    emitter.aligned_loads = emitter.unaligned_loads = empty;
    launch->groups = divide_up(group->row_count, (int64_t)tiling->rows * tiling->teams);
    const int resident = group == scheduler->looping ? write_loop(&emitter) : tiling->resident;
    for (int i = 0; group != scheduler->looping && i < group->tasks.count; i++)
        write_task(&emitter, group->tasks.items[i]);
    TRY(check_device(&emitter));

    /* A few bytes follow the teams' scratch, for ballots and tickets. */
    emitter.team_bytes = round_up(emitter.team_bytes, VECTOR_BYTES);
    kernel->shared_bytes = emitter.team_bytes * tiling->teams + VECTOR_BYTES;
    kernel->threads = group_threads(tiling);
    kernel->cluster_groups = tiling->cluster.groups;
    const char *opening = opening_text(&emitter, kernel->shared_bytes);
    if (tiling->period) {
        text_add(&emitter.body, "    }\n");
        launch->groups = least(launch->groups, tiling->period / tiling->rows / tiling->teams);
    }
    struct text *source = &scheduler->draft;
    source->length = 0;
    TRY(write_definitions(&emitter, source));
    text_add(source, "\nKERNEL(%d, %d) " KERNEL_ENTRY "(%s)\n{\n%s%s%s}\n", kernel->threads,
             resident, text_string(&emitter.parameters), text_string(&emitter.pointers), opening,
             text_string(&emitter.body));
    kernel->source = text_string(source);
    return GPUOPS_OK;
}
