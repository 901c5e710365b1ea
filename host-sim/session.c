#include "host-sim/commands.h"
#include "host-sim/mtx.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_GRAPH_BYTES = 64 << 20 };

char *join_names(const cJSON *list)
{
    char *names = format_text("%s", "");
    FOR_EACH (item, list) {
        char *earlier = names;
        names = format_text("%s%s%s", earlier, *earlier ? ", " : "",
                            cJSON_IsString(item) ? item->valuestring : json_text(item, "name"));
        free(earlier);
    }
    return names;
}

enum status require_port(const struct session *session, const char *side, const char *name)
{
    const cJSON *ports = json_member(session->declared, side);
    if (json_named(ports, name))
        return SUCCESS;
    char *names = join_names(ports);
    record_failure("%s: \"%s\" is not among the %s; the graph has %s", session->graph_path, name,
                   side, *names ? names : "none");
    free(names);
    return BAD_INPUT;
}

static enum status read_graph(struct session *session)
{
    const char *path = session->graph_path;
    FILE *file = fopen(path, "rb");
    if (!file)
        return FAIL(BAD_INPUT, "%s: %s", path, strerror(errno));
    session->graph_text = allocate(MAX_GRAPH_BYTES + 2, 1); /* Only what is read is touched. */
    const size_t length = fread(session->graph_text, 1, MAX_GRAPH_BYTES + 1, file);
    const int cause = ferror(file) ? errno : 0;
    fclose(file);
    if (cause)
        return FAIL(BAD_INPUT, "%s: %s", path, strerror(cause));
    if (length > MAX_GRAPH_BYTES)
        return FAIL(BAD_INPUT, "%s: is over %d MiB, too large for a graph file", path,
                    MAX_GRAPH_BYTES >> 20);
    CALL(api->graph_parse(session->context, session->graph_text, length, path, &session->graph));
    session->request.graph = session->graph;
    char *declared = NULL;
    CALL(api->graph_describe(session->graph, &declared));
    return adopt_json(declared, &session->declared);
}

static void show_compiling(void *user, size_t done, size_t total)
{
    (void)user;
    show_progress("compiled %zu of %zu kernel%s", done, total, plural(total));
}

static enum status set_plan_options(struct session *session)
{
    const struct options *options = session->options;
    const struct assignments *given = &options->dimensions;
    session->dimensions = allocate(given->count, sizeof *session->dimensions);
    for (size_t i = 0; i < given->count; i++) {
        session->dimensions[i].name = given->items[i].name;
        TRY(parse_integer("--dim", given->items[i].value, 0, INT64_MAX,
                          &session->dimensions[i].value));
    }
    session->request.options = (gpuops_plan_options){
        .dimension_count = given->count,
        .dimensions = session->dimensions,
        .flags = options->no_fuse ? GPUOPS_PLAN_NO_FUSE : 0,
        .target = options->target,
        .tuning = options->tuning,
        .progress = show_compiling,
    };
    return SUCCESS;
}

/* Makes a vector of each n x 1 Matrix Market input that is declared with `axes` axes, or back. */
static bool set_rank_of_columns(struct session *session, int axes, int rank)
{
    const struct assignments *given = &session->options->inputs;
    bool any = false;
    for (size_t i = 0; i < given->count; i++) {
        struct array *array = arrays_find(&session->request.inputs, given->items[i].name);
        const cJSON *shape = json_member(
            json_named(json_member(session->declared, "inputs"), given->items[i].name), "shape");
        if (array && is_mtx_path(given->items[i].value) && array->rank != rank &&
            array->shape[1] == 1 &&
            cJSON_GetArraySize(shape) - (json_named(shape, "...") != NULL) == axes) {
            array->rank = rank;
            any = true;
        }
    }
    return any;
}

static bool shapes_suit_the_graph(const struct session *session)
{
    gpuops_signature *signature = NULL;
    const bool suit = infer_signature(&session->request, &signature) == SUCCESS;
    api->signature_release(signature);
    return suit;
}

/* A column is a vector where the graph declares one axis, or declares none and needs a vector. */
static void make_vectors(struct session *session)
{
    set_rank_of_columns(session, 1, 1);
    if (!set_rank_of_columns(session, 0, 1))
        return;
    const bool vectors_suit = shapes_suit_the_graph(session);
    set_rank_of_columns(session, 0, 2);
    if (vectors_suit && !shapes_suit_the_graph(session))
        set_rank_of_columns(session, 0, 1);
}

/* The declaration of the first of the matrix's three parts, or NULL. */
static const cJSON *find_matrix(const struct session *session, const char *name)
{
    FOR_EACH (input, json_member(session->declared, "inputs"))
        if (json_member(input, "matrix") && !strcmp(json_text(input, "matrix"), name))
            return input;
    return NULL;
}

static enum status load_matrix(struct arrays *inputs, const cJSON *indptr, const char *path)
{
    const char *name = json_text(indptr, "matrix");
    const cJSON *const declared[] = {indptr, indptr->next, indptr->next->next};
    if (!is_mtx_path(path))
        return FAIL(BAD_INPUT,
                    "-i %s: a sparse matrix is a .mtx file; or bind %s.indptr, %s.indices and "
                    "%s.values, each to a .npy file",
                    name, name, name, name);
    struct array *parts = &inputs->items[inputs->count];
    for (int part = 0; part < 3; part++)
        inputs->items[inputs->count++].name = json_text(declared[part], "name");
    int64_t shape[2];
    TRY(mtx_read_csr(path, parts, shape));
    return cast_input(&parts[2], path, dtype_named(json_text(declared[2], "dtype")));
}

static enum status load_inputs(struct session *session)
{
    const cJSON *declared = json_member(session->declared, "inputs");
    const struct assignments *given = &session->options->inputs;
    struct arrays *inputs = &session->request.inputs;
    inputs->items =
        allocate((size_t)cJSON_GetArraySize(declared) + given->count, sizeof *inputs->items);
    for (size_t i = 0; i < given->count; i++)
        if (!find_matrix(session, given->items[i].name))
            TRY(require_port(session, "inputs", given->items[i].name));
    for (size_t i = 0; i < given->count; i++) {
        const cJSON *matrix = find_matrix(session, given->items[i].name);
        show_progress("reading %s", given->items[i].name);
        if (matrix) {
            TRY(load_matrix(inputs, matrix, given->items[i].value));
            continue;
        }
        struct array *array = &inputs->items[inputs->count++];
        array->name = given->items[i].name;
        const char *dtype = json_text(json_named(declared, array->name), "dtype");
        TRY(load_input(array, given->items[i].value, dtype_named(dtype)));
    }
    make_vectors(session);
    return SUCCESS;
}

enum status session_open(struct session *session, const struct options *options)
{
    session->options = options;
    TRY(set_plan_options(session));
    const bool uses_device = options->command->uses_device && !options->target;
    const char *device = options->device || uses_device ? options->device : "cpu";
    TRY(open_context(device, options->op_path, &session->context));
    TRY(describe(session->context, GPUOPS_TOPIC_DEVICE, &session->device));
    if (options->command->operands != ONE_GRAPH)
        return SUCCESS;
    session->graph_path = options->operands[0];
    TRY(read_graph(session));
    return load_inputs(session);
}

void session_release(struct session *session)
{
    arrays_release(&session->request.inputs);
    free(session->dimensions);
    cJSON_Delete(session->declared);
    api->graph_release(session->graph);
    free(session->graph_text);
    cJSON_Delete(session->device);
    api->context_release(session->context);
}
