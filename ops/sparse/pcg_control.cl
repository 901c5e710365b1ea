/* Decides what a solve does next. A solve is a series of tasks over all the rows; each ends with up
 * to three sums, from which one thread works out the following task.
 *
 * With A = L + D + U in the order of colours, the iteration is Eisenstat's form. It carries
 * r = (D + L)^-1 (b - A x), and reads each entry once:
 *
 *     backward   p = D r + beta p;   t = (D + U)^-1 p;   alpha = rho / (2 p.t - t.D t)
 *     forward    w = (D + L)^-1 (p - D t);   r -= alpha (t + w);   x += alpha t;   rho = r.D r
 *
 * ||D r|| only estimates the true residual, which is computed when the estimate reaches `aim`. */

enum task {
    TASK_BACKWARD,  /* p.t, t.D t */
    TASK_FORWARD,   /* r.D r, ||D r||^2 */
    TASK_REFRESH,   /* The same two of v = (D + L)^-1 residual, and (v - r).D (v - r) */
    TASK_RESIDUAL,  /* ||b - A candidate||^2 */
    TASK_MAGNITUDE, /* || |b| + |A| |candidate| ||^2 */
    TASK_MEASURE,   /* The greatest |b| and the greatest of D, in place of sums */
    TASK_LOAD,      /* ||b||^2 */
    TASK_CANDIDATE, /* candidate = base + correction */
    TASK_RESTART,   /* base = candidate */
    TASK_FALL_BACK, /* candidate = base */
    TASK_WRITE,
    TASK_NONE
};

STAGE bool is_sweep(i32 task)
{
    return task <= TASK_REFRESH;
}

enum written { WRITES_CANDIDATE, WRITES_ZEROS, WRITES_NANS };

struct solve {
    i32 task, step;
    i32 outcome; /* What it will be if the candidate is not good enough; CONVERGED while going on.
                  */
    i32 written;
    i32 exponent; /* b and x are scaled by 2 to this, which brings rho near 1. */
    i32 turn;     /* Which of the two swept vectors the next sweep solves for. */
    i32 adopts;   /* The next refresh replaces r. */
    i32 restarted, must_restart, trusts_recurrence;
    i64 problem, iterations;
    f64 alpha, beta, rho;
    f64 estimate, aim;
    f64 b_norm, target, residual, base_residual;
};

struct request {
    i64 batch, crews; /* A crew of groups takes every `crews`th problem. */
    f64 rtol, atol;
    i64 max_iterations;
    i32 flags;
    u64 fault;
    GLOBAL i64 *status, *iterations;
    GLOBAL REAL *residual;
    GLOBAL u64 *failure;
};

#define EPSILON (sizeof(REAL) == 4 ? 0x1p-23 : 0x1p-52)

STAGE enum task finish(struct solve *solve, const struct request *request, enum outcome outcome)
{
    solve->outcome = outcome;
    if (outcome == NOT_FINITE || (outcome != CONVERGED && !(request->flags & HAS_STATUS)))
        solve->written = WRITES_NANS;
    return TASK_WRITE;
}

STAGE void start_problem(struct solve *solve, const struct request *request, i64 problem)
{
    const struct solve zeros = {0};
    *solve = zeros;
    solve->adopts = true;
    solve->problem = problem;
    solve->task = problem < request->batch ? TASK_MEASURE : TASK_NONE;
    if (solve->task == TASK_MEASURE && request->fault != NO_FAULT) {
        solve->written = WRITES_NANS;
        solve->task = finish(solve, request, INDEFINITE);
    }
}

STAGE void report(const struct solve *solve, const struct request *request)
{
    const bool takes_status = request->flags & HAS_STATUS;
    if (takes_status)
        request->status[solve->problem] = solve->outcome == NOT_FINITE ? STALLED : solve->outcome;
    if (request->flags & HAS_ITERATIONS)
        request->iterations[solve->problem] = solve->written == WRITES_NANS ? 0 : solve->iterations;
    if (request->flags & HAS_RESIDUAL)
        request->residual[solve->problem] = solve->written == WRITES_CANDIDATE
                                                ? (REAL)(solve->residual / solve->b_norm)
                                            : solve->written == WRITES_NANS ? QUIET_NAN(REAL)
                                                                            : 0;
    const u64 code = request->fault != NO_FAULT
                         ? request->fault
                         : fault_code(FAULT_SOLVE, solve->problem * OUTCOMES + solve->outcome);
    if (solve->outcome != CONVERGED && fault_fails_run(code, takes_status))
        report_failure(request->failure, code);
}

STAGE enum task after_measure(struct solve *solve, const struct request *request, f64 most_b,
                              f64 most_diagonal)
{
    if (!isfinite(most_b))
        return finish(solve, request, NOT_FINITE);
    if (most_b == 0) {
        solve->written = WRITES_ZEROS;
        return finish(solve, request, CONVERGED);
    }
    solve->exponent = ilogb(most_diagonal) / 2 - ilogb(most_b);
    return TASK_LOAD;
}

/* The candidate is the answer, and it misses the target. */
STAGE enum task conclude(struct solve *solve, const struct request *request)
{
    if (!isfinite(solve->residual))
        return finish(solve, request, NOT_FINITE);
    if (solve->outcome == STALLED && !(request->flags & HAS_RTOL))
        return TASK_MAGNITUDE;
    return finish(solve, request, (enum outcome)solve->outcome);
}

/* An iterate that was merely cut short is the best in the matrix's norm, whatever its residual. */
STAGE enum task give_up(struct solve *solve, const struct request *request)
{
    const bool cut_short =
        solve->outcome == OUT_OF_ITERATIONS && !solve->restarted && isfinite(solve->residual);
    if (cut_short || solve->residual <= solve->base_residual)
        return conclude(solve, request);
    solve->residual = solve->base_residual;
    return TASK_FALL_BACK;
}

