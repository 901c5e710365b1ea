/* Sine and cosine in f32. CUDA's own reduce large angles in f64, through an array in local memory,
 * at every place where they are called. */
#ifndef GPUOPS_MATH_SINE
#define GPUOPS_MATH_SINE

#include "prelude.cl"

/* An angle is `quarters` right angles and `rest` radians, at most pi / 4 either way. */
struct reduced_angle {
    int quarters;
    f32 rest;
};

/* Word `number` of the binary expansion of 2 / pi, whose point follows word 0. */
STAGE u64 two_over_pi_word(int number)
{
    return number == 0   ? 0
           : number == 1 ? 0xa2f9836e4e441529UL
           : number == 2 ? 0xfc2757d1f534ddc0UL
                         : 0xdb6295993c439041UL;
}

STAGE u64 two_over_pi_bits(int first)
{
    const int shift = first % 64;
    return two_over_pi_word(first / 64) << shift |
           two_over_pi_word(first / 64 + 1) >> 1 >> (63 - shift);
}

/* Payne and Hanek's method: the product of the significand with just those bits of 2 / pi that
 * decide the angle modulo 4, which comes out with 62 bits after the point. For |angle| >= 1. */
OUT_OF_LINE struct reduced_angle reduce_large_angle(f32 angle)
{
    const u64 significand = (F32_BITS(angle) & 0x7fffffU) | 0x800000U;
    const int exponent = (int)(F32_BITS(angle) >> 23 & 0xffU) - 150;
    const u64 product = significand * two_over_pi_bits(exponent + 62) +
                        (significand * (two_over_pi_bits(exponent + 126) >> 32) >> 32);
    const u64 turns = angle < 0 ? 0 - product : product;
    const u64 quarters = (turns + ((u64)1 << 61)) >> 62;
    const f32 rest = (f32)(i64)(turns - (quarters << 62)) * 0x1.921fb6p-62F;
    const struct reduced_angle reduced = {(int)quarters, isinf(angle) ? angle * 0 : rest};
    return reduced;
}

STAGE struct reduced_angle reduce_angle(f32 angle)
{
    if (fabs(angle) > 0x1p16F)
        return reduce_large_angle(angle);
    /* Adding this leaves the nearest integer in the low bits. Three f32 values sum to pi / 2. */
    const f32 rounder = 0x1.8p23F;
    const f32 shifted = fma(angle, 0x1.45f306p-1F, rounder);
    const f32 quarters = shifted - rounder;
    f32 rest = fma(quarters, -0x1.921fb4p0F, angle);
    rest = fma(quarters, -0x1.4442d0p-24F, rest);
    rest = fma(quarters, -0x1.846988p-48F, rest);
    const struct reduced_angle reduced = {(int)(F32_BITS(shifted) & 3U), rest};
    return reduced;
}

/* exp(1j * angle), by Taylor's series. */
STAGE c64 f32_cis(f32 angle)
{
#if FAST_MATH && IS_CUDA
    const c64 z = {__cosf(angle), __sinf(angle)};
#elif FAST_MATH
    const c64 z = {native_cos(angle), native_sin(angle)};
#else
    const struct reduced_angle reduced = reduce_angle(angle);
    const f32 x = reduced.rest;
    const f32 square = x * x;
    f32 sine = fma(square, 1.0F / 362880, -1.0F / 5040);
    sine = fma(square, fma(square, sine, 1.0F / 120), -1.0F / 6);
    sine = copysign(fma(x * square, sine, x), x);
    f32 cosine = fma(square, fma(square, -1.0F / 3628800, 1.0F / 40320), -1.0F / 720);
    cosine = fma(square, fma(square, fma(square, cosine, 1.0F / 24), -0.5F), 1.0F);
    const f32 re = reduced.quarters & 1 ? -sine : cosine;
    const f32 im = reduced.quarters & 1 ? cosine : sine;
    const c64 z = {reduced.quarters & 2 ? -re : re, reduced.quarters & 2 ? -im : im};
#endif
    return z;
}

#endif
