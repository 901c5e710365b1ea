/* Combines the rows that a thread takes in turn, element by element, and after the last writes them
 * to row `tile.row % period` of y. Striped. */
STAGE void NAME(fold)(const X_TYPE *x, const SIDE_TYPE *side, X_TYPE *running, GLOBAL Y_TYPE *y,
                      i64 period, i64 row_count, struct tile tile)
{
    UNROLL for (int slot = 0; slot < X_HELD; slot++) running[slot] =
        tile.row < period ? x[slot] : COMBINE(running[slot], x[slot]);
    if (!tile.active || tile.row + period < row_count)
        return;
    GLOBAL Y_TYPE *row = y + tile.row % period * X_LENGTH;
    UNROLL for (int slot = 0; slot < X_HELD; slot++)
    {
        if (POSITION(tile, slot, 1) < X_LENGTH)
            row[POSITION(tile, slot, 1)] = running[slot];
    }
}
