/* The kernel cache, over a compiler whose binary is the source, and over the test device's. */
#include "plugin/backend/disk_cache.h"
#include "plugin/context.h"
#include "tests/support/job.h"
#include "tests/support/shell.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static atomic_int compiled, alive;

static gpuops_status load(struct device *device, const struct recipe *recipe,
                          const struct bytes *binary, void **program, struct error *error)
{
    *program = strndup(binary->data, binary->count);
    alive++;
    return GPUOPS_OK;
}

static gpuops_status compile(struct device *device, const struct recipe *recipe, void **program,
                             struct bytes *binary, struct error *error)
{
    if (!strncmp(recipe->source, "bad", 3))
        return FAIL(error, GPUOPS_DEVICE_FAILED, NULL, "%s", recipe->source);
    compiled++;
    const struct bytes source = {(char *)recipe->source, strlen(recipe->source)};
    if (binary)
        *binary = (struct bytes){strdup(source.data), source.count};
    return load(device, recipe, &source, program, error);
}

static void unload(struct device *device, void *program)
{
    free(program);
    alive--;
}

static void close_nothing(struct device *device)
{
}

static const struct backend backend = {
    .close = close_nothing, .compile = compile, .load = load, .unload = unload};
static struct device fake = {.backend = &backend, .compiler = "first"};

static struct cache open_cache(const char *directory)
{
    struct cache cache = CACHE_IN(directory);
    cache.device = &fake;
    return cache;
}

static struct program *take(struct cache *cache, struct recipe recipe)
{
    struct program *program = NULL;
    struct error error;
    recipe.entry = "entry";
    struct build build = {.count = 1, .recipes = &recipe, .programs = &program};
    assert_int_equal(cache_build(cache, &build, &error), GPUOPS_OK);
    assert_string_equal(program->handle, recipe.source);
    return program;
}

static bool compiles(struct cache *cache, struct recipe recipe)
{
    const int before = compiled;
    cache_drop(cache, take(cache, recipe));
    return compiled > before;
}

static bool compiles_afresh(const char *directory, const char *source)
{
    struct cache cache = open_cache(directory);
    const bool result = compiles(&cache, (struct recipe){source});
    cache_close(&cache);
    return result;
}

static void key_has_the_source_the_options_and_the_compiler(void **state)
{
    struct cache cache = open_cache("keys");
    assert_true(compiles(&cache, (struct recipe){"a"}));
    assert_false(compiles(&cache, (struct recipe){"a"}));
    assert_true(compiles(&cache, (struct recipe){"b"}));
    assert_true(compiles(&cache, (struct recipe){"a", .contract = true}));
    assert_true(compiles(&cache, (struct recipe){"a", .fast_math = true}));
    assert_true(compiles(&cache, (struct recipe){"a", .shared_bytes = 4}));
    cache_close(&cache);
    assert_false(compiles_afresh("keys", "a"));
    fake.compiler[0]++;
    assert_true(compiles_afresh("keys", "a"));
}

static void memory_levels_off_and_keeps_what_is_in_use_or_recent(void **state)
{
    struct cache cache = open_cache("");
    struct program *held = take(&cache, (struct recipe){"held"});
    for (int i = 0; i < 5000; i++) {
        assert_true(compiles(&cache, (struct recipe){test_format("%d", i)}));
        assert_int_equal(compiles(&cache, (struct recipe){"recent"}), i == 0);
    }
    assert_int_equal(alive, MAX_IDLE_PROGRAMS + 1);
    assert_false(compiles(&cache, (struct recipe){"held"}));
    cache_drop(&cache, held);
    cache_close(&cache);
    assert_int_equal(alive, 0);
}

static void damaged_entry_is_compiled_again_and_replaced(void **state)
{
    static const char *const damages[] = {"truncate -s -1", "truncate -s 0", "chmod o+w",
                                          "sed -i 's/text$/TEXT/'", "sed -i s/entry/ENTRY/"};
    assert_true(compiles_afresh("damaged", "text"));
    for (int i = 0; i < COUNT_OF(damages); i++) {
        shell(0, "%s damaged/*", damages[i]);
        assert_true(compiles_afresh("damaged", "text"));
        assert_false(compiles_afresh("damaged", "text"));
    }
}

static void folder_is_private_or_is_not_used(void **state)
{
    assert_true(compiles_afresh("new/private", "text"));
    assert_string_equal(shell(0, "stat -c %%a new/private new/private/*").output, "700\n600\n");
    shell(0, "chmod 777 new/private && touch file");
    assert_true(compiles_afresh("new/private", "text"));
    assert_true(compiles_afresh("new/private", "other"));
    assert_string_equal(shell(0, "ls new/private | wc -l").output, "1\n");
    assert_true(compiles_afresh("file/cache", "text"));
}

