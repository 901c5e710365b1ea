/* A depth-first search with a stack of its own, so that long chains are safe. */
#include "schedule/graph/order.h"

enum state { UNSEEN, ON_STACK, PLACED };
enum { MOST_SHOWN = 12 };

struct search {
    const struct needs *needs;
    enum state *states;
    int *taken; /* How many of an item's needs have been followed. */
    int *stack;
    int depth;
};

static gpuops_status refuse_cycle(struct site site, const struct search *search,
                                  struct need closing)
{
    int first = 0;
    while (search->stack[first] != closing.item)
        first++;
    struct text text = {.arena = site.arena};
    for (int i = first; i < search->depth && i < first + MOST_SHOWN; i++) {
        const int item = search->stack[i];
        text_add(&text, " <- %s", search->needs[item].list.items[search->taken[item] - 1].name);
    }
    site.place = search->needs[closing.item].place;
    return REFUSE_AT(site, "%s depends on itself, in the cycle %s%s%s",
                     json_quote(site.arena, closing.name), closing.name, text_string(&text),
                     search->depth - first > MOST_SHOWN ? " <- ..." : "");
}

static void visit(struct search *search, int item)
{
    if (search->states[item] != UNSEEN)
        return;
    search->states[item] = ON_STACK;
    search->stack[search->depth++] = item;
}

gpuops_status order_by_needs(struct site site, int count, const struct needs *needs, int **order)
{
    struct search search = {needs, NEW_ARRAY(site.arena, enum state, count),
                            NEW_ARRAY(site.arena, int, count), NEW_ARRAY(site.arena, int, count),
                            0};
    *order = NEW_ARRAY(site.arena, int, count);
    for (int root = 0, placed = 0; root < count; root++) {
        visit(&search, root);
        while (search.depth) {
            const int item = search.stack[search.depth - 1];
            if (search.taken[item] == needs[item].list.count) {
                search.states[item] = PLACED;
                (*order)[placed++] = item;
                search.depth--;
                continue;
            }
            const struct need need = needs[item].list.items[search.taken[item]++];
            if (search.states[need.item] == ON_STACK)
                return refuse_cycle(site, &search, need);
            visit(&search, need.item);
        }
    }
    return GPUOPS_OK;
}
