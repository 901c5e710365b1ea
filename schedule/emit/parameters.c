/* The kernel's parameters and helper functions, each added when it is first used. */
#include "schedule/emit/emitter.h"

static struct key in_scope(const struct emitter *emitter, struct key key)
{
    if (emitter->hoisting && (key.kind == KNOWN_ARRAY || key.kind == KNOWN_LINE))
        key.kind = ~key.kind;
    return key;
}

const void *recall(const struct emitter *emitter, struct key key)
{
    key = in_scope(emitter, key);
    return table_find(&emitter->known, &key, sizeof key);
}

const void *remember(struct emitter *emitter, struct key key, const void *what)
{
    key = in_scope(emitter, key);
    table_put(emitter->arena, &emitter->known, &key, sizeof key, (void *)what);
    return what;
}

const char *device_type(struct emitter *emitter, gpuops_dtype dtype)
{
    emitter->dtypes |= 1U << dtype;
    return dtype_device_name(dtype);
}

/* Starts a parameter, and returns its name. */
static const char *add_argument(struct emitter *emitter, const char *stem, struct argument argument)
{
    const int position = emitter->launch->arguments.count;
    APPEND(emitter->arena, emitter->launch->arguments, argument);
    text_add(&emitter->parameters, "%s\n    ", position ? "," : "");
    return arena_format(emitter->arena, "%s_%d", stem, position);
}

const char *add_buffer(struct emitter *emitter, struct argument location, const char *type,
                       bool writable)
{
    static const char *const stems[] = {
        [STORAGE_INPUT] = "in",  [STORAGE_OUTPUT] = "out",   [STORAGE_WORKSPACE] = "between",
        [STORAGE_KEPT] = "kept", [STORAGE_TABLES] = "table", [STORAGE_STATUS] = "status"};
    const char *name = add_argument(emitter, stems[location.storage], location);
    const char *constness = writable ? "" : "const ";
    /* Groups may talk to each other through kept memory, so nothing is promised of it. */
    const bool private = !writable || location.storage != STORAGE_KEPT;
    text_add(&emitter->parameters, "GLOBAL %su8 *%s%s_buffer, i64 %s_offset", constness,
             private ? "RESTRICT " : "", name, name);
    text_add(&emitter->pointers, "    GLOBAL %s%s *%s = (GLOBAL %s%s *)(%s_buffer + %s_offset);\n",
             constness, type, name, constness, type, name, name);
    return name;
}

const char *add_scalar(struct emitter *emitter, const struct value *input)
{
    const struct key key = {KNOWN_BUFFER, input, {0}};
    const char *name = recall(emitter, key);
    if (name)
        return name;
    name = add_argument(emitter, "scalar",
                        (struct argument){.kind = ARGUMENT_SCALAR, .index = input->port});
    text_add(&emitter->parameters, "%s %s", device_type(emitter, input->dtype), name);
    return remember(emitter, key, name);
}

const char *add_number(struct emitter *emitter, const void *role, int64_t number)
{
    const struct key key = {KNOWN_NUMBER, role, {number}};
    const char *name = role ? recall(emitter, key) : NULL;
    if (name)
        return name;
    name = add_argument(emitter, "n", (struct argument){.kind = ARGUMENT_NUMBER, .number = number});
    text_add(&emitter->parameters, "i64 %s", name);
    return remember(emitter, key, name);
}

const char *add_factored_function(struct emitter *emitter, const struct expression *expression,
                                  struct factoring factoring)
{
    const struct key key = {KNOWN_FUNCTION, expression, {factoring.operands, factoring.result}};
    const char *name = recall(emitter, key);
    if (name)
        return name;
    name = arena_format(emitter->arena, "map_%d", emitter->function_count++);
    expression_emit(expression, factoring, name, &emitter->functions, &emitter->dtypes);
    return remember(emitter, key, name);
}

const char *add_function(struct emitter *emitter, const struct expression *expression)
{
    return add_factored_function(emitter, expression, (struct factoring){0});
}
