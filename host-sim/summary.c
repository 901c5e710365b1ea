/* What `run` prints of an output that goes to no file. */
#include "host-sim/values.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { MOST_VALUES_SHOWN = 12, VALUES_AT_EACH_END = 3 };

static void print_statistics(const struct array *wide, const struct dtype *dtype)
{
    const int64_t count = array_count(wide);
    const bool is_complex = dtype->kind == KIND_COMPLEX;
    long double least = INFINITY, greatest = -INFINITY, sum = 0;
    int64_t finite = 0;
    for (int64_t i = 0; i < count; i++) {
        const struct value value = value_at(wide, i);
        if (!value_is_finite(value))
            continue;
        const long double number =
            is_complex ? hypot((double)value.real, (double)value.imaginary) : value.real;
        least = number < least ? number : least;
        greatest = number > greatest ? number : greatest;
        sum += number;
        finite++;
    }
    const struct dtype *shown = is_complex ? dtype_named("f64") : dtype;
    if (finite > 0)
        printf("  %smin %s  max %s  mean %.7Lg", is_complex ? "magnitude " : "",
               value_label((struct value){least, 0}, shown).text,
               value_label((struct value){greatest, 0}, shown).text, sum / (long double)finite);
    if (finite < count)
        printf("  %" PRId64 " not finite", count - finite);
}

static void print_values(const struct array *wide, const struct dtype *dtype)
{
    const int64_t count = array_count(wide);
    printf("  [");
    for (int64_t i = 0; i < count; i++) {
        if (count > MOST_VALUES_SHOWN && i == VALUES_AT_EACH_END) {
            printf(", ...");
            i = count - VALUES_AT_EACH_END;
        }
        printf("%s%s", i ? ", " : "", value_label(value_at(wide, i), dtype).text);
    }
    printf("]\n");
}

enum status print_summary(struct array *array)
{
    struct array wide = {0};
    const enum status status = array_widen(&wide, array);
    if (status == SUCCESS) {
        printf("%s: %s", array->name, array_label(array).text);
        print_statistics(&wide, array->dtype);
        printf("\n");
        print_values(&wide, array->dtype);
    }
    array_release(&wide);
    return status;
}