static bool is_on_disk(int folder, const char *key)
{
    struct bytes binary;
    const bool found = disk_cache_read(folder, key, &binary);
    free(binary.data);
    return found;
}

static void full_folder_loses_the_entry_unused_longest_and_no_other_file(void **state)
{
    const int folder = disk_cache_open("bounded");
    const struct bytes binary = {test_allocate(1000), 1000};
    disk_cache_write(folder, "used", &binary, 2500);
    disk_cache_write(folder, "unused", &binary, 2500);
    shell(0, "echo mine > bounded/notes && touch -d 2001-01-01 bounded/*");
    assert_true(is_on_disk(folder, "used"));
    disk_cache_write(folder, "new", &binary, 2500);
    assert_true(is_on_disk(folder, "used") && is_on_disk(folder, "new"));
    assert_false(is_on_disk(folder, "unused"));
    assert_string_equal(read_file("bounded/notes", NULL), "mine\n");
    close(folder);
}

static void count_progress(void *user, size_t done, size_t total)
{
    size_t *calls = user;
    *calls += done == *calls + 1 && total == 40;
}

static void many_kernels_report_progress_and_the_first_failure(void **state)
{
    struct cache cache = open_cache("many");
    struct recipe recipes[40];
    struct program *programs[2][40] = {0};
    for (int i = 0; i < 40; i++)
        recipes[i] = (struct recipe){test_format("%d", i / 2), "entry"};
    size_t calls = 0;
    struct error error;
    struct build build = {40, recipes, programs[0], count_progress, &calls};
    assert_int_equal(cache_build(&cache, &build, &error), GPUOPS_OK);
    assert_int_equal(calls, 40);

    recipes[7].source = "bad 7";
    recipes[8].source = "bad 8";
    build.programs = programs[1];
    assert_int_equal(cache_build(&cache, &build, &error), GPUOPS_DEVICE_FAILED);
    assert_int_equal(build.failed, 7);
    assert_string_equal(error.cause, "bad 7");
    for (int i = 0; i < 40; i++) {
        assert_string_equal(programs[0][i]->handle, test_format("%d", i / 2));
        cache_drop(&cache, programs[0][i]);
        cache_drop(&cache, programs[1][i]);
    }
    cache_close(&cache);
    assert_int_equal(alive, 0);
}

static void compile_error_carries_the_compilers_log(void **state)
{
    const struct recipe recipe = {"#line 7 \"stage.cl\"\nint f() { return absent_name; }", "f"};
    struct program *program = NULL;
    struct build build = {1, &recipe, &program};
    struct error error;
    assert_int_equal(cache_build(&test_context(test_device())->cache, &build, &error),
                     GPUOPS_DEVICE_FAILED);
    assert_contains(error.cause, "stage.cl");
}

static void kernel_from_disk_runs_for_another_batch_size(void **state)
{
    const char *entries[2];
    for (int round = 0; round < 2; round++) {
        const gpuops_context_options options = {sizeof options, test_device(), "", "real"};
        gpuops_context *context;
        assert_ok(test_api()->context_create(&options, &context));
        struct job *job =
            job_open(context,
                     json("{'gpuops': 1, 'inputs': {'x': {'shape': [%d, 4]}}, 'nodes': "
                          "[{'op': 'scan', 'in': 'x', 'out': 'y'}], 'outputs': ['y']}",
                          1001 + 2 * round),
                     GPUOPS_PLAN_HOST_TENSORS);
        ((float *)job->inputs[0].data)[4001] = 3;
        assert_ok(job_run(job));
        assert_true(((float *)job->outputs[0].data)[4003] == 3);
        job_close(job);
        test_api()->context_release(context);
        entries[round] = shell(0, "ls -i real").output;
    }
    assert_contains(entries[0], ".kernel");
    assert_string_equal(entries[0], entries[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(key_has_the_source_the_options_and_the_compiler),
        cmocka_unit_test(memory_levels_off_and_keeps_what_is_in_use_or_recent),
        cmocka_unit_test(damaged_entry_is_compiled_again_and_replaced),
        cmocka_unit_test(folder_is_private_or_is_not_used),
        cmocka_unit_test(full_folder_loses_the_entry_unused_longest_and_no_other_file),
        cmocka_unit_test(many_kernels_report_progress_and_the_first_failure),
        cmocka_unit_test(compile_error_carries_the_compilers_log),
        cmocka_unit_test(kernel_from_disk_runs_for_another_batch_size),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
