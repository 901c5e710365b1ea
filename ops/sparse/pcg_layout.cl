/* Builds the layout of sparse_rules.cl from a pattern and its rows' order. All the work is by entry
 * or by row and takes a fixed time for each, so long rows need no care: an entry's class is a bit
 * in a map, and a scan of the maps' counts tells how many of a class lie between any two entries.
 * After a fault, nothing is built. */
#include "sparse_common.cl"

enum { WORD_BITS = 32 };

/* `numbers` has, by position, the colours numbered without gaps. */
STAGE void invert_order(GLOBAL i32 *positions, GLOBAL i32 *row_colors, GLOBAL const i64 *order,
                        GLOBAL const i32 *numbers, i64 n, SHARED u8 *shared)
{
    const i64 position = THREAD_NUMBER;
    if (position < n) {
        positions[order[position]] = (i32)position;
        row_colors[order[position]] = numbers[position];
    }
}

/* An entry that joins two rows of one colour has no class. */
STAGE int class_of(i32 row, i32 column, GLOBAL const i32 *row_colors)
{
    const i32 distance = row_colors[column] - row_colors[row];
    if (distance == 0)
        return row == column ? PART_DIAGONAL : ENTRY_CLASSES;
    return (distance < 0 ? PART_LOWER_OLD : PART_UPPER_OLD) + (distance == 1 || distance == -1);
}

/* `maps` and `counts` have `words` for each class. */
STAGE void classify_entries(GLOBAL u32 *maps, GLOBAL i32 *counts, GLOBAL const u64 *fault,
                            GLOBAL const i32 *entry_rows, GLOBAL const i32 *indices,
                            GLOBAL const i32 *row_colors, i64 entries, i64 words, SHARED u8 *shared)
{
    const i64 entry = THREAD_NUMBER;
    const i32 row = entry < entries && *fault == NO_FAULT ? entry_rows[entry] : -1;
    shared[GROUP_THREAD] =
        (u8)(row < 0 ? ENTRY_CLASSES : class_of(row, indices[entry], row_colors));
    GROUP_BARRIER();
    const int group_words = GROUP_THREADS / WORD_BITS;
    const int wanted = GROUP_THREAD / group_words, own = GROUP_THREAD % group_words;
    const i64 word = (i64)GROUP_NUMBER * group_words + own;
    if (wanted >= ENTRY_CLASSES || word >= words)
        return;
    u32 map = 0;
    for (int bit = 0; bit < WORD_BITS; bit++)
        map |= (u32)(shared[own * WORD_BITS + bit] == wanted) << bit;
    maps[wanted * words + word] = map;
    counts[wanted * words + word] = (i32)COUNT_BITS(map);
}

struct classes {
    GLOBAL const u32 *maps;
    GLOBAL const i32 *ranks; /* The exclusive scan of the counts. */
    i64 words;
};

STAGE i32 rank_of(struct classes classes, int wanted, i32 entry)
{
    const i64 word = wanted * classes.words + entry / WORD_BITS;
    return classes.ranks[word] +
           (i32)COUNT_BITS(classes.maps[word] & ((1U << entry % WORD_BITS) - 1));
}

STAGE i32 count_between(struct classes classes, int wanted, i32 begin, i32 end)
{
    return rank_of(classes, wanted, end) - rank_of(classes, wanted, begin);
}

/* The exclusive scan of `sizes` is the layout's offsets. */
STAGE void count_parts(GLOBAL i32 *sizes, GLOBAL const u64 *fault, GLOBAL const u32 *maps,
                       GLOBAL const i32 *ranks, GLOBAL const i32 *indptr,
                       GLOBAL const i32 *positions, i64 n, i64 words, SHARED u8 *shared)
{
    const struct classes classes = {maps, ranks, words};
    const i64 row = THREAD_NUMBER;
    if (row == 0)
        sizes[PARTS * n] = 0;
    if (row >= n)
        return;
    const i32 begin = *fault == NO_FAULT ? indptr[row] : 0;
    const i32 end = *fault == NO_FAULT ? indptr[row + 1] : 0;
    sizes += positions[row];
    sizes[PART_DIAGONAL * n] = count_between(classes, PART_DIAGONAL, begin, end);
    for (int upper = 0; upper < 2; upper++) {
        const i32 old = count_between(classes, 2 * upper, begin, end);
        const i32 fresh = count_between(classes, 2 * upper + 1, begin, end);
        const i32 in_pieces = old + fresh > LONG_TRIANGLE ? old + fresh : 0;
        sizes[(PART_LOWER_OLD + 2 * upper) * n] = in_pieces ? 0 : old;
        sizes[(PART_LOWER_FRESH + 2 * upper) * n] = in_pieces ? 0 : fresh;
        sizes[(PART_LOWER_LONG + upper) * n] = in_pieces;
        sizes[(PART_LOWER_PIECES + upper) * n] = (in_pieces + PIECE_ENTRIES - 1) / PIECE_ENTRIES;
    }
}

