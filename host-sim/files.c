#include "host-sim/files.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct output {
    struct output *next;
    const char *given; /* The path as the user wrote it. */
    char *path;        /* With links followed, so that they survive. */
    char *temporary;   /* NULL for a device or a pipe. */
    FILE *stream;
};

static struct output *_Atomic outputs;

static void remove_temporaries(void)
{
    for (const struct output *output = outputs; output; output = output->next)
        if (output->temporary)
            unlink(output->temporary);
}

static void interrupt(int signal_number)
{
    remove_temporaries();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void remove_temporaries_at_any_end(void)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        if (signal(signals[i], interrupt) == SIG_IGN)
            signal(signals[i], SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* The write then fails, as on a full disk. */
    atexit(remove_temporaries);
}

static enum status cannot_write(const char *path)
{
    return FAIL(BAD_INPUT, "cannot write %s: %s", path, strerror(errno ? errno : EIO));
}

/* An absolute path, though the file need not exist; NULL if its folder does not. */
static char *resolve(const char *path)
{
    char *resolved = realpath(path, NULL);
    if (resolved || errno != ENOENT)
        return resolved;
    const char *slash = strrchr(path, '/');
    char *folder = format_text("%.*s.", slash ? (int)(slash - path + 1) : 0, path);
    char absolute[PATH_MAX];
    if (realpath(folder, absolute))
        resolved = format_text("%s/%s", absolute, slash ? slash + 1 : path);
    free(folder);
    return resolved;
}

static mode_t new_file_mode(void)
{
    const mode_t mask = umask(077);
    umask(mask);
    return 0666 & ~mask;
}

static enum status open_temporary(struct output *output, mode_t mode)
{
    output->path = resolve(output->given);
    if (!output->path)
        return cannot_write(output->given);
    for (const struct output *other = output->next; other; other = other->next)
        if (other->path && !strcmp(other->path, output->path))
            return FAIL(BAD_INPUT, "%s is named for two outputs; give each a file of its own",
                        output->given);
    const int folder_length = (int)(strrchr(output->path, '/') - output->path);
    output->temporary = format_text("%.*s/.gpuops-XXXXXX", folder_length, output->path);
    const int descriptor = mkstemp(output->temporary);
    if (descriptor < 0)
        return cannot_write(output->given);
    fchmod(descriptor, mode); /* Some file systems have no modes. */
    output->stream = fdopen(descriptor, "wb");
    return SUCCESS;
}

/* A file such as /dev/stdout, which the shell may have opened for appending; or -1. */
static int standard_descriptor(const struct stat *file)
{
    struct stat standard;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fstat(descriptor, &standard) == 0 && standard.st_dev == file->st_dev &&
            standard.st_ino == file->st_ino)
            return descriptor;
    return -1;
}

enum status open_output(const char *path, FILE **stream)
{
    if (!outputs)
        remove_temporaries_at_any_end();
    struct output *output = allocate(1, sizeof *output);
    *output = (struct output){.next = outputs, .given = path};
    outputs = output;
    struct stat facts;
    if (stat(path, &facts) != 0)
        TRY(open_temporary(output, new_file_mode()));
    else if (!S_ISREG(facts.st_mode))
        output->stream = fopen(path, "wb");
    else if (standard_descriptor(&facts) >= 0)
        output->stream = fdopen(dup(standard_descriptor(&facts)), "wb");
    else if (access(path, W_OK) == 0)
        TRY(open_temporary(output, facts.st_mode & 0777));
    *stream = output->stream;
    return *stream ? SUCCESS : cannot_write(path);
}

static enum status flush(FILE *stream, const char *name)
{
    return fflush(stream) != 0 || ferror(stream) ? cannot_write(name) : SUCCESS;
}

enum status commit_outputs(void)
{
    TRY(flush(stdout, "to standard output"));
    for (struct output *output = outputs; output; output = output->next) {
        TRY(flush(output->stream, output->given));
        FILE *stream = output->stream;
        output->stream = NULL;
        if (fclose(stream) != 0)
            return cannot_write(output->given);
    }
    for (const struct output *output = outputs; output; output = output->next)
        if (output->temporary && rename(output->temporary, output->path) != 0)
            return cannot_write(output->given);
    return SUCCESS;
}

void discard_outputs(void)
{
    remove_temporaries();
    struct output *output = atomic_exchange(&outputs, NULL);
    while (output) {
        struct output *next = output->next;
        if (output->stream)
            fclose(output->stream);
        free(output->path);
        free(output->temporary);
        free(output);
        output = next;
    }
}

void write_json(FILE *stream, const cJSON *json)
{
    char *text = cJSON_Print(json);
    fprintf(stream, "%s\n", text);
    cJSON_free(text);
}
