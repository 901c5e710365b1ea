/* Groups that wait for each other leave device memory idle. So in an ordered kernel each row asks
 * the L2 for a later row's input. */
#include "schedule/emit/emitter.h"

enum { LEAD_KIBIBYTES = 2048, SHORTEST_BYTES = 4096 };

void write_prefetch(struct emitter *emitter, const struct site *site, int64_t length)
{
    struct algebra *algebra = emitter->algebra;
    const int64_t bytes = length * dtype_info(site->dtype)->bytes;
    const int64_t row_count = emitter->group->row_count;
    const int64_t lead =
        graph_tuning(emitter->scheduler->graph, "lead", LEAD_KIBIBYTES) * 1024 / bytes;
    if (!is_ordered(emitter->group) || emitter->scheduler->target->architecture < 90 ||
        !(site->address->variables & VARIABLE_BIT(VARIABLE_ROW)) || bytes < SHORTEST_BYTES ||
        lead <= 0 || lead >= row_count)
        return;

    const struct index *row =
        index_offset(algebra, index_variable(algebra, VARIABLE_ROW, row_count), lead);
    const struct guard *guard = guard_range(algebra, NULL, row, row_count);
    const struct index *ends[2];
    for (int i = 0; i < 2; i++) {
        const struct substitution end = {.of[VARIABLE_ROW] = row,
                                         .of[VARIABLE_POSITION] =
                                             index_constant(algebra, i * (length - 1))};
        ends[i] = index_substitute(algebra, site->address, &end);
        guard = guard_substitute(algebra, guard, site->guard, &end);
    }
    if (index_offset(algebra, ends[0], length - 1) == ends[1] && !guard->never)
        text_add(&emitter->loads,
                 "    if (tile.lane == LANES - 1 && %s) prefetch(%s, %" PRId64 ");\n",
                 guard_text(emitter, guard), pointer_text(emitter, site, ends[0]), bytes);
}
