/* How a solve reaches memory. On CUDA, sweeps have no barriers between colours. The vector that one
 * solves for starts as a mark that arithmetic never gives, a row's value replaces the mark, and
 * whoever needs the value looks until it has. On OpenCL the value is there from an earlier launch,
 * and nothing is near. */

/* A vector that columns index. Its flag is a word, since NVIDIA's OpenCL hangs on padding. */
struct source {
    GLOBAL const REAL *far;
    u32 near; /* An address in shared memory. */
    u32 in_progress;
};

#if IS_CUDA

/* Keeps the compiler from folding the pointer's own sums into each address that is made from it. */
template <typename T> STAGE T *worked_out(T *pointer)
{
    asm("" : "+l"(pointer));
    __builtin_assume(__isGlobal(pointer));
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
    for (int i = 0; i < (int)sizeof(T) / 16; i++)
        words[i] = __ldcs((const int4 *)pack + i);
    T result;
    memcpy(&result, words, sizeof(T));
    return result;
}

#if REAL_BYTES == 4
#define PTX_REAL ".f32 "
#define IN_REGISTER "f"
#define PENDING F32_FROM_BITS(~0U)
#define is_pending(value) (F32_BITS(value) == ~0U)
#else
#define PTX_REAL ".f64 "
#define IN_REGISTER "d"
#define PENDING F64_FROM_BITS(~0ULL)
#define is_pending(value) (F64_BITS(value) == ~0ULL)
#endif

/* The slot may still have a column's NEAR_COLUMN, which overflows away. */
STAGE u32 near_address(u32 vector, i32 slot)
{
    return vector + (u32)slot * REAL_BYTES;
}

STAGE REAL load_near(u32 address)
{
    REAL value;
    asm volatile("ld.shared" PTX_REAL "%0, [%1];" : "=" IN_REGISTER(value) : "r"(address));
    return value;
}

STAGE void store_near(u32 address, REAL value)
{
    asm volatile("st.volatile.shared" PTX_REAL "[%0], %1;" ::"r"(address), IN_REGISTER(value));
}

STAGE void publish(REAL *at, REAL value)
{
    asm volatile("st.relaxed.gpu.global" PTX_REAL "[%0], %1;" ::"l"(at), IN_REGISTER(value));
}

#define LOOK(how, value, x, column, wanted)                                                        \
    asm volatile("{.reg .pred wanted, near, far;"                                                  \
                 "setp.ne.u32 wanted, %4, 0;"                                                      \
                 "setp.lt.and.s32 near|far, %1, 0, wanted;"                                        \
                 "@near ld.volatile.shared" PTX_REAL "%0, [%2];"                                   \
                 "@far ld." how ".global" PTX_REAL "%0, [%3];}"                                    \
                 : "+" IN_REGISTER(value)                                                          \
                 : "r"(column), "r"(near_address((x).near, column)), "l"((x).far + (u32)(column)), \
                   "r"((u32)(wanted)))

/* L1 is emptied between sweeps, so this may see the mark for too long but never an old value. */
STAGE REAL look_at(struct source x, i32 column)
{
    REAL value = 0;
    LOOK("weak", value, x, column, true);
    return value;
}

STAGE REAL look_again(struct source x, i32 column, REAL value)
{
    column = afresh(column);
    LOOK("relaxed.gpu", value, x, column, is_pending(value));
    return value;
}

#else

#define worked_out(pointer) (pointer)
#define stream_in(pack) (*(pack))
#define look_at(x, column) ((x).far[(u32)(column)])
#define publish(at, value) (*(at) = (value))

#endif
