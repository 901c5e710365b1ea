/* Puts a matrix's values in the layout, and checks them. Needs REAL. */
#include "sparse_common.cl"

enum pass { PASS_START, PASS_SCATTER, PASS_DIAGONAL, PASS_COMPARE, PASS_JUDGE };

STAGE void scatter_value(GLOBAL REAL *laid, GLOBAL u64 *fault, REAL value, i32 place,
                         GLOBAL const i32 *row)
{
    if (!isfinite(value))
        report_failure(fault, fault_code(FAULT_NOT_FINITE, *row));
    if (place >= 0)
        laid[place] = value;
    else if (value != 0)
        report_failure(fault, fault_code(FAULT_SAME_COLOR, *row));
}

STAGE REAL sum_diagonal(GLOBAL const REAL *laid, GLOBAL const i32 *span)
{
    f64 sum = 0;
    for (i32 at = span[0]; at < span[1]; at++)
        sum += (f64)laid[at];
    return (REAL)sum;
}

/* Collective. A warp joins the terms for one of its rows, since a hub's would queue up. */
STAGE void add_term(GLOBAL u64 *sums, i32 row, u64 term)
{
#if IS_CUDA
    const int leader = __ffs(__ballot_sync(~0U, term != 0) | 1U << 31) - 1;
    const bool joins = row == __shfl_sync(~0U, row, leader);
    u64 joined = joins ? term : 0;
    for (int distance = 16; distance; distance /= 2)
        joined += __shfl_xor_sync(~0U, joined, distance);
    term = GROUP_THREAD % 32 == leader ? joined : joins ? 0 : term;
#endif
    if (term)
        ADD_64_ATOMICALLY(&sums[row], term);
}

/* Each pass is a launch, with a thread for each row or entry. */
STAGE void lay_out_values(GLOBAL REAL *laid, GLOBAL REAL *diagonal, GLOBAL u64 *fault,
                          GLOBAL REAL *scales, GLOBAL u64 *sums, GLOBAL const u64 *pattern_fault,
                          GLOBAL const i32 *indptr, GLOBAL const i32 *indices,
                          GLOBAL const REAL *values, GLOBAL const i32 *entry_rows,
                          GLOBAL const i32 *places, GLOBAL const i32 *positions,
                          GLOBAL const i32 *offsets, i64 n, i64 pass, SHARED u8 *shared)
{
    const i64 i = THREAD_NUMBER;
    const bool sound = *pattern_fault == NO_FAULT;
    const bool is_row = sound && i < n, is_entry = sound && i < indptr[n];
    if (pass == PASS_START && i == 0)
        *fault = *pattern_fault;
    if (pass == PASS_SCATTER && is_entry)
        scatter_value(laid, fault, values[i], places[i], entry_rows + i);
    if (pass == PASS_DIAGONAL && is_row) {
        const REAL sum = sum_diagonal(laid, offsets + PART_DIAGONAL * n + positions[i]);
        if (!(sum > 0) || !isfinite(sum))
            report_failure(fault, fault_code(isfinite(sum) ? FAULT_DIAGONAL : FAULT_NOT_FINITE, i));
        diagonal[positions[i]] = sum;
        scales[i] = 1 / sqrt(sum);
        sums[i] = 0;
    }
    if (pass == PASS_COMPARE) {
        const i32 row = is_entry ? entry_rows[i] : 0, column = is_entry ? indices[i] : 0;
        const f64 scaled =
            row == column ? 0 : (f64)values[i] * ((f64)scales[row] * (f64)scales[column]);
        add_term(sums, LEAST(row, column), symmetry_term(row, column, scaled));
    }
    if (pass == PASS_JUDGE && is_row && !terms_cancel(sums[i]))
        report_failure(fault, fault_code(FAULT_UNSYMMETRIC, i));
}
