/* A result against its reference, for `run --check` and `test`. */
#include "host-sim/values.h"

#include <inttypes.h>
#include <math.h>

struct distance {
    double error;
    int64_t worst; /* The element that is furthest off. */
};

static long double squared(long double real, long double imaginary)
{
    return real * real + imaginary * imaginary;
}

static bool same_part(long double a, long double b)
{
    return a == b || (isnan(a) && isnan(b));
}

/* Which part of a complex number overflows first depends on the order of the arithmetic. */
static bool same_special(struct value a, struct value b, enum kind kind)
{
    if (kind == KIND_COMPLEX)
        return !value_is_finite(a) && !value_is_finite(b);
    return same_part(a.real, b.real);
}

static struct distance measure(const struct array *result, const struct array *reference)
{
    const int64_t count = array_count(result);
    long double difference = 0, norm = 0, largest = 0;
    struct distance distance = {0};
    for (int64_t i = 0; i < count; i++) {
        const struct value a = value_at(result, i), b = value_at(reference, i);
        if (!value_is_finite(a) || !value_is_finite(b)) {
            if (!same_special(a, b, result->dtype->kind))
                return (struct distance){INFINITY, i};
            continue;
        }
        const long double off = squared(a.real - b.real, a.imaginary - b.imaginary);
        if (off > largest) {
            largest = off;
            distance.worst = i;
        }
        difference += off;
        norm += squared(b.real, b.imaginary);
    }
    if (difference > 0)
        distance.error = norm > 0 ? (double)sqrtl(difference / norm) : INFINITY;
    return distance;
}

static enum status compare_widened(struct array *result, struct array *reference,
                                   struct array wide[2], double tolerance, double *error)
{
    TRY(array_widen(&wide[0], result));
    TRY(array_widen(&wide[1], reference));
    const struct distance distance = measure(&wide[0], &wide[1]);
    *error = distance.error;
    if (distance.error <= tolerance)
        return SUCCESS;
    return FAIL(WRONG_NUMBERS,
                "\"%s\" differs from the reference by %.3g, where %.3g is allowed; element %" PRId64
                " is %s and should be %s",
                result->name, distance.error, tolerance, distance.worst,
                value_label(value_at(&wide[0], distance.worst), wide[0].dtype).text,
                value_label(value_at(&wide[1], distance.worst), wide[1].dtype).text);
}

enum status compare_arrays(struct array *result, struct array *reference, double tolerance,
                           double *error)
{
    if (result->rank != reference->rank ||
        memcmp(result->shape, reference->shape, sizeof result->shape) != 0)
        return FAIL(WRONG_NUMBERS, "\"%s\" is %s, but the reference is %s", result->name,
                    array_label(result).text, array_label(reference).text);
    struct array wide[2] = {{0}};
    const enum status status =
        compare_widened(result, reference, wide, result->dtype->epsilon > 0 ? tolerance : 0, error);
    array_release(&wide[0]);
    array_release(&wide[1]);
    return status;
}
