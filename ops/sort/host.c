/* `sort` on the host: it sorts positions by key, and then fetches the elements. */
#include "ops/sort/order.h"
#include "ops/sort/sort.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, SHORTEST_FOR_RADIX = 64 };

struct entry {
    uint64_t key;
    int64_t position;
};

static void sort_by_insertion(struct entry *entries, int64_t length)
{
    for (int64_t i = 1; i < length; i++) {
        const struct entry entry = entries[i];
        int64_t place = i;
        for (; place > 0 && entry.key < entries[place - 1].key; place--)
            entries[place] = entries[place - 1];
        entries[place] = entry;
    }
}

/* Most significant digit first, so that all but the first steps work in cache. Stable. */
static void sort_entries(struct entry *entries, struct entry *spare, int64_t length)
{
    if (length < SHORTEST_FOR_RADIX) {
        sort_by_insertion(entries, length);
        return;
    }
    uint64_t differences = 0;
    for (int64_t i = 1; i < length; i++)
        differences |= entries[i].key ^ entries[0].key;
    if (!differences)
        return;
    const int shift = differences < DIGITS ? 0 : 64 - DIGIT_BITS - __builtin_clzll(differences);
    int64_t starts[DIGITS + 1] = {0};
    for (int64_t i = 0; i < length; i++)
        starts[(entries[i].key >> shift) % DIGITS]++;
    for (int digit = 1; digit <= DIGITS; digit++)
        starts[digit] += starts[digit - 1];
    for (int64_t i = length - 1; i >= 0; i--)
        spare[--starts[(entries[i].key >> shift) % DIGITS]] = entries[i];
    memcpy(entries, spare, (size_t)length * sizeof *entries);
    for (int digit = 0; digit < DIGITS; digit++)
        if (starts[digit + 1] - starts[digit] > 1)
            sort_entries(entries + starts[digit], spare, starts[digit + 1] - starts[digit]);
}

static void sort_row(const gpuops_node *node, const void *x, bool descending, struct entry *entries)
{
    const gpuops_port *port = &node->inputs[SORT_X];
    const int64_t length = gpuops_row_length(port);
    for (int64_t i = 0; i < length; i++)
        entries[i].position = i;
    if (port->dtype == GPUOPS_C64 || port->dtype == GPUOPS_C128) {
        for (int64_t i = 0; i < length; i++)
            entries[i].key = order_key(port->dtype, x, i, descending).minor;
        sort_entries(entries, entries + length, length);
    }
    for (int64_t i = 0; i < length; i++)
        entries[i].key = order_key(port->dtype, x, entries[i].position, descending).major;
    sort_entries(entries, entries + length, length);
}

gpuops_status sort_prepare(gpuops_node *node, size_t *scratch_bytes)
{
    *scratch_bytes = 2 * (size_t)gpuops_row_length(&node->inputs[SORT_X]) * sizeof(struct entry);
    return GPUOPS_OK;
}

static void fetch_row(void *to, const void *from, int bytes, int64_t first, int64_t length,
                      const struct entry *entries)
{
    for (int64_t i = 0; i < length; i++)
        copy_element(to, first + i, from, first + entries[i].position, bytes);
}

void sort_execute(const gpuops_node *node, gpuops_rows *rows)
{
    const int64_t length = gpuops_row_length(&node->inputs[SORT_X]);
    const int bytes = port_type(node, &node->inputs[SORT_X])->bytes;
    const bool descending = node->services->integer(node, "descending");
    const struct entry *entries = rows->scratch;
    int64_t *order = rows->outputs[SORT_ORDER];
    for (int64_t first = 0; first < rows->count * length; first += length) {
        sort_row(node, (const char *)rows->inputs[SORT_X] + first * bytes, descending,
                 rows->scratch);
        fetch_row(rows->outputs[SORT_Y], rows->inputs[SORT_X], bytes, first, length, entries);
        if (rows->outputs[SORT_SORTED_VALUES])
            fetch_row(rows->outputs[SORT_SORTED_VALUES], rows->inputs[SORT_VALUES],
                      port_type(node, &node->inputs[SORT_VALUES])->bytes, first, length, entries);
        for (int64_t i = 0; order && i < length; i++)
            order[first + i] = entries[i].position;
    }
}
