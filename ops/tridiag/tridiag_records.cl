/* What passes through memory between the kernels of a long system, as short rows of VALUE. Each
 * ends with traits: the link of a block with its own, and the ends of a block with its system's. */

#define TRAITS_OF(record, values) ((u32)JOIN(VALUE, real)((record)[(values)-1]))

STAGE void NAME(write_link)(VALUE record[LINK_VALUES], LINK link, u32 traits)
{
    UNROLL for (int j = 0; j < LINK_VALUES - 1; j++)
        record[j] = link.equations[j / 5][j % 5];
    record[LINK_VALUES - 1] = NUMBER(traits);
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
