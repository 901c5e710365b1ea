/* Finds how a group's rows lie to each other, in memory and in the reads between its stages. */
#include "schedule/tiling.h"

#include <stdlib.h>

/* The term of an address that moves least with the row. */
static const struct term *finest_row_term(const struct index *address)
{
    const struct term *finest = NULL;
    for (int i = 0; i < address->term_count; i++)
        if (address->terms[i].atom->variables == VARIABLE_BIT(VARIABLE_ROW) &&
            (!finest || llabs(address->terms[i].coefficient) < llabs(finest->coefficient)))
            finest = &address->terms[i];
    return finest;
}

/* If the batch axis that is adjacent in memory is not the last, launches rows along that one. */
static const struct index *order_rows(struct algebra *algebra, struct accesses accesses,
                                      int64_t row_count)
{
    for (int i = 0; i < accesses.count; i++) {
        const struct index *address = accesses.items[i].address;
        const struct term *finest = finest_row_term(address);
        struct digit digit;
        if (!accesses.items[i].major || !finest || !atom_as_digit(finest->atom, &digit) ||
            llabs(finest->coefficient) >= address_step(address, VARIABLE_POSITION))
            continue;
        const int64_t radix = finest->atom->high + 1;
        if (digit.unit == 1 || row_count % (digit.unit * radix))
            return NULL;
        const int64_t launched[] = {row_count / (digit.unit * radix), digit.unit, radix};
        const int64_t numbered[] = {launched[0], radix, digit.unit};
        const struct index *digits[3];
        index_unflatten(algebra, index_variable(algebra, VARIABLE_ROW, row_count), launched, 3,
                        digits);
        return index_flatten(algebra, (const struct index *[]){digits[0], digits[2], digits[1]},
                             numbered, 3);
    }
    return NULL;
}

static struct strided find_strided(struct scheduler *scheduler, const struct tiling *tiling,
                                   struct accesses accesses)
{
    struct strided strided = {0};
    for (int i = 0; i < accesses.count; i++) {
        const struct access *access = &accesses.items[i];
        const struct index *address = launch_address(scheduler, tiling, access->address);
        const struct term *finest = finest_row_term(address);
        if (!access->major || !address_is_across(address))
            continue;
        if (!strided.element_bytes || element_bytes(access->value) < strided.element_bytes)
            strided.element_bytes = element_bytes(access->value);
        strided.adjacent_rows =
            greatest(strided.adjacent_rows, finest ? finest->atom->high + 1 : WARP_THREADS);
    }
    return strided;
}

static int64_t count_shared_rows(struct scheduler *scheduler, const struct group *group)
{
    int64_t rows = 1;
    for (int i = 0; i < group->tasks.count; i++)
        for (int j = 0; j < group->tasks.items[i]->tiles.count; j++)
            rows = greatest(rows,
                            rows_to_share(&scheduler->algebra,
                                          group->tasks.items[i]->tiles.items[j], group->row_count));
    return rows;
}

struct strided survey_rows(struct scheduler *scheduler, const struct group *group,
                           struct tiling *tiling)
{
    const struct accesses accesses = list_accesses(scheduler, group);
    const int64_t shared_rows = count_shared_rows(scheduler, group);
    if (shared_rows == 1)
        tiling->row_order = order_rows(&scheduler->algebra, accesses, group->row_count);
    struct strided strided = find_strided(scheduler, tiling, accesses);
    strided.shared_rows = shared_rows;
    tiling->across = strided.element_bytes;
    return strided;
}
