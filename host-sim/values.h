/* The numbers in host arrays of any type. The library does every conversion. */
#ifndef SIM_VALUES_H
#define SIM_VALUES_H

#include "host-sim/array.h"

/* Makes `to` a new row-major array. It is zeroed beforehand, and released even after a failure. */
enum status array_cast(struct array *to, struct array *from, const struct dtype *dtype);
/* Casts to i64, u64, f64 or c128: whichever holds every value. */
enum status array_widen(struct array *to, struct array *from);

/* Exact for every type. */
struct value {
    long double real, imaginary;
};
/* Element number `index` of a widened array. */
struct value value_at(const struct array *wide, int64_t index);
bool value_is_finite(struct value value);
struct label value_label(struct value value, const struct dtype *dtype);

struct range {
    double low, high;
};
/* [-1, 1], or for integers [-100, 100] or [0, 100]. */
struct range usual_range(const struct dtype *dtype);
/* Gives row-major memory and uniform values to an array that has a type and a shape. */
enum status array_randomize(struct array *array, struct range range, uint64_t seed);

/* Two lines on standard output: type, shape and statistics, then the first and last values. */
enum status print_summary(struct array *array);

/* Sets `error` to ||result - reference|| / ||reference|| and fails if that exceeds `tolerance`.
 * Integers, infinities and NaNs must agree exactly. */
enum status compare_arrays(struct array *result, struct array *reference, double tolerance,
                           double *error);

#endif
