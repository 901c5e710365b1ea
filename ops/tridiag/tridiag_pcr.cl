/* Parallel cyclic reduction: each step doubles the distance from every unknown to the two that it
 * relates to, until those are before and after. */
#define MEMO RELATION

STAGE void NAME(neighbours)(RELATION own, int distance, RELATION *left, RELATION *right,
                            struct tile tile)
{
    const int left_lane = (tile.lane - distance) & (LANES - 1);
    const int right_lane = (tile.lane + distance) & (LANES - 1);
#if IS_CUDA && NEAR_LANES == LANES
    *left = NAME(relation_from_lane)(own, left_lane, tile);
    *right = NAME(relation_from_lane)(own, right_lane, tile);
#else
    BARRIER();
    SCRATCH(RELATION, tile, tile.lane) = own;
    BARRIER();
    *left = SCRATCH(RELATION, tile, left_lane);
    *right = SCRATCH(RELATION, tile, right_lane);
#endif
}

STAGE SPAN NAME(sweep)(RELATION own, MEMO *memo, int last_lane, struct tile tile)
{
    const RELATION same_as_before = {NUMBER(-1), NUMBER(0), NUMBER(0)};
    NO_UNROLL for (int distance = 1; distance < LANES; distance *= 2)
    {
        RELATION left, right;
        NAME(neighbours)(own, distance, &left, &right, tile);
        if (tile.lane < distance)
            left = same_as_before;
        if (tile.lane + distance > last_lane)
            right = NAME(same_as_after)();
        const ROW row = {own.p, NUMBER(1), own.q, own.y};
        int ignored; /* A zero pivot shows in the result. */
        own = NAME(separator)(NAME(absorb)(row, left), right, 0, &ignored);
    }
    *memo = own;
    SPAN span = {own, own};
#if IS_OPEN
    span.last = NAME(relation_from_lane)(own, last_lane, tile);
#endif
    return span;
}

STAGE VALUE NAME(finish)(MEMO memo, VALUE before, VALUE after, int last_lane, struct tile tile)
{
    return NAME(evaluate)(memo, before, after);
}
