/* Checks a CSR pattern. It reads nothing out of range, whatever the arrays hold. */
#include "sparse_common.cl"

/* With `clears`, one thread resets the fault. Otherwise thread i checks row i and entry i, and with
 * `finds_rows` notes the entry's row: -1 for one that follows the last row. */
STAGE void check_pattern(GLOBAL u64 *fault, GLOBAL i32 *entry_rows, GLOBAL const i32 *indptr,
                         GLOBAL const i32 *indices, i64 rows, i64 columns, i64 entries, i64 clears,
                         i64 finds_rows, SHARED u8 *shared)
{
    const i64 i = THREAD_NUMBER;
    if (clears) {
        if (i == 0)
            *fault = NO_FAULT;
        return;
    }
    const u64 code = i < rows ? check_row_span(i, indptr[i], indptr[i + 1], entries) : NO_FAULT;
    if (code != NO_FAULT)
        report_failure(fault, code);
    if (i >= entries)
        return;
    const bool used = rows > 0 && i < indptr[rows];
    const bool bad = used && (indices[i] < 0 || indices[i] >= columns);
    const i32 row = used && (bad || finds_rows) ? rows_before(indptr, (i32)rows, i + 1) - 1 : -1;
    if (bad)
        report_failure(fault, fault_code(FAULT_COLUMN, GREATEST(row, 0)));
    if (finds_rows)
        entry_rows[i] = row;
}
