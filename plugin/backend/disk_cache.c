#include "plugin/backend/disk_cache.h"

#include "plugin/base/table.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { NAME_BYTES = 80 };

/* A file is this, then the key, then the binary. */
struct header {
    uint64_t key_bytes, binary_bytes, checksum;
};

static bool is_private(const struct stat *file)
{
    return file->st_uid == geteuid() && !(file->st_mode & (S_IWGRP | S_IWOTH));
}

static void make_folders(const char *directory)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/", directory) >= (int)sizeof path)
        return;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

int disk_cache_open(const char *directory)
{
    if (!*directory)
        return -1;
    make_folders(directory);
    const int folder = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat facts;
    if (folder < 0 || (fstat(folder, &facts) == 0 && is_private(&facts)))
        return folder;
    close(folder);
    return -1;
}

static void name_entry(const char *key, char name[NAME_BYTES])
{
    snprintf(name, NAME_BYTES, "gpuops-%016" PRIx64 ".kernel", hash_bytes(key, strlen(key)));
}

static bool read_entry(int file, const char *key, struct bytes *binary)
{
    struct stat facts;
    struct header header;
    struct error ignored;
    if (fstat(file, &facts) != 0 || !is_private(&facts) ||
        read(file, &header, sizeof header) != sizeof header || header.key_bytes != strlen(key) ||
        header.binary_bytes > DISK_CACHE_BYTES)
        return false;
    const size_t count = header.key_bytes + header.binary_bytes;
    if (bytes_allocate(binary, count, &ignored) != GPUOPS_OK ||
        read(file, binary->data, count) != (ssize_t)count ||
        memcmp(binary->data, key, header.key_bytes) != 0)
        return false;
    binary->count = header.binary_bytes;
    memmove(binary->data, binary->data + header.key_bytes, binary->count + 1);
    return hash_bytes(binary->data, binary->count) == header.checksum;
}

bool disk_cache_read(int folder, const char *key, struct bytes *binary)
{
    char name[NAME_BYTES];
    name_entry(key, name);
    *binary = (struct bytes){0};
    const int file = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    const bool found = read_entry(file, key, binary);
    if (found) {
        futimens(file, NULL);
    } else {
        free(binary->data);
        *binary = (struct bytes){0};
    }
    close(file);
    return found;
}

struct listed {
    const char *name;
    int64_t bytes, used_nanoseconds;
};

static int compare_newest_first(const void *a, const void *b)
{
    const struct listed *first = a, *second = b;
    return (first->used_nanoseconds < second->used_nanoseconds) -
           (first->used_nanoseconds > second->used_nanoseconds);
}

/* The files that killed writers left behind match too, and age like entries. */
static int is_entry(const struct dirent *file)
{
    return fnmatch("gpuops-????????????????.kernel*", file->d_name, 0) == 0;
}

static void remove_oldest(int folder, struct dirent **names, int count, int64_t limit_bytes)
{
    struct listed *files = calloc(count, sizeof *files);
    if (!files)
        return;
    for (int i = 0; i < count; i++) {
        struct stat facts = {0};
        fstatat(folder, names[i]->d_name, &facts, AT_SYMLINK_NOFOLLOW);
        files[i] =
            (struct listed){names[i]->d_name, facts.st_size,
                            facts.st_mtim.tv_sec * INT64_C(1000000000) + facts.st_mtim.tv_nsec};
    }
    qsort(files, count, sizeof *files, compare_newest_first);
    int64_t total_bytes = 0;
    for (int i = 0; i < count; i++) {
        total_bytes += files[i].bytes;
        if (total_bytes > limit_bytes)
            unlinkat(folder, files[i].name, 0);
    }
    free(files);
}

static void trim(int folder, int64_t limit_bytes)
{
    struct dirent **names = NULL;
    const int count = scandirat(folder, ".", &names, is_entry, NULL);
    if (count > 0)
        remove_oldest(folder, names, count, limit_bytes);
    for (int i = 0; i < count; i++)
        free(names[i]);
    free(names);
}

void disk_cache_write(int folder, const char *key, const struct bytes *binary, int64_t limit_bytes)
{
    char name[NAME_BYTES], draft[2 * NAME_BYTES];
    name_entry(key, name);
    snprintf(draft, sizeof draft, "%s.%d", name, (int)gettid());
    const int file = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return;
    struct header header = {strlen(key), binary->count, hash_bytes(binary->data, binary->count)};
    const struct iovec parts[] = {
        {&header, sizeof header}, {(void *)key, header.key_bytes}, {binary->data, binary->count}};
    const bool written = writev(file, parts, COUNT_OF(parts)) ==
                         (ssize_t)(sizeof header + header.key_bytes + binary->count);
    if (close(file) != 0 || !written || renameat(folder, draft, folder, name) != 0)
        unlinkat(folder, draft, 0);
    trim(folder, limit_bytes);
}
