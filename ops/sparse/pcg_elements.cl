/* The tasks of pcg_control.cl that take one element at a time. */

enum { ELEMENTS_AT_ONCE = IS_CUDA ? 4 : 1 };

/* What they need to know of the solve. */
struct frame {
    i64 first; /* Of the problem's elements in b, x0 and x. */
    i32 exponent, written;
};

/* What a task reads for one element. */
struct element {
    REAL first, second;
    i32 position;
};

STAGE struct element read_element(const struct system *system, i32 task, struct frame frame, u32 i)
{
    struct element element = {0, 0, 0};
    if (task == TASK_MEASURE || task == TASK_LOAD)
        element.first = system->b[frame.first + i];
    if (task == TASK_MEASURE)
        element.second = system->layout.diagonal[i];
    if (task == TASK_LOAD && system->has_x0)
        element.second = system->x0[frame.first + i];
    if (task == TASK_LOAD)
        element.position = system->layout.positions[i];
    if (task == TASK_CANDIDATE || task == TASK_FALL_BACK)
        element.first = vector(system, VECTOR_BASE)[i];
    if (task == TASK_CANDIDATE)
        element.second = vector(system, VECTOR_CORRECTION)[i];
    if (task == TASK_RESTART || (task == TASK_WRITE && frame.written == WRITES_CANDIDATE))
        element.first = vector(
            system, VECTOR_CANDIDATE)[task == TASK_WRITE ? (u32)system->layout.positions[i] : i];
    return element;
}

STAGE void load_element(f64 sums[SOLVE_SUMS], const struct system *system, struct frame frame,
                        u32 i, struct element element)
{
    const u32 at = (u32)element.position, start = system->has_x0 ? at : i;
    const REAL b = ldexp(element.first, frame.exponent);
    vector(system, VECTOR_RIGHT_SIDE)[at] = vector(system, VECTOR_RESIDUAL)[at] = b;
    vector(system, VECTOR_BASE)[start] = vector(system, VECTOR_CANDIDATE)[start] =
        ldexp(element.second, frame.exponent);
    vector(system, VECTOR_CORRECTION)[i] = 0;
#if IS_CUDA
    vector(system, VECTOR_SWEPT)[i] = PENDING;
#endif
    sums[0] += (f64)b * (f64)b;
}

STAGE void treat_element(f64 sums[SOLVE_SUMS], const struct system *system, i32 task,
                         struct frame frame, u32 i, struct element element)
{
    if (task == TASK_MEASURE) {
        sums[0] = fmax(sums[0], (f64)(isnan(element.first) ? F32_FROM_BITS(0x7f800000U)
                                                           : fabs(element.first)));
        sums[1] = fmax(sums[1], (f64)element.second);
    } else if (task == TASK_LOAD) {
        load_element(sums, system, frame, i, element);
    } else if (task == TASK_RESTART) {
        vector(system, VECTOR_BASE)[i] = element.first;
        vector(system, VECTOR_CORRECTION)[i] = 0;
    } else if (task == TASK_WRITE) {
        system->x[frame.first + i] =
            frame.written == WRITES_NANS ? QUIET_NAN(REAL) : ldexp(element.first, -frame.exponent);
    } else {
        /* Rounded as it will be when it is written, in case that overflows or underflows. */
        vector(system, VECTOR_CANDIDATE)[i] =
            ldexp(ldexp(element.first + element.second, -frame.exponent), frame.exponent);
    }
}

STAGE void treat_elements(f64 sums[SOLVE_SUMS], const struct system *system, i32 task,
                          struct frame frame, struct team team)
{
    const u32 n = (u32)system->layout.n, stride = (u32)team.groups * GROUP_THREADS;
    NO_UNROLL
    for (u32 i = (u32)(team.group * GROUP_THREADS + GROUP_THREAD); i < n;
         i += ELEMENTS_AT_ONCE * stride) {
        struct element elements[ELEMENTS_AT_ONCE];
        UNROLL
        for (u32 j = 0; j < ELEMENTS_AT_ONCE; j++)
            elements[j] =
                read_element(system, task, frame, i + j * stride < n ? i + j * stride : i);
        UNROLL
        for (u32 j = 0; j < ELEMENTS_AT_ONCE; j++)
            if (i + j * stride < n)
                treat_element(sums, system, task, frame, i + j * stride, elements[j]);
    }
}
