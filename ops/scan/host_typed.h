/* The named operations on rows of one type. Include it with VALUE, TYPED(f), WIDE (the type of
 * running sums and products), IS_LESS(a, b) and IS_NAN(a) defined; it undefines the first three. */

/* NaN beats every number. */
static inline bool TYPED(beats)(VALUE a, VALUE b, bool seeks_least)
{
    return (seeks_least ? IS_LESS(a, b) : IS_LESS(b, a)) || (IS_NAN(a) && !IS_NAN(b));
}

static inline WIDE TYPED(advance)(enum operation operation, WIDE running, VALUE x)
{
    if (operation == OPERATION_ADD)
        return running + (WIDE)x;
    if (operation == OPERATION_MUL)
        return running * (WIDE)x;
    return TYPED(beats)(x, (VALUE)running, operation == OPERATION_MIN) ? (WIDE)x : running;
}

static void TYPED(scan)(const struct host_row *row)
{
    const VALUE *x = row->x;
    const uint8_t *heads = row->side;
    VALUE *y = row->y;
    const enum operation operation = row->scan->operation;
    const bool exclusive = row->scan->exclusive;
    const int64_t step = row->step;
    const int64_t end = row->first + row->length * step;
    for (int64_t i = row->first; i != end;) {
        WIDE running = (WIDE)x[i];
        y[i] = exclusive ? *(const VALUE *)row->identity : x[i];
        for (i += step; i != end && !(heads && heads[i]); i += step) {
            const WIDE next = TYPED(advance)(operation, running, x[i]);
            y[i] = (VALUE)(exclusive ? running : next);
            running = next;
        }
    }
}

static void TYPED(linear_scan)(const struct host_row *row)
{
    const VALUE *a = row->side;
    const VALUE *b = row->x;
    VALUE *y = row->y;
    WIDE running = row->carry ? (WIDE) * (const VALUE *)row->carry : 0;
    for (int64_t left = row->length, i = row->first; left > 0; left--, i += row->step) {
        running = (WIDE)a[i] * running + (WIDE)b[i];
        y[i] = (VALUE)running;
    }
}

static void TYPED(reduce)(const struct host_row *row)
{
    const VALUE *x = row->x;
    const enum operation operation = row->scan->operation;
    WIDE total = (WIDE)x[0];
    int64_t i = 1;
    /* Sums of four do not wait for each other. */
    for (; operation == OPERATION_ADD && i + 4 <= row->length; i += 4)
        total += ((WIDE)x[i] + (WIDE)x[i + 1]) + ((WIDE)x[i + 2] + (WIDE)x[i + 3]);
    for (; i < row->length; i++)
        total = TYPED(advance)(operation, total, x[i]);
    *(VALUE *)row->y = (VALUE)total;
}

static void TYPED(find_extreme)(const struct host_row *row)
{
    const VALUE *x = row->x;
    const int64_t *inner_indices = row->side;
    const bool seeks_least = row->scan->operation == OPERATION_ARGMIN;
    VALUE extreme = x[0];
    int64_t best = 0;
    for (int64_t i = 1; i < row->length; i++)
        if (TYPED(beats)(x[i], extreme, seeks_least))
            extreme = x[best = i];
    if (row->y)
        *(VALUE *)row->y = extreme;
    if (row->index)
        *row->index = best * row->scan->index_step + (inner_indices ? inner_indices[best] : 0);
}

static void TYPED(combine_row)(const struct host_row *row)
{
    if (row->scan->side == SIDE_FACTOR)
        TYPED(linear_scan)(row);
    else if (row->scan->side == SIDE_INDEX)
        TYPED(find_extreme)(row);
    else if (row->scan->reduces)
        TYPED(reduce)(row);
    else
        TYPED(scan)(row);
}

#undef VALUE
#undef TYPED
#undef WIDE
