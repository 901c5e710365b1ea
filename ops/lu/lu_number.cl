/* The numbers of a factorisation. Needs VALUE, VALUE_BITS (of its real part), IS_COMPLEX and NAME.
 */
#include "prelude.cl"

#define OP(f) JOIN(VALUE, f)
#define QUAD NAME(four_values)
#define QUAD_AT(space, pointer) (*(space QUAD *)(pointer))

#if VALUE_BITS == 32
#define REAL f32
#define KEY u32
#define REAL_BITS F32_BITS
#define REAL_FROM_BITS F32_FROM_BITS
#define TINY 0x1p-120F
#define LIFT 0x1p60F
#else
#define REAL f64
#define KEY u64
#define REAL_BITS F64_BITS
#define REAL_FROM_BITS F64_FROM_BITS
#define TINY 0x1p-960
#define LIFT 0x1p200
#endif

/* A barrier that also orders the group's accesses to device memory. */
#if IS_CUDA
#define MEMORY_BARRIER() GROUP_BARRIER()
#else
#define MEMORY_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif

/* For the lanes of a row, whether or not the rest of the group takes part. */
#if LANES <= 32 && NVIDIA_GENERATION >= 7
#define LANE_BARRIER() asm volatile("bar.warp.sync -1;" ::: "memory")
#elif LANES < GROUP_THREADS && IS_CUDA
#define LANE_BARRIER() asm volatile("bar.sync 1, %0;" ::"n"(LANES) : "memory")
#else
#define LANE_BARRIER MEMORY_BARRIER
#endif

/* Where a quad is in a row whose quads may lie apart. */
#ifndef QUAD_SPREAD
#define QUAD_SPREAD 1
#endif
#define COLUMN_AT(column) ((column)*QUAD_SPREAD)

/* Four adjacent columns, moved together. */
typedef struct ALIGNED(16) {
    VALUE x[4];
} QUAD;

/* What LAPACK compares when it looks for a pivot. */
STAGE REAL NAME(size_of)(VALUE a)
{
#if IS_COMPLEX
    return fabs(a.re) + fabs(a.im);
#else
    return fabs(a);
#endif
}

STAGE bool NAME(is_finite)(VALUE a)
{
    return isfinite(OP(real)(a)) && isfinite(OP(imag)(a));
}

STAGE VALUE NAME(not_a_number)(void)
{
    const REAL part = REAL_FROM_BITS(~(KEY)0 >> 1);
#if IS_COMPLEX
    return OP(make)(part, part);
#else
    return part;
#endif
}

/* c - a b */
STAGE VALUE NAME(minus_product)(VALUE c, VALUE a, VALUE b)
{
    return OP(multiply_add)(OP(negate)(a), b, c);
}

/* Good to an ulp or so, for a size from TINY to 1 / TINY. */
STAGE VALUE NAME(reciprocal_of)(VALUE a)
{
#if IS_COMPLEX || !NVIDIA_GENERATION
    return OP(divide)(OP(from_i32)(1), a);
#elif VALUE_BITS == 32
    return rough_reciprocal(a);
#else
    f64 r;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(r) : "d"(a));
    const f64 error = fma(-a, r, 1.0);
    return fma(r, fma(error, error, error), r);
#endif
}

STAGE bool NAME(is_extreme)(REAL size)
{
    return size < TINY || size > 1 / TINY;
}

/* Scales a pivot whose reciprocal would overflow or vanish, and gives the factor for what it
 * divides. As in LAPACK, a pivot of zero divides nothing. */
STAGE REAL NAME(tame)(VALUE *pivot, REAL size)
{
    const bool finite = NAME(is_finite)(*pivot);
    const REAL factor = size == 0 ? 1 : size < TINY ? LIFT : finite ? 1 / LIFT : 0;
    *pivot = size == 0 || !finite ? OP(from_i32)(1) : OP(scale)(*pivot, factor);
    return factor;
}

/* a / b by b's reciprocal and one correction, which makes a / a exactly 1. */
STAGE VALUE NAME(quotient)(VALUE a, VALUE b, VALUE reciprocal)
{
    const VALUE q = OP(multiply)(a, reciprocal);
    return OP(multiply_add)(NAME(minus_product)(a, q, b), reciprocal, q);
}

/* The same for any b. All but the last few steps depend on b alone. */
STAGE VALUE NAME(divided)(VALUE a, VALUE b)
{
    const REAL size = NAME(size_of)(b), factor = NAME(is_extreme)(size) ? NAME(tame)(&b, size) : 1;
    return NAME(quotient)(OP(scale)(a, factor), b, NAME(reciprocal_of)(b));
}

/* Element (i, j) of L and of U, given that of the packed factors. */
STAGE VALUE NAME(of_lower)(VALUE packed, int i, int j)
{
    return i > j ? packed : OP(from_i32)(i == j);
}

STAGE VALUE NAME(of_upper)(VALUE packed, int i, int j)
{
    return i <= j ? packed : OP(from_i32)(0);
}

/* Where a row was before rows k and `other` changed places. */
STAGE int NAME(before_swap)(int row, int k, int other)
{
    return row == k ? other : row == other ? k : row;
}
