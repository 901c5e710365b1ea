/* Scans the totals of runs across the lanes of a row. Each lane has ROUNDS runs, and in the order
 * of the scan every lane's first run comes before any lane's second.
 *
 * A prefix network scans each span of lanes that shuffles can reach. If a row has several spans,
 * their totals go to scratch, where the first lanes, the rakers, take a few each and run the
 * network once more. The includer defines ROUNDS, WANTS_PREFIXES and WANTS_TOTAL. */
#include "scan_item.cl"

#define ITEM SCAN_ITEM
#define ITEM_NAME(f) NAME(f)
#include "lanes.cl"

#if IS_CUDA
#define SPAN NEAR_LANES
#define RAKERS NEAR_LANES
#define FROM_LANE NAME(from_near_lane)
#define FIRST_TOTAL 0
#else
#define SPAN 1
#define RAKERS LEAST(LANES, WARP_THREADS)
#define FROM_LANE NAME(from_lane)
#define FIRST_TOTAL LANES /* After what `from_lane` uses. */
#endif

#define TOTALS (ROUNDS * (LANES / SPAN))
#define RAKED ((TOTALS + RAKERS - 1) / RAKERS) /* By each raker. */
#define BUSY_RAKERS ((TOTALS + RAKED - 1) / RAKED)
/* Rakers that take many start an odd number of items apart, so in different banks. */
#define SPAN_TOTAL(tile, index) \
    SCRATCH(SCAN_ITEM, tile,    \
            FIRST_TOTAL + 1 + (index) + (RAKED % 2 || RAKED == 2 ? 0 : (index) / RAKED))
#define ROW_TOTAL(tile) SCRATCH(SCAN_ITEM, tile, FIRST_TOTAL)

/* Without shuffles, every lane must go along with the rakers through their barriers. */
#define WITH_RAKERS(tile) (!IS_CUDA || SPAN == LANES || (tile).lane < RAKERS)

/* In these three, lanes form blocks of `width`, and `place` is this lane's in the order of the
 * scan: its number in the block, or that mirrored. */

STAGE SCAN_ITEM NAME(from_place)(SCAN_ITEM item, int source, int place, int width, struct tile tile)
{
    if (width == 1)
        return item;
    return FROM_LANE(item, tile.lane ^ place ^ (source & (width - 1)), tile);
}

/* The inclusive scan of the first `used` places. */
STAGE SCAN_ITEM NAME(network)(SCAN_ITEM item, int place, int width, int used, struct tile tile)
{
    UNROLL for (int distance = 1; distance < WARP_THREADS; distance *= 2)
    {
        if (distance >= used)
            break;
#if KOGGE_STONE
        const bool takes = place >= distance;
        const int source = place - distance;
#else /* Ladner-Fischer: the upper half of each block takes from the end of the lower. */
        const bool takes = place & distance;
        const int source = (place & -2 * distance) | (distance - 1);
#endif
        const SCAN_ITEM earlier = NAME(from_place)(item, source, place, width, tile);
        if (takes)
            item = NAME(combine)(earlier, item);
    }
    return item;
}

STAGE SCAN_ITEM NAME(from_place_before)(SCAN_ITEM item, int place, int width, struct tile tile)
{
    item = NAME(from_place)(item, place - 1, place, width, tile);
    if (place == 0)
        item = NAME(no_item)();
    return item;
}

/* What the rakers know between the two halves of a scan. */
struct NAME(raking) {
    SCAN_ITEM total;  /* Of the row, if WANTS_TOTAL. */
    SCAN_ITEM before; /* All that earlier rakers took. */
};

#if SPAN == LANES

/* The first half. Collective. */
STAGE struct NAME(raking) NAME(begin_scan)(SCAN_ITEM *runs, struct tile tile)
{
    const int place = REVERSE ? LANES - 1 - tile.lane : tile.lane;
    struct NAME(raking) raking = {NAME(no_item)(), NAME(no_item)()};
    UNROLL for (int round = 0; round < ROUNDS; round++)
    {
        const SCAN_ITEM through = NAME(network)(runs[round], place, SPAN, SPAN, tile);
        if (WANTS_PREFIXES) {
            runs[round] = NAME(from_place_before)(through, place, SPAN, tile);
            if (round > 0)
                runs[round] = NAME(combine)(raking.total, runs[round]);
        }
        if (WANTS_TOTAL || round + 1 < ROUNDS) {
            const SCAN_ITEM total = NAME(from_place)(through, SPAN - 1, place, SPAN, tile);
            raking.total = round > 0 ? NAME(combine)(raking.total, total) : total;
        }
    }
    return raking;
}

