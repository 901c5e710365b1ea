/* The loops that compute operations on the host. Each rounds to its type, and none contracts. */
#ifndef GPUOPS_EXPRESSION_HOST_H
#define GPUOPS_EXPRESSION_HOST_H

#include "schedule/expression/operation.h"
#include "schedule/expression/scalar.h"

#include <string.h>

/* The arrays are packed and aligned. The result may be an argument of the same type. */
typedef void host_loop(int64_t count, void *result, const void *const *arguments);
typedef host_loop *const host_loops[OPERATION_COUNT];

/* There is one for every term that rewriting leaves. */
host_loop *find_host_loop(enum operation operation, gpuops_dtype result, gpuops_dtype first);

/* ---- For the files that define loops. ---- */

extern host_loops i32_loops, i64_loops, u32_loops, u64_loops;
extern host_loops f32_loops, f64_loops, c64_loops, c128_loops;
/* The fastest that this processor can run. */
host_loop *find_f32_loop(enum operation operation);

/* Picks AVX2 at load time, which is too early for a sanitizer's own code. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)
#define VECTORIZED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORIZED
#endif

#define PASTE(a, b) a##b
#define PASTE_EXPANDED(a, b) PASTE(a, b)
/* In a file that is included for each TYPE: NAME(add) is f32_add. */
#define NAME(name) PASTE_EXPANDED(TYPE, _##name)

/* NOLINTBEGIN(bugprone-macro-parentheses): these take names and types. */
#define EACH(i, count) _Pragma("omp simd") for (int64_t i = 0; i < (count); i++)

/* Each defines a host_loop from a formula in `a`, `b` and `c`. */
#define LOOP(name, Result, A, B, arity, formula)                                 \
    static void name(int64_t count, void *result, const void *const *arguments)  \
    {                                                                            \
        const A *first = arguments[0];                                           \
        const B *second = arguments[(arity) > 1], *third = arguments[(arity)-1]; \
        EACH (i, count) {                                                        \
            __attribute__((unused)) const A a = first[i];                        \
            __attribute__((unused)) const B b = second[i], c = third[i];         \
            ((Result *)result)[i] = (formula);                                   \
        }                                                                        \
    }                                                                            \
    _Static_assert(true, "a semicolon follows")
#define UNARY(name, Result, formula) LOOP(NAME(name), Result, TYPE, TYPE, 1, formula)
#define BINARY(name, Result, formula) LOOP(NAME(name), Result, TYPE, TYPE, 2, formula)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
