/* Scans with a user's expression on the host. It sweeps up and down a binary tree, as Brent and
 * Kung do, so that the expression runs on many pairs at once and rounding errors grow with the
 * depth. */
#include "ops/scan/host.h"

#include <string.h>

enum { BATCH = 256, WIDEST_BYTES = 16 };

/* The row in the order of the scan. */
struct sweep {
    const struct host_row *row;
    int64_t bytes;
    char *values;
    uint8_t *heads;
};

/* Elements `target`, `target + 2 distance`, ... each take in the one `distance` before. */
static void combine_level(const struct sweep *sweep, int64_t target, int64_t distance)
{
    const int64_t bytes = sweep->bytes;
    _Alignas(WIDEST_BYTES) char a[BATCH * WIDEST_BYTES];
    _Alignas(WIDEST_BYTES) char b[BATCH * WIDEST_BYTES];
    char *places[BATCH];
    while (target < sweep->row->length) {
        int64_t count = 0;
        for (; count < BATCH && target < sweep->row->length; target += 2 * distance) {
            if (sweep->heads[target])
                continue;
            sweep->heads[target] = sweep->heads[target - distance];
            places[count] = sweep->values + target * bytes;
            memcpy(a + count * bytes, places[count] - distance * bytes, (size_t)bytes);
            memcpy(b + count * bytes, places[count], (size_t)bytes);
            count++;
        }
        sweep->row->node->services->evaluate(sweep->row->scan->combine, count,
                                             (const void *[]){a, b}, b);
        for (int64_t i = 0; i < count; i++)
            memcpy(places[i], b + i * bytes, (size_t)bytes);
    }
}

static void write_results(const struct sweep *sweep)
{
    const struct host_row *row = sweep->row;
    const uint8_t *heads = row->side;
    const int64_t bytes = sweep->bytes;
    if (row->scan->reduces) {
        memcpy(row->y, sweep->values + (row->length - 1) * bytes, (size_t)bytes);
        return;
    }
    for (int64_t i = 0, place = row->first; i < row->length; i++, place += row->step) {
        const char *result = sweep->values + i * bytes;
        if (row->scan->exclusive)
            result = i == 0 || (heads && heads[place]) ? row->identity : result - bytes;
        memcpy((char *)row->y + place * bytes, result, (size_t)bytes);
    }
}

void combine_row_by_expression(const struct host_row *row)
{
    const uint8_t *heads = row->side;
    const int64_t bytes = row->scan->type->bytes;
    const struct sweep sweep = {row, bytes, row->scratch,
                                (uint8_t *)row->scratch + row->length * bytes};
    for (int64_t i = 0, place = row->first; i < row->length; i++, place += row->step) {
        memcpy(sweep.values + i * bytes, (const char *)row->x + place * bytes, (size_t)bytes);
        sweep.heads[i] = heads && heads[place];
    }
    int64_t distance = 1;
    for (; 2 * distance <= row->length; distance *= 2)
        combine_level(&sweep, 2 * distance - 1, distance);
    for (distance /= 2; distance > 0; distance /= 2)
        combine_level(&sweep, 3 * distance - 1, distance);
    write_results(&sweep);
}
