/* Includes the device functions for a type of each kind and width, so that they can be linted. */
#define MATH_TYPE i32
#define MATH_BITS 32
#define MATH_SIGNED 1
#include "math_integer.cl"
#include "math_integer_functions.cl"
#undef MATH_TYPE

#define MATH_TYPE f32
#include "math_real.cl"
#include "math_sine.cl"

#include "math_real_functions.cl"
#undef MATH_TYPE

#define MATH_TYPE c64
#include "math_complex.cl"
#include "math_complex_functions.cl"
#undef MATH_TYPE
#undef MATH_BITS
#undef MATH_SIGNED

#define MATH_TYPE u64
#define MATH_BITS 64
#define MATH_SIGNED 0
#include "math_integer.cl"
#include "math_integer_functions.cl"
#undef MATH_TYPE

#define MATH_TYPE f64
#include "math_real.cl"
#include "math_real_functions.cl"
#undef MATH_TYPE

#define MATH_TYPE c128
#include "math_complex.cl"
#include "math_complex_functions.cl"

#include "casts.cl"
