/* Writes the kernel of a whole op's launch: an entry point that calls one function of the op's. */
#include "schedule/emit/emitter.h"

static uint32_t types_in_use(const gpuops_node *node, const gpuops_launch *launch)
{
    uint32_t dtypes = 0;
    for (int i = 0; i < node->input_count; i++)
        dtypes |= node->inputs[i].bound ? 1U << node->inputs[i].dtype : 0;
    for (int i = 0; i < node->output_count; i++)
        dtypes |= 1U << node->outputs[i].dtype;
    for (int i = 0; i < launch->argument_count; i++)
        dtypes |= 1U << launch->arguments[i].dtype;
    return dtypes;
}

static void write_entry(const gpuops_launch *launch, struct text *text)
{
    struct text call = {.arena = text->arena};
    text_add(text, "\n%sKERNEL(%d, %d) " KERNEL_ENTRY "(",
             launch->cooperative ? "/* Cooperative. */\n" : "", launch->threads,
             (int)greatest(launch->resident, 1));
    for (int i = 0; i < launch->argument_count; i++) {
        const gpuops_argument *argument = &launch->arguments[i];
        text_add(text, "%s\n    ", i ? "," : "");
        if (argument->buffer) {
            text_add(text, "GLOBAL u8 *buffer_%d, ", i);
            text_add(&call, "(GLOBAL %s *)(buffer_%d + n_%d),\n        ",
                     dtype_device_name(argument->dtype), i, i);
        } else {
            text_add(&call, "n_%d, ", i);
        }
        text_add(text, "i64 n_%d", i);
    }
    text_add(text, ")\n{\n    DECLARE_SHARED(shared, %" PRId64 ");\n    %s(%sshared);\n}\n",
             greatest(launch->shared_bytes, VECTOR_BYTES), launch->function, text_string(&call));
}

gpuops_status emit_entry(struct whole *whole, const gpuops_launch *launch, int *number)
{
    struct scheduler *scheduler = whole->scheduler;
    const uint32_t dtypes = types_in_use(&whole->node->seen, launch);
    if (dtypes & (1U << GPUOPS_F64 | 1U << GPUOPS_C128) && !scheduler->target->has_f64)
        return REFUSE(scheduler->error, whole->node->place,
                      "%s computes in f64, which this device lacks", whole->node->op->name);
    struct text own = {.arena = scheduler->arena}, source = own;
    text_add(&own,
             "#define CONTRACTION %d\n#define FAST_MATH %d\n#define GROUP_THREADS %d\n"
             "#define CLUSTER_GROUPS %d\n#include \"prelude.cl\"\n",
             scheduler->graph->contraction, scheduler->graph->fast_math, launch->threads,
             (int)greatest(launch->cluster_groups, 1));
    expression_emit_includes(dtypes, &own);
    text_add(&own, "%s\n#include \"%s\"\n", launch->macros ? launch->macros : "", launch->source);
    write_entry(launch, &own);
    const int *known = table_find_name(&whole->kernels, text_string(&own));
    if (known) {
        *number = *known;
        return GPUOPS_OK;
    }
    struct includer includer = {.scheduler = scheduler,
                                .node = whole->node,
                                .source = &source,
                                .undefinitions.arena = scheduler->arena};
    TRY(paste_source(&includer, text_string(&own)));
    *number = number_kernel(scheduler, &(struct kernel){.source = text_string(&source),
                                                        .threads = launch->threads,
                                                        .shared_bytes = launch->shared_bytes,
                                                        .cluster_groups = launch->cluster_groups,
                                                        .cooperative = launch->cooperative});
    table_put_name(scheduler->arena, &whole->kernels, text_string(&own),
                   arena_copy(scheduler->arena, number, 1, sizeof *number));
    return GPUOPS_OK;
}
