/* What the harness keeps for the whole process, and its small helpers. */
#include "tests/support/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_CONTEXTS = 16 };

static void **allocations;
static size_t allocation_count;

static struct {
    const char *key;
    gpuops_context *context;
} contexts[MAX_CONTEXTS];

void *test_allocate(size_t bytes)
{
    if (!(allocation_count & (allocation_count - 1)))
        allocations = reallocarray(allocations, 2 * allocation_count + 1, sizeof *allocations);
    void *memory = calloc(bytes ? bytes : 1, 1);
    if (!allocations || !memory)
        abort();
    return allocations[allocation_count++] = memory;
}

static char *format_list(const char *format, va_list arguments)
{
    char *text;
    assert_true(vasprintf(&text, format, arguments) >= 0);
    char *kept = strcpy(test_allocate(strlen(text) + 1), text);
    free(text);
    return kept;
}

char *test_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

char *json(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    for (char *quote = strchr(text, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    return text;
}

const gpuops_api *test_api(void)
{
    return gpuops_get_api(GPUOPS_ABI_MAJOR, GPUOPS_ABI_MINOR);
}

const char *test_device(void)
{
    const char *device = getenv("GPUOPS_TEST_DEVICE");
    return device && *device ? device : "opencl";
}

const char *next_device(const char *device)
{
    if (!device)
        return "cpu";
    return strcmp(device, test_device()) != 0 ? test_device() : NULL;
}

gpuops_context *shared_context(const char *device, const char *op_path, const char *cache)
{
    const gpuops_context_options options = {.size = sizeof options,
                                            .device = device,
                                            .op_path = op_path ? op_path : "",
                                            .cache_directory = cache ? cache : ""};
    const char *key = test_format("%s\n%s\n%s", device, options.op_path, options.cache_directory);
    int i = 0;
    while (i < MAX_CONTEXTS - 1 && contexts[i].key && strcmp(contexts[i].key, key) != 0)
        i++;
    if (!contexts[i].key) {
        assert_ok(test_api()->context_create(&options, &contexts[i].context));
        contexts[i].key = key;
    }
    assert_string_equal(contexts[i].key, key);
    return contexts[i].context;
}

gpuops_context *test_context(const char *device)
{
    return shared_context(device, NULL, getenv("GPUOPS_CACHE_DIR"));
}

const char *error_message(gpuops_error *error)
{
    const char *message = error ? test_format("%s", error->message) : "";
    test_api()->error_release(error);
    return message;
}

void assert_ok(gpuops_error *error)
{
    if (error)
        fail_msg("%s", error_message(error));
}

void assert_fails(gpuops_error *error, gpuops_status status, const char *part)
{
    const gpuops_status found = error ? error->status : GPUOPS_OK;
    assert_contains(error_message(error), json("%s", part));
    assert_int_equal(found, status);
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("<%s> is not in <%s>", part, text);
}

const char *test_data_path(const char *name)
{
    const char *folder = getenv("GPUOPS_TEST_DATA");
    const char *path = test_format("%s/%s", folder ? folder : "../shared/data", name);
    return access(path, R_OK) == 0 ? path : NULL;
}
