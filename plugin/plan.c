#include "plugin/plan.h"

#include "plugin/backend/devices.h"
#include "plugin/builtin.h"

#include <stdio.h>
#include <stdlib.h>

static void write_recipes(gpuops_plan *plan)
{
    const struct typed_graph *graph = plan->signature.typed;
    const int count = plan->schedule->kernels.count;
    plan->recipes = NEW_ARRAY(graph->arena, struct recipe, count);
    plan->programs = NEW_ARRAY(graph->arena, struct program *, count);
    for (int i = 0; i < count; i++) {
        const struct kernel *kernel = &plan->schedule->kernels.items[i];
        plan->recipes[i] = (struct recipe){.source = kernel->source,
                                           .entry = KERNEL_ENTRY,
                                           .shared_bytes = kernel->shared_bytes,
                                           .cluster_groups = kernel->cluster_groups,
                                           .contract = graph->contraction == CONTRACT_FAST,
                                           .fast_math = graph->fast_math};
    }
}

static gpuops_status lay_out(void *argument, struct error *error)
{
    gpuops_plan *plan = argument;
    struct signature *signature = &plan->signature;
    const gpuops_plan_options *options = &signature->options;
    const bool on_cpu = !signature->target.size;
    plan->device_name = options->target ? arena_format(&signature->arena, "%s", options->target)
                        : on_cpu        ? "cpu"
                                        : plan->context->entry.name;
    plan->device = options->target || on_cpu ? NULL : plan->context->cache.device;
    plan->runnable = !options->target && !(options->flags & GPUOPS_PLAN_NO_COMPILE);
    TRY(slots_describe(plan, error));
    if (on_cpu)
        return cpu_plan_build(signature->typed, &plan->cpu, error);
    TRY(schedule_build(signature->typed, &signature->target, &builtin_module,
                       !(options->flags & GPUOPS_PLAN_NO_FUSE), &plan->schedule, error));
    write_recipes(plan);
    return GPUOPS_OK;
}

/* Gives the error the place of the first launch of the kernel. */
static void blame_kernel(const gpuops_plan *plan, int kernel, struct error *error)
{
    const struct schedule *schedule = plan->schedule;
    for (int i = 0; i < schedule->prepare.count + schedule->run.count; i++) {
        const struct launch *launch = nth_launch(schedule, i);
        if (launch->kind == LAUNCH_KERNEL && launch->kernel == kernel) {
            snprintf(error->place, sizeof error->place, "%s: the kernel of %s",
                     schedule->graph->name, launch->name);
            return;
        }
    }
}

static gpuops_status compile(gpuops_plan *plan, struct cache *cache, struct error *error)
{
    struct build build = {.count = plan->schedule->kernels.count,
                          .recipes = plan->recipes,
                          .programs = plan->programs,
                          .progress = plan->signature.options.progress,
                          .user = plan->signature.options.user};
    const gpuops_status status = cache_build(cache, &build, error);
    if (status != GPUOPS_OK)
        blame_kernel(plan, build.failed, error);
    return status;
}

static void drop_programs(gpuops_plan *plan, struct cache *cache)
{
    for (int i = 0; plan->programs && i < plan->schedule->kernels.count; i++) {
        cache_drop(cache, plan->programs[i]);
        plan->programs[i] = NULL;
    }
}

/* This shows that the kernels compile, and leaves them in the disk cache for that card. */
static gpuops_status compile_for_target(gpuops_plan *plan, struct error *error)
{
    struct cache cache = CACHE_IN(plan->context->cache.directory);
    gpuops_status status = target_open(&plan->signature.target, &cache.device, error);
    if (status == GPUOPS_OK)
        status = compile(plan, &cache, error);
    drop_programs(plan, &cache);
    cache_close(&cache);
    return status;
}

static gpuops_status upload_tables(gpuops_plan *plan, struct error *error)
{
    struct device *device = plan->device;
    bool switched;
    TRY(device->backend->enter(device, &switched, error));
    int mode = 0;
    device->backend->swap_capture_mode(device, &mode);
    const gpuops_status status = device_buffer(device, plan->schedule->table_bytes,
                                               plan->schedule->tables, 0, &plan->tables, error);
    device->backend->swap_capture_mode(device, &mode);
    device->backend->leave(device, switched);
    return status;
}

