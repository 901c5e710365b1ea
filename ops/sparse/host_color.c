/* Colouring on the host, one vertex at a time. It gives the colours that the devices give. */
#include "ops/sparse/sparse.h"

#include <string.h>

struct coloring {
    struct csr graph;
    i64 *colors; /* -1 until a vertex has one. */
    u64 *items;  /* Vertices in the low halves. */
    i32 *sizes;
};

gpuops_status color_prepare(gpuops_node *node, size_t *scratch_bytes)
{
    const struct sparse *sparse = node->state;
    *scratch_bytes = (size_t)sparse->rows * (sizeof(u64) + sizeof(i32));
    return GPUOPS_OK;
}

static u64 neighbours_colors(const struct coloring *coloring, i32 vertex, i32 window)
{
    const struct csr *graph = &coloring->graph;
    u64 taken = 0;
    for (i32 at = graph->indptr[vertex]; at < graph->indptr[vertex + 1]; at++) {
        const i64 bit = coloring->colors[graph->indices[at]] - window;
        if (graph->indices[at] != vertex && bit >= 0 && bit < COLOR_WINDOW)
            taken |= UINT64_C(1) << bit;
    }
    return taken;
}

/* Returns the number of colours. */
static i32 fit_first(const struct coloring *coloring)
{
    const i32 n = coloring->graph.rows;
    for (i32 vertex = 0; vertex < n; vertex++) {
        coloring->items[vertex] = (u64)scramble((u32)vertex) << 32 | (u32)vertex;
        coloring->colors[vertex] = -1;
        coloring->sizes[vertex] = 0;
    }
    sort_keyed_rows(coloring->items, n);
    i32 count = 0;
    for (i32 i = 0; i < n; i++) {
        const i32 vertex = (i32)(u32)coloring->items[i];
        i32 color = 0;
        u64 open;
        while (!(open = ~neighbours_colors(coloring, vertex, color)))
            color += COLOR_WINDOW;
        color += __builtin_ctzll(open);
        coloring->colors[vertex] = color;
        coloring->sizes[color]++;
        count = color < count ? count : color + 1;
    }
    return count;
}

/* Every vertex chooses before any moves. */
static void take_turn(const struct coloring *coloring, struct turn turn)
{
    const i32 *indptr = coloring->graph.indptr;
    i32 *sizes = coloring->sizes, moves = 0;
    for (i32 vertex = 0; vertex < coloring->graph.rows; vertex++) {
        if (coloring->colors[vertex] != turn.color)
            continue;
        const i32 lot = draw_lot(turn, sizes, vertex), window = draw_window(turn, vertex);
        if (lot >= sizes[turn.color] - turn.share ||
            indptr[vertex + 1] - indptr[vertex] > CROWDED_ROW)
            continue;
        const i32 color =
            choose_color(turn, sizes, lot, window, neighbours_colors(coloring, vertex, window));
        coloring->items[moves++] = (u64)color << 32 | (u32)vertex;
    }
    for (i32 i = 0; i < moves; i++) {
        const i32 color = (i32)(coloring->items[i] >> 32);
        coloring->colors[(u32)coloring->items[i]] = color;
        sizes[color]++;
        sizes[turn.color]--;
    }
}

static u64 verify(const struct coloring *coloring)
{
    const struct csr *graph = &coloring->graph;
    for (i32 row = 0; row < graph->rows; row++)
        for (i32 at = graph->indptr[row]; at < graph->indptr[row + 1]; at++)
            if (graph->indices[at] != row &&
                coloring->colors[graph->indices[at]] == coloring->colors[row])
                return fault_code(FAULT_ONE_SIDED_EDGE, row);
    return NO_FAULT;
}

void color_execute(const gpuops_node *node, gpuops_rows *rows)
{
    const bool reports = node->services->integer(node, "reports");
    struct coloring coloring = {.colors = rows->outputs[0], .items = rows->scratch};
    u64 fault = csr_open(node, rows, &coloring.graph);
    const i32 n = coloring.graph.rows;
    if (!n)
        return;
    coloring.sizes = (i32 *)(coloring.items + n);
    if (fault == NO_FAULT) {
        struct turn turn = {.color = -1, .color_count = fit_first(&coloring)};
        turn.share = (i32)divide_up(n, clamp(turn.color_count, 1, n));
        while (next_turn(&turn, coloring.sizes))
            take_turn(&coloring, turn);
        fault = reports ? verify(&coloring) : NO_FAULT;
    }
    if (fault != NO_FAULT)
        memset(coloring.colors, 0, (size_t)n * sizeof *coloring.colors);
    if (reports)
        rows->failure = fault;
}
