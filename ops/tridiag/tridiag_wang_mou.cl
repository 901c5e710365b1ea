/* The method of Wang & Mou: a butterfly of merges, each of which rewrites every relation of both
 * blocks in terms of the unknowns that bound the pair. */
#define MEMO RELATION

STAGE SPAN NAME(sweep)(RELATION own, MEMO *memo, int last_lane, struct tile tile)
{
    SPAN span = {own, own};
    UNROLL for (int width = 1; width < LANES; width *= 2)
    {
        const SPAN other = FROM_BLOCK(SPAN_LANES, span, tile.lane ^ width, width, tile);
        const int middle = MIDDLE_LANE(width, tile);
        const SPAN right = tile.lane < middle ? other : span;
        span = tile.lane < middle ? span : other;
        if (IS_FULL || middle <= last_lane) {
            RELATION u, v;
            span = NAME(merge_spans)(span, right, &u, &v);
            own = tile.lane < middle ? NAME(reach_right)(own, v) : NAME(reach_left)(own, u);
        }
    }
    *memo = own;
    return span;
}

STAGE VALUE NAME(finish)(MEMO memo, VALUE before, VALUE after, int last_lane, struct tile tile)
{
    return NAME(evaluate)(memo, before, after);
}