static gpuops_status build_plan(gpuops_plan *plan, const gpuops_plan_options *options,
                                struct error *error)
{
    TRY(signature_infer(&plan->signature, options, error));
    TRY(context_guard(plan->context, &plan->signature.arena, lay_out, plan, error));
    if (plan->cpu || (plan->signature.options.flags & GPUOPS_PLAN_NO_COMPILE))
        return GPUOPS_OK;
    if (!plan->device)
        return compile_for_target(plan, error);
    TRY(compile(plan, &plan->context->cache, error));
    return upload_tables(plan, error);
}

gpuops_error *api_plan_create(const gpuops_graph *graph, const gpuops_plan_options *options,
                              gpuops_plan **result)
{
    if (!graph || !result)
        return api_null_argument("plan_create");
    *result = NULL;
    struct error error;
    gpuops_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return api_result(OUT_OF_HOST_MEMORY(&error), &error);
    plan->signature.graph = graph;
    plan->context = graph->context;
    const gpuops_status status = build_plan(plan, options, &error);
    if (status == GPUOPS_OK)
        *result = plan;
    else
        api_plan_release(plan);
    return api_result(status, &error);
}

void api_plan_release(gpuops_plan *plan)
{
    if (!plan)
        return;
    api_tensor_release(plan->context, &(gpuops_tensor){.data = plan->tables});
    drop_programs(plan, &plan->context->cache);
    arena_release(&plan->signature.arena);
    free(plan);
}

const gpuops_signature *api_plan_signature(const gpuops_plan *plan)
{
    return plan ? &plan->signature.seen : NULL;
}

uint64_t api_plan_workspace_bytes(const gpuops_plan *plan)
{
    if (!plan)
        return 0;
    return plan->cpu ? cpu_plan_workspace_bytes(plan->cpu) : plan->schedule->workspace_bytes;
}

static gpuops_status write_explanation(const void *subject, int format, struct text *text,
                                       struct error *error)
{
    const gpuops_plan *plan = subject;
    if (format < GPUOPS_EXPLAIN_TEXT || format > GPUOPS_EXPLAIN_SOURCE)
        return REFUSE(error, "plan_explain", "there is no format %d", format);
    schedule_explain(plan->signature.typed, plan->schedule, plan->device_name,
                     (gpuops_format)format, text);
    return GPUOPS_OK;
}

static gpuops_status print_ptx(const gpuops_plan *plan, struct device *device, FILE *stream,
                               struct error *error)
{
    for (int i = 0; i < plan->schedule->kernels.count; i++) {
        struct bytes ptx = {0};
        const gpuops_status status =
            device->backend->write_ptx(device, &plan->recipes[i], &ptx, error);
        if (status == GPUOPS_OK)
            fprintf(stream, "// Kernel %d\n%s\n", i, ptx.data);
        free(ptx.data);
        if (status != GPUOPS_OK) {
            blame_kernel(plan, i, error);
            return status;
        }
    }
    return GPUOPS_OK;
}

/* Compilers hold memory of their own, so this text cannot grow in an arena, which unwinds. */
static gpuops_status write_ptx(const gpuops_plan *plan, char **text, struct error *error)
{
    if (plan->cpu)
        return REFUSE(error, NULL, "cpu has no PTX; plan for a target such as sm_90");
    size_t length;
    FILE *stream = open_memstream(text, &length);
    if (!stream)
        return OUT_OF_HOST_MEMORY(error);
    struct device *target = NULL;
    gpuops_status status =
        plan->device ? GPUOPS_OK : target_open(&plan->signature.target, &target, error);
    if (status == GPUOPS_OK)
        status = print_ptx(plan, plan->device ? plan->device : target, stream, error);
    if (target)
        target->backend->close(target);
    const bool incomplete = ferror(stream);
    if ((fclose(stream) != 0 || incomplete) && status == GPUOPS_OK)
        status = OUT_OF_HOST_MEMORY(error);
    return status;
}

gpuops_error *api_plan_explain(const gpuops_plan *plan, gpuops_format format, char **text)
{
    if (!plan || !text)
        return api_null_argument("plan_explain");
    if (format != GPUOPS_EXPLAIN_PTX)
        return context_write_text(plan->context, write_explanation, plan, (int)format, text);
    struct error error;
    *text = NULL;
    const gpuops_status status = write_ptx(plan, text, &error);
    if (status != GPUOPS_OK) {
        free(*text);
        *text = NULL;
    }
    return api_result(status, &error);
}
