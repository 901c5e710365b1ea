/* BLAS and LAPACK for the cpu device, from OpenBLAS, which is opened on first use. */
#ifndef GPUOPS_OPS_HOST_LAPACK_H
#define GPUOPS_OPS_HOST_LAPACK_H

#include "gpuops_op.h"

/* The Fortran routine for a real or complex type: "getrf" gives sgetrf_ for f32. */
gpuops_status lapack_find(gpuops_node *node, gpuops_dtype dtype, const char *name, void **routine);

#endif
