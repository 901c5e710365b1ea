/* Cosine, sine and Hartley transforms, as maps and views around one Fourier transform. The sine
 * transforms of types 2 to 4 are the cosine ones with one side reversed and every other element of
 * the other side negated. */
#include "ops/transform/transform.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

struct request {
    struct line line;
    int64_t n;
    bool sine;
    double scale;
    double end_weight; /* With norm "ortho", the square root of 2; else 1. */
};

/* An expression: `usual`, but `special` at index 0 and at index `other` of `axis`. */
static const char *weight(struct request *request, int axis, int64_t other, double special,
                          double usual)
{
    struct line *line = &request->line;
    if (special == usual)
        return LINE_TEXT(line, "%.17g", usual);
    return LINE_TEXT(line, "(index(%d) == 0 || index(%d) == %" PRId64 " ? %.17g : %.17g)", axis,
                     axis, other, special, usual);
}

static void reverse_if_sine(struct request *request, const char *to, const char *from)
{
    add_take(&request->line, to, from, request->sine ? request->n - 1 : 0, request->n,
             request->sine ? -1 : 1);
}

/* The real part of the transform of the even extension. */
static void cosine_1(struct request *request)
{
    struct line *line = &request->line;
    const int64_t last = request->n - 1;
    add_map(line, "t",
            LINE_TEXT(line, "x * %s", weight(request, line->axis, last, request->end_weight, 1)));
    add_take(line, "back", "x", last - 1, last - 1, -1);
    add_concat(line, "t", "t", "back");
    add_transform(line, "t", "rfft", "t", 2 * last);
    add_map(line, "y",
            LINE_TEXT(line, "real(t) * %s",
                      weight(request, line->axis, last, request->scale / request->end_weight,
                             request->scale)));
}

/* The imaginary part of the transform of the odd extension. */
static void sine_1(struct request *request)
{
    struct line *line = &request->line;
    reverse_if_sine(request, "back", "x");
    add_map(line, "back", "-back");
    add_pad(line, "t", "x", 1, 1);
    add_concat(line, "t", "t", "back");
    add_transform(line, "t", "rfft", "t", 2 * request->n + 2);
    add_map(line, "t", LINE_TEXT(line, "imag(t) * %.17g", -request->scale));
    add_take(line, "y", "t", 1, request->n, 1);
}

/* From "low" and "high", each of n / 2 + 1: element k of the one, and element n - k of the other.
 */
static void unfold(struct request *request, const char *to)
{
    const int64_t upper = (request->n - 1) / 2;
    add_take(&request->line, "high", "high", upper, upper, -1);
    add_concat(&request->line, to, "low", "high");
}

/* Makhoul: the even elements, then the odd ones backwards, and a turn of each bin. */
static void type_2(struct request *request)
{
    struct line *line = &request->line;
    const int64_t n = request->n;
    add_take(line, "even", "x", 0, (n + 1) / 2, 2);
    add_take(line, "odd", "x", n / 2 * 2 - 1, n / 2, -2);
    add_map(line, "odd", request->sine ? "-odd" : "odd");
    add_concat(line, "t", "even", "odd");
    add_transform(line, "t", "rfft", "t", n);
    add_table(line, "turn", n / 2 + 1,
              LINE_TEXT(line, "%s * exp(-0.5j * pi * index(0) / %" PRId64 ")",
                        weight(request, 0, 0, 2 * request->scale / request->end_weight,
                               2 * request->scale),
                        n));
    add_map(line, "t", "t * turn");
    add_map(line, "low", "real(t)");
    add_map(line, "high", "-imag(t)");
    unfold(request, "t");
    reverse_if_sine(request, "y", "t");
}

/* Type 2 backwards. The Nyquist bin would pair an element with itself; as only its real part
 * counts, twice the element alone gives the same. */
static void type_3(struct request *request)
{
    struct line *line = &request->line;
    const int64_t n = request->n, half = (n + 1) / 2;
    reverse_if_sine(request, "t", "x");
    add_take(line, "low", "t", 0, n / 2 + 1, 1);
    add_take(line, "high", "t", n - 1, (n - 1) / 2, -1);
    add_pad(line, "high", "high", 1, 1 - n % 2);
    add_table(line, "turn", n / 2 + 1,
              LINE_TEXT(line,
                        "%s * (2 * index(0) == %" PRId64
                        " ? 2 : 1) * exp(0.5j * pi * index(0) / %" PRId64 ")",
                        weight(request, 0, 0, request->scale * request->end_weight, request->scale),
                        n, n));
    add_map(line, "t", "complex(low, -high) * turn");
    add_transform(line, "t", "irfft", "t", n);
    add_take(line, "even", "t", 0, half, 1);
    add_take(line, "odd", "t", n - 1, half, -1);
    add_map(line, "odd", request->sine ? "-odd" : "odd");
    add_interleave(line, "y", "even", "odd", n);
}

