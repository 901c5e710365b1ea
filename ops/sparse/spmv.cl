/* y = a x. A group takes CHUNK entries whatever rows they are in, and owns the rows that begin
 * there. What it sums of a row that began earlier is its carry, which the owner adds afterwards.
 * Needs REAL and CHUNK. */
#include "sparse_common.cl"

/* The last of the `chunks` + 1 is the number of rows. */
STAGE void find_first_rows(GLOBAL i32 *first_rows, GLOBAL const i32 *indptr, i64 rows, i64 chunks,
                           SHARED u8 *shared)
{
    const i64 chunk = THREAD_NUMBER;
    if (chunk <= chunks)
        first_rows[chunk] =
            chunk < chunks ? rows_before(indptr, (i32)rows, chunk * CHUNK) : (i32)rows;
}

/* Four sums side by side are both quicker and closer than one. */
STAGE REAL sum_products(SHARED const REAL *products, i32 begin, i32 end)
{
    REAL sums[4] = {0, 0, 0, 0};
    for (i32 at = begin; at < end; at += 4) {
        UNROLL
        for (int i = 0; i < 4; i++)
            sums[i] += at + i < end ? products[at + i] : 0;
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

STAGE void multiply_chunks(GLOBAL REAL *y, GLOBAL REAL *carries, GLOBAL const u64 *fault,
                           GLOBAL const i32 *first_rows, GLOBAL const i32 *indptr,
                           GLOBAL const i32 *indices, GLOBAL const REAL *values,
                           GLOBAL const REAL *x, i64 rows, i64 columns, i64 batch,
                           SHARED u8 *shared)
{
    SHARED REAL *products = (SHARED REAL *)shared;
    const i32 chunk = (i32)((u32)GROUP_NUMBER / (u32)batch), first = chunk * CHUNK;
    const i64 problem = (u32)GROUP_NUMBER % (u32)batch;
    const bool sound = *fault == NO_FAULT;
    const i32 count = sound ? LEAST(indptr[rows] - first, CHUNK) : 0;
    const i32 first_row = first_rows[chunk], end_row = sound ? first_rows[chunk + 1] : 0;
    x += problem * columns;
    REAL held[CHUNK / GROUP_THREADS];
    UNROLL
    for (int i = 0; i < CHUNK / GROUP_THREADS; i++) {
        const i32 at = i * GROUP_THREADS + GROUP_THREAD;
        held[i] = at < count ? values[first + at] * x[indices[first + at]] : 0;
    }
    UNROLL
    for (int i = 0; i < CHUNK / GROUP_THREADS; i++)
        products[i * GROUP_THREADS + GROUP_THREAD] = held[i];
    GROUP_BARRIER();
    for (i32 row = first_row + GROUP_THREAD; row < end_row; row += GROUP_THREADS)
        y[problem * rows + row] =
            sum_products(products, indptr[row] - first, LEAST(indptr[row + 1] - first, CHUNK));
    if (sound && GROUP_THREAD == GROUP_THREADS - 1)
        carries[GROUP_NUMBER] = sum_products(products, 0, LEAST(indptr[first_row] - first, CHUNK));
}

/* A thread for each group of `multiply_chunks`. */
STAGE void add_carries(GLOBAL REAL *y, GLOBAL u64 *status, GLOBAL const REAL *carries,
                       GLOBAL const u64 *fault, GLOBAL const i32 *first_rows,
                       GLOBAL const i32 *indptr, i64 rows, i64 chunks, i64 batch, SHARED u8 *shared)
{
    const i64 i = THREAD_NUMBER, chunk = i / batch, problem = i % batch;
    if (*fault != NO_FAULT) {
        for (i64 at = i; at < batch * rows; at += (i64)GROUP_COUNT * GROUP_THREADS)
            y[at] = QUIET_NAN(REAL);
        if (i == 0)
            report_failure(status, *fault);
        return;
    }
    if (chunk >= chunks || first_rows[chunk] == first_rows[chunk + 1])
        return;
    const i32 row = first_rows[chunk + 1] - 1, end = indptr[row + 1];
    REAL sum = 0;
    for (i64 later = chunk + 1; later * CHUNK < end; later++)
        sum += carries[later * batch + problem];
    y[problem * rows + row] += sum;
}