/* The second half: each of `runs` becomes all that is before it, beginning with the rakers' `carry`
 * if `is_carried`. Collective. */
STAGE void NAME(finish_scan)(SCAN_ITEM *runs, struct NAME(raking) raking, bool is_carried,
                             SCAN_ITEM carry, struct tile tile)
{
    if (is_carried) {
        UNROLL for (int round = 0; round < ROUNDS; round++) runs[round] =
            NAME(combine)(carry, runs[round]);
    }
}

/* Or the second half of a reduction: the total, for every lane. Collective. */
STAGE SCAN_ITEM NAME(share_total)(struct NAME(raking) raking, struct tile tile)
{
    return raking.total;
}

#else

STAGE int NAME(span_of)(int round, struct tile tile)
{
    const u32 place = (u32)(REVERSE ? LANES - 1 - tile.lane : tile.lane);
    return round * (LANES / SPAN) + (int)(place / SPAN);
}

STAGE struct NAME(raking) NAME(rake)(struct tile tile)
{
    struct NAME(raking) raking = {NAME(no_item)(), NAME(no_item)()};
    SCAN_ITEM through = NAME(no_item)();
    if (tile.lane < BUSY_RAKERS) {
        const u32 first = (u32)tile.lane * RAKED;
        through = SPAN_TOTAL(tile, first);
        for (u32 i = 1; i < RAKED; i++)
            if (TOTALS % RAKED == 0 || first + i < TOTALS)
                through = NAME(combine)(through, SPAN_TOTAL(tile, first + i));
    }
    const int place = tile.lane & (RAKERS - 1);
    through = NAME(network)(through, place, RAKERS, BUSY_RAKERS, tile);
    if (WANTS_PREFIXES)
        raking.before = NAME(from_place_before)(through, place, RAKERS, tile);
    if (WANTS_TOTAL)
        raking.total = NAME(from_place)(through, BUSY_RAKERS - 1, place, RAKERS, tile);
    return raking;
}

STAGE struct NAME(raking) NAME(begin_scan)(SCAN_ITEM *runs, struct tile tile)
{
    const int place = (REVERSE ? ~tile.lane : tile.lane) & (SPAN - 1);
    BARRIER();
    UNROLL for (int round = 0; round < ROUNDS; round++)
    {
        const SCAN_ITEM through = NAME(network)(runs[round], place, SPAN, SPAN, tile);
        if (place == SPAN - 1)
            SPAN_TOTAL(tile, NAME(span_of)(round, tile)) = through;
        if (WANTS_PREFIXES)
            runs[round] = NAME(from_place_before)(through, place, SPAN, tile);
    }
    BARRIER();
    struct NAME(raking) raking = {NAME(no_item)(), NAME(no_item)()};
    if (WITH_RAKERS(tile))
        raking = NAME(rake)(tile);
    return raking;
}

STAGE void NAME(finish_scan)(SCAN_ITEM *runs, struct NAME(raking) raking, bool is_carried,
                             SCAN_ITEM carry, struct tile tile)
{
    if (tile.lane < BUSY_RAKERS) {
        const u32 first = (u32)tile.lane * RAKED;
        SCAN_ITEM before = raking.before;
        for (u32 i = 0; i < RAKED; i++) {
            if (TOTALS % RAKED != 0 && first + i >= TOTALS)
                break;
            const SCAN_ITEM total = SPAN_TOTAL(tile, first + i);
            SPAN_TOTAL(tile, first + i) = is_carried ? NAME(combine)(carry, before) : before;
            before = NAME(combine)(before, total);
        }
    }
    BARRIER();
    UNROLL for (int round = 0; round < ROUNDS; round++)
    {
        const SCAN_ITEM before = SPAN_TOTAL(tile, NAME(span_of)(round, tile));
        runs[round] = SPAN == 1 ? before : NAME(combine)(before, runs[round]);
    }
}

STAGE SCAN_ITEM NAME(share_total)(struct NAME(raking) raking, struct tile tile)
{
    if (tile.lane == 0)
        ROW_TOTAL(tile) = raking.total;
    BARRIER();
    return ROW_TOTAL(tile);
}

#endif
