/* What passes through memory between the kernels of a long system, as short rows of VALUE. Each
 * ends with traits: the link of a block with its own, and the ends of a block with its system's. */

#define TRAITS_OF(record, values) ((u32)JOIN(VALUE, real)((record)[(values)-1]))

/* Whether a link has the form that `link_of_segment` gives, and is still dominant after rounding.
 */
STAGE bool NAME(is_segment)(LINK link)
{
    const VALUE *first = link.equations[0], *last = link.equations[1];
    return JOIN(VALUE, equal)(first[1], NUMBER(1)) && IS_ZERO(first[3]) && IS_ZERO(last[1]) &&
           JOIN(VALUE, equal)(last[2], NUMBER(1)) &&
           NAME(dominates)(first[1], 1, first[0], first[2]) &&
           NAME(dominates)(last[2], 1, last[0], last[3]);
}

STAGE SEGMENT NAME(segment_of_link)(LINK link)
{
    const VALUE *first = link.equations[0], *last = link.equations[1];
    const SEGMENT segment = {{first[0], first[2], first[4]}, {last[0], last[2], last[3], last[4]}};
    return segment;
}

/* In the record, NEEDS_PIVOTS speaks of the link itself. */
STAGE void NAME(write_link)(VALUE record[LINK_VALUES], LINK link, u32 traits)
{
    UNROLL for (int j = 0; j < LINK_VALUES - 1; j++)
    {
        record[j] = link.equations[j / 5][j % 5];
    }
    record[LINK_VALUES - 1] =
        NUMBER((traits & ~NEEDS_PIVOTS) | (NAME(is_segment)(link) ? 0 : NEEDS_PIVOTS));
}

STAGE ENDS NAME(read_ends)(const VALUE record[ENDS_VALUES])
{
    const ENDS ends = {{record[0], record[1]}, {record[2], record[3]}};
    return ends;
}

/* A system is cut into `chunks` chunks, and `inner` systems lie side by side. */
STAGE i64 NAME(chunk_number)(i64 chunks, i64 inner, struct tile tile)
{
    return (i64)((u64)tile.row / (IS_STRIDED ? (u64)inner : 1) % (u64)chunks);
}
