/* Packs the kept elements of a row at the start of scratch, in any layout that x and keep share.
 * The includer defines LOOKS_BACK. */
#define WANTS_TOTAL LOOKS_BACK
#undef X_TYPE /* It is Y_TYPE too. From here, what is scanned is counts. */
#define X_TYPE COUNTER
#include "scan_counts.cl"
#include "scan_look_back.cl"

#define KEPT_COUNT(tile) SCRATCH(COUNTER, tile, COUNTS_BYTES / ITEM_BYTES - 1)
#define KEPT_BEFORE(tile) SCRATCH(COUNTER, tile, COUNTS_BYTES / ITEM_BYTES - 2)
#define KEPT(tile, place) SCRATCH(Y_TYPE, tile, COUNTS_BYTES / (int)sizeof(Y_TYPE) + (place))

struct NAME(ranking) {
    u32 flags;              /* A bit for each slot. */
    SCAN_ITEM runs[ROUNDS]; /* How many are kept before each run. */
    SCAN_ITEM total;        /* For the rakers, if WANTS_TOTAL. */
};

/* Collective. */
STAGE struct NAME(ranking) NAME(rank)(const boolean *keep, struct tile tile)
{
    struct NAME(ranking) ranking;
    ranking.flags = 0;
    UNROLL for (int slot = 0; slot < X_HELD; slot++)
    {
        const bool is_kept =
            keep[slot] && (X_HELD * LANES == X_LENGTH || POSITION(tile, slot, X_RUN) < X_LENGTH);
        ranking.flags |= (u32)is_kept << slot;
    }
#if IS_CUDA /* Otherwise the compiler keeps each flag in a register of its own. */
    asm volatile("" : "+r"(ranking.flags));
#endif
    UNROLL for (int round = 0; round < ROUNDS; round++)
    {
        ranking.runs[round].value =
            COUNT_BITS(ranking.flags & ~0U >> (32 - X_RUN) << round * X_RUN);
    }
    if (SPAN == LANES) /* Otherwise the scan begins with one. */
        BARRIER();
    const struct NAME(raking) raking = NAME(begin_scan)(ranking.runs, tile);
    NAME(finish_scan)(ranking.runs, raking, false, NAME(no_item)(), tile);
    ranking.total = raking.total;
    return ranking;
}

/* A barrier must come before anything reads the result. */
STAGE void NAME(pack)(const Y_TYPE *x, const struct NAME(ranking) * ranking, struct tile tile)
{
    int place = 0;
    UNROLL for (int slot = 0; slot < X_HELD; slot++)
    {
        if (slot % X_RUN == 0)
            place = (int)ranking->runs[slot / X_RUN].value;
        if (ranking->flags >> slot & 1)
            KEPT(tile, place++) = x[slot];
    }
    if (tile.lane == LANES - 1)
        KEPT_COUNT(tile) = place;
}
