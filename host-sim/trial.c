#include "host-sim/trial.h"

#include "host-sim/values.h"

#include <math.h>
#include <stdlib.h>

/* The first makes NaNs, which show a read past an input. With two, an element that is never
 * written differs between the runs whatever its type. */
enum { FIRST_POISON = 0xFF, SECOND_POISON = 0xA5 };

struct work {
    struct trial *trial;
    struct trial_graph source; /* Its inputs are row-major and stay on the host. */
    gpuops_graph *graph;
    gpuops_signature *signature;
    struct arrays inputs, outputs; /* Guarded, and mirrored on the device. */
    struct arrays results[2];      /* Of the two runs. */
    struct execution reference, execution;
};

static struct request request_for(const struct work *work, struct arrays inputs)
{
    return (struct request){work->graph, work->trial->options, inputs};
}

static enum status parse_graph(struct work *work)
{
    TRY(trial_graph_create(&work->source, work->trial));
    char *text = cJSON_PrintUnformatted(work->source.json);
    gpuops_error *error =
        api->graph_parse(work->trial->context, text, strlen(text), "case", &work->graph);
    cJSON_free(text);
    return adopt_error(error);
}

/* Empties one axis of a broadcast to `rank` axes. Axis -1 is a new one in front. */
static void empty_axis(struct array *array, int axis, int rank)
{
    if (axis < 0 && array->rank == rank && rank < GPUOPS_MAX_RANK) {
        memmove(array->shape + 1, array->shape, (size_t)array->rank++ * sizeof *array->shape);
        array->shape[0] = 0;
    }
    const int own = axis - (rank - array->rank);
    if (axis >= 0 && own >= 0 && array->shape[own] != 1)
        array->shape[own] = 0;
}

static bool has_empty_outputs(const struct work *work, struct arrays inputs)
{
    const struct request request = request_for(work, inputs);
    gpuops_signature *signature = NULL;
    if (infer_signature(&request, &signature) != SUCCESS)
        return false;
    const struct array output = array_of_binding(&signature->outputs[0]);
    api->signature_release(signature);
    return array_count(&output) == 0;
}

/* A manifest does not say which axes are the batch: take the first that the op lets be empty. */
static bool empty_the_batch(struct work *work)
{
    struct arrays *inputs = &work->source.inputs;
    int rank = 0;
    for (size_t i = 0; i < inputs->count; i++)
        rank = inputs->items[i].rank > rank ? inputs->items[i].rank : rank;
    struct arrays emptied = {allocate(inputs->count, sizeof *inputs->items), inputs->count};
    bool found = false;
    for (int axis = 0; !found && axis <= rank; axis++) {
        for (size_t i = 0; i < inputs->count; i++) {
            emptied.items[i] = inputs->items[i];
            empty_axis(&emptied.items[i], axis < rank ? axis : -1, rank);
        }
        found = has_empty_outputs(work, emptied);
    }
    free(inputs->items);
    *inputs = emptied;
    return found;
}

static enum layout layout_of(const struct trial *trial)
{
    return trial->form == STRIDED ? SCATTERED : GUARDED;
}

static enum status make_inputs(struct work *work)
{
    const struct arrays *values = &work->source.inputs;
    work->inputs = (struct arrays){allocate(values->count, sizeof *values->items), values->count};
    for (size_t i = 0; i < values->count; i++) {
        struct array *value = &values->items[i], *placed = &work->inputs.items[i];
        const cJSON *given = json_member(work->source.descriptions[i], "range");
        struct range range = usual_range(value->dtype);
        range.low = json_number(cJSON_GetArrayItem(given, 0), range.low);
        range.high = json_number(cJSON_GetArrayItem(given, 1), range.high);
        if (!json_member(work->source.descriptions[i], "row_entries"))
            TRY(array_randomize(value, range, i + 1));
        else if (!value->memory)
            TRY(trial_matrix_fill(value, work->source.descriptions[i]));
        *placed = array_like(value);
        TRY(array_allocate(placed, layout_of(work->trial)));
        memset(placed->memory, FIRST_POISON, (size_t)placed->memory_bytes);
        array_copy(placed, value);
        TRY(array_upload(placed, work->trial->context));
    }
    return SUCCESS;
}

