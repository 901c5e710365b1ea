/* Copies between host tensors of any strides and their row-major images. */
#ifndef GPUOPS_STAGING_H
#define GPUOPS_STAGING_H

#include "gpuops.h"

/* `layout` has strides and is not empty; its element 0 is at `strided`. Nothing need be aligned. */
void staging_pack(const gpuops_tensor *layout, const char *strided, char *packed);
void staging_unpack(const gpuops_tensor *layout, char *strided, const char *packed);

#endif
