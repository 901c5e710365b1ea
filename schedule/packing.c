/* Walks through the steps as an allocator would: an item takes the smallest gap that holds it, and
 * the gaps that items leave join their neighbours. */
#include "schedule/packing.h"

#include "plugin/base/types.h"

#include <stdlib.h>

/* Looking at no more gaps than this for each item keeps the time near linear. */
enum { SEARCHED_GAPS = 256 };

/* A stretch of the block: an item's, or a gap. */
struct span {
    int64_t offset, bytes;
    bool is_gap;
    struct span *below, *above;
    struct span *newer_gap, *older_gap;
};

struct block {
    struct arena *arena;
    struct span *top; /* An empty span at the end. */
    struct span *newest_gap;
};

struct event {
    int64_t time; /* Within a step, every item starts before any ends. */
    int64_t bytes;
    int item;
};

static void open_gap(struct block *block, struct span *span)
{
    span->is_gap = true;
    span->newer_gap = NULL;
    span->older_gap = block->newest_gap;
    if (span->older_gap)
        span->older_gap->newer_gap = span;
    block->newest_gap = span;
}

static void close_gap(struct block *block, struct span *gap)
{
    gap->is_gap = false;
    if (gap->older_gap)
        gap->older_gap->newer_gap = gap->newer_gap;
    *(gap->newer_gap ? &gap->newer_gap->older_gap : &block->newest_gap) = gap->older_gap;
}

/* Makes a new span of the first `bytes` of `span`. */
static struct span *split(struct block *block, struct span *span, int64_t bytes)
{
    struct span *part = NEW(block->arena, struct span);
    *part = (struct span){span->offset, bytes, .below = span->below, .above = span};
    if (part->below)
        part->below->above = part;
    span->below = part;
    span->offset += bytes;
    span->bytes -= bytes;
    return part;
}

static void absorb_below(struct span *span)
{
    const struct span *below = span->below;
    span->offset = below->offset;
    span->bytes += below->bytes;
    span->below = below->below;
    if (span->below)
        span->below->above = span;
}

static struct span *smallest_gap(const struct block *block, int64_t bytes)
{
    struct span *best = NULL;
    struct span *gap = block->newest_gap;
    for (int searched = 0; gap && searched < SEARCHED_GAPS; searched++, gap = gap->older_gap)
        if (gap->bytes >= bytes && (!best || gap->bytes < best->bytes))
            best = gap;
    return best;
}

static struct span *take(struct block *block, int64_t bytes)
{
    struct span *gap = smallest_gap(block, bytes);
    if (gap && gap->bytes > bytes)
        return split(block, gap, bytes);
    if (gap) {
        close_gap(block, gap);
        return gap;
    }
    struct span *top = block->top;
    if (top->below && top->below->is_gap) {
        close_gap(block, top->below);
        absorb_below(top);
    }
    struct span *span = split(block, top, bytes);
    top->bytes = 0;
    return span;
}

static void give_back(struct block *block, struct span *span)
{
    if (span->below && span->below->is_gap) {
        close_gap(block, span->below);
        absorb_below(span);
    }
    if (span->above->is_gap) {
        span = span->above;
        close_gap(block, span);
        absorb_below(span);
    }
    open_gap(block, span);
}

/* By time, and then the largest first. */
static int compare_events(const void *left, const void *right)
{
    const struct event *a = left;
    const struct event *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    if (a->bytes != b->bytes)
        return a->bytes > b->bytes ? -1 : 1;
    return a->item - b->item;
}

int64_t pack_items(struct arena *arena, struct packed_item *items, int count)
{
    struct event *events = NEW_ARRAY(arena, struct event, 2 * (size_t)count);
    size_t event_count = 0;
    for (int i = 0; i < count; i++) {
        items[i].offset = 0;
        if (!items[i].bytes)
            continue;
        events[event_count++] = (struct event){2 * (int64_t)items[i].first_step, items[i].bytes, i};
        events[event_count++] = (struct event){2 * (int64_t)items[i].last_step + 1, 0, i};
    }
    qsort(events, event_count, sizeof *events, compare_events);

    struct block block = {arena, NEW(arena, struct span), NULL};
    struct span **spans = NEW_ARRAY(arena, struct span *, count);
    for (const struct event *event = events; event < events + event_count; event++) {
        if (!event->bytes) {
            give_back(&block, spans[event->item]);
        } else if (event->bytes < INT64_MAX - PACKING_ALIGNMENT - block.top->offset) {
            spans[event->item] = take(&block, round_up(event->bytes, PACKING_ALIGNMENT));
            items[event->item].offset = spans[event->item]->offset;
        } else {
            return INT64_MAX;
        }
    }
    return block.top->offset;
}
