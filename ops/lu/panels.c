/* Chooses the groups, threads and registers that hold a panel. Nearby heights get the same choice,
 * and so the same kernel. */
#include "ops/lu/lu.h"

#include <inttypes.h>

enum {
    WIDEST = 32,
    MOST_HELD = 16,
    CANDIDATE_BYTES = 16,
    NARROW_TAG_ROWS = 1 << 15,
    /* With more multiprocessors than this, some cluster of them has 16. */
    LARGE_CLUSTER_MULTIPROCESSORS = 120,
};

static int64_t tuned(const struct listing *listing, const char *name, int64_t usual)
{
    return listing->node->services->tuning(listing->node, name, usual);
}

/* A cluster pays a trip through its network for each column, and gets less to do between them. */
static int64_t cluster_groups(const struct listing *listing, int64_t height)
{
    const gpuops_target *target = listing->steps->target;
    const int64_t words = value_words(listing->matrices);
    if (target->architecture < 90 || height <= tuned(listing, "lu_alone", 128))
        return 1;
    const bool large =
        target->architecture < 120 && target->multiprocessors > LARGE_CLUSTER_MULTIPROCESSORS;
    const int64_t most = tuned(listing, "lu_cluster", large ? 16 : 8);
    int64_t groups = 1;
    while (groups < most && (height * words > groups * GROUP_THREADS * STAGE_WORDS / WIDEST ||
                             (height > groups * tuned(listing, "lu_share", 64) &&
                              2 * groups * listing->count <= target->multiprocessors)))
        groups *= 2;
    return groups;
}

/* 1, 2, 3, 4, 6, 8, 12, ... */
static int64_t round_held(int64_t held)
{
    int64_t unit = 1;
    while (held > 4 * unit)
        unit *= 2;
    return padded(held, unit);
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
           (slot_count(listing, panel) + panel->width + letters + 1) * CANDIDATE_BYTES;
}

/* Narrows the panel until its rows fit in registers, and its tile on chip if it is to be there. */
static bool fit(const struct listing *listing, int64_t height, struct panel *panel)
{
    const gpuops_target *target = listing->steps->target;
    const int64_t words = value_words(listing->matrices);
    const int64_t most_words = lesser(STAGE_WORDS, 40 * 1024 / panel->threads);
    const int64_t rows = parts_of(height, panel->groups);
    panel->lanes = panel->threads;
    while (target->cuda && panel->tile_on_chip && panel->lanes > 2 * WARP &&
           rows <= panel->lanes / 2)
        panel->lanes /= 2;
    panel->held = round_held(parts_of(rows, panel->lanes));
    if (panel->threads > target->max_threads || panel->held > MOST_HELD)
        return false;
    /* A tile in the matrix must end where its padded rows do. */
    const int64_t widest =
        panel->tile_on_chip ? tuned(listing, "lu_width", lesser(WIDEST, 64 / words)) : 2 * QUAD;
    for (panel->width = widest; panel->width >= QUAD; panel->width /= 2)
        if (panel->held * panel->width * words <= most_words &&
            room_bytes(listing, panel) <= target->max_shared_bytes)
            return true;
    return false;
}

static struct panel find_fit(const struct listing *listing, int64_t height)
{
    struct panel panel = {.groups = cluster_groups(listing, height), .tile_on_chip = true};
    /* Threads without rows speed the updates, but keep other matrices off the multiprocessor. */
    const bool few =
        listing->count > listing->steps->target->multiprocessors && height <= GROUP_THREADS / 2;
    panel.threads = tuned(listing, "lu_threads", few ? GROUP_THREADS / 2 : GROUP_THREADS);
    const bool spill = tuned(listing, "lu_spill", 0);
    if (!spill && tuned(listing, "lu_tile", 1) && fit(listing, height, &panel) &&
        (panel.width > QUAD || panel.groups > 1))
        return panel;
    panel = (struct panel){.groups = 1};
    for (panel.threads = tuned(listing, "lu_tall_threads", 2 * GROUP_THREADS);
         !spill && panel.threads >= GROUP_THREADS; panel.threads /= 2)
        if (fit(listing, height, &panel))
            return panel;
    panel.lanes = panel.threads = lesser(2 * GROUP_THREADS, listing->steps->target->max_threads);
    panel.held = round_held(parts_of(height, panel.threads));
    panel.width = QUAD;
    panel.spilled = true;
    panel.spill_bytes =
        panel.held * panel.threads * (QUAD * listing->matrices->type->bytes + CANDIDATE_BYTES);
    return panel;
}

struct panel lu_choose_panel(const struct listing *listing, int64_t height)
{
    struct panel panel = find_fit(listing, height);
    const bool narrow_tags = panel.groups * panel.lanes * panel.held <= NARROW_TAG_ROWS;
    const int64_t tile_rows = value_words(listing->matrices) == 1 &&
                                      panel.threads <= GROUP_THREADS &&
                                      panel.held * panel.lanes > 128
                                  ? 8
                                  : 4;
    panel.shared_bytes = room_bytes(listing, &panel);
    panel.macros = listing->node->services->format(
        listing->node,
        "#define BLOCK %" PRId64 "\n#define WIDTH %" PRId64 "\n#define PHASE %" PRId64
        "\n#define PITCH %" PRId64 "\n#define HELD %" PRId64 "\n#define SLOT_COUNT %" PRId64
        "\n#define TILE_ROWS %" PRId64
        "\n#define TAG_BITS %d\n#define TILE_ON_CHIP %d\n#define SPILLED %d\n#define LANES %" PRId64
        "\n",
        listing->block, panel.width, lu_phase(listing->node, panel.width),
        tile_pitch(listing->matrices, panel.width), panel.held, slot_count(listing, &panel),
        tuned(listing, "lu_tile_rows", tile_rows), narrow_tags ? 32 : 64, panel.tile_on_chip,
        panel.spilled, panel.lanes);
    return panel;
}
