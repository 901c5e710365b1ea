/* How threads share the rows and entries of the layout. A crew of groups solves a problem. A group
 * has TEAMS teams, and a team takes a slice of adjacent rows at a time, up to ROWS for each thread.
 * A team is a warp where the device has them, and otherwise one thread. */

enum { PACK = 4, NAP_NANOSECONDS = 20 };

#if IS_CUDA
#define TEAM 32
#define TEAM_BARRIER() __syncwarp()
#elif defined(cl_nv_compiler_options)
#define TEAM 32
#define TEAM_BARRIER() __asm__ volatile("bar.warp.sync -1;" ::: "memory")
#else
#define TEAM 1
#endif

#define TEAMS (GROUP_THREADS / TEAM)
#define TEAM_SCRATCH_BYTES (TEAM * PACKS * PACK * (int)sizeof(REAL))
#define EACH_ROW(i) UNROLL for (int i = 0; i < ROWS; i++)
#define EACH_PACK(i, packs) UNROLL for (int i = 0; i < PACKS; i++) if (i < (packs))
#define EACH_ENTRY(i, j, packs) \
    EACH_PACK (i, packs)        \
    UNROLL for (int j = 0; j < PACK; j++)

struct layout {
    i64 n;
    GLOBAL const i32 *positions, *offsets, *columns, *piece_starts;
    GLOBAL const i32 *colors; /* The table of colours. */
    GLOBAL const REAL *values, *diagonal;
};

struct team {
    int lane, number;  /* The thread within the team, and the team within the group. */
    int group, groups; /* Within the crew. */
    SHARED u8 *scratch;
};

struct range {
    i32 begin, end;
};

/* Each team takes `rounds` slices of `length` rows, and each group's are adjacent. */
struct division {
    struct range own; /* The group's. */
    i32 rounds, length;
};

STAGE struct division divide_rows(struct range rows, u32 share, struct team team)
{
    const u32 count = (u32)(rows.end - rows.begin);
    const u32 rounds = (share + TEAMS * TEAM * ROWS - 1) / (TEAMS * TEAM * ROWS);
    const u32 per_round = rounds == 1 ? share : (share + rounds - 1) / rounds;
    const struct division division = {
        {rows.begin + (i32)LEAST((u32)team.group * share, count),
         rows.begin + (i32)LEAST((u32)(team.group + 1) * share, count)},
        (i32)rounds,
        (i32)((per_round + TEAMS - 1) / TEAMS)};
    return division;
}

STAGE struct range slice_of(struct division division, i32 round, struct team team)
{
    const i32 begin = division.own.begin + (round * TEAMS + team.number) * division.length;
    const struct range slice = {LEAST(begin, division.own.end),
                                LEAST(begin + division.length, division.own.end)};
    return slice;
}

STAGE i32 row_in(struct range slice, int i, struct team team)
{
    return slice.begin + i * TEAM + team.lane;
}

/* Where one part's entries are: the whole slice's, and those of the thread's rows. */
struct span {
    i32 first, last;
    i32 begin[ROWS], end[ROWS];
};

STAGE struct range find_entries(const struct layout *layout, int part, struct range slice)
{
    GLOBAL const i32 *offsets = worked_out(layout->offsets + part * layout->n);
    const struct range entries = {offsets[(u32)slice.begin], offsets[(u32)slice.end]};
    return entries;
}

/* What a sweep reads of a slice. */
struct ALIGNED(16) triangle {
    struct range old, fresh;
};

STAGE struct triangle find_triangle(const struct layout *layout, int upper, struct range slice)
{
    const struct triangle triangle = {find_entries(layout, PART_LOWER_OLD + 2 * upper, slice),
                                      find_entries(layout, PART_LOWER_FRESH + 2 * upper, slice)};
    return triangle;
}

STAGE struct span find_span(const struct layout *layout, int part, struct range slice,
                            struct range entries, struct team team)
{
    GLOBAL const i32 *offsets = worked_out(layout->offsets + part * layout->n);
    struct span span;
    span.first = entries.begin;
    span.last = entries.end;
    EACH_ROW (i) {
        span.begin[i] = offsets[(u32)LEAST(row_in(slice, i, team), slice.end)];
        span.end[i] = offsets[(u32)LEAST(row_in(slice, i, team) + 1, slice.end)];
    }
    return span;
}

/* Where the pack that holds the span's first entry begins. */
STAGE i32 span_base(const struct span *span)
{
    return span->first < span->last ? span->first & -PACK : span->last;
}

typedef struct ALIGNED(16) {
    i32 parts[PACK];
} column_pack;

