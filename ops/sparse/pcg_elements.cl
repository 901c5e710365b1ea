/* The tasks of pcg_control.cl that take one element at a time. */

/* What they need to know of the solve. */
struct frame {
    i64 first; /* Of the problem's elements in b, x0 and x. */
    i32 exponent, written;
};

STAGE void load_element(f64 sums[SOLVE_SUMS], const struct system *system, struct frame frame,
                        u32 i)
{
    const u32 at = (u32)system->layout.positions[i], start = system->has_x0 ? at : i;
    const REAL b = ldexp(system->b[frame.first + i], frame.exponent);
    const REAL x = system->has_x0 ? ldexp(system->x0[frame.first + i], frame.exponent) : 0;
    vector(system, VECTOR_RIGHT_SIDE)[at] = vector(system, VECTOR_RESIDUAL)[at] = b;
    vector(system, VECTOR_BASE)[start] = vector(system, VECTOR_CANDIDATE)[start] = x;
    vector(system, VECTOR_CORRECTION)[i] = 0;
#if IS_CUDA
    vector(system, VECTOR_SWEPT)[i] = PENDING;
#endif
    sums[0] += (f64)b * (f64)b;
}

STAGE void treat_element(f64 sums[SOLVE_SUMS], const struct system *system, i32 task,
                         struct frame frame, u32 i)
{
    GLOBAL REAL *candidate = vector(system, VECTOR_CANDIDATE), *base = vector(system, VECTOR_BASE);
    if (task == TASK_MEASURE) {
        const f64 b = fabs((f64)system->b[frame.first + i]);
        sums[0] = fmax(sums[0], isnan(b) ? (f64)F32_FROM_BITS(0x7f800000U) : b);
        sums[1] = fmax(sums[1], (f64)system->layout.diagonal[i]);
    } else if (task == TASK_LOAD) {
        load_element(sums, system, frame, i);
    } else if (task == TASK_CANDIDATE) {
        /* Rounded as it will be when it is written, in case that overflows or underflows. */
        const REAL x = base[i] + vector(system, VECTOR_CORRECTION)[i];
        candidate[i] = ldexp(ldexp(x, -frame.exponent), frame.exponent);
    } else if (task == TASK_RESTART) {
        base[i] = candidate[i];
        vector(system, VECTOR_CORRECTION)[i] = 0;
    } else if (task == TASK_FALL_BACK) {
        candidate[i] = base[i];
    } else if (frame.written == WRITES_CANDIDATE) {
        system->x[frame.first + i] = ldexp(candidate[system->layout.positions[i]], -frame.exponent);
    } else {
        system->x[frame.first + i] = frame.written == WRITES_ZEROS ? 0 : QUIET_NAN(REAL);
    }
}

STAGE void treat_elements(f64 sums[SOLVE_SUMS], const struct system *system, i32 task,
                          struct frame frame, struct team team)
{
    const u32 n = (u32)system->layout.n, stride = (u32)team.groups * GROUP_THREADS;
    /* NVRTC 13.0 never finishes compiling four at a time in f64. */
    NO_UNROLL
    for (u32 i = (u32)(team.group * GROUP_THREADS + GROUP_THREAD); i < n; i += stride)
        treat_element(sums, system, task, frame, i);
}
