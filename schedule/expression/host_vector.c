/* f32 functions eight at a time, from glibc's libmvec. A tail is padded, so that an element's
 * result does not depend on its place. f64 keeps the scalar functions, which are closer: it is the
 * reference. */
#include "schedule/expression/host.h"

#if defined(__x86_64__) && __GLIBC__ == 2 && __GLIBC_MINOR__ >= 35

#define AVX2 __attribute__((target("avx2")))

enum { WIDTH = 8 };
typedef f32 vector __attribute__((vector_size(WIDTH * sizeof(f32))));

AVX2 static inline void apply_to_part(vector (*function)(vector, vector), f32 *result, const f32 *a,
                                      const f32 *b, int64_t count)
{
    vector first = {1, 1, 1, 1, 1, 1, 1, 1};
    vector second = first;
    memcpy(&first, a, count * sizeof *a);
    memcpy(&second, b, count * sizeof *b);
    const vector values = function(first, second);
    memcpy(result, &values, count * sizeof *result);
}

AVX2 static inline void apply(vector (*function)(vector, vector), int64_t count, f32 *result,
                              const f32 *a, const f32 *b)
{
    int64_t done = 0;
    for (; done + WIDTH <= count; done += WIDTH)
        apply_to_part(function, result + done, a + done, b + done, WIDTH);
    if (done < count)
        apply_to_part(function, result + done, a + done, b + done, count - done);
}

/* A function of one argument ignores the register that holds the second. */
#define VECTOR_LOOP(name, arity, parameters)                                                \
    AVX2 vector vector_##name(vector, vector) __asm__("_ZGVdN8" parameters "_" #name "f");  \
    AVX2 static void name##_loop(int64_t count, void *result, const void *const *arguments) \
    {                                                                                       \
        apply(vector_##name, count, result, arguments[0], arguments[(arity)-1]);            \
    }                                                                                       \
    _Static_assert(true, "a semicolon follows")

VECTOR_LOOP(exp, 1, "v");
VECTOR_LOOP(expm1, 1, "v");
VECTOR_LOOP(log, 1, "v");
VECTOR_LOOP(log2, 1, "v");
VECTOR_LOOP(log10, 1, "v");
VECTOR_LOOP(log1p, 1, "v");
VECTOR_LOOP(sin, 1, "v");
VECTOR_LOOP(cos, 1, "v");
VECTOR_LOOP(tan, 1, "v");
VECTOR_LOOP(tanh, 1, "v");
VECTOR_LOOP(erf, 1, "v");
VECTOR_LOOP(atan2, 2, "vv");
VECTOR_LOOP(pow, 2, "vv");

static host_loops vector_loops = {
    [OP_EXP] = exp_loop,     [OP_EXPM1] = expm1_loop, [OP_LOG] = log_loop, [OP_LOG2] = log2_loop,
    [OP_LOG10] = log10_loop, [OP_LOG1P] = log1p_loop, [OP_SIN] = sin_loop, [OP_COS] = cos_loop,
    [OP_TAN] = tan_loop,     [OP_TANH] = tanh_loop,   [OP_ERF] = erf_loop, [OP_ATAN2] = atan2_loop,
    [OP_POWER] = pow_loop,
};

host_loop *find_f32_loop(enum operation operation)
{
    return vector_loops[operation] && __builtin_cpu_supports("avx2") ? vector_loops[operation]
                                                                     : f32_loops[operation];
}

#else

host_loop *find_f32_loop(enum operation operation)
{
    return f32_loops[operation];
}

#endif