typedef struct ALIGNED(16) {
    REAL parts[PACK];
} value_pack;

struct chunk {
    column_pack columns[PACKS];
    value_pack values[PACKS];
};

STAGE i32 pack_start(struct team team, int i)
{
    return (i * TEAM + team.lane) * PACK;
}

STAGE void fetch_chunk(struct chunk *chunk, const struct layout *layout, const struct span *span,
                       i32 base, int packs, struct team team)
{
    GLOBAL const column_pack *columns = worked_out((GLOBAL const column_pack *)layout->columns);
    GLOBAL const value_pack *values = worked_out((GLOBAL const value_pack *)layout->values);
    EACH_PACK (i, packs) {
        /* Past the end, the last pack again: that costs less than leaving it out. */
        const u32 at =
            LEAST((u32)base / PACK + (u32)(i * TEAM + team.lane), (u32)span->last / PACK);
        chunk->columns[i] = stream_in(columns + at);
        chunk->values[i] = stream_in(values + at);
    }
}

STAGE bool span_holds(const struct span *span, i32 entry)
{
    return (u32)(entry - span->first) < (u32)(span->last - span->first);
}

#if IS_CUDA
STAGE bool any_pending(REAL found[PACKS][PACK], int packs)
{
    bool any = false;
    EACH_ENTRY (i, j, packs)
        any |= is_pending(found[i][j]);
    return any;
}
#endif

/* The elements of x at the chunk's columns. Those that the span holds are waited for. */
STAGE void gather_chunk(REAL found[PACKS][PACK], const struct chunk *chunk, const struct span *span,
                        i32 base, int packs, struct source x, struct team team)
{
    EACH_ENTRY (i, j, packs)
        found[i][j] = look_at(x, chunk->columns[i].parts[j]);
#if IS_CUDA
    if (!x.in_progress || !any_pending(found, packs))
        return;
    base = afresh(base);
    EACH_ENTRY (i, j, packs)
        found[i][j] = span_holds(span, base + pack_start(team, i) + j) ? found[i][j] : 0;
    do {
        __nanosleep(NAP_NANOSECONDS);
        EACH_ENTRY (i, j, packs)
            found[i][j] = look_again(x, chunk->columns[i].parts[j], found[i][j]);
    } while (any_pending(found, packs));
#endif
}

#define SUM REAL
#define SUM_NAME(f) narrow_##f
#include "pcg_products.cl"
#define SUM f64
#define SUM_NAME(f) wide_##f
#include "pcg_products.cl"

/* Collective. A team sums each piece of long rows. */
STAGE void sum_pieces(GLOBAL f64 *piece_sums, const struct layout *layout, struct range pieces,
                      GLOBAL const REAL *x, bool magnitudes, struct team team)
{
    for (i32 piece = pieces.begin + team.number * team.groups + team.group; piece < pieces.end;
         piece += TEAMS * team.groups) {
        const i32 end = layout->piece_starts[piece + 1];
        f64 sum = 0;
        NO_UNROLL
        for (i32 at = layout->piece_starts[piece] + team.lane; at < end; at += PACK * TEAM) {
            UNROLL
            for (int j = 0; j < PACK; j++) {
                const i32 entry = LEAST(at + j * TEAM, end - 1);
                const f64 product = (f64)layout->values[entry] * (f64)x[layout->columns[entry]];
                sum += at + j * TEAM >= end ? 0 : magnitudes ? fabs(product) : product;
            }
        }
#if TEAM > 1
        SHARED f64 *lane_sums = (SHARED f64 *)team.scratch;
        for (int distance = TEAM / 2; distance; distance /= 2) {
            lane_sums[team.lane] = sum;
            TEAM_BARRIER();
            sum += lane_sums[team.lane ^ distance];
            TEAM_BARRIER();
        }
#endif
        if (team.lane == 0)
            piece_sums[piece] = sum;
    }
}

STAGE f64 sum_row_pieces(GLOBAL const f64 *piece_sums, const struct layout *layout, int upper,
                         i32 row)
{
    GLOBAL const i32 *pieces = layout->offsets + PART_LOWER_PIECES * layout->n;
    GLOBAL const i32 *own = pieces + upper * layout->n + row;
    f64 sum = 0;
    NO_UNROLL
    for (i32 piece = own[0] - pieces[0], end = own[1] - pieces[0]; piece < end; piece += PACK) {
        UNROLL
        for (int j = 0; j < PACK; j++)
            sum += piece + j < end ? piece_sums[piece + j] : 0;
    }
    return sum;
}
