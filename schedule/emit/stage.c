/* Writes the call of a stage, and the macros that its source is included under. */
#include "schedule/emit/emitter.h"
#include "schedule/packing.h"

#include <ctype.h>

struct pending_table {
    const char *bytes;
    size_t byte_count;
    int argument;
};

static struct instance *instance_of(gpuops_stage *stage)
{
    return (struct instance *)stage;
}

void stage_define(gpuops_stage *stage, const char *macro, const char *format, ...)
{
    struct instance *instance = instance_of(stage);
    va_list arguments;
    va_start(arguments, format);
    text_add(&instance->macros, "#define %s %s\n", macro,
             arena_format_list(instance->emitter->arena, format, arguments));
    va_end(arguments);
}

void stage_define_function(gpuops_stage *stage, const char *macro, const gpuops_function *function)
{
    stage_define(stage, macro, "%s",
                 add_function(instance_of(stage)->emitter, (const struct expression *)function));
}

static void pass_buffer(struct instance *instance, enum storage storage, int64_t offset,
                        const char *type)
{
    const struct argument location = {ARGUMENT_BUFFER, storage, 0, .number = offset};
    text_add(&instance->arguments, "%s, ",
             add_buffer(instance->emitter, location, type, storage != STORAGE_TABLES));
}

void *stage_add_table(gpuops_stage *stage, gpuops_dtype dtype, int64_t count)
{
    struct instance *instance = instance_of(stage);
    struct emitter *emitter = instance->emitter;
    const size_t bytes = (size_t)dtype_info(dtype)->bytes;
    char *table = arena_allocate(emitter->arena, (size_t)count, bytes);
    APPEND(
        emitter->arena, instance->tables,
        ((struct pending_table){table, (size_t)count * bytes, emitter->launch->arguments.count}));
    pass_buffer(instance, STORAGE_TABLES, 0, device_type(emitter, dtype));
    return table;
}

void stage_add_number(gpuops_stage *stage, int64_t number)
{
    struct instance *instance = instance_of(stage);
    text_add(&instance->arguments, "%s, ", add_number(instance->emitter, NULL, number));
}

int64_t reserve_kept(struct emitter *emitter, int64_t bytes)
{
    struct schedule *schedule = emitter->scheduler->schedule;
    const int64_t offset = schedule->kept_bytes;
    schedule->kept_bytes += round_up(greatest(bytes, 1), PACKING_ALIGNMENT);
    return offset;
}

void stage_add_state(gpuops_stage *stage, int64_t bytes)
{
    struct instance *instance = instance_of(stage);
    pass_buffer(instance, STORAGE_KEPT, reserve_kept(instance->emitter, bytes), "u8");
}

void stage_add_status(gpuops_stage *stage)
{
    struct instance *instance = instance_of(stage);
    struct schedule *schedule = instance->emitter->scheduler->schedule;
    pass_buffer(instance, STORAGE_STATUS, schedule->fallible.count * (int64_t)sizeof(uint64_t),
                "u64");
    APPEND(instance->emitter->arena, schedule->fallible, instance->node);
}

/* Equal tables share memory, and so cache lines. */
static void place_table(struct emitter *emitter, const struct pending_table *table)
{
    static const char zeros[LINE_BYTES];
    struct scheduler *scheduler = emitter->scheduler;
    size_t *offset = table_find(&scheduler->table_offsets, table->bytes, table->byte_count);
    if (!offset) {
        offset = arena_copy(emitter->arena, &scheduler->tables.length, 1, sizeof *offset);
        table_put(emitter->arena, &scheduler->table_offsets, table->bytes, table->byte_count,
                  offset);
        text_add_bytes(&scheduler->tables, table->bytes, table->byte_count);
        text_add_bytes(&scheduler->tables, zeros, LINE_BYTES - table->byte_count % LINE_BYTES);
    }
    emitter->launch->arguments.items[table->argument].number = (int64_t)*offset;
}

