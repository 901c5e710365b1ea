/* The `test` command: lists the trials that the manifests ask for, and runs them on a few threads,
 * since most of their time is the device's compiler. */
#include "host-sim/commands.h"
#include "host-sim/trial.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

struct task {
    struct task *next;
    struct trial trial;
    int case_index;
};

/* The tasks of one device. */
struct suite {
    const struct session *session;
    const char *device;
    gpuops_context *context;
    struct task **end; /* Where the next task is linked. */
    size_t total;
    pthread_mutex_t lock; /* Over what follows, and the terminal. */
    struct task *waiting;
    size_t passed, failed, skipped;
};

struct tally {
    size_t passed, failed;
};

static void add_tasks(struct suite *suite, const cJSON *manifest, const cJSON *test_case, int index)
{
    const cJSON *dtypes = json_member(test_case, "dtypes");
    FOR_EACH (dtype, dtypes) {
        const int forms = index == 0 && dtype == json_first(dtypes) ? FORM_COUNT : 1;
        for (int form = 0; form < forms; form++) {
            struct task *task = allocate(1, sizeof *task);
            task->case_index = index;
            task->trial = (struct trial){.manifest = manifest,
                                         .test_case = test_case,
                                         .dtype = cJSON_IsString(dtype) ? dtype->valuestring : "",
                                         .form = (enum form)form,
                                         .context = suite->context};
            task->trial.options.flags = suite->session->request.options.flags;
            task->trial.options.tuning = suite->session->request.options.tuning;
            *suite->end = task;
            suite->end = &task->next;
            suite->total++;
        }
    }
}

static void fail_op(struct suite *suite, const cJSON *manifest, const char *cause)
{
    printf("FAIL %s %s: %s\n", suite->device, json_text(manifest, "name"), cause);
    suite->failed++;
    suite->total++;
}

static void add_op(struct suite *suite, const cJSON *manifest)
{
    int index = 0;
    FOR_EACH (test_case, json_member(json_member(manifest, "test"), "cases")) {
        if (!json_first(json_member(test_case, "dtypes")))
            fail_op(suite, manifest, "a case has no \"dtypes\"");
        add_tasks(suite, manifest, test_case, index++);
    }
    if (index == 0)
        fail_op(suite, manifest, "its manifest has no test cases");
}

static void report(struct suite *suite, const struct task *task, enum status status)
{
    static const char *const forms[FORM_COUNT] = {"", " empty", " strided"};
    const struct trial *trial = &task->trial;
    char *name =
        format_text("%s %s cases[%d] %s%s", suite->device, json_text(trial->manifest, "name"),
                    task->case_index, trial->dtype, forms[trial->form]);
    clear_progress();
    if (status != SUCCESS) {
        suite->failed++;
        printf("FAIL %s: %s\n", name, failure_message());
    } else if (trial->skipped) {
        suite->skipped++;
        printf("skip %s: the case has no axis that may be empty\n", name);
    } else {
        suite->passed++;
        if (suite->session->options->verbose)
            printf("ok   %s: error %.2g epsilons\n", name, trial->epsilons);
    }
    fflush(stdout);
    free(name);
}

static void *work_through(void *argument)
{
    struct suite *suite = argument;
    pthread_mutex_lock(&suite->lock);
    while (suite->waiting) {
        struct task *task = suite->waiting;
        suite->waiting = task->next;
        show_progress("testing %s on %s: %zu of %zu done", json_text(task->trial.manifest, "name"),
                      suite->device, suite->passed + suite->failed + suite->skipped, suite->total);
        pthread_mutex_unlock(&suite->lock);
        const enum status status = run_trial(&task->trial);
        pthread_mutex_lock(&suite->lock);
        report(suite, task, status);
        free(task);
    }
    pthread_mutex_unlock(&suite->lock);
    return NULL;
}

static size_t job_count(const struct options *options)
{
    cpu_set_t cores;
    if (options->jobs)
        return (size_t)options->jobs;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

static void run_tasks(struct suite *suite)
{
    const size_t helpers = job_count(suite->session->options) - 1;
    pthread_t *threads = allocate(helpers, sizeof *threads);
    size_t started = 0;
    while (started < helpers && pthread_create(&threads[started], NULL, work_through, suite) == 0)
        started++;
    work_through(suite);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    free(threads);
}

static bool is_wanted(const struct options *options, const cJSON *manifest)
{
    for (int i = 0; i < options->operand_count; i++)
        if (!strcmp(options->operands[i], json_text(manifest, "name")))
            return true;
    return options->operand_count == 0;
}

static enum status test_device(const struct session *session, const cJSON *manifests,
                               const char *device, struct tally *tally)
{
    struct suite suite = {.session = session, .device = device, .lock = PTHREAD_MUTEX_INITIALIZER};
    suite.end = &suite.waiting;
    TRY(open_context(device, session->options->op_path, &suite.context));
    FOR_EACH (manifest, manifests)
        if (is_wanted(session->options, manifest))
            add_op(&suite, manifest);
    run_tasks(&suite);
    api->context_release(suite.context);
    printf("%s: %zu of %zu checks passed", device, suite.passed, suite.total);
    if (suite.skipped)
        printf(", %zu skipped", suite.skipped);
    printf("\n");
    tally->passed += suite.passed;
    tally->failed += suite.failed;
    return SUCCESS;
}

static enum status test_devices(const struct session *session, cJSON **manifests, cJSON **devices)
{
    const struct options *options = session->options;
    TRY(describe(session->context, GPUOPS_TOPIC_OPS, manifests));
    for (int i = 0; i < options->operand_count; i++) {
        const cJSON *manifest = NULL;
        TRY(find_op(*manifests, options->operands[i], &manifest));
    }
    struct tally tally = {0};
    const char *chosen =
        options->device ? json_text(session->device, "name") : getenv("GPUOPS_DEVICE");
    if (chosen && *chosen) {
        TRY(test_device(session, *manifests, chosen, &tally));
    } else {
        TRY(describe(session->context, GPUOPS_TOPIC_DEVICES, devices));
        FOR_EACH (device, *devices)
            TRY(test_device(session, *manifests, json_text(device, "name"), &tally));
    }
    printf("%zu passed, %zu failed\n", tally.passed, tally.failed);
    return tally.failed ? FAIL(WRONG_NUMBERS, "%s", "") : SUCCESS; /* That line says it all. */
}

enum status test_command(struct session *session)
{
    cJSON *manifests = NULL, *devices = NULL;
    const enum status status = test_devices(session, &manifests, &devices);
    cJSON_Delete(manifests);
    cJSON_Delete(devices);
    return status;
}
