/* Links, merged with partial pivoting. This is Gaussian elimination with the columns taken from the
 * inside of each block outwards and every row that has the column as a candidate, so a pivot is
 * zero only if the matrix is singular. */

/* Each step of elimination works on at most this many equations, with the right-hand side last. */
#define STEP_ROWS 4
#define STEP_COLUMNS 7
#define STEP_RHS (STEP_COLUMNS - 1)

/* Rows start at a size of about 1. One that has grown counts for that much less as a pivot, or its
 * entries for before and first could grow exponentially along a block. */
STAGE REAL NAME(row_size)(const VALUE row[STEP_COLUMNS], int k)
{
    REAL size = 1;
    UNROLL for (int j = k; j < STEP_RHS; j++)
    {
        size = fmax(size, NAME(size)(row[j]));
    }
    return size;
}

/* Clears column k below row k, among `rows` rows, and divides row k by its pivot. */
STAGE void NAME(pivot_on)(VALUE step[STEP_ROWS][STEP_COLUMNS], int rows, int k, int unknown,
                          int *zero_row)
{
    REAL held_size = NAME(row_size)(step[k], k);
    UNROLL for (int i = k + 1; i < rows; i++)
    {
        const REAL size = NAME(row_size)(step[i], k);
        const bool larger = NAME(size)(step[i][k]) * held_size > NAME(size)(step[k][k]) * size;
        held_size = larger ? size : held_size;
        UNROLL for (int j = k; j < STEP_COLUMNS; j++)
        {
            const VALUE held = step[k][j], other = step[i][j];
            step[k][j] = larger ? other : held;
            step[i][j] = larger ? held : other;
        }
    }
    const VALUE reciprocal = NAME(invert_pivot)(step[k][k], unknown, zero_row);
    UNROLL for (int i = k + 1; i < rows; i++)
    {
        const VALUE multiplier = NAME(quotient)(step[i][k], step[k][k], reciprocal);
        UNROLL for (int j = k + 1; j < STEP_COLUMNS; j++)
        {
            step[i][j] = MINUS_PRODUCT(step[i][j], multiplier, step[k][j]);
        }
    }
    UNROLL for (int j = k + 1; j < STEP_COLUMNS; j++)
    {
        step[k][j] = TIMES(step[k][j], reciprocal);
    }
}

/* Puts an equation of a link in a step's row, its coefficients in the given columns. */
STAGE void NAME(place)(VALUE row[STEP_COLUMNS], const VALUE equation[5], int before, int first,
                       int last, int after)
{
    UNROLL for (int j = 0; j < STEP_RHS; j++)
    {
        row[j] = NUMBER(0);
    }
    row[before] = equation[0];
    row[first] = equation[1];
    row[last] = equation[2];
    row[after] = equation[3];
    row[STEP_RHS] = equation[4];
}

/* A joint in terms of the merged block's unknowns; `left` has `coupling` times `right` as well. */
#define JOINT_PIVOTS NAME(joint_pivots)
typedef struct {
    VALUE left[5], right[5], coupling;
} JOINT_PIVOTS;

STAGE LINK NAME(link_merge)(LINK left, LINK right, JOINT_PIVOTS *pivots, int row, int *zero_row)
{
    VALUE step[STEP_ROWS][STEP_COLUMNS];
    UNROLL for (int i = 0; i < 2; i++)
    {
        NAME(place)(step[i], left.equations[1 - i], 2, 3, 0, 1);
        NAME(place)(step[2 + i], right.equations[i], 0, 1, 4, 5);
    }
    NAME(pivot_on)(step, 4, 0, row, zero_row);
    NAME(pivot_on)(step, 4, 1, row + 1, zero_row);
    LINK merged;
    pivots->coupling = step[0][1];
    UNROLL for (int j = 0; j < 5; j++)
    {
        pivots->left[j] = step[0][2 + j];
        pivots->right[j] = step[1][2 + j];
        merged.equations[0][j] = step[2][2 + j];
        merged.equations[1][j] = step[3][2 + j];
    }
    return merged;
}

STAGE VALUE NAME(remainder)(const VALUE equation[5], ENDS ends)
{
    VALUE rest = MINUS_PRODUCT(equation[4], equation[0], ends.start.left);
    rest = MINUS_PRODUCT(rest, equation[1], ends.start.right);
    rest = MINUS_PRODUCT(rest, equation[2], ends.end.left);
    return MINUS_PRODUCT(rest, equation[3], ends.end.right);
}

STAGE JOINT NAME(link_split)(JOINT_PIVOTS pivots, ENDS ends)
{
    const VALUE right = NAME(remainder)(pivots.right, ends);
    const VALUE left = NAME(remainder)(pivots.left, ends);
    const JOINT joint = {MINUS_PRODUCT(left, pivots.coupling, right), right};
    return joint;
}

/* Solves the link of a whole system of `rows` rows, whose before is its last and whose after is its
 * first. One that is not periodic has zeros as the coefficients of those two. */
STAGE ENDS NAME(close_ring)(LINK link, int rows, int *zero_row)
{
    VALUE step[STEP_ROWS][STEP_COLUMNS];
    UNROLL for (int i = 0; i < 2; i++)
    {
        NAME(place)(step[i], link.equations[i], 2, 0, 1, 3);
        step[i][0] = PLUS(step[i][0], step[i][3]);
        step[i][1] = PLUS(step[i][1], step[i][2]);
    }
    NAME(pivot_on)(step, 2, 0, 0, zero_row);
    NAME(pivot_on)(step, 2, 1, rows - 1, zero_row);
    const VALUE last = step[1][STEP_RHS];
    const JOINT joint = {last, MINUS_PRODUCT(step[0][STEP_RHS], step[0][1], last)};
    const ENDS ends = {joint, joint};
    return ends;
}

/* The same, but quicker for the link of a segment that is not periodic. */
STAGE ENDS NAME(solve_link)(LINK link, bool general, int rows, int *zero_row)
{
    if (general)
        return NAME(close_ring)(link, rows, zero_row);
    const VALUE *first = link.equations[0], last = link.equations[1][4];
    const ENDS ends = {{NUMBER(0), MINUS_PRODUCT(first[4], first[2], last)}, {last, NUMBER(0)}};
    return ends;
}
