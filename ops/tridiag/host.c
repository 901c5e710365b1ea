/* `tridiag` on the host, by LAPACK: gtsv, or gbsv on a periodic system reordered into a band. */
#include "ops/host/lapack.h"
#include "ops/tridiag/tridiag.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>

/* In the order 0, n - 1, 1, n - 2, ... neighbours are this far apart at most. LAPACK's band storage
 * has room for as many diagonals again. */
enum { HALF_BAND = 2, BAND_DIAGONAL = 2 * HALF_BAND, BAND_ROWS = 3 * HALF_BAND + 1 };

struct lapack {
    void (*gtsv)(const int *n, const int *nrhs, void *lower, void *diag, void *upper, void *b,
                 const int *ldb, int *info);
    void (*gbsv)(const int *n, const int *kl, const int *ku, const int *nrhs, void *band,
                 const int *ldab, int *pivots, void *b, const int *ldb, int *info);
};

/* Complex rows are taken as pairs of reals. */
#define REAL float
#define TYPED(name) name##_f32
#include "ops/tridiag/host_reals.h"
#define REAL double
#define TYPED(name) name##_f64
#include "ops/tridiag/host_reals.h"

gpuops_status tridiag_prepare(gpuops_node *node, size_t *scratch_bytes)
{
    struct systems *systems = node->state;
    const int64_t longest = INT_MAX / (systems->periodic ? BAND_ROWS : 1);
    if (systems->length > longest)
        return node->services->fail(node,
                                    "a system has %" PRId64 " rows, but LAPACK takes %" PRId64
                                    " at most; use another device than cpu",
                                    systems->length, longest);
    struct lapack *lapack = node->services->allocate(node, sizeof *lapack);
    GPUOPS_TRY(lapack_find(node, systems->dtype, "gtsv", (void **)&lapack->gtsv));
    GPUOPS_TRY(lapack_find(node, systems->dtype, "gbsv", (void **)&lapack->gbsv));
    systems->lapack = lapack;
    /* The solution, then the diagonals; or the band, the reordered solution and the pivots. */
    *scratch_bytes = (size_t)(systems->length * systems->type->bytes) *
                     (systems->periodic ? BAND_ROWS + 3 : COEFFICIENT_PORTS);
    return GPUOPS_OK;
}

/* One system's rows, in bytes. */
struct system {
    const struct systems *all;
    const char *ports[COEFFICIENT_PORTS];
    char *x, *scratch;
    size_t value_bytes, row_bytes;
    int parts;
    const struct reals *reals;
};

/* These two give the row of a zero pivot, or -1. */
static int64_t solve_open(const struct system *system)
{
    const int n = (int)system->all->length, one = 1;
    char *copies[RHS];
    for (int port = 0; port < RHS; port++)
        copies[port] = memcpy(system->scratch + port * system->row_bytes, system->ports[port],
                              system->row_bytes);
    memcpy(system->x, system->ports[RHS], system->row_bytes);
    int info;
    system->all->lapack->gtsv(&n, &one, copies[LOWER] + system->value_bytes, copies[DIAG],
                              copies[UPPER], system->x, &n, &info);
    return info - 1;
}

static size_t band_place(size_t row, size_t n)
{
    return 2 * row < n ? 2 * row : 2 * (n - 1 - row) + 1;
}

static int64_t solve_periodic(const struct system *system)
{
    const size_t n = (size_t)system->all->length, bytes = system->value_bytes;
    char *band = memset(system->scratch, 0, BAND_ROWS * system->row_bytes);
    char *b = band + BAND_ROWS * system->row_bytes;
    for (size_t row = 0; row < n; row++) {
        const size_t i = band_place(row, n);
        const size_t columns[RHS] = {row > 0 ? row - 1 : n - 1, row, row + 1 < n ? row + 1 : 0};
        for (int port = 0; port < RHS; port++) {
            const size_t j = band_place(columns[port], n);
            system->reals->add(band + (j * BAND_ROWS + BAND_DIAGONAL + i - j) * bytes,
                               system->ports[port] + row * bytes, system->parts);
        }
        memcpy(b + i * bytes, system->ports[RHS] + row * bytes, bytes);
    }
    const int order = (int)n, half_band = HALF_BAND, band_rows = BAND_ROWS, one = 1;
    int info;
    system->all->lapack->gbsv(&order, &half_band, &half_band, &one, band, &band_rows,
                              (int *)(b + system->row_bytes), b, &order, &info);
    for (size_t row = 0; row < n; row++)
        memcpy(system->x + row * bytes, b + band_place(row, n) * bytes, bytes);
    return info == 0 ? -1 : info % 2 == 1 ? info / 2 : order - info / 2;
}

static bool matrix_is_finite(const struct system *system)
{
    const int64_t count = system->all->length * system->parts;
    const int64_t ignored = system->all->periodic ? 0 : system->parts;
    return system->reals->finite(system->ports[LOWER], ignored, count) &&
           system->reals->finite(system->ports[DIAG], 0, count) &&
           system->reals->finite(system->ports[UPPER], 0, count - ignored);
}

/* Solves a system, and gives the place of its failure or -1. */
static int64_t solve(const struct system *system)
{
    const struct reals *reals = system->reals;
    const int64_t length = system->all->length, count = length * system->parts;
    const bool periodic = system->all->periodic;
    if (!matrix_is_finite(system)) {
        reals->set_nan(system->x, count);
        return -1;
    }
    const int64_t zero_row = periodic ? solve_periodic(system) : solve_open(system);
    if (zero_row >= 0)
        return zero_row;
    if (reals->sums_are_zero(system->ports, count, periodic ? 0 : system->parts))
        return length + FAULT_ZERO_SUMS;
    if (!reals->finite(system->x, 0, count) && reals->finite(system->ports[RHS], 0, count))
        return length + FAULT_NOT_FINITE;
    return -1;
}

void tridiag_execute(const gpuops_node *node, gpuops_rows *rows)
{
    const struct systems *all = node->state;
    struct system system = {
        .all = all,
        .value_bytes = (size_t)all->type->bytes,
        .row_bytes = (size_t)(all->length * all->type->bytes),
        .parts = all->type->kind == GPUOPS_KIND_COMPLEX ? 2 : 1,
        .reals = all->type->real_type == GPUOPS_F32 ? &reals_f32 : &reals_f64,
    };
    system.scratch = (char *)rows->scratch + system.row_bytes;
    char *solutions = rows->outputs[SOLUTION];
    int64_t *info = rows->outputs[INFO];
    for (int64_t i = rows->count - 1; i >= 0; i--) {
        for (int port = 0; port < COEFFICIENT_PORTS; port++)
            system.ports[port] = (const char *)rows->inputs[port] + i * system.row_bytes;
        system.x = solutions ? solutions + i * system.row_bytes : rows->scratch;
        const int64_t place = solve(&system);
        if (place >= 0)
            system.reals->set_nan(system.x, all->length * system.parts);
        if (info)
            info[i] = place < all->length ? place + 1 : all->length;
        else if (place >= 0)
            rows->failure = (uint64_t)((rows->first + i) * (all->length + FAULT_KINDS) + place);
    }
}
