#include "plugin/registry/registry.h"

#include "plugin/base/table.h"
#include "plugin/registry/modules.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct registry {
    struct arena arena;
    struct table ops;
    LIST(const struct op *) public_ops;
    struct outside_ops outside;
};

static gpuops_status find_code(struct site site, const gpuops_module *module, const char *name,
                               const gpuops_op **code)
{
    struct names names = {0};
    for (size_t i = 0; i < module->op_count; i++)
        APPEND(site.arena, names, module->ops[i]->name);
    const int position = name_position(names, name);
    if (position < 0)
        return REFUSE_UNKNOWN(site, "op", name, "its module has", names);
    *code = module->ops[position];
    return GPUOPS_OK;
}

static gpuops_status check_agreement(struct site site, const struct manifest *manifest,
                                     const gpuops_op *code)
{
    const struct {
        const char *what;
        int64_t in_manifest, in_module;
    } facts[] = {
        {"version", manifest->version, code->version},
        {"number of inputs", manifest->inputs.names.count, code->input_count},
        {"number of outputs", manifest->outputs.names.count, code->output_count},
    };
    for (int i = 0; i < COUNT_OF(facts); i++)
        if (facts[i].in_manifest != facts[i].in_module)
            return REFUSE_AT(site,
                             "the manifest disagrees with its module: the %s of %s is %" PRId64
                             " here and %" PRId64 " there; install the two together",
                             facts[i].what, manifest->name, facts[i].in_manifest,
                             facts[i].in_module);
    if (!code->infer)
        return REFUSE_AT(site, "the module's op %s has no `infer`", manifest->name);
    if (manifest->kind != NODE_ROW && (code->execute || code->tile))
        return REFUSE_AT(site,
                         "the manifest disagrees with its module: %s has `execute` or `tile`, "
                         "so its \"kind\" is \"row\"",
                         manifest->name);
    return GPUOPS_OK;
}

static gpuops_status add_op(struct registry *registry, struct site site,
                            const struct manifest *manifest, const gpuops_module *module)
{
    const gpuops_op *code = NULL;
    TRY(find_code(site, module, manifest->name, &code));
    TRY(check_agreement(site, manifest, code));
    const struct op *earlier = registry_find(registry, manifest->name);
    if (earlier && earlier->code == code) /* The op path lists its folder twice. */
        return GPUOPS_OK;
    if (earlier || !strcmp(manifest->name, REPEAT_OP_NAME))
        return REFUSE_AT(site, "there is already an op named %s; rename this one", manifest->name);
    struct op *op = NEW(site.arena, struct op);
    *op = (struct op){.name = manifest->name,
                      .code = code,
                      .module = module,
                      .input_names = manifest->inputs.names.items,
                      .output_names = manifest->outputs.names.items,
                      .manifest = manifest};
    table_put_name(site.arena, &registry->ops, op->name, op);
    if (!manifest->internal)
        APPEND(site.arena, registry->public_ops, op);
    return GPUOPS_OK;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const struct op *const *)a)->name, (*(const struct op *const *)b)->name);
}

struct filling {
    struct registry *registry;
    const gpuops_module *builtin;
    const gpuops_source *manifests;
    const char *op_path;
};

static gpuops_status fill_registry(void *argument, struct error *error)
{
    const struct filling *filling = argument;
    struct registry *const registry = filling->registry;
    struct arena *const arena = &registry->arena;
    for (size_t i = 0; i < filling->builtin->op_count; i++) {
        const gpuops_source *source = &filling->manifests[i];
        const struct site site = {arena, source->name, error};
        const struct manifest *manifest = NULL;
        TRY(manifest_read(site, source->text, strlen(source->text), &manifest));
        TRY(add_op(registry, site, manifest, filling->builtin));
    }
    TRY(modules_open(arena, filling->op_path ? filling->op_path : "", &registry->outside, error));
    for (int i = 0; i < registry->outside.count; i++) {
        const struct outside_op *op = &registry->outside.items[i];
        TRY(add_op(registry, (struct site){arena, op->path, error}, op->manifest, op->module));
    }
    if (registry->public_ops.items)
        qsort(registry->public_ops.items, registry->public_ops.count, sizeof(struct op *),
              compare_names);
    return GPUOPS_OK;
}

gpuops_status registry_create(const gpuops_module *builtin, const gpuops_source *manifests,
                              const char *op_path, struct registry **registry, struct error *error)
{
    struct filling filling = {calloc(1, sizeof **registry), builtin, manifests, op_path};
    *registry = NULL;
    if (!filling.registry)
        return OUT_OF_HOST_MEMORY(error);
    const gpuops_status status =
        arena_guard(&filling.registry->arena, fill_registry, &filling, error);
    if (status == GPUOPS_OK)
        *registry = filling.registry;
    else
        registry_release(filling.registry);
    return status;
}

void registry_release(struct registry *registry)
{
    if (!registry)
        return;
    modules_close(&registry->outside);
    arena_release(&registry->arena);
    free(registry);
}

const struct op *registry_find(const struct registry *registry, const char *name)
{
    return table_find_name(&registry->ops, name);
}

int registry_public_count(const struct registry *registry)
{
    return registry->public_ops.count;
}

const struct op *registry_public_op(const struct registry *registry, int position)
{
    return registry->public_ops.items[position];
}

void registry_describe(const struct registry *registry, struct text *json)
{
    text_add(json, "[");
    for (int i = 0; i < registry->public_ops.count; i++) {
        text_add(json, "%s\n", i ? "," : "");
        json_write(json, registry->public_ops.items[i]->manifest->json);
    }
    text_add(json, "\n]");
}
