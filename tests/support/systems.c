#include "tests/support/systems.h"

#include <float.h>
#include <math.h>

static int64_t count_of(const struct batch *batch)
{
    return batch->count > 0 ? batch->count : FAMILIES;
}

static double epsilon_of(const struct batch *batch)
{
    return batch->dtype == GPUOPS_F32 || batch->dtype == GPUOPS_C64 ? FLT_EPSILON : DBL_EPSILON;
}

int64_t place_of(const struct batch *batch, int64_t system, int64_t row)
{
    return batch->strided ? row * count_of(batch) + system : system * batch->length + row;
}

struct row get_row(const struct batch *batch, const struct trial *trial, int64_t system, int64_t i)
{
    const int64_t place = place_of(batch, system, i);
    const struct array *inputs = trial->inputs;
    return (struct row){array_get(&inputs[0], place), array_get(&inputs[1], place),
                        array_get(&inputs[2], place), array_get(&inputs[3], place)};
}

void set_row(const struct batch *batch, struct trial *trial, int64_t system, int64_t i,
             struct row row)
{
    const double complex values[] = {row.lower, row.diag, row.upper, row.rhs};
    for (int port = 0; port < 4; port++)
        array_set(&trial->inputs[port], place_of(batch, system, i), values[port]);
}

static struct row scaled(struct row row, double scale)
{
    return (struct row){scale * row.lower, scale * row.diag, scale * row.upper, scale * row.rhs};
}

static struct row dorr_row(int64_t i, int64_t n, double complex rhs)
{
    const double h = 1.0 / (double)(n + 1), diffusion = 0.01 / (h * h);
    const double drift = (0.5 - (double)(i + 1) * h) / h;
    const double lower = -diffusion + fmin(drift, 0), upper = -diffusion - fmax(drift, 0);
    return (struct row){lower, -(lower + upper), upper, rhs};
}

static double conductance(int64_t face)
{
    return 1 + (double)(face * 7919 % 13) / 8;
}

/* Row i of n, from entries that are uniform on (-1, 1); `first` are those of row 0. */
static struct row family_row(enum family family, int64_t i, int64_t n, struct row r,
                             struct row first)
{
    const struct row dominant = {r.lower, r.diag + copysign(3, creal(r.diag)), r.upper, r.rhs};
    const struct row rows[FAMILIES] = {
        [RANDOM_DOMINANT] = dominant,
        [LAPLACIAN] = {-1, 2, -1, r.rhs},
        [SMOOTHING] = {1, 2, 1, r.rhs},
        [VARIABLE_DIFFUSION] = {-conductance(i), conductance(i) + conductance(i + 1),
                                -conductance(i + 1), 1},
        [HUGE_ENTRIES] = scaled(dominant, 1e30),
        [TINY_ENTRIES] = scaled(dominant, 1e-30),
        [LARGE_DIAGONAL] = {r.lower, 1e8, r.upper, r.rhs},
        [LESP] = {1.0 / (double)(i + 1), -(double)(2 * i + 5), (double)(i + 2), r.rhs},
        [UNIFORM] = r,
        [ZERO_DIAGONAL] = {r.lower, 0, r.upper, r.rhs},
        [SMALL_DIAGONAL] = {r.lower, 1e-8, r.upper, r.rhs},
        [HALF_ZERO] = {creal(r.rhs) > 0 ? 0 : r.lower, r.diag,
                       fabs(creal(r.rhs)) > 0.5 ? 0 : r.upper, r.rhs},
        [DORR] = dorr_row(i, n, r.rhs),
        [HELMHOLTZ] = {-1, 2 - pow(cabs(first.diag), 4), -1, r.rhs},
        [TOEPLITZ] = {first.lower, first.diag, first.upper, r.rhs},
        [LOPSIDED] = {1, 0, 0.5, r.rhs},
        [ONE_WEAK_ROW] = i == n / 2 ? (struct row){r.lower, 0, r.upper, r.rhs} : dominant,
        [HUGE_UNIFORM] = scaled(r, 1e30),
        [TINY_UNIFORM] = scaled(r, 1e-30),
    };
    return rows[family];
}

