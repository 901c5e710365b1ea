#include "plugin/registry/modules.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static gpuops_status refuse_errno(struct site site, const char *action)
{
    if (errno == ENOMEM)
        return OUT_OF_HOST_MEMORY(site.error);
    return REFUSE_AT(site, "cannot %s: %m", action);
}

static gpuops_status read_manifest_file(struct site site, const struct manifest **manifest)
{
    struct stat status;
    if (stat(site.place, &status))
        return refuse_errno(site, "read this manifest");
    if (!S_ISREG(status.st_mode) || status.st_size > JSON_MAX_BYTES)
        return REFUSE_AT(site, "a manifest is a plain file of at most %d MiB",
                         JSON_MAX_BYTES >> 20);
    char *text = arena_allocate(site.arena, status.st_size, 1);
    FILE *file = fopen(site.place, "rbe");
    if (!file)
        return refuse_errno(site, "read this manifest");
    const size_t length = fread(text, 1, status.st_size, file);
    fclose(file);
    return manifest_read(site, text, length, manifest);
}

static gpuops_status check_module(struct site site, const char *path, const gpuops_module *module)
{
    if (!module || module->size < offsetof(gpuops_module, op_count))
        return REFUSE_AT(site, "gpuops_get_module of %s gave no module with its size set", path);
    TRY(check_abi(site, path, module->abi_major, module->abi_minor));
    bool whole = module->size >= sizeof *module && (module->ops || !module->op_count) &&
                 (module->sources || !module->source_count);
    for (size_t i = 0; whole && i < module->op_count; i++)
        whole = module->ops[i] && module->ops[i]->size >= sizeof(gpuops_op) && module->ops[i]->name;
    for (size_t i = 0; whole && i < module->source_count; i++)
        whole = module->sources[i].name && module->sources[i].text;
    if (!whole)
        return REFUSE_AT(site, "the module of %s lacks a size, an op, a name or a source", path);
    return GPUOPS_OK;
}

static gpuops_status open_library(struct site site, const char *folder, struct outside_op *op)
{
    const char *library = op->manifest->library;
    if (!library)
        return REFUSE_AT(site, "\"library\" is missing; it names the module's shared object");
    const char *path =
        *library == '/' ? library : arena_format(site.arena, "%s/%s", folder, library);
    op->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!op->library)
        return REFUSE_AT(site, "cannot load its library: %s", dlerror());
    const gpuops_module *(*get_module)(void) = dlsym(op->library, "gpuops_get_module");
    if (!get_module)
        return REFUSE_AT(site, "%s does not export gpuops_get_module", path);
    op->module = get_module();
    return check_module(site, path, op->module);
}

struct folder {
    struct arena *arena;
    const char *path;
    struct dirent **entries;
    int entry_count;
    struct outside_ops *ops;
};

static gpuops_status open_entries(void *argument, struct error *error)
{
    const struct folder *folder = argument;
    for (int i = 0; i < folder->entry_count; i++) {
        struct outside_op op = {
            .path = arena_format(folder->arena, "%s/%s", folder->path, folder->entries[i]->d_name)};
        const struct site site = {folder->arena, op.path, error};
        TRY(read_manifest_file(site, &op.manifest));
        APPEND(folder->arena, *folder->ops, op);
        TRY(open_library(site, folder->path, &folder->ops->items[folder->ops->count - 1]));
    }
    return GPUOPS_OK;
}

static int is_manifest(const struct dirent *entry)
{
    return !fnmatch("*.json", entry->d_name, FNM_PERIOD);
}

static gpuops_status open_folder(struct site site, struct outside_ops *ops)
{
    struct folder folder = {.arena = site.arena, .path = site.place, .ops = ops};
    folder.entry_count = scandir(folder.path, &folder.entries, is_manifest, alphasort);
    if (folder.entry_count < 0)
        return refuse_errno(site, "read this folder of the op path");
    const gpuops_status status = arena_guard(site.arena, open_entries, &folder, site.error);
    for (int i = 0; i < folder.entry_count; i++)
        free(folder.entries[i]);
    free(folder.entries);
    return status;
}

gpuops_status modules_open(struct arena *arena, const char *op_path, struct outside_ops *ops,
                           struct error *error)
{
    char *rest = NULL;
    for (const char *folder = strtok_r(arena_format(arena, "%s", op_path), ":", &rest); folder;
         folder = strtok_r(NULL, ":", &rest))
        TRY(open_folder((struct site){arena, folder, error}, ops));
    return GPUOPS_OK;
}

void modules_close(const struct outside_ops *ops)
{
    for (int i = 0; i < ops->count; i++)
        if (ops->items[i].library)
            dlclose(ops->items[i].library);
}
