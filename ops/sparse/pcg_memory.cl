/* How a solve reaches memory. On CUDA, sweeps have no barriers between colours. The vector that one
 * solves for starts as a mark that arithmetic never gives, a row's value replaces the mark, and
 * whoever needs the value looks until it has. On OpenCL the value is there from an earlier launch. */

/* A vector that columns index. */
struct source {
    GLOBAL const REAL *far;
    SHARED const REAL *near;
    i32 in_progress, cached;
};

#if IS_CUDA

/* Keeps the compiler from folding the pointer's own sums into each address that is made from it. */
template <typename T> STAGE T *worked_out(T *pointer)
{
    asm("" : "+l"(pointer));
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}

STAGE REAL *on_chip(REAL *pointer)
{
    __builtin_assume(__isShared(pointer));
    return pointer;
}

/* Keeps it from working out before a loop, and holding, all that the loop makes of the value. */
STAGE i32 afresh(i32 value)
{
    asm volatile("" : "+r"(value));
    return value;
}

/* The matrix is read once a sweep, and must not push the vectors out of the caches. */
template <typename T> STAGE T stream_in(const T *pack)
{
    int4 words[sizeof(T) / 16];
    UNROLL
    for (int i = 0; i < (int)sizeof(T) / 16; i++) {
#if STREAM == 0
        words[i] = __ldcs((const int4 *)pack + i);
#else
        asm volatile("ld.global.nc.L1::no_allocate.L2::cache_hint.v4.s32 {%0,%1,%2,%3}, [%4], %5;" : "=r"(words[i].x), "=r"(words[i].y), "=r"(words[i].z), "=r"(words[i].w) : "l"((const int4 *)pack + i), "l"(0x12F0000000000000ULL));
#endif
    }
    T result;
    memcpy(&result, words, sizeof(T));
    return result;
}

#define PENDING (sizeof(REAL) == 4 ? (REAL)F32_FROM_BITS(~0U) : (REAL)F64_FROM_BITS(~0ULL))

STAGE bool is_pending(REAL value)
{
    return sizeof(REAL) == 4 ? F32_BITS((f32)value) == ~0U : F64_BITS((f64)value) == ~0ULL;
}

#define LOAD(how, pointer)                                                                     \
    if (sizeof(REAL) == 4)                                                                     \
        asm volatile("ld." how ".f32 %0, [%1];" : "=f"(narrow) : "l"(pointer));                \
    else                                                                                       \
        asm volatile("ld." how ".f64 %0, [%1];" : "=d"(wide) : "l"(pointer))

/* A `cached` look may see the mark for ever, but never an older sweep's value. */
STAGE REAL look_at(struct source x, i32 column, bool cached)
{
    f32 narrow = 0;
    f64 wide = 0;
#if GATHER == 0
    const REAL *at = column < 0 ? x.near + (u32)~column : x.far + (u32)column;
    if (cached) {
        LOAD("ca", at);
    } else {
        LOAD("relaxed.gpu", at);
    }
#else
    const u32 slot = (u32)__cvta_generic_to_shared(x.near) + 4 * ~column;
    if (cached)
    asm volatile("{.reg .pred p; setp.lt.s32 p, %1, 0; @p ld.volatile.shared.f32 %0, [%2]; @!p ld.global.ca.f32 %0, [%3];}" : "+f"(narrow) : "r"(column), "r"(slot), "l"(x.far + column));
    else
    asm volatile("{.reg .pred p; setp.lt.s32 p, %1, 0; @p ld.volatile.shared.f32 %0, [%2]; @!p ld.relaxed.gpu.global.f32 %0, [%3];}" : "+f"(narrow) : "r"(column), "r"(slot), "l"(x.far + column));
#endif
    return sizeof(REAL) == 4 ? (REAL)narrow : (REAL)wide;
}

/* If it is still pending. */
STAGE void look_again(f32 *value, struct source x, i32 column)
{
    const REAL *at = column < 0 ? x.near + (u32)~column : x.far + (u32)column;
    asm volatile("{.reg .pred p; setp.ne.u32 p, %2, 0; @p ld.relaxed.gpu.f32 %0, [%1];}" : "+f"(*value) : "l"(at), "r"((u32)is_pending(*value)));
}

STAGE void look_again(f64 *value, struct source x, i32 column)
{
    const REAL *at = column < 0 ? x.near + (u32)~column : x.far + (u32)column;
    asm volatile("{.reg .pred p; setp.ne.u32 p, %2, 0; @p ld.relaxed.gpu.f64 %0, [%1];}" : "+d"(*value) : "l"(at), "r"((u32)is_pending(*value)));
}

STAGE void publish(REAL *at, REAL value)
{
    value = is_pending(value) ? QUIET_NAN(REAL) : value;
    if (sizeof(REAL) == 4)
        asm volatile("st.relaxed.gpu.f32 [%0], %1;" ::"l"(at), "f"((f32)value));
    else
        asm volatile("st.relaxed.gpu.f64 [%0], %1;" ::"l"(at), "d"((f64)value));
}

#else

#define worked_out(pointer) (pointer)
#define on_chip(pointer) (pointer)
#define afresh(value) (value)
#define stream_in(pack) (*(pack))
#define is_pending(value) false
#define look_at(x, column, cached) ((x).far[column])
#define look_again(value, x, column) ((void)0)
#define publish(at, value) (*(at) = (value))

#endif
