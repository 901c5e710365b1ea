/* What the math_*.cl files share. Each is included once for each type, with MATH_TYPE defined, and
 * MATH_BITS: the width of the type, or of a complex type's parts. */
#ifndef GPUOPS_MATH
#define GPUOPS_MATH

#include "prelude.cl"

#define MATH_PASTE(a, b) a##b
#define MATH_PASTE_EXPANDED(a, b) MATH_PASTE(a, b)
#define MATH_UNSIGNED MATH_PASTE_EXPANDED(u, MATH_BITS)
#define MATH_REAL MATH_PASTE_EXPANDED(f, MATH_BITS)
#define MATH_COMPLEX MATH_PASTE_EXPANDED(MATH_COMPLEX_OF_, MATH_BITS)
#define MATH_COMPLEX_OF_32 c64
#define MATH_COMPLEX_OF_64 c128
/* MATH(add) is c64_add, and PART(add) is f32_add, when MATH_TYPE is c64. */
#define MATH(name) MATH_PASTE_EXPANDED(MATH_TYPE, _##name)
#define PART(name) MATH_PASTE_EXPANDED(MATH_REAL, _##name)
/* A floating literal of type MATH_REAL. */
#define LITERAL(digits) MATH_PASTE_EXPANDED(MATH_LITERAL_, MATH_BITS)(digits)
#define MATH_LITERAL_32(digits) digits##F
#define MATH_LITERAL_64(digits) digits

/* PoCL renames its built-ins with plain macros, which would spoil JOIN(f32, abs). */
#ifdef POCL_DEVICE_ADDRESS_BITS
#undef abs
#undef isnan
#undef min
#undef max
#define abs(x) _cl_abs(x)
#define isnan(x) _cl_isnan(x)
#define min(a, b) _cl_min(a, b)
#define max(a, b) _cl_max(a, b)
#endif

#endif
