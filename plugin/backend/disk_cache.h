/* Compiled kernels on disk, a file each. Any number of threads and processes may share a folder. A
 * folder that others can write to is not used, and whatever goes wrong is only a miss. */
#ifndef GPUOPS_BACKEND_DISK_CACHE_H
#define GPUOPS_BACKEND_DISK_CACHE_H

#include "plugin/backend/backend.h"

enum { DISK_CACHE_BYTES = 256 << 20 };

/* Makes the folder if need be. Returns its descriptor, or -1 if it cannot be used. */
int disk_cache_open(const char *directory);
bool disk_cache_read(int folder, const char *key, struct bytes *binary);
/* Then removes the entries unused for longest, if there are more than `limit_bytes`. */
void disk_cache_write(int folder, const char *key, const struct bytes *binary, int64_t limit_bytes);

#endif
