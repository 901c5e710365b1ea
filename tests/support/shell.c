#include "tests/support/shell.h"

#include <cjson/cJSON.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char root[PATH_MAX];

int enter_scratch_folder(void **state)
{
    (void)state;
    char build[PATH_MAX];
    if (!getcwd(root, sizeof root) || !realpath(BUILD_DIRECTORY, build))
        return -1;
    char *scratch = json("%s/scratch-XXXXXX", build);
    if (!mkdtemp(scratch))
        return -1;
    setenv("ROOT", root, 1);
    setenv("BUILD", build, 1);
    setenv("SIM", json("%s/gpuops-sim", build), 1);
    setenv("SCRATCH", scratch, 1);
    setenv("GPUOPS_DEVICE", "cpu", 1);
    unsetenv("GPUOPS_OP_PATH");
    return chdir(scratch);
}

int leave_scratch_folder(void **state)
{
    (void)state;
    return chdir(root) || system("rm -rf \"$SCRATCH\"");
}

struct reply shell(int status, const char *format, ...)
{
    char command[4096], redirected[sizeof command + 64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    snprintf(redirected, sizeof redirected, "(%s) < /dev/null > output.log 2> errors.log", command);
    const int ending = system(redirected);
    const struct reply reply = {WIFEXITED(ending) ? WEXITSTATUS(ending) : -1,
                                read_file("output.log", NULL), read_file("errors.log", NULL)};
    if (reply.status != status) {
        fprintf(stderr, "%s%s", reply.output, reply.errors);
        fail_msg("exit status %d, not %d, from: %s", reply.status, status, command);
    }
    return reply;
}

void assert_sim_fails(int status, const char *arguments, const char *part)
{
    assert_contains(shell(status, "\"$SIM\" %s", arguments).errors, part);
}

void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

const char *read_file(const char *path, size_t *length)
{
    struct stat facts;
    assert_int_equal(stat(path, &facts), 0);
    char *text = test_allocate((size_t)facts.st_size + 1);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    const size_t count = fread(text, 1, (size_t)facts.st_size, file);
    fclose(file);
    if (length)
        *length = count;
    return text;
}

double json_figure(const char *text, const char *key)
{
    cJSON *object = cJSON_Parse(text);
    const cJSON *member = cJSON_GetObjectItemCaseSensitive(object, key);
    const bool is_list = cJSON_IsArray(member), is_number = cJSON_IsNumber(member);
    const double figure = is_list ? cJSON_GetArraySize(member) : cJSON_GetNumberValue(member);
    cJSON_Delete(object);
    if (!is_list && !is_number)
        fail_msg("no number or list \"%s\" in: %s", key, text);
    return figure;
}

void write_npy(const char *path, int version, const char *header, const void *data, size_t bytes)
{
    const uint32_t length = ((uint32_t)strlen(header) + 1) | 1U;
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    fprintf(file, "\x93NUMPY%c%c", version, 0);
    fwrite(&length, version == 1 ? 2 : 4, 1, file);
    fprintf(file, "%-*s\n", (int)length - 1, header);
    fwrite(data, 1, bytes, file);
    assert_int_equal(fclose(file), 0);
}

void write_map_graph(const char *path, const char *declaration, const char *expression)
{
    write_file(path, json("{'gpuops': 1, 'inputs': {'x': %s}, 'outputs': ['y'], "
                          "'nodes': [{'op': 'map', 'expr': '%s', 'out': 'y'}]}",
                          declaration, expression));
}
