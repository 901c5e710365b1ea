/* The common dialect of CUDA and OpenCL C 1.2. Every kernel begins with this file, having defined
 * CONTRACTION (0 fast, 1 on, 2 off) and FAST_MATH (0 or 1). */
#ifndef GPUOPS_PRELUDE
#define GPUOPS_PRELUDE

#ifdef __CUDACC_RTC__

#define IS_CUDA 1
#define NVIDIA_GENERATION (__CUDA_ARCH__ / 100)
#define HAS_F64 1
#define KERNEL(threads, resident) extern "C" __global__ __launch_bounds__(threads, resident) void
#define STAGE static __device__ __forceinline__
/* For rare paths, which should cost the usual one neither registers nor compile time. */
#define OUT_OF_LINE static __device__ __noinline__
#define GLOBAL
#define SHARED
#define RESTRICT __restrict__
#define CONSTANT_TABLE static __device__ const
#define DECLARE_SHARED(name, bytes) extern __shared__ __align__(16) unsigned char name[]
#define GROUP_THREAD ((int)threadIdx.x)
#define GROUP_NUMBER blockIdx.x
#define GROUP_COUNT gridDim.x
#define GROUP_BARRIER() __syncthreads()
#define F32_FROM_BITS(bits) __uint_as_float(bits)
#define F32_BITS(value) __float_as_uint(value)
#define F64_FROM_BITS(bits) __longlong_as_double((long long)(bits))
#define F64_BITS(value) ((unsigned long long)__double_as_longlong(value))
#define COUNT_BITS(bits) __popc(bits)
typedef long long i64;
typedef unsigned long long u64;

#else

#define IS_CUDA 0
/* 9 for sm_90, where inline PTX works too; 0 on other devices. */
#ifndef NVIDIA_GENERATION
#define NVIDIA_GENERATION 0
#endif
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define HAS_F64 1
#else
#define HAS_F64 0
#endif
#if CONTRACTION != 0
#pragma OPENCL FP_CONTRACT OFF
#elif defined(__clang__) && !defined(cl_nv_compiler_options)
#pragma clang fp contract(fast) /* OpenCL's own pragma stops at the end of a statement. */
#endif
#define KERNEL(threads, resident) __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void
#define STAGE static inline __attribute__((always_inline))
#define OUT_OF_LINE static inline
#define GLOBAL __global
#define SHARED __local
#define RESTRICT restrict
#define CONSTANT_TABLE static __constant
#define DECLARE_SHARED(name, bytes) __local unsigned char name[bytes] __attribute__((aligned(16)))
#define GROUP_THREAD ((int)get_local_id(0))
#define GROUP_NUMBER get_group_id(0)
#define GROUP_COUNT get_num_groups(0)
#define GROUP_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define F32_FROM_BITS(bits) as_float(bits)
#define F32_BITS(value) as_uint(value)
#define F64_FROM_BITS(bits) as_double(bits)
#define F64_BITS(value) as_ulong(value)
#define COUNT_BITS(bits) popcount((u32)(bits))
typedef long i64;
typedef unsigned long u64;

#endif

#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define ALIGNED(bytes) __attribute__((aligned(bytes)))
#define JOIN_EXPANDED(a, b) a##_##b
/* JOIN(X_TYPE, multiply) is c64_multiply when X_TYPE is c64. */
#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define LEAST(a, b) ((a) < (b) ? (a) : (b))
#define GREATEST(a, b) ((a) > (b) ? (a) : (b))

/* a * b + c within one node: rounded once, unless the graph turns contraction off. */
#if CONTRACTION == 2
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#else
#define MULTIPLY_ADD(a, b, c) fma(a, b, c)
#endif

typedef unsigned char boolean; /* 0 or 1 */
typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned int u32;
typedef unsigned short f16; /* These two hold bits; casts give them meaning. */
typedef unsigned short bf16;
typedef float f32;
typedef struct ALIGNED(8) {
    f32 re, im;
} c64;
#if HAS_F64
typedef double f64;
typedef struct ALIGNED(16) {
    f64 re, im;
} c128;
#endif

/* 1 / x in one instruction, to about an ulp. Denormals may count as 0, going in and coming out. */
STAGE f32 rough_reciprocal(f32 x)
{
#if IS_CUDA
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
#else
    return native_recip(x);
#endif
}

#endif