/* Aims for the target, but for a drop of `least` to 100 times. */
STAGE void take_aim(struct solve *solve, f64 least)
{
    solve->aim = solve->estimate * fmax(fmin(solve->target / solve->residual, 1 / least), 0.01);
}

STAGE enum task after_residual(struct solve *solve, const struct request *request, f64 residual)
{
    solve->residual = residual;
    if (solve->adopts)
        solve->base_residual = residual;
    if (residual <= solve->target)
        return finish(solve, request, CONVERGED);
    if (solve->outcome == CONVERGED && solve->iterations >= request->max_iterations)
        solve->outcome = OUT_OF_ITERATIONS;
    if (solve->outcome == CONVERGED && !isfinite(residual))
        solve->outcome = STALLED;
    if (solve->outcome != CONVERGED)
        return give_up(solve, request);
    if (!solve->trusts_recurrence || solve->must_restart || residual > 2 * solve->estimate)
        return TASK_REFRESH;
    solve->trusts_recurrence = false; /* The first near miss is not worth a sweep. */
    take_aim(solve, 1);
    return TASK_BACKWARD;
}

STAGE enum task after_refresh(struct solve *solve, const struct request *request,
                              const f64 sums[SOLVE_SUMS])
{
    const bool adopted = solve->adopts;
    solve->adopts = false;
    if (adopted && solve->restarted)
        return TASK_BACKWARD;
    if (adopted) {
        solve->rho = sums[0];
        solve->estimate = sqrt(sums[1]);
        solve->aim = fmax(solve->target, EPSILON * solve->estimate);
        solve->trusts_recurrence = true;
        solve->outcome = solve->rho > 0 ? CONVERGED : STALLED;
        return solve->rho > 0 ? TASK_BACKWARD : give_up(solve, request);
    }
    if (!solve->must_restart && sums[2] < solve->rho) {
        take_aim(solve, 1.2);
        return TASK_BACKWARD;
    }
    if (!(sums[0] > 0) || (solve->restarted && solve->residual > solve->base_residual / 2)) {
        solve->outcome = STALLED;
        return give_up(solve, request);
    }
    solve->restarted = solve->adopts = true;
    solve->must_restart = solve->trusts_recurrence = false;
    solve->base_residual = solve->residual;
    solve->beta = 0;
    solve->rho = sums[0];
    solve->estimate = sqrt(sums[1]);
    take_aim(solve, 10);
    return TASK_RESTART;
}

/* The curvature is a difference, so only a clearly negative one proves anything. */
STAGE enum task after_backward(struct solve *solve, const f64 sums[SOLVE_SUMS])
{
    const f64 curvature = 2 * sums[0] - sums[1];
    solve->alpha = solve->rho / curvature;
    if (curvature > 0 && isfinite(curvature))
        return TASK_FORWARD;
    if (curvature < -16 * EPSILON * sums[1])
        solve->outcome = INDEFINITE;
    solve->must_restart = true;
    return TASK_CANDIDATE;
}

STAGE enum task after_forward(struct solve *solve, const struct request *request,
                              const f64 sums[SOLVE_SUMS])
{
    solve->beta = sums[0] / solve->rho;
    solve->rho = sums[0];
    solve->estimate = sqrt(sums[1]);
    solve->iterations++;
    const bool goes_on =
        solve->estimate > solve->aim && solve->iterations < request->max_iterations;
    return goes_on ? TASK_BACKWARD : TASK_CANDIDATE;
}

STAGE enum task after_load(struct solve *solve, const struct request *request, f64 b_norm)
{
    solve->b_norm = b_norm;
    solve->target = fmax(request->rtol * b_norm, ldexp(request->atol, solve->exponent));
    if (!isfinite(b_norm))
        return finish(solve, request, NOT_FINITE);
    return request->flags & HAS_X0 ? TASK_RESIDUAL : after_residual(solve, request, b_norm);
}

STAGE enum task next_task(struct solve *solve, const struct request *request,
                          const f64 sums[SOLVE_SUMS])
{
    switch (solve->task) {
    case TASK_BACKWARD:
        return after_backward(solve, sums);
    case TASK_FORWARD:
        return after_forward(solve, request, sums);
    case TASK_REFRESH:
        return after_refresh(solve, request, sums);
    case TASK_RESIDUAL:
        return after_residual(solve, request, sqrt(sums[0]));
    case TASK_MAGNITUDE:
        return finish(solve, request,
                      solve->residual <= fmin(EPSILON * sqrt(sums[0]), 0.1 * solve->b_norm)
                          ? CONVERGED
                          : STALLED);
    case TASK_MEASURE:
        return after_measure(solve, request, sums[0], sums[1]);
    case TASK_LOAD:
        return after_load(solve, request, sqrt(sums[0]));
    case TASK_CANDIDATE:
        return TASK_RESIDUAL;
    case TASK_RESTART:
        return TASK_REFRESH;
    default:
        return conclude(solve, request);
    }
}

/* Every group may follow the solve for itself, and one of them `reports`. */
STAGE void advance(struct solve *solve, const struct request *request, const f64 sums[SOLVE_SUMS],
                   bool reports)
{
    if (solve->task != TASK_WRITE) {
        solve->turn ^= is_sweep(solve->task);
        solve->task = next_task(solve, request, sums);
        solve->step = 0;
        return;
    }
    if (reports)
        report(solve, request);
    start_problem(solve, request, solve->problem + request->crews);
}
