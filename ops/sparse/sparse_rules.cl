/* What the host and the devices must agree on to the bit. This is C as well as device code. */
#ifndef GPUOPS_SPARSE_RULES
#define GPUOPS_SPARSE_RULES

/* A failure code is a fault and the row, or the problem, that has it. The least code is reported,
 * so a fault comes before those that it can cause. */
enum fault {
    FAULT_INDPTR_START,
    FAULT_INDPTR_FALLS,
    FAULT_INDPTR_OVERRUNS,
    FAULT_COLUMN,
    FAULT_ONE_SIDED_EDGE,
    FAULT_NOT_FINITE,
    FAULT_DIAGONAL,
    FAULT_UNSYMMETRIC,
    FAULT_SAME_COLOR,
    FAULT_SOLVE /* Its place is problem * OUTCOMES + outcome. */
};

/* The first four are the values of pcg_mcgs's `status`. */
enum outcome { CONVERGED, OUT_OF_ITERATIONS, STALLED, INDEFINITE, NOT_FINITE, OUTCOMES };

enum { FAULT_SHIFT = 56 };
#define NO_FAULT (~(u64)0)

STAGE u64 fault_code(enum fault fault, i64 place)
{
    return (u64)fault << FAULT_SHIFT | (u64)place;
}

/* Whether the run fails, for a graph that does or does not take pcg_mcgs's `status`. */
STAGE bool fault_fails_run(u64 code, bool takes_status)
{
    const int fault = (int)(code >> FAULT_SHIFT);
    return !takes_status || fault <= FAULT_COLUMN || fault == FAULT_SAME_COLOR;
}

/* A row spans entries `begin` to `end` of `entries`. */
STAGE u64 check_row_span(i64 row, i64 begin, i64 end, i64 entries)
{
    if (row == 0 && begin != 0)
        return fault_code(FAULT_INDPTR_START, row);
    if (end < begin)
        return fault_code(FAULT_INDPTR_FALLS, row);
    return end > entries ? fault_code(FAULT_INDPTR_OVERRUNS, row) : NO_FAULT;
}

/* One to one. */
STAGE u32 scramble(u32 x)
{
    x = (x ^ x >> 16) * 0x85ebca6bU;
    x = (x ^ x >> 13) * 0xc2b2ae35U;
    return x ^ x >> 16;
}

/* ---- Colouring: first fit in rising order of scramble(vertex), then passes that balance. ---- */

enum {
    COLOR_WINDOW = 64, /* Colours are looked at this many at a time, as bits. */
    BALANCING_PASSES = 16,
    CROWDED_ROW = 1024, /* A vertex with more entries keeps its first colour. */
};

/* In a turn, vertices leave one colour that is over its share by more than a 128th. */
struct turn {
    i32 color, pass;
    i32 color_count, share;
};

/* Moves on to the next turn, if there is one. The first follows colour -1 of pass 0. */
STAGE bool next_turn(struct turn *turn, GLOBAL const i32 *sizes)
{
    for (; turn->pass < BALANCING_PASSES; turn->pass++, turn->color = -1)
        while (++turn->color < turn->color_count)
            if (sizes[turn->color] - turn->share > turn->share / 128)
                return true;
    return false;
}

/* A vertex's lot, below its colour's size. Only lots below the colour's excess can move. */
STAGE i32 draw_lot(struct turn turn, GLOBAL const i32 *sizes, i32 vertex)
{
    const u32 draw = scramble(scramble((u32)vertex) + (u32)turn.pass + 1);
    return (i32)((u64)draw * (u64)sizes[turn.color] >> 32);
}

/* The first of the colours among which a vertex chooses. */
STAGE i32 draw_window(struct turn turn, i32 vertex)
{
    const u32 color = scramble(scramble((u32)vertex) - (u32)turn.pass - 1) % (u32)turn.color_count;
    return (i32)color / COLOR_WINDOW * COLOR_WINDOW;
}

STAGE i32 room_in(struct turn turn, GLOBAL const i32 *sizes, i32 color, u64 taken)
{
    const bool open = !(taken >> color % COLOR_WINDOW & 1) && sizes[color] < turn.share;
    return open ? turn.share - sizes[color] : 0;
}

/* Where a vertex goes whose neighbours have the colours `taken`. On average no colour gains more
 * than it has room for, and the turn's loses no more than its excess. */
