/* What -i NAME=TEXT binds: a number or a file, cast to the type that the graph declares. */
#include "host-sim/commands.h"
#include "host-sim/mtx.h"
#include "host-sim/npy.h"
#include "host-sim/values.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

struct number {
    const char *dtype; /* NULL if the text is no number. */
    bool too_large;
    union {
        bool truth;
        int64_t integer;
        uint64_t natural;
        double parts[2];
    };
};

static struct number parse_whole(const char *text)
{
    errno = 0;
    struct number number = {.dtype = "i64", .integer = strtoll(text, NULL, 10)};
    if (errno && *text != '-') {
        errno = 0;
        number = (struct number){.dtype = "u64", .natural = strtoull(text, NULL, 10)};
    }
    number.too_large = errno != 0;
    return number;
}

/* 0.5, 2j or 1-2j. */
static struct number parse_real_or_complex(const char *text)
{
    struct number number = {.parts = {0, 0}};
    char *end = NULL;
    errno = 0;
    const double first = strtod(text, &end);
    if (end == text)
        return number;
    if (!strcmp(end, "j")) {
        number = (struct number){.dtype = "c128", .parts = {0, first}};
    } else if (*end == '+' || *end == '-') {
        const double second = strtod(end, &end);
        number =
            (struct number){.dtype = strcmp(end, "j") ? NULL : "c128", .parts = {first, second}};
    } else if (!*end) {
        number = (struct number){.dtype = "f64", .parts = {first, 0}};
    }
    number.too_large = errno && (isinf(number.parts[0]) || isinf(number.parts[1]));
    return number;
}

static struct number parse_number(const char *text)
{
    if (!strcmp(text, "true") || !strcmp(text, "false"))
        return (struct number){.dtype = "bool", .truth = *text == 't'};
    const char *digits = text + (*text == '-' || *text == '+');
    if (*digits && !digits[strspn(digits, "0123456789")])
        return parse_whole(text);
    return parse_real_or_complex(text);
}

static enum status read_text(struct array *array, const char *text)
{
    const struct number number = parse_number(text);
    if (!number.dtype)
        return (is_mtx_path(text) ? mtx_read : npy_read)(text, array);
    if (number.too_large)
        return FAIL(BAD_INPUT, "-i %s: %s does not fit in 64 bits", array->name, text);
    array->dtype = dtype_named(number.dtype);
    array->weak = array->dtype->kind != KIND_BOOL && array->dtype->code != GPUOPS_CODE_UINT;
    TRY(array_allocate(array, ROW_MAJOR));
    memcpy(array->memory, number.parts, array->dtype->bytes);
    return SUCCESS;
}

/* Rounding a float is what a cast is for. An integer that rounds and a float that overflows get a
 * warning, and an integer that the declared integer type cannot hold is an error. */
static enum status check_losses(const struct array *before, const struct array *after,
                                const struct dtype *dtype, const char *text)
{
    const bool was_integer = before->dtype->kind == KIND_INTEGER;
    const int64_t count = array_count(before);
    for (int64_t i = 0; i < count; i++) {
        const struct value old = value_at(before, i), new = value_at(after, i);
        if (was_integer ? old.real == new.real : value_is_finite(old) == value_is_finite(new))
            continue;
        record_failure("%s: element %" PRId64 " is %s, which %s, the type of \"%s\", cannot hold",
                       text, i, value_label(old, before->dtype).text, dtype->name, before->name);
        if (dtype->kind <= KIND_INTEGER)
            return FAIL(BAD_INPUT, "%s; declare a wider type", failure_message());
        complain("warning: %s; it becomes %.20Lg", failure_message(),
                 isfinite(new.imaginary) ? new.real : new.imaginary);
        break;
    }
    return SUCCESS;
}

struct cast {
    struct array result, wide_before, wide_after;
};

static enum status cast_and_check(struct cast *cast, struct array *array, const struct dtype *dtype,
                                  const char *text)
{
    TRY(array_cast(&cast->result, array, dtype));
    TRY(array_widen(&cast->wide_before, array));
    TRY(array_widen(&cast->wide_after, &cast->result));
    return check_losses(&cast->wide_before, &cast->wide_after, dtype, text);
}

enum status load_input(struct array *array, const char *text, const struct dtype *dtype)
{
    TRY(read_text(array, text));
    return cast_input(array, text, dtype);
}

enum status cast_input(struct array *array, const char *text, const struct dtype *dtype)
{
    if (dtype)
        array->weak = false;
    if (!dtype || dtype == array->dtype)
        return SUCCESS;
    if (array->dtype->kind > KIND_INTEGER && array->dtype->kind > dtype->kind)
        return FAIL(BAD_INPUT,
                    "%s: is %s, but \"%s\" is declared %s, and a cast would drop %s; declare "
                    "another type, and convert with a map node",
                    text, array->dtype->name, array->name, dtype->name,
                    array->dtype->kind == KIND_COMPLEX ? "imaginary parts" : "fractions");
    struct cast cast = {0};
    const enum status status = cast_and_check(&cast, array, dtype, text);
    array_release(&cast.wide_before);
    array_release(&cast.wide_after);
    array_release(array);
    *array = cast.result;
    return status;
}
