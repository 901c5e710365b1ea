/* The loops of each type that arithmetic is done in. */
#include "schedule/expression/host.h"

#include <complex.h>
#include <float.h>
#include <math.h>

/* glibc withholds CMPLX from clang. */
static inline double complex complex_of(double re, double im)
{
    return __builtin_complex(re, im);
}

/* hypot, in a form that vectorizes. Values that came from 4 bytes need no scaling. */
static inline double hypotenuse(double a, double b, size_t bytes)
{
    const double size = bytes == sizeof(f32) ? 1 : fabs(a) + fabs(b);
    const double scale = size > 0x1p500 ? 0x1p-600 : size < 0x1p-500 ? 0x1p600 : 1;
    const double inverse = size > 0x1p500 ? 0x1p600 : size < 0x1p-500 ? 0x1p-600 : 1;
    const double root = sqrt((a * scale) * (a * scale) + (b * scale) * (b * scale)) * inverse;
    return ((fabs(a) > DBL_MAX) | (fabs(b) > DBL_MAX)) ? HUGE_VAL : root;
}

/* Smith's method, which squares nothing. */
static inline double complex complex_quotient(double a, double b, double c, double d)
{
    const bool turned = fabs(c) < fabs(d);
    const double large = turned ? d : c;
    const double small = turned ? c : d;
    const double ratio = small == 0 ? 0 : small / large;
    const double denominator = large == 0 && small == 0 ? 0 : large + small * ratio;
    const double re = turned ? a * ratio + b : a + b * ratio;
    const double im = turned ? b * ratio - a : b - a * ratio;
    return complex_of(re / denominator, im / denominator);
}

static double complex complex_power(double complex base, double complex exponent)
{
    if (exponent == 0)
        return 1;
    if (base == 0)
        return creal(exponent) > 0 ? 0 : complex_of(NAN, NAN);
    return cpow(base, exponent);
}

static double complex complex_expm1(double re, double im)
{
    const double half_sine = sin(im / 2);
    return complex_of(expm1(re) * cos(im) - 2 * half_sine * half_sine,
                      im == 0 ? im : exp(re) * sin(im));
}

static double complex complex_log1p(double re, double im)
{
    if (hypot(re, im) < 0.5)
        return complex_of(log1p(re * (2 + re) + im * im) / 2, atan2(im, 1 + re));
    return clog(complex_of(1 + re, im));
}

static double complex complex_sign(double complex z)
{
    return z == 0 ? 0 : z / cabs(z);
}

#define TYPE i32
#define UNSIGNED u32
#define SIGNED 1
#include "schedule/expression/host_integer.h"

#define TYPE i64
#define UNSIGNED u64
#define SIGNED 1
#include "schedule/expression/host_integer.h"

#define TYPE u32
#define UNSIGNED u32
#define SIGNED 0
#include "schedule/expression/host_integer.h"

#define TYPE u64
#define UNSIGNED u64
#define SIGNED 0
#include "schedule/expression/host_integer.h"

#define TYPE f32
#define COMPLEX_TYPE c64
#define LIBM(name) name##f
#include "schedule/expression/host_real.h"

#define TYPE f64
#define COMPLEX_TYPE c128
#define LIBM(name) name
#include "schedule/expression/host_real.h"

#define TYPE c64
#define REAL_TYPE f32
#include "schedule/expression/host_complex.h"

#define TYPE c128
#define REAL_TYPE f64
#include "schedule/expression/host_complex.h"