struct trial make_systems(const struct batch *batch)
{
    static const char *const ports[] = {"lower", "diag", "upper", "rhs"};
    const int64_t count = count_of(batch), n = batch->length;
    struct trial trial = {
        json("{'gpuops': 1, 'inputs': {'lower': {}, 'diag': {}, 'upper': {}, 'rhs': {}}, 'nodes': "
             "[{'op': 'tridiag', 'in': {'lower': 'lower', 'diag': 'diag', 'upper': 'upper', 'rhs': "
             "'rhs'}, 'out': {'x': 'x'%s}, 'axis': %d, 'periodic': %s, 'method': '%s'}], "
             "'outputs': ['x'%s]}",
             batch->unowned ? "" : ", 'info': 'info'", !batch->strided,
             batch->periodic ? "true" : "false", batch->method ? batch->method : "auto",
             batch->unowned ? "" : ", 'info'"),
        .tuning = batch->tuning};
    const gpuops_shape shape = batch->strided ? SHAPE(n, count) : SHAPE(count, n);
    for (int port = 0; port < 4; port++)
        trial.inputs[port] = random_array(ports[port], batch->dtype, shape, -1, 1);
    for (int64_t system = 0; n > 0 && system < count; system++) {
        const struct row first = get_row(batch, &trial, system, 0);
        for (int64_t i = 0; i < n; i++) {
            struct row row =
                family_row(system % FAMILIES, i, n, get_row(batch, &trial, system, i), first);
            row.lower = i == 0 && !batch->periodic ? NAN : row.lower;
            row.upper = i == n - 1 && !batch->periodic ? NAN : row.upper;
            set_row(batch, &trial, system, i, row);
        }
    }
    return trial;
}

double backward_error(const struct batch *batch, const struct trial *trial, const struct array *x,
                      int64_t system)
{
    const int64_t n = batch->length;
    long double residual = 0, matrix = 0, solution = 0, rhs = 0;
    for (int64_t i = 0; i < n; i++) {
        const struct row row = get_row(batch, trial, system, i);
        const double complex entries[] = {i > 0 || batch->periodic ? row.lower : 0, row.diag,
                                          i < n - 1 || batch->periodic ? row.upper : 0};
        long double complex rest = row.rhs;
        for (int k = 0; k < 3; k++)
            rest -= (long double complex)entries[k] *
                    array_get(x, place_of(batch, system, (i + n + k - 1) % n));
        if (!isfinite(cabsl(rest)))
            return INFINITY;
        residual = fmaxl(residual, cabsl(rest));
        matrix = fmaxl(matrix, cabs(entries[0]) + cabs(entries[1]) + cabs(entries[2]));
        solution = fmaxl(solution, cabs(array_get(x, place_of(batch, system, i))));
        rhs = fmaxl(rhs, cabs(row.rhs));
    }
    return (double)(residual / (matrix * solution + rhs)) / epsilon_of(batch);
}

/* Past this growth a system is singular to working precision: any method may say so, or not. */
static bool is_nearly_singular(const struct batch *batch, const struct trial *trial,
                               const struct array *x, int64_t system)
{
    double solution = 0, rhs = 0;
    for (int64_t i = 0; i < batch->length; i++) {
        const struct row row = get_row(batch, trial, system, i);
        const double entry = fmax(cabs(row.diag), fmax(cabs(row.lower), cabs(row.upper)));
        solution = fmax(solution, entry * cabs(array_get(x, place_of(batch, system, i))));
        rhs = fmax(rhs, cabs(row.rhs));
    }
    return solution * epsilon_of(batch) > 0.1 * rhs;
}

void assert_solves_every_family(const struct batch *batch, double tolerance)
{
    /* Rounding the exact solution may leave 0.5, so a lesser error of LAPACK's is luck. */
    const double luck = 0.25;
    const struct trial trial = make_systems(batch);
    const struct outcome lapack = run_trial("cpu", &trial),
                         found = run_trial(test_device(), &trial);
    int faults = 0;
    for (int64_t system = 0; system < count_of(batch); system++) {
        const bool failed = array_get(&found.outputs[1], system) != 0;
        const bool dominant = system % FAMILIES < UNIFORM;
        const bool may_be_singular = !dominant || batch->periodic;
        if (array_get(&lapack.outputs[1], system) != 0 ||
            (failed && may_be_singular &&
             is_nearly_singular(batch, &trial, &lapack.outputs[0], system)))
            continue;
        const double error = backward_error(batch, &trial, &found.outputs[0], system);
        const double theirs = backward_error(batch, &trial, &lapack.outputs[0], system);
        if (!failed && error <= (dominant ? tolerance : 10 * fmax(theirs, luck)))
            continue;
        print_error("system %d (family %d) of length %d has error %.3g; LAPACK's is %.3g\n",
                    (int)system, (int)(system % FAMILIES), (int)batch->length, error, theirs);
        faults++;
    }
    assert_int_equal(faults, 0);
}
