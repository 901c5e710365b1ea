/* The sparse matrices of manifests' test cases. */
#include "host-sim/trial.h"

#include "host-sim/values.h"

/* Entry k of row i is in column (key k - i), and its value depends on the pair alone, so that a
 * square matrix is symmetric. Columns come unsorted, and some more than once. */
static void fill_entry(int64_t row, int64_t k, int64_t columns, int64_t row_entries,
                       int32_t *column, double *value)
{
    const int64_t key = k * k * 7919 % columns;
    *column = (int32_t)((k ? key + columns - row % columns : row) % columns);
    *value = k ? -(double)((row + 1) * (*column + 1) % 61 + 3) / 64 : (double)row_entries + 1;
}

static enum status fill_parts(struct array parts[MATRIX_PARTS], struct array *wide, int64_t columns)
{
    const int64_t rows = parts[0].shape[0] - 1, row_entries = rows ? wide->shape[0] / rows : 0;
    TRY(array_allocate(&parts[0], ROW_MAJOR));
    TRY(array_allocate(&parts[1], ROW_MAJOR));
    TRY(array_allocate(wide, ROW_MAJOR));
    for (int64_t row = 0; row <= rows; row++)
        *(int32_t *)array_element(&parts[0], row) = (int32_t)(row * row_entries);
    for (int64_t i = 0; row_entries && i < wide->shape[0]; i++)
        fill_entry(i / row_entries, i % row_entries, columns, row_entries,
                   array_element(&parts[1], i), array_element(wide, i));
    return array_cast(&parts[2], wide, parts[2].dtype);
}

enum status trial_matrix_fill(struct array parts[MATRIX_PARTS], const cJSON *description)
{
    struct array wide = array_like(&parts[2]);
    wide.dtype = dtype_named("f64");
    const double columns = json_number(cJSON_GetArrayItem(json_member(description, "shape"), 1), 1);
    const enum status status = fill_parts(parts, &wide, (int64_t)columns);
    array_release(&wide);
    return status;
}