/* Defines the port's macros, and returns its type and its spread. */
static struct spread define_port(struct instance *instance, const char *name,
                                 const gpuops_port *port, gpuops_layout layout, bool bound,
                                 gpuops_dtype *dtype)
{
    struct emitter *emitter = instance->emitter;
    char *macro = arena_format(emitter->arena, "%s", name);
    for (char *letter = macro; *letter; letter++)
        *letter = (char)toupper(*letter);
    const int64_t length = gpuops_row_length(port);
    *dtype = port->dtype == GPUOPS_NO_DTYPE ? GPUOPS_I32 : port->dtype;
    text_add(&instance->macros,
             "#define HAS_%1$s %2$d\n#define %1$s_TYPE %3$s\n#define %1$s_REAL %4$s\n"
             "#define %1$s_LENGTH %5$" PRId64 "\n#define %1$s_HELD %6$" PRId64 "\n"
             "#define %1$s_RUN %7$d\n",
             macro, bound, device_type(emitter, *dtype),
             device_type(emitter, dtype_info(*dtype)->real_type), length,
             held_slots(length, emitter->tiling->lanes, layout), layout.run);
    return port_spread(port, layout);
}

/* A common port has a type and a pointer, but no layout. */
static void pass_common(struct instance *instance, const char *name, gpuops_port port,
                        const struct value *value, bool writable)
{
    struct emitter *emitter = instance->emitter;
    gpuops_dtype dtype;
    port.row_rank = 0;
    define_port(instance, name, &port, (gpuops_layout){.run = 1}, value, &dtype);
    text_add(&instance->arguments, "%s, ",
             value ? add_buffer(emitter, facts_of(emitter->scheduler, value)->location,
                                device_type(emitter, dtype), writable)
                   : "0");
}

static void pass_ports(struct instance *instance, const struct task *task)
{
    struct emitter *emitter = instance->emitter;
    const struct node *node = task->node;
    gpuops_dtype dtype;
    for (int i = 0; i < node->seen.input_count; i++) {
        if (node->seen.inputs[i].common) {
            pass_common(instance, node->op->input_names[i], node->seen.inputs[i], node->inputs[i],
                        false);
            continue;
        }
        const struct spread spread =
            define_port(instance, node->op->input_names[i], &node->seen.inputs[i],
                        task->stage.inputs[i], node->inputs[i], &dtype);
        const struct array array =
            task->sinks[i].value ? compute_slots(emitter, task->sinks[i].read, spread)
                                 : declare_array(emitter, &emitter->work, dtype, spread, false);
        text_add(&instance->arguments, "%s, ", array.name);
    }
    for (int i = 0; i < node->seen.output_count; i++) {
        if (node->seen.outputs[i].common) {
            pass_common(instance, node->op->output_names[i], node->seen.outputs[i],
                        node->outputs[i], true);
            continue;
        }
        const struct spread spread =
            define_port(instance, node->op->output_names[i], &node->seen.outputs[i],
                        task->stage.outputs[i], node->seen.outputs[i].bound, &dtype);
        struct array array =
            declare_array(emitter, task->stage.period ? &emitter->pointers : &emitter->work, dtype,
                          spread, false);
        array.uniform = spread.layout.every_lane;
        remember(emitter, (struct key){KNOWN_RESULT, node->outputs[i], {0}},
                 arena_copy(emitter->arena, &array, 1, sizeof array));
        text_add(&instance->arguments, "%s, ", array.name);
    }
}

void write_stage(struct emitter *emitter, const struct task *task)
{
    const int number = emitter->instances.count;
    struct instance *instance = NEW(emitter->arena, struct instance);
    *instance = (struct instance){task->stage, emitter, task->node, .macros.arena = emitter->arena,
                                  .arguments.arena = emitter->arena};
    APPEND(emitter->arena, emitter->instances, instance);
    const int64_t pitch = scratch_pitch(&task->stage, emitter->tiling);
    emitter->team_bytes = greatest(emitter->team_bytes, pitch * emitter->tiling->rows);
    stage_define(&instance->stage, "NAME(f)", "f##_%d", number);
    stage_define(&instance->stage, "SCRATCH_PITCH", "%" PRId64, pitch);
    pass_ports(instance, task);
    if (task->node->op->code->configure)
        task->node->op->code->configure((gpuops_node *)&task->node->seen, &instance->stage);
    for (int i = 0; i < instance->tables.count; i++)
        place_table(emitter, &instance->tables.items[i]);
    emitter->in_scratch = NULL;
    text_add(&emitter->work, "    %s_%d(%s%s);\n", task->stage.function, number,
             text_string(&instance->arguments),
             emitter->tiling->row_order ? "numbered_tile" : "tile");
}
