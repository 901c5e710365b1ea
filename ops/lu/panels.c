/* Chooses the groups, threads and registers that hold a panel. Nearby heights get the same choice,
 * and so the same kernel. */
#include "ops/lu/lu.h"

enum {
    WIDEST = 32,
    MOST_HELD = 16,
    MOST_GROUPS = 128,
    CLUSTER_SHARE = 64,
    CANDIDATE_BYTES = 16,
    NARROW_TAG_ROWS = 1 << 15,
    /* With more multiprocessors than this, some cluster of them has 16. */
    LARGE_CLUSTER_MULTIPROCESSORS = 120,
};

static int64_t tuned(const struct listing *listing, const char *name, int64_t usual)
{
    return listing->node->services->tuning(listing->node, name, usual);
}

/* More groups have less to do between one column's trip and the next. They get `share` rows each,
 * while there are multiprocessors to spare, and in any case no more than fit their registers. */
static int64_t count_groups(const struct listing *listing, int64_t height, int64_t share,
                            int64_t spare, int64_t most)
{
    const int64_t fitting = GROUP_THREADS * STAGE_WORDS / WIDEST / value_words(listing->matrices);
    int64_t groups = 1;
    while (2 * groups <= most &&
           (height > groups * fitting || (height > groups * share && 2 * groups <= spare)))
        groups *= 2;
    return groups;
}

static struct panel in_cluster(const struct listing *listing, int64_t height)
{
    const gpuops_target *target = listing->steps->target;
    const bool large =
        target->architecture < 120 && target->multiprocessors > LARGE_CLUSTER_MULTIPROCESSORS;
    const int64_t most = tuned(listing, "lu_cluster",
                               target->architecture < 90 ? 1
                               : large                   ? 16
                                                         : 8);
    const int64_t groups = height <= 2 * CLUSTER_SHARE
                               ? 1
                               : count_groups(listing, height, CLUSTER_SHARE,
                                              target->multiprocessors / listing->count, most);
    return (struct panel){.groups = groups, .tile_on_chip = true};
}

/* A trip through device memory takes twice as long, but reaches every multiprocessor. */
static struct panel in_grid(const struct listing *listing, int64_t height)
{
    const gpuops_target *target = listing->steps->target;
    const int64_t spare = target->groups_progress ? target->multiprocessors / listing->count : 1;
    const int64_t groups = count_groups(listing, height, GROUP_THREADS, lesser(spare, WARP),
                                        lesser(spare, MOST_GROUPS));
    return (struct panel){
        .groups = groups, .threads = GROUP_THREADS, .tile_on_chip = true, .cooperative = true};
}

/* 1, 2, 3, 4, 6, 8, 10, ..., 16, 24, 32, ... */
static int64_t round_held(int64_t held)
{
    int64_t unit = held <= 4 ? 1 : 2;
    while (held > MOST_HELD && held > 4 * unit)
        unit *= 2;
    return round_up(held, unit);
}

static int64_t slot_count(const struct listing *listing, const struct panel *panel)
{
    return listing->steps->target->cuda ? panel->lanes / WARP : panel->lanes;
}

/* At least the size of `struct room` in lu_panel.cl. */
static int64_t room_bytes(const struct listing *listing, const struct panel *panel)
{
    const int64_t bytes = listing->matrices->type->bytes;
    const int64_t tile = panel->held * panel->lanes * tile_pitch(listing->matrices, panel->width);
    const int64_t letters = panel->groups > 1 ? 2 * panel->groups : 0;
    return (panel->width * (listing->block + QUAD + letters) + panel->tile_on_chip * tile) * bytes +
           (slot_count(listing, panel) + panel->width + letters + 2) * CANDIDATE_BYTES;
}

