/* Elimination within a lane's own rows, with and without pivoting, and the substitutions. */

/* Only a `partial` lane lacks rows: those after LAST_SLOT. */
#define HOLDS(i, partial) ((i) <= LAST_SLOT || !(partial))

/* The pivot row of x[i]: the relation to before and x[i + 1], and after pivoting two more terms on
 * its left, in first and x[i + 2]. */
#define FACTOR NAME(factor)
typedef struct {
    RELATION relation;
    VALUE first, beyond;
} FACTOR;

/* ---- Without pivoting. ---- */

/* The lane holds the rows from `first_row` on. */
STAGE SEGMENT NAME(eliminate_plainly)(const ROW rows[HELD], int first_row, bool partial,
                                      FACTOR factors[HELD], int *zero_row)
{
    SEGMENT segment = {NAME(same_as_after)(), rows[0]};
    UNROLL for (int i = 1; i < HELD; i++)
    {
        if (HOLDS(i, partial)) {
            const RELATION previous = NAME(normalise)(segment.last, first_row + i - 1, zero_row);
            segment.first = i == 1 ? previous : NAME(reach_right)(segment.first, previous);
            segment.last = NAME(absorb)(rows[i], previous);
            factors[i - 1].relation = previous;
        }
    }
    return segment;
}

STAGE void NAME(substitute_plainly)(const FACTOR factors[HELD], bool partial, ENDS ends,
                                    VALUE x[HELD])
{
    VALUE next = ends.end.left;
    UNROLL for (int i = HELD - 1; i > 0; i--)
    {
        x[i] = next;
        if (HOLDS(i, partial))
            next = NAME(evaluate)(factors[i - 1].relation, ends.start.left, next);
    }
    x[0] = next;
}

/* ---- With pivoting. ---- */

/* The row's equation, scaled exactly so that pivots compete on equal terms. It goes at `column`. */
STAGE void NAME(write_scaled)(VALUE equation[5], int column, ROW row)
{
    const REAL scale = NAME(unit_scale)(
        fmax(NAME(size)(row.diag), fmax(NAME(size)(row.lower), NAME(size)(row.upper))));
    equation[column == 0 ? 3 : 0] = NUMBER(0);
    equation[column] = SCALED(row.lower, scale);
    equation[column + 1] = SCALED(row.diag, scale);
    equation[column + 2] = SCALED(row.upper, scale);
    equation[4] = SCALED(row.rhs, scale);
}

/* Lengthens a block by a row, and eliminates the unknown that was its last. */
STAGE FACTOR NAME(append_row)(LINK *link, ROW row, int unknown, int *zero_row)
{
    VALUE step[STEP_ROWS][STEP_COLUMNS], added[5];
    NAME(write_scaled)(added, 0, row);
    NAME(place)(step[0], link->equations[1], 3, 4, 0, 1);
    NAME(place)(step[1], link->equations[0], 3, 4, 0, 1);
    NAME(place)(step[2], added, 0, 1, 2, 5);
    NAME(pivot_on)(step, 3, 0, unknown, zero_row);
    UNROLL for (int i = 0; i < 2; i++)
    {
        const VALUE *left = step[1 + i];
        const VALUE equation[5] = {left[3], left[4], left[1], left[2], left[STEP_RHS]};
        UNROLL for (int j = 0; j < 5; j++)
        {
            link->equations[i][j] = equation[j];
        }
    }
    const FACTOR factor = {{step[0][3], step[0][1], step[0][STEP_RHS]}, step[0][4], step[0][2]};
    return factor;
}

STAGE LINK NAME(eliminate_with_pivots)(const ROW rows[HELD], int first_row, bool partial,
                                       FACTOR factors[HELD], int *zero_row)
{
    LINK link;
    NAME(write_scaled)(link.equations[0], 0, rows[0]);
    if (HELD == 1 || !HOLDS(1, partial)) {
        /* First and last are one unknown. */
        const VALUE same[5] = {NUMBER(0), NUMBER(1), NUMBER(-1), NUMBER(0), NUMBER(0)};
        link.equations[0][3] = link.equations[0][2];
        link.equations[0][2] = NUMBER(0);
        UNROLL for (int j = 0; j < 5; j++)
        {
            link.equations[1][j] = same[j];
        }
    } else {
        NAME(write_scaled)(link.equations[1], 1, rows[LEAST(1, HELD - 1)]);
    }
    UNROLL for (int i = 2; i < HELD; i++)
    {
        if (HOLDS(i, partial))
            factors[i - 1] = NAME(append_row)(&link, rows[i], first_row + i - 1, zero_row);
    }
    return link;
}

STAGE void NAME(substitute_with_pivots)(const FACTOR factors[HELD], bool partial, ENDS ends,
                                        VALUE x[HELD])
{
    const JOINT start = ends.start;
    JOINT next = ends.end;
    UNROLL for (int i = HELD - 1; i > 0; i--)
    {
        x[i] = next.left;
        if (i > 1 && HOLDS(i, partial)) {
            const FACTOR factor = factors[i - 1];
            RELATION relation = factor.relation;
            relation.y = MINUS_PRODUCT(relation.y, factor.first, start.right);
            relation.y = MINUS_PRODUCT(relation.y, factor.beyond, next.right);
            next.right = next.left;
            next.left = NAME(evaluate)(relation, start.left, next.left);
        }
    }
    x[0] = start.right;
}