/* A thread for each position, and one more. */
STAGE void list_colors(GLOBAL i32 *table, GLOBAL i32 *piece_starts, GLOBAL i32 *columns,
                       GLOBAL const i32 *numbers, GLOBAL const i32 *offsets, i64 n,
                       SHARED u8 *shared)
{
    const i64 position = THREAD_NUMBER;
    if (position > n ||
        (position > 0 && position < n && numbers[position] == numbers[position - 1]))
        return;
    const i64 color = position ? numbers[position - 1] + 1 : 0;
    GLOBAL const i32 *pieces = offsets + PART_LOWER_PIECES * n;
    table[1 + COLOR_FIELDS * color] = (i32)position;
    table[2 + COLOR_FIELDS * color] = pieces[position] - pieces[0];
    table[3 + COLOR_FIELDS * color] = pieces[n + position] - pieces[0];
    if (position == n) {
        table[0] = (i32)color;
        piece_starts[pieces[2 * n] - pieces[0]] = pieces[0];
        /* Sweeps read whole packs, and follow every column in them. */
        for (int i = 0; i < SPARE_ENTRIES; i++)
            columns[pieces[0] + i] = 0;
    }
}

/* Where the entry goes, or -1. Its row begins at entry `begin`. */
STAGE i32 place_entry(struct classes classes, GLOBAL const i32 *offsets, GLOBAL i32 *piece_starts,
                      i64 n, i32 position, i32 begin, i32 entry)
{
    int part = ENTRY_CLASSES;
    UNROLL
    for (int i = 0; i < ENTRY_CLASSES; i++)
        part =
            classes.maps[i * classes.words + entry / WORD_BITS] >> entry % WORD_BITS & 1 ? i : part;
    if (part == ENTRY_CLASSES)
        return -1;
    GLOBAL const i32 *own = offsets + part * n + position;
    const i32 before = count_between(classes, part, begin, entry);
    if (own[1] > own[0])
        return own[0] + before;
    const i32 index = before + count_between(classes, part ^ 1, begin, entry);
    const i32 place = offsets[(PART_LOWER_LONG + part / 2) * n + position] + index;
    if (index % PIECE_ENTRIES == 0)
        piece_starts[offsets[(PART_LOWER_PIECES + part / 2) * n + position] -
                     offsets[PART_LOWER_PIECES * n] + index / PIECE_ENTRIES] = place;
    return place;
}

struct owner {
    i32 group, slot;
};

STAGE struct owner owner_of(i32 position, GLOBAL const i32 *numbers, GLOBAL const i32 *table,
                            i32 groups, i32 slots)
{
    const i32 color = numbers[position];
    GLOBAL const i32 *own = table + 1 + COLOR_FIELDS * (i64)color;
    const struct run run = find_run(color, own[0], own[COLOR_FIELDS], groups, slots);
    const i32 group = (i32)((u32)(position - own[0]) / (u32)run.length);
    const struct owner owner = {
        group, run.slot < 0 ? -1 : run.slot + position - own[0] - group * run.length};
    return owner;
}

STAGE void place_entries(GLOBAL i32 *places, GLOBAL i32 *columns, GLOBAL const i32 *table,
                         GLOBAL i32 *piece_starts, GLOBAL const u64 *fault, GLOBAL const u32 *maps,
                         GLOBAL const i32 *ranks, GLOBAL const i32 *indptr,
                         GLOBAL const i32 *positions, GLOBAL const i32 *indices,
                         GLOBAL const i32 *entry_rows, GLOBAL const i32 *numbers,
                         GLOBAL const i32 *offsets, i64 n, i64 words, i64 groups, i64 slots,
                         SHARED u8 *shared)
{
    const struct classes classes = {maps, ranks, words};
    const i64 entry = THREAD_NUMBER;
    if (*fault != NO_FAULT || entry >= indptr[n])
        return;
    const i32 row = entry_rows[entry], position = positions[row];
    i32 column = positions[indices[entry]];
    const i32 place =
        place_entry(classes, offsets, piece_starts, n, position, indptr[row], (i32)entry);
    places[entry] = place;
    if (slots && place < offsets[PART_DIAGONAL * n]) {
        const struct owner owner = owner_of(column, numbers, table, (i32)groups, (i32)slots);
        if (owner.slot >= 0 &&
            owner.group == owner_of(position, numbers, table, (i32)groups, (i32)slots).group)
            column = NEAR_COLUMN + owner.slot;
    }
    if (place >= 0)
        columns[place] = column;
}
