/* The `ops` command: the manifests as a list, as a page for one op, or as the whole reference. */
#include "host-sim/commands.h"
#include "host-sim/files.h"

#include <ctype.h>
#include <stdlib.h>

enum status find_op(const cJSON *manifests, const char *name, const cJSON **manifest)
{
    *manifest = json_named(manifests, name);
    if (*manifest)
        return SUCCESS;
    char *names = join_names(manifests);
    record_failure("unknown op \"%s\"; the ops are %s; --ops DIR adds modules", name, names);
    free(names);
    return BAD_INPUT;
}

/* Outside code spans, Markdown would read a[i] * b as markup, and | as the end of a cell. */
static void print_prose(const char *text, bool markdown)
{
    bool in_code = false;
    for (; *text; text++) {
        in_code ^= *text == '`';
        if (markdown && !in_code && strchr("*|<\\", *text))
            putchar('\\');
        putchar(*text);
    }
}

static void print_choices(const char *label, const cJSON *list)
{
    char *names = join_names(list);
    if (*names)
        printf("; %s %s", label, names);
    free(names);
}

/* A port or a parameter. */
static void print_entry(const cJSON *entry, const char *role, bool markdown)
{
    const char *quote = markdown ? "`" : "";
    const char *type = json_text(entry, "type");
    printf("- %s%s%s (%s", quote, json_text(entry, "name"), quote, *type ? type : role);
    static const char *const flags[] = {"list", "optional", "required"};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        if (cJSON_IsTrue(json_member(entry, flags[i])))
            printf("; %s", flags[i]);
    print_choices("accepts", json_member(entry, "dtypes"));
    print_choices("one of", json_member(entry, "choices"));
    char *usual = cJSON_PrintUnformatted(json_member(entry, "default"));
    if (usual)
        printf("; default %s%s%s", quote, usual, quote);
    cJSON_free(usual);
    printf("): ");
    print_prose(json_text(entry, "description"), markdown);
    printf("\n");
}

static void print_entries(const cJSON *entries, const char *heading, const char *role,
                          bool markdown)
{
    FOR_EACH (entry, entries) {
        if (cJSON_IsTrue(json_member(entry, "internal")))
            continue;
        if (heading)
            printf("\n%s:\n%s", heading, markdown ? "\n" : "");
        heading = NULL;
        print_entry(entry, role, markdown);
    }
}

static void print_op(const cJSON *manifest, bool markdown)
{
    printf(markdown ? "## %s\n\n" : "%s: ", json_text(manifest, "name"));
    print_prose(json_text(manifest, "summary"), markdown);
    printf("\n\n");
    print_prose(json_text(manifest, "description"), markdown);
    printf("\n");
    print_entries(json_member(manifest, "inputs"), "Inputs", "tensor", markdown);
    print_entries(json_member(manifest, "outputs"), "Outputs", "tensor", markdown);
    print_entries(json_member(manifest, "parameters"), "Parameters", "", markdown);
    printf("\nCost:\n%s- Kind: %s\n", markdown ? "\n" : "", json_text(manifest, "kind"));
    FOR_EACH (cost, json_member(manifest, "cost")) {
        if (!cJSON_IsString(cost) || !*cost->string)
            continue;
        printf("- %c%s: ", toupper((unsigned char)*cost->string), cost->string + 1);
        print_prose(cost->valuestring, markdown);
        printf("\n");
    }
}

static void print_reference(const cJSON *manifests)
{
    printf("# Ops\n\n"
           "`make docs` writes this page from the manifests; change those, not the page.\n"
           "`gpuops-sim ops NAME` prints one entry.\n\n"
           "| op | kind | summary |\n|---|---|---|\n");
    FOR_EACH (manifest, manifests) {
        const char *name = json_text(manifest, "name");
        printf("| [%s](#%s) | %s | ", name, name, json_text(manifest, "kind"));
        print_prose(json_text(manifest, "summary"), true);
        printf(" |\n");
    }
    FOR_EACH (manifest, manifests) {
        printf("\n");
        print_op(manifest, true);
    }
}

static enum status print_ops(const struct options *options, const cJSON *manifests)
{
    const cJSON *one = NULL;
    if (options->operand_count)
        TRY(find_op(manifests, options->operands[0], &one));
    const bool markdown = wants_format(options, "markdown");
    if (wants_format(options, "json"))
        write_json(stdout, one ? one : manifests);
    else if (one)
        print_op(one, markdown);
    else if (markdown)
        print_reference(manifests);
    else
        FOR_EACH (manifest, manifests)
            printf("%-12s %-8s %s\n", json_text(manifest, "name"), json_text(manifest, "kind"),
                   json_text(manifest, "summary"));
    return SUCCESS;
}

enum status ops_command(struct session *session)
{
    cJSON *manifests = NULL;
    TRY(describe(session->context, GPUOPS_TOPIC_OPS, &manifests));
    const enum status status = print_ops(session->options, manifests);
    cJSON_Delete(manifests);
    return status;
}