/* Narrows the panel until its rows fit in registers, and its tile on chip if it is to be there. */
static bool fit(const struct listing *listing, int64_t height, struct panel *panel)
{
    const gpuops_target *target = listing->steps->target;
    const int64_t words = value_words(listing->matrices);
    const int64_t most_words = lesser(STAGE_WORDS, 40 * 1024 / panel->threads);
    const int64_t rows = divide_up(height, panel->groups);
    panel->lanes = panel->threads;
    while (target->cuda && panel->tile_on_chip && panel->lanes > 2 * WARP &&
           rows <= panel->lanes / 2)
        panel->lanes /= 2;
    panel->held = round_held(divide_up(rows, panel->lanes));
    if (panel->threads > target->max_threads || panel->held > MOST_HELD)
        return false;
    /* A tile in device memory must end where the padded rows do. */
    const int64_t widest =
        panel->tile_on_chip ? lesser(tuned(listing, "lu_width", WIDEST), lesser(WIDEST, 64 / words))
                            : 2 * QUAD;
    for (panel->width = widest; panel->width >= QUAD; panel->width /= 2)
        if (panel->held * panel->width * words <= most_words &&
            room_bytes(listing, panel) <= target->max_shared_bytes)
            return true;
    return false;
}

/* The widest panel whose tile is on chip; of width 0 if there is none worth having. */
static struct panel fit_on_chip(const struct listing *listing, int64_t height)
{
    struct panel near = in_cluster(listing, height), far = in_grid(listing, height);
    /* Threads without rows speed the updates, but keep other matrices off the multiprocessor. */
    const bool few =
        listing->count > listing->steps->target->multiprocessors && height <= GROUP_THREADS / 2;
    near.threads = few ? GROUP_THREADS / 2 : GROUP_THREADS;
    if (!fit(listing, height, &near) || (near.width == QUAD && near.groups == 1))
        near.width = 0;
    if (far.groups <= 2 * near.groups && near.width)
        return near;
    return far.groups > 1 && fit(listing, height, &far) ? far : near;
}

static struct panel find_fit(const struct listing *listing, int64_t height)
{
    const bool spill = tuned(listing, "lu_spill", 0);
    struct panel panel = fit_on_chip(listing, height);
    if (panel.width && !spill && tuned(listing, "lu_tile", 1))
        return panel;
    panel = (struct panel){.groups = 1};
    for (panel.threads = 2 * GROUP_THREADS; !spill && panel.threads >= GROUP_THREADS;
         panel.threads /= 2)
        if (fit(listing, height, &panel))
            return panel;
    panel.lanes = panel.threads = lesser(2 * GROUP_THREADS, listing->steps->target->max_threads);
    panel.held = round_held(divide_up(height, panel.threads));
    panel.width = QUAD;
    panel.spilled = true;
    return panel;
}

static const char *describe(const struct listing *listing, const struct panel *panel)
{
    const int64_t rows = panel->held * panel->lanes;
    const bool large_tiles = value_words(listing->matrices) == 1 &&
                             panel->threads <= GROUP_THREADS && rows > GROUP_THREADS / 2;
    const struct macro macros[] = {
        {"BLOCK", listing->block},
        {"WIDTH", panel->width},
        {"PHASE", lu_phase(listing->node, panel->width)},
        {"PITCH", panel->tile_on_chip ? tile_pitch(listing->matrices, panel->width) : QUAD},
        {"SHARERS", panel->groups},
        {"LANES", panel->lanes},
        {"HELD", panel->held},
        {"SLOT_COUNT", slot_count(listing, panel)},
        {"TILE_ROWS", large_tiles ? 8 : 4},
        {"TAG_BITS", panel->groups * rows <= NARROW_TAG_ROWS ? 32 : 64},
        {"TILE_ON_CHIP", panel->tile_on_chip},
        {"SPILLED", panel->spilled},
        {"SPILL_BYTES", panel->spill_bytes},
        {"OFFICE_BYTES", OFFICE_BYTES},
        {0}};
    return lu_macros(listing, macros);
}

struct panel lu_choose_panel(const struct listing *listing, int64_t height)
{
    struct panel panel = find_fit(listing, height);
    const int64_t bytes = listing->matrices->type->bytes;
    const int64_t row_bytes =
        listing->block * bytes + panel.spilled * (QUAD * bytes + CANDIDATE_BYTES);
    panel.spill_bytes = panel.tile_on_chip ? 0 : panel.held * panel.lanes * row_bytes;
    panel.shared_bytes = room_bytes(listing, &panel);
    panel.macros = describe(listing, &panel);
    return panel;
}