STAGE i32 choose_color(struct turn turn, GLOBAL const i32 *sizes, i32 lot, i32 window, u64 taken)
{
    const i32 end =
        turn.color_count - window < COLOR_WINDOW ? turn.color_count : window + COLOR_WINDOW;
    const i64 excess = sizes[turn.color] - turn.share;
    i64 room = 0;
    for (i32 color = window; color < end; color++)
        room += room_in(turn, sizes, color, taken);
    i64 place = room > excess ? lot * room / excess : lot;
    for (i32 color = window; color < end; color++) {
        place -= room_in(turn, sizes, color, taken);
        if (place < 0)
            return color;
    }
    return turn.color;
}

/* ---- Symmetry. ----
 * Each entry, scaled to a unit diagonal and by a weight drawn for its pair, is added in fixed point
 * to the lesser of its row and column: entries above the diagonal with one sign, and those below
 * with the other. In a symmetric matrix they cancel, whatever their order and duplicates. */

#if HAS_F64
#define SYMMETRY_UNIT 0x1p40
#define SYMMETRY_TOLERANCE 2e-5

STAGE u64 symmetry_term(i32 row, i32 column, f64 scaled)
{
    const u32 draw =
        scramble(scramble((u32)(row < column ? row : column)) + (u32)(row < column ? column : row));
    const f64 weight = (draw & 1 ? SYMMETRY_UNIT : -SYMMETRY_UNIT) * (1 + (f64)draw * 0x1p-32);
    const u64 term = (u64)(i64)(fmin(fmax(scaled, -0x1p21), 0x1p21) * weight);
    return row < column ? term : 0 - term;
}

STAGE bool terms_cancel(u64 sum)
{
    return fabs((f64)(i64)sum) <= SYMMETRY_TOLERANCE * SYMMETRY_UNIT;
}
#endif

/* ---- The layout that pcg_mcgs sweeps. ----
 * A row's position is its place in the order of colours. Entries are sorted by part, and within a
 * part by their row's position; offsets[part * n + position] is where a row's begin. An entry is
 * fresh if its column has the colour next to its row's, so that its value is the last to be ready.
 */

enum part {
    PART_LOWER_OLD,
    PART_LOWER_FRESH,
    PART_UPPER_OLD,
    PART_UPPER_FRESH,
    PART_DIAGONAL,
    PART_LOWER_LONG, /* All of a long triangle of a row, which is summed in pieces. */
    PART_UPPER_LONG,
    PART_LOWER_PIECES, /* These two count pieces, and hold no entries. */
    PART_UPPER_PIECES,
    PARTS
};

enum {
    ENTRY_CLASSES = PART_DIAGONAL + 1, /* The parts that an entry has if its row is not long. */
    LONG_TRIANGLE = 256,
    PIECE_ENTRIES = 2048,
    SPARE_ENTRIES = 4,
    /* The table of colours is their count, then for each and one more: its first position, its
     * first lower piece and its first upper piece. */
    COLOR_FIELDS = 3,
};

/* Each of a crew's groups owns an equal run of each colour's rows. A colour is near if a group can
 * keep its run on chip, in the slots from `slot`. Where a row's group owns an entry's column too,
 * and that is near, the layout has NEAR_COLUMN + slot in place of the column's position. */
#define NEAR_COLUMN (-0x7fffffff - 1)

struct run {
    i32 length;
    i32 slot; /* -1 if the colour is not near. */
};

STAGE struct run find_run(i32 color, i32 begin, i32 end, i32 groups, i32 slots)
{
    const i32 length = (i32)(((u32)(end - begin) + (u32)groups - 1) / (u32)groups);
    const i64 slot = (i64)((u32)begin / (u32)groups) + color;
    const struct run run = {length, slot + length <= slots ? (i32)slot : -1};
    return run;
}

/* The vectors of one solve, by position. The first NEAR_VECTORS have slots too. */
enum vector {
    VECTOR_SWEPT, /* Two, which sweeps solve for in turn. */
    VECTOR_DIRECTION = VECTOR_SWEPT + 2,
    VECTOR_RECURRENCE, /* (D + L)^-1 times the residual, as the iteration carries it. */
    VECTOR_CORRECTION, /* To the base, since the last restart. */
    VECTOR_BASE,
    VECTOR_CANDIDATE,
    VECTOR_RESIDUAL,
    VECTOR_RIGHT_SIDE,
    VECTORS,
    NEAR_VECTORS = VECTOR_CORRECTION
};

enum {
    SOLVE_SUMS = 3,
    SOLVE_STATE_BYTES = 256,
    COUNTER_PITCH = 32, /* Words from one crew's barrier to the next. */
    /* Which optional ports and parameters a solve has. */
    HAS_X0 = 1,
    HAS_STATUS = 2,
    HAS_ITERATIONS = 4,
    HAS_RESIDUAL = 8,
    HAS_RTOL = 16,
};

#endif