static enum status poison_outputs(struct work *work, int poison)
{
    for (size_t i = 0; i < work->outputs.count; i++) {
        struct array *output = &work->outputs.items[i];
        memset(output->memory, poison, (size_t)output->memory_bytes);
        TRY(array_upload(output, work->trial->context));
    }
    return SUCCESS;
}

/* Copies the elements from the device to `packed`, and checks that all else is still poison. */
static enum status collect(struct array *placed, const struct array *packed, int poison)
{
    TRY(array_download(placed));
    array_copy(packed, placed);
    const int64_t count = array_count(placed);
    for (int64_t i = 0; i < count; i++)
        memset(array_element(placed, i), poison, placed->dtype->bytes);
    for (int64_t i = 0; i < placed->memory_bytes; i++)
        if (placed->memory[i] != poison)
            return FAIL(WRONG_NUMBERS,
                        "memory outside \"%s\" was written, %lld bytes from its first element",
                        placed->name, (long long)(i - placed->offset_bytes));
    return SUCCESS;
}

static enum status run_and_collect(struct work *work, struct arrays *results, int poison)
{
    TRY(allocate_outputs(work->signature, ROW_MAJOR, results));
    TRY(poison_outputs(work, poison));
    TRY(execution_run(&work->execution));
    for (size_t i = 0; i < results->count; i++)
        TRY(collect(&work->outputs.items[i], &results->items[i], poison));
    return SUCCESS;
}

static bool same_bytes(const struct array *a, const struct array *b)
{
    return !memcmp(a->memory, b->memory, (size_t)a->memory_bytes);
}

static enum status check_input_unchanged(struct array *placed, const struct array *value)
{
    struct array after = array_like(value);
    TRY(array_allocate(&after, ROW_MAJOR));
    enum status status = collect(placed, &after, FIRST_POISON);
    if (status == SUCCESS && !same_bytes(&after, value))
        status = FAIL(WRONG_NUMBERS, "the input \"%s\" was modified", value->name);
    array_release(&after);
    return status;
}

static enum status judge(struct work *work)
{
    struct trial *trial = work->trial;
    const cJSON *usual = json_member(json_member(trial->manifest, "test"), "tolerance");
    const double tolerance =
        json_number(json_member(trial->test_case, "tolerance"), json_number(usual, 0));
    for (size_t i = 0; i < work->inputs.count; i++)
        TRY(check_input_unchanged(&work->inputs.items[i], &work->source.inputs.items[i]));
    for (size_t i = 0; i < work->outputs.count; i++) {
        struct array *result = &work->results[0].items[i];
        const double epsilon = result->dtype->epsilon;
        double error = 0;
        TRY(compare_arrays(result, &work->reference.results.items[i], tolerance * epsilon, &error));
        trial->epsilons = fmax(trial->epsilons, epsilon > 0 ? error / epsilon : 0);
        if (!same_bytes(result, &work->results[1].items[i]))
            return FAIL(WRONG_NUMBERS,
                        "\"%s\" has other bits on a second run: a race, or an unwritten element",
                        result->name);
    }
    return SUCCESS;
}

static enum status perform(struct work *work)
{
    TRY(parse_graph(work));
    work->trial->skipped = work->trial->form == EMPTY_BATCH && !empty_the_batch(work);
    if (work->trial->skipped)
        return SUCCESS;
    TRY(make_inputs(work));
    const struct request on_host = request_for(work, work->source.inputs);
    const struct request on_device = request_for(work, work->inputs);
    TRY(infer_signature(&on_host, &work->signature));
    TRY(execution_of_reference(&work->reference, &on_host));
    TRY(allocate_outputs(work->signature, layout_of(work->trial), &work->outputs));
    TRY(poison_outputs(work, FIRST_POISON));
    TRY(execution_create(&work->execution, &on_device, work->outputs));
    TRY(run_and_collect(work, &work->results[0], FIRST_POISON));
    TRY(run_and_collect(work, &work->results[1], SECOND_POISON));
    return judge(work);
}

enum status run_trial(struct trial *trial)
{
    struct work work = {.trial = trial};
    const enum status status = perform(&work);
    execution_release(&work.execution);
    execution_release(&work.reference);
    arrays_release(&work.results[0]);
    arrays_release(&work.results[1]);
    arrays_release(&work.outputs);
    arrays_release(&work.inputs);
    api->signature_release(work.signature);
    api->graph_release(work.graph);
    trial_graph_release(&work.source);
    return status;
}
