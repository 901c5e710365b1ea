/* Pastes embedded sources in place of #include lines, so that a kernel's source stands alone.
 * A source with an include guard is pasted once, and any other each time. */
#include "schedule/emit/emitter.h"

#include <string.h>

enum { MAX_INCLUDE_DEPTH = 16 };

static const gpuops_source *find_source(const gpuops_module *module, const char *name)
{
    for (size_t i = 0; module && i < module->source_count; i++)
        if (!strcmp(module->sources[i].name, name))
            return &module->sources[i];
    return NULL;
}

/* What follows `word` if the line begins with it, or NULL. */
static const char *after(const char *line, const char *word)
{
    return strncmp(line, word, strlen(word)) ? NULL : line + strlen(word);
}

/* Whether its first two directives are #ifndef X and #define X, with nothing after the name. */
static bool has_guard(const char *text)
{
    const char *first = *text == '#' ? text - 1 : strstr(text, "\n#");
    const char *tested = first ? after(first + 1, "#ifndef ") : NULL;
    if (!tested)
        return false;
    const size_t length = strcspn(tested, "\n") + 1;
    const char *defined = tested[length - 1] ? after(tested + length, "#define ") : NULL;
    return defined && !strncmp(tested, defined, length);
}

static gpuops_status paste_lines(struct includer *includer, const gpuops_source *source,
                                 bool lasting, int depth);

static gpuops_status paste_included(struct includer *includer, const char *quoted, bool lasting,
                                    int depth)
{
    struct scheduler *scheduler = includer->scheduler;
    const struct node *node = includer->node;
    const char *name = arena_format(scheduler->arena, "%.*s", (int)strcspn(quoted, "\"\n"), quoted);
    const gpuops_source *source = find_source(node ? node->op->module : NULL, name);
    if (!source)
        source = find_source(scheduler->library, name);
    if (!source || depth > MAX_INCLUDE_DEPTH)
        return REFUSE(scheduler->error, node ? node->place : NULL,
                      source ? "the device source \"%s\" includes itself"
                             : "the op's module has no device source \"%s\"",
                      name);
    const bool guarded = has_guard(source->text);
    if (guarded && table_find(&includer->pasted, &source, sizeof(void *)))
        return GPUOPS_OK;
    table_put(scheduler->arena, &includer->pasted, &source, sizeof(void *), (void *)source);
    text_add(includer->source, "#line 1 \"%s\"\n", source->name);
    return paste_lines(includer, source, lasting || guarded, depth + 1);
}

/* The macros of a `lasting` source stay defined. */
static gpuops_status paste_lines(struct includer *includer, const gpuops_source *source,
                                 bool lasting, int depth)
{
    int number = 1;
    for (const char *line = source->text; *line; number++) {
        const size_t length = strcspn(line, "\n");
        const char *quoted = after(line, "#include \""), *macro = after(line, "#define ");
        if (macro && !lasting)
            text_add(&includer->undefinitions, "#undef %.*s\n", (int)strcspn(macro, " (\r\n"),
                     macro);
        if (!quoted) {
            text_add_bytes(includer->source, line, length);
            text_add_bytes(includer->source, "\n", 1);
        } else {
            TRY(paste_included(includer, quoted, lasting, depth));
            text_add(includer->source, "#line %d \"%s\"\n", number + 1, source->name);
        }
        line += length + (line[length] == '\n');
    }
    return GPUOPS_OK;
}

gpuops_status paste_source(struct includer *includer, const char *text)
{
    return paste_lines(includer, &(gpuops_source){"kernel", text}, !includer->node, 0);
}
