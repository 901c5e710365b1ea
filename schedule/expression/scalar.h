/* One value of any type, on the host. */
#ifndef GPUOPS_EXPRESSION_SCALAR_H
#define GPUOPS_EXPRESSION_SCALAR_H

#include <stdint.h>

typedef uint8_t boolean;
typedef int8_t i8;
typedef uint8_t u8;
typedef int16_t i16;
typedef uint16_t u16;
typedef int32_t i32;
typedef uint32_t u32;
typedef int64_t i64;
typedef uint64_t u64;
typedef uint16_t f16; /* These two hold bits. */
typedef uint16_t bf16;
typedef float f32;
typedef double f64;
typedef struct {
    f32 re, im;
} c64;
typedef struct {
    f64 re, im;
} c128;

/* Holds every i64 and every u64. */
__extension__ typedef __int128 exact_integer;

/* The bytes that its type does not use are zero, so that scalars can be compared as bytes. */
union scalar {
    c128 c128;
    c64 c64;
    f64 f64;
    f32 f32;
    i64 i64;
    u64 u64;
    i32 i32;
    u32 u32;
    i16 i16;
    u16 u16;
    i8 i8;
    u8 u8;
};

#endif