/* An even length pairs each element with one from the other end, as half as many complex points. */
static void type_4_even(struct request *request)
{
    struct line *line = &request->line;
    const int64_t n = request->n;
    add_take(line, "even", "t", 0, n / 2, 2);
    add_take(line, "odd", "t", n - 1, n / 2, -2);
    add_table(line, "turn", n / 2,
              LINE_TEXT(line, "%.17g * exp(-1j * pi * (index(0) + 0.125) / %" PRId64 ")",
                        sqrt(2 * request->scale), n));
    add_map(line, "t", "complex(even, odd) * turn");
    add_transform(line, "t", "fft", "t", n / 2);
    add_map(line, "t", "t * turn");
    add_map(line, "even", "real(t)");
    add_map(line, "odd", request->sine ? "imag(t)" : "-imag(t)");
    add_take(line, "odd", "odd", n / 2 - 1, n / 2, -1);
    add_interleave(line, "y", "even", "odd", n);
}

/* An odd length is the first half of a complex transform twice as long. */
static void type_4_odd(struct request *request)
{
    struct line *line = &request->line;
    const int64_t n = request->n;
    add_table(line, "turn", n,
              LINE_TEXT(line, "%.17g * exp(-0.5j * pi * (index(0) + 0.25) / %" PRId64 ")",
                        sqrt(2 * request->scale), n));
    add_map(line, "t", "t * turn");
    add_transform(line, "t", "fft", "t", 2 * n);
    add_take(line, "t", "t", 0, n, 1);
    add_map(line, "y",
            request->sine ? LINE_TEXT(line, "real(t * turn) * (1 - index(%d) %% 2 * 2)", line->axis)
                          : "real(t * turn)");
}

static void hartley(struct request *request)
{
    struct line *line = &request->line;
    add_transform(line, "t", "rfft", "x", request->n);
    add_map(line, "low", LINE_TEXT(line, "(real(t) - imag(t)) * %.17g", request->scale));
    add_map(line, "high", LINE_TEXT(line, "(real(t) + imag(t)) * %.17g", request->scale));
    unfold(request, "y");
}

static gpuops_status transform_parts(struct line *line)
{
    static const char *const parts[] = {"real", "imag"};
    for (int i = 0; i < 2; i++) {
        add_map(line, "part", LINE_TEXT(line, "%s(x)", parts[i]));
        ADD_NODE(line, "{'op':'%s','inherit':true,'in':'part','out':'part_%d'}", line->node->op, i);
    }
    add_map(line, "y", "complex(part_0, part_1)");
    return line->status;
}

gpuops_status expand_trigonometric(gpuops_node *node, const struct transform *transform)
{
    const gpuops_services *services = node->services;
    struct request request = {start_line(node, transform), transform->length,
                              transform->kind == TRANSFORM_SINE, transform->scale,
                              strcmp(services->text(node, "norm"), "ortho") ? 1 : M_SQRT2};
    if (services->dtype_info(node->inputs->dtype)->kind == GPUOPS_KIND_COMPLEX)
        return transform_parts(&request.line);
    if (transform->kind == TRANSFORM_HARTLEY) {
        hartley(&request);
        return request.line.status;
    }
    const int64_t type = services->integer(node, "type");
    if (type < 1 || type > 4)
        return services->fail(node, "\"type\" is %" PRId64 "; it must be 1, 2, 3 or 4", type);
    if (type == 1 && !request.sine && request.n < 2)
        return services->fail(node, "a cosine transform of type 1 needs a length of at least 2");
    if (type == 1) {
        (request.sine ? sine_1 : cosine_1)(&request);
    } else if (type == 4) {
        reverse_if_sine(&request, "t", "x");
        (request.n % 2 ? type_4_odd : type_4_even)(&request);
    } else {
        ((type == 2) != transform->inverse ? type_2 : type_3)(&request);
    }
    return request.line.status;
}
